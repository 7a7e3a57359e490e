//! Strings. Short ones are interned, so two of them are equal exactly when they are the same object.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;

use crate::exec::{Result, Unwind};
use crate::heap::{Gc, Heap, MAX_CELL, Object};
use crate::state::Vm;
use crate::value::Tag;

pub const MAX_SHORT: usize = 40;

/// The bytes are in a `Buffer`, not after the object.
const BUFFERED: u8 = 4;
/// `hash` is known. A long string gets one when it is first used as a key.
const HASHED: u8 = 8;
/// The string came from `..`, so another `..` on it is likely to be one of many.
const JOINED: u8 = 16;

#[repr(C)]
pub struct Str {
    flags: u8,
    pub hash: u32,
    pub len: usize,
    /// A zero follows the bytes, unless a longer string has since grown in the same buffer.
    pub data: *mut u8,
}

impl Object for Str {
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
            self.hash = self.vm().strings.hash(self.bytes());
            self.flags |= HASHED;
        }
        self.hash
    }

    fn buffer(self) -> Option<Gc<Buffer>> {
        (self.flags & BUFFERED != 0).then(|| Gc::at(self.data as u64 - size_of::<Buffer>() as u64))
    }

    #[inline]
    pub fn mark_buffer(self) {
        if let Some(buffer) = self.buffer() {
            Heap::mark_block(buffer.address() as *mut u8, buffer.size);
        }
    }

    #[inline(always)]
    fn terminated(self) -> Gc<Str> {
        // SAFETY: every string has room for one more byte.
        unsafe { self.data.add(self.len).write(0) };
        self
    }
}

/// The short strings, held weakly.
#[derive(Default)]
pub struct Interner {
    table: HashTable<Gc<Str>>,
    /// Those made since the last collection.
    young: Vec<Gc<Str>>,
    seed: foldhash::fast::RandomState,
}

/// The table wants entropy in the top bits as well as the bottom ones.
#[inline(always)]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Compares by words that may overlap, which for short strings is much quicker than a call of `memcmp`.
#[inline(always)]
fn short_equals(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn ends_equal<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            ..2 => a.first() == b.first(),
            2..4 => ends_equal::<2>(a, b),
            4..8 => ends_equal::<4>(a, b),
            8..=16 => ends_equal::<8>(a, b),
            17..=32 => ends_equal::<16>(a, b),
            _ => a == b,
        }
}

impl Interner {
    #[inline(always)]
    pub fn hash(&self, bytes: &[u8]) -> u32 {
        let mut hasher = self.seed.build_hasher();
        hasher.write(bytes);
        hasher.finish() as u32
    }

    #[inline(always)]
    fn find_hashed(&self, bytes: &[u8], hash: u32) -> Option<Gc<Str>> {
        self.table
            .find(widen(hash), |known| known.hash == hash && short_equals(known.bytes(), bytes))
            .copied()
    }

    pub fn find(&self, bytes: &[u8]) -> Option<Gc<Str>> {
        self.find_hashed(bytes, self.hash(bytes))
    }

    pub fn intern(&mut self, heap: &mut Heap, bytes: &[u8]) -> Result<Gc<Str>> {
        let hash = self.hash(bytes);
        if let Some(known) = self.find_hashed(bytes, hash) {
            return Ok(known);
        }
        let Interner { table, young, .. } = self;
        if table.try_reserve(1, |string| widen(string.hash)).is_err() || young.try_reserve(1).is_err() {
            return Err(Unwind::OUT_OF_MEMORY);
        }
        let mut string = inline_string(heap, bytes.len())?;
        string.bytes_mut().copy_from_slice(bytes);
        (string.flags, string.hash) = (HASHED, hash);
        table.insert_unique(widen(hash), string, |string| widen(string.hash));
        young.push(string);
        Ok(string)
    }

    /// Forgets the unmarked strings.
    pub fn sweep(&mut self, major: bool) {
        if major {
            self.table.retain(|string| Heap::is_marked(string.address()));
            if self.table.len() < self.table.capacity() / 8 {
                self.table.shrink_to(self.table.len() * 4, |string| widen(string.hash));
            }
        } else {
            for &dead in self.young.iter().filter(|string| !Heap::is_marked(string.address())) {
                if let Ok(entry) = self.table.find_entry(widen(dead.hash), |&known| known == dead) {
                    entry.remove();
                }
            }
        }
        self.young.clear();
    }
}

impl Vm {
    #[inline]
    pub fn new_string(&mut self, bytes: &[u8]) -> Result<Gc<Str>> {
        match *bytes {
            [byte] => self.character(byte),
            _ if bytes.len() <= MAX_SHORT => self.strings.intern(&mut self.heap, bytes),
            _ => self.new_long_string(bytes.len(), |text| text.copy_from_slice(bytes)),
        }
    }

    #[inline]
    pub fn character(&mut self, byte: u8) -> Result<Gc<Str>> {
        if let Some(string) = self.characters[byte as usize] {
            return Ok(string);
        }
        let string = self.strings.intern(&mut self.heap, &[byte])?;
        self.characters[byte as usize] = Some(string);
        Ok(string)
    }

    /// A string of `len` bytes, all of which `fill` writes.
    #[inline]
    pub fn new_string_with(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>> {
        if len > MAX_SHORT {
            return self.new_long_string(len, fill);
        }
        let mut text = [0; MAX_SHORT];
        fill(&mut text[..len]);
        self.strings.intern(&mut self.heap, &text[..len])
    }

    #[inline]
    fn new_long_string(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>> {
        let fits_cell = len < MAX_CELL - size_of::<Str>();
        let string =
            if fits_cell { inline_string(&mut self.heap, len)? } else { self.buffered_string(len, 0)? };
        fill(string.bytes_mut());
        Ok(string)
    }

    /// An unfilled string in a buffer of its own with `spare` bytes to grow into.
    fn buffered_string(&mut self, len: usize, spare: usize) -> Result<Gc<Str>> {
        let size = len.checked_add(spare + size_of::<Buffer>() + 1).ok_or(Unwind::OUT_OF_MEMORY)?;
        let mut buffer = Gc::<Buffer>::at(self.heap.block(size)? as u64);
        *buffer = Buffer { size, used: len };
        Ok(self.heap.allocate(Str { flags: BUFFERED, hash: 0, len, data: buffer.tail() }, 0)?.terminated())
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
                let string = self.heap.allocate(Str { flags: BUFFERED, hash: 0, len, data: left.data }, 0)?;
                buffer.used = len;
                string.terminated()
            }
            _ => {
                let is_growing =
                    is_latest && left.flags & JOINED != 0 && left.len >= WORTH_A_BUFFER.max(extra);
                let string = if is_growing {
                    self.buffered_string(len, len / 2)?
                } else {
                    self.new_long_string(len, |_| ())?
                };
                string.bytes_mut()[..left.len].copy_from_slice(left.bytes());
                string
            }
        };
        string.flags |= JOINED;
        fill(&mut string.bytes_mut()[left.len..]);
        Ok(string)
    }
}

/// An unfilled string with its bytes in its own cell.
#[inline(always)]
fn inline_string(heap: &mut Heap, len: usize) -> Result<Gc<Str>> {
    let mut string = heap.allocate(Str { flags: 0, hash: 0, len, data: std::ptr::null_mut() }, len + 1)?;
    string.data = string.tail();
    Ok(string.terminated())
}
