//! Direct access to a stream's buffer, where the C library allows it.
//!
//! For every function here, the stream must be open and locked by this thread.

use libc::FILE;

cfg_if::cfg_if! {
    if #[cfg(all(target_os = "linux", target_env = "gnu"))] {
        /// The start of glibc's `FILE`. It is part of the ABI: `getc_unlocked` and `putc_unlocked` are macros
        /// that move these cursors as the functions below do.
        #[repr(C)]
        struct Cursors {
            flags: libc::c_int,
            read: *mut u8,
            read_end: *mut u8,
            read_base: *mut u8,
            write_base: *mut u8,
            write: *mut u8,
            write_end: *mut u8,
        }

        /// The input that is already buffered, valid until the next call on the stream.
        #[inline]
        pub unsafe fn unread<'a>(stream: *mut FILE) -> &'a [u8] {
            // SAFETY: the stream is open and locked, and the bytes between its read cursors are input.
            unsafe {
                let Cursors { read, read_end, .. } = *stream.cast();
                if read >= read_end {
                    return &[];
                }
                std::slice::from_raw_parts(read, read_end.offset_from_unsigned(read))
            }
        }

        /// Drops the first `count` bytes of `unread`, which must have that many.
        #[inline]
        pub unsafe fn consume(stream: *mut FILE, count: usize) {
            // SAFETY: the stream is open and locked, and the cursor stays in the buffer.
            unsafe {
                let cursors = stream.cast::<Cursors>();
                (*cursors).read = (*cursors).read.add(count);
            }
        }

        /// Buffers `bytes` if there is room. Streams that are not fully buffered never show any.
        #[inline]
        pub unsafe fn append(stream: *mut FILE, bytes: &[u8]) -> bool {
            // SAFETY: the stream is open and locked, and the bytes between its write cursors are free.
            unsafe {
                let cursors = stream.cast::<Cursors>();
                let Cursors { write, write_end, .. } = *cursors;
                if write_end.addr().saturating_sub(write.addr()) <= bytes.len() {
                    return false;
                }
                write.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                (*cursors).write = write.add(bytes.len());
                true
            }
        }
    } else {
        pub unsafe fn unread<'a>(_: *mut FILE) -> &'a [u8] {
            &[]
        }

        pub unsafe fn consume(_: *mut FILE, _: usize) {}

        pub unsafe fn append(_: *mut FILE, _: &[u8]) -> bool {
            false
        }
    }
}
