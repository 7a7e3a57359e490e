//! A program that `moonphase build` has appended to a copy of `lua`.
//!
//! That copy has the program's place written into [`PLACE`], so a plain `lua` never looks at its own file.

use std::fs::File;
use std::hint::black_box;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

/// What the executable runs. Only the `lua` that it is appended to reads it, so its format is not fixed.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Bundle<'a> {
    /// Options of `lua`.
    #[serde(borrow)]
    pub options: Vec<&'a str>,
    /// The binary chunk of the script.
    pub script: &'a [u8],
    /// The modules that it holds.
    pub modules: Vec<Module<'a>>,
}

/// Its name, the name of its file, and its binary chunk.
pub type Module<'a> = (&'a str, &'a str, &'a [u8]);

const MARK: [u8; 16] = *b"\xffMoonphase app\xfe\0";

#[repr(C)]
struct Place {
    mark: [u8; 16],
    /// Where the bundle starts in the file; 0 if there is none.
    offset: AtomicU64,
}

static PLACE: Place = Place { mark: MARK, offset: AtomicU64::new(0) };

impl Bundle<'static> {
    /// The bundle in the running executable.
    pub fn own() -> io::Result<Option<Self>> {
        // The compiler must not conclude that a value which no code changes is still 0.
        let offset = black_box(&PLACE).offset.load(Ordering::Relaxed);
        if offset == 0 {
            return Ok(None);
        }
        let (mut file, mut bytes) = (File::open(std::env::current_exe()?)?, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.read_to_end(&mut bytes)?;
        let damaged = |_| io::Error::other("the file is damaged, or has been through 'strip'");
        postcard::from_bytes(bytes.leak()).map(Some).map_err(damaged)
    }
}

/// The offset that an executable has in its [`PLACE`].
fn offset_in(executable: &[u8]) -> Option<usize> {
    /// Other programs may have the mark as a constant, before any bytes.
    const MAX_OFFSET: usize = 1 << 30;
    memchr::memmem::find_iter(executable, &MARK).find_map(|at| {
        let offset = u64::from_ne_bytes(*executable[at + MARK.len()..].first_chunk()?) as usize;
        (offset == 0 || (at..MAX_OFFSET).contains(&offset)).then_some(offset)
    })
}

/// Whether these are the bytes of an executable that `moonphase build` has made.
pub fn is_built(executable: &[u8]) -> bool {
    offset_in(executable).is_some_and(|offset| offset != 0)
}

impl Bundle<'_> {
    /// The bytes of the executable `lua`, made to run this.
    pub fn appended_to(&self, mut lua: Vec<u8>) -> io::Result<Vec<u8>> {
        let unused_place = [&MARK[..], &[0; 8]].concat();
        let found = memchr::memmem::find(&lua, &unused_place);
        let at = found.ok_or_else(|| io::Error::other("it is not Moonphase's lua"))? + MARK.len();
        let offset = (lua.len() as u64).to_ne_bytes();
        lua[at..at + offset.len()].copy_from_slice(&offset);
        postcard::to_extend(self, lua).map_err(io::Error::other)
    }
}
