//! The runaway scripts, which the tests and the benchmark share.

use std::collections::BTreeMap;

use moonphase::{Builder, Jit, Lua, LuaVersion};
use serde::Deserialize;
use strum::IntoEnumIterator;

const PRELUDE: &str = r#"
    local load_pieces = load
    unpack = unpack or table.unpack
    function load(source) return (type(source) == "string" and loadstring or load_pieces)(source) end
    function finalized(finalizer)
      if not newproxy then return setmetatable({}, { __gc = finalizer }) end
      local proxy = newproxy(true)
      getmetatable(proxy).__gc = finalizer
      return proxy
    end"#;

/// What a state must still be able to run.
pub const AFTERWARDS: &str =
    "local sum = 0 for _, n in ipairs({ 1, 2, 3 }) do sum = sum + n end return 'sum ' .. sum";

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Everywhere(String),
    Since { since: String, code: String },
}

pub struct Runaway {
    pub name: String,
    pub code: String,
    pub version: LuaVersion,
    pub jit: Jit,
}

/// Each script, on each version that has it, in each mode.
pub fn runaways() -> Vec<Runaway> {
    let entries: BTreeMap<String, Entry> = toml::from_str(include_str!("scripts.toml")).unwrap();
    let mut all = Vec::new();
    for (name, entry) in entries {
        let (since, code) = match entry {
            Entry::Everywhere(code) => (LuaVersion::V51, code),
            Entry::Since { since, code } => (since.parse().unwrap(), code),
        };
        for version in LuaVersion::iter().filter(|&version| version >= since) {
            all.extend([Jit::Off, Jit::Hot, Jit::Eager].map(|jit| Runaway {
                name: name.clone(),
                code: code.clone(),
                version,
                jit,
            }));
        }
    }
    all
}

impl Runaway {
    /// A state for it, with the limits that `limit` sets.
    pub fn state(&self, limit: impl FnOnce(Builder) -> Builder) -> Lua {
        let lua = limit(Lua::builder(self.version).jit(self.jit)).build().unwrap();
        let limits = lua.limits();
        // A busy machine must not time out what is not under test.
        lua.set_limits(moonphase::Limits { timeout: None, ..limits }).unwrap();
        lua.load(PRELUDE).exec().unwrap();
        lua.set_limits(limits).unwrap();
        lua
    }
}

impl std::fmt::Display for Runaway {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}/{:?}", self.name, self.version, self.jit)
    }
}
