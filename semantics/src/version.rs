//! The five releases, and the dialects of the first.

use strum::{Display, EnumCount, EnumIter, EnumString, IntoStaticStr};

/// A release of Lua. It parses from, and displays as, `5.4`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumCount,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
pub enum LuaVersion {
    /// Lua 5.1.5.
    #[strum(serialize = "5.1")]
    V51,
    /// Lua 5.2.4.
    #[strum(serialize = "5.2")]
    V52,
    /// Lua 5.3.6.
    #[strum(serialize = "5.3")]
    V53,
    /// Lua 5.4.8.
    #[default]
    #[strum(serialize = "5.4")]
    V54,
    /// Lua 5.5.0.
    #[strum(serialize = "5.5")]
    V55,
}

impl LuaVersion {
    /// The reference release whose behaviour this version follows, such as `5.4.8`.
    pub const fn release(self) -> &'static str {
        ["5.1.5", "5.2.4", "5.3.6", "5.4.8", "5.5.0"][self as usize]
    }
}

/// A variant of Lua 5.1, with a column of its own among the rules. It parses from, and displays as, `wow`, `luajit` or
/// `luajit-5.2`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    /// That of World of Warcraft.
    Wow,
    /// LuaJIT 2.1, as it is built by default.
    LuaJit,
    /// LuaJIT 2.1 in its 5.2 mode, as OpenResty builds it.
    #[strum(serialize = "luajit-5.2")]
    LuaJit52,
}
