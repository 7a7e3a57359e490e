//! Records in a fixed run of bytes, each a chain of equal blocks.
//!
//! Any free blocks can hold any record, so the space never fragments. All zeroes is an empty store.

use crate::foreign::memory::{PAGE, Transaction};

/// The number of a block, and of the record that it starts. 0 is none, and holds the store's own fields.
pub type Id = u32;

pub const BLOCK: usize = PAGE;

/// Each block starts with the next of its chain.
const LINK: usize = 4;

/// A number at the start of a record, or of the store.
#[derive(Clone, Copy)]
pub struct Field(pub usize);

const NEXT_BLOCK: Field = Field(0);
const FIRST_FREE: Field = Field(4);
/// Blocks from this one on have never been used, and so have cost no memory.
const HIGH_WATER: Field = Field(8);
const USED: Field = Field(12);

/// Where the fields of the layer above start, in the store and in a record.
pub const FIRST_FIELD: usize = 16;
/// Where a record's data starts, after its fields.
const DATA: usize = 56;

pub struct Blocks<'a> {
    memory: Transaction<'a>,
    /// The blocks before this are not for records.
    first: Id,
}

impl<'a> Blocks<'a> {
    pub fn new(memory: Transaction<'a>, reserved_bytes: usize) -> Self {
        Blocks { memory, first: 1 + reserved_bytes.div_ceil(BLOCK) as Id }
    }

    pub fn commit(&mut self) {
        self.memory.commit();
    }

    /// A field may lie beyond its block: that is how the reserved bytes are reached.
    pub fn get(&self, id: Id, field: Field) -> u32 {
        let bytes = &self.memory.bytes()[id as usize * BLOCK + field.0..];
        u32::from_ne_bytes(*bytes.first_chunk().expect("the field is in the store"))
    }

    pub fn set(&mut self, id: Id, field: Field, value: u32) {
        self.memory.write(id as usize * BLOCK + field.0, &value.to_ne_bytes());
    }

    /// How many blocks a record with `len` bytes of data takes.
    pub fn needed(len: usize) -> usize {
        (DATA - LINK + len).div_ceil(BLOCK - LINK)
    }

    pub fn capacity(&self) -> usize {
        self.memory.bytes().len() / BLOCK - self.first as usize
    }

    pub fn free(&self) -> usize {
        self.capacity() - self.get(0, USED) as usize
    }

    /// A record with zeroed fields. There must be room.
    pub fn allocate(&mut self, len: usize) -> Id {
        let count = Self::needed(len) as u32;
        self.set(0, USED, self.get(0, USED) + count);
        let record = (0..count).fold(0, |next, _| {
            let block = self.take_block();
            self.set(block, NEXT_BLOCK, next);
            block
        });
        self.memory.write(record as usize * BLOCK + LINK, &[0; DATA - LINK]);
        record
    }

    fn take_block(&mut self) -> Id {
        let (free, fresh) = (self.get(0, FIRST_FREE), self.get(0, HIGH_WATER));
        if free == 0 {
            self.set(0, HIGH_WATER, fresh + 1);
            return self.first + fresh;
        }
        self.set(0, FIRST_FREE, self.get(free, NEXT_BLOCK));
        free
    }

    pub fn release(&mut self, mut block: Id) {
        while block != 0 {
            let next = self.get(block, NEXT_BLOCK);
            self.set(block, NEXT_BLOCK, self.get(0, FIRST_FREE));
            self.set(0, FIRST_FREE, block);
            self.set(0, USED, self.get(0, USED) - 1);
            block = next;
        }
    }

    /// The next piece of a span, as a range of the store.
    fn advance(&self, span: &mut Span) -> Option<std::ops::Range<usize>> {
        if span.len == 0 {
            return None;
        }
        while span.at >= BLOCK {
            (span.block, span.at) = (self.get(span.block, NEXT_BLOCK), span.at - (BLOCK - LINK));
        }
        let (start, len) = (span.block as usize * BLOCK + span.at, span.len.min(BLOCK - span.at));
        (span.at, span.len) = (span.at + len, span.len - len);
        Some(start..start + len)
    }

    /// The pieces of `len` bytes of a record's data, from `offset` on.
    pub fn read(&self, record: Id, offset: usize, len: usize) -> impl Iterator<Item = &[u8]> {
        let mut span = Span { block: record, at: DATA + offset, len };
        std::iter::from_fn(move || self.advance(&mut span).map(|range| &self.memory.bytes()[range]))
    }

    pub fn write(&mut self, record: Id, offset: usize, mut data: &[u8]) {
        let mut span = Span { block: record, at: DATA + offset, len: data.len() };
        while let Some(range) = self.advance(&mut span) {
            let (piece, rest) = data.split_at(range.len());
            self.memory.write(range.start, piece);
            data = rest;
        }
    }
}

struct Span {
    block: Id,
    at: usize,
    len: usize,
}
