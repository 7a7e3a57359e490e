//! The headers and back edges of loops.

use foldhash::HashMap;
use vm::tier::{ExitKind, Tag, layout};

use super::memory::Memory;
use super::merge::Kind;
use super::slots::Content;
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::analysis::NaturalLoop;
use crate::ir::{Block, End, ExitId, IntCC, Op, Width};

pub type LoopId = usize;

/// A whole float that a loop carries is either known to fit 32 bits, or is guarded to fit this many.
const WIDE: u8 = 50;

#[derive(Default)]
pub struct LoopHints {
    /// Most loops call, so that is the first guess.
    writes: Option<Memory>,
    /// By slot.
    kinds: HashMap<usize, Kind>,
    removes_objects: bool,
    is_light: bool,
}

/// A slot that changes from turn to turn.
struct Carried {
    slot: usize,
    kind: Kind,
    /// Nothing is known of the value that enters, so the kind is open to what the turns show.
    is_tentative: bool,
    /// What the back edges have had there.
    seen: Option<Kind>,
}

pub struct Loop {
    pub parent: Option<LoopId>,
    /// From 1.
    pub depth: usize,
    /// The block before the loop, which gets what is moved out of it, and the exit for guards there.
    pub preheader: Block,
    pub exit: ExitId,
    /// What the last pass found that the loop writes, and what this one has found so far.
    pub assumed_writes: Memory,
    pub writes: Memory,
    pub removes_objects: bool,
    /// A turn takes a short time and no memory: there is no loop, allocation or usual call in it.
    pub is_light: bool,
    header: Block,
    carried: Vec<Carried>,
    allows_wide_wholes: bool,
    path: u64,
}

impl Loop {
    fn has_calls(&self) -> bool {
        self.assumed_writes == Memory::ALL
    }
}

