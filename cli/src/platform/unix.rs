//! Linux, macOS and their kin.

use std::ffi::c_int;

extern "C" fn handle_interrupt(_: c_int) {
    if let Some(action) = super::ON_INTERRUPT.get() {
        action();
    }
}

fn set_action(signal: c_int, handler: libc::sighandler_t, flags: c_int) {
    // SAFETY: zeroes are a valid `sigaction`, and the handler is the default or `handle_interrupt`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = flags;
        libc::sigaction(signal, &raw const action, std::ptr::null_mut());
    }
}

pub fn catch_interrupt(break_reads: bool) {
    let restart = if break_reads { 0 } else { libc::SA_RESTART };
    let handler = handle_interrupt as *const () as libc::sighandler_t;
    set_action(libc::SIGINT, handler, libc::SA_RESETHAND | restart);
}

pub fn release_interrupt() {
    set_action(libc::SIGINT, libc::SIG_DFL, 0);
}

/// Ends the process as an uncaught Ctrl-C does.
pub fn die_of_interrupt() {
    release_interrupt();
    // SAFETY: the call has no preconditions.
    unsafe { libc::raise(libc::SIGINT) };
}

/// Makes a write to a closed pipe end the process quietly, which Rust's start-up turns off.
pub fn die_on_closed_pipe() {
    set_action(libc::SIGPIPE, libc::SIG_DFL, 0);
}

pub fn stack_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &raw mut limit) };
    limit.rlim_cur.try_into().unwrap_or(usize::MAX)
}

/// Standard output, for text with the system's own line ends.
pub fn text_output() -> impl std::io::Write {
    std::io::stdout().lock()
}
