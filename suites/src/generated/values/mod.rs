//! The family `values`: values of mixed types go through small shared functions and short loops.
//!
//! The writer tracks the kinds that each variable may have, and applies only operations that those
//! allow, behind a test where it takes one. So a *kernel* runs without error on its usual arguments, and
//! gets hot. It is then called with other arguments, for which its native code was not made.

mod exercise;
mod expressions;
mod functions;
mod kinds;
mod loops;
mod pool;
mod scope;
mod statements;

use semantics::{LuaVersion, Rules};

use super::source::Source;
use crate::random::Random;
use kinds::{Kinds, Value};
use scope::{Function, Variable};

struct Writer {
    random: Random,
    rules: Rules,
    /// The kinds that this program uses most, so that equal values and aliases meet often.
    favoured: Kinds,
    /// Whether `#` is applied to tables. If so no table gets a hole, since its border would be open.
    measures_tables: bool,
    /// The declarations of the objects in `pool`.
    preamble: Source,
    pool: Vec<Value>,
    source: Source,
    /// How many names have been made.
    names: usize,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    /// Where the variables of the current function start.
    first_local: usize,
    /// The variable that was last tested or stepped.
    focus: Option<usize>,
    /// The kinds that the current function returns so far.
    result: Kinds,
    loop_depth: usize,
    may_call: bool,
}

/// The program of `seed`.
pub fn program(version: LuaVersion, seed: u64) -> String {
    let mut writer = Writer::new(version, seed);
    writer.preamble.line("local call, show, operators = ...");
    if writer.random.one_in(2) {
        writer.preamble.line("local type, math, rawequal, ipairs = type, math, rawequal, ipairs");
    }
    writer.source.line("local matches = 0");
    for _ in 0..1 + writer.random.below(3) {
        writer.shared_variable(seed);
    }
    for _ in 0..writer.random.below(3) {
        writer.helper();
    }
    let kernel = writer.kernel();
    writer.exercise(&kernel);
    let state = writer.variables.iter().map(|variable| &variable.value).chain(&writer.pool);
    let names: Vec<_> = state.map(|value| value.text.as_str()).collect();
    writer.source.line(format!("show(matches, {})", names.join(", ")));
    writer.preamble.into_text() + &writer.source.into_text()
}

impl Writer {
    fn new(version: LuaVersion, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let favoured = Kinds::ANY.iter().filter(|_| random.one_in(3)).collect();
        let measures_tables = !random.one_in(3);
        Self {
            random,
            rules: Rules::new(version, false),
            favoured,
            measures_tables,
            preamble: Source::default(),
            pool: Vec::new(),
            source: Source::default(),
            names: 0,
            variables: Vec::new(),
            functions: Vec::new(),
            first_local: 0,
            focus: None,
            result: Kinds::empty(),
            loop_depth: 0,
            may_call: true,
        }
    }
}
