//! The strings of a chunk, each stored once.

/// A string of a chunk. Within one chunk, equal ids mean equal text and the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StringId(pub u32);

/// Strings laid end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        let index = id.0 as usize;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[index]]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn heap_size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..])
    }
}
