//! One session, from loading to logout.

use std::cell::{Cell, RefCell};
use std::path::Path;

use anyhow::{Context, ensure};
use moonphase::{Chunk, ChunkMode, Function, IntoLuaMulti, Lua, LuaVersion, Result, Table, Wow};

use crate::addons::AddOns;
use crate::files::{self, Step};
use crate::saved::{SavedFile, Store};
use crate::{Options, Report, api};

const PARTS: [(&str, &str); 2] = [
    ("[game]/unknown.lua", include_str!("lua/unknown.lua")),
    ("[game]/templates.lua", include_str!("lua/templates.lua")),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Waiting,
    Loading,
    Loaded,
}

pub struct Session {
    pub options: Options,
    pub addons: AddOns,
    pub progress: Vec<Cell<Progress>>,
    /// The simulation's private table, and its functions as they were before any script could replace them.
    game: Table,
    secure_call: Function,
    store: Option<Store>,
    saved: RefCell<Vec<SavedFile>>,
    report: RefCell<Report>,
}

pub fn play(options: &Options, addons: AddOns) -> anyhow::Result<Report> {
    for file in options.stubs.iter().chain(&options.scripts) {
        ensure!(file.is_file(), "{} is not a file", file.display());
    }
    let store =
        options.saved.as_deref().map(|folder| Store::open(folder, &options.game.character)).transpose()?;
    store.iter().try_for_each(|store| store.check_apart_from_sources(&addons, options))?;
    let lua =
        Lua::builder(LuaVersion::V51).profile(Wow { defers_errors: true, ..options.game.clone() }).build()?;
    let session = Session {
        options: options.clone(),
        progress: vec![Cell::default(); addons.list.len()],
        game: lua.registry().get(profiles::wow::GAME)?,
        secure_call: lua.globals().get("securecallfunction")?,
        store,
        saved: RefCell::default(),
        report: Report::of_refusals(&addons).into(),
        addons,
    };
    let played = lua.scope(|scope| {
        api::register(&lua, scope, &session, &session.game)?;
        session.play(&lua)
    });
    played.context("the session could not go on")?;
    let report = session.report.take();
    // The game ends without running finalizers, and the system takes memory back faster than a drop would.
    std::mem::forget(lua);
    Ok(report)
}

impl Session {
    fn play(&self, lua: &Lua) -> Result<()> {
        PARTS
            .iter()
            .try_for_each(|&(name, source)| lua.load(source).set_name(name).call::<()>(&self.game))?;
        let advance: Function = self.game.get::<Table>("driver")?.get("AdvanceTime")?;
        let run_file = |path: &Path| self.run(lua.load(path), ());

        self.options.stubs.iter().try_for_each(|path| run_file(path))?;
        self.load(lua, self.addons.at_login())?;
        ["VARIABLES_LOADED", "SPELLS_CHANGED", "PLAYER_LOGIN"]
            .into_iter()
            .try_for_each(|event| self.fire(event))?;
        self.fire(("PLAYER_ENTERING_WORLD", true, false))?;
        self.options.scripts.iter().try_for_each(|path| run_file(path))?;
        if self.options.seconds > 0.0 {
            advance.call::<()>(self.options.seconds)?;
        }
        ["PLAYER_LEAVING_WORLD", "PLAYER_LOGOUT"].into_iter().try_for_each(|event| self.fire(event))?;

        let mut report = self.report.borrow_mut();
        for file in self.saved.borrow().iter() {
            file.write(lua).unwrap_or_else(|error| report.add_problem(format!("{error:#}")));
        }
        report.add_findings(&self.game, &self.addons)
    }

    fn fire(&self, event: impl IntoLuaMulti) -> Result<()> {
        self.game.get::<Function>("fire")?.call(event)
    }

    fn complain(&self, problem: impl ToString) {
        self.report.borrow_mut().add_problem(problem.to_string());
    }

    /// Runs a chunk. Its errors go to the game's handler.
    fn run(&self, chunk: Chunk<'_>, arguments: impl IntoLuaMulti) -> Result<()> {
        match chunk.set_mode(ChunkMode::Text).into_function() {
            Ok(main) => self.secure_call.call((main, arguments)),
            Err(error) => self.secure_call.call((self.game.get::<Function>("raise")?, error.message())),
        }
    }

    /// Loads these add-ons, and what they bring with them, unless that has begun already.
    pub fn load(&self, lua: &Lua, roots: impl IntoIterator<Item = usize>) -> Result<()> {
        for index in self.addons.sequence(roots) {
            if self.progress[index].get() == Progress::Waiting {
                self.progress[index].set(Progress::Loading);
                self.load_one(lua, index)?;
                self.progress[index].set(Progress::Loaded);
                self.fire(("ADDON_LOADED", &self.addons.list[index].name))?;
            }
        }
        Ok(())
    }

    fn load_one(&self, lua: &Lua, index: usize) -> Result<()> {
        let (addon, private) = (&self.addons.list[index], lua.create_table()?);
        let restore = || {
            for mut file in self.store.iter().flat_map(|store| store.files(addon)) {
                match file.read(lua) {
                    Ok(()) => self.saved.borrow_mut().push(file),
                    Err(error) => self.complain(format_args!("{error:#}")),
                }
            }
        };
        let restores_first = addon.manifest.is_set("LoadSavedVariablesFirst");
        restores_first.then(restore);
        for step in files::steps(addon, &self.options) {
            let arguments = (&addon.name, &private);
            match step {
                Step::File { path, name } => {
                    self.run(lua.load(path).set_name(format!("@{name}")), arguments)?
                }
                Step::Code { code, name } => {
                    self.run(lua.load(code).set_name(format!("@{name}")), arguments)?
                }
                Step::Widget { element, name } => self.secure_call.call((
                    self.game.get::<Function>("declare")?,
                    &element,
                    format!("@{name}"),
                ))?,
                Step::Problem(problem) => self.complain(problem),
            }
        }
        (!restores_first).then(restore);
        Ok(())
    }
}
