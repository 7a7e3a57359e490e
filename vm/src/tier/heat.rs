//! Deciding what to compile, installing it, and entering it.

use std::cell::Cell;
use std::rc::Rc;

use super::runtime::Outcome;
use super::{Site, Unit};
use crate::code::{POLL_INTERVAL, Pc};
use crate::exec::Exit;
use crate::heap::Gc;
use crate::object::Proto;
use crate::state::Vm;
use crate::value::SlotRef;

/// Code that has been compiled this often stays as it is.
const MAX_GENERATIONS: u8 = 24;
/// How much native stack nested native code may use. Deeper calls start again from the interpreter.
const NATIVE_STACK: usize = 384 << 10;

/// A place where native code can be entered.
#[derive(Default)]
pub(super) struct Door {
    pub unit: Option<Rc<Unit>>,
    /// The unit's exits call for a better one.
    pub is_stale: bool,
    is_compiling: bool,
    generation: u8,
    looks: u8,
}

/// What is known of how a function runs.
#[derive(Default)]
pub struct Heat {
    /// By the number of the release's instruction; empty until the function is warm.
    pub sites: Vec<Site>,
    /// Its closures have turned out to differ in what they share with the main function.
    pub closures_vary: bool,
    /// What the compiler has worked out from the bytecode.
    pub analysis: Option<Rc<dyn std::any::Any>>,
    function: Door,
    loops: Vec<(usize, Door)>,
}

impl Heat {
    pub(super) fn door(&mut self, loop_start: Option<usize>) -> &mut Door {
        let Some(start) = loop_start else { return &mut self.function };
        let index = self.loops.iter().position(|known| known.0 == start).unwrap_or_else(|| {
            self.loops.push((start, Door::default()));
            self.loops.len() - 1
        });
        &mut self.loops[index].1
    }
}

impl Unit {
    pub(super) fn door<'a>(&self) -> &'a mut Door {
        self.proto.lowered().heat.door(self.loop_start)
    }
}

impl Vm {
    /// How many turns a new loop makes before it is first looked at.
    pub fn first_loop_countdown(&self) -> u32 {
        self.tier.thresholds.map_or(POLL_INTERVAL as u32, |thresholds| thresholds.turns_per_look)
    }

    /// Starts the pending frame of `proto`, whose countdown is spent, in native code if there is any.
    #[inline]
    pub(crate) fn enter_counted(
        &mut self,
        mut proto: Gc<Proto>,
        is_first_call: bool,
        may_be_native: bool,
    ) -> Exit {
        let Some(thresholds) = self.tier.thresholds else {
            proto.countdown = POLL_INTERVAL;
            return Exit::Continue;
        };
        let heat = &mut proto.lowered().heat;
        if proto.native_entry == 0 {
            proto.countdown = thresholds.hot_calls;
            if is_first_call && thresholds.warm_calls > 0 {
                proto.countdown = thresholds.warm_calls;
            } else if heat.sites.is_empty() {
                proto.start_profile();
            } else {
                self.compile(proto, None);
                proto.native_entry = heat.function.unit.as_ref().map_or(0, |unit| unit.entry());
            }
        }
        let Some(unit) = heat.function.unit.as_ref().filter(|_| proto.native_entry != 0) else {
            return Exit::Continue;
        };
        proto.countdown = 0;
        if may_be_native { self.run_unit(unit, self.top - self.base) } else { Exit::Continue }
    }

