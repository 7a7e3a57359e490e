//! Calling C functions, through libffi.

use std::ffi::c_void;

use libffi::middle::{Cif, Type as Passed};
use smallvec::SmallVec;
use stdlib::kit::*;

use crate::convert::Conversion;
use crate::types::{DOUBLE, INT, Id, Kind, Length, Types, VOID_POINTER};
use crate::{Ffi, Scope};

const UNSUPPORTED: &str = "NYI: cannot call this C function (yet)";
const MAX_ARGUMENTS: usize = 64;
/// The largest struct that is passed or returned by value.
const MAX_BY_VALUE: usize = 4096;

/// How libffi passes the arguments and the result of a function.
pub struct Signature(pub Cif);

impl Types {
    /// Adds what libffi takes a value of this type for: one thing, or for an array its elements.
    fn flatten(&self, id: Id, into: &mut Vec<Passed>) -> Option<()> {
        let Kind::Array(element, Length::Fixed(count)) = self[id].kind else {
            return self.passed(id).map(|passed| into.push(passed));
        };
        (0..count.min(MAX_BY_VALUE)).try_for_each(|_| self.flatten(element, into))
    }

    /// Whether there is an integer or a pointer anywhere in it.
    fn has_integer(&self, id: Id) -> bool {
        match (&self[id].kind, self.body(id)) {
            (&Kind::Array(element, _), _) => self.has_integer(element),
            (_, Some(body)) => body.fields.iter().any(|field| self.has_integer(field.id)),
            (kind, None) => !matches!(kind, Kind::Float { .. }),
        }
    }

    fn passed_record(&self, id: Id) -> Option<Passed> {
        let (body, size) = (self.body(id)?, self.size(id).filter(|size| (1..=MAX_BY_VALUE).contains(size))?);
        let (mut parts, mut end) = (Vec::new(), 0usize);
        let is_ordinary = body.fields.iter().all(|field| {
            let is_in_place = field.bits.is_none()
                && field.offset == end.next_multiple_of(self.alignment(self[field.id].plain));
            end = field.offset + self.size(field.id).unwrap_or(0);
            is_in_place && self.flatten(field.id, &mut parts).is_some()
        });
        if is_ordinary && end.next_multiple_of(body.alignment.min(8)) == size {
            return Some(Passed::structure(parts));
        }
        // Overlapping members are passed as integers if any of them is one, and anything large goes in memory.
        let is_aligned =
            body.fields.iter().all(|field| field.offset.is_multiple_of(self.alignment(field.id)));
        let is_integral = size > 16 || is_aligned && size <= 8 && self.has_integer(id);
        let unit = self.plain(Kind::Integer {
            size: body.alignment.try_into().ok().filter(|&size| size <= 8)?,
            is_signed: false,
        });
        is_integral.then_some(Passed::structure(vec![self.passed(unit.ok()?)?; size / body.alignment]))
    }

    fn passed(&self, id: Id) -> Option<Passed> {
        Some(match (&self[id].kind, self.integer(id)) {
            (_, Some((size, true))) => {
                [Passed::i8, Passed::i16, Passed::i32, Passed::i64][size.ilog2() as usize]()
            }
            (_, Some((size, false))) => {
                [Passed::u8, Passed::u16, Passed::u32, Passed::u64][size.ilog2() as usize]()
            }
            (Kind::Void, _) => Passed::void(),
            (Kind::Float { size: 4 }, _) => Passed::f32(),
            (Kind::Float { size: 8 }, _) => Passed::f64(),
            (Kind::Pointer(_) | Kind::Reference(_), _) => Passed::pointer(),
            _ => return self.passed_record(id),
        })
    }

    /// For a call with arguments of these types, of which so many are `fixed` if the function is variadic.
    pub fn signature(&self, result: Id, arguments: &[Id], fixed: Option<usize>) -> Option<Signature> {
        let passed: Vec<_> = arguments.iter().map(|&id| self.passed(id)).collect::<Option<_>>()?;
        let result = self.passed(result).filter(|_| arguments.len() <= MAX_ARGUMENTS)?;
        Some(Signature(match fixed {
            Some(fixed) => Cif::new_variadic(passed, fixed, result),
            None => Cif::new(passed, result),
        }))
    }
}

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

/// Calls the function of type `id` at `address` with the arguments after slot 1.
pub fn call(lua: &mut Lua, id: Id, address: u64) -> Result<usize> {
    let ffi = lua.extension::<Ffi>();
    let (types, callbacks, scope) = (ffi.types.clone(), ffi.callbacks.clone(), Scope::of(lua));
    let Kind::Function { result, ref parameters, is_variadic } = types[id].kind else {
        unreachable!("it has been called")
    };
    let count = lua.top() - 1;
    if count < parameters.len() || count > parameters.len() && !is_variadic {
        return Err(lua.error("wrong number of arguments for function call"));
    }
    let code = scope.non_null(address)?;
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

    let (cif, errno) = (cell.get().expect("it has been made").0.as_raw_ptr(), ffi.errno.get());
    let errno = callbacks.during(lua, || {
        errno::set_errno(errno::Errno(errno));
        // SAFETY: the script vouches for the function and its declaration. The arguments stay on the stack.
        unsafe {
            let code = std::mem::transmute::<*mut u8, unsafe extern "C" fn()>(code);
            libffi::raw::ffi_call(cif, Some(code), output.cast(), places.as_mut_ptr());
        }
        errno::errno().0
    })?;
    lua.extension::<Ffi>().errno.set(errno);

    let scope = Scope::of(lua);
    match types[result].kind {
        Kind::Void => Ok(0),
        Kind::Record(_) => {
            let size = scope.size(result)?;
            let record = lua.cdata_with_storage(types[result].class, size, types.alignment(result))?;
            // SAFETY: both have that size.
            unsafe { (record.payload() as *mut u8).copy_from_nonoverlapping(output.cast(), size) };
            record.push_all(lua)
        }
        _ => scope.load(result, output.expose_provenance() as u64).push_all(lua),
    }
}
