//! Breakpoints, and which chunks come from their files.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use frontends::{LoadError, LoadOptions, ScriptStart};
use semantics::Rules;

use crate::{Breakpoint, Error, Result};

/// A script can make up any number of chunk names.
const MAX_KNOWN_CHUNKS: usize = 10_000;

#[derive(Default)]
pub struct Breakpoints {
    /// By canonical path, with the path that the user knows the file by.
    files: HashMap<PathBuf, (PathBuf, Vec<Breakpoint>)>,
    /// By name. A file is looked for when its code first runs, since the program may change its directory later.
    chunks: HashMap<Vec<u8>, Option<ChunkFile>>,
}

struct ChunkFile {
    absolute: PathBuf,
    canonical: PathBuf,
}

impl Breakpoints {
    pub fn set(&mut self, file: PathBuf, breakpoints: Vec<Breakpoint>) {
        self.files.insert(file.canonicalize().unwrap_or_else(|_| file.clone()), (file, breakpoints));
    }

    /// A quick test, for steps that pass many lines.
    pub fn any_file_has(&self, line: u32) -> bool {
        self.files.values().flat_map(|(_, breakpoints)| breakpoints).any(|breakpoint| breakpoint.line == line)
    }

    pub fn in_chunk(&mut self, name: &[u8]) -> &[Breakpoint] {
        let known = file_of(&mut self.chunks, name).and_then(|file| self.files.get(&file.canonical));
        known.map_or(&[], |(_, breakpoints)| breakpoints)
    }

    /// The path to show for a chunk.
    pub fn path_of(&mut self, name: &[u8]) -> Option<&Path> {
        let file = file_of(&mut self.chunks, name)?;
        Some(self.files.get(&file.canonical).map_or(&file.absolute, |(path, _)| path))
    }
}

fn file_of<'a>(chunks: &'a mut HashMap<Vec<u8>, Option<ChunkFile>>, name: &[u8]) -> Option<&'a ChunkFile> {
    let path = Path::new(OsStr::from_bytes(name.strip_prefix(b"@")?));
    if !chunks.contains_key(name) {
        if chunks.len() >= MAX_KNOWN_CHUNKS {
            chunks.clear();
        }
        let paths = path::absolute(path).ok().zip(path.canonicalize().ok());
        chunks.insert(name.into(), paths.map(|(absolute, canonical)| ChunkFile { absolute, canonical }));
    }
    chunks[name].as_ref()
}

/// For each breakpoint, the first line from its own on that has code.
pub fn resolve(file: &Path, breakpoints: &[Breakpoint], rules: &Rules) -> Vec<Result<u32>> {
    let lines = lines_with_code(file, rules);
    let place = |breakpoint: &Breakpoint| {
        let next = lines.as_ref().map_err(Error::clone)?.range(breakpoint.line..).next();
        next.copied().ok_or_else(|| "there is no code on this line or after it".into())
    };
    breakpoints.iter().map(place).collect()
}

fn lines_with_code(file: &Path, rules: &Rules) -> Result<BTreeSet<u32>> {
    if !file.is_file() {
        return Err(Error(format!("there is no file {}", file.display())));
    }
    let text = std::fs::read(file)?;
    let ScriptStart::At(start) = frontends::script_start(&text, true, rules) else {
        return Err(ScriptStart::UTF16_MESSAGE.into());
    };
    let name = [b"@", file.as_os_str().as_bytes()].concat();
    match frontends::load(&mut &text[start..], &LoadOptions::new(rules, &name)) {
        Ok(chunk) => Ok(chunk.protos.iter().flat_map(|proto| chunk.active_lines(proto)).collect()),
        Err(LoadError::Syntax(message) | LoadError::Runtime(message)) => {
            Err(Error(String::from_utf8_lossy(&message).into()))
        }
        Err(LoadError::Memory | LoadError::Read) => Err("not enough memory".into()),
    }
}
