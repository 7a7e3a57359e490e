//! The functions that close our own files. Each file holds the address of one, which tells how it ends, and which
//! C code may call as the `closef` of a `luaL_Stream`.

use std::ffi::c_int;

/// Where a stream came from, which decides how it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Standard,
    Path,
    Command,
}

/// A static, since a function need not have one address.
static CLOSERS: [unsafe extern "C" fn(usize) -> c_int; 3] = [close::<0>, close::<1>, close::<2>];

impl Origin {
    const ALL: [Self; 3] = [Self::Standard, Self::Path, Self::Command];

    /// The address of the function that closes such a stream.
    #[inline]
    pub fn closer(self) -> usize {
        CLOSERS[self as usize] as usize
    }

    /// The reverse of `closer`.
    #[inline]
    pub fn of(closer: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|origin| origin.closer() == closer)
    }
}

/// The file is the first argument of the running C function, which may have marked it as closed already.
///
/// # Safety
/// `state` is the `lua_State` of that function.
unsafe extern "C" fn close<const ORIGIN: usize>(state: usize) -> c_int {
    let close = |lua: &vm::Lua| crate::io::close_by(lua, Origin::ALL[ORIGIN].closer());
    // SAFETY: the caller's promise.
    let count = unsafe { vm::foreign::call_from_c(state, close) };
    // With no memory for a message there are no results.
    count.map_or(0, |count| count as c_int)
}
