//! Closures, their upvalues and their environments.

use frontends::Register;
use vm::tier::{Closure, ExitKind, Gc, Proto, Upvalue, Val, flow};

use super::assumptions::include;
use super::{Built, Frame, Translator};
use crate::graph::{Location, Node, Op};

/// Where the variable of an upvalue is.
enum Home {
    /// In this slot of one of the unit's frames.
    Slot(usize),
    /// In this cell, which may always be the same one.
    Cell(Node, Option<Gc<Upvalue>>),
}

impl Translator<'_> {
    pub(super) fn environment(&mut self) -> Node {
        let closure = self.get(self.frame.base - 1);
        match self.known_object::<Closure>(closure).filter(|closure| closure.has_reliable_environment()) {
            Some(closure) => {
                include(&mut self.assumptions.environments, closure);
                self.constant(closure.environment)
            }
            None => self.add(Op::Environment, &[closure]),
        }
    }

    /// The function of `closure` and the frame that has made it, if its variables are still in that frame's slots.
    fn maker_of(&self, closure: Node) -> Option<(Gc<Proto>, Frame)> {
        let Op::NewClosure(proto, base) = self.graph()[closure].op else { return None };
        let is_open = self.state.open_closures.contains(&closure) && !self.vm.has_joined_upvalues();
        let maker = self.frames().rfind(|frame| is_open && frame.base == base.into())?;
        Some((proto, maker.clone()))
    }

    /// That of upvalue `index` of the closure that `frame` runs.
    fn home_of(&mut self, frame: &Frame, index: u8) -> Built<Home> {
        let closure = self.get(frame.base - 1);
        if let Some((proto, maker)) = self.maker_of(closure) {
            let capture = &proto.compiled().upvalues[usize::from(index)];
            return if capture.in_stack {
                Ok(Home::Slot(maker.slot(capture.index)))
            } else {
                self.home_of(&maker, capture.index)
            };
        }
        let constant = self.known_object::<Closure>(closure).map(|closure| closure.upvalue(index.into()));
        let cell = match constant.filter(|cell| cell.is_reliable()) {
            Some(cell) => cell,
            None => {
                let actual = self.add(Op::Cell(index), &[closure]);
                let sample = frame.sample.upvalue(index.into());
                let variable = frame.function.upvalue(index);
                let is_shared_by_all =
                    variable.is_of_main && !frame.function.proto.lowered().heat.closures_vary;
                if !(is_shared_by_all && variable.is_constant && sample.is_reliable()) {
                    return Ok(Home::Cell(actual, None));
                }
                let is_sample = self.is_same(actual, sample);
                self.require_same_closures(is_sample, frame)?;
                sample
            }
        };
        include(&mut self.assumptions.cells, cell);
        Ok(Home::Cell(self.constant(cell), Some(cell)))
    }

    /// Checks `condition`, whose failure teaches that the closures of the function of `frame` differ.
    fn require_same_closures(&mut self, condition: Node, frame: &Frame) -> Built {
        let count = self.graph().snapshots.len();
        let flow = self.guard(condition, true, Some(ExitKind::Closure));
        if let Some(exit) = self.reducer.graph.snapshots.get_mut(count) {
            exit.blame((frame.function.proto, frame.number));
        }
        flow
    }

    pub(super) fn get_upvalue(&mut self, index: u8) -> Built<Node> {
        let variable = self.frame.function.upvalue(index);
        let identity = self.identity_of(variable);
        Ok(match self.home_of(&self.frame.clone(), index)? {
            Home::Slot(slot) if self.is_mutable(variable) => {
                self.load_slot(Location::Shared(slot as u16, identity))
            }
            Home::Slot(slot) => self.get(slot),
            Home::Cell(_, Some(cell)) if variable.is_constant => self.constant(cell.slot.get()),
            Home::Cell(cell, _) => {
                let place = self.add(Op::Variable, &[cell]);
                self.add(Op::Load(Location::Variable(identity)), &[place])
            }
        })
    }

    /// What `value` is now, if it is a constant or has been loaded from a known variable.
    pub(super) fn present_value(&self, value: Node) -> Option<Val> {
        let graph = self.graph();
        let load = &graph[graph.origin(value)];
        let Op::Load(Location::Variable(_)) = load.op else { return self.known(value) };
        let [cell] = graph.operands_of(Op::Variable, load.args[0])?;
        Some(self.known_object::<Upvalue>(cell)?.slot.get())
    }

    pub(super) fn set_upvalue(&mut self, index: u8, src: Register) -> Built {
        let identity = self.identity_of(self.frame.function.upvalue(index));
        let home = self.home_of(&self.frame.clone(), index)?;
        let value = self.read(src);
        match home {
            Home::Slot(slot) => self.store_slot(Location::Shared(slot as u16, identity), value),
            Home::Cell(cell, _) => {
                let place = self.add(Op::Variable, &[cell]);
                self.store_in(cell, Location::Variable(identity), place, value)?;
            }
        }
        Ok(())
    }

    pub(super) fn closure(&mut self, dst: Register, child: u32) -> Built {
        let proto = self.frame.function.proto.child(child);
        let captures = flow::captures(proto);
        let closure = if self.site().is_unpredictable() {
            self.compute_generally(dst)?
        } else {
            let parent = self.get(self.frame.base - 1);
            captures.iter().for_each(|register| self.flush(self.frame.slot(register)));
            let closure = self.attempt(
                Op::NewClosure(proto, self.frame.base as u16),
                &[parent],
                Some(ExitKind::Guard),
            )?;
            let slots = &self.state.slots;
            self.state
                .open_closures
                .retain(|&mut other| slots.iter().any(|slot| slot.content.value() == Some(other)));
            self.state.open_closures.push(closure);
            closure
        };
        self.write(dst, closure);
        if captures.contains(dst) {
            self.flush(self.frame.slot(dst));
        }
        Ok(())
    }

    /// The slots from `first` on go out of scope, and so does the frame if it starts there.
    pub(super) fn forget_closures_from(&mut self, first: usize) {
        let graph = &self.reducer.graph;
        self.state.open_closures.retain(|&mut closure| match graph[closure].op {
            Op::NewClosure(proto, base) => usize::from(base) + flow::captures(proto).end().max(1) <= first,
            _ => false,
        });
    }
}
