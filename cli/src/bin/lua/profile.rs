//! The options that choose a profile.

use profiles::Profile;
use profiles::wow::Wow;
use semantics::{LuaVersion, Rules};
use vm::Lua;

use crate::options::{CommandLine, Word};
use crate::version;

pub const OPTION: &[u8] = b"--profile";

/// LuaJIT with more libraries.
const OPENRESTY: &[u8] = b"openresty";

/// Those options, as they were written.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub name: Option<Word>,
    pub keeps_libraries: bool,
    pub formats_wide_integers: bool,
}

impl Given {
    pub fn parse(&self) -> Result<Option<Profile>, String> {
        let Given { name, keeps_libraries, formats_wide_integers } = *self;
        match name {
            Some(b"wow") => Ok(Some(Wow { keeps_libraries, formats_wide_integers, ..Wow::default() }.into())),
            _ if keeps_libraries || formats_wide_integers => {
                Err("'--keep-libs' and '--wide-integers' need '--profile wow'".into())
            }
            Some(b"luajit" | OPENRESTY) => Ok(Some(Profile::LuaJit)),
            None => Ok(None),
            Some(other) => Err(format!(
                "unknown profile '{}' (expected wow, luajit or openresty)",
                String::from_utf8_lossy(other)
            )),
        }
    }
}

/// The rules of the profile, or else of the version.
pub fn rules(line: &CommandLine) -> Result<Rules, String> {
    let version = || version::choose(line).map_err(|error| error.to_string());
    match line.profile.parse()? {
        None => Ok(Rules::new(version()?, line.strict)),
        Some(_) if line.strict || line.target.is_some() && version()? != LuaVersion::V51 => {
            Err("a profile is its own kind of Lua 5.1: it takes neither another version nor '--strict'"
                .into())
        }
        Some(_) if line.sandbox && line.profile.name == Some(OPENRESTY) => {
            Err("'--profile openresty' has sockets and calls of C, so it does not take '--sandbox'".into())
        }
        Some(profile) => Ok(profile.rules()),
    }
}

/// Opens the libraries of the profile, or else the standard ones.
pub fn open(lua: &mut Lua, given: &Given, options: &stdlib::Options) -> vm::Result<()> {
    if given.name == Some(OPENRESTY) {
        return openresty::console::open(lua, options);
    }
    let Some(profile) = given.parse().ok().flatten() else { return stdlib::open(lua, options) };
    profile.open(lua, options)?;
    if lua.rules().runtime.cdata && !options.sandbox { ffi::open(lua, ffi::Host::default()) } else { Ok(()) }
}

/// Runs what a script that has ended well has left for later.
pub fn finish(lua: &mut Lua, given: &Given) {
    if given.name == Some(OPENRESTY) {
        openresty::console::finish(lua);
    }
}
