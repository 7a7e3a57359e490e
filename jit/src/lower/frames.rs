//! The unit's own frame: the way in, its extra arguments, and the ways out.

use frontends::Varargs;
use vm::tier::runtime::Outcome;
use vm::tier::{SLOT, Tag, layout};

use super::Lowerer;
use super::emit::runtime;
use super::values::{Place, slot_offset};
use crate::graph::Node;
use crate::machine::{Address, Binary, End, Op, Relation, V, Width};

const SLOT_SHIFT: u32 = SLOT.ilog2();

impl Lowerer<'_, '_> {
    pub(super) fn slot_address(&mut self, index: impl Into<i32>) -> V {
        self.emit(Op::AddressOf(Address::new(V::FRAME, slot_offset(index))))
    }

    /// The slot that is `count` after the one at `offset` from `base`.
    pub(super) fn slot_after(&mut self, base: V, offset: i32, count: V) -> Address {
        let words = self.with_constant(Binary::ShiftLeft, count, SLOT_SHIFT - 3);
        self.indexed(base, words, 3, offset)
    }

    /// Goes on with the slot `index` at `address`, after other code may have moved the stack.
    pub(super) fn resume_at(&mut self, index: u16, address: V) {
        self.emit(Op::Propagate(address));
        self.emit(Op::SetFrame(Address::new(address, -slot_offset(index))));
    }

    /// Does what the interpreter does for a pending frame.
    pub(super) fn enter(&mut self) {
        let count = self.emit(Op::ArgumentCount);
        let compiled = self.unit.proto.compiled();
        self.check_entry(count);
        if compiled.params > 0 {
            let lacks_some = self.compare_to(Relation::Below, count, compiled.params);
            self.unless_rare(lacks_some, |_| {}, |this| this.clear_missing(count));
        }
        let prepare = match compiled.varargs {
            Varargs::None => return,
            Varargs::Plain | Varargs::ArgNil => runtime!(move_above_varargs),
            Varargs::ArgTable | Varargs::Table => runtime!(prepare_varargs),
        };
        let base = self.slot_address(1);
        let moved = self.call_runtime(prepare, &[base, count]);
        self.resume_at(1, moved);
    }

    /// Hands the frame back unless there is room on both stacks and no poll is due. A function that calls nothing soon
    /// returns to one that checks the last two.
    fn check_entry(&mut self, count: V) {
        let compiled = self.unit.proto.compiled();
        let needed = slot_offset(1 + self.details.slots as i32);
        let end = match compiled.varargs {
            Varargs::None => Address::new(V::FRAME, needed),
            _ => self.slot_after(V::FRAME, needed + slot_offset(i32::from(compiled.params) + 2), count),
        };
        let end = self.emit(Op::AddressOf(end));
        let limit = self.load(Width::Word, V::VM, layout::VM_LIMIT);
        let mut must_wait = self.compare(Relation::Above, end, limit);
        if self.makes_calls {
            let wants_poll = self.wants_poll();
            must_wait = self.either(must_wait, wants_poll);
        }
        self.hand_back_if(must_wait, count, Outcome::Pending);
        if self.makes_calls {
            let floor = self.load(Width::Word, V::VM, layout::VM_STACK_FLOOR);
            let is_deep = self.compare(Relation::Below, V::STACK_POINTER, floor);
            self.hand_back_if(is_deep, count, Outcome::TooDeep);
        }
    }

    fn hand_back_if(&mut self, condition: V, count: V, outcome: Outcome) {
        let back = self.fork(condition, true);
        self.within(back, |this| {
            let base = this.slot_address(1);
            this.call_runtime(runtime!(hold_pending), &[base, count]);
            let outcome = this.int(outcome as u8);
            this.end(End::Return(outcome));
        });
    }

    pub(super) fn wants_poll(&mut self) -> V {
        let flag = self.address(self.vm.poll_flag() as u64);
        let requests = self.load(Width::Byte, flag, 0);
        self.is_nonzero(requests)
    }

    /// Sets to nil the parameters after the first `count`, of which there is at least one.
    fn clear_missing(&mut self, count: V) {
        let params = self.unit.proto.compiled().params;
        let nil = self.int(Tag::Nil as u8);
        self.repeat(count, |this, index| {
            let tag = this.slot_after(V::FRAME, slot_offset(1) + layout::TAG, index);
            this.emit(Op::Store(Width::Byte, tag, nil));
            let next = this.plus(index, 1);
            (next, this.compare_to(Relation::Below, next, params))
        });
    }

    /// How many bytes below its present place the function of the unit's vararg frame was called.
    fn vararg_distance(&mut self) -> V {
        let link = self.load(Width::Word, V::FRAME, layout::TAG);
        let address = self.with_constant(Binary::ShiftRight, link, 16);
        self.with_constant(Binary::And, address, !7)
    }

