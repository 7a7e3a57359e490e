//! Calls of metamethods. The profile tells the metatable, whose handler is then a constant.

use frontends::{Count, Register};
use vm::tier::{Event, FrameLink, Gc, Header, LinkKind, Parent, Purpose, Table, Tag, Val};

use super::numbers::NUMBERS;
use super::{Built, Frame, Role, Translator};
use crate::graph::{Node, Op, Routine, Type};

pub const HOST_LINK: u64 = FrameLink::new(LinkKind::Host, 0, Tag::Closure).0;

impl Translator<'_> {
    /// Puts `header` in the slot `index`, for a function that is `distance` slots below it.
    pub(super) fn set_header(&mut self, index: usize, header: Header, distance: usize) {
        let [saved, rest] = header.words(distance);
        let saved = self.int(saved as i64);
        self.set_linked(index, saved, rest);
    }

    /// The result of the function `handler`, as the metamethod of the current instruction.
    pub(super) fn call_handler(&mut self, handler: Val, args: &[Node]) -> Built<Node> {
        self.count_call([handler].into_iter())?;
        let at = self.frame.end();
        let function = self.constant(handler);
        [function].iter().chain(args).zip(at + 1..).for_each(|(&value, slot)| self.set(slot, value));
        match handler
            .to()
            .filter(|&closure| self.is_worth_inlining(closure) && self.has_room_to_inline(at + 4))
        {
            Some(closure) => {
                self.set_header(
                    at,
                    Header::new(Purpose::Inlined, self.pc_address(), 0, 0),
                    at - self.frame.base,
                );
                let wanted = Some(Count::Fixed(1));
                let frame = Frame {
                    home: at + 1,
                    link: HOST_LINK,
                    wanted,
                    role: Role::Metamethod,
                    ..self.frame.clone()
                };
                self.gather_returns(|this| this.enter_inlined(frame, closure, args.len()))?;
            }
            None => {
                let args = [self.instruction_address(), self.int(args.len() as i64)];
                self.run_other_code(Op::CallHandler(self.frame.base as u16), &args);
                self.overwritten_from(at);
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
            if let Some(Parent::Metatable(metatable)) = seen.parent {
                super::assumptions::include(&mut metatables, metatable);
            }
        }
        metatables
    }

    /// What `body` gives for the handler that `table` has for `event`, or `otherwise` if there are too many.
    fn with_handler(
        &mut self,
        table: Node,
        event: Event,
        otherwise: impl Fn(&mut Self) -> Built<Node>,
        mut body: impl FnMut(&mut Self, Option<Gc<Table>>, Val) -> Built<Node>,
    ) -> Built<Node> {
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
    pub(super) fn index_by_handler(&mut self, table: Node, key: Node, dst: Register) -> Built<Node> {
        let otherwise = |this: &mut Self| this.get_anywhere(table, key, dst);
        self.with_handler(table, Event::Index, otherwise, |this, _, handler| match handler.tag() {
            Tag::Nil => Ok(this.nil()),
            Tag::Closure | Tag::Native => this.call_handler(handler, &[table, key]),
            _ => otherwise(this),
        })
    }

    /// A store for which the profile has seen `__newindex`.
    pub(super) fn set_by_handler(&mut self, table: Node, key: Node, value: Node) -> Built {
        let generally = |this: &mut Self| this.generally().map(|_| this.nil());
        let old = self.ask(Routine::RawGet, &[table, key])?;
        let mut is_handled = self.is(Type::NIL, old);
        if self.rules.runtime.key_checked_before_newindex {
            let may_be_refused = self.is(Type::NIL.or(Type::FLOAT), key);
            let is_key = self.not(may_be_refused);
            is_handled = self.both(is_handled, is_key);
        }
        let by_handler = |this: &mut Self| {
            this.with_handler(table, Event::NewIndex, generally, |this, _, handler| {
                match handler.is_function() {
                    true => this.call_handler(handler, &[table, key, value]).map(|_| this.nil()),
                    false => generally(this),
                }
            })
        };
        self.choose(is_handled, by_handler, generally).map(drop)
    }

    /// An operator on `values`, of which the profile may have seen one with a metamethod.
    pub(super) fn operate_by_handler(
        &mut self,
        event: Event,
        mut values: [Node; 2],
        generally: impl Fn(&mut Self) -> Built<Node>,
    ) -> Built<Node> {
        let types = [self.likely(values[0], 0), self.likely(values[1], 1)];
        if let Some(result) = self.operate_by_metatype(event, values, types, &generally)? {
            return Ok(result);
        }
        let is_comparison = matches!(event, Event::Eq | Event::Lt | Event::Le);
        let is_plain_number = types[0].only().is_some_and(|tag| NUMBERS.contains(&tag))
            && self.vm.type_metatable(Tag::Int).is_none();
        let owner = match types.map(|types| types.only() == Some(Tag::Table)) {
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
            } else if is_comparison {
                // Then all versions agree on the handler.
                let is_alike = this.has_metatable(values[1], metatable);
                this.require(is_alike)?;
            }
            let is_same =
                if event == Event::Eq { this.add(Op::SamePayload, &values) } else { this.truth(false) };
            this.choose(
                is_same,
                |this| Ok(this.constant(Val::bool(true))),
                |this| this.call_handler(handler, &values),
            )
        })
    }
}
