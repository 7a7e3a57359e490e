//! Calls of metamethods. The profile tells the metatable, whose handler is then a constant.

use frontends::{Count, Register};
use vm::tier::{Event, FrameLink, Gc, Header, LinkKind, Parent, Purpose, Table, Tag, Val};

use super::numbers::NUMBERS;
use super::value::Value;
use super::{Builder, Built, BuiltFrame, Role, runtime};
use crate::ir::{IntCC, Op, V};

pub const HOST_LINK: u64 = FrameLink::new(LinkKind::Host, 0, Tag::Closure).0;

impl Builder<'_> {
    /// The result of the function `handler`, as the metamethod of the current instruction.
    pub(super) fn call_handler(&mut self, handler: Val, args: &[Value]) -> Built<Value> {
        let (at, pc, function) = (self.frame.end(), self.pc_address(), self.constant(handler));
        [function].iter().chain(args).zip(at + 1..).for_each(|(&value, slot)| self.set(slot, value));
        match handler
            .to()
            .filter(|&closure| self.is_worth_inlining(closure) && self.has_room_to_inline(at + 4))
        {
            Some(closure) => {
                let [saved, rest] = Header::new(Purpose::Inlined, pc, 0, 0).words(at - self.frame.base);
                self.set_linked(at, Value::Const(Tag::Nil, saved), rest);
                let wanted = Some(Count::Fixed(1));
                let frame = BuiltFrame {
                    home: at + 1,
                    link: HOST_LINK,
                    wanted,
                    role: Role::Metamethod,
                    ..self.frame.clone()
                };
                self.gather_returns(|this| this.enter_inlined(frame, closure, args.len()))?;
            }
            None => {
                self.prepare_for_other_code();
                let args =
                    [self.slot_address(self.frame.base), self.address(pc), self.int(args.len() as i64)];
                let base = self.call_runtime(runtime!(call_handler), &args);
                self.append(Op::Propagate(base));
                self.overwritten_from(at);
                self.resume_after_other_code(self.frame.base, base);
            }
        }
        let result = self.get(at + 1);
        self.state.slots.truncate(at);
        Ok(result)
    }

    /// The metatables that have come into play at the current instruction.
    pub(super) fn seen_metatables(&self) -> Vec<Option<Gc<Table>>> {
        let mut metatables = Vec::new();
        for seen in &self.site().seen {
            if let Some(Parent::Metatable(metatable)) = seen.parent
                && !metatables.contains(&metatable)
            {
                metatables.push(metatable);
            }
        }
        metatables
    }

    /// What `body` gives for the handler that `table` has for `event`, or `otherwise` if there are too many.
    fn with_handler(
        &mut self,
        table: Value,
        event: Event,
        otherwise: impl Fn(&mut Self) -> Built<Value>,
        mut body: impl FnMut(&mut Self, Option<Gc<Table>>, Val) -> Built<Value>,
    ) -> Built<Value> {
        let metatables =
            self.known_metatable(table).map_or_else(|| self.seen_metatables(), |known| vec![known]);
        if metatables.is_empty() {
            return otherwise(self);
        }
        self.switch(
            &metatables,
            |this, &metatable| this.has_metatable(table, metatable),
            |this, &metatable| {
                this.handler(metatable, event).and_then(|handler| body(this, metatable, handler))
            },
        )
    }

    /// `table[key]`, where the table has no value of its own.
    pub(super) fn index_by_handler(&mut self, table: Value, key: Value, dst: Register) -> Built<Value> {
        let otherwise = |this: &mut Self| this.get_anywhere(table, key, dst);
        self.with_handler(table, Event::Index, otherwise, |this, _, handler| match handler.tag() {
            Tag::Nil => Ok(Value::NIL),
            Tag::Closure | Tag::Native => this.call_handler(handler, &[table, key]),
            _ => otherwise(this),
        })
    }

    /// A store for which the profile has seen `__newindex`.
    pub(super) fn set_by_handler(&mut self, table: Value, key: Value, value: Value) -> Built {
        let generally = |this: &mut Self| this.generally().map(|_| Value::NIL);
        let (table, key, value) = (self.real(table), self.real(key), self.real(value));
        let old = self.raw_get_by_runtime(table, key);
        let is_absent = self.has_tag(old, Tag::Nil);
        let by_handler = |this: &mut Self| {
            this.with_handler(table, Event::NewIndex, generally, |this, _, handler| {
                match handler.is_function() {
                    true => this.call_handler(handler, &[table, key, value]).map(|_| Value::NIL),
                    false => generally(this),
                }
            })
        };
        self.choose(is_absent, by_handler, generally).map(drop)
    }

    /// An operator on `values`, of which the profile may have seen a table with a metamethod.
    pub(super) fn operate_by_handler(
        &mut self,
        event: Event,
        mut values: [Value; 2],
        generally: impl Fn(&mut Self) -> Built<Value>,
    ) -> Built<Value> {
        let types = [self.likely(values[0], 0), self.likely(values[1], 1)];
        let is_comparison = matches!(event, Event::Eq | Event::Lt | Event::Le);
        let is_table = types.map(|types| types.only() == Some(Tag::Table));
        let is_plain_number = types[0].only().is_some_and(|tag| NUMBERS.contains(&tag))
            && self.vm.type_metatable(Tag::Int).is_none();
        let owner = match is_table {
            [true, true] => 0,
            [true, false] if !is_comparison => 0,
            [false, true] if !is_comparison && is_plain_number => 1,
            _ => return generally(self),
        };
        for side in 0..=usize::from(is_comparison).max(owner) {
            values[side] = self.speculate(values[side], types[side])?;
        }
        self.with_handler(values[owner], event, &generally, |this, metatable, handler| {
            if !handler.is_function() {
                return generally(this);
            }
            if is_comparison {
                // Then all versions agree on the handler.
                let is_alike = this.has_metatable(values[1], metatable);
                this.require(is_alike)?;
            }
            let is_same = if event == Event::Eq { this.is_same_table(values) } else { this.truth(false) };
            this.choose(is_same, |_| Ok(Value::bool(true)), |this| this.call_handler(handler, &values))
        })
    }

    fn is_same_table(&mut self, [a, b]: [Value; 2]) -> V {
        if self.removed(a).is_some() || self.removed(b).is_some() {
            return self.truth(a == b);
        }
        let (a, b) = (self.bits(a), self.bits(b));
        self.compare(IntCC::Equal, a, b)
    }
}
