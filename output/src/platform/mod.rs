//! What differs between systems. Each has a file that defines the same names, and `unix.rs` explains them.

cfg_if::cfg_if! {
    if #[cfg(unix)] {
        mod unix;
        pub use unix::*;
    } else if #[cfg(windows)] {
        mod windows;
        pub use windows::*;
    } else {
        mod wasi;
        pub use wasi::*;
    }
}

#[cfg(not(unix))]
mod without_modes;
#[cfg(not(unix))]
pub use without_modes::*;
