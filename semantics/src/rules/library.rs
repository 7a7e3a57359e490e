//! Rules of the basic, `coroutine`, `debug` and `package` libraries, and of argument checks.

rules! {
    /// Rules of the basic, `coroutine`, `debug` and `package` libraries, and of argument checks.
    LibraryRules {
        /// `xpcall` passes its extra arguments to the function.
        xpcall_arguments: bool = [false, true, true, true, true];
    }
}
