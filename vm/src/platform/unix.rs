//! Linux, macOS and their kin.

use std::ops::Range;

/// Whether the process can start a thread.
pub const HAS_THREADS: bool = true;
/// How many calls may nest on the native stack, where its bounds do not tell.
pub const MAX_NESTED_CALLS: Option<u32> = None;

/// Runs `start` with all signals blocked, so that a thread which it starts takes none.
pub fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    // SAFETY: zeroes are a valid set of signals, and the caller's mask is put back.
    unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        let started = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut());
        started
    }
}

/// Has the thread that calls `fork` run `before`, and then one of the others in each process.
pub fn around_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are safe functions, which last as long as this code does.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// The addresses of this thread's stack; none if the system does not tell.
pub fn stack_bounds() -> Range<usize> {
    cfg_if::cfg_if! {
        if #[cfg(target_os = "linux")] {
            let (mut attributes, mut start, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
            // SAFETY: the attributes are read and destroyed only once the first call has filled them.
            unsafe {
                if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
                    libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size);
                    libc::pthread_attr_destroy(attributes.as_mut_ptr());
                }
            }
            start.addr()..start.addr() + size
        } else if #[cfg(target_vendor = "apple")] {
            // SAFETY: the thread is this one. The address is the high end of its stack.
            unsafe {
                let end = libc::pthread_get_stackaddr_np(libc::pthread_self()).addr();
                end - libc::pthread_get_stacksize_np(libc::pthread_self())..end
            }
        } else {
            0..0
        }
    }
}

/// Asks for huge pages, which spare a large heap most of its page faults and TLB misses.
pub fn prefer_huge_pages(_memory: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes no contents.
    unsafe {
        libc::madvise(_memory.start as *mut _, _memory.len(), libc::MADV_HUGEPAGE)
    };
}

/// Lets the system take back the memory at these addresses, which stay usable.
///
/// # Safety
/// The caller owns the range, and needs nothing that is in it.
pub unsafe fn discard(memory: Range<usize>) {
    const ADVICE: libc::c_int = if cfg!(target_os = "linux") { libc::MADV_DONTNEED } else { libc::MADV_FREE };
    // The system works in whole pages of its own, and those may be larger than the heap's.
    let page = rustix::param::page_size();
    let inner = memory.start.next_multiple_of(page)..memory.end / page * page;
    if !inner.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { libc::madvise(inner.start as *mut _, inner.len(), ADVICE) };
    }
}

/// Has the C library give back what has been freed. glibc keeps what lies below a block that is still in use.
pub fn trim_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call has no preconditions.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// How many more bytes the process may map; none if no limit says, or the system does not tell.
pub fn addresses_left() -> Option<usize> {
    cfg_if::cfg_if! {
        if #[cfg(target_os = "linux")] {
            use rustix::process::{Resource, getrlimit};
            // Each with its column in `statm`.
            let limits = [(getrlimit(Resource::As).current, 0), (getrlimit(Resource::Data).current, 5)];
            limits.iter().find(|(limit, _)| limit.is_some())?;
            let sizes = std::fs::read_to_string("/proc/self/statm").ok()?;
            let room = |(limit, column): (Option<u64>, usize)| {
                let pages: usize = sizes.split(' ').nth(column)?.parse().ok()?;
                Some(usize::try_from(limit?).ok()?.saturating_sub(pages * rustix::param::page_size()))
            };
            limits.into_iter().filter_map(room).min()
        } else {
            None
        }
    }
}

/// The address of this thread's `errno`.
pub fn errno_location() -> *mut i32 {
    cfg_if::cfg_if! {
        if #[cfg(target_vendor = "apple")] {
            use libc::__error as location;
        } else {
            use libc::__errno_location as location;
        }
    }
    // SAFETY: the call has no preconditions.
    unsafe { location() }
}
