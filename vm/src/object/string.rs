//! Strings. Short ones are interned, so two of them are equal exactly when they are the same object.
//!
//! Invariant: the bytes of a string never change once it has been made.

use super::LongStrings;
use crate::exec::{Result, Unwind};
use crate::heap::{Gc, Heap, MAX_CELL, Object};
use crate::state::{Characters, Vm};
use crate::value::Tag;

pub const MAX_SHORT: usize = 40;

/// The bytes are in a `Buffer`, not after the object.
const BUFFERED: u8 = 4;
/// `hash` is known. A long string gets one when it is first used as a key.
const HASHED: u8 = 8;
/// The string came from `..`, so another `..` on it is likely to be one of many.
const JOINED: u8 = 16;
/// A longer string has taken the place of the zero, so C code has been given a copy, to which the tail points.
const COPIED: u8 = 32;
/// `order_hash` is known.
const ORDER_HASHED: u8 = 64;

/// The tail of a `BUFFERED` string. Its cell has room for that anyway.
const COPY_POINTER: usize = size_of::<Gc<Str>>();

#[repr(C)]
pub struct Str {
    pub(crate) flags: u8,
    /// The low bits of the hash that the reference has for it, once that has been needed.
    order_hash: [u8; 3],
    pub hash: u32,
    pub len: usize,
    /// A zero follows the bytes, unless a longer string has since grown in the same buffer.
    pub data: *mut u8,
}

// SAFETY: no other type has this tag.
unsafe impl Object for Str {
    const TAG: Tag = Tag::Str;
}

/// The head of a block of text, which strings share when each is the start of the next.
#[repr(C)]
struct Buffer {
    size: usize,
    /// The length of the longest of them.
    used: usize,
}

impl Gc<Str> {
    #[inline(always)]
    pub fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the string owns `len` bytes at `data`, which never change.
        unsafe { std::slice::from_raw_parts(self.data, self.len) }
    }

    /// The bytes of a string that is still being made.
    #[inline(always)]
    fn bytes_mut<'a>(self) -> &'a mut [u8] {
        // SAFETY: as in `bytes`; nothing else refers to the string yet.
        unsafe { std::slice::from_raw_parts_mut(self.data, self.len) }
    }

    /// The bytes of a short string and the zeros after them, which make up exactly `N` words.
    #[inline(always)]
    pub(super) fn words<'a, const N: usize>(self) -> &'a [u64; N] {
        debug_assert!(self.is_short() && self.len / 8 + 1 == N);
        // SAFETY: every short string comes from `Str::short`, which wrote that many words here.
        unsafe { &*self.tail().cast() }
    }

    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.len <= MAX_SHORT
    }

    #[inline(always)]
    pub fn equals(self, other: Gc<Str>) -> bool {
        self == other || (!self.is_short() && self.bytes() == other.bytes())
    }

    #[inline]
    pub fn key_hash(mut self) -> u32 {
        if self.flags & HASHED == 0 {
            self.hash = self.long_hasher().hash(self.bytes());
            self.flags |= HASHED;
        }
        self.hash
    }

    /// The low `ORDER_HASH_BITS` of what `hash` gives for its bytes.
    #[inline(always)]
    pub fn order_hash(mut self, hash: fn(&[u8]) -> u32) -> u32 {
        if self.flags & ORDER_HASHED == 0 {
            let [low @ .., _] = hash(self.bytes()).to_le_bytes();
            self.order_hash = low;
            self.flags |= ORDER_HASHED;
        }
        let [first, second, third] = self.order_hash;
        u32::from_le_bytes([first, second, third, 0])
    }

    fn buffer(self) -> Option<Gc<Buffer>> {
        (self.flags & BUFFERED != 0).then(|| Gc::at(self.data as u64 - size_of::<Buffer>() as u64))
    }

    #[inline]
    pub fn mark_buffer(self) {
        if let Some(buffer) = self.buffer() {
            Heap::mark_block(buffer.address() as *mut u8, buffer.size);
            if self.flags & COPIED != 0 {
                self.mark_copy();
            }
        }
    }

    fn copy(self) -> Gc<Gc<Str>> {
        Gc::at(self.tail() as u64)
    }

    #[cold]
    fn mark_copy(self) {
        Heap::mark_cell((*self.copy()).address());
        (*self.copy()).mark_buffer();
    }

    /// Its bytes and then a zero, all of which last as long as it does.
    #[inline(always)]
    pub fn c_text(self, vm: &mut Vm) -> Result<*const u8> {
        match self.buffer() {
            None => Ok(self.data),
            Some(buffer) => self.c_text_of_shared(vm, buffer),
        }
    }

    #[inline(never)]
    fn c_text_of_shared(mut self, vm: &mut Vm, mut buffer: Gc<Buffer>) -> Result<*const u8> {
        // The zero becomes part of the buffer's text, so that no longer string takes its place.
        buffer.used = buffer.used.max(self.len + 1);
        // SAFETY: every string has room for one more byte.
        if unsafe { self.data.add(self.len).read() } == 0 {
            return Ok(self.data);
        }
        if self.flags & COPIED == 0 {
            *self.copy() = vm.copy_long_string(self.bytes())?;
            self.flags |= COPIED;
            if Heap::is_marked(self.address()) {
                self.mark_copy();
            }
        }
        Ok(self.copy().data)
    }

    #[inline(always)]
    fn terminated(self) -> Gc<Str> {
        // SAFETY: every string has room for one more byte.
        unsafe { self.data.add(self.len).write(0) };
        self
    }
}

