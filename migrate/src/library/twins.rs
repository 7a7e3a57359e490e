//! Running a library function on both versions, each in a confined state of its own.

use semantics::Rules;
use semantics::number::Number;
use vm::{Lua, Status, Value};

use super::{Call, Results};
use crate::finding::quoted;
use crate::known::Known;
use crate::operators::is_same;
use crate::pair::{Pair, confined_state, number_text};

#[derive(Default)]
pub(crate) struct Twins {
    states: Option<[vm::OwnedLua; 2]>,
}

#[derive(Debug)]
pub(crate) enum Outcome {
    Values(Vec<Plain>),
    Error(Vec<u8>),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Plain {
    Number(Number),
    Str(Vec<u8>),
    /// `nil`, a boolean, or the type of anything else.
    Word(&'static str),
}

impl Outcome {
    pub fn is_error(&self) -> bool {
        matches!(self, Self::Error(_))
    }

    /// The kinds of numbers do not count: they matter only once they turn into text.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agree = |pair: (&Plain, &Plain)| match pair {
            (Plain::Number(a), Plain::Number(b)) => is_same(*a, *b),
            (a, b) => a == b,
        };
        match (self, other) {
            (Self::Values(a), Self::Values(b)) => a.len() == b.len() && a.iter().zip(b).all(agree),
            (Self::Error(a), Self::Error(b)) => a == b,
            _ => false,
        }
    }

    pub fn describe(&self, rules: &Rules) -> String {
        const MOST: usize = 8;
        let show = |value: &Plain| match value {
            Plain::Number(number) => number_text(*number, rules),
            Plain::Str(text) => quoted(text),
            Plain::Word(word) => (*word).into(),
        };
        match self {
            Self::Error(message) => format!("raises {}", quoted(message)),
            Self::Values(values) if values.is_empty() => "gives nothing".into(),
            Self::Values(values) => {
                let more = if values.len() > MOST {
                    format!(", ... ({} in all)", values.len())
                } else {
                    String::new()
                };
                format!("gives {}{more}", values.iter().take(MOST).map(show).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Twins {
    /// The results that `call` uses, on each version. None unless its arguments are known.
    pub fn run(&mut self, pair: &Pair, call: &Call) -> Option<[Outcome; 2]> {
        let (path, mut arguments) = (&*pair[call.function].path, call.arguments.to_vec());
        if path == "string.gsub" && matches!(call.argument(2), Known::Function(_) | Known::Table(_)) {
            // The matches are what may differ.
            arguments[2] = Known::Str(b"<%0>");
        }
        let reads_clock = path == "os.date" && arguments.len() < 2;
        if call.is_open || reads_clock || !arguments.iter().all(|argument| argument.is_constant()) {
            return None;
        }
        let mut outcomes = self.run_on(pair, path, [&arguments; 2])?;
        for outcome in &mut outcomes {
            if let (Outcome::Values(values), Results::Count(used), false) =
                (outcome, call.results, path.ends_with("gmatch"))
            {
                values.resize_with(used.into(), || Plain::Word("nil"));
            }
        }
        Some(outcomes)
    }

    /// Calls the function at `path` on each version. A table or function among the arguments is an empty one.
    pub fn run_on(&mut self, pair: &Pair, path: &str, arguments: [&[Known]; 2]) -> Option<[Outcome; 2]> {
        let [old, new] = self.states(pair);
        Some([
            outcome(old, path, arguments[0], |number| pair.as_old(number))?,
            outcome(new, path, arguments[1], |number| pair.as_new(number))?,
        ])
    }

    /// The border on each version of a table with these keys, made with parts of these sizes.
    pub fn borders(&mut self, pair: &Pair, array: usize, hash: usize, keys: &[i64]) -> Option<[i64; 2]> {
        let [old, new] = self.states(pair).each_mut().map(|lua| {
            lua.poll().ok()?;
            let table = lua.table(array, hash).ok()?;
            keys.iter().try_for_each(|&key| table.set_int(lua, key, true)).ok()?;
            Some(table.border(lua))
        });
        Some([old?, new?])
    }

    fn states(&mut self, pair: &Pair) -> &mut [vm::OwnedLua; 2] {
        self.states.get_or_insert_with(|| [pair.old, pair.new].map(confined_state))
    }
}

fn outcome(
    lua: &mut Lua,
    path: &str,
    arguments: &[Known],
    convert: impl Fn(Number) -> Number,
) -> Option<Outcome> {
    let (base, field) = (lua.top(), |owner, key| match owner {
        Value::Table(table) => table.get_field(lua, key),
        _ => Value::Nil,
    });
    let function @ Value::Function(_) = path.split('.').fold(lua.globals().into(), field) else {
        return None;
    };
    if !lua.reserve(arguments.len() + 2) {
        return None;
    }
    lua.push(function);
    for &argument in arguments {
        lua.push(match argument {
            Known::Bool(value) => Value::Bool(value),
            Known::Number(number) => convert(number).into(),
            Known::Str(text) => lua.string(text).ok().into(),
            Known::Table(_) => lua.table(0, 0).ok().into(),
            Known::Function(_) => lua.function(|_| Ok(0), &[]).ok().into(),
            _ => Value::Nil,
        });
    }
    lua.begin_run();
    let mut status = lua.pcall(arguments.len(), vm::Results::All, None);
    let mut values: Vec<_> = (base + 1..=lua.top()).map(|slot| plain(lua.get(slot))).collect();
    if status == Status::Ok && path.ends_with("gmatch") {
        values.clear();
        while status == Status::Ok && lua.spend(100).is_ok() {
            lua.set_top(base + 1);
            lua.push(lua.get(base + 1));
            status = lua.pcall(0, vm::Results::Exactly(1), None);
            match plain(lua.peek(0)) {
                Plain::Word("nil") => break,
                value => values.push(value),
            }
        }
    }
    let was_halted = lua.halted().is_some();
    lua.end_run();
    lua.set_top(base);
    match (status, values.last()) {
        _ if was_halted => None,
        (Status::Ok, _) => Some(Outcome::Values(values)),
        (Status::Runtime, Some(Plain::Str(message))) => Some(Outcome::Error(without_function_name(message))),
        _ => None,
    }
}

fn plain(value: Value<'_>) -> Plain {
    match value {
        Value::Str(text) => Plain::Str(text.as_bytes().into()),
        Value::Bool(value) => Plain::Word(if value { "true" } else { "false" }),
        _ => value.as_number().map_or(Plain::Word(value.type_name()), Plain::Number),
    }
}

/// What is wrong with a bad argument. How the function is named depends on the call.
pub(crate) fn without_function_name(message: &[u8]) -> Vec<u8> {
    let reason = || {
        let rest = message.strip_prefix(b"bad argument")?.strip_suffix(b")")?;
        Some(&rest[memchr::memmem::find(rest, b"' (")? + 3..])
    };
    reason().unwrap_or(message).into()
}
