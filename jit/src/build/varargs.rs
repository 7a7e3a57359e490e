//! Extra arguments, and the open counts of values that they and calls give.

use frontends::{Count, Instruction, Register};
use vm::Intrinsic;
use vm::tier::{Native, SLOT, Str, Tag, Top, layout};

use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, V, Width};

/// An open count that has always been the same is taken to stay so, up to this.
const MAX_SPECULATED: u16 = 12;

impl Builder<'_> {
    /// How many values there are from slot `first`, if that is known.
    pub(super) fn static_count(&self, first: usize, count: Count) -> Option<usize> {
        match (count, self.state.top) {
            (Count::Fixed(count), _) => Some(count.into()),
            (_, Some(Top::At(top))) => Some(usize::from(top).saturating_sub(first)),
            _ => None,
        }
    }

    pub(super) fn count_word(&mut self, first: usize, count: Count) -> V {
        if let Some(count) = self.static_count(first, count) {
            return self.int(count as i64);
        }
        let (top, first) =
            (self.load_afresh(Width::Word, self.vm_pointer, layout::VM_TOP), self.slot_address(first));
        let bytes = self.sub(top, first);
        self.shift_right(bytes, SLOT.ilog2().into())
    }

    /// The count that instruction `number` has always been given.
    fn usual_count(&self, number: usize) -> Option<usize> {
        let site = self.site_at(number);
        site.counts
            .filter(|&(least, most)| least == most && most <= MAX_SPECULATED && site.failed_guards == 0)
            .map(|(count, _)| count.into())
    }

    /// Makes the count of the values from slot `first` static, if it has always been the same.
    pub(super) fn speculate_count(&mut self, first: usize, count: Count) -> Built {
        let usual = self.usual_count(self.frame.number).filter(|_| self.static_count(first, count).is_none());
        let Some(end) = usual.map(|count| first + count) else { return Ok(()) };
        let (top, expected) =
            (self.load_afresh(Width::Word, self.vm_pointer, layout::VM_TOP), self.slot_address(end));
        let is_usual = self.compare(IntCC::Equal, top, expected);
        self.require(is_usual)?;
        self.set_top(end);
        Ok(())
    }

    pub(super) fn set_top(&mut self, end: usize) {
        self.reach(end);
        self.state.top = Some(Top::At(end as u16));
    }

    /// `value` if `condition` holds, and otherwise nil.
    pub(super) fn or_nil(&mut self, condition: V, value: Value) -> Value {
        let (tag, nil) = (self.tag_word(value), self.int(Tag::Nil as i64));
        let (tag, bits) = (self.select(condition, tag, nil), self.bits(value));
        self.refined(Value::Dynamic { tag, bits })
    }

    /// What a call has left in `slot`, or nil if that is not below the top.
    pub(super) fn below_top(&mut self, slot: usize) -> Value {
        let (top, address) =
            (self.load_afresh(Width::Word, self.vm_pointer, layout::VM_TOP), self.slot_address(slot));
        let (is_given, value) = (self.compare(IntCC::UnsignedLessThan, address, top), self.get(slot));
        self.or_nil(is_given, value)
    }

    /// The address of the first extra argument of the current frame, and how many there are.
    fn varargs(&mut self) -> (V, V) {
        if let Some((first, count)) = self.frame.varargs {
            return (self.slot_address(first), self.int(count as i64));
        }
        let (home, skipped) = (self.home_address(), 1 + i64::from(self.unit.proto.compiled().params));
        let distance = self.vararg_distance();
        let slots = self.shift_right(distance, SLOT.ilog2().into());
        (self.add_imm(home, skipped * SLOT as i64), self.add_imm(slots, -skipped))
    }

    /// The extra argument at `index`, counted from 0, or nil.
    fn vararg_at(&mut self, index: V) -> Value {
        if let (Some((first, count)), Some(index)) = (self.frame.varargs, self.known(index)) {
            return if (index as usize) < count { self.get(first + index as usize) } else { Value::NIL };
        }
        let memory = match self.frame.varargs {
            Some((first, count)) => {
                (first..first + count).for_each(|slot| self.flush(slot));
                Memory::SLOTS
            }
            None => Memory::NONE,
        };
        let ((first, count), zero) = (self.varargs(), self.int(0));
        let is_given = self.compare(IntCC::UnsignedLessThan, index, count);
        let index = self.select(is_given, index, zero);
        let address = self.slot_after(first, index);
        let value = self.load_value(Place::slot(address, 0, memory), None);
        self.or_nil(is_given, value)
    }

    pub(super) fn vararg(&mut self, dst: Register, count: Count) -> Built {
        if count == Count::Open && self.select_in_place(dst)? {
            return Ok(());
        }
        let target = self.frame.slot(dst);
        let given = match count {
            Count::Fixed(count) => Some(count.into()),
            Count::Open => self.open_vararg_count(dst)?,
        };
        let Some(given) = given else {
            if self.site().is_unpredictable() {
                self.generally_with_results(count)?;
            } else {
                let args = [self.slot_address(self.frame.base), self.slot_address(target)];
                let has_room = self.call_runtime(runtime!(copy_varargs), &args);
                self.clobber(Memory::SLOTS);
                self.require_made(has_room)?;
            }
            self.overwritten_from(target);
            self.state.top = Some(Top::Kept);
            return Ok(());
        };
        for index in 0..given {
            let position = self.int(index as i64);
            let value = self.vararg_at(position);
            if count == Count::Open {
                self.set(target + index, value)
            } else {
                self.write(dst + index as Register, value)
            }
        }
        if count == Count::Open {
            self.set_top(target + given);
        }
        Ok(())
    }

    /// How many extra arguments there are, if that is known or has always been the same.
    fn open_vararg_count(&mut self, dst: Register) -> Built<Option<usize>> {
        if let Some((_, count)) = self.frame.varargs {
            return Ok(Some(count));
        }
        let Some(usual) = self.usually_taken(dst) else { return Ok(None) };
        let (_, count) = self.varargs();
        let is_usual = self.equals_imm(count, usual as i64);
        self.require(is_usual)?;
        Ok(Some(usual))
    }

    /// How many values from register `from` the next instruction has always taken. A guard on that follows.
    pub(super) fn usually_taken(&mut self, from: Register) -> Option<usize> {
        let user = self.frame.number + 1;
        let first = match self.frame.function.code[user] {
            Instruction::Call { func, .. } | Instruction::TailCall { func, .. } => func + 1,
            Instruction::SetList { table, .. } => table + 1,
            Instruction::Return { first, .. } => first,
            _ => return None,
        };
        let usual = self.usual_count(user)?.checked_sub(from.checked_sub(first)?.into())?;
        let exit = self.checkpoint();
        self.blame(exit, (self.frame.function.proto, user));
        Some(usual)
    }

    /// Spares `select(n, ...)` the copying, by making it the call `select(1, result)`.
    fn select_in_place(&mut self, dst: Register) -> Built<bool> {
        let user = self.site_at(self.frame.number + 1);
        let Instruction::Call { func, results, .. } = self.frame.function.code[self.frame.number + 1] else {
            return Ok(false);
        };
        let select = match user.seen[..] {
            [only] => only.object.to::<Native>().filter(|native| native.intrinsic == Some(Intrinsic::Select)),
            _ => None,
        };
        let Some(select) = select.filter(|_| {
            func.checked_add(2) == Some(dst) && self.site().failed_guards == 0 && user.failed_guards == 0
        }) else {
            return Ok(false);
        };
        let (callee, selector) = (self.read(func), self.read(func + 1));
        let result =
            if selector.constant().and_then(|text| text.to::<Str>()).is_some_and(|text| text.bytes() == b"#")
            {
                let (_, count) = self.varargs();
                self.small_integer(count)
            } else if results == Count::Fixed(1)
                && let Some(position) = self.integer_operand(selector, user.types[0])?
            {
                let index = self.add_imm(position, -1);
                let is_forwards = self.compare_imm(IntCC::UnsignedLessThan, index, i32::MAX.into());
                self.require(is_forwards)?;
                self.vararg_at(index)
            } else {
                return Ok(false);
            };
        let callee = self.expect(callee, Tag::Native)?;
        let is_select = self.is_object(callee, select.into());
        self.require(is_select)?;
        self.write(func + 1, self.vm.integer(1).into());
        self.write(dst, result);
        self.set_top(self.frame.slot(dst) + 1);
        Ok(true)
    }

    pub(super) fn vararg_index(&mut self, dst: Register, key: Register) -> Built<Value> {
        let key = self.read(key);
        if key.constant().and_then(|text| text.to::<Str>()).is_some_and(|text| text.bytes() == b"n") {
            let (_, count) = self.varargs();
            return Ok(self.small_integer(count));
        }
        if self.site().is_unpredictable() || key.tag().is_some_and(|tag| tag != Tag::Int) {
            return self.compute_generally(dst);
        }
        let position = self.unwrap(key, Tag::Int)?;
        let index = self.add_imm(position, -1);
        Ok(self.vararg_at(index))
    }
}
