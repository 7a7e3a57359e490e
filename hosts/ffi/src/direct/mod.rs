//! Any call under the conventions that have a module here: that of Unix on x86-64, and that of Linux on ARM64.
//!
//! libffi knows a struct only as a list of members at their natural places. So it cannot pass a union, nor a struct
//! that is packed or aligned further, and it aligns the stack only to 16 bytes.

#[cfg_attr(target_arch = "x86_64", path = "system_v/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aapcs/mod.rs")]
mod convention;

use smallvec::{SmallVec, smallvec};
use stdlib::kit::*;

use crate::Scope;
use crate::call::{UNSUPPORTED, enter_c, push_result};
use crate::convert::{Conversion, single_bits};
use crate::signature::{MAX_ARGUMENTS, MAX_BY_VALUE};
use crate::types::{Id, Kind, Types};
use convention::{Classes, Frame};

/// None for a type that has no values to pass.
fn classes_of(types: &Types, id: Id) -> Option<Classes> {
    let size = types.size(id)?;
    let is_passed = match types[id].kind {
        // Where one of another size goes depends on how C was compiled.
        Kind::Vector(..) => size == 8 || size == 16,
        _ => types.is_in_memory(id) || size <= 8,
    };
    is_passed.then(|| types.classes(id, size))
}

/// Calls `code` with the values after slot 1 as `arguments`, of which so many are `fixed` if it is variadic.
pub fn call(
    lua: &mut Lua,
    code: *mut u8,
    result: Id,
    arguments: &[Id],
    fixed: Option<usize>,
) -> Result<usize> {
    let scope = Scope::of(lua);
    let types = scope.types;
    let classes =
        if types[result].kind == Kind::Void { Some(Classes::VOID) } else { classes_of(types, result) };
    let classes = classes.filter(|classes| classes.can_be_returned() && arguments.len() <= MAX_ARGUMENTS);
    let classes = classes.ok_or_else(|| lua.error(UNSUPPORTED))?;
    let is_in_memory = classes.is_in_memory();

    let mut frame = Frame::default();
    if is_in_memory {
        // The function builds its result at an address that it is given.
        let alignment = types.alignment(result).max(types.alignment(types[result].plain));
        let record = lua.cdata_with_storage(types[result].class, scope.size(result)?, alignment)?;
        lua.push(record);
        frame.add_result_address(record.payload());
    }
    for (index, &id) in arguments.iter().enumerate() {
        let conversion =
            if fixed.is_none_or(|fixed| index < fixed) { Conversion::Implicit } else { Conversion::Cast };
        add_argument(scope.blaming(index + 1), &mut frame, id, lua.get(index + 2), conversion)?;
    }
    // SAFETY: the script vouches for the function and its declaration. The arguments stay on the stack.
    let returned = enter_c(lua, || unsafe { frame.call(code) });
    if is_in_memory { Ok(1) } else { push_result(lua, result, &returned.words(classes)) }
}

fn add_argument<'a>(
    scope: Scope<'a>,
    frame: &mut Frame,
    id: Id,
    value: Value<'a>,
    conversion: Conversion,
) -> Result<()> {
    let types = scope.types;
    let size = types.size(id).filter(|&size| size <= MAX_BY_VALUE);
    let (size, classes) = size.zip(classes_of(types, id)).ok_or_else(|| scope.lua.error(UNSUPPORTED))?;
    let mut words: SmallVec<[u64; 8]> = smallvec![0; size.div_ceil(8)];
    match types[id].kind {
        _ if types.is_in_memory(id) => scope.store(id, words.as_mut_ptr().cast(), value)?,
        Kind::Float { size: 4 } => words[0] = single_bits(scope.scalar(id, value, conversion)?),
        _ => words[0] = scope.scalar(id, value, conversion)?,
    }
    frame.add(&words, classes, types, id);
    Ok(())
}
