//! The families of generated programs, whose grammars and scripts are in `generators/`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use compat_matrix::Language;
use strum::{Display, EnumIter};

use super::batch::Driver;
use super::grammar::Grammar;
use super::writer::Generator;
use super::{lifetimes, values};

/// Writes the program of a seed.
pub(super) type Author = Box<dyn Fn(u64) -> String>;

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
    /// Stores and removals under keys that the reference hashes the same in every run, with looks at their order.
    Orders,
    /// 100 damaged chunks and sources of each whole program, which must not crash.
    Mutants,
    /// Values of mixed types in small shared functions and short loops.
    Values,
    /// Hot loops over coroutines' variables, weak tables and finalized objects, while the collector runs.
    Lifetimes,
}

impl Family {
    pub(super) fn author(self, language: Language) -> Result<Author> {
        let version = language.version();
        let name = match self {
            Self::Values => return Ok(Box::new(move |seed| values::program(version, seed))),
            Self::Lifetimes => return Ok(Box::new(move |seed| lifetimes::program(version, seed))),
            Self::Programs | Self::Mutants => format!("{}.grammar", Self::Programs),
            Self::Calls | Self::Histories | Self::Orders => format!("{self}.grammar"),
        };
        let generator = Generator::new(Grammar::parse(&read(&name)?).context(name)?, language);
        Ok(Box::new(move |seed| generator.program(seed)))
    }

    pub(super) fn driver(self) -> Result<Driver> {
        let own = format!("{self}.lua");
        let names: &[&str] = match self {
            Self::Programs | Self::Mutants => &["driver.lua", "environment.lua", &own],
            Self::Calls | Self::Histories | Self::Orders => &["driver.lua", &own],
            Self::Values | Self::Lifetimes => &[&own, "runner.lua"],
        };
        let parts = names.iter().map(|name| read(name)).collect::<Result<Vec<_>>>()?;
        Ok(Driver(parts.join("\n")))
    }

    /// Whether the reference says what a program must print. Otherwise it must print nothing.
    pub(super) fn has_reference(self) -> bool {
        self != Self::Mutants
    }

    /// How many programs share a process.
    pub(super) fn batch_size(self) -> usize {
        match self {
            Self::Programs | Self::Values => 200,
            Self::Lifetimes => 50,
            Self::Calls => 5000,
            Self::Histories | Self::Orders => 1000,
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
            Self::Orders => 150,
            Self::Mutants => 3,
            Self::Values => 400,
            Self::Lifetimes => 100,
        }
    }
}

pub(super) fn read(name: &str) -> Result<String> {
    fs::read_to_string(crate::home().join("generators").join(name))
        .with_context(|| format!("cannot read {name}"))
}
