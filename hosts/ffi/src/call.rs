//! Calling C functions.

use std::ffi::c_void;

use smallvec::SmallVec;
use stdlib::kit::*;

use crate::convert::Conversion;
use crate::registers::Registers;
use crate::types::{DOUBLE, INT, Id, Kind, VOID_POINTER};
use crate::{Ffi, Scope};

const UNSUPPORTED: &str = "NYI: cannot call this C function (yet)";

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
            (_, Some((..4, _))) => INT,
            (_, Some(_)) => id,
            _ => VOID_POINTER,
        }
    }
}

/// Runs C code, which sees the state's `errno` and may use its callbacks.
#[inline(always)]
fn enter_c<T>(lua: &mut Lua, call: impl FnOnce() -> T) -> Result<T> {
    let ffi = Ffi::of(lua).clone();
    ffi.callbacks.during(lua, || {
        errno::set_errno(errno::Errno(ffi.errno.get()));
        let result = call();
        ffi.errno.set(errno::errno().0);
        result
    })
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
    if !scope.types[id].signature.get().is_some_and(|signature| signature.fits_registers) {
        return call_through_libffi(lua, id, code);
    }
    let mut registers = Registers::default();
    for (index, &id) in parameters.iter().enumerate() {
        let payload = scope.blaming(index + 1).scalar(id, lua.get(index + 2), Conversion::Implicit)?;
        registers.add(&scope.types[id].kind, payload);
    }
    let is_float = matches!(scope.types[result].kind, Kind::Float { .. });
    // SAFETY: the script vouches for the function and its declaration. The arguments stay on the stack.
    let output = enter_c(lua, || unsafe { registers.call(code, is_float) })?;
    push_result(lua, result, &[output])
}

#[inline(never)]
fn call_through_libffi(lua: &mut Lua, id: Id, code: *mut u8) -> Result<usize> {
    let (ffi, scope) = (Ffi::of(lua).clone(), Scope::of(lua));
    let (types, count) = (&ffi.types, lua.top() - 1);
    let Kind::Function { result, ref parameters, is_variadic } = types[id].kind else {
        unreachable!("it has been called")
    };
    let mut ids = SmallVec::<[Id; 8]>::from_slice(parameters);
    ids.extend((parameters.len()..count).map(|index| scope.promoted(lua.get(index + 2))));

    let of_this_call = std::cell::OnceCell::new();
    let cell = if is_variadic { &of_this_call } else { &types[id].signature };
    if cell.get().is_none() {
        let signature = types.signature(result, &ids, is_variadic.then_some(parameters.len()));
        _ = cell.set(signature.ok_or_else(|| lua.error(UNSUPPORTED))?);
    }

    // Each value gets whole words, since libffi writes a result as one.
    let words = |id: Id| types.size(id).unwrap_or(0).div_ceil(8).max(1);
    let mut storage =
        SmallVec::<[u64; 16]>::from_elem(0, words(result) + ids.iter().map(|&id| words(id)).sum::<usize>());
    let (output, mut places) = (storage.as_mut_ptr(), SmallVec::<[*mut c_void; 8]>::new());
    let mut next = output.wrapping_add(words(result));
    for (index, &id) in ids.iter().enumerate() {
        // The caller did not write the function as an argument.
        let (value, scope) = (lua.get(index + 2), scope.blaming(index + 1));
        if index < parameters.len() {
            scope.store(id, next.cast(), value)?;
        } else {
            scope.write(id, next.cast(), scope.scalar(id, value, Conversion::Cast)?)?;
        }
        places.push(next.cast());
        next = next.wrapping_add(words(id));
    }

    let cif = cell.get().expect("it has been made").cif.as_raw_ptr();
    // SAFETY: as in `call`.
    enter_c(lua, || unsafe {
        let code = std::mem::transmute::<*mut u8, unsafe extern "C" fn()>(code);
        libffi::raw::ffi_call(cif, Some(code), output.cast(), places.as_mut_ptr());
    })?;
    push_result(lua, result, &storage)
}

/// `output` starts with an object of type `id`.
#[inline(always)]
fn push_result(lua: &Lua, id: Id, output: &[u64]) -> Result<usize> {
    let scope = Scope::of(lua);
    match scope.types[id].kind {
        Kind::Void => Ok(0),
        Kind::Record(_) => {
            let size = scope.size(id)?;
            let record = lua.cdata_with_storage(scope.types[id].class, size, scope.types.alignment(id))?;
            // SAFETY: both have that size.
            unsafe { (record.payload() as *mut u8).copy_from_nonoverlapping(output.as_ptr().cast(), size) };
            record.push_all(lua)
        }
        _ => scope.load(id, output.as_ptr().expose_provenance() as u64).push_all(lua),
    }
}
