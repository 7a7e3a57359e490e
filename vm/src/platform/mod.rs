//! All that the VM asks of the operating system. Each system has a file that defines the same names.

cfg_if::cfg_if! {
    if #[cfg(unix)] {
        mod unix;
        mod unix_locale;
        pub use unix::*;
        pub use unix_locale::{LocaleObject, decimal_point, set_locale};
    } else if #[cfg(windows)] {
        mod windows;
        pub use windows::*;
    } else if #[cfg(target_os = "wasi")] {
        mod wasi;
        pub use wasi::*;
    } else {
        compile_error!("Moonphase needs Unix, Windows or WASI. For a browser, build for wasm32-wasip1.");
    }
}

#[cfg(not(unix))]
mod without_unix;
#[cfg(not(unix))]
pub use without_unix::*;

cfg_if::cfg_if! {
    if #[cfg(any(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")), all(windows, target_arch = "x86_64")))] {
        mod stack;
        pub use stack::Stack;
    } else {
        /// No further native stack can be made here.
        pub enum Stack {}

        impl Stack {
            pub const EXISTS: bool = false;

            pub fn new(_size: usize) -> Option<Stack> {
                None
            }

            pub fn end(&self) -> usize {
                match *self {}
            }

            pub fn run<T>(&mut self, _work: impl FnOnce() -> T) -> T {
                match *self {}
            }
        }
    }
}
