//! The benchmarks: `benchmarks/GROUP/NAME.lua`, `benchmarks/GROUP/held-out/NAME.lua`, and the operations.

use std::path::PathBuf;

use anyhow::{Context, Result};
use compat_matrix::{Case, VersionSet};
use strum::{Display, EnumString};

use super::operations::{self, Operation};
use crate::scripts;

/// What kind of work a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Group {
    /// Classes, trees, graphs, closures, coroutines, parsers and simulations.
    Objects,
    /// Loops over numbers and arrays.
    Kernels,
    /// The standard library and single features of the language.
    Features,
    /// Third-party libraries.
    Libraries,
    /// Third-party C modules.
    Modules,
    /// Start-up time and the size of objects.
    Footprint,
    /// The collector's longest pause.
    Pauses,
    /// One library function or feature of the language at a time.
    Operations,
}

pub struct Program {
    pub name: String,
    pub group: Group,
    pub held_out: bool,
    pub work: Work,
}

pub enum Work {
    /// A script with a recorded output.
    Script(Case),
    /// A script that prints the time to report, in seconds.
    SelfTimed(PathBuf),
    Operation(Operation),
}

impl Work {
    pub fn versions(&self) -> VersionSet {
        match self {
            Self::Script(case) => case.versions(),
            Self::SelfTimed(_) => VersionSet::all(),
            Self::Operation(operation) => operation.versions(),
        }
    }
}

/// Every program, by group, with the held-out ones last in each.
pub fn programs() -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for script in scripts::under("benchmarks")? {
        let group = script.name.split_once('/').and_then(|(folder, _)| folder.parse().ok());
        let group = group.with_context(|| format!("the benchmark {} is in no group", script.name))?;
        let work = match group {
            Group::Operations => continue,
            Group::Pauses => Work::SelfTimed(script.path),
            _ => Work::Script(Case::load(&script.path)?),
        };
        programs.push(Program {
            group,
            held_out: script.name.contains("/held-out/"),
            name: script.name,
            work,
        });
    }
    programs.extend(operations::all()?.into_iter().map(|operation| Program {
        name: format!("operations/{}{}", if operation.held_out { "held-out/" } else { "" }, operation.name),
        group: Group::Operations,
        held_out: operation.held_out,
        work: Work::Operation(operation),
    }));
    programs.sort_by_key(|program| (program.group, program.held_out));
    Ok(programs)
}
