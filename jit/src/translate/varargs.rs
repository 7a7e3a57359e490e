//! Extra arguments, and the open counts of values that they and calls give.

use frontends::{Count, Instruction, Register};
use vm::Intrinsic;
use vm::tier::{Native, Str, Tag, Top};

use super::{Built, Translator};
use crate::graph::{Node, Op, Range, Relation, Routine, Test, Type};

/// An open count that has always been the same is taken to stay so, up to this.
const MAX_SPECULATED: u16 = 12;

impl Translator<'_> {
    /// How many values there are from slot `first`, if that is known.
    pub(super) fn static_count(&self, first: usize, count: Count) -> Option<usize> {
        match (count, self.state.top) {
            (Count::Fixed(count), _) => Some(count.into()),
            (_, Some(Top::At(top))) => Some(usize::from(top).saturating_sub(first)),
            _ => None,
        }
    }

    pub(super) fn count_of(&mut self, first: usize, count: Count) -> Node {
        match self.static_count(first, count) {
            Some(count) => self.int(count as i64),
            None => self.add(Op::CountFrom(first as u16), &[]),
        }
    }

    /// The count that instruction `number` has always been given.
    fn usual_count(&self, number: usize) -> Option<usize> {
        let site = self.site_at(number);
        let (least, most) = site.counts?;
        (least == most && most <= MAX_SPECULATED && site.failed_guards == 0).then_some(most.into())
    }

    /// Makes the count of the values from slot `first` static, if it has always been the same.
    pub(super) fn speculate_count(&mut self, first: usize, count: Count) -> Built {
        let usual = self.usual_count(self.frame.number).filter(|_| self.static_count(first, count).is_none());
        let Some(end) = usual.map(|count| first + count) else { return Ok(()) };
        let is_usual = self.add(Op::TopIs(Relation::Equal, end as u16), &[]);
        self.require(is_usual)?;
        self.set_top(end);
        Ok(())
    }

    pub(super) fn set_top(&mut self, end: usize) {
        self.reach(end);
        self.state.top = Some(Top::At(end as u16));
    }

    /// What a call has left in `slot`, or nil if that is not below the top.
    pub(super) fn below_top(&mut self, slot: usize) -> Node {
        let is_given = self.add(Op::TopIs(Relation::Above, slot as u16), &[]);
        let value = self.get(slot);
        self.or_nil(is_given, value)
    }

    fn vararg_count(&mut self) -> Node {
        match self.frame.varargs {
            Some((_, count)) => self.int(count as i64),
            None => self.add(Op::VarargCount, &[]),
        }
    }

    /// The extra argument at `index`, counted from 0, or nil.
    fn vararg_at(&mut self, index: Node) -> Node {
        if let Some((first, count)) = self.frame.varargs {
            if let Some(index) = self.known_int(index) {
                return if (index as usize) < count { self.get(first + index as usize) } else { self.nil() };
            }
            (first..first + count).for_each(|slot| self.flush(slot));
        }
        let count = self.vararg_count();
        let is_given = self.compare(Relation::Below, index, count);
        let zero = self.int(0);
        let index = self.select(is_given, index, zero);
        let value = self.add(Op::Vararg(self.frame.varargs.map(|(first, _)| first as u16)), &[index]);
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
                self.ask(Routine::CopyVarargs, &args)?;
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
        let count = self.vararg_count();
        self.check(Test::Range(Range::only(usual as i64)), &[count])?;
        Ok(Some(usual))
    }

    /// How many values from register `from` the next instruction has always taken. A check of that follows.
    pub(super) fn usually_taken(&mut self, from: Register) -> Option<usize> {
        let user = self.frame.number + 1;
        let first = match self.frame.function.code[user] {
            Instruction::Call { func, .. } | Instruction::TailCall { func, .. } => func + 1,
            Instruction::SetList { table, .. } => table + 1,
            Instruction::Return { first, .. } => first,
            _ => return None,
        };
        let usual = self.usual_count(user)?.checked_sub(from.checked_sub(first)?.into())?;
        self.blame(user);
        Some(usual)
    }

    pub(super) fn is_text(&self, value: Node, text: &[u8]) -> bool {
        self.known_object::<Str>(value).is_some_and(|known| known.bytes() == text)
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
        let is_plain =
            func.checked_add(2) == Some(dst) && self.site().failed_guards == 0 && user.failed_guards == 0;
        let Some(select) = select.filter(|_| is_plain) else { return Ok(false) };
        let selector = self.read(func + 1);
        let result = if self.is_text(selector, b"#") {
            let count = self.vararg_count();
            self.number(count)
        } else if results == Count::Fixed(1)
            && let Some(position) = self.key_operand(selector, self.likely_given(selector, user.types[0]))?
        {
            let position = self.check(Test::Range(Range::new(1, i32::MAX.into())), &[position])?;
            let index = self.plus(position, -1);
            self.vararg_at(index)
        } else {
            return Ok(false);
        };
        let callee = self.read(func);
        let is_select = self.is_same(callee, select);
        self.require(is_select)?;
        let one = self.constant(self.vm.integer(1));
        self.write(func + 1, one);
        self.write(dst, result);
        self.set_top(self.frame.slot(dst) + 1);
        Ok(true)
    }

    pub(super) fn vararg_index(&mut self, dst: Register, key: Register) -> Built<Node> {
        let key = self.read(key);
        if self.is_text(key, b"n") {
            return Ok(self.vararg_count());
        } else if self.site().is_unpredictable() || self.tag_of(key).is_some_and(|tag| tag != Tag::Int) {
            return self.compute_generally(dst);
        }
        let position = self.expect(key, Type::INTEGER)?;
        let index = self.plus(position, -1);
        Ok(self.vararg_at(index))
    }
}
