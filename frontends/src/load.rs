//! Turning a stream of text or binary code into a chunk.

use semantics::Rules;

/// A source of input for loading.
pub trait Reader {
    /// Appends the next piece to `into`. An empty piece, or `false`, ends the input; what was appended
    /// along with `false` still counts.
    fn read(&mut self, into: &mut Vec<u8>) -> Result<bool, ReadFailed>;
}

impl Reader for &[u8] {
    fn read(&mut self, into: &mut Vec<u8>) -> Result<bool, ReadFailed> {
        // Pieces keep the copy small and in the cache.
        let (piece, rest) = self.split_at(self.len().min(32 << 10));
        into.extend_from_slice(piece);
        *self = rest;
        Ok(!rest.is_empty())
    }
}

/// A [`Reader`] failed, and keeps the reason to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadFailed;

/// Why a chunk did not load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    /// A syntax error or a bad binary chunk, with the whole message.
    Syntax(Vec<u8>),
    /// A limit that the release reports as an ordinary error.
    Runtime(Vec<u8>),
    /// There was not enough memory.
    Memory,
    /// The reader failed.
    Read,
}

/// How to load a chunk.
#[derive(Clone, Copy, Debug)]
pub struct LoadOptions<'a> {
    /// The version's rules.
    pub rules: &'a Rules,
    /// The name for messages and debug information, such as `@file.lua`.
    pub chunk_name: &'a [u8],
    /// The kinds of chunk to accept: `b` for binary, `t` for text. `None` accepts both.
    pub mode: Option<&'a [u8]>,
    /// The C calls already nested, which count against the parser's depth.
    pub depth: u32,
    /// The decimal point of the current locale.
    pub decimal_point: u8,
}

impl<'a> LoadOptions<'a> {
    /// Options that accept any chunk, at depth 0 and in the C locale.
    pub fn new(rules: &'a Rules, chunk_name: &'a [u8]) -> Self {
        Self { rules, chunk_name, mode: None, depth: 0, decimal_point: b'.' }
    }
}
