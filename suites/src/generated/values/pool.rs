//! The values that a program starts with: literals, and a few objects that many places share.

use super::Writer;
use super::kinds::{Kinds, Value};
use super::scope::Role;

pub const FIELDS: [&str; 4] = ["x", "y", "z", "link"];

const INTEGERS: [&str; 9] = ["0", "1", "1", "2", "3", "7", "(-1)", "255", "4294967296"];
const EXTREME_INTEGERS: [&str; 2] = ["0x7fffffffffffffff", "0x8000000000000000"];
const FLOATS: [&str; 9] = ["0.5", "1.0", "2.0", "(-2.5)", "1e100", "(-0.0)", "(0/0)", "(1/0)", "(2^53)"];
/// The last two are too long to be interned.
const STRINGS: [&str; 8] = [
    "''",
    "'x'",
    "'y'",
    "'link'",
    "'2'",
    "'table'",
    "'a_string_that_is_longer_than_any_short_string'",
    "'a_string_that_is_longer_than_any_short_strand'",
];
/// Each takes any two arguments.
const FUNCTIONS: [&str; 7] = [
    "type",
    "rawequal",
    "function(a) return a end",
    "function(a, b) return b, a end",
    "function(a) return not a end",
    "function() end",
    "coroutine.wrap(function(a) while true do a = coroutine.yield(a) end end)",
];

impl Writer {
    /// One of `kinds`, by preference one that this program favours.
    pub(super) fn one_kind(&mut self, kinds: Kinds) -> Kinds {
        let favoured = kinds & self.favoured;
        let choices = if favoured.is_empty() || self.random.one_in(5) { kinds } else { favoured };
        *self.random.pick(&choices.iter().collect::<Vec<_>>())
    }

    /// The kinds of a parameter or variable.
    pub(super) fn some_kinds(&mut self) -> Kinds {
        match self.random.below(8) {
            0..3 => Kinds::ANY,
            3 => *self.random.pick(&[Kinds::NUMBER, Kinds::TABLE, Kinds::LIST]),
            4 => self.one_kind(Kinds::ANY) | *self.random.pick(&[Kinds::NIL, Kinds::FALSE, Kinds::BOOLEAN]),
            5 => self.one_kind(Kinds::ANY) | self.one_kind(Kinds::ANY),
            _ => self.one_kind(!Kinds::FALSY),
        }
    }

    /// A literal, or the name of an object of the pool.
    pub(super) fn constant(&mut self, kinds: Kinds) -> Value {
        let kind = self.one_kind(kinds);
        let text = match kind {
            Kinds::NIL => "nil",
            Kinds::FALSE => "false",
            Kinds::TRUE => "true",
            Kinds::INTEGER if self.rules.number.integers && self.random.one_in(12) => {
                self.random.pick(&EXTREME_INTEGERS)
            }
            Kinds::INTEGER => self.random.pick(&INTEGERS),
            Kinds::FLOAT => self.random.pick(&FLOATS),
            Kinds::STRING => *self.random.pick(&STRINGS),
            _ => return self.object(kind),
        };
        Value::new(text, kind)
    }

    /// Shares an object of the pool, or adds one.
    fn object(&mut self, kind: Kinds) -> Value {
        let known: Vec<_> = self.pool.iter().filter(|object| object.kinds == kind).collect();
        if !known.is_empty() && (known.len() > 2 || !self.random.one_in(3)) {
            return (*self.random.pick(&known)).clone();
        }
        let object = Value::new(self.name("o"), kind);
        let construction = self.construction(kind);
        self.preamble.line(format!("local {object} = {construction}"));
        self.pool.push(object.clone());
        object
    }

    fn construction(&mut self, kind: Kinds) -> String {
        match kind {
            Kinds::VECTOR => {
                let items = *self.random.pick(&[Kinds::INTEGER, Kinds::FLOAT, Kinds::NUMBER]);
                self.list(items)
            }
            Kinds::LIST => {
                let items = self.some_kinds() | self.one_kind(Kinds::ANY);
                self.list(if self.measures_tables { (items - Kinds::NIL) | Kinds::FALSE } else { items })
            }
            Kinds::RECORD => match self.random.below(6) {
                0 => format!("setmetatable({}, {{ __index = {} }})", self.record(), self.record()),
                1 => format!("setmetatable({}, {{}})", self.record()),
                _ => self.record(),
            },
            Kinds::OBJECT => format!("setmetatable({}, operators({}))", self.record(), self.random.below(3)),
            Kinds::FUNCTION => self.random.pick(&FUNCTIONS).to_string(),
            Kinds::THREAD => "coroutine.create(function() end)".into(),
            _ => self.random.pick(&["io.stdout", "io.stderr"]).to_string(),
        }
    }

    /// What a new table holds. Few items are new objects, so that the nesting ends.
    fn item(&mut self, kinds: Kinds) -> String {
        let kind = self.one_kind(kinds);
        if !kind.is_within(Kinds::TABLE) || self.random.one_in(8) {
            return self.constant(kind).text;
        }
        let known = self.pool.iter().rfind(|object| object.kinds == kind);
        known.map_or("{}".into(), |object| object.text.clone())
    }

    fn list(&mut self, kinds: Kinds) -> String {
        let length = *self.random.pick(&[0, 1, 3, 4, 5, 6, 8]);
        let items: Vec<_> = (0..length).map(|_| self.item(kinds)).collect();
        format!("{{ {} }}", items.join(", "))
    }

    fn record(&mut self) -> String {
        let kinds = self.some_kinds();
        let mut names = FIELDS.to_vec();
        let mut fields = Vec::new();
        for _ in 0..self.random.below(FIELDS.len() + 1) {
            let name = names.swap_remove(self.random.below(names.len()));
            let kinds = if name == "link" { Kinds::RECORD } else { kinds };
            fields.push(format!("{name} = {}", self.item(kinds)));
        }
        format!("{{ {} }}", fields.join(", "))
    }

    /// Declares a variable that all functions see: an upvalue or a global.
    pub(super) fn shared_variable(&mut self, seed: u64) {
        let kinds = self.some_kinds();
        let value = self.constant(kinds);
        // The programs of a batch share their globals, so each has names of its own.
        let (keyword, stem) =
            if self.random.one_in(4) { ("", format!("g{seed}_")) } else { ("local ", "u".into()) };
        let name = self.name(&stem);
        self.source.line(format!("{keyword}{name} = {value}"));
        let role = if self.random.one_in(3) { Role::Fixed } else { Role::Assignable };
        self.declare(&name, kinds, role);
    }
}
