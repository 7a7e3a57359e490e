//! The families of generated programs, whose files are in `generators/`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use strum::{Display, EnumIter};

use super::batch::Driver;
use super::grammar::Grammar;

/// What the generated programs do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub enum Family {
    /// Whole programs with hot loops.
    Programs,
    /// One call of a library function each.
    Calls,
    /// Stores and removals in one table, with looks at its border.
    Histories,
    /// 100 damaged chunks and sources of each whole program, which must not crash.
    Mutants,
}

impl Family {
    pub(super) fn grammar(self) -> Result<Grammar> {
        let name = format!("{}.grammar", if self == Self::Mutants { Self::Programs } else { self });
        Grammar::parse(&read(&name)?).context(name)
    }

    pub(super) fn driver(self) -> Result<Driver> {
        let mut parts = vec![read("driver.lua")?];
        if matches!(self, Self::Programs | Self::Mutants) {
            parts.push(read("environment.lua")?);
        }
        parts.push(read(&format!("{self}.lua"))?);
        Ok(Driver(parts.join("\n")))
    }

    /// Whether the reference says what a program must print. Otherwise it must print nothing.
    pub(super) fn has_reference(self) -> bool {
        self != Self::Mutants
    }

    /// How many programs share a process.
    pub(super) fn batch_size(self) -> usize {
        match self {
            Self::Programs => 200,
            Self::Calls => 5000,
            Self::Histories => 1000,
            Self::Mutants => 1,
        }
    }

    /// How long a process may take.
    pub(super) fn batch_time(self) -> Duration {
        Duration::from_secs(if self == Self::Mutants { 20 } else { 180 })
    }

    /// How many programs `cargo test` runs on each version in each mode.
    pub fn quick_count(self) -> u64 {
        match self {
            Self::Programs => 60,
            Self::Calls => 5000,
            Self::Histories => 300,
            Self::Mutants => 3,
        }
    }
}

fn read(name: &str) -> Result<String> {
    fs::read_to_string(crate::home().join("generators").join(name))
        .with_context(|| format!("cannot read {name}"))
}
