//! Calls: finding out what is called, and calling what is not inlined.

use frontends::{Count, Register};
use vm::Intrinsic;
use vm::tier::{Closure, Event, FrameLink, Gc, LinkKind, Native, SLOT, Seen, Tag, Top, layout};

use super::memory::Memory;
use super::slots::{Content, Slot};
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{End, IntCC, Op, V, Width};

/// What is known of a callee.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// A closure of the same function as this one, and worth inlining.
    Inlined(Gc<Closure>),
    Closure,
    Intrinsic(Gc<Native>, Intrinsic),
    Native,
    Anything,
}

impl Builder<'_> {
    fn target(&self, callee: vm::tier::Val) -> Target {
        if let Some(native) = callee.to::<Native>() {
            let intrinsic = native.intrinsic.filter(|_| !self.site().is_hopeless());
            return intrinsic.map_or(Target::Native, |intrinsic| Target::Intrinsic(native, intrinsic));
        }
        match callee.to::<Closure>() {
            Some(closure) if self.is_worth_inlining(closure) => Target::Inlined(closure),
            Some(_) => Target::Closure,
            None => Target::Anything,
        }
    }

    /// Builds `call` for each kind of function that `callee` is likely to be.
    pub(super) fn dispatch(
        &mut self,
        callee: Value,
        mut call: impl FnMut(&mut Self, Target) -> Built,
    ) -> Built {
        if let Some(constant) = callee.constant() {
            return call(self, self.target(constant));
        }
        let site = self.site();
        let callees = || site.seen.iter().filter(|seen| !seen.is_protected);
        let is_told = !site.is_hopeless()
            && callees().next().is_some()
            && callees().all(|seen| seen.object.is_function());
        let mut kinds: Vec<(Target, Option<&Seen>)> = Vec::new();
        for seen in callees().filter(|_| is_told) {
            let target = self.target(seen.object);
            match target {
                Target::Inlined(_) | Target::Intrinsic(..) => kinds.insert(0, (target, Some(seen))),
                _ if kinds.iter().any(|kind| kind.0 == target) => {}
                _ => kinds.push((target, None)),
            }
        }
        if !is_told {
            kinds = vec![(Target::Closure, None), (Target::Anything, None)];
        }
        let mut callee = self.real(callee);
        if kinds.iter().all(|kind| matches!(kind.0, Target::Inlined(_) | Target::Closure)) {
            callee = self.expect(callee, Tag::Closure)?;
        }
        let matches = |this: &mut Self, &(target, seen): &(Target, Option<&Seen>)| {
            let tag = if matches!(target, Target::Inlined(_) | Target::Closure) {
                Tag::Closure
            } else {
                Tag::Native
            };
            match seen {
                _ if target == Target::Anything => this.truth(true),
                Some(seen) => this.is_like(callee, seen),
                None => this.has_tag(callee, tag),
            }
        };
        self.switch(&kinds, matches, |this, kind| call(this, kind.0).map(|()| Value::NIL)).map(drop)
    }

    /// The condition that `callee` is the function that was `seen`, or one of its siblings.
    pub(super) fn is_like(&mut self, callee: Value, seen: &Seen) -> V {
        let has_tag = self.has_tag(callee, seen.object.tag());
        if self.outcome(has_tag) == Some(false) {
            return has_tag;
        }
        let is_same = match seen
            .object
            .to::<Closure>()
            .filter(|closure| seen.has_siblings || closure.proto.closure_count > 1)
        {
            None => self.is_object(callee, seen.object),
            Some(sample) => {
                // Any other value stands aside for an object that is known not to be such a closure.
                let (bits, stand_in) = (self.bits(callee), self.vm_pointer);
                let closure = self.select(has_tag, bits, stand_in);
                let proto = self.load(Width::Word, closure, layout::CLOSURE_PROTO, Memory::NONE);
                self.constant(sample.proto.chunk);
                self.equals_imm(proto, sample.proto.address() as i64)
            }
        };
        self.both(has_tag, is_same)
    }

    pub(super) fn call(&mut self, func: Register, args: Count, results: Count) -> Built {
        let function = self.frame.slot(func);
        self.speculate_count(function + 1, args)?;
        // Where such calls are counted, the frame gets a note of that.
        if self.rules.runtime.call_chain_limit.is_none()
            && let Some((target, args)) = self.resolve_callable(function, args)?
        {
            return self.invoke(target, function, args, results);
        }
        let callee = self.get(function);
        self.dispatch(callee, |this, target| {
            if this.call_intrinsic(target, function, args, results)? {
                Ok(())
            } else {
                this.invoke(target, function, args, results)
            }
        })
    }

    /// The link to the current instruction.
    pub(super) fn link(&self, kind: LinkKind, tag: Tag) -> u64 {
        FrameLink::new(kind, self.pc_address() as usize, tag).0
    }

    /// Calls the function in the slot `function`. It needs no guard.
    pub(super) fn invoke(&mut self, target: Target, function: usize, args: Count, results: Count) -> Built {
        let count = self.static_count(function + 1, args);
        if let (Target::Inlined(sample), Some(count)) = (target, count)
            && self.has_room_to_inline(function + count)
        {
            return self.inline_call(sample, function, count, results);
        }
        let count = self.count_word(function + 1, args);
        let finished = if matches!(target, Target::Inlined(_) | Target::Closure) {
            self.call_closure(function, count, self.link(LinkKind::Compiled, Tag::Closure))
        } else {
            self.prepare_for_other_code();
            let args =
                [self.slot_address(function), count, self.address(self.link(LinkKind::Compiled, Tag::Nil))];
            let finished = self.call_runtime(
                if matches!(target, Target::Native | Target::Intrinsic(_, Intrinsic::ProtectedCall)) {
                    runtime!(call_native)
                } else {
                    runtime!(call)
                },
                &args,
            );
            self.append(Op::Propagate(finished));
            finished
        };
        self.take_results(function, finished, results);
        Ok(())
    }

    /// The native entry of the closure in `slot`, or 0.
    fn entry_of(&mut self, slot: usize) -> V {
        let closure = self.get(slot);
        let proto = match closure.constant().and_then(|closure| closure.to::<Closure>()) {
            Some(closure) => self.address(closure.proto.address()),
            None => {
                let closure = self.bits(closure);
                self.load(Width::Word, closure, layout::CLOSURE_PROTO, Memory::NONE)
            }
        };
        self.load_afresh(Width::Word, proto, layout::PROTO_NATIVE_ENTRY)
    }

    /// Calls the closure in the slot `function`, and returns the address of that slot afterwards.
    pub(super) fn call_closure(&mut self, function: usize, count: V, link: u64) -> V {
        let (entry, closure) = (self.entry_of(function), self.get(function));
        *self.state.slot_mut(function) = Slot { content: Content::Dirty(closure), link: Some(link) };
        self.prepare_for_other_code();
        let base = self.slot_address(function + 1);
        self.append(Op::LuaCall { entry, base, args: count })
    }

    /// Goes on after a call whose results start in the slot `function`, which is now at `address`.
    pub(super) fn take_results(&mut self, function: usize, address: V, results: Count) {
        self.overwritten_from(function);
        self.resume_after_other_code(function, address);
        self.state.top = (results == Count::Open).then_some(Top::Kept);
        if let Count::Fixed(count) = results {
            for slot in function + 1..function + usize::from(count) {
                let value = self.below_top(slot);
                self.set(slot, value);
            }
        }
    }

    /// A function that is not written in Lua is called as usual, and the `Return` that follows passes its results on.
    pub(super) fn tail_call(&mut self, func: Register, args: Count) -> Built {
        let function = self.frame.slot(func);
        self.speculate_count(function + 1, args)?;
        let may_leave = self.frame.function.to_close(self.frame.number).end() == 0;
        if may_leave && let Some((target, args)) = self.resolve_callable(function, args)? {
            return self.replace_frame(target, function, args);
        }
        let callee = self.get(function);
        self.dispatch(callee, |this, target| {
            if may_leave && matches!(target, Target::Inlined(_) | Target::Closure) {
                return this.replace_frame(target, function, args);
            }
            if !matches!(target, Target::Intrinsic(..) | Target::Native) {
                // A `__call` metamethod takes over the frame too, which the interpreter sees to. That of C data is native.
                let [is_native, is_cdata] = [Tag::Native, Tag::CData].map(|tag| this.has_tag(callee, tag));
                let is_native = this.either(is_native, is_cdata);
                this.guard(is_native, true, Some(vm::tier::ExitKind::Expected))?;
            }
            if this.call_intrinsic(target, function, args, Count::Open)? {
                Ok(())
            } else {
                this.invoke(target, function, args, Count::Open)
            }
        })
    }

    fn replace_frame(&mut self, target: Target, function: usize, args: Count) -> Built {
        self.close(0)?;
        match self.frame.wanted {
            Some(_) => self.replace_inlined_frame(target, function, args),
            None => self.replace_own_frame(function, args),
        }
    }

    /// Puts its `__call` before the value in the slot `function`, if that has always been one kind of table.
    fn resolve_callable(&mut self, function: usize, args: Count) -> Built<Option<(Target, Count)>> {
        let is_uniform = self.site().seen.len() == 1 && !self.site().is_unpredictable();
        let (&[metatable], Some(count), true) =
            (&self.seen_metatables()[..], self.static_count(function + 1, args), is_uniform)
        else {
            return Ok(None);
        };
        let handler = self.handler(metatable, Event::Call)?;
        if handler.tag() != Tag::Closure {
            return Ok(None);
        }
        let callee = self.get(function);
        let callee = self.expect(callee, Tag::Table)?;
        let is_usual = self.has_metatable(callee, metatable);
        self.require(is_usual)?;
        let mut values = vec![self.constant(handler)];
        values.extend((function..=function + count).map(|slot| self.get(slot)));
        self.put_results(function, &values, Count::Fixed(values.len() as u16));
        Ok(Some((self.target(handler), Count::Fixed(count as u16 + 1))))
    }

    fn replace_own_frame(&mut self, function: usize, args: Count) -> Built {
        self.entry_checks.makes_calls = true;
        let (home, entry, count) =
            (self.home_address(), self.entry_of(function), self.count_word(function + 1, args));
        if let Some(count) = self.static_count(function + 1, args) {
            let values: Vec<_> = (function..=function + count).map(|slot| self.get(slot)).collect();
            self.hand_over(home, &values);
        } else {
            self.flush_from(function);
            let source = self.slot_address(function);
            self.call_runtime(runtime!(move_values), &[home, source]);
        }
        let so_far = self.load_afresh(Width::Byte, home, layout::LINK_TAIL_CALLS);
        let is_full = self.equals_imm(so_far, u8::MAX.into());
        self.call_rarely(is_full, runtime!(carry_tail_calls), &[home]);
        let so_far = self.load_afresh(Width::Byte, home, layout::LINK_TAIL_CALLS);
        let one_more = self.add_imm(so_far, 1);
        self.store_quietly(Width::Byte, home, layout::LINK_TAIL_CALLS, one_more);

        let (base, is_native) =
            (self.add_imm(home, SLOT as i64), self.compare_imm(IntCC::NotEqual, entry, 0));
        self.when(is_native, &mut Vec::new(), |this| this.end_block(End::TailCall([entry, base, count])))?;
        let pending = self.call_runtime(runtime!(hold_pending), &[base, count]);
        self.end_block(End::Return(pending))
    }
}