    /// Goes on at the start of the loop that `jump` closes, in native code if there is any.
    pub(crate) fn enter_loop(&mut self, mut jump: Pc) -> Exit {
        self.pc = jump.target();
        jump.y = self.first_loop_countdown();
        let Some(thresholds) = self.tier.thresholds.filter(|_| self.hooked_threads == 0) else {
            return Exit::Continue;
        };
        let proto = self.base.closure().proto;
        let (heat, start) = (&mut proto.lowered().heat, proto.origin(self.pc));
        if heat.sites.is_empty() {
            proto.start_profile();
        }
        let door = heat.door(Some(start));
        door.looks = door.looks.saturating_add(1);
        if door.looks >= thresholds.hot_looks && (door.unit.is_none() || door.is_stale) {
            self.compile(proto, Some(start));
        }
        let Some(unit) = &proto.lowered().heat.door(Some(start)).unit else { return Exit::Continue };
        jump.y = 1;
        self.run_unit(unit, 0)
    }

    #[cold]
    fn compile(&mut self, proto: Gc<Proto>, loop_start: Option<usize>) {
        let door = proto.lowered().heat.door(loop_start);
        if door.is_compiling || door.generation >= MAX_GENERATIONS {
            return;
        }
        let (generation, (details, code)) = (door.generation, Default::default());
        let unit = Rc::new(Unit { is_valid: Cell::new(true), proto, loop_start, generation, details, code });
        let mut compiler = self.tier.compiler.take().expect("a state with thresholds has a compiler");
        let is_compiling = compiler.compile(self, &unit);
        self.tier.compiler = Some(compiler);
        let door = unit.door();
        (door.is_compiling, door.is_stale) = (is_compiling, false);
        door.generation = if is_compiling { generation + 1 } else { MAX_GENERATIONS };
        // They are checked only in major collections, so they must outlast the minor ones.
        unit.details
            .get()
            .iter()
            .flat_map(|details| &details.objects)
            .for_each(|&object| self.gc.promote(object));
        self.gc.promote(proto.chunk.into());
        self.tier.units.push(unit);
        self.install_finished();
    }

    pub(crate) fn install_finished(&mut self) {
        while let Some((unit, code)) =
            self.tier.compiler.as_mut().and_then(|compiler| compiler.take_finished())
        {
            // The function of a unit that the list has dropped is dead.
            if !self.tier.units.iter().rev().any(|listed| Rc::ptr_eq(listed, &unit)) {
                continue;
            }
            let (door, mut proto) = (unit.door(), unit.proto);
            door.is_compiling = false;
            if code.is_none() {
                door.generation = MAX_GENERATIONS;
            } else if unit.is_valid.get() {
                unit.code.replace(code);
                if unit.loop_start.is_none() {
                    (proto.native_entry, proto.countdown) = (unit.entry(), 0);
                }
                (door.unit, door.is_stale) = (Some(unit), false);
            }
        }
    }

    #[inline]
    fn run_unit(&mut self, unit: &Unit, args: usize) -> Exit {
        let slots = unit.details.get().map_or(0, |details| details.slots);
        if self.base + slots > self.limit && !self.reserve(slots) {
            return Exit::Continue;
        }
        let Some((entry, trampoline)) = unit.code.borrow().as_ref().map(|code| (code.entry, code.trampoline))
        else {
            return Exit::Continue;
        };
        let native_stack = &raw const args as usize;
        if self.tier.nesting == 0 {
            self.tier.stack_floor = native_stack.saturating_sub(NATIVE_STACK);
        } else if native_stack < self.tier.stack_floor {
            return Exit::Continue;
        }
        self.tier.nesting += 1;
        // SAFETY: the compiler made the code for this frame's function and place, and it is valid.
        let outcome = unsafe { trampoline(self, self.base, args, entry) };
        self.tier.nesting -= 1;
        match Outcome::from_repr(outcome) {
            None => {
                self.base = SlotRef(outcome as *mut u8) + 1;
                Exit::Returned
            }
            Some(Outcome::Unwind) => Exit::Unwind,
            Some(Outcome::Exited) => Exit::Continue,
            Some(Outcome::Pending | Outcome::TooDeep) => self.enter_interpreted(),
        }
    }
}

impl Unit {
    fn entry(&self) -> usize {
        self.code.borrow().as_ref().map_or(0, |code| code.entry)
    }
}
