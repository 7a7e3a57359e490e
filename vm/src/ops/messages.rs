//! The messages of failed operations, with the names of the variables at fault.
//!
//! Invariant: building a message runs no Lua code. A variable is named only from the instruction at `pc` of a running
//! Lua function, never from a frame for which a hook is running.

use frontends::{Instruction, Name, Operand};
use semantics::number::ArithOp;

use super::Event;
use super::arith::is_bitwise;
use super::concat::is_joinable;
use crate::exec::{Header, Unwind};
use crate::heap::Gc;
use crate::object::{Closure, Proto, Str};
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

/// As much of a name as a message shows. Building one copies it several times, in memory that no limit counts.
pub fn abridged(name: &[u8]) -> &[u8] {
    const MAX_NAME: usize = 4096;
    &name[..name.len().min(MAX_NAME)]
}

fn described(name: &Name) -> Vec<u8> {
    [name.kind.as_bytes(), b" '", abridged(&name.name), b"'"].concat()
}

fn in_parentheses(name: Option<Name>) -> Vec<u8> {
    name.map(|name| [b" (", &described(&name)[..], b")"].concat()).unwrap_or_default()
}

impl Vm {
    /// The running function and its instruction, if it is Lua code at work rather than a hook.
    fn lua_context(&mut self) -> Option<(Gc<Proto>, usize, Instruction)> {
        let proto = (self.base - 1).to::<Closure>().filter(|_| !self.frame().is_hooked())?.proto;
        let number = proto.origin(self.pc);
        Some((proto, number, proto.decode(number)))
    }

    fn operand_name(&mut self, operand: Operand) -> Option<Name> {
        let ((proto, number, _), Operand::Register(register)) = (self.lua_context()?, operand) else {
            return None;
        };
        proto.chunk.compiled.register_name(proto.compiled(), number, register, &self.rules)
    }

    fn slot_name(&mut self, slot: SlotRef) -> Option<Name> {
        let frame_size = self.lua_context()?.0.compiled().frame_size;
        self.operand_name(Operand::Register(u8::try_from(slot - self.base).ok().filter(|&r| r < frame_size)?))
    }

    /// The name of a value's type in messages.
    pub fn type_name<'a>(&self, value: Val) -> &'a [u8] {
        let may_be_named =
            self.rules.runtime.type_names_from_metatable && matches!(value.tag, Tag::Table | Tag::Userdata);
        let name = self.metamethod(value, Event::Name).to::<Str>().filter(|_| may_be_named);
        name.map_or(value.tag.type_name().as_bytes(), |name| abridged(name.bytes()))
    }

    fn type_error(&mut self, action: &str, value: Val, name: Option<Name>) -> Unwind {
        let kind = [b"a ", self.type_name(value), b" value"].concat();
        let subject = match name {
            Some(name) if !self.rules.runtime.type_error_type_first => {
                [&described(&name)[..], b" (", &kind, b")"].concat()
            }
            name => [kind, in_parentheses(name)].concat(),
        };
        self.runtime_error([b"attempt to ", action.as_bytes(), b" ", &subject].concat())
    }

    /// `is_operand` is false for a value reached through `__index` or `__newindex`.
    #[cold]
    pub fn index_error(&mut self, value: Val, is_operand: bool) -> Unwind {
        use Instruction::*;
        let name = match self.lua_context().filter(|_| is_operand) {
            Some((_, _, GetIndex { table, .. } | SetIndex { table, .. } | Method { object: table, .. })) => {
                self.operand_name(Operand::Register(table))
            }
            Some((proto, _, GetUpvalueIndex { upvalue, .. } | SetUpvalueIndex { upvalue, .. })) => {
                let name = proto.compiled().upvalues[upvalue as usize].name;
                Some(Name {
                    kind: "upvalue",
                    name: name.map_or(&b"?"[..], |id| proto.chunk.text(id)).to_vec(),
                })
            }
            _ => None,
        };
        self.type_error("index", value, name)
    }

    /// The name of the left or the right operand of the running operator.
    fn name_of_side(&mut self, is_left: bool) -> Option<Name> {
        match self.lua_context()?.2 {
            Instruction::Arith { lhs, rhs, .. } => self.operand_name(if is_left { lhs } else { rhs }),
            Instruction::Unary { src, .. } | Instruction::Len { src, .. } => {
                self.operand_name(Operand::Register(src))
            }
            _ => None,
        }
    }

    #[cold]
    pub(super) fn arith_error(&mut self, op: ArithOp, a: Val, b: Val) -> Unwind {
        let left = self.operand_number(a, op);
        if let (Some(left), Some(_)) = (left, self.operand_number(b, op)) {
            let name = in_parentheses(self.name_of_side(left.to_int().is_none()));
            return self.runtime_error([b"number", &name[..], b" has no integer representation"].concat());
        }
        let action = if is_bitwise(op) { "perform bitwise operation on" } else { "perform arithmetic on" };
        let name = self.name_of_side(left.is_none());
        self.type_error(action, if left.is_none() { a } else { b }, name)
    }

    #[cold]
    pub(super) fn length_error(&mut self, value: Val) -> Unwind {
        let name = self.name_of_side(true);
        self.type_error("get length of", value, name)
    }

    /// For the two values on top.
    #[cold]
    pub(super) fn concat_error(&mut self) -> Unwind {
        let slot = self.top - if is_joinable((self.top - 2).tag()) { 1 } else { 2 };
        let name = self.slot_name(slot);
        self.type_error("concatenate", slot.get(), name)
    }

    #[cold]
    pub(super) fn order_error(&mut self, a: Val, b: Val) -> Unwind {
        let (a, b) = (self.type_name(a), self.type_name(b));
        let is_confused = matches!((a, b), (b"string", b"thread") | (b"thread", b"string"));
        let are_alike = a == b || (is_confused && self.rules.runtime.order_error_confuses_threads);
        let subject = if are_alike { [b"two ", a, b" values"].concat() } else { [a, b" with ", b].concat() };
        self.runtime_error([b"attempt to compare ", &subject[..]].concat())
    }

    #[cold]
    pub fn call_error(&mut self, function: SlotRef) -> Unwind {
        let name = match self.lua_context() {
            _ if self.gc.in_finalizer && self.is_finalizer_slot(function) => {
                let is_named = self.rules.runtime.call_error_names_callee;
                is_named.then(|| Name { kind: "metamethod", name: b"__gc".to_vec() })
            }
            Some((proto, number, _)) if self.rules.runtime.call_error_names_callee => {
                proto.chunk.compiled.callee_name(proto.compiled(), number, &self.rules)
            }
            Some((
                _,
                _,
                Instruction::Call { .. } | Instruction::TailCall { .. } | Instruction::IterCall { .. },
            )) => self.slot_name(function),
            _ => None,
        };
        self.type_error("call", function.get(), name)
    }

    /// Whether `function` follows a finalizer's header. Only the spare bytes of an older header could mislead.
    fn is_finalizer_slot(&self, function: SlotRef) -> bool {
        (function - 1).tag() == Tag::Nil && Header::is_finalizer(function - 1)
    }

    #[cold]
    pub(super) fn loop_error(&mut self, value: Val, role: &str) -> Unwind {
        if !self.rules.runtime.for_error_names_type {
            return self.runtime_error(format!("'for' {role} must be a number"));
        }
        let message =
            [format!("bad 'for' {role} (number expected, got ").as_bytes(), self.type_name(value), b")"]
                .concat();
        self.runtime_error(message)
    }
}
