//! The ways in which Moonphase can execute a program.

use clap::ValueEnum;
use compat_matrix::Interpreter;
use strum::{Display, EnumIter};

/// When native code is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    /// For hot functions.
    Default,
    /// Never.
    NoJit,
    /// As early as possible.
    JitEager,
}

impl Mode {
    /// `lua`, set to this mode.
    pub fn apply(self, lua: Interpreter) -> Interpreter {
        lua.with_flags((self != Self::Default).then(|| format!("--{self}")))
    }
}
