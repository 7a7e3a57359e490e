//! A growable string of bytes, for building results.

use std::cell::RefCell;
use std::mem;
use std::ops::Deref;

use semantics::number::to_text;
use vm::{Lua, Result, Str, Value};

/// A larger allocation goes back to the system when its buffer is dropped.
const MAX_POOLED_CAPACITY: usize = 1 << 20;

/// Buffers nest when a library function calls back into Lua, but seldom deeply.
const MAX_POOLED_BUFFERS: usize = 4;

thread_local! {
    static POOL: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Bytes under construction. Its memory is reused, and failure to grow is a Lua memory error.
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    #[inline]
    pub fn new() -> Self {
        Self(POOL.try_with(|pool| pool.borrow_mut().pop()).ok().flatten().unwrap_or_default())
    }

    /// The bytes themselves, with room for at least `count` more.
    #[inline(always)]
    pub fn room(&mut self, lua: &Lua, count: usize) -> Result<&mut Vec<u8>> {
        match self.0.try_reserve(count) {
            Ok(()) => Ok(&mut self.0),
            Err(_) => Err(lua.out_of_memory()),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, lua: &Lua, byte: u8) -> Result<()> {
        self.room(lua, 1).map(|bytes| bytes.push(byte))
    }

    #[inline(always)]
    pub fn extend(&mut self, lua: &Lua, more: &[u8]) -> Result<()> {
        match more {
            [] => Ok(()),
            [byte] => self.push(lua, *byte),
            _ => self.room(lua, more.len()).map(|bytes| bytes.extend_from_slice(more)),
        }
    }

    /// Appends a string, or a number as text. Returns false for any other value.
    #[inline(always)]
    pub fn append(&mut self, lua: &Lua, value: Value<'_>) -> Result<bool> {
        if let Value::Str(string) = value {
            self.extend(lua, string.as_bytes())?;
        } else if let Some(number) = value.as_number() {
            self.extend(lua, &to_text(number, &lua.rules().number, vm::locale::decimal_point()))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The bytes so far, as a Lua string.
    #[inline]
    pub fn to_str<'a>(&self, lua: &'a Lua) -> Result<Str<'a>> {
        lua.string(&self.0)
    }

    #[inline]
    pub fn zeros(&mut self, lua: &Lua, count: usize) -> Result<()> {
        self.room(lua, count).map(|bytes| bytes.resize(bytes.len() + count, 0))
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if self.0.capacity() <= MAX_POOLED_CAPACITY {
            self.0.clear();
            // The pool is gone if a state is dropped as its thread ends.
            let _ = POOL.try_with(|pool| {
                let mut pool = pool.borrow_mut();
                if pool.len() < MAX_POOLED_BUFFERS {
                    pool.push(mem::take(&mut self.0));
                }
            });
        }
    }
}
