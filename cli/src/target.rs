//! Which version a command stands in for.

use std::{env, fmt};

use semantics::LuaVersion;
use strum::IntoEnumIterator;

/// The option that names the version.
pub const OPTION: &str = "--version-target";

/// The environment variable that names the version when nothing else does.
pub const VARIABLE: &str = "LUA_VERSION_TARGET";

/// Text that should have named a version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownVersion {
    text: String,
    source: &'static str,
}

impl fmt::Display for UnknownVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<&str> = LuaVersion::iter().map(Into::into).collect();
        write!(f, "unknown version '{}' in {} (expected one of {})", self.text, self.source, known.join(", "))
    }
}

impl std::error::Error for UnknownVersion {}

fn parse(text: &[u8], source: &'static str) -> Result<LuaVersion, UnknownVersion> {
    let text = String::from_utf8_lossy(text);
    text.parse().map_err(|_| UnknownVersion { text: text.into_owned(), source })
}

/// The version in the value of [`OPTION`].
pub fn from_option(value: &[u8]) -> Result<LuaVersion, UnknownVersion> {
    parse(value, OPTION)
}

/// The version in [`VARIABLE`], unless that is unset or empty.
pub fn from_environment() -> Result<Option<LuaVersion>, UnknownVersion> {
    let value = env::var_os(VARIABLE).filter(|value| !value.is_empty());
    value.map(|value| parse(value.as_encoded_bytes(), VARIABLE)).transpose()
}

/// The version in the name that the command was started by, or else in that of the file to which that leads.
pub fn from_program_name(path: &[u8]) -> Option<LuaVersion> {
    by_program_name(path, in_name)
}

/// What `judge` makes of the first of those two names that tells it something. It gets them without their folders.
pub fn by_program_name<T>(path: &[u8], judge: fn(&[u8]) -> Option<T>) -> Option<T> {
    judge(file_name(path))
        .or_else(|| judge(file_name(env::current_exe().ok()?.as_os_str().as_encoded_bytes())))
}

fn file_name(path: &[u8]) -> &[u8] {
    let name = path.rsplit(|&byte| std::path::is_separator(byte.into())).next().unwrap_or(path);
    name.strip_suffix(env::consts::EXE_SUFFIX.as_bytes()).unwrap_or(name)
}

/// Any of the forms that distributions use: `lua5.1`, `lua51`, `luac-5.1`, `lua5.1.5`.
pub fn in_name(name: &[u8]) -> Option<LuaVersion> {
    let (major, minor, rest) = match name[name.iter().position(u8::is_ascii_digit)?..] {
        [major, b'.', minor, ref rest @ ..] | [major, minor, ref rest @ ..] => (major, minor, rest),
        _ => return None,
    };
    let version = str::from_utf8(&[major, b'.', minor]).ok()?.parse().ok()?;
    (!rest.first().is_some_and(u8::is_ascii_digit)).then_some(version)
}

/// The line that `-v` prints, without its newline. Tools read the release at its start and the credit at its end.
pub fn version_line(version: LuaVersion) -> String {
    let (release, own) = (version.release(), env!("CARGO_PKG_VERSION"));
    format!("Lua {release}  (Moonphase {own})  Lua is a language by Lua.org, PUC-Rio")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_carry_a_version() {
        for name in ["lua5.1", "lua51", "/opt/5.3/lua-5.1", "./luac5.1", "lua5.1.5", "lua5.1.exe"] {
            assert_eq!(in_name(file_name(name.as_bytes())), Some(LuaVersion::V51), "{name}");
        }
    }

    #[test]
    fn names_that_do_not() {
        for name in ["", "lua", "/opt/lua5.1/lua", "lua5", "lua5.0", "lua5.10", "lua15.1"] {
            assert_eq!(in_name(file_name(name.as_bytes())), None, "{name}");
        }
    }
}
