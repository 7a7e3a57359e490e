//! Runs one program on every contestant in turn, round after round, so that drift affects all alike.

use std::ffi::OsString;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use compat_matrix::{Interpreter, Moonphase};
use semantics::LuaVersion;
use wait4::Wait4;

use super::Operation;
use super::programs::{Group, Program, Work};
use crate::libraries;
use crate::mode::Mode;

/// A program too quick for a few runs to be telling, such as an empty one, gets rounds for this long.
const LEAST_DURATION: Duration = Duration::from_secs(1);

/// How long an operation is made to take on the reference.
const OPERATION_SECONDS: f64 = 0.06;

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
    pub nets_memory: bool,
}

impl Contest<'_> {
    /// A row for each version that runs `program`.
    pub fn measure(&self, program: &Program) -> Result<Vec<Row>> {
        let runs_on = program.work.versions();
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
        // The operations that 5.1 lacks are not LuaJIT's either.
        let is_for_luajit = program.group != Group::Operations || runs_on.contains(LuaVersion::V51);
        let luajit = self.luajit.as_ref().filter(|_| is_for_luajit);
        contestants.extend(luajit.cloned());

        let mut costs = self.race(program, &contestants)?;
        let luajit = luajit.and_then(|_| costs.pop());
        if self.nets_memory {
            let per_version = 1 + self.modes.len();
            for (costs, contestants) in costs.chunks_mut(per_version).zip(contestants.chunks(per_version)) {
                let baseline = self.idle_bytes(program, &contestants[0])?;
                for (cost, contestant) in costs.iter_mut().zip(contestants).skip(1) {
                    cost.peak_bytes -= self.idle_bytes(program, contestant)? - baseline;
                }
            }
        }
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
        let (arguments, least_duration) = match &program.work {
            Work::Script(case) => (vec![case.path.clone().into()], LEAST_DURATION),
            Work::SelfTimed(path) => (vec![path.into()], Duration::ZERO),
            Work::Operation(operation) => {
                (self.calibrate(program, operation, &contestants[0])?, Duration::ZERO)
            }
        };
        let start = Instant::now();
        while samples[0].len() < self.runs || start.elapsed() < least_duration {
            for (contestant, samples) in contestants.iter().zip(&mut samples) {
                let who = || format!("{} {}", contestant.program.display(), contestant.flags.join(" "));
                let (mut cost, output) = self.run(program, &arguments, contestant).with_context(who)?;
                if let Work::SelfTimed(_) = program.work {
                    cost.seconds = output.trim().parse().with_context(who)?;
                } else {
                    let expected = first_output.get_or_insert_with(|| output.clone());
                    ensure!(output == *expected, "{} printed {output:?} instead of {expected:?}", who());
                }
                samples.push(cost);
            }
        }
        let medians = samples.iter().map(|samples| Cost {
            seconds: median(samples.iter().map(|cost| cost.seconds)),
            peak_bytes: median(samples.iter().map(|cost| cost.peak_bytes)),
        });
        Ok(medians.collect())
    }

    /// The median peak of an empty script.
    fn idle_bytes(&self, program: &Program, interpreter: &Interpreter) -> Result<f64> {
        let arguments = ["-e".into(), "return".into()];
        let peaks = (0..9).map(|_| Ok(self.run(program, &arguments, interpreter)?.0.peak_bytes));
        Ok(median(peaks.collect::<Result<Vec<_>>>()?.into_iter()))
    }

    /// The arguments that have `reference` repeat `operation` for about `OPERATION_SECONDS`.
    fn calibrate(
        &self,
        program: &Program,
        operation: &Operation,
        reference: &Interpreter,
    ) -> Result<Vec<OsString>> {
        let arguments = |rounds| vec!["-e".into(), operation.source(rounds).into()];
        let seconds = |rounds| self.run(program, &arguments(rounds), reference).map(|(cost, _)| cost.seconds);
        let (idle, mut rounds) = (seconds(0)?, 1);
        loop {
            let spent = seconds(rounds)? - idle;
            if spent > OPERATION_SECONDS / 4.0 {
                return Ok(arguments((rounds as f64 * OPERATION_SECONDS / spent).ceil() as u64));
            }
            rounds *= 4;
        }
    }

    /// Starts the interpreter directly: a shell in between would swamp the start-up time.
    fn run(
        &self,
        program: &Program,
        arguments: &[OsString],
        interpreter: &Interpreter,
    ) -> Result<(Cost, String)> {
        let mut command = Command::new(&interpreter.program);
        command.args(&interpreter.flags).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped());
        Interpreter::isolate(&mut command);
        // A child that shares this process's memory until it starts, as by default, inherits its peak.
        // Setting the group, even to what it is, makes it a true fork.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::gid(&mut command, rustix::process::getgid().as_raw());
        if matches!(program.group, Group::Libraries | Group::Modules) {
            command.envs(libraries::environment()?);
        }

        let start = Instant::now();
        let mut child = command.spawn()?;
        let mut output = Vec::new();
        child.stdout.take().expect("piped above").read_to_end(&mut output)?;
        let end = child.wait4()?;
        let time = match self.clock {
            Clock::Wall => start.elapsed(),
            Clock::Cpu => end.rusage.utime + end.rusage.stime,
        };
        ensure!(end.status.success(), "{}", end.status);
        Ok((
            Cost { seconds: time.as_secs_f64(), peak_bytes: end.rusage.maxrss as f64 },
            String::from_utf8_lossy(&output).into(),
        ))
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
