//! Rules of the `lua` command.

rules! {
    /// Rules of the `lua` command.
    CommandRules {
        /// The `-v` line goes to standard error.
        version_on_stderr: bool = [true, false, false, false, false];
    }
}
