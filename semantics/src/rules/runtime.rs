//! Rules of running code.

rules! {
    /// Rules of running code.
    RuntimeRules {
        /// `#t` on a table consults `__len`.
        table_len_metamethod: bool = [false, true, true, true, true];
    }
}
