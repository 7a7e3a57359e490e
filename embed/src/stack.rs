//! Entering a state, and moving values on and off its stack.

use vm::host::{Anchor, Link};

use crate::context::Context;
use crate::error::unavailable;
use crate::{AnyUserData, Error, Function, Lua, LuaString, Result, Table, Thread, Value};

/// It is public only for the hidden methods of the conversion traits, and cannot be named outside the crate.
pub struct Stack<'a> {
    pub(crate) vm: &'a mut vm::Lua,
    pub(crate) link: &'a Link,
    /// What the user's code is given, if there is one at hand. Making one counts a reference, which may be atomic.
    pub(crate) lua: Option<&'a Lua>,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub(crate) fn new(vm: &'a mut vm::Lua, lua: &'a Lua) -> Stack<'a> {
        Stack { vm, link: &lua.link, lua: Some(lua) }
    }
}

/// What leads to a state.
pub(crate) trait Entrance {
    fn way(&self) -> (&Link, Option<&Lua>);

    #[inline(always)]
    fn enter<T>(&self, work: impl FnOnce(&mut Stack) -> Result<T>) -> Result<T> {
        let (link, lua) = self.way();
        link.enter(|vm| work(&mut Stack { vm, link, lua })).map_err(unavailable)?
    }

    /// As `enter`, for what cannot fail in a state that is open.
    #[track_caller]
    fn look<T>(&self, work: impl FnOnce(&mut Stack) -> T) -> T {
        match self.enter(|stack| Ok(work(stack))) {
            Ok(result) => result,
            Err(error) => panic!("{error}"),
        }
    }

    /// The state, without a share in keeping it open.
    fn lua(&self) -> Lua {
        Lua::of(self.way().0)
    }
}

impl Entrance for Lua {
    #[inline(always)]
    fn way(&self) -> (&Link, Option<&Lua>) {
        (&self.link, Some(self))
    }
}

impl Entrance for Anchor {
    #[inline(always)]
    fn way(&self) -> (&Link, Option<&Lua>) {
        (self.link(), None)
    }
}

/// Floats hold every whole number up to this.
const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Stack<'_> {
    #[inline]
    pub(crate) fn context(&self) -> &Context {
        self.vm.extension()
    }

    /// Runs code that may use handles, as the user's may.
    #[inline(always)]
    pub(crate) fn lend<T>(&mut self, work: impl FnOnce(&Lua) -> T) -> T {
        let mut made = None;
        let lua = self.lua.unwrap_or_else(|| made.insert(Lua::of(self.link)));
        self.link.lend(self.vm, || work(lua))
    }

    /// A value that lasts.
    #[inline]
    pub(crate) fn hold(&self, value: vm::Value<'_>) -> Value {
        let anchor = || Anchor::new(self.vm, value);
        match value {
            vm::Value::Nil => Value::Nil,
            vm::Value::Bool(value) => Value::Boolean(value),
            vm::Value::Int(n) => Value::Integer(n),
            vm::Value::Float(n) if self.stands_for_integer(n) => Value::Integer(n as i64),
            vm::Value::Float(n) => Value::Number(n),
            vm::Value::LightUserdata(address) => Value::LightUserData(address),
            vm::Value::Str(_) => Value::String(LuaString(anchor())),
            vm::Value::Table(_) => Value::Table(Table(anchor())),
            vm::Value::Function(_) => Value::Function(Function(anchor())),
            vm::Value::Userdata(userdata) => match Error::in_userdata(userdata) {
                Some(error) => Value::Error(Box::new(error)),
                None => Value::UserData(AnyUserData(anchor())),
            },
            vm::Value::Thread(_) => Value::Thread(Thread(anchor())),
            vm::Value::CData(_) => Value::CData(crate::CData(anchor())),
        }
    }

    /// As `hold`, for a value that must go back as the very same object.
    #[inline]
    pub(crate) fn hold_itself(&self, value: vm::Value<'_>) -> Value {
        match value {
            vm::Value::Userdata(_) => Value::UserData(AnyUserData(Anchor::new(self.vm, value))),
            _ => self.hold(value),
        }
    }

    #[inline]
    fn stands_for_integer(&self, n: f64) -> bool {
        !self.vm.rules().number.integers && n.abs() <= MAX_EXACT && (n as i64 as f64).to_bits() == n.to_bits()
    }

    #[inline]
    pub(crate) fn pop_anchor(&self) -> Anchor {
        Anchor::new(self.vm, self.vm.pop())
    }

    #[inline(always)]
    pub(crate) fn anchored(&self, anchor: &Anchor) -> Result<vm::Value<'_>> {
        anchor.get(self.vm).ok_or_else(foreign_handle)
    }

    #[inline(always)]
    pub(crate) fn push_anchor(&self, anchor: &Anchor) -> Result<()> {
        anchor.push_onto(self.vm).ok_or_else(foreign_handle)
    }

    #[inline(always)]
    pub(crate) fn push_integer(&self, n: i64) -> Result<()> {
        if self.vm.rules().number.integers {
            self.vm.push(vm::Value::Int(n));
        } else if n as f64 as i64 == n && n != i64::MAX {
            self.vm.push(n as f64);
        } else {
            return Err(inexact(n));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn push_value(&mut self, value: &Value) -> Result<()> {
        match *value {
            Value::Nil => self.vm.push(vm::Value::Nil),
            Value::Boolean(value) => self.vm.push(value),
            Value::Integer(n) => self.push_integer(n)?,
            Value::Number(n) => self.vm.push(n),
            Value::LightUserData(address) => self.vm.push(vm::Value::LightUserdata(address)),
            Value::Error(ref error) => self.push_error(error)?,
            _ => value.anchor().map_or(Ok(()), |anchor| self.push_anchor(anchor))?,
        }
        Ok(())
    }

    /// A native function that has the `upvalues` on top, which stay there.
    pub(crate) fn create_closure(&mut self, body: vm::NativeFn, upvalues: usize) -> Result<Function> {
        self.allocate(|vm| {
            let upvalues: Vec<_> = (0..upvalues).rev().map(|depth| vm.peek(depth)).collect();
            vm.function(body, &upvalues).map(|function| vm.push(function))
        })?;
        Ok(Function(self.pop_anchor()))
    }

    /// Makes room for `count` values.
    pub(crate) fn reserve(&self, count: usize) -> Result<()> {
        if self.vm.reserve(count) { Ok(()) } else { Err(Error::runtime("stack overflow (too many values)")) }
    }
}

#[cold]
fn foreign_handle() -> Error {
    Error::misuse("the handle is of another Lua state")
}

#[cold]
pub(crate) fn inexact(n: impl std::fmt::Display) -> Error {
    Error::conversion(format_args!("no Lua number of this version is exactly {n}"))
}
