//! One session: the game's code, the add-ons, and their way from login to logout.

use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, ensure};
use moonphase::{Chunk, ChunkMode, ErrorKind, Function, Lua, LuaVersion, ObjectLike, Result, Table, Wow};
use rayon::prelude::*;

use crate::addons::{AddOn, AddOns};
use crate::files::{self, Action, Step};
use crate::interface::DOCUMENTATION;
use crate::names::Names;
use crate::report::{Blame, INTERRUPTED};
use crate::saved::{SavedFile, Store};
use crate::{Options, Report, api};

macro_rules! parts {
    ($($name:literal),*) => {
        &[$((concat!("[game]/", $name, ".lua"), include_str!(concat!("lua/", $name, ".lua")))),*]
    };
}

type Parts = &'static [(&'static str, &'static str)];

const LOADER: Parts = parts!["unknown", "elements", "templates", "session"];

/// What the game's own interface code stands on.
const FOUNDATION: Parts = parts!["types", "documented", "undocumented", "legacy", "client", "character"];

/// At the timeout the running script fails, as in the game. A session that has not ended this much later is halted.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Waiting,
    Loading,
    Loaded,
}

/// What changes as a session goes on.
#[derive(Default)]
struct Course {
    progress: Vec<Progress>,
    has_bootstrapped: Vec<bool>,
    saved: Vec<SavedFile>,
    report: Report,
}

/// It belongs to its state, whose scripts may load more add-ons at any time.
pub struct Session {
    pub options: Options,
    pub addons: AddOns,
    /// For each add-on. One that cannot load has none.
    pub steps: Vec<Vec<Step>>,
    /// The simulation's private table.
    pub game: Table,
    store: Option<Store>,
    course: Mutex<Course>,
}

/// Lua gets the function, or else nil and why there is none.
fn compile(chunk: Chunk<'_>) -> Result<Function, String> {
    chunk.set_mode(ChunkMode::Text).into_function().map_err(|error| error.message().into())
}

pub fn new_state(options: &Options) -> Result<Lua> {
    let mut builder =
        Lua::builder(LuaVersion::V51).profile(Wow { defers_errors: true, ..options.game.clone() });
    if let Some(timeout) = options.timeout {
        builder = builder.timeout(timeout + GRACE);
    }
    builder.build()
}

pub fn play(options: &Options) -> anyhow::Result<Report> {
    for file in options.stubs.iter().chain(&options.scripts) {
        ensure!(file.is_file(), "{} is not a file", file.display());
    }
    let lua = new_state(options)?;
    Session::attach(&lua, options)?;
    // As one call from the host, all of it has one deadline.
    let played =
        lua.create_function(|lua, ()| Session::with(lua, |session| session.play(lua)))?.call::<()>(());
    let report = Session::with(&lua, |session| session.conclude(&lua, played))
        .context("the session could not go on")?;
    // The game ends without running finalizers, and the system takes memory back faster than a drop would.
    std::mem::forget(lua);
    Ok(report)
}

impl Session {
    /// Finds the add-ons, and gives `lua` all that they need. None of them runs yet.
    pub fn attach(lua: &Lua, options: &Options) -> anyhow::Result<()> {
        let addons = AddOns::find(options)?;
        let steps_of =
            |addon: &AddOn| if addon.refusal.is_none() { files::steps(addon, options) } else { Vec::new() };
        let steps: Vec<_> = addons.list.par_iter().map(steps_of).collect();
        let store = options
            .saved
            .as_deref()
            .map(|folder| Store::open(folder, &options.game.character))
            .transpose()?;
        store.iter().try_for_each(|store| store.check_apart_from_sources(&addons, &steps, options))?;
        let course = Course {
            progress: vec![Progress::Waiting; addons.list.len()],
            has_bootstrapped: vec![false; addons.list.len()],
            saved: Vec::new(),
            report: Report::of_refusals(&addons),
        };
        let game: Table = lua.registry().get(profiles::wow::GAME)?;
        api::register(lua, &game)?;
        lua.set_app_data(Session {
            options: options.clone(),
            addons,
            steps,
            game,
            store,
            course: course.into(),
        });
        Ok(Session::with(lua, |session| session.prepare(lua))?)
    }

    pub fn with<T>(lua: &Lua, work: impl FnOnce(&Session) -> T) -> T {
        work(&lua.app_data_ref::<Session>().expect("only a session's state has its functions"))
    }

