//! Making a string in place, which spares a long one a copy.
//!
//! Invariant: the bytes of a new string are uninitialised, and nobody outside the VM reads one before writing it.

use super::{Lua, Str};
use crate::exec::Result;
use crate::object::MAX_SHORT;

/// Fills a new string from its start. Writing past its length panics.
pub struct Writer<'a> {
    text: &'a mut [u8],
    /// How many of those bytes have been written.
    written: usize,
}

impl Writer<'_> {
    /// How many bytes have been written.
    #[inline(always)]
    pub fn written(&self) -> usize {
        self.written
    }

    /// How many bytes are still to be written.
    #[inline(always)]
    pub fn remaining(&self) -> usize {
        self.text.len() - self.written
    }

    #[inline(always)]
    fn advance(&mut self, count: usize) -> &mut [u8] {
        let part = &mut self.text[self.written..][..count];
        self.written += count;
        part
    }

    /// Appends `bytes`.
    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        semantics::bytes::copy(self.advance(bytes.len()), bytes);
    }

    /// Appends what `convert` makes of each of `bytes`.
    #[inline(always)]
    pub fn push_mapped(&mut self, bytes: &[u8], convert: impl Fn(u8) -> u8) {
        let part = &mut self.text[self.written..][..bytes.len()];
        part.iter_mut().zip(bytes).for_each(|(to, &from)| *to = convert(from));
        // Only now, since `convert` may panic.
        self.written += bytes.len();
    }

    /// Appends `count` times `byte`.
    #[inline]
    pub fn fill(&mut self, byte: u8, count: usize) {
        self.advance(count).fill(byte);
    }

    /// Appends the first `count` bytes that have been written.
    #[inline]
    pub fn repeat(&mut self, count: usize) {
        assert!(count <= self.written, "only what has been written can be repeated");
        self.text.copy_within(..count, self.written);
        self.written += count;
    }
}

impl Lua {
    /// A string of `len` bytes, which are zero until `fill` changes them.
    #[inline]
    pub fn string_with(&self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Str<'_>> {
        self.write_string(len, |writer| {
            writer.fill(0, len);
            fill(writer.text);
            Ok(())
        })
    }

    /// A string of `len` bytes, all of which `write` must write unless it fails. It is quicker than `string_with`.
    #[inline]
    pub fn write_string(
        &self,
        len: usize,
        write: impl FnOnce(&mut Writer<'_>) -> Result<()>,
    ) -> Result<Str<'_>> {
        self.spend_on_bytes(len)?;
        let mut short = [0; MAX_SHORT];
        // `write` may use the state, so it runs while the `Vm` is not borrowed.
        let long = (len > MAX_SHORT).then(|| self.vm().unfilled_string(len)).transpose()?;
        let text = match long {
            // SAFETY: the string has that many bytes, nothing else refers to it yet, and nothing collects meanwhile.
            Some(string) => unsafe { std::slice::from_raw_parts_mut(string.data, len) },
            None => &mut short[..len],
        };
        let mut writer = Writer { text, written: 0 };
        write(&mut writer)?;
        assert!(writer.remaining() == 0, "a string has been left unfinished");
        long.map_or_else(
            || self.string(&short[..len]),
            |string| Ok(Str::new(self.vm().share_long_string(string))),
        )
    }
}