impl Builder<'_> {
    /// `within` and the loops around it.
    pub(super) fn enclosing_loops(&self, within: Option<LoopId>) -> impl Iterator<Item = LoopId> {
        std::iter::successors(within, |&id| self.loops[id].parent)
    }

    pub(super) fn is_inside(&self, within: Option<LoopId>, outer: LoopId) -> bool {
        self.enclosing_loops(within).any(|id| id == outer)
    }

    /// Ends the current block as the preheader of `natural`, and starts its header.
    pub(super) fn open_loop(&mut self, natural: &NaturalLoop) -> Built<LoopId> {
        self.recheck()?;
        let (path, site, number) = (self.path_here(), self.site(), self.frame.number);
        let hints = self.hints.loops.entry(path).or_default();
        let (assumed_writes, removes_objects) = (hints.writes.unwrap_or(Memory::ALL), hints.removes_objects);
        let may_skip_polls = hints.is_light && !removes_objects && !site.runs_long && !self.vm.is_watched();
        let counter = natural.counter.filter(|_| may_skip_polls);
        let copy = natural.copy_of_index.map(|(copy, index)| (self.frame.slot(copy), self.frame.slot(index)));
        let shared: Vec<_> = self.shared(number).collect();
        let changing = self
            .frame
            .function
            .live(number)
            .iter()
            .filter(|r| natural.writes.contains(*r) && !shared.contains(r));
        let changing: Vec<_> = changing.map(|register| self.frame.slot(register)).collect();
        let copy = copy.filter(|(copy, index)| changing.contains(copy) && changing.contains(index));

        self.allocate_all_removed();
        (0..self.state.slots.len()).filter(|slot| !changing.contains(slot)).for_each(|slot| self.flush(slot));
        let (mut carried, mut inputs) = (Vec::new(), Vec::new());
        for &slot in changing.iter().filter(|&&slot| copy.is_none_or(|(copy, _)| slot != copy)) {
            let (value, kind, is_tentative) = self.enter_variable(path, slot)?;
            self.phi_inputs(value, kind, &mut inputs);
            carried.push(Carried { slot, kind, is_tentative, seen: None });
        }
        // Whatever is around a short loop polls soon enough.
        let is_short = counter.map_or(Ok(false), |base| self.require_few_turns(base))?;
        self.note_heavy_work();
        let (id, parent, exit) = (self.loops.len(), self.state.within, self.new_exit(ExitKind::Hoisted));
        let (preheader, header) = (self.state.block, self.new_block(self.state.is_cold));
        let depth = self.enclosing_loops(parent).count() + 1;
        self.loops.push(Loop {
            parent,
            depth,
            preheader,
            exit,
            assumed_writes,
            writes: Memory::NONE,
            removes_objects: false,
            is_light: true,
            header,
            carried: Vec::new(),
            allows_wide_wholes: !site.forbids_wide_wholes,
            path,
        });

        (self.state.block, self.state.within, self.state.checkpoint) = (header, Some(id), None);
        // Guards that stay in this loop hold back what follows it, too.
        self.state.hoisting_floor =
            if site.forbids_hoisting { depth + 1 } else { self.state.hoisting_floor.min(depth) };
        // A poll writes the carried slots, and clears the dead ones.
        self.forget(assumed_writes | Memory::SLOTS | Memory::COLOUR);
        for &Carried { slot, kind, .. } in &carried {
            self.state.slot_mut(slot).content = Content::Dirty(self.phi_value(kind));
        }
        if let Some((copy, index)) = copy {
            *self.state.slot_mut(copy) = self.state.slot(index);
        }
        self.loops[id].carried = carried;
        if self.loops[id].has_calls() {
            self.unload_all();
            inputs.push(self.state.origin);
            self.state.origin = self.new_phi(false);
        }
        self.graph.block(preheader).end = End::Jump(header, inputs);
        if !is_short {
            self.poll(removes_objects);
        }
        Ok(id)
    }

    /// The value with which `slot` enters a loop, the kind that the loop holds it in, and whether that is open.
    fn enter_variable(&mut self, path: u64, slot: usize) -> Built<(Value, Kind, bool)> {
        let (mut value, may_guard) = (self.get(slot), !self.site().forbids_entry_guards);
        let Some(&hint) = self.hints.loops[&path].kinds.get(&slot) else {
            return Ok((
                value,
                self.loop_kind(self.kind_of(value), !self.site().forbids_wide_wholes),
                value.tag().is_none() && may_guard,
            ));
        };
        if value.tag().is_none() && may_guard && hint != Kind::Dynamic {
            let tag = if let Kind::Typed(tag) = hint { tag } else { Tag::Float };
            let holds = self.has_tag(value, tag);
            self.guard(holds, true, Some(ExitKind::LoopEntry))?;
            value = self.refined(value);
            if let (Kind::Whole(_), Value::Typed(_, float)) = (hint, value) {
                value = Value::Whole(self.small_whole(float, Some(ExitKind::LoopEntry))?, 32);
            }
        }
        let kind = self.loop_kind(hint.join(self.kind_of(value)), !self.site().forbids_wide_wholes);
        Ok((value, kind, false))
    }

    /// The kind in which a loop can carry values of `kind`, if they do not grow on the way in.
    fn loop_kind(&self, kind: Kind, allows_wide: bool) -> Kind {
        match kind {
            Kind::Whole(..=32) => Kind::Whole(32),
            Kind::Whole(..=WIDE) if allows_wide => Kind::Whole(WIDE),
            Kind::Whole(_) => Kind::Typed(Tag::Float),
            _ => kind,
        }
    }

    pub(super) fn note_heavy_work(&mut self) {
        if let Some(within) = self.state.within {
            self.loops[within].is_light = false;
        }
    }

    fn poll(&mut self, removes_objects: bool) {
        if removes_objects {
            let left = self.load_afresh(Width::Word, self.vm_pointer, layout::VM_REMOVED_COUNTDOWN);
            let left = self.add_imm(left, -1);
            self.store_quietly(Width::Word, self.vm_pointer, layout::VM_REMOVED_COUNTDOWN, left);
            let is_spent = self.compare_imm(IntCC::SignedLessThan, left, 0);
            self.call_rarely(is_spent, runtime!(charge_removed), &[]);
        }
        let (is_wanted, exit) = (self.wants_poll(), self.new_exit(ExitKind::Poll));
        self.append(Op::Poll(is_wanted, exit));
    }

    pub(super) fn wants_poll(&mut self) -> crate::ir::V {
        let flag = self.address(self.vm.poll_flag().as_ptr() as u64);
        let requests = self.load_afresh(Width::Byte, flag, 0);
        self.compare_imm(IntCC::NotEqual, requests, 0)
    }

    /// Ends the path with a jump back to the header, which is the current instruction.
    pub(super) fn close_loop<T>(&mut self, id: LoopId) -> Built<T> {
        self.recheck()?;
        let mut inputs = Vec::new();
        for index in 0..self.loops[id].carried.len() {
            let Carried { slot, kind, seen, .. } = self.loops[id].carried[index];
            let value = self.get(slot);
            let mut value = self.real(value);
            if let Value::Whole(n, magnitude) = value
                && magnitude > WIDE
                && matches!(kind, Kind::Whole(_))
                && self.loops[id].allows_wide_wholes
            {
                let biased = self.add_imm(n, 1 << WIDE);
                let excess = self.shift_right(biased, (WIDE + 1).into());
                let fits = self.equals_imm(excess, 0);
                if kind == Kind::Whole(WIDE) {
                    self.guard(fits, true, Some(ExitKind::Range))?;
                }
                value = Value::Whole(n, WIDE);
            }
            let arriving = self.loop_kind(self.kind_of(value), self.loops[id].allows_wide_wholes);
            self.loops[id].carried[index].seen = Some(seen.map_or(arriving, |seen| seen.join(arriving)));
            // If the kind does not hold the value there will be another pass.
            if kind.join(arriving) == kind {
                self.phi_inputs(value, kind, &mut inputs);
            }
        }
        if self.loops[id].has_calls() {
            inputs.push(self.state.origin);
        }
        self.end_block(End::Jump(self.loops[id].header, inputs))
    }

    /// Turns what this pass has found into hints, and asks for another if it had guessed wrong.
    pub(super) fn review_loops(&mut self) {
        for this in &self.loops {
            let hints = self.hints.loops.get_mut(&this.path).expect("opening the loop made them");
            let (writes, removes_objects) = (
                hints.writes.unwrap_or_default() | this.writes,
                hints.removes_objects || this.removes_objects,
            );
            self.must_retry |= writes != this.assumed_writes || removes_objects != hints.removes_objects;
            (hints.writes, hints.removes_objects) = (Some(writes), removes_objects);
            let is_light = this.is_light && writes != Memory::ALL;
            self.must_retry |= hints.is_light && !is_light;
            hints.is_light = is_light;
            for carried in &this.carried {
                let Some(seen) = carried.seen else { continue };
                let better = if carried.is_tentative { seen } else { carried.kind.join(seen) };
                self.must_retry |= better != carried.kind;
                hints.kinds.insert(carried.slot, better);
            }
        }
    }
}
