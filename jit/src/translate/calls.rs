//! Calls: finding out what is called, and calling what is not inlined.

use frontends::{Count, Register};
use vm::Intrinsic;
use vm::tier::{Closure, Event, ExitKind, FrameLink, Gc, LinkKind, Native, Seen, Tag, Top, Val};

use super::{Built, Translator};
use crate::graph::{Node, Op, Test, Type};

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

impl Target {
    fn is_closure(self) -> bool {
        matches!(self, Target::Inlined(_) | Target::Closure)
    }
}

impl Translator<'_> {
    fn target(&self, callee: Val) -> Target {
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

    /// The kinds of functions that the current instruction is likely to call. Those that get code of their own come
    /// with what has been seen of them.
    fn likely_targets(&self) -> Vec<(Target, Option<Seen>)> {
        let site = self.site();
        let callees = || site.seen.iter().filter(|seen| !seen.is_protected);
        if site.is_hopeless()
            || callees().next().is_none()
            || !callees().all(|seen| seen.object.is_function())
        {
            return vec![(Target::Closure, None), (Target::Anything, None)];
        }
        let mut kinds = Vec::new();
        for &seen in callees() {
            match self.target(seen.object) {
                target @ (Target::Inlined(_) | Target::Intrinsic(..)) => {
                    kinds.insert(0, (target, Some(seen)))
                }
                target if kinds.iter().any(|kind| kind.0 == target) => {}
                target => kinds.push((target, None)),
            }
        }
        kinds
    }

    /// Translates `call` for each kind of function that `callee` is likely to be.
    pub(super) fn dispatch(
        &mut self,
        callee: Node,
        mut call: impl FnMut(&mut Self, Target) -> Built,
    ) -> Built {
        if let Some(constant) = self.known(callee) {
            return call(self, self.target(constant));
        } else if let Some(proto) = self.reducer.code_of(callee) {
            let samples = self.site().seen.iter().filter_map(|seen| seen.object.to::<Closure>());
            let sample = samples.into_iter().find(|sample| sample.proto == proto);
            return call(self, sample.map_or(Target::Closure, |sample| self.target(sample.into())));
        }
        let kinds = self.likely_targets();
        if kinds.iter().all(|kind| kind.0.is_closure()) {
            self.expect(callee, Type::CLOSURE)?;
        }
        let matches = |this: &mut Self, (target, seen): &(Target, Option<Seen>)| match (target, seen) {
            (Target::Anything, _) => this.truth(true),
            (_, Some(seen)) => this.is_like(callee, seen),
            (Target::Closure, _) => this.is(Type::CLOSURE, callee),
            _ => this.is(Type::of(Tag::Native), callee),
        };
        self.switch_to(&kinds, matches, |this, kind| call(this, kind.0))
    }

    /// The condition that `callee` is the function that was `seen`, or one of its siblings.
    pub(super) fn is_like(&mut self, callee: Node, seen: &Seen) -> Node {
        match seen
            .object
            .to::<Closure>()
            .filter(|closure| seen.has_siblings || closure.proto.closure_count > 1)
        {
            Some(sample) => self.add(Op::Is(Test::Code(sample.proto)), &[callee]),
            None => self.is_same(callee, seen.object),
        }
    }

    pub(super) fn call(&mut self, func: Register, args: Count, results: Count) -> Built {
        let function = self.frame.slot(func);
        self.speculate_count(function + 1, args)?;
        if self.call_cdata(function, args, results)? {
            return Ok(());
        }
        // Where such calls are counted, the frame gets a note of that.
        if self.rules.runtime.call_chain_limit.is_none()
            && let Some((target, args)) = self.resolve_callable(function, args)?
        {
            return self.invoke(target, function, args, results);
        }
        let callee = self.get(function);
        self.dispatch(callee, |this, target| this.call_target(target, function, args, results))
    }

    fn call_target(&mut self, target: Target, function: usize, args: Count, results: Count) -> Built {
        if self.call_intrinsic(target, function, args, results)? {
            Ok(())
        } else {
            self.invoke(target, function, args, results)
        }
    }

    /// The link to the current instruction.
    pub(super) fn link(&self, kind: LinkKind, tag: Tag) -> u64 {
        FrameLink::new(kind, self.pc_address() as usize, tag).0
    }

    /// Calls the function in the slot `function`. It needs no check.
    pub(super) fn invoke(&mut self, target: Target, function: usize, args: Count, results: Count) -> Built {
        if let (Target::Inlined(sample), Some(count)) = (target, self.static_count(function + 1, args))
            && self.has_room_to_inline(function + count)
        {
            return self.inline_call(sample, function, count, results);
        }
        let count = self.count_of(function + 1, args);
        if target.is_closure() {
            self.call_closure(function, count, self.link(LinkKind::Compiled, Tag::Closure));
        } else {
            let is_native = matches!(target, Target::Native | Target::Intrinsic(_, Intrinsic::ProtectedCall));
            let link = self.link(LinkKind::Compiled, Tag::Nil);
            self.run_other_code(Op::CallValue { slot: function as u16, link, is_native }, &[count]);
        }
        self.take_results(function, results);
        Ok(())
    }

    /// Calls the closure in the slot `function`.
    pub(super) fn call_closure(&mut self, function: usize, count: Node, link: u64) {
        let closure = self.get(function);
        self.set_linked(function, closure, link);
        self.run_other_code(Op::Call(function as u16), &[closure, count]);
    }

    /// Goes on after a call whose results start in the slot `function`.
    pub(super) fn take_results(&mut self, function: usize, results: Count) {
        self.overwritten_from(function);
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
        if self.call_cdata(function, args, Count::Open)? {
            return Ok(());
        }
        let may_leave = self.frame.function.to_close(self.frame.number).end() == 0;
        if may_leave && let Some((target, args)) = self.resolve_callable(function, args)? {
            return self.replace_frame(target, function, args);
        }
        let callee = self.get(function);
        self.dispatch(callee, |this, target| {
            if may_leave && target.is_closure() {
                return this.replace_frame(target, function, args);
            } else if !matches!(target, Target::Intrinsic(..) | Target::Native) {
                // A `__call` metamethod takes over the frame too, which the interpreter sees to. That of C data is native.
                let natives = Test::Type(Type::of(Tag::Native) | Type::CDATA);
                this.attempt(Op::Check(natives), &[callee], Some(ExitKind::Expected))?;
            }
            this.call_target(target, function, args, Count::Open)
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
        let callee = self.expect(callee, Type::TABLE)?;
        let is_usual = self.has_metatable(callee, metatable);
        self.require(is_usual)?;
        Ok(Some(self.insert_handler(handler, function, count)))
    }

    /// Has `handler` called with what is in the slot `function`, and the `count` arguments after that.
    pub(super) fn insert_handler(&mut self, handler: Val, function: usize, count: usize) -> (Target, Count) {
        let mut values = vec![self.constant(handler)];
        values.extend(self.get_all(function, 1 + count));
        self.put_results(function, &values, Count::Fixed(values.len() as u16));
        (self.target(handler), Count::Fixed(count as u16 + 1))
    }
}