impl Str {
    pub const ORDER_HASH_BITS: u32 = 24;

    /// A new string for the interner. `words` hold its `len` bytes, then from one to eight zeros.
    #[inline(always)]
    pub(super) fn short<const N: usize>(
        heap: &mut Heap,
        words: [u64; N],
        len: usize,
        hash: u32,
    ) -> Result<Gc<Str>> {
        let mut string = heap.allocate(
            Str { flags: HASHED, order_hash: [0; 3], hash, len, data: std::ptr::null_mut() },
            N * 8,
        )?;
        string.data = string.tail();
        // SAFETY: the cell has room for the words after the object, whose size is a multiple of theirs.
        unsafe { string.data.cast::<[u64; N]>().write(words) };
        Ok(string)
    }
}

impl Vm {
    #[inline]
    pub fn new_string(&mut self, bytes: &[u8]) -> Result<Gc<Str>> {
        match *bytes {
            [byte] => self.character(byte),
            _ if bytes.len() <= MAX_SHORT => self.strings.intern(&mut self.heap, bytes),
            _ => self.copy_long_string(bytes),
        }
    }

    /// A long string whose bytes stay where they are.
    ///
    /// # Safety
    /// A zero follows them, and they last as long as the string.
    pub unsafe fn borrow_long_string(&mut self, bytes: &[u8]) -> Result<Gc<Str>> {
        assert!(bytes.len() > MAX_SHORT, "a short string is interned");
        self.heap.allocate(
            Str { flags: 0, order_hash: [0; 3], hash: 0, len: bytes.len(), data: bytes.as_ptr().cast_mut() },
            0,
        )
    }

    #[inline(never)]
    fn copy_long_string(&mut self, bytes: &[u8]) -> Result<Gc<Str>> {
        self.new_long_string(bytes.len(), |text| text.copy_from_slice(bytes))
    }

    #[inline]
    pub fn character(&mut self, byte: u8) -> Result<Gc<Str>> {
        match self.characters.as_ref().and_then(|characters| characters[byte as usize]) {
            Some(string) => Ok(string),
            None => self.new_character(byte),
        }
    }

    #[cold]
    fn new_character(&mut self, byte: u8) -> Result<Gc<Str>> {
        let string = self.strings.intern(&mut self.heap, &[byte])?;
        // The libraries name a few, which are not worth the table.
        if !self.heap.is_making_libraries() {
            self.characters()[byte as usize] = Some(string);
            self.gc.promote(string.into());
        }
        Ok(string)
    }

