//! Reading, writing and positioning a C stream.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::FILE;
use strum::EnumString;

use super::platform::{self, flockfile, funlockfile, getc_unlocked};
use super::{Error, Result, buffer, check};

/// The least by which a buffer grows for a read of unknown size.
const READ_STEP: usize = 4096;

static NEEDS_LOCKS: AtomicBool = AtomicBool::new(true);

/// Stops locking streams, which is a quarter of the cost of a short read or write.
///
/// # Safety
/// No [`Stream`] exists, and from now on no other thread uses C's streams.
pub unsafe fn stop_locking() {
    NEEDS_LOCKS.store(false, Relaxed);
}

/// Locks streams again, now that C code may start threads.
///
/// # Safety
/// No [`Stream`] exists that was made without a lock.
pub unsafe fn resume_locking() {
    NEEDS_LOCKS.store(true, Relaxed);
}

/// What an offset counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(i32)]
pub enum Whence {
    /// The start of the file.
    #[strum(serialize = "set")]
    Start = libc::SEEK_SET,
    /// The present position.
    #[strum(serialize = "cur")]
    Current = libc::SEEK_CUR,
    /// The end of the file.
    End = libc::SEEK_END,
}

/// When output goes to the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(i32)]
pub enum Buffering {
    /// At once.
    #[strum(serialize = "no")]
    None = libc::_IONBF,
    /// When the buffer is full.
    Full = libc::_IOFBF,
    /// At each newline.
    Line = libc::_IOLBF,
}

/// An open stream that this thread has locked once, so that each operation need not.
///
/// A read that fails looks like the end of the file: `read_error` tells them apart. Reads that append to a
/// vector return an error only when it cannot grow.
#[derive(Debug)]
pub struct Stream<'f> {
    stream: NonNull<FILE>,
    borrows: &'f Cell<usize>,
}

impl<'f> Stream<'f> {
    /// # Safety
    /// `stream` is open, and stays so while `borrows` is not zero.
    #[inline]
    pub(super) unsafe fn lock(stream: NonNull<FILE>, borrows: &'f Cell<usize>) -> Self {
        borrows.set(borrows.get() + 1);
        if NEEDS_LOCKS.load(Relaxed) {
            // SAFETY: the stream is open.
            unsafe { flockfile(stream.as_ptr()) };
        }
        Self { stream, borrows }
    }

    #[inline]
    fn raw(&self) -> *mut FILE {
        self.stream.as_ptr()
    }