    fn course(&self) -> MutexGuard<'_, Course> {
        self.course.lock().expect("nothing panics with the lock")
    }

    pub fn progress(&self, index: usize) -> Progress {
        self.course().progress[index]
    }

    /// What the game's own add-ons define and use, or else the others.
    pub fn names(&self, of_game: bool) -> Names {
        let is_meant = |addon: &AddOn| addon.is_of_game == of_game && addon.name != DOCUMENTATION;
        let steps = self.addons.list.par_iter().zip(&self.steps).filter(|(addon, _)| is_meant(addon));
        Names::of(steps.flat_map(|(_, steps)| steps))
    }

    fn prepare(&self, lua: &Lua) -> Result<()> {
        let run = |parts: Parts| {
            parts
                .iter()
                .try_for_each(|&(name, source)| lua.load(source).set_name(name).call::<()>(&self.game))
        };
        run(LOADER)?;
        if self.options.interface.is_some() {
            run(FOUNDATION)?;
            let files = self.addons.index(DOCUMENTATION).map_or(&[][..], |index| &self.steps[index]);
            let chunks =
                files.iter().map(|file| lua.load(&*file.path).set_mode(ChunkMode::Text).into_function());
            self.game.call_function::<()>("read_documentation", chunks.collect::<Result<Vec<_>>>()?)?;
            let saved = Vec::from_iter(self.addons.list.iter().flat_map(crate::saved::declared).flatten());
            self.game.call_function::<()>("infer_names", (&self.names(true), &self.names(false), saved))?;
        }
        self.game.call_function("start", ())
    }

    /// Loads the game's own add-ons, or else the others, as at login.
    pub fn load_all(&self, lua: &Lua, of_game: bool) -> Result<()> {
        for index in self.addons.in_order(of_game) {
            match self.addons.list[index].is_on_demand() {
                true => self.bootstrap(lua, index)?,
                false => self.load(lua, index)?,
            }
        }
        if of_game { self.game.call_function("interface_loaded", ()) } else { Ok(()) }
    }

    fn play(&self, lua: &Lua) -> Result<()> {
        let run_file =
            |path: &Path| self.game.call_function::<()>("run_script_file", compile(lua.load(path)));
        if let Some(timeout) = self.options.timeout {
            self.game.call_function::<()>("interrupt_in", timeout.as_secs_f64())?;
        }
        self.load_all(lua, true)?;
        self.options.stubs.iter().try_for_each(|path| run_file(path))?;
        self.load_all(lua, false)?;
        self.game.call_function::<()>("log_in", ())?;
        self.options.scripts.iter().try_for_each(|path| run_file(path))?;
        self.game.call_function("log_out", self.options.seconds)
    }

    /// A session that has run out of time saves nothing, as its add-ons have not been told of the logout.
    fn conclude(&self, lua: &Lua, played: Result<()>) -> Result<Report> {
        let Course { mut report, saved, .. } = std::mem::take(&mut *self.course());
        let blame = Blame { addons: &self.addons, steps: &self.steps };
        // No deadline is left to disturb what follows.
        self.game.call_function::<()>("interrupt_in", f64::INFINITY)?;
        report.add_findings(&self.game, &blame)?;
        match played {
            Ok(()) => {
                for file in &saved {
                    file.write(lua)
                        .unwrap_or_else(|error| report.add_problem(Some(&file.addon), format!("{error:#}")));
                }
            }
            Err(error) if error.kind() == ErrorKind::Timeout || error.message().ends_with(INTERRUPTED) => {
                report.add_timeout()
            }
            Err(error) => return Err(error),
        }
        report.group_by_addon();
        Ok(report)
    }

    fn complain(&self, addon: &AddOn, problem: impl ToString) {
        self.course().report.add_problem_of(addon, problem.to_string());
    }

    /// Loads an add-on, and what it brings with it, unless that has begun already.
    pub fn load(&self, lua: &Lua, root: usize) -> Result<()> {
        if self.progress(root) != Progress::Waiting {
            return Ok(());
        }
        for index in self.addons.sequence([root]) {
            if self.progress(index) == Progress::Waiting {
                self.course().progress[index] = Progress::Loading;
                self.load_one(lua, index)?;
                self.course().progress[index] = Progress::Loaded;
                self.game
                    .call_function::<()>("fire", ("ADDON_LOADED", &self.addons.list[index].name, false))?;
            }
        }
        Ok(())
    }

    fn bootstrap(&self, lua: &Lua, index: usize) -> Result<()> {
        if self.progress(index) == Progress::Waiting {
            self.course().has_bootstrapped[index] = true;
            self.run_steps(lua, index, |is_bootstrap| is_bootstrap)?;
        }
        Ok(())
    }

    fn load_one(&self, lua: &Lua, index: usize) -> Result<()> {
        let addon = &self.addons.list[index];
        let restore = || {
            for mut file in
                self.store.iter().filter(|_| !addon.is_of_game).flat_map(|store| store.files(addon))
            {
                match file.read(lua) {
                    Ok(()) => self.course().saved.push(file),
                    Err(error) => self.complain(addon, format_args!("{error:#}")),
                }
            }
        };
        let restores_first = addon.manifest.is_set("LoadSavedVariablesFirst");
        restores_first.then(restore);
        let has_bootstrapped = self.course().has_bootstrapped[index];
        self.run_steps(lua, index, |is_bootstrap| !(is_bootstrap && has_bootstrapped))?;
        (!restores_first).then(restore);
        Ok(())
    }

    /// `is_wanted` is asked whether a file is marked as a bootstrap.
    fn run_steps(&self, lua: &Lua, index: usize, is_wanted: impl Fn(bool) -> bool) -> Result<()> {
        let addon = &self.addons.list[index];
        for step in &self.steps[index] {
            let entry = &addon.manifest.files[step.entry];
            if !is_wanted(entry.is_bootstrap) {
                continue;
            }
            let source = format!("@{}", step.name);
            let is_secure = entry.is_secure.filter(|_| addon.is_of_game).unwrap_or(addon.is_secure());
            let context: Table =
                self.game.call_function("context", (&*addon.name, &*source, addon.is_of_game, is_secure))?;
            let run = |chunk: Chunk<'_>| {
                self.game.call_function("run_chunk", (&context, compile(chunk.set_name(&source))))
            };
            match &step.action {
                Action::File => run(lua.load(&*step.path))?,
                Action::Code(element) => run(lua.load(element.code()))?,
                Action::Widget(element) => self.game.call_function("declare", (&context, element))?,
                Action::Problem(problem) => self.complain(addon, problem),
            }
        }
        Ok(())
    }
}
