//! Memory that a process shares with those that it forks.

use std::io;
use std::ptr::{self, NonNull};

/// Room for the lock, at the start of the mapping.
const LOCK_SIZE: usize = size_of::<libc::pthread_mutex_t>().next_multiple_of(64);

/// Zeroed bytes under a lock. The mapping lasts as long as the process.
pub struct SharedMemory {
    start: NonNull<u8>,
    len: usize,
}

impl SharedMemory {
    pub fn new(len: usize) -> io::Result<SharedMemory> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping overlaps nothing.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), LOCK_SIZE.saturating_add(len), access, kind, -1, 0) };
        let start = NonNull::new(start.cast::<u8>()).filter(|_| start != libc::MAP_FAILED);
        let memory = SharedMemory { start: start.ok_or_else(io::Error::last_os_error)?, len };
        // SAFETY: the attributes are initialised before use, and the mapping has room for the lock.
        unsafe {
            let mut attributes = std::mem::zeroed();
            libc::pthread_mutexattr_init(&raw mut attributes);
            libc::pthread_mutexattr_setpshared(&raw mut attributes, libc::PTHREAD_PROCESS_SHARED);
            libc::pthread_mutexattr_setrobust(&raw mut attributes, libc::PTHREAD_MUTEX_ROBUST);
            libc::pthread_mutex_init(memory.start.as_ptr().cast(), &raw const attributes);
        }
        Ok(memory)
    }

    /// Gives `work` the bytes. If a process died with the lock, and may have left them half changed, they are
    /// zeroed first.
    pub fn locked<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        let lock = self.start.as_ptr().cast();
        // SAFETY: the lock was initialised, and whoever holds it has the only reference to the bytes. A nested
        // call would wait for ever, rather than make a second.
        unsafe {
            let status = libc::pthread_mutex_lock(lock);
            assert!(matches!(status, 0 | libc::EOWNERDEAD), "a shared lock is broken");
            let bytes = std::slice::from_raw_parts_mut(self.start.as_ptr().add(LOCK_SIZE), self.len);
            if status == libc::EOWNERDEAD {
                bytes.fill(0);
                libc::pthread_mutex_consistent(lock);
            }
            let result = work(bytes);
            libc::pthread_mutex_unlock(lock);
            result
        }
    }
}
