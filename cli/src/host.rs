//! The hosts that `--profile` names.

use semantics::{Dialect, Rules};

/// The option.
pub const OPTION: &str = "--profile";

/// A program with its own kind of Lua.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[cfg_attr(feature = "tools", derive(clap::ValueEnum))]
#[strum(serialize_all = "lowercase")]
pub enum Host {
    /// World of Warcraft.
    Wow,
    /// LuaJIT 2.1, as it is built by default.
    Luajit,
    /// LuaJIT 2.1 in its 5.2 mode.
    #[cfg_attr(feature = "tools", value(name = "luajit-5.2"))]
    #[strum(serialize = "luajit-5.2")]
    Luajit52,
    /// LuaJIT in that mode, with `ngx` and `cjson`.
    Openresty,
}

impl Host {
    /// The host of that name, or else a message.
    pub fn named(name: &[u8]) -> Result<Host, String> {
        let name = String::from_utf8_lossy(name);
        name.parse()
            .map_err(|_| format!("unknown profile '{name}' (expected wow, luajit, luajit-5.2 or openresty)"))
    }

    /// Its language.
    pub fn dialect(self) -> Dialect {
        match self {
            Host::Wow => Dialect::Wow,
            Host::Luajit => Dialect::LuaJit,
            Host::Luajit52 | Host::Openresty => Dialect::LuaJit52,
        }
    }

    /// Its rules, with the default settings.
    pub fn rules(self) -> Rules {
        Rules::of_dialect(self.dialect())
    }
}
