//! Checks on the running function's arguments, and the wording of their errors.

use std::str::FromStr;

use vm::{Event, Lua, Result, Unwind, Value};

use crate::argument::{Argument, CText, to_integer, until_nul};
use crate::function_name::global_name;

/// Joins strings and byte strings into a `Vec<u8>`.
#[macro_export]
macro_rules! bytes {
    ($($piece:expr),+ $(,)?) => {
        [$(AsRef::<[u8]>::as_ref(&$piece)),+].concat()
    };
}

/// Argument checks. Slots count from 1.
pub trait Check {
    /// The argument in `slot`, converted.
    fn arg<'a, T: Argument<'a>>(&'a self, slot: usize) -> Result<T>;

    /// The variant that a string argument names, or `default` for none.
    fn option<T: FromStr>(&self, slot: usize, default: Option<T>) -> Result<T>;

    /// Blames the argument in `slot` unless `condition` holds.
    fn check(&self, condition: bool, slot: usize, problem: &str) -> Result<()>;

    /// Makes room for `count` values, or raises `stack overflow (purpose)`.
    fn check_stack(&self, count: usize, purpose: &str) -> Result<()>;

    /// `#` of the value in `slot`, with metamethods, which must give an integer.
    fn length_of(&mut self, slot: usize) -> Result<i64>;

    /// `bad argument #slot to 'name' (problem)`.
    fn arg_error(&self, slot: usize, problem: impl AsRef<[u8]>) -> Unwind;

    /// `bad argument #slot to 'name' (expected expected, got type)`.
    fn type_error(&self, slot: usize, expected: &str) -> Unwind;

    /// A `type_error` that older versions end at `expected`.
    fn brief_type_error(&self, slot: usize, expected: &str) -> Unwind;
}

impl Check for Lua {
    #[inline(always)]
    fn arg<'a, T: Argument<'a>>(&'a self, slot: usize) -> Result<T> {
        T::read(self, slot)
    }

    fn option<T: FromStr>(&self, slot: usize, default: Option<T>) -> Result<T> {
        if let Some(default) = default.filter(|_| self.get(slot).is_nil()) {
            return Ok(default);
        }
        let CText(name) = self.arg(slot)?;
        let variant = str::from_utf8(name).ok().and_then(|name| name.parse().ok());
        variant.ok_or_else(|| self.arg_error(slot, bytes!["invalid option '", name, "'"]))
    }

    #[inline(always)]
    fn check(&self, condition: bool, slot: usize, problem: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(self.arg_error(slot, problem)) }
    }

    #[inline]
    fn check_stack(&self, count: usize, purpose: &str) -> Result<()> {
        if self.reserve(count) { Ok(()) } else { Err(self.error(bytes!["stack overflow (", purpose, ")"])) }
    }

    fn length_of(&mut self, slot: usize) -> Result<i64> {
        self.push(self.get(slot));
        self.length()?;
        let rules = &self.rules().library;
        match to_integer(self, self.pop()) {
            Some(length) if rules.narrow_integer_arguments => Ok(i64::from(length as i32)),
            Some(length) => Ok(length),
            None if rules.integer_arguments_truncate => Err(self.error("object length is not a number")),
            None => Err(self.error("object length is not an integer")),
        }
    }

    #[cold]
    #[inline(never)]
    fn arg_error(&self, slot: usize, problem: impl AsRef<[u8]>) -> Unwind {
        self.error(describe_bad_argument(self, slot as i64, problem.as_ref()))
    }

    #[cold]
    #[inline(never)]
    fn type_error(&self, slot: usize, expected: &str) -> Unwind {
        let value = (slot <= self.top()).then(|| self.get(slot));
        self.arg_error(slot, describe_wrong_type(self, value, expected.as_bytes()))
    }

    #[cold]
    #[inline(never)]
    fn brief_type_error(&self, slot: usize, expected: &str) -> Unwind {
        if self.rules().library.always_names_given_type {
            self.type_error(slot, expected)
        } else {
            self.arg_error(slot, bytes![expected, " expected"])
        }
    }
}

/// `bad argument #slot to 'name' (problem)`, for a function of the host.
pub fn argument_error(lua: &Lua, slot: usize, problem: &str) -> Unwind {
    lua.arg_error(slot, problem)
}

/// `expected expected, got type`.
pub fn describe_wrong_type<'a>(lua: &'a Lua, value: Option<Value<'a>>, expected: &[u8]) -> Vec<u8> {
    let detailed = lua.rules().library.detailed_type_names;
    let actual = match value.map(|value| (value, lua.metamethod(value, Event::Name))) {
        None => b"no value",
        Some((_, Value::Str(name))) if detailed => until_nul(vm::abridged(name.as_bytes())),
        Some((Value::LightUserdata(_), _)) if detailed => b"light userdata",
        Some((value, _)) => value.type_name().as_bytes(),
    };
    bytes![expected, " expected, got ", actual]
}

/// `bad argument #slot to 'name' (problem)`. It numbers the argument as the caller wrote it: without `self`, and
/// without what `__call` put before it. C code may count from the top.
pub fn describe_bad_argument(lua: &Lua, slot: i64, problem: &[u8]) -> Vec<u8> {
    let rules = &lua.rules().library;
    let Some(frame) = lua.running().frames(lua).next() else {
        return bytes![format!("bad argument #{slot} ("), problem, ")"];
    };
    let called_as = frame.name();
    let is_method = called_as.as_ref().is_some_and(|name| name.kind == "method");
    let name = called_as.map(|name| name.name).or_else(|| global_name(lua, frame.function()?));
    let name = name.as_deref().map_or(&b"?"[..], until_nul);

    let extra = if rules.reports_extra_arguments { frame.extra_arguments() as i64 } else { 0 };
    if rules.reports_extra_arguments && slot <= extra {
        return bytes![format!("bad extra argument #{slot} to '"), name, "' (", problem, ")"];
    }
    match slot - extra - i64::from(is_method) {
        0 if is_method => bytes!["calling '", name, "' on bad self (", problem, ")"],
        position => bytes![format!("bad argument #{position} to '"), name, "' (", problem, ")"],
    }
}
