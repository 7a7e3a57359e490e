//! The set of short strings, which holds them weakly.
//!
//! Nearly every operation on text ends here, and most of the strings that it makes are dead by the next
//! collection. So strings are hashed, compared and copied as whole words, and the table is probed linearly, which
//! lets a minor collection take the young strings out by their places, without reading those that died.
//!
//! Invariant: no two live short strings have the same bytes, and some place is always empty.

use std::hash::BuildHasher;
use std::{array, mem};

use super::Str;
use crate::exec::{Result, Unwind};
use crate::heap::{Gc, Heap};

const MIN_PLACES: usize = 512;

/// The bytes of one place.
const PLACE: usize = 1 + size_of::<usize>();

/// The mark of a place that holds no string.
const EMPTY: u8 = 0;

pub struct Interner {
    /// For each place, `EMPTY` or a few bits of its string's hash. They rule out most places from the cache.
    marks: Vec<u8>,
    strings: Vec<Option<Gc<Str>>>,
    /// The places of the strings made since the last collection, oldest first.
    young: Vec<u32>,
    count: usize,
    seed: u64,
    pub(crate) long_hasher: LongHasher,
}

/// Hashes text that is not interned. It is seeded once, and never changes.
pub struct LongHasher(foldhash::fast::RandomState);

impl LongHasher {
    pub fn hash(&self, bytes: &[u8]) -> u32 {
        self.0.hash_one(bytes) as u32
    }
}

/// Calls a method whose parameter is the number of words that hold `$bytes` and the zero after them.
macro_rules! by_words {
    ($bytes:expr, $self:ident.$method:ident $arguments:tt) => {
        match $bytes.len() {
            ..8 => $self.$method::<1> $arguments,
            8..16 => $self.$method::<2> $arguments,
            16..24 => $self.$method::<3> $arguments,
            24..32 => $self.$method::<4> $arguments,
            32..40 => $self.$method::<5> $arguments,
            _ => $self.$method::<6> $arguments,
        }
    };
}

/// The text of a short string as its cell holds it, filled up with zeros.
struct Spelling<const WORDS: usize> {
    words: [u64; WORDS],
    len: usize,
    hash: u32,
}

impl<const WORDS: usize> Spelling<WORDS> {
    #[inline(always)]
    fn new(bytes: &[u8], seed: u64) -> Self {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let (whole, len) = (bytes.as_chunks().0, bytes.len());
        assert!(whole.len() == WORDS - 1, "the string is short");
        let last = last_word(bytes).to_le();
        let words = array::from_fn(|index| whole.get(index).map_or(last, |&word| u64::from_ne_bytes(word)));
        let mixed = words.iter().fold(seed, |state, word| {
            let product = u128::from(state ^ word) * u128::from(MIXER);
            product as u64 ^ (product >> 64) as u64
        });
        Self { words, len, hash: (mixed.wrapping_add(len as u64).wrapping_mul(MIXER) >> 32) as u32 }
    }

    #[inline(always)]
    fn is(&self, string: Gc<Str>) -> bool {
        string.len == self.len
            && string
                .words::<WORDS>()
                .iter()
                .zip(&self.words)
                .fold(0, |differences, (a, b)| differences | (a ^ b))
                == 0
    }
}

/// The bytes after the last whole word, as a little-endian number.
#[inline(always)]
fn last_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let Some(&end) = bytes.last_chunk() {
        u64::from_le_bytes(end) >> 8 >> (56 - 8 * (len % 8))
    } else if let Some((&start, &end)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(start)) | u64::from(u32::from_le_bytes(end)) << (8 * (len - 4))
    } else if len > 0 {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        placed(0) | placed(len / 2) | placed(len - 1)
    } else {
        0
    }
}

#[inline(always)]
fn mark_of(hash: u32) -> u8 {
    (hash >> 24) as u8 | 1
}

impl Default for Interner {
    fn default() -> Self {
        let long_hasher = foldhash::fast::RandomState::default();
        Self {
            marks: vec![EMPTY; MIN_PLACES],
            strings: vec![None; MIN_PLACES],
            young: Vec::new(),
            count: 0,
            seed: long_hasher.hash_one(0),
            long_hasher: LongHasher(long_hasher),
        }
    }
}

impl Interner {
    pub fn bytes(&self) -> usize {
        self.marks.len() * PLACE + size_of_val(&self.young[..])
    }

    /// The string with these bytes, which are few enough for a short one, if it exists.
    #[inline(always)]
    pub fn find(&self, bytes: &[u8]) -> Option<Gc<Str>> {
        by_words!(bytes, self.find_words(bytes))
    }

    /// As `find`, making the string if need be.
    #[inline]
    pub fn intern(&mut self, heap: &mut Heap, bytes: &[u8]) -> Result<Gc<Str>> {
        by_words!(bytes, self.intern_words(heap, bytes))
    }

    fn find_words<const WORDS: usize>(&self, bytes: &[u8]) -> Option<Gc<Str>> {
        self.search(&Spelling::<WORDS>::new(bytes, self.seed)).ok()
    }

