//! The owner of a C stream: opening and closing.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use libc::FILE;
use vm::{Lua, Userdata};

use super::closer::Origin;
use super::process::Exit;
use super::{Error, Result, Stream, c_string, check, platform};

/// How a file ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closed {
    /// An ordinary file.
    File,
    /// A pipe, whose command has finished.
    Command(Exit),
    /// Standard streams stay open, and so do those that only C code can close.
    Refused,
}

/// A C stream, closed on drop unless it is a standard one.
///
/// It starts as `luaL_Stream` does, so that C modules can take it. Invariant: `stream` is an open stream, unless it
/// or `closer` is zero.
#[derive(Debug)]
#[repr(C)]
pub struct File {
    stream: Cell<*mut FILE>,
    closer: Cell<usize>,
    /// How many `Stream`s borrow this file, which cannot close under them.
    borrows: Cell<usize>,
}

impl File {
    #[inline]
    fn new(stream: *mut FILE, origin: Origin) -> Self {
        Self { stream: Cell::new(stream), closer: Cell::new(origin.closer()), borrows: Cell::new(0) }
    }

    fn opened(stream: *mut FILE, origin: Origin) -> Result<Self> {
        if stream.is_null() { Err(Error::last()) } else { Ok(Self::new(stream, origin)) }
    }

    /// Standard input.
    pub fn stdin() -> Self {
        Self::new(platform::standard_stream(0), Origin::Standard)
    }

    /// Standard output.
    #[inline]
    pub fn stdout() -> Self {
        Self::new(platform::standard_stream(1), Origin::Standard)
    }

    /// Standard error.
    pub fn stderr() -> Self {
        Self::new(platform::standard_stream(2), Origin::Standard)
    }

    /// Opens a file in one of `fopen`'s modes.
    pub fn open(path: &[u8], mode: &[u8]) -> Result<Self> {
        let (path, mode) = (c_string(path), c_string(mode));
        // SAFETY: both arguments are C strings.
        Self::opened(unsafe { platform::fopen(path.as_ptr(), mode.as_ptr()) }, Origin::Path)
    }

    /// A file without a name, which goes when it is closed.
    pub fn temporary() -> Result<Self> {
        // SAFETY: the call has no preconditions.
        Self::opened(unsafe { platform::tmpfile() }, Origin::Path)
    }

    /// A pipe from or to a shell command. All streams are flushed first, so that it sees what was written.
    pub fn command(command: &[u8], mode: &[u8]) -> Result<Self> {
        let (command, mode) = (c_string(command), c_string(mode));
        // SAFETY: null asks `fflush` for every stream, and the arguments of `popen` are C strings.
        let stream = unsafe {
            libc::fflush(ptr::null_mut());
            platform::popen(command.as_ptr(), mode.as_ptr())
        };
        Self::opened(stream, Origin::Command)
    }

    /// The file as Lua code and C code share it.
    #[inline]
    pub fn shared(&self) -> SharedFile<'_> {
        SharedFile { stream: &self.stream, closer: &self.closer, borrows: &self.borrows }
    }

    /// Takes the stream for a run of operations; `None` once the file is closed.
    #[inline]
    pub fn lock(&self) -> Option<Stream<'_>> {
        self.shared().lock()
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
}

impl Drop for File {
    #[inline]
    fn drop(&mut self) {
        // Nobody is left to hear of a failure.
        let _ = self.shared().close();
    }
}

/// A `File`, or a userdata that C code has made to be one. It keeps the same invariant.
#[derive(Clone, Copy, Debug)]
pub struct SharedFile<'a> {
    stream: &'a Cell<*mut FILE>,
    closer: &'a Cell<usize>,
    borrows: &'a Cell<usize>,
}

/// The fields that a state's foreign files have no room for.
#[derive(Default)]
struct SpareFields {
    closer: Cell<usize>,
    borrows: Cell<usize>,
}

impl<'a> SharedFile<'a> {
    /// The file in a userdata that C code has made, and has given the metatable of files.
    pub(crate) fn foreign(lua: &'a Lua, userdata: Userdata<'a>) -> Option<Self> {
        let (has_closer, spare) = (lua.rules().abi.streams_have_closer, lua.extension::<SpareFields>());
        let (start, size) = userdata.foreign_bytes()?;
        if size < size_of::<usize>() * (1 + usize::from(has_closer)) {
            return None;
        }
        spare.closer.set(Origin::Path.closer());
        // SAFETY: the userdata has room for these words, and its maker says by the metatable what they are.
        let (stream, closer) = unsafe {
            (&*start.cast(), if has_closer { &*start.cast::<Cell<usize>>().add(1) } else { &spare.closer })
        };
        Some(Self { stream, closer, borrows: &spare.borrows })
    }

    /// Whether it has ended.
    #[inline]
    pub fn is_closed(self) -> bool {
        self.closer.get() == 0 || self.stream.get().is_null()
    }

    /// The address of the `FILE`, for display.
    pub fn address(self) -> usize {
        self.stream.get().addr()
    }

    /// Takes the stream for a run of operations; `None` once the file is closed.
    #[inline]
    pub fn lock(self) -> Option<Stream<'a>> {
        let stream = NonNull::new(self.stream.get()).filter(|_| self.closer.get() != 0)?;
        // SAFETY: the stream is open, and `close` respects `borrows`.
        Some(unsafe { Stream::lock(stream, self.borrows) })
    }

    /// If a C function is to close the file: marks it as closed, and gives the address of that function.
    pub(crate) fn take_foreign_closer(self) -> Option<usize> {
        (!self.is_closed() && Origin::of(self.closer.get()).is_none()).then(|| self.closer.replace(0))
    }

    /// Gives back one of our own closers, which C code has taken in order to call it.
    pub(crate) fn restore_closer(self, closer: usize) {
        self.closer.set(closer);
    }

    /// Closes the file, even if the result is an error.
    #[inline]
    pub fn close(self) -> Result<Closed> {
        match Origin::of(self.closer.get()) {
            _ if self.is_closed() => Err(Error(libc::EBADF)),
            Some(Origin::Standard) | None => Ok(Closed::Refused),
            Some(origin) => self.release(origin),
        }
    }

    fn release(self, origin: Origin) -> Result<Closed> {
        if self.borrows.get() > 0 {
            return Err(Error(libc::EBUSY));
        }
        let stream = self.stream.replace(ptr::null_mut());
        self.closer.set(0);
        if origin == Origin::Command {
            // SAFETY: the stream came from `popen`, and its last pointer is gone.
            Exit::from_status(unsafe { platform::pclose(stream) }).map(Closed::Command)
        } else {
            // SAFETY: the stream is open, and its last pointer is gone.
            check(unsafe { libc::fclose(stream) }).map(|()| Closed::File)
        }
    }
}
