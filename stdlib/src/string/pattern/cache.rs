//! The patterns that a state used lately.
//!
//! Some code builds a pattern for each use. Such patterns are all compiled in one place, whose memory stays in the
//! processor's cache, and displace no other.

use std::mem;
use std::rc::Rc;

use semantics::bytes;
use semantics::rules::data::DataRules;
use vm::Lua;

use super::compile::{Classes, Uses, compile};
use super::{Caret, Pattern, PatternError};

const BUCKETS: usize = 256;

/// Bounds the memory that the cache holds. Longer patterns are never admitted.
pub(super) const MAX_TEXT_LEN: usize = 512;

/// What tells patterns apart.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub text: &'a [u8],
    /// Any hash of the text.
    pub hash: u32,
    pub caret: Caret,
}

impl Key<'_> {
    #[inline(always)]
    fn is_long(self) -> bool {
        self.text.len() > MAX_TEXT_LEN
    }
}

#[derive(Debug)]
struct Entry {
    text: Vec<u8>,
    hash: u32,
    caret: Caret,
    pattern: Rc<Pattern>,
}

#[derive(Debug, Default)]
struct Bucket {
    /// The newer comes first.
    entries: [Option<Entry>; 2],
    /// The hashes of the last patterns that found no room, which get it if they come again.
    refused: [u32; 2],
}

/// A two-way associative cache of compiled patterns.
#[derive(Debug, Default)]
pub struct Cache {
    /// Empty until the first use.
    buckets: Vec<Bucket>,
    /// The last pattern that was not admitted. Only a long one is used again from here.
    visitor: Option<Entry>,
    classes: Classes,
    /// Classes of bytes depend on the locale.
    locale_generation: usize,
}

impl Bucket {
    fn admits(&mut self, key: Key) -> bool {
        let is_due = self.entries[1].is_none() || self.refused.contains(&key.hash);
        self.refused = [key.hash, self.refused[0]];
        is_due && !key.is_long()
    }
}

impl Cache {
    /// Forgets all that was compiled under another locale than the state has now.
    #[inline(always)]
    pub fn follow_locale(&mut self, lua: &Lua) {
        if self.locale_generation != lua.locale_generation() {
            self.start_again(lua);
        }
    }

    #[cold]
    fn start_again(&mut self, lua: &Lua) {
        let classes = Classes::of(lua.locale());
        *self = Self { classes, locale_generation: lua.locale_generation(), ..Self::default() };
    }

    /// The compiled form of a pattern, if it is here.
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<&Rc<Pattern>> {
        let [newer, older] = &self.buckets.get(key.hash as usize % BUCKETS)?.entries;
        let is_likely = |entry: &&Entry| entry.hash == key.hash && entry.caret == key.caret;
        let entry = newer.as_ref().filter(is_likely).or_else(|| older.as_ref().filter(is_likely));
        let entry = entry.or_else(|| self.visitor.as_ref().filter(|_| key.is_long()))?;
        bytes::equal(&entry.text, key.text).then_some(&entry.pattern)
    }

    /// Compiles a pattern that is not here. If its searches are metered, their work must not depend on the cache.
    #[inline(never)]
    pub fn insert(
        &mut self,
        key: Key,
        rules: &DataRules,
        is_metered: bool,
    ) -> Result<&Rc<Pattern>, PatternError> {
        self.buckets.resize_with(BUCKETS, Default::default);
        let bucket = &mut self.buckets[key.hash as usize % BUCKETS];
        let is_admitted = bucket.admits(key);
        let place = if is_admitted {
            let [newer, older] = &mut bucket.entries;
            mem::swap(newer, older);
            newer
        } else {
            &mut self.visitor
        };
        // The entry that was there gives up its memory, unless that is more than the cache should hold on to.
        let evicted = place.take().filter(|entry| entry.text.len() <= MAX_TEXT_LEN);
        let (mut text, mut pattern) = evicted.map(|entry| (entry.text, entry.pattern)).unwrap_or_default();
        let uses = if is_admitted || key.is_long() || is_metered { Uses::Many } else { Uses::One };
        compile(Rc::make_mut(&mut pattern), key, uses, &mut self.classes, rules)?;
        text.clear();
        text.try_reserve(key.text.len()).map_err(|_| PatternError::OutOfMemory)?;
        text.extend_from_slice(key.text);
        Ok(&place.insert(Entry { text, hash: key.hash, caret: key.caret, pattern }).pattern)
    }
}
