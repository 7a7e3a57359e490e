//! The threads that serve all states of the process.
//!
//! Invariant: none of them takes a signal.

/// Starts a thread that takes no signals. C modules expect those on their own threads, or block them there.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    crate::platform::without_signals(|| std::thread::Builder::new().name(name.into()).spawn(work).map(drop))
}
