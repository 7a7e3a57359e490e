//! The threads that serve all states of the process.
//!
//! Invariant: none of them takes a signal.

/// Starts a thread that takes no signals. C modules expect those on their own threads, or block them there.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let start = || std::thread::Builder::new().name(name.into()).spawn(work).map(drop);
    cfg_if::cfg_if! {
        if #[cfg(unix)] {
            // SAFETY: zeroes are a valid set of signals, and the caller's mask is put back.
            unsafe {
                let (mut all, mut before) = std::mem::zeroed();
                libc::sigfillset(&raw mut all);
                libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
                let started = start();
                libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut());
                started
            }
        } else {
            start()
        }
    }
}

/// Has the thread that calls `fork` run `before`, and then one of the others in each process.
pub(crate) fn around_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    cfg_if::cfg_if! {
        if #[cfg(unix)] {
            // SAFETY: the handlers are safe functions, which last as long as this code does.
            unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        } else {
            let _ = (before, in_parent, in_child);
        }
    }
}