    /// Writes all of `bytes`.
    #[inline]
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if self.write_some(bytes) == bytes.len() { Ok(()) } else { Err(Error::last()) }
    }

    /// Writes `bytes`, and says how many went. If not all did, `last_error` has the reason.
    #[inline]
    pub fn write_some(&self, bytes: &[u8]) -> usize {
        // SAFETY: the stream is open and locked, and the length is the slice's.
        unsafe {
            if buffer::append(self.raw(), bytes) {
                return bytes.len();
            }
            libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.raw())
        }
    }

    /// Why the operation just before this call failed.
    pub fn last_error(&self) -> Error {
        Error::last()
    }

    /// Hands buffered output to the system.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the stream is open.
        check(unsafe { libc::fflush(self.raw()) })
    }

    /// The next byte.
    #[inline]
    pub fn read_byte(&self) -> Option<u8> {
        // SAFETY: the stream is open and locked, and only a byte that is there is consumed.
        unsafe {
            if let Some(&byte) = buffer::unread(self.raw()).first() {
                buffer::consume(self.raw(), 1);
                return Some(byte);
            }
            u8::try_from(getc_unlocked(self.raw())).ok()
        }
    }

    /// The next byte, left unread.
    #[inline]
    pub fn peek(&self) -> Option<u8> {
        // SAFETY: the stream is open and locked.
        if let Some(&byte) = unsafe { buffer::unread(self.raw()) }.first() {
            return Some(byte);
        }
        let byte = self.read_byte()?;
        // SAFETY: the stream is open.
        unsafe { libc::ungetc(byte.into(), self.raw()) };
        Some(byte)
    }

    /// Copies the start of the input that is already buffered, leaving it unread.
    #[inline]
    pub fn peek_buffered<'b>(&self, into: &'b mut [u8]) -> &'b [u8] {
        // SAFETY: the stream is open and locked.
        let unread = unsafe { buffer::unread(self.raw()) };
        let count = unread.len().min(into.len());
        into[..count].copy_from_slice(&unread[..count]);
        &into[..count]
    }

    /// Drops up to `count` bytes of the input that is already buffered.
    #[inline]
    pub fn skip_buffered(&self, count: usize) {
        // SAFETY: the stream is open and locked, and only bytes that are there are consumed.
        unsafe { buffer::consume(self.raw(), count.min(buffer::unread(self.raw()).len())) }
    }

    /// Appends the rest of the line, with its newline if it has one. Fails once `into` is longer than `most`.
    pub fn read_line(&self, into: &mut Vec<u8>, most: usize) -> Result<()> {
        loop {
            if into.len() > most {
                return Err(Error::OUT_OF_MEMORY);
            }
            // SAFETY: the stream is open and locked, and the slice's last use is before the next call on it.
            let unread = unsafe { buffer::unread(self.raw()) };
            let newline = memchr::memchr(b'\n', unread);
            let count = newline.map_or(unread.len(), |at| at + 1);
            into.try_reserve(count + 1).map_err(|_| Error::OUT_OF_MEMORY)?;
            into.extend_from_slice(&unread[..count]);
            // SAFETY: the buffer holds that many bytes.
            unsafe { buffer::consume(self.raw(), count) };
            if newline.is_some() {
                return Ok(());
            }
            let Some(byte) = self.read_byte() else { return Ok(()) };
            into.push(byte);
            if byte == b'\n' {
                return Ok(());
            }
        }
    }

    /// Appends `limit` bytes, or as many as come before the end, and says how many.
    pub fn read(&self, into: &mut Vec<u8>, limit: usize) -> Result<usize> {
        let mut total = 0;
        while total < limit {
            let wanted = (limit - total).min(total.max(READ_STEP));
            into.try_reserve(wanted).map_err(|_| Error::OUT_OF_MEMORY)?;
            // SAFETY: the stream is open; `fread` fills the first `count` of the `wanted` spare bytes.
            let count = unsafe {
                let count = libc::fread(into.spare_capacity_mut().as_mut_ptr().cast(), 1, wanted, self.raw());
                into.set_len(into.len() + count);
                count
            };
            total += count;
            if count < wanted {
                break;
            }
        }
        Ok(total)
    }

    /// Reads a number as `fscanf` does.
    pub fn scan_float(&self) -> Option<f64> {
        let mut number = 0f64;
        // SAFETY: the stream is open, and the format takes one pointer to a double.
        (unsafe { libc::fscanf(self.raw(), c"%lf".as_ptr(), &raw mut number) } == 1).then_some(number)
    }

    /// Forgets an earlier end of file or failure.
    #[inline]
    pub fn clear_error(&self) {
        // SAFETY: the stream is open.
        unsafe { platform::clearerr(self.raw()) }
    }

    /// Fails if an operation has since `clear_error`. Ask before other calls can change `errno`.
    #[inline]
    pub fn read_error(&self) -> Result<()> {
        // SAFETY: the stream is open.
        check(unsafe { libc::ferror(self.raw()) })
    }

    /// Moves, and gives the new position.
    pub fn seek(&self, whence: Whence, offset: i64) -> Result<i64> {
        // SAFETY: the stream is open.
        unsafe {
            check(platform::fseek(self.raw(), offset, whence as c_int))?;
            Ok(if whence as c_int == libc::SEEK_SET { offset } else { platform::ftell(self.raw()) })
        }
    }

    /// Sets when output goes to the system.
    pub fn set_buffering(&self, buffering: Buffering, size: usize) -> Result<()> {
        // SAFETY: the stream is open, and null lets the C library own the buffer.
        check(unsafe { platform::setvbuf(self.raw(), ptr::null_mut(), buffering as c_int, size) })
    }
}

impl Drop for Stream<'_> {
    #[inline]
    fn drop(&mut self) {
        if NEEDS_LOCKS.load(Relaxed) {
            // SAFETY: the stream is open, and `lock` locked it on this thread.
            unsafe { funlockfile(self.raw()) };
        }
        self.borrows.set(self.borrows.get() - 1);
    }
}
