//! What differs between C libraries. Each system has a file that defines the same names, and `unix.rs` explains them.
//!
//! The unsafe functions have the contracts of the C functions that they stand for.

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

#[cfg(not(windows))]
mod posix;
#[cfg(not(windows))]
pub use posix::*;

use semantics::Rules;

/// The default of a search path, whose two parts each version puts in its own order.
pub struct SearchPath {
    /// The templates of the system's folders.
    pub installed: String,
    /// Those of the current folder.
    pub current: &'static str,
}

fn version(rules: &Rules) -> &'static str {
    rules.version.into()
}
