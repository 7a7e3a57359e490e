//! Loads add-ons as World of Warcraft does, plays one session from login to logout, and reports what went wrong.
#![forbid(unsafe_code)]

mod addons;
mod api;
mod files;
mod manifest;
mod paths;
mod report;
mod saved;
mod session;
mod xml;

use std::path::PathBuf;

use anyhow::Result;
use moonphase::Wow;
pub use report::Report;

use addons::AddOns;
use files::Step;

/// What to load, and how to play.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The game and the character.
    pub game: Wow,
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
}

/// Plays a session. An error means that it could not start: what goes wrong in add-ons is in the report.
pub fn run(options: &Options) -> Result<Report> {
    session::play(options, AddOns::find(options)?)
}

/// The Lua files of every add-on that can load, in order, with those on demand last. Nothing runs.
pub fn list(options: &Options) -> Result<(Vec<PathBuf>, Report)> {
    let addons = AddOns::find(options)?;
    let (mut paths, mut report) = (Vec::new(), Report::of_refusals(&addons));
    let roots = addons.at_login().chain(0..addons.list.len());
    for index in addons.sequence(roots) {
        for step in files::steps(&addons.list[index], options) {
            match step {
                Step::File { path, .. } => paths.push(path),
                Step::Problem(problem) => report.add_problem(problem),
                Step::Code { .. } | Step::Widget { .. } => {}
            }
        }
    }
    Ok((paths, report))
}
