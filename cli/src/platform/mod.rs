//! Signals, the native stack and text output. Each system has a file that defines the same names.

use std::sync::OnceLock;

static ON_INTERRUPT: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// The native stack that running Lua code can count on.
const STACK_SIZE: usize = 4 << 20;

/// Chooses what the first Ctrl-C does while [`Interrupts`] are caught. Only the first choice counts.
///
/// # Safety
/// `action` must be safe to run in a signal handler.
pub unsafe fn on_interrupt(action: impl Fn() + Send + Sync + 'static) {
    ON_INTERRUPT.get_or_init(|| Box::new(action));
}

/// While this lives, one Ctrl-C runs the action given to [`on_interrupt`], and a second ends the process.
#[derive(Debug)]
pub struct Interrupts(());

impl Interrupts {
    /// Starts catching. With `break_reads`, Ctrl-C also fails a system call that is waiting.
    pub fn catch(break_reads: bool) -> Self {
        native::catch_interrupt(break_reads);
        Self(())
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        native::release_interrupt();
    }
}

/// Runs `body` with enough native stack: on this thread, unless `ulimit -s` has left it too little.
pub fn with_enough_stack<T: Send>(body: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    if native::stack_limit() >= STACK_SIZE {
        return Ok(body());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, body)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub use native::{die_of_interrupt, die_on_closed_pipe, text_output};

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(target_os = "wasi", path = "wasi.rs")]
mod native;
