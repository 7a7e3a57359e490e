//! Runs one program on every contestant in turn, round after round, so that drift affects all alike.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use compat_matrix::{Interpreter, Moonphase};
use semantics::LuaVersion;
use wait4::Wait4;

use super::programs::{Group, Program};
use crate::libraries;
use crate::mode::Mode;

/// A program too quick for a few runs to be telling, such as an empty one, gets rounds for this long.
const LEAST_DURATION: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, ValueEnum)]
pub enum Clock {
    /// Elapsed time of the whole process.
    Wall,
    /// Processor time of all its threads, which is steadier on a busy machine.
    Cpu,
}

/// What a run took, or the median of several.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_bytes: f64,
}

/// The costs of one program on one version.
pub struct Row {
    pub version: LuaVersion,
    pub reference: Cost,
    /// One for each mode.
    pub moonphase: Vec<Cost>,
    pub luajit: Option<Cost>,
}

pub struct Contest<'a> {
    pub references: Vec<(LuaVersion, Interpreter)>,
    pub luajit: Option<Interpreter>,
    pub moonphase: Moonphase,
    pub modes: &'a [Mode],
    pub runs: usize,
    pub clock: Clock,
}

impl Contest<'_> {
    /// A row for each version that runs `program`.
    pub fn measure(&self, program: &Program) -> Result<Vec<Row>> {
        let runs_on = program.case.versions();
        let references: Vec<_> =
            self.references.iter().filter(|(version, _)| runs_on.contains(*version)).collect();
        if references.is_empty() {
            return Ok(Vec::new());
        }
        let mut contestants = Vec::new();
        for (version, reference) in &references {
            contestants.push(reference.clone());
            contestants.extend(self.modes.iter().map(|mode| mode.apply(self.moonphase.target(*version))));
        }
        contestants.extend(self.luajit.clone());

        let mut costs = self.race(program, &contestants)?;
        let luajit = self.luajit.as_ref().and_then(|_| costs.pop());
        let rows = references.iter().zip(costs.chunks(1 + self.modes.len()));
        Ok(rows
            .map(|(&&(version, _), costs)| Row {
                version,
                reference: costs[0],
                moonphase: costs[1..].to_vec(),
                luajit,
            })
            .collect())
    }

    /// The median cost for each contestant. All must print what the first, a reference, does.
    fn race(&self, program: &Program, contestants: &[Interpreter]) -> Result<Vec<Cost>> {
        let mut samples = vec![Vec::new(); contestants.len()];
        let mut first_output = None;
        let start = Instant::now();
        while samples[0].len() < self.runs || start.elapsed() < LEAST_DURATION {
            for (contestant, samples) in contestants.iter().zip(&mut samples) {
                let who = || format!("{} {}", contestant.program.display(), contestant.flags.join(" "));
                let (cost, output) = self.run(program, contestant).with_context(who)?;
                let expected = first_output.get_or_insert_with(|| output.clone());
                ensure!(output == *expected, "{} printed {output:?} instead of {expected:?}", who());
                samples.push(cost);
            }
        }
        let medians = samples.iter().map(|samples| Cost {
            seconds: median(samples.iter().map(|cost| cost.seconds)),
            peak_bytes: median(samples.iter().map(|cost| cost.peak_bytes)),
        });
        Ok(medians.collect())
    }

    /// Starts the interpreter directly: a shell in between would swamp the start-up time.
    fn run(&self, program: &Program, interpreter: &Interpreter) -> Result<(Cost, String)> {
        let mut command = Command::new(&interpreter.program);
        command.args(&interpreter.flags).arg(&program.case.path).stdin(Stdio::null()).stdout(Stdio::piped());
        Interpreter::isolate(&mut command);
        // A child that shares this process's memory until it starts, as by default, inherits its peak.
        // Setting the group, even to what it is, makes it a true fork.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::gid(&mut command, rustix::process::getgid().as_raw());
        if program.group == Group::Libraries {
            command.envs(libraries::environment()?);
        }

        let start = Instant::now();
        let mut child = command.spawn()?;
        let mut output = String::new();
        child.stdout.take().expect("piped above").read_to_string(&mut output)?;
        let end = child.wait4()?;
        let time = match self.clock {
            Clock::Wall => start.elapsed(),
            Clock::Cpu => end.rusage.utime + end.rusage.stime,
        };
        ensure!(end.status.success(), "{}", end.status);
        Ok((Cost { seconds: time.as_secs_f64(), peak_bytes: end.rusage.maxrss as f64 }, output))
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    #[test]
    fn median_ignores_outliers() {
        assert_eq!(super::median([9.0, 1.0, 2.0].into_iter()), 2.0);
        assert_eq!(super::median([9.0, 1.0, 2.0, 3.0].into_iter()), 2.5);
    }
}
