//! The benchmarks: `benchmarks/GROUP/NAME.lua`, `benchmarks/GROUP/held-out/NAME.lua`, and the operations.

use std::path::PathBuf;

use anyhow::{Context, Result};
use compat_matrix::{Case, VersionSet};
use semantics::LuaVersion;
use strum::{Display, EnumString};

use super::operations::{self, Operation};
use super::{Driver, MEASURED_VERSIONS};
use crate::libraries::Environment;
use crate::{needs, scripts};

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
    /// Large third-party programs.
    Programs,
    /// Third-party libraries that use `ffi` or `bit`, and so run as on LuaJIT.
    Ffi,
    /// Third-party C modules.
    Modules,
    /// Start-up time and the size of objects.
    Footprint,
    /// The collector's longest pause.
    Pauses,
    /// One library function or feature of the language at a time.
    Operations,
}

impl Group {
    /// The versions on which the drivers of this group run.
    pub fn driver_versions(self) -> VersionSet {
        match self {
            Self::Ffi => [LuaVersion::V51].into_iter().collect(),
            _ => MEASURED_VERSIONS.into_iter().collect(),
        }
    }
}

pub struct Program {
    pub name: String,
    pub group: Group,
    pub held_out: bool,
    pub work: Work,
}

impl Program {
    /// Its name within its group and set.
    pub fn short_name(&self) -> &str {
        let in_group = self.name.split_once('/').map_or(&*self.name, |(_, rest)| rest);
        in_group.strip_prefix("held-out/").unwrap_or(in_group)
    }

    pub fn versions(&self) -> VersionSet {
        match &self.work {
            Work::Script(case) => case.versions(),
            Work::Driver(_) => self.group.driver_versions(),
            Work::SelfTimed(_) => VersionSet::all(),
            Work::Operation(operation) => operation.versions(),
        }
    }

    /// The variables that it needs.
    pub fn environment(&self) -> Result<Environment> {
        match (&self.work, self.group) {
            (Work::Driver(driver), _) => driver.environment(),
            (_, Group::Libraries | Group::Modules) => needs::libraries(),
            _ => Ok(Environment::new()),
        }
    }
}

/// What reports call the programs that are held out, and the others.
pub fn set_name(held_out: bool) -> &'static str {
    if held_out { "held out" } else { "tuned" }
}

pub enum Work {
    /// A script with a recorded output.
    Script(Case),
    Driver(Driver),
    /// A script that prints the time to report, in seconds.
    SelfTimed(PathBuf),
    Operation(Operation),
}

/// Every program, by group, with the held-out ones last in each.
pub fn programs() -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for script in scripts::under("benchmarks")?.into_iter().filter(|script| script.name != "support") {
        let group = script.name.split_once('/').and_then(|(folder, _)| folder.parse().ok());
        let group = group.with_context(|| format!("the benchmark {} is in no group", script.name))?;
        let work = match group {
            Group::Operations => continue,
            Group::Programs | Group::Ffi => Work::Driver(Driver::load(script.path)?),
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
