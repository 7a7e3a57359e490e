//! Windows, whose C library turns Ctrl-C into a signal. It runs the handler once, on a thread of its own.

use std::ffi::c_int;
use std::io::{self, Write};

use stdlib::sys::{self, File};

extern "C" fn handle_interrupt(_: c_int) {
    if let Some(action) = super::ON_INTERRUPT.get() {
        action();
    }
}

pub fn catch_interrupt(_break_reads: bool) {
    // SAFETY: the handler has the type of one.
    unsafe { libc::signal(libc::SIGINT, handle_interrupt as *const () as libc::sighandler_t) };
}

pub fn release_interrupt() {
    // SAFETY: the call has no preconditions.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
}

/// Ends the process as an uncaught Ctrl-C does.
pub fn die_of_interrupt() {
    const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
    std::process::exit(STATUS_CONTROL_C_EXIT as i32);
}

/// There is no signal for a closed pipe here.
pub fn die_on_closed_pipe() {}

/// The build script has the linker reserve enough.
pub fn stack_limit() -> usize {
    usize::MAX
}

/// Standard output, for text with the system's own line ends.
pub fn text_output() -> impl Write {
    TextOutput(File::stdout())
}

struct TextOutput(File);

fn describe(error: sys::Error) -> io::Error {
    io::Error::other(String::from_utf8_lossy(&error.message()))
}

impl Write for TextOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(&[bytes]).map(|()| bytes.len()).map_err(describe)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(describe)
    }
}
