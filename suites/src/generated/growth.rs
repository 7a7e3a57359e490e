//! The command that runs generated workloads at two sizes, to find where time or memory has a cliff.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use compat_matrix::{Interpreter, Moonphase, reference};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use super::family::read;
use super::grammar::Grammar;
use super::writer::Generator;
use crate::mode::Mode;

/// How much larger the second size is.
const SCALE: u32 = 4;
/// How many times the reference's cost, or its growth, is too much.
const TOLERANCE: f64 = 2.0;
/// What is added to each cost, so that small ones do not give large ratios: seconds, and MiB.
const FLOORS: [f64; 2] = [0.01, 4.0];
/// After how many seconds a run gives up. Some workloads are quadratic on the reference.
const PATIENCE: f64 = 0.3;
/// A workload is run this often before its lowest costs are held against it.
const ATTEMPTS: usize = 3;

/// Runs generated workloads on Moonphase and on PUC-Lua, and saves those that take over twice the time or memory, or
/// whose cost grows over twice as fast. It needs `/proc`.
#[derive(Parser)]
#[command(name = "growth", args_override_self = true)]
pub struct Options {
    /// How many workloads to run. The versions take turns.
    #[arg(long, default_value_t = 200)]
    count: u64,
    /// The seed of the first. The others follow it.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The Lua versions to run.
    #[arg(long = "version", value_delimiter = ',', default_values_t = LuaVersion::iter())]
    versions: Vec<LuaVersion>,
    /// The mode of Moonphase to run.
    #[arg(long, default_value_t = Mode::Default)]
    mode: Mode,
    /// The smaller size.
    #[arg(long, default_value_t = 10_000)]
    size: u32,
    /// Test this executable, instead of building `lua` in release mode.
    #[arg(long, value_name = "PATH")]
    lua: Option<PathBuf>,
}

/// Seconds and MiB, with their floors.
#[derive(Clone, Copy)]
struct Cost {
    amounts: [f64; 2],
    is_finished: bool,
}

/// The costs at the two sizes.
type Costs = [Cost; 2];

fn measure(lua: &Interpreter, script: &Path, size: u32) -> Result<Cost> {
    let mut command = Command::new(&lua.program);
    Interpreter::isolate(&mut command);
    let output =
        command.args(&lua.flags).arg(script).args([size.to_string(), PATIENCE.to_string()]).output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout)?;
    let [seconds, kibibytes, outcome] = Vec::from_iter(text.split_whitespace())[..] else {
        anyhow::bail!("it printed {text:?}")
    };
    let amounts = [seconds.parse::<f64>()? + FLOORS[0], kibibytes.parse::<f64>()? / 1024.0 + FLOORS[1]];
    Ok(Cost { amounts, is_finished: outcome == "finished" })
}

fn lowest(a: Costs, b: Costs) -> Costs {
    let lower = |a: Cost, b: Cost| Cost {
        amounts: [0, 1].map(|kind| a.amounts[kind].min(b.amounts[kind])),
        is_finished: a.is_finished || b.is_finished,
    };
    [0, 1].map(|size| lower(a[size], b[size]))
}

/// What is wrong with `ours`, if anything. A run that the reference gave up sets no bound.
fn complaint(reference: Costs, ours: Costs) -> Option<String> {
    let ratio = |size: usize, kind: usize| ours[size].amounts[kind] / reference[size].amounts[kind];
    let size = reference.iter().rposition(|cost| cost.is_finished)?;
    ["time", "memory"].into_iter().zip(0..).find_map(|(name, kind)| {
        let (small, large) = (ratio(0, kind), ratio(size, kind));
        let is_too_much = small.max(large) > TOLERANCE || large > 1.0 && large / small > TOLERANCE;
        is_too_much.then(|| format!("{name} is {small:.1} and then {large:.1} times the reference's"))
    })
}

/// Does what `options` ask, and fails if a workload costs too much.
pub fn run(options: Options) -> Result<ExitCode> {
    let moonphase = Moonphase::new(&options.lua.map_or_else(crate::build_lua, Ok)?)?;
    let (grammar, helpers) = (read("workloads.grammar")?, read("workloads.lua")?);
    let folder = super::Handling::default().folder;
    std::fs::create_dir_all(&folder)?;
    let mut faults = 0;
    let seeds = options.seed..options.seed.saturating_add(options.count);
    for (&version, turn) in options.versions.iter().zip(0..) {
        let generator = Generator::new(Grammar::parse(&grammar)?, version);
        let contestants = [reference::interpreter(version)?, options.mode.apply(moonphase.target(version))];
        for seed in seeds.clone().filter(|seed| seed % options.versions.len() as u64 == turn) {
            let script = folder.join(format!("workloads-{seed}.{version}.lua"));
            std::fs::write(
                &script,
                format!("local source = [==[\n{}]==]\n{helpers}", generator.program(seed)),
            )?;
            let run = |lua| -> Result<Costs> {
                let at = |size| measure(lua, &script, size).with_context(|| script.display().to_string());
                Ok([at(options.size)?, at(options.size * SCALE)?])
            };
            let (mut reference, mut ours) = (run(&contestants[0])?, run(&contestants[1])?);
            for _ in 1..ATTEMPTS {
                if complaint(reference, ours).is_some() {
                    reference = lowest(reference, run(&contestants[0])?);
                    ours = lowest(ours, run(&contestants[1])?);
                }
            }
            if let Some(complaint) = complaint(reference, ours) {
                println!("{}: {complaint}", script.display());
                faults += 1;
            } else {
                std::fs::remove_file(script)?;
            }
        }
    }
    println!("workloads: {} run, {faults} cost too much", options.count);
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    use super::{Cost, complaint};

    #[test]
    fn only_a_large_or_growing_ratio_is_a_complaint() {
        let costs =
            |seconds: [f64; 2]| seconds.map(|seconds| Cost { amounts: [seconds, 1.0], is_finished: true });
        let complains = |ours| complaint(costs([1.0, 4.0]), costs(ours)).is_some();
        assert_eq!(
            [[1.9, 7.0], [0.1, 3.0], [2.1, 4.0], [0.5, 6.0]].map(complains),
            [false, false, true, true]
        );
    }
}
