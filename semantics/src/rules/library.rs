//! Rules of the basic, `coroutine`, `debug` and `package` libraries, and of argument checks.

/// Where messages look for the name of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameSearch {
    /// Only the call itself can name it.
    Nowhere,
    /// Among the globals and their fields.
    Globals,
    /// Among the loaded modules and their fields.
    LoadedModules,
}

use NameSearch::{Globals, LoadedModules, Nowhere};

rules! {
    /// Rules of the basic, `coroutine`, `debug` and `package` libraries, and of argument checks.
    LibraryRules {
        /// A float given for an integer argument is truncated, rather than refused unless it is whole.
        integer_arguments_truncate: bool = [true, true, false, false, false];
        /// Counts and table indices given to library functions are cut to a C `int`.
        narrow_integer_arguments: bool = [true, true, false, false, false];
        /// Argument errors and `tostring` use `__name`, and argument errors tell light userdata apart.
        detailed_type_names: bool = [false, false, true, true, true];
        /// Argument errors and `debug.getinfo` tell apart the arguments that `__call` metamethods add.
        reports_extra_arguments: bool = [false, false, false, false, true];
        /// Where messages look for the name of a function that its call does not name.
        function_name_search: NameSearch = [Nowhere, Globals, LoadedModules, LoadedModules, LoadedModules];
        /// A `__tostring` metamethod must return a string or a number.
        tostring_checks_result: bool = [false, false, true, true, true];
        /// `xpcall` passes its extra arguments to the function.
        xpcall_arguments: bool = [false, true, true, true, true];
    }
}
