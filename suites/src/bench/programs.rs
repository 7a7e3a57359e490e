//! The benchmark programs: `benchmarks/GROUP/NAME.lua`, and `benchmarks/GROUP/held-out/NAME.lua`.

use anyhow::{Context, Result};
use compat_matrix::Case;
use strum::{Display, EnumString};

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
    /// Start-up time and the size of objects. These stay out of the means.
    Footprint,
}

pub struct Program {
    pub name: String,
    pub group: Group,
    pub held_out: bool,
    pub case: Case,
}

/// Every program, by group, with the held-out ones last in each.
pub fn programs() -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for script in scripts::under("benchmarks")? {
        let group = script.name.split_once('/').and_then(|(folder, _)| folder.parse().ok());
        programs.push(Program {
            group: group.with_context(|| format!("the benchmark {} is in no group", script.name))?,
            held_out: script.name.contains("/held-out/"),
            case: Case::load(&script.path)?,
            name: script.name,
        });
    }
    programs.sort_by_key(|program| (program.group, program.held_out));
    Ok(programs)
}
