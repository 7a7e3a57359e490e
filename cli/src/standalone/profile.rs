//! The options that choose a profile, and the state that a command line asks for.

use std::hash::{BuildHasher, RandomState};

use crate::C_ACCESS;
use crate::host::Host;
use profiles::wow::{GameType, Wow};
use semantics::Rules;
use setup::Setup;
use vm::Lua;

use super::console;
use super::options::{CommandLine, Word};
use super::version::{self, Language};

/// Those options, as they were written.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub name: Option<Word>,
    pub keeps_libraries: bool,
    pub formats_wide_integers: bool,
    pub tracks_taint: bool,
    pub game: Option<Word>,
    pub interface: Option<Word>,
}

impl Given {
    fn host(&self) -> Result<Option<Host>, String> {
        let host = self.name.map(Host::named).transpose()?;
        if host != Some(Host::Wow)
            && (self.keeps_libraries || self.formats_wide_integers || self.tracks_taint)
        {
            return Err("'--keep-libs', '--wide-integers' and '--taint' need '--profile wow'".into());
        } else if host != Some(Host::Wow) && self.game.or(self.interface).is_some() {
            return Err("'--game' and '--ui' need '--profile wow'".into());
        }
        Ok(host)
    }

    fn game_type(&self) -> Result<Option<GameType>, String> {
        let names = || Vec::from_iter(GameType::all().map(<&str>::from)).join(", ");
        let parse = |name| {
            String::from_utf8_lossy(name).parse().map_err(|_| format!("'--game' takes one of {}", names()))
        };
        self.game.map(parse).transpose()
    }

    fn wow(&self) -> Result<Wow, String> {
        let Given { keeps_libraries, formats_wide_integers, tracks_taint, .. } = *self;
        let game_type = self.game_type()?.unwrap_or_default();
        let mut wow =
            Wow { keeps_libraries, formats_wide_integers, tracks_taint, game_type, ..Wow::default() };
        self.open_interface(&mut wow)?;
        Ok(wow)
    }

    #[cfg(feature = "tools")]
    fn open_interface(&self, wow: &mut Wow) -> Result<Option<wow::Interface>, String> {
        let game_type = self.game_type()?;
        let open =
            |folder| wow::Interface::open(String::from_utf8_lossy(folder).as_ref().as_ref(), game_type, wow);
        self.interface.map(open).transpose().map_err(|error| format!("{error:#}"))
    }

    #[cfg(not(feature = "tools"))]
    fn open_interface(&self, _: &mut Wow) -> Result<(), String> {
        self.interface
            .map_or(Ok(()), |_| Err("'--ui' is not in this build, which lacks the feature 'tools'".into()))
    }
}

/// The state that `line` asks for.
pub fn setup(line: &CommandLine) -> Result<Setup, String> {
    let mut setup = language(line)?;
    setup.libraries.sandbox = line.sandbox;
    setup.shuffle_seed = line.shuffle.map(|given| shuffle_seed(given, line.program())).transpose()?;
    Ok(Setup {
        jit: line.jit,
        logs_jit: line.logs_jit,
        dumps_jit: line.dumps_jit,
        c_access: Some(C_ACCESS),
        ..setup
    })
}

/// One that is picked at random is reported, so that the run can be repeated.
fn shuffle_seed(given: Option<Word>, program: Word) -> Result<u64, String> {
    let Some(given) = given.map(String::from_utf8_lossy) else {
        let seed = RandomState::new().hash_one(0) % 1_000_000;
        console::complain(Some(program), format!("--shuffle-pairs={seed}").as_bytes());
        return Ok(seed);
    };
    given.parse().map_err(|_| format!("'--shuffle-pairs' takes a whole number, not '{given}'"))
}

/// The profile, or else the version.
fn language(line: &CommandLine) -> Result<Setup, String> {
    let chosen = || version::choose(line).map_err(|error| error.to_string());
    let host = match line.profile.host()?.map_or_else(chosen, |host| Ok(Language::Profile(host)))? {
        Language::Version(version) => return Ok(Setup::new(Rules::new(version, line.strict))),
        Language::Profile(host) => host,
    };
    let own_version = host.rules().version;
    if line.strict || line.target.is_some() && chosen()? != Language::Version(own_version) {
        return Err(format!(
            "a profile is its own kind of Lua {own_version}: it takes neither another version nor '--strict'"
        ));
    }
    match host {
        Host::Wow if line.sandbox && line.profile.interface.is_some() => {
            Err("'--ui' reads files, so it does not take '--sandbox'".into())
        }
        Host::Wow => Ok(Setup::of_profile(line.profile.wow()?.into())),
        Host::Luajit | Host::Luajit52 => Ok(Setup::new(host.rules())),
        Host::Openresty if line.sandbox => {
            Err("'--profile openresty' has sockets and calls of C, so it does not take '--sandbox'".into())
        }
        #[cfg(not(has_server))]
        Host::Openresty => Err(crate::parts::SERVER.absence("'--profile openresty'")),
        #[cfg(has_server)]
        Host::Openresty => Ok(openresty::setup(C_ACCESS)),
    }
}

/// Opens the libraries of the profile, or else the standard ones.
pub fn open(lua: &mut Lua, given: &Given, setup: Setup) -> vm::Result<()> {
    match given.host() {
        #[cfg(has_server)]
        Ok(Some(Host::Openresty)) => openresty::console::open(lua, setup),
        #[cfg(feature = "tools")]
        Ok(Some(Host::Wow)) => {
            setup.open(lua)?;
            let mut game = given.wow().map_err(|problem| lua.error(problem))?;
            let Some(interface) = given.open_interface(&mut game).map_err(|problem| lua.error(problem))?
            else {
                return Ok(());
            };
            profiles::wow::defer_errors(lua, true);
            let loaded = wow::load_interface(lua, game, interface);
            profiles::wow::defer_errors(lua, false);
            loaded.map_err(|error| lua.error(format!("{error:#}")))
        }
        _ => setup.open(lua),
    }
}

/// Runs what a script that has ended well has left for later.
#[cfg(has_server)]
pub fn finish(lua: &mut Lua, given: &Given) {
    if given.host() == Ok(Some(Host::Openresty)) {
        openresty::console::finish(lua);
    }
}
