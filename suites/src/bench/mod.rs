//! Measures Moonphase against PUC-Lua and LuaJIT, in one interleaved run.

mod driver;
mod measure;
mod one_core;
mod operations;
mod programs;
mod report;
mod row;
mod table;
mod worst;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use compat_matrix::{Interpreter, Moonphase, reference};
use semantics::LuaVersion;

use crate::mode::Mode;
pub(crate) use driver::Driver;
use measure::Contest;
pub(crate) use operations::Operation;
pub(crate) use programs::{Group, Work, programs};
use report::Report;

/// The versions measured unless others are asked for.
pub(crate) const MEASURED_VERSIONS: [LuaVersion; 2] = [LuaVersion::V51, LuaVersion::V54];

/// Moonphase's `lua`, set to run code that was written for LuaJIT.
pub(crate) fn as_luajit(lua: Interpreter) -> Interpreter {
    lua.with_flags(["--profile=luajit"])
}

/// Runs programs on Moonphase, on the same version's PUC-Lua and on LuaJIT, checks that all print the
/// same, and reports time and peak memory as ratios.
#[derive(Parser)]
#[command(name = "bench", args_override_self = true)]
pub struct Options {
    /// Run only the programs whose names contain one of these, such as `objects`, `sort` or `startup`.
    filters: Vec<String>,
    /// The Lua versions to measure.
    #[arg(long = "version", value_delimiter = ',', default_values_t = MEASURED_VERSIONS)]
    versions: Vec<LuaVersion>,
    /// The modes of Moonphase to measure.
    #[arg(long = "mode", value_delimiter = ',', default_values_t = [Mode::Default, Mode::NoJit])]
    modes: Vec<Mode>,
    /// Which programs to run.
    #[arg(long, value_enum, default_value_t = Set::All)]
    set: Set,
    /// Run only so many of them, for a quick look.
    #[arg(long, value_name = "COUNT")]
    first: Option<usize>,
    /// How often each program runs on each interpreter. The median counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Pin every measured process to one core, so that compiling takes its time from the program.
    #[arg(long)]
    one_core: bool,
    /// Take off Moonphase's memory what it needs beyond PUC-Lua for an empty script: the pages of its executable.
    #[arg(long)]
    net_memory: bool,
    /// Leave LuaJIT out, and the group `ffi` with it.
    #[arg(long)]
    no_luajit: bool,
    /// Measure this executable, instead of building `lua` in release mode.
    #[arg(long, value_name = "PATH")]
    lua: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Set {
    All,
    /// Those that may guide optimisation.
    Tuned,
    /// Those kept out of tuning, to show whether gains carry over.
    HeldOut,
}

impl Options {
    fn selects(&self, program: &programs::Program) -> bool {
        let named =
            self.filters.is_empty() || self.filters.iter().any(|filter| program.name.contains(filter));
        named && (self.set == Set::All || program.held_out == (self.set == Set::HeldOut))
    }
}

/// Measures what `options` select, and prints the report. Fails if any run does.
pub fn run(options: &Options) -> Result<()> {
    let selected = programs()?.into_iter().filter(|program| options.selects(program));
    let selected: Vec<_> = selected.take(options.first.unwrap_or(usize::MAX)).collect();
    ensure!(!selected.is_empty(), "no program matches");
    let references = options.versions.iter().map(|&version| Ok((version, reference::interpreter(version)?)));
    let contest = Contest {
        references: references.collect::<Result<_>>()?,
        luajit: (!options.no_luajit).then(reference::any_luajit).transpose().context("try --no-luajit")?,
        moonphase: Moonphase::new(&options.lua.clone().map_or_else(crate::build_lua, Ok)?)?,
        modes: &options.modes,
        runs: options.runs.into(),
        nets_memory: options.net_memory,
    };

    // This follows the build of `lua`, which may use every core.
    if options.one_core {
        one_core::pin()?;
        println!("Every process runs on one core.");
    }

    let mut report = Report::start(&options.modes, contest.luajit.is_some());
    let mut failures = Vec::new();
    for program in &selected {
        match contest.measure(program) {
            Ok(rows) => rows.iter().for_each(|row| report.add(program, row)),
            Err(error) => failures.push(format!("{}: {error:#}", program.name)),
        }
    }
    report.finish();
    ensure!(failures.is_empty(), "the means leave out these programs:\n{}", failures.join("\n"));
    Ok(())
}
