//! Loads add-ons as World of Warcraft does, plays one session from login to logout, and reports what went wrong.
#![forbid(unsafe_code)]

mod addons;
mod api;
mod check;
mod files;
mod interface;
mod manifest;
mod names;
mod paths;
mod report;
mod saved;
mod session;
mod xml;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
pub use check::{Checked, Fault, Finding, check};
pub use interface::Interface;
use moonphase::{Lua, ObjectLike, Wow};
pub use report::Report;

use addons::AddOns;
use files::Action;
use session::Session;

/// What to load, and how to play.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The game and the character.
    pub game: Wow,
    /// The game's own code, which has been [opened](Interface::open) for `game`.
    pub interface: Option<Interface>,
    /// Add-on folders, or folders of them.
    pub folders: Vec<PathBuf>,
    /// Where to look for the libraries that a checkout lacks.
    pub libraries: Vec<PathBuf>,
    /// Add-ons to load although they are disabled by default.
    pub enabled: Vec<String>,
    /// Files that run before any add-on.
    pub stubs: Vec<PathBuf>,
    /// Files that run after login.
    pub scripts: Vec<PathBuf>,
    /// The folder of saved variables. Without one, none are read or written.
    pub saved: Option<PathBuf>,
    /// How far the clock advances between the scripts and logout.
    pub seconds: f64,
    /// The real time that a session may take.
    pub timeout: Option<Duration>,
}

/// Plays a session. An error means that it could not start: what goes wrong in add-ons is in the report.
pub fn run(options: &Options) -> Result<Report> {
    session::play(options)
}

/// Loads the game's code into a state that has been made for `game`, and logs in.
pub fn load_interface(lua: &mut vm::Lua, game: Wow, interface: Interface) -> Result<()> {
    Lua::borrowing(lua, |lua| {
        Session::attach(lua, &Options { game, interface: Some(interface), ..Options::default() })?;
        Session::with(lua, |session| {
            session.load_all(lua, true)?;
            Ok(session.game.call_function("log_in", ())?)
        })
    })
}

/// The Lua files of every add-on that can load, in order, with those on demand last. Nothing runs.
pub fn list(options: &Options) -> Result<(Vec<PathBuf>, Report)> {
    let addons = AddOns::find(options)?;
    let (mut paths, mut report) = (Vec::new(), Report::of_refusals(&addons));
    let mut roots = addons.in_order(false);
    roots.sort_by_key(|&index| addons.list[index].is_on_demand());
    for addon in
        addons.sequence(roots).into_iter().map(|index| &addons.list[index]).filter(|addon| !addon.is_of_game)
    {
        for step in files::steps(addon, options) {
            match step.action {
                Action::File => paths.push(step.path),
                Action::Problem(problem) => report.add_problem_of(addon, problem),
                Action::Code(_) | Action::Widget(_) => {}
            }
        }
    }
    Ok((paths, report))
}
