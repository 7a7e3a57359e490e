//! Turning a stream of text or binary code into a chunk.

use semantics::Rules;

use crate::input::Input;
use crate::strings::until_nul;
use crate::{Chunk, binary, codegen};

/// A source of input for loading.
pub trait Reader {
    /// Appends the next piece to `into`. An empty piece, or `false`, ends the input; what was appended
    /// along with `false` still counts.
    fn read(&mut self, into: &mut Vec<u8>) -> Result<bool, ReadFailed>;

    /// Hears now and then how many more tokens have been compiled, and about how much memory the load holds.
    /// Failing ends it.
    fn account(&mut self, _tokens: usize, _bytes_held: usize) -> Result<(), ReadFailed> {
        Ok(())
    }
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
}

impl<'a> LoadOptions<'a> {
    /// Options that accept any chunk, at depth 0.
    pub fn new(rules: &'a Rules, chunk_name: &'a [u8]) -> Self {
        Self { rules, chunk_name, mode: None, depth: 0 }
    }
}

/// Compiles source text, or reads and verifies a binary chunk.
pub fn load(reader: &mut dyn Reader, options: &LoadOptions) -> Result<Chunk, LoadError> {
    let options = LoadOptions { chunk_name: until_nul(options.chunk_name), ..*options };
    let mut input = Input::new(reader);
    let is_binary = input.peek() == Some(binary::SIGNATURE[0]);
    if input.peek().is_none() && options.rules.syntax.rereads_empty_input {
        input.reopen();
    }
    if input.peek() == Some(b'#') && options.rules.syntax.any_chunk_skips_hash_line {
        input.pass_until(false, |bytes| memchr::memchr2(b'\n', b'\r', bytes));
    }
    let kind: &[u8] = if is_binary { b"binary" } else { b"text" };
    let outcome = match options.mode.map(until_nul) {
        Some(mode) if !mode.contains(&kind[0]) && !options.rules.syntax.mode_error_has_details => {
            Err(LoadError::Syntax(b"attempt to load chunk with wrong mode".into()))
        }
        Some(mode) if !mode.contains(&kind[0]) => {
            Err(LoadError::Syntax([b"attempt to load a ", kind, b" chunk (mode is '", mode, b"')"].concat()))
        }
        _ if is_binary => binary::undump(&mut input, &options),
        _ => codegen::compile(&mut input, &options),
    };
    input.failure.map_or(outcome, Err)
}
