//! The objects whose lives a program plays with. Each carries a number, and gives it back while it is sound.

use strum::{EnumIter, IntoEnumIterator};

use crate::random::Random;

#[derive(Clone, Copy, PartialEq, Eq, EnumIter)]
pub enum Carrier {
    Record,
    /// A record with a layout that no other has.
    NovelRecord,
    /// The same, from a constructor in a chunk of its own.
    LoadedRecord,
    List,
    Closure,
    /// A function in a chunk of its own.
    LoadedFunction,
    /// An instance with a method, and the only one of its class.
    Instance,
    /// An empty table that inherits from a table of its own.
    Heir,
    Coroutine,
    /// A closure over a variable of a suspended coroutine that nothing else refers to.
    Orphan,
    /// A long string, which no weak table drops.
    Text,
}

/// A function of the program that makes one kind of carrier.
#[derive(Clone)]
pub struct Payload {
    pub carrier: Carrier,
    pub maker: String,
}

impl Carrier {
    pub fn pick(random: &mut Random) -> Self {
        *random.pick(&Self::iter().chain([Self::Record, Self::NovelRecord]).collect::<Vec<_>>())
    }

    /// The body of a function that makes a carrier of `n`.
    pub fn construction(self) -> &'static [&'static str] {
        match self {
            Self::Record => &["return { value = n }"],
            Self::NovelRecord => &[
                "local record = {}",
                "if n % 3 == 0 then record.value = n end",
                "record[new_name()] = -1",
                "if n % 3 == 1 then record.value = n end",
                "record[new_name()] = -2",
                "record.value = n",
                "return record",
            ],
            Self::LoadedRecord => &[
                "local before = n % 2 == 0 and new_name() .. ' = -1, ' or ''",
                "return compile('return { ' .. before .. 'value = ..., ' .. new_name() .. ' = -2 }')(n)",
            ],
            Self::List => &["return { -1, n, -2 }"],
            Self::Closure => &["return function() return n end"],
            Self::LoadedFunction => &["return compile('return ' .. n)"],
            Self::Instance => &[
                "local class = { get = function(self) return self.half + n - 1 end }",
                "class.__index = class",
                "return setmetatable({ half = 1 }, class)",
            ],
            Self::Heir => &["return setmetatable({}, { __index = { value = n } })"],
            Self::Coroutine => {
                &["return coroutine.wrap(function() while true do coroutine.yield(n) end end)"]
            }
            Self::Orphan => &[
                "local function body(m) coroutine.yield(function() return m end) end",
                "return coroutine.wrap(body)(n)",
            ],
            Self::Text => &["return string.rep('x', 50 + n)"],
        }
    }

    /// Whether each one costs a compilation or a coroutine, so that a loop should make few.
    pub fn is_costly(self) -> bool {
        matches!(self, Self::LoadedRecord | Self::LoadedFunction | Self::Coroutine | Self::Orphan)
    }
}

impl Payload {
    /// An expression for a new carrier of `number`.
    pub fn make(&self, number: impl std::fmt::Display) -> String {
        format!("{}({number})", self.maker)
    }

    /// An expression for the number that `place` carries.
    pub fn read(&self, place: &str) -> String {
        use Carrier::*;
        match self.carrier {
            Record | NovelRecord | LoadedRecord | Heir => format!("{place}.value"),
            List => format!("{place}[2]"),
            Closure | LoadedFunction | Coroutine | Orphan => format!("{place}()"),
            Instance => format!("{place}:get()"),
            Text => format!("(#{place} - 50)"),
        }
    }
}
