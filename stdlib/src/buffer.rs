//! A growable string of bytes, for building results.

use std::cell::RefCell;
use std::mem;
use std::ops::Deref;

use semantics::bytes::{self, Writer};
use semantics::number::{self, Number};
use vm::{Lua, Reservation, Result, Str, Value};

/// Most results are no longer than this, and need no memory but the buffer's own.
const INLINE_LEN: usize = 160;

/// A larger allocation goes back to the system when its buffer is dropped.
const MAX_POOLED_CAPACITY: usize = 1 << 20;

/// Buffers nest when a library function calls back into Lua, but seldom deeply.
const MAX_POOLED_BUFFERS: usize = 4;

thread_local! {
    static POOL: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

fn take_pooled() -> Vec<u8> {
    POOL.try_with(|pool| pool.borrow_mut().pop()).ok().flatten().unwrap_or_default()
}

/// Bytes under construction. Its memory is reused, and failure to grow is a Lua memory error that spoils it.
pub struct Buffer {
    len: usize,
    inline: [u8; INLINE_LEN],
    /// Takes the place of `inline` unless it is empty. What follows the first `len` bytes is room.
    spilled: Vec<u8>,
    reservation: Reservation,
}

impl Buffer {
    /// An empty one.
    #[inline(always)]
    pub fn new() -> Self {
        Self { len: 0, inline: [0; INLINE_LEN], spilled: Vec::new(), reservation: Reservation::default() }
    }

    /// A buffer of what `fill` puts in an empty vector, with the result of `fill`.
    pub fn filled<T>(lua: &Lua, fill: impl FnOnce(&mut Vec<u8>) -> Result<T>) -> Result<(Self, T)> {
        let mut spilled = take_pooled();
        spilled.clear();
        let result = fill(&mut spilled);
        let mut buffer = Self::new();
        (buffer.len, buffer.spilled) = (spilled.len(), spilled);
        let result = result?;
        lua.reserve_memory(&mut buffer.reservation, buffer.len)?;
        Ok((buffer, result))
    }

    #[inline(always)]
    fn memory(&mut self) -> &mut [u8] {
        if self.spilled.is_empty() { &mut self.inline } else { &mut self.spilled }
    }

    /// The `count` bytes after the end.
    #[inline(always)]
    fn room(&mut self, lua: &Lua, count: usize) -> Result<&mut [u8]> {
        let len = self.len;
        if self.memory()[len..].len() < count {
            return self.grow(lua, count);
        }
        Ok(&mut self.memory()[len..][..count])
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, lua: &Lua, count: usize) -> Result<&mut [u8]> {
        /// Room must be cleared, which makes its pages resident, so it is added a little at a time.
        const STEP: usize = 4096;
        let (needed, is_inline) = (self.len.saturating_add(count), self.spilled.is_empty());
        // The bytes are paid for as they become a string, but a halt does not wait for that.
        lua.spend(0)?;
        lua.reserve_memory(&mut self.reservation, needed.min(isize::MAX as usize))?;
        if is_inline {
            self.spilled = take_pooled();
        }
        if self.spilled.len() < needed {
            let size = needed.saturating_add(STEP);
            if self.spilled.try_reserve(size - self.spilled.len()).is_err() {
                return Err(lua.out_of_memory());
            }
            self.spilled.resize(size, 0);
        }
        if is_inline {
            self.spilled[..INLINE_LEN].copy_from_slice(&self.inline);
        }
        Ok(&mut self.spilled[self.len..needed])
    }

    /// Appends what `write` writes, which is at most `limit` bytes.
    #[inline(always)]
    pub fn write(&mut self, lua: &Lua, limit: usize, write: impl FnOnce(&mut Writer)) -> Result<()> {
        let mut writer = Writer::new(self.room(lua, limit)?);
        write(&mut writer);
        self.len += writer.text().len();
        Ok(())
    }

    /// Appends a byte.
    #[inline(always)]
    pub fn push(&mut self, lua: &Lua, byte: u8) -> Result<()> {
        self.extend(lua, &[byte])
    }

    /// Appends bytes.
    #[inline(always)]
    pub fn extend(&mut self, lua: &Lua, more: &[u8]) -> Result<()> {
        if !more.is_empty() {
            bytes::copy(self.room(lua, more.len())?, more);
            self.len += more.len();
        }
        Ok(())
    }

    /// Appends a string, or a number as text. Returns false for any other value.
    #[inline(always)]
    pub fn append(&mut self, lua: &Lua, value: Value<'_>) -> Result<bool> {
        if let Value::Str(string) = value {
            self.extend(lua, string.as_bytes())?;
        } else if let Some(number) = value.as_number() {
            self.number(lua, number)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Appends a number as text.
    pub fn number(&mut self, lua: &Lua, n: Number) -> Result<()> {
        self.write(lua, number::MAX_TEXT_LEN, |out| {
            number::write_text(n, &lua.rules().number, lua.decimal_point(), out)
        })
    }

    /// Appends so many zero bytes.
    #[inline]
    pub fn zeros(&mut self, lua: &Lua, count: usize) -> Result<()> {
        self.write(lua, count, |out| out.repeat(0, count))
    }

    /// The bytes so far, as a Lua string.
    #[inline(always)]
    pub fn to_str<'a>(&self, lua: &'a Lua) -> Result<Str<'a>> {
        lua.spend_on_bytes(self.len)?;
        lua.string(&**self)
    }

    #[inline(never)]
    fn give_back(&mut self) {
        // The pool is gone if a state is dropped as its thread ends.
        let _ = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            if pool.len() < MAX_POOLED_BUFFERS {
                pool.push(mem::take(&mut self.spilled));
            }
        });
    }
}

impl Default for Buffer {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &(if self.spilled.is_empty() { &self.inline[..] } else { &self.spilled })[..self.len]
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        if (1..=MAX_POOLED_CAPACITY).contains(&self.spilled.capacity()) {
            self.give_back();
        }
    }
}
