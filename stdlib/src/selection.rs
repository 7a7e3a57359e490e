//! Which libraries a state gets, and what a sandbox keeps of them.

bitflags::bitflags! {
    /// A set of standard libraries. A state gets those of them that its version has.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Libraries: u16 {
        /// `print`, `pairs`, `load` and the other global functions.
        const BASIC = 1;
        /// `package` and `require`.
        const PACKAGE = 1 << 1;
        /// `coroutine`.
        const COROUTINE = 1 << 2;
        /// `io`.
        const IO = 1 << 3;
        /// `os`.
        const OS = 1 << 4;
        /// `table`.
        const TABLE = 1 << 5;
        /// `string`, and the methods of strings.
        const STRING = 1 << 6;
        /// `bit32`.
        const BIT32 = 1 << 7;
        /// `math`.
        const MATH = 1 << 8;
        /// `utf8`.
        const UTF8 = 1 << 9;
        /// `debug`.
        const DEBUG = 1 << 10;
    }
}

impl Default for Libraries {
    fn default() -> Self {
        Self::all()
    }
}

/// Whether a sandbox has the function that the manual calls `path`. What is not named here stays out.
pub(crate) fn is_safe(path: &str) -> bool {
    const GLOBALS: &[&str] = &[
        "assert",
        "collectgarbage",
        "error",
        "gcinfo",
        "getfenv",
        "getmetatable",
        "ipairs",
        "load",
        "loadstring",
        "module",
        "newproxy",
        "next",
        "pairs",
        "pcall",
        "print",
        "rawequal",
        "rawget",
        "rawlen",
        "rawset",
        "require",
        "select",
        "setfenv",
        "setmetatable",
        "tonumber",
        "tostring",
        "type",
        "unpack",
        "warn",
        "xpcall",
    ];
    match path.split_once('.') {
        None => GLOBALS.contains(&path),
        Some(("bit32" | "coroutine" | "math" | "table" | "utf8", _)) => true,
        Some(("string", name)) => name != "dump",
        Some(("os", name)) => matches!(name, "clock" | "date" | "difftime" | "time"),
        _ => matches!(path, "debug.traceback" | "package.seeall"),
    }
}
