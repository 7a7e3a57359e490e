//! Sharing equal long strings, for the version whose reference interns strings of any length.
//!
//! Only memory can tell, so it need not be complete. Most long strings die young, and are never hashed. One that survives
//! a collection joins a weak set, and from then on stands in for each new string that equals it.
//!
//! Invariant: neither `young` nor `survivors` keeps a string alive, so `sweep` runs after the marking of every
//! collection, before the heap frees anything.

use hashbrown::HashTable;

use super::Str;
use crate::heap::{Gc, Heap};

/// How many lengths are told apart before a new string is hashed.
const LENGTH_BITS: usize = 4096;
/// After so many searches in a row have failed, only one new string in so many is looked for.
const PATIENCE: u32 = 64;

#[derive(Default)]
pub struct LongStrings {
    survivors: HashTable<Gc<Str>>,
    /// A bit for each length that a survivor may have.
    lengths: Vec<u64>,
    young: Vec<Gc<Str>>,
    /// How many new strings of those lengths there have been since one was found.
    misses: u32,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn length_bit(string: Gc<Str>) -> (usize, u64) {
    (string.len % LENGTH_BITS / 64, 1 << (string.len % 64))
}

impl LongStrings {
    /// In a smaller heap there is too little to gain for the time that it takes.
    pub const MIN_HEAP: usize = 1 << 20;

    pub fn bytes(&self) -> usize {
        self.survivors.allocation_size() + self.young.capacity() * size_of::<Gc<Str>>()
    }

    /// A survivor that equals `new`, or else `new`.
    #[inline]
    pub fn share(&mut self, new: Gc<Str>) -> Gc<Str> {
        let (word, bit) = length_bit(new);
        if self.lengths.get(word).is_some_and(|word| word & bit != 0) {
            self.misses = self.misses.wrapping_add(1);
            if (self.misses < PATIENCE || self.misses.is_multiple_of(PATIENCE))
                && let Some(&known) = self.survivors.find(spread(new.key_hash()), |known| known.equals(new))
            {
                self.misses = 0;
                return known;
            }
        }
        if self.young.try_reserve(1).is_ok() {
            self.young.push(new);
        }
        new
    }

    pub fn sweep(&mut self, major: bool) {
        let is_live = |string: &Gc<Str>| Heap::is_marked(string.address());
        let hash_of = |string: &Gc<Str>| spread(string.hash);
        if major {
            self.survivors.retain(|string| is_live(string));
            self.survivors.shrink_to(2 * self.survivors.len(), hash_of);
            self.lengths.clear();
            self.survivors.iter().for_each(|&string| note_length(&mut self.lengths, string));
        }
        for string in self.young.drain(..).filter(is_live) {
            if self.survivors.try_reserve(1, hash_of).is_ok() {
                let hash = spread(string.key_hash());
                self.survivors.entry(hash, |known| known.equals(string), hash_of).or_insert(string);
                note_length(&mut self.lengths, string);
            }
        }
    }
}

fn note_length(lengths: &mut Vec<u64>, string: Gc<Str>) {
    lengths.resize(LENGTH_BITS / 64, 0);
    let (word, bit) = length_bit(string);
    lengths[word] |= bit;
}
