//! The profile of World of Warcraft: the game's libraries in Rust, and a simulation of its interface in Lua.

mod bit;
mod debug;
mod engine;
mod errors;
mod math;
mod secure;
mod settings;
mod string;
mod table;
mod taint;

pub use errors::defer_errors;
use semantics::{Dialect, Rules};
pub use settings::{Character, GameType, Wow};
use stdlib::Libraries;
use stdlib::kit::*;

use crate::{Profile, library, run_source};

/// The registry's key for the table that the parts of the simulation share. `game/README.md` lists its fields.
pub const GAME: &str = "wow game";

macro_rules! parts {
    ($($name:literal),*) => {
        [$((concat!("=[game]/", $name, ".lua"), include_str!(concat!("game/", $name, ".lua")))),*]
    };
}

const ENGINE: &[(&str, &str)] = &parts![
    "aliases",
    "api",
    "world",
    "events",
    "clock",
    "widgets",
    "scripts",
    "regions",
    "layout",
    "textures",
    "fonts",
    "animations",
    "frames",
    "buttons",
    "gauges",
    "controls",
    "chat"
];

/// For a state in which the game's own interface code will not run.
const STAND_INS: &[(&str, &str)] = &parts!["helpers", "stand_ins"];

/// Libraries test for these to learn where they run.
const ABSENT_GLOBALS: &[&str] =
    &["io", "os", "package", "debug", "require", "module", "dofile", "loadfile", "load"];
const ABSENT_FIELDS: &[(&str, &str)] = &[("string", "dump"), ("math", "randomseed")];

impl From<Wow> for Profile {
    fn from(wow: Wow) -> Profile {
        Profile::Wow(wow)
    }
}

impl Wow {
    pub(crate) fn rules(&self) -> Rules {
        let mut rules = Rules::of_dialect(Dialect::Wow);
        rules.data.format_refuses_wide_integers = !self.formats_wide_integers;
        rules
    }

    pub(crate) fn open(&self, lua: &mut Lua, options: &stdlib::Options) -> Result<()> {
        let needed = Libraries::BASIC | Libraries::STRING | Libraries::TABLE | Libraries::MATH;
        stdlib::open(lua, &stdlib::Options { libraries: options.libraries | needed, ..*options })?;
        for (name, functions) in
            [("bit", bit::FUNCTIONS), ("string", string::FUNCTIONS), ("table", table::FUNCTIONS)]
        {
            register(lua, library(lua, name)?, functions)?;
        }
        let game = registry_table(lua, GAME)?;
        for functions in [
            debug::FUNCTIONS,
            engine::FUNCTIONS,
            errors::FUNCTIONS,
            math::FUNCTIONS,
            secure::FUNCTIONS,
            taint::FUNCTIONS,
        ] {
            register(lua, game, functions)?;
        }
        errors::start(lua, self.defers_errors)?;
        self.describe(lua, game)?;

        lua.push(game);
        taint::start(lua, self.tracks_taint)?;
        let slot = lua.top();
        let stand_ins = if self.awaits_interface { &[] } else { STAND_INS };
        ENGINE.iter().chain(stand_ins).try_for_each(|(name, source)| run_source(lua, name, source, slot))?;
        if !self.awaits_interface {
            run_source(lua, "=[game]/start", "(...).publish()", slot)?;
        }
        lua.pop();
        if self.keeps_libraries { Ok(()) } else { remove_libraries(lua) }
    }
}

fn remove_libraries(lua: &Lua) -> Result<()> {
    ABSENT_GLOBALS.iter().try_for_each(|name| lua.globals().set_field(lua, name, Value::Nil))?;
    ABSENT_FIELDS.iter().try_for_each(|(owner, name)| library(lua, owner)?.set_field(lua, name, Value::Nil))
}

/// Whether the game has no global of this name, though stock Lua has.
pub fn is_removed(global: &str) -> bool {
    ABSENT_GLOBALS.contains(&global)
}

/// What the `lua` command does with an error that ends a script, before it reports it: the error on top of the
/// stack is replaced by its message, and a handler that the script has set is called.
pub fn offer_to_handler(lua: &mut Lua) -> Result<()> {
    errors::offer_to_handler(lua)
}
