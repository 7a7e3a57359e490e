//! The owner of a C stream: opening and closing.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use libc::FILE;

use super::process::Exit;
use super::{Error, Result, Stream, c_string, check};

mod standard {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdinp")]
        pub static mut stdin: *mut libc::FILE;
        #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
        pub static mut stdout: *mut libc::FILE;
        #[cfg_attr(target_vendor = "apple", link_name = "__stderrp")]
        pub static mut stderr: *mut libc::FILE;
    }
}

/// Where a stream came from, which decides how it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
enum Origin {
    Closed = 0,
    Standard,
    Path,
    Command,
}

/// How a file ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closed {
    /// An ordinary file.
    File,
    /// A pipe, whose command has finished.
    Command(Exit),
    /// Standard streams stay open.
    Refused,
}

/// A C stream, closed on drop unless it is a standard one.
///
/// It starts as `luaL_Stream` does, so that C modules can take it: the `FILE*`, then a word that is zero once
/// the file is closed. Invariant: `stream` is an open stream, or null when `origin` is `Closed`.
#[derive(Debug)]
#[repr(C)]
pub struct File {
    stream: Cell<*mut FILE>,
    origin: Cell<Origin>,
    /// How many `Stream`s borrow this file, which cannot close under them.
    borrows: Cell<usize>,
}

impl File {
    #[inline]
    fn new(stream: *mut FILE, origin: Origin) -> Self {
        Self { stream: Cell::new(stream), origin: Cell::new(origin), borrows: Cell::new(0) }
    }

    fn opened(stream: *mut FILE, origin: Origin) -> Result<Self> {
        if stream.is_null() { Err(Error::last()) } else { Ok(Self::new(stream, origin)) }
    }

    /// Standard input.
    pub fn stdin() -> Self {
        // SAFETY: the C library sets the variable before `main`.
        Self::new(unsafe { standard::stdin }, Origin::Standard)
    }

    /// Standard output.
    #[inline]
    pub fn stdout() -> Self {
        // SAFETY: the C library sets the variable before `main`.
        Self::new(unsafe { standard::stdout }, Origin::Standard)
    }

    /// Standard error.
    pub fn stderr() -> Self {
        // SAFETY: the C library sets the variable before `main`.
        Self::new(unsafe { standard::stderr }, Origin::Standard)
    }

    /// Opens a file in one of `fopen`'s modes.
    pub fn open(path: &[u8], mode: &[u8]) -> Result<Self> {
        let (path, mode) = (c_string(path), c_string(mode));
        // SAFETY: both arguments are C strings.
        Self::opened(unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) }, Origin::Path)
    }

    /// A file without a name, which goes when it is closed.
    pub fn temporary() -> Result<Self> {
        // SAFETY: the call has no preconditions.
        Self::opened(unsafe { libc::tmpfile() }, Origin::Path)
    }

    /// A pipe from or to a shell command. All streams are flushed first, so that it sees what was written.
    pub fn command(command: &[u8], mode: &[u8]) -> Result<Self> {
        let (command, mode) = (c_string(command), c_string(mode));
        // SAFETY: null asks `fflush` for every stream, and the arguments of `popen` are C strings.
        let stream = unsafe {
            libc::fflush(ptr::null_mut());
            libc::popen(command.as_ptr(), mode.as_ptr())
        };
        Self::opened(stream, Origin::Command)
    }

    /// Whether `close` has ended it.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.origin.get() == Origin::Closed
    }

    /// The address of the `FILE`, for display.
    pub fn address(&self) -> usize {
        self.stream.get().addr()
    }

    /// Takes the stream for a run of operations; `None` once the file is closed.
    #[inline]
    pub fn lock(&self) -> Option<Stream<'_>> {
        let stream = NonNull::new(self.stream.get())?;
        // SAFETY: the stream is open, and `close` respects `borrows`.
        Some(unsafe { Stream::lock(stream, &self.borrows) })
    }

    /// Writes the pieces one after another.
    #[inline]
    pub fn write_all(&self, pieces: &[&[u8]]) -> Result<()> {
        let stream = self.lock().ok_or(Error(libc::EBADF))?;
        pieces.iter().try_for_each(|piece| stream.write(piece))
    }

    /// Hands buffered output to the system.
    pub fn flush(&self) -> Result<()> {
        self.lock().ok_or(Error(libc::EBADF))?.flush()
    }

    /// Closes the file, even if the result is an error.
    #[inline]
    pub fn close(&self) -> Result<Closed> {
        match self.origin.get() {
            Origin::Standard => Ok(Closed::Refused),
            Origin::Closed => Err(Error(libc::EBADF)),
            Origin::Path | Origin::Command => self.release(),
        }
    }

    fn release(&self) -> Result<Closed> {
        if self.borrows.get() > 0 {
            return Err(Error(libc::EBUSY));
        }
        let stream = self.stream.replace(ptr::null_mut());
        if self.origin.replace(Origin::Closed) == Origin::Command {
            // SAFETY: the stream came from `popen`, and its last pointer is gone.
            Exit::from_status(unsafe { libc::pclose(stream) }).map(Closed::Command)
        } else {
            // SAFETY: the stream is open, and its last pointer is gone.
            check(unsafe { libc::fclose(stream) }).map(|()| Closed::File)
        }
    }
}

impl Drop for File {
    #[inline]
    fn drop(&mut self) {
        // Nobody is left to hear of a failure.
        let _ = self.close();
    }
}
