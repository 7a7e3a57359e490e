//! Rules of the `io` and `os` libraries.

rules! {
    /// Rules of the `io` and `os` libraries.
    SystemRules {
        /// `file:write` returns the file rather than `true`.
        write_returns_file: bool = [false, true, true, true, true];
    }
}
