//! The patterns that a state used lately.

use std::rc::Rc;

use semantics::rules::data::DataRules;

use super::compile::{Classes, compile};
use super::matcher::starts_with;
use super::{Caret, Pattern, PatternError};
use crate::sys::locale;

const BUCKETS: usize = 256;

/// Bounds the memory that the cache holds. Longer patterns are compiled for each use.
const MAX_TEXT_LEN: usize = 512;

#[derive(Debug)]
struct Entry {
    text: Vec<u8>,
    caret: Caret,
    pattern: Rc<Pattern>,
}

/// A two-way associative cache of compiled patterns.
#[derive(Debug, Default)]
pub struct Cache {
    /// Empty until the first use. The newer entry of a bucket comes first.
    buckets: Vec<[Option<Entry>; 2]>,
    classes: Classes,
    /// Classes of bytes depend on the locale.
    locale_generation: usize,
}

impl Cache {
    /// The compiled form of `text`.
    #[inline]
    pub fn get(&mut self, text: &[u8], caret: Caret, rules: &DataRules) -> Result<Rc<Pattern>, PatternError> {
        // A Lua string never moves, so its address is a free hash. The text itself still decides a hit.
        let index =
            ((text.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize % BUCKETS;
        if self.locale_generation == locale::generation()
            && let Some(bucket) = self.buckets.get(index)
            && let Some(entry) = bucket.iter().flatten().find(|entry| {
                entry.caret == caret && entry.text.len() == text.len() && starts_with(text, &entry.text)
            })
        {
            return Ok(Rc::clone(&entry.pattern));
        }
        self.insert(index, text, caret, rules)
    }

    #[inline(never)]
    fn insert(
        &mut self,
        index: usize,
        text: &[u8],
        caret: Caret,
        rules: &DataRules,
    ) -> Result<Rc<Pattern>, PatternError> {
        if self.locale_generation != locale::generation() {
            *self = Self { locale_generation: locale::generation(), ..Self::default() };
        }
        self.buckets.resize_with(BUCKETS, Default::default);
        let [newer, older] = &mut self.buckets[index];
        let is_kept = text.len() <= MAX_TEXT_LEN;
        // Code that builds a pattern for each use misses often, so the evicted entry gives up its memory.
        let evicted = older.take_if(|_| is_kept).map(|entry| (entry.text, entry.pattern));
        let (mut key, mut pattern) = evicted.unwrap_or_default();
        compile(Rc::make_mut(&mut pattern), text, caret, &mut self.classes, rules)?;
        if is_kept {
            text.clone_into(&mut key);
            *older = newer.replace(Entry { text: key, caret, pattern: Rc::clone(&pattern) });
        }
        Ok(pattern)
    }
}
