//! The command for long runs of generated programs.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use compat_matrix::{Language, Moonphase, reference};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use super::{Campaign, Family, Handling};
use crate::mode::Mode;

/// Runs generated programs on Moonphase and on the same version's PUC-Lua. For each difference it saves a
/// small script that shows it.
#[derive(Parser)]
#[command(name = "differ", args_override_self = true)]
pub struct Options {
    /// What to generate.
    family: Family,
    /// How many programs to run on each version.
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The seed of the first program. The others follow it.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The Lua versions to run. `histories` also takes `luajit` and `luajit-5.2`.
    #[arg(long = "version", value_delimiter = ',', default_values_t = LuaVersion::iter().map(Language::from))]
    versions: Vec<Language>,
    /// The modes of Moonphase to run.
    #[arg(long = "mode", value_delimiter = ',', default_values_t = Mode::iter())]
    modes: Vec<Mode>,
    /// Leave a version after this many differences.
    #[arg(long, value_name = "COUNT", default_value_t = 3)]
    stop_after: usize,
    /// Save programs as they were generated.
    #[arg(long)]
    no_shrink: bool,
    /// Where to save them, instead of `target/differences`.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Print the script of the programs, instead of running it.
    #[arg(long)]
    print: bool,
    /// Test this executable, instead of building `lua` in release mode.
    #[arg(long, value_name = "PATH")]
    lua: Option<PathBuf>,
}

/// Does what `options` ask, and fails if there is a difference.
pub fn run(options: Options) -> Result<ExitCode> {
    let seeds = options.seed..options.seed.saturating_add(options.count);
    let campaign =
        |version| Campaign::new(options.family, version, super::reference(version, reference::of)?);
    if options.print {
        for &version in &options.versions {
            print!("{}", campaign(version)?.script(seeds.clone()));
        }
        return Ok(ExitCode::SUCCESS);
    }

    let moonphase = Moonphase::new(&options.lua.map_or_else(crate::build_lua, Ok)?)?;
    let folder = options.save.unwrap_or(Handling::default().folder);
    let handling = Handling { folder, limit: options.stop_after, shrinks: !options.no_shrink };
    let mut status = ExitCode::SUCCESS;
    for version in options.versions {
        let start = Instant::now();
        let subjects: Vec<_> =
            options.modes.iter().map(|mode| mode.apply(moonphase.target(version))).collect();
        let tally = campaign(version)?.run(&subjects, seeds.clone(), &handling)?;
        for fault in &tally.faults {
            println!("{fault}\n");
            status = ExitCode::FAILURE;
        }
        println!(
            "{} {version}: {} run, {} faults, {} unsettled, {:.0?}",
            options.family,
            tally.compared,
            tally.faults.len(),
            tally.unsettled.len(),
            start.elapsed()
        );
        if !tally.unsettled.is_empty() {
            println!("  the first unsettled seeds: {:?}", &tally.unsettled[..tally.unsettled.len().min(12)]);
        }
    }
    Ok(status)
}
