//! The patterns that a state used lately.

use std::rc::Rc;

use semantics::rules::data::DataRules;

use super::compile::{Classes, compile};
use super::{Caret, Pattern, PatternError};
use crate::sys::locale;

const BUCKETS: usize = 256;

/// Bounds the memory that the cache holds. Longer patterns are compiled for each use.
const MAX_TEXT_LEN: usize = 512;

#[derive(Debug)]
struct Entry {
    text: Box<[u8]>,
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
            && let Some(entry) =
                bucket.iter().flatten().find(|entry| entry.caret == caret && *entry.text == *text)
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
        let pattern = Rc::new(compile(text, caret, &mut self.classes, rules)?);
        if text.len() <= MAX_TEXT_LEN {
            self.buckets.resize_with(BUCKETS, Default::default);
            let [newer, older] = &mut self.buckets[index];
            *older = newer.replace(Entry { text: text.into(), caret, pattern: Rc::clone(&pattern) });
        }
        Ok(pattern)
    }
}
