//! The few operations on processes and files that differ between systems.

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
