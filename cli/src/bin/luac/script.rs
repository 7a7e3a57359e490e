//! An input file of `luac`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};

use frontends::{Chunk, LoadOptions, ReadFailed, Reader, ScriptStart, binary_version, script_start};
use semantics::{LuaVersion, Rules};

use crate::Failure;
use crate::options::STANDARD_STREAM;

const PIECE_SIZE: u64 = 64 << 10;

pub struct Script {
    /// `@` and the path, or `=stdin`.
    chunk_name: Vec<u8>,
    stream: Box<dyn Read>,
    /// What has been read but not handed on.
    head: Vec<u8>,
    has_ended: bool,
    failure: Option<Failure>,
}

impl Script {
    pub fn open(path: &OsStr) -> Result<Self, Failure> {
        let name = path.as_encoded_bytes();
        let (chunk_name, stream): (_, Box<dyn Read>) = if path == STANDARD_STREAM {
            (b"=stdin".into(), Box::new(io::stdin()))
        } else {
            let file = File::open(path).map_err(|error| Failure::cannot("open", name, &error))?;
            ([b"@", name].concat(), Box::new(file))
        };
        Ok(Self { chunk_name, stream, head: Vec::new(), has_ended: false, failure: None })
    }

    fn read_piece(&mut self, into: &mut Vec<u8>, size: u64) -> Result<(), Failure> {
        into.reserve(PIECE_SIZE as usize);
        let count = self.stream.by_ref().take(size).read_to_end(into);
        let count = count.map_err(|error| Failure::cannot("read", &self.chunk_name[1..], &error))?;
        self.has_ended = (count as u64) < size;
        Ok(())
    }

    /// Reads until the start of the chunk is in `head`, and says where.
    fn start(&mut self, rules: &Rules) -> Result<usize, Failure> {
        loop {
            match script_start(&self.head, self.has_ended, rules) {
                ScriptStart::At(offset) => return Ok(offset),
                ScriptStart::Utf16 => {
                    return Err(Failure(
                        [&self.chunk_name[1..], b": ", ScriptStart::UTF16_MESSAGE.as_bytes()].concat(),
                    ));
                }
                ScriptStart::NeedsMore => {
                    let mut head = std::mem::take(&mut self.head);
                    let size = PIECE_SIZE.max(head.len() as u64);
                    self.read_piece(&mut head, size)?;
                    self.head = head;
                }
            }
        }
    }

    /// The version that compiled the file, if it is a binary chunk.
    pub fn version(&mut self) -> Result<Option<LuaVersion>, Failure> {
        let start = self.start(&Rules::new(LuaVersion::default(), false))?;
        Ok(binary_version(&self.head[start..]))
    }

    pub fn load(mut self, rules: &Rules) -> Result<Chunk, Failure> {
        let start = self.start(rules)?;
        self.head.drain(..start);
        let chunk_name = self.chunk_name.clone();
        // The reference loads from inside one protected call, which counts towards the limit of nesting.
        let loaded =
            frontends::load(&mut self, &LoadOptions { depth: 1, ..LoadOptions::new(rules, &chunk_name) });
        loaded.map_err(|error| self.failure.unwrap_or_else(|| error.into()))
    }
}

impl Reader for Script {
    fn read(&mut self, into: &mut Vec<u8>) -> Result<bool, ReadFailed> {
        if !self.head.is_empty() || self.has_ended {
            into.append(&mut self.head);
        } else if let Err(failure) = self.read_piece(into, PIECE_SIZE) {
            self.failure = Some(failure);
            return Err(ReadFailed);
        }
        Ok(!self.has_ended)
    }
}
