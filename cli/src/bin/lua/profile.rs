//! The options that choose a profile.

use moonphase_cli::host::Host;
use profiles::Profile;
use profiles::wow::Wow;
use semantics::Rules;
use vm::Lua;

use crate::options::{CommandLine, Word};
use crate::version;

/// Those options, as they were written.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub name: Option<Word>,
    pub keeps_libraries: bool,
    pub formats_wide_integers: bool,
}

impl Given {
    fn parse(&self) -> Result<Option<(Host, Profile)>, String> {
        let Given { name, keeps_libraries, formats_wide_integers } = *self;
        match name.map(Host::named).transpose()? {
            Some(Host::Wow) => {
                Ok(Some((Host::Wow, Wow { keeps_libraries, formats_wide_integers, ..Wow::default() }.into())))
            }
            _ if keeps_libraries || formats_wide_integers => {
                Err("'--keep-libs' and '--wide-integers' need '--profile wow'".into())
            }
            host => Ok(host.map(|host| (host, host.dialect().into()))),
        }
    }
}

/// The rules of the profile, or else of the version.
pub fn rules(line: &CommandLine) -> Result<Rules, String> {
    let version = || version::choose(line).map_err(|error| error.to_string());
    match line.profile.parse()?.map(|(host, profile)| (host, profile.rules())) {
        None => Ok(Rules::new(version()?, line.strict)),
        Some((_, rules)) if line.strict || line.target.is_some() && version()? != rules.version => {
            Err(format!(
                "a profile is its own kind of Lua {}: it takes neither another version nor '--strict'",
                rules.version
            ))
        }
        Some((Host::Openresty, _)) if line.sandbox => {
            Err("'--profile openresty' has sockets and calls of C, so it does not take '--sandbox'".into())
        }
        Some((Host::Openresty, _)) => Ok(openresty::rules()),
        Some((_, rules)) => Ok(rules),
    }
}

/// Opens the libraries of the profile, or else the standard ones.
pub fn open(lua: &mut Lua, given: &Given, options: &stdlib::Options) -> vm::Result<()> {
    match given.parse().ok().flatten() {
        Some((Host::Openresty, _)) => openresty::console::open(lua, options),
        Some((_, profile)) => ffi::open_profile(lua, &profile, options),
        None => stdlib::open(lua, options),
    }
}

/// Runs what a script that has ended well has left for later.
pub fn finish(lua: &mut Lua, given: &Given) {
    if let Ok(Some((Host::Openresty, _))) = given.parse() {
        openresty::console::finish(lua);
    }
}
