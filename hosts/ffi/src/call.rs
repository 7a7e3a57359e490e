//! Calling C functions.

use smallvec::SmallVec;
use stdlib::kit::*;

use crate::convert::Conversion;
use crate::registers::Registers;
use crate::types::{DOUBLE, INT, Id, Kind, VOID_POINTER};
use crate::{Ffi, Scope, convention};

pub const UNSUPPORTED: &str = "NYI: cannot call this C function (yet)";

impl<'a> Scope<'a> {
    /// The type as which `value` is passed for a `...`.
    fn promoted(self, value: Value<'a>) -> Id {
        let Value::CData(cdata) = value else {
            return match value {
                Value::Float(_) => DOUBLE,
                Value::Bool(_) => INT,
                _ => VOID_POINTER,
            };
        };
        let id = self.types.referent(cdata.class().ctype);
        match (&self.types[id].kind, self.types.integer(id)) {
            (Kind::Float { .. }, _) => DOUBLE,
            (Kind::Complex(_) | Kind::Vector(..), _) => id,
            (_, Some((..4, _))) => INT,
            (_, Some(_)) => id,
            _ => VOID_POINTER,
        }
    }
}

/// Runs C code, which sees the state's `errno` and may use its callbacks.
#[inline(always)]
pub fn enter_c<T>(lua: &mut Lua, call: impl FnOnce() -> T) -> T {
    let ffi = Ffi::of(lua).clone();
    let before = errno::Errno(lua.errno());
    let call = || {
        errno::set_errno(before);
        (call(), errno::errno())
    };
    let (result, after) = match ffi.callbacks.gate.get() {
        Some(gate) => gate.open_during(lua, call),
        None => call(),
    };
    lua.set_errno(after.0);
    result
}

/// Calls the function of type `id` at `address` with the arguments after slot 1.
pub fn call(lua: &mut Lua, id: Id, address: u64) -> Result<usize> {
    let scope = Scope::of(lua);
    let Kind::Function { result, ref parameters, is_variadic } = scope.types[id].kind else {
        unreachable!("it has been called")
    };
    let count = lua.top() - 1;
    if count < parameters.len() || count > parameters.len() && !is_variadic {
        return Err(lua.error("wrong number of arguments for function call"));
    }
    let code = scope.non_null(address)?;
    if !scope.types[id]
        .takes_words
        .get_or_init(|| !is_variadic && scope.types.takes_words(result, parameters))
    {
        return call_with_frame(lua, id, code);
    }
    scope.describe_function(result, parameters);
    let mut registers = Registers::default();
    for (index, &id) in parameters.iter().enumerate() {
        let payload = scope.blaming(index + 1).scalar(id, lua.get(index + 2), Conversion::Implicit)?;
        registers.add(&scope.types[id].kind, payload);
    }
    let is_float = matches!(scope.types[result].kind, Kind::Float { .. });
    // SAFETY: the script vouches for the function and its declaration. The arguments stay on the stack.
    let output = enter_c(lua, || unsafe { registers.call(code, is_float) });
    push_result(lua, result, &[output])
}

#[inline(never)]
fn call_with_frame(lua: &mut Lua, id: Id, code: *mut u8) -> Result<usize> {
    let scope = Scope::of(lua);
    let Kind::Function { result, ref parameters, is_variadic } = scope.types[id].kind else {
        unreachable!("it has been called")
    };
    let declared = parameters.len();
    let mut arguments = SmallVec::<[Id; 8]>::from_slice(parameters);
    arguments.extend((declared + 2..=lua.top()).map(|slot| scope.promoted(lua.get(slot))));
    convention::call(lua, code, result, &arguments, is_variadic.then_some(declared))
}

/// `output` starts with an object of type `id`.
#[inline(always)]
pub fn push_result(lua: &Lua, id: Id, output: &[u64]) -> Result<usize> {
    let scope = Scope::of(lua);
    match scope.types[id].kind {
        Kind::Void => Ok(0),
        Kind::Record(_) => scope.copy_of(id, output.as_ptr().cast()).push_all(lua),
        _ => scope.load(id, output.as_ptr().expose_provenance() as u64).push_all(lua),
    }
}
