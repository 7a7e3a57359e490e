//! The strings of a chunk, each stored once.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use semantics::bytes;

/// The length of the longest string that the references call short.
pub(crate) const MAX_SHORT_LEN: usize = 40;

/// A string of a chunk. Within one chunk, equal ids mean equal text and the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StringId(pub u32);

/// Strings laid end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The text of one more, which other chunks may have too.
    shared: Option<Arc<[u8]>>,
}

impl Strings {
    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        let index = id.0 as usize;
        let Some(&end) = self.ends.get(index) else { return self.shared.as_ref().expect("it is the last") };
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub fn len(&self) -> usize {
        self.ends.len() + usize::from(self.shared.is_some())
    }

    /// Leaving out what is shared.
    pub fn heap_size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..])
    }

    /// The strings `kept`, with their places there as their ids, and then `shared`.
    pub fn select(&self, kept: &[StringId], shared: Option<Arc<[u8]>>) -> Strings {
        let mut bytes = Vec::with_capacity(kept.iter().map(|&id| self.get(id).len()).sum());
        let mut append = |&id: &StringId| {
            bytes.extend_from_slice(self.get(id));
            bytes.len()
        };
        let ends = kept.iter().map(&mut append).collect();
        Strings { bytes, ends, shared }
    }
}

/// Builds [`Strings`] without duplicates.
#[derive(Default)]
pub(crate) struct Interner {
    strings: Strings,
    /// Each string with its hash, so that growing reads no text.
    table: HashTable<(u32, StringId)>,
    hasher: RandomState,
}

impl Interner {
    /// The id of `text`, or `None` if memory has run out.
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Option<StringId> {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(text);
        let hash = hasher.finish() as u32;
        match self
            .table
            .find(widen(hash), |&(other, id)| other == hash && bytes::equal(self.strings.get(id), text))
        {
            Some(&(_, id)) => Some(id),
            None => self.add(text, hash),
        }
    }

    fn add(&mut self, text: &[u8], hash: u32) -> Option<StringId> {
        let Strings { bytes, ends, .. } = &mut self.strings;
        let id = StringId(ends.len().try_into().ok()?);
        // A generous start spares small chunks several rounds of growth.
        let room = if ends.is_empty() { 14 } else { 1 };
        bytes.try_reserve(text.len() + 4 * room).ok()?;
        ends.try_reserve(room).ok()?;
        self.table.try_reserve(room, |&(hash, _)| widen(hash)).ok()?;
        bytes.extend_from_slice(text);
        ends.push(bytes.len());
        self.table.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
        Some(id)
    }

    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        self.strings.get(id)
    }

    /// With the table's next size, since growing holds both.
    pub fn heap_size(&self) -> usize {
        self.strings.heap_size() + 3 * self.table.allocation_size()
    }

    pub fn finish(self) -> Strings {
        self.strings
    }
}

/// The table reads both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// What C code sees of `text`.
pub(crate) fn until_nul(text: &[u8]) -> &[u8] {
    &text[..bytes::find(0, text).unwrap_or(text.len())]
}