    #[inline(never)]
    fn intern_words<const WORDS: usize>(&mut self, heap: &mut Heap, bytes: &[u8]) -> Result<Gc<Str>> {
        let key = Spelling::<WORDS>::new(bytes, self.seed);
        let place = match self.search(&key) {
            Ok(known) => return Ok(known),
            Err(place) => place,
        };
        if self.is_crowded() || self.young.len() == self.young.capacity() {
            return self.grow_and_intern(heap, bytes);
        }
        let string = Str::short(heap, key.words, key.len, key.hash)?;
        (self.marks[place], self.strings[place]) = (mark_of(key.hash), Some(string));
        self.young.push(place as u32);
        self.count += 1;
        Ok(string)
    }

    /// The string, or else the place for it.
    #[inline(always)]
    fn search<const WORDS: usize>(&self, key: &Spelling<WORDS>) -> std::result::Result<Gc<Str>, usize> {
        let (mut place, mark) = (key.hash as usize, mark_of(key.hash));
        loop {
            place &= self.marks.len() - 1;
            if self.marks[place] == mark {
                if let Some(string) = self.strings[place].filter(|&string| key.is(string)) {
                    return Ok(string);
                }
            } else if self.marks[place] == EMPTY {
                return Err(place);
            }
            place += 1;
        }
    }

    /// Puts a string that is counted, but in no place, in the first that is free for it.
    #[inline]
    fn settle(&mut self, string: Gc<Str>) -> usize {
        let mask = self.marks.len() - 1;
        let mut place = string.hash as usize & mask;
        while self.marks[place] != EMPTY {
            place = (place + 1) & mask;
        }
        (self.marks[place], self.strings[place]) = (mark_of(string.hash), Some(string));
        place
    }

    #[inline(always)]
    fn is_crowded(&self) -> bool {
        self.count * 8 >= self.marks.len() * 5
    }

    #[cold]
    #[inline(never)]
    fn grow_and_intern(&mut self, heap: &mut Heap, bytes: &[u8]) -> Result<Gc<Str>> {
        let mut room = MIN_PLACES / 2;
        if heap.is_making_libraries() {
            // Their names last, so they are made old at once and need no list.
            let names = self.young.drain(..).filter_map(|place| self.strings[place as usize]);
            names.for_each(|name| _ = Heap::mark_cell(name.address()));
            room = 32;
        }
        self.young.try_reserve(room).map_err(|_| Unwind::OUT_OF_MEMORY)?;
        if self.is_crowded() {
            heap.admit(self.marks.len() * 2 * PLACE)?;
            self.resize(self.marks.len() * 2).ok_or(Unwind::OUT_OF_MEMORY)?;
        }
        self.intern(heap, bytes)
    }

    /// Settles the young strings last and in their order, as `sweep_young` needs.
    fn resize(&mut self, places: usize) -> Option<()> {
        fn filled<T: Copy>(value: T, len: usize) -> Option<Vec<T>> {
            let mut items = Vec::new();
            items.try_reserve_exact(len).ok()?;
            items.resize(len, value);
            Some(items)
        }
        u32::try_from(places - 1).ok()?;
        let (marks, strings) = (filled(EMPTY, places)?, filled(None, places)?);
        let (mut marks, strings) =
            (mem::replace(&mut self.marks, marks), mem::replace(&mut self.strings, strings));
        self.young.iter().for_each(|&place| marks[place as usize] = EMPTY);
        for string in
            marks.iter().zip(&strings).filter_map(|(&mark, string)| string.filter(|_| mark != EMPTY))
        {
            self.settle(string);
        }
        for index in 0..self.young.len() {
            self.young[index] = self.settle(strings[self.young[index] as usize]?) as u32;
        }
        Some(())
    }

    /// Forgets the unmarked strings.
    pub fn sweep(&mut self, major: bool) {
        let fitting_size = (self.count * 4).next_power_of_two().max(MIN_PLACES);
        if major {
            self.sweep_all()
        } else {
            self.sweep_young()
        }
        self.young.clear();
        if major && fitting_size < self.marks.len() / 2 {
            self.young = Vec::new();
            self.resize(fitting_size);
        }
    }

    /// The search for a string passes only older ones. So, from the oldest on, each survivor can move up into the
    /// places of the dead without breaking the search for any that went before it.
    fn sweep_young(&mut self) {
        for index in 0..self.young.len() {
            let place = self.young[index] as usize;
            self.marks[place] = EMPTY;
            match self.survivor(place) {
                Some(string) => _ = self.settle(string),
                None => self.count -= 1,
            }
        }
    }

    /// Goes once round the table from an empty place, and settles anew what follows a gap that it has made.
    fn sweep_all(&mut self) {
        let start = self.marks.iter().position(|&mark| mark == EMPTY).expect("the table is never full");
        let mut follows_gap = false;
        for place in (start..self.marks.len()).chain(0..start) {
            if self.marks[place] == EMPTY {
                follows_gap = false;
                continue;
            }
            match self.survivor(place) {
                Some(string) if follows_gap => {
                    self.marks[place] = EMPTY;
                    self.settle(string);
                }
                Some(_) => {}
                None => (self.marks[place], self.count, follows_gap) = (EMPTY, self.count - 1, true),
            }
        }
    }

    #[inline(always)]
    fn survivor(&self, place: usize) -> Option<Gc<Str>> {
        self.strings[place].filter(|string| Heap::is_marked(string.address()))
    }
}