    /// The address of the slot where the unit's function was called.
    fn home(&mut self) -> V {
        if !self.unit.proto.is_vararg() {
            return V::FRAME;
        }
        let distance = self.vararg_distance();
        self.binary(Binary::Sub, V::FRAME, distance)
    }

    pub(super) fn vararg_count(&mut self) -> V {
        let distance = self.vararg_distance();
        let slots = self.with_constant(Binary::ShiftRight, distance, SLOT_SHIFT);
        self.plus(slots, -1 - i64::from(self.unit.proto.compiled().params))
    }

    /// The extra argument at `index`: of the unit's function, or of those that start in the slot `first`.
    pub(super) fn vararg(&mut self, first: Option<u16>, index: V) -> Place {
        let base = if first.is_some() { V::FRAME } else { self.home() };
        let first = first.unwrap_or(1 + u16::from(self.unit.proto.compiled().params));
        Place::slot(self.slot_after(base, slot_offset(first), index))
    }

    pub(super) fn top(&mut self) -> V {
        self.load(Width::Word, V::VM, layout::VM_TOP)
    }

    pub(super) fn count_from(&mut self, first: u16) -> V {
        let (top, first) = (self.top(), self.slot_address(first));
        let bytes = self.binary(Binary::Sub, top, first);
        self.with_constant(Binary::ShiftRightSigned, bytes, SLOT_SHIFT)
    }

    pub(super) fn set_top(&mut self, top: Address) {
        let top = self.emit(Op::AddressOf(top));
        self.store(Width::Word, V::VM, layout::VM_TOP, top);
    }

    pub(super) fn return_values(&mut self, values: &[Node]) {
        let home = self.home();
        self.store_values(Address::new(home, 0), values);
        if values.is_empty() {
            self.store_constant(Width::Byte, home, layout::TAG, Tag::Nil as u8);
        }
        self.set_top(Address::new(home, slot_offset(values.len() as i32)));
        self.end(End::Return(home));
    }

    /// Moves the values from the slot `first` up to the top to the unit's home. Returns that, and their count.
    fn move_home(&mut self, first: u16) -> (V, V) {
        let args = [self.home(), self.slot_address(first)];
        (args[0], self.call_runtime(runtime!(move_values), &args))
    }

    pub(super) fn return_from(&mut self, first: u16) {
        let (home, _) = self.move_home(first);
        self.end(End::Return(home));
    }

    /// Replaces the unit's frame by a call of the first of `values`, or of what is in the slots from `first` on.
    pub(super) fn tail_call(&mut self, values: &[Node], first: Option<u16>) {
        let entry = self.entry_of(values[0]);
        let (home, count) = first.map(|first| self.move_home(first)).unwrap_or_else(|| {
            let home = self.home();
            self.store_values(Address::new(home, 0), values);
            (home, self.int(values.len() as i64))
        });
        let count = self.plus(count, -1);
        self.count_tail_call(home);
        self.emit(Op::SetFrame(Address::new(home, 0)));

        let is_interpreted = self.equals(entry, 0);
        self.hand_back_if(is_interpreted, count, Outcome::Pending);
        self.end(End::TailCall(entry, count));
    }

    fn count_tail_call(&mut self, home: V) {
        let so_far = self.load(Width::Byte, home, layout::LINK_TAIL_CALLS);
        let is_full = self.equals(so_far, u8::MAX);
        self.call_rarely(is_full, runtime!(carry_tail_calls), &[home]);
        let so_far = self.load(Width::Byte, home, layout::LINK_TAIL_CALLS);
        let one_more = self.plus(so_far, 1);
        self.store(Width::Byte, home, layout::LINK_TAIL_CALLS, one_more);
    }

    /// Closes the upvalues from the slot `first` up. A closure that has been removed has opened none.
    pub(super) fn close(&mut self, first: u16) {
        let thread = self.load(Width::Word, V::VM, layout::VM_THREAD);
        let highest = self.load(Width::Word, thread, layout::THREAD_OPEN);
        let has_any = self.is_nonzero(highest);
        let some = self.fork(has_any, false);
        let (closed, ()) = self.within(some, |this| {
            let (slot, level) =
                (this.load(Width::Word, highest, layout::UPVALUE_SLOT), this.slot_address(first));
            let is_in_scope = this.compare(Relation::AboveOrEqual, slot, level);
            let open = this.fork(is_in_scope, false);
            let (closed, _) = this.within(open, |this| this.call_runtime(runtime!(close_upvalues), &[level]));
            this.join([], (closed, []));
        });
        self.join([], (closed, []));
    }
}
