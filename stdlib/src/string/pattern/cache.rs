//! The patterns that a state used lately.

use std::rc::Rc;

use semantics::bytes;
use semantics::rules::data::DataRules;

use super::compile::{Classes, compile};
use super::{Caret, Pattern, PatternError};
use crate::sys::locale;

const BUCKETS: usize = 256;

/// Bounds the memory that the cache holds. Only the latest of the longer patterns is kept.
const MAX_TEXT_LEN: usize = 512;

/// What tells patterns apart.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub text: &'a [u8],
    /// Any hash of the text.
    pub hash: u32,
    pub caret: Caret,
}

#[derive(Debug)]
struct Entry {
    text: Vec<u8>,
    hash: u32,
    caret: Caret,
    pattern: Rc<Pattern>,
}

/// A two-way associative cache of compiled patterns.
#[derive(Debug, Default)]
pub struct Cache {
    /// Empty until the first use. The newer entry of a bucket comes first. The last bucket is for long patterns.
    buckets: Vec<[Option<Entry>; 2]>,
    classes: Classes,
    /// Classes of bytes depend on the locale.
    locale_generation: usize,
}

impl Key<'_> {
    #[inline(always)]
    fn bucket(self) -> usize {
        if self.text.len() <= MAX_TEXT_LEN { self.hash as usize % BUCKETS } else { BUCKETS }
    }
}

impl Cache {
    /// The compiled form of a pattern, if it is here.
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<&Rc<Pattern>> {
        let [newer, older] = self.buckets.get(key.bucket())?;
        let is_likely = |entry: &&Entry| entry.hash == key.hash && entry.caret == key.caret;
        let entry = newer.as_ref().filter(is_likely).or_else(|| older.as_ref().filter(is_likely))?;
        let is_current = self.locale_generation == locale::generation();
        (is_current && bytes::equal(&entry.text, key.text)).then_some(&entry.pattern)
    }

    /// Compiles a pattern that is not here.
    #[inline(never)]
    pub fn insert(&mut self, key: Key, rules: &DataRules) -> Result<&Rc<Pattern>, PatternError> {
        if self.locale_generation != locale::generation() {
            *self = Self { locale_generation: locale::generation(), ..Self::default() };
        }
        self.buckets.resize_with(BUCKETS + 1, Default::default);
        let [newer, older] = &mut self.buckets[key.bucket()];
        if key.bucket() < BUCKETS {
            std::mem::swap(newer, older);
        }
        // Code that builds a pattern for each use misses often, so the evicted entry gives up its memory.
        let (mut text, mut pattern) =
            newer.take().map(|entry| (entry.text, entry.pattern)).unwrap_or_default();
        compile(Rc::make_mut(&mut pattern), key.text, key.caret, &mut self.classes, rules)?;
        text.clear();
        text.try_reserve(key.text.len()).map_err(|_| PatternError::OutOfMemory)?;
        text.extend_from_slice(key.text);
        Ok(&newer.insert(Entry { text, hash: key.hash, caret: key.caret, pattern }).pattern)
    }
}
