//! Signals and the native stack.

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

pub use native::{die_of_interrupt, die_on_closed_pipe};

cfg_if::cfg_if! {
    if #[cfg(unix)] {
        mod native {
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
        }
    } else {
        mod native {
            pub fn catch_interrupt(_: bool) {}

            pub fn release_interrupt() {}

            /// Ends the process as an uncaught Ctrl-C does.
            pub fn die_of_interrupt() {
                std::process::exit(130);
            }

            /// There is no signal for a closed pipe here.
            pub fn die_on_closed_pipe() {}

            pub fn stack_limit() -> usize {
                0
            }
        }
    }
}