    pub(crate) fn characters(&mut self) -> &mut Characters {
        self.characters.get_or_insert_with(|| Box::new([None; 256]))
    }

    /// A string of `len` bytes, all of which `fill` writes.
    #[inline]
    pub fn new_string_with(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>> {
        if len > MAX_SHORT {
            return self.new_long_string(len, fill);
        }
        let mut text = [0; MAX_SHORT];
        fill(&mut text[..len]);
        self.new_string(&text[..len])
    }

    #[inline]
    fn new_long_string(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>> {
        let string = self.unfilled_string(len)?;
        fill(string.bytes_mut());
        Ok(self.share_long_string(string))
    }

    #[inline(always)]
    pub(crate) fn share_long_string(&mut self, new: Gc<Str>) -> Gc<Str> {
        if self.rules.runtime.long_strings_are_shared && self.heap.has_at_least(LongStrings::MIN_HEAP) {
            self.long_strings.share(new)
        } else {
            new
        }
    }

    /// A long string whose bytes are still to be written. It goes to `share_long_string` only after that.
    #[inline]
    pub(crate) fn unfilled_string(&mut self, len: usize) -> Result<Gc<Str>> {
        let fits_cell = len < MAX_CELL - size_of::<Str>();
        if fits_cell { inline_string(&mut self.heap, len) } else { self.buffered_string(len, 0) }
    }

    /// An unfilled string in a buffer of its own with `spare` bytes to grow into.
    fn buffered_string(&mut self, len: usize, spare: usize) -> Result<Gc<Str>> {
        let size = len.checked_add(spare + size_of::<Buffer>() + 1).ok_or(Unwind::OUT_OF_MEMORY)?;
        let mut buffer = Gc::<Buffer>::at(self.heap.string_block(size)? as u64);
        *buffer = Buffer { size, used: len };
        Ok(self
            .heap
            .allocate(
                Str { flags: BUFFERED, order_hash: [0; 3], hash: 0, len, data: buffer.tail() },
                COPY_POINTER,
            )?
            .terminated())
    }

    /// `left` followed by `extra` bytes that `fill` writes. Appending to the latest result again and again
    /// takes linear time in all, since the results share a buffer.
    #[inline]
    pub fn append(&mut self, left: Gc<Str>, extra: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>> {
        const WORTH_A_BUFFER: usize = 128;
        let len = left.len + extra;
        let buffer = left.buffer();
        let is_latest = buffer.is_none_or(|buffer| buffer.used == left.len);
        let mut string = match buffer {
            Some(mut buffer) if is_latest && size_of::<Buffer>() + len < buffer.size => {
                let string = self.heap.allocate(
                    Str { flags: BUFFERED, order_hash: [0; 3], hash: 0, len, data: left.data },
                    COPY_POINTER,
                )?;
                buffer.used = len;
                string.terminated()
            }
            _ => {
                let is_growing =
                    is_latest && left.flags & JOINED != 0 && left.len >= WORTH_A_BUFFER.max(extra);
                let string =
                    if is_growing { self.buffered_string(len, len / 2)? } else { self.unfilled_string(len)? };
                string.bytes_mut()[..left.len].copy_from_slice(left.bytes());
                string
            }
        };
        string.flags |= JOINED;
        fill(&mut string.bytes_mut()[left.len..]);
        // Hashing a string that grows in a buffer would take longer than making it has.
        Ok(if string.buffer().is_some() { string } else { self.share_long_string(string) })
    }
}

/// An unfilled string with its bytes in its own cell.
#[inline(always)]
fn inline_string(heap: &mut Heap, len: usize) -> Result<Gc<Str>> {
    let mut string = heap
        .allocate(Str { flags: 0, order_hash: [0; 3], hash: 0, len, data: std::ptr::null_mut() }, len + 1)?;
    string.data = string.tail();
    Ok(string.terminated())
}
