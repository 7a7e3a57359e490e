//! `debug.getinfo`.

use frontends::short_source;
use vm::{Frame, FunctionInfo, FunctionKind};

use super::{Level, thread_argument};
use crate::prelude::*;
use crate::returns::IntoValue;

/// All that is known of a function that a tail call replaced.
pub const LOST_FUNCTION: FunctionInfo<'static> = FunctionInfo {
    kind: FunctionKind::Native,
    source: b"=(tail call)",
    line_defined: -1,
    last_line_defined: -1,
    upvalues: 0,
    params: 0,
    is_vararg: false,
};

/// The order in which the references fill in what the options ask for, which shows in the order of `pairs`.
const FILLING_ORDER: &[u8] = b"SlunrtLf";

/// `debug.getinfo([thread,] f | level [, options])`.
#[lua_fn("debug.getinfo", versions = V51..)]
pub(super) fn getinfo(lua: &Lua) -> Result<Option<Table<'_>>> {
    let rules = &lua.rules().library;
    let (thread, first) = thread_argument(lua);
    let given = lua.arg::<Option<CText>>(first + 1)?.map(|options| options.0);
    let bad_prefix = rules.info_names_bad_prefix && given.is_some_and(|options| options.starts_with(b">"));
    lua.check(!bad_prefix, first + 1, "invalid option '>'")?;

    let (function, frame) = match lua.get(first) {
        Value::Function(function) => (Some(function), None),
        other if rules.info_expects_function_or_level && lua.to_number(other).is_none() => {
            return Err(lua.arg_error(first, "function or level expected"));
        }
        _ => {
            let Some(level) = Level::find(lua, thread, lua.arg(first)?) else { return Ok(None) };
            (level.frame().and_then(Frame::function), level.frame())
        }
    };

    let known = rules.info_options.as_bytes();
    let report = Report { lua, table: lua.table(0, 2)?, function, frame };
    let is_known = |options: &[u8]| options.iter().all(|option| known.contains(option));
    lua.check(function.is_none() || given.is_none_or(is_known), first + 1, "invalid option")?;
    // By default, everything but the active lines.
    let is_wanted = |option: &&u8| {
        known.contains(option) && given.map_or(**option != b'L', |given| given.contains(option))
    };
    FILLING_ORDER.iter().filter(is_wanted).try_for_each(|&option| report.add(option))?;
    Ok(Some(report.table))
}

/// The set of the lines that have code, for a Lua function.
pub fn active_lines<'a>(lua: &'a Lua, function: Function<'_>) -> Result<Option<Table<'a>>> {
    let Some(lines) = function.active_lines() else { return Ok(None) };
    let set = lua.table(0, 0)?;
    for line in lines {
        set.set_int(lua, line.into(), true)?;
    }
    Ok(Some(set))
}

/// The table being filled, and what it describes.
struct Report<'a> {
    lua: &'a Lua,
    table: Table<'a>,
    /// `None` for a lost tail call.
    function: Option<Function<'a>>,
    /// `None` unless the function is running.
    frame: Option<Frame<'a>>,
}

impl<'a> Report<'a> {
    fn add(&self, option: u8) -> Result<()> {
        let rules = &self.lua.rules().library;
        match option {
            b'S' => self.add_source(),
            b'n' => self.add_name(),
            b'L' => self.place("activelines", self.function.map_or(Ok(None), |f| active_lines(self.lua, f))?),
            b'f' => self.place("func", self.function),
            b'l' => self.set("currentline", self.frame.and_then(Frame::current_line).map_or(-1, i64::from)),
            b'u' => {
                let info = self.info();
                self.set("nups", info.upvalues)?;
                self.set("nparams", rules.describes_parameters.then_some(info.params))?;
                self.set("isvararg", rules.describes_parameters.then_some(info.is_vararg))
            }
            b't' => {
                self.set("istailcall", self.frame.is_some_and(Frame::is_tail_call))?;
                let extra = self.frame.map_or(0, Frame::extra_arguments);
                self.set("extraargs", rules.reports_extra_arguments.then_some(extra))
            }
            b'r' => {
                let (first, count) = self.frame.map_or((0, 0), Frame::transfer);
                self.set("ftransfer", first)?;
                self.set("ntransfer", count)
            }
            _ => unreachable!("no version has this option"),
        }
    }

    fn add_source(&self) -> Result<()> {
        let info = self.info();
        let what = match info.kind {
            _ if self.function.is_none() => "tail",
            FunctionKind::Lua => "Lua",
            FunctionKind::Main => "main",
            FunctionKind::Native => "C",
        };
        self.set("source", info.source)?;
        self.set("short_src", short_source(info.source, self.lua.rules()))?;
        self.set("linedefined", info.line_defined)?;
        self.set("lastlinedefined", info.last_line_defined)?;
        self.set("what", what)
    }

    fn add_name(&self) -> Result<()> {
        let (name, kind) = match self.frame.and_then(Frame::name) {
            Some(name) => (Some(name.name), name.kind),
            None => (self.function.is_none().then(Vec::new), ""),
        };
        self.place("name", name)?;
        self.set("namewhat", kind)
    }

    fn info(&self) -> FunctionInfo<'a> {
        self.function.map_or(LOST_FUNCTION, Function::info)
    }

    fn set(&self, key: &str, value: impl IntoValue<'a>) -> Result<()> {
        match value.into_value(self.lua)? {
            Value::Nil => Ok(()),
            value => self.place(key, value),
        }
    }

    /// Even nil takes a place in the order of keys.
    fn place(&self, key: &str, value: impl IntoValue<'a>) -> Result<()> {
        self.table.set_field(self.lua, key, value.into_value(self.lua)?)
    }
}
