//! Ending on Ctrl-C and the like, but not in the middle of what would leave something behind.
//!
//! Such a signal always ends the process, as it would if it were not caught. It does so at once, or else when the last
//! [`Deferral`] is dropped.

use std::io;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

use crate::platform;

/// The handler writes the first and then reads the second, and `defer` does the reverse. So one sees the other.
static PENDING: AtomicI32 = AtomicI32::new(0);
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);

/// Makes deferrals count. A command calls it once, unless it handles these signals itself.
pub fn catch() -> io::Result<()> {
    let handler = |signal| {
        PENDING.store(signal, SeqCst);
        if DEFERRALS.load(SeqCst) == 0 {
            end_if_pending();
        }
    };
    // SAFETY: the handler uses only atomics, and a function that is made for signal handlers.
    unsafe { platform::catch_signals(handler) }
}

/// Whether a signal is waiting. Whoever holds a deferral for long asks this, and then cleans up.
pub fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

fn end_if_pending() {
    if let signal @ 1.. = PENDING.load(SeqCst) {
        platform::die_of(signal);
    }
}

/// While this lives, a signal waits.
#[must_use]
pub struct Deferral(());

/// Starts a deferral.
pub fn defer() -> Deferral {
    if DEFERRALS.fetch_add(1, SeqCst) == 0 {
        end_if_pending();
    }
    Deferral(())
}

impl Drop for Deferral {
    fn drop(&mut self) {
        if DEFERRALS.fetch_sub(1, SeqCst) == 1 {
            end_if_pending();
        }
    }
}
