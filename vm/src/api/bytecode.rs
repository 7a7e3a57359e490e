//! Reading the instructions of a function, for a library that can then do without calling it.
//!
//! Invariant: the closure is borrowed from its state, and keeps its constants and upvalues alive.

use std::marker::PhantomData;

use frontends::{Instruction, Operand};

use super::{Function, Lua, Value};
use crate::heap::Gc;
use crate::object::Closure;

/// The release's own instructions of a Lua function, and what they refer to. An index out of range panics.
#[derive(Clone, Copy)]
pub struct Bytecode<'a>(Gc<Closure>, PhantomData<&'a Lua>);

impl<'a> Function<'a> {
    /// Its bytecode, if it is a Lua function whose calls no hook and no debugger would see.
    pub fn unwatched_bytecode(self, lua: &'a Lua) -> Option<Bytecode<'a>> {
        let closure = lua.accept(self).to::<Closure>()?;
        let is_watched = lua.vm().hooked || lua.vm().may_stop_in(closure.proto);
        (!is_watched).then_some(Bytecode(closure, PhantomData))
    }
}

impl<'a> Bytecode<'a> {
    /// How many instructions there are.
    pub fn instruction_count(self) -> usize {
        self.0.proto.compiled().code.len()
    }

    /// How many registers they use.
    pub fn register_count(self) -> usize {
        self.0.proto.compiled().frame_size.into()
    }

    /// The instruction with this number.
    #[inline]
    pub fn instruction(self, number: usize) -> Instruction {
        self.0.proto.decode(number)
    }

    /// The value of an operand, unless it is a register.
    #[inline]
    pub fn constant(self, operand: Operand) -> Option<Value<'a>> {
        self.0.proto.constant(operand).map(Value::new)
    }

    /// The value of the upvalue that instructions know by `index`.
    #[inline]
    pub fn upvalue(self, index: u8) -> Value<'a> {
        Value::new(self.0.upvalues()[usize::from(index)].slot.get())
    }

    /// Where it looks up globals, on versions that have environments.
    pub fn environment(self) -> Value<'a> {
        Value::new(self.0.environment.into())
    }
}
