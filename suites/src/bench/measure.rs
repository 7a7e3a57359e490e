//! Runs one program on every contestant in turn, round after round, so that drift affects all alike.

use std::ffi::OsString;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use compat_matrix::{Interpreter, Moonphase};
use semantics::LuaVersion;
use wait4::Wait4;

use super::programs::{Group, Program, Work};
use super::row::{Clocks, Cost, Language, Row};
use super::{Operation, as_luajit};
use crate::mode::Mode;

/// A program too quick for a few runs to be telling, such as an empty one, gets rounds for this long.
const LEAST_DURATION: Duration = Duration::from_secs(1);

/// How long an operation is made to take on the reference.
const OPERATION_SECONDS: f64 = 0.06;

pub struct Contest<'a> {
    pub references: Vec<(LuaVersion, Interpreter)>,
    pub luajit: Option<Interpreter>,
    pub moonphase: Moonphase,
    pub modes: &'a [Mode],
    pub runs: usize,
    pub nets_memory: bool,
}

impl Contest<'_> {
    /// A row for each language that `program` runs in.
    pub fn measure(&self, program: &Program) -> Result<Vec<Row>> {
        let references = self.references_for(program);
        if references.is_empty() {
            return Ok(Vec::new());
        }
        let mut contestants = Vec::new();
        for &(language, reference) in &references {
            let moonphase = match language {
                Language::Lua(version) => self.moonphase.target(version),
                Language::LuaJit => as_luajit(self.moonphase.target(LuaVersion::V51)),
            };
            contestants.push(reference.clone());
            contestants.extend(self.modes.iter().map(|mode| mode.apply(moonphase.clone())));
        }
        let adds_luajit = match program.group {
            // It is the reference.
            Group::Ffi => false,
            // The operations that 5.1 lacks are not LuaJIT's either.
            Group::Operations => program.versions().contains(LuaVersion::V51),
            _ => true,
        };
        let luajit = self.luajit.as_ref().filter(|_| adds_luajit);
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
        let no_jit = self.modes.iter().position(|&mode| mode == Mode::NoJit).filter(|&index| index > 0);
        let rows =
            references.iter().zip(costs.chunks(1 + self.modes.len())).map(|(&(language, _), costs)| {
                let (reference, moonphase) = (costs[0], &costs[1..]);
                Row {
                    language,
                    reference,
                    moonphase: moonphase.to_vec(),
                    no_jit: no_jit.map(|index| moonphase[index]),
                    luajit: if language == Language::LuaJit { Some(reference) } else { luajit },
                }
            });
        Ok(rows.collect())
    }

    /// The languages in which `program` is measured, each with its reference.
    fn references_for(&self, program: &Program) -> Vec<(Language, &Interpreter)> {
        if program.group == Group::Ffi {
            return self.luajit.iter().map(|luajit| (Language::LuaJit, luajit)).collect();
        }
        let references = self.references.iter().filter(|(version, _)| program.versions().contains(*version));
        references.map(|(version, reference)| (Language::Lua(*version), reference)).collect()
    }

    /// The median cost for each contestant. All must print what the first, a reference, does.
    fn race(&self, program: &Program, contestants: &[Interpreter]) -> Result<Vec<Cost>> {
        let mut samples = vec![Vec::new(); contestants.len()];
        let mut first_output = None;
        let (arguments, least_duration) = match &program.work {
            Work::Script(case) => (vec![case.path.clone().into()], LEAST_DURATION),
            Work::Driver(driver) => (vec![driver.path.clone().into()], Duration::ZERO),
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
                    let seconds = output.trim().parse().with_context(who)?;
                    cost.seconds = Clocks { wall: seconds, processor: seconds };
                } else {
                    let expected = first_output.get_or_insert_with(|| output.clone());
                    ensure!(output == *expected, "{} printed {output:?} instead of {expected:?}", who());
                }
                samples.push(cost);
            }
        }
        let medians = samples.iter().map(|samples| Cost {
            seconds: Clocks {
                wall: median(samples.iter().map(|cost| cost.seconds.wall)),
                processor: median(samples.iter().map(|cost| cost.seconds.processor)),
            },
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
        let seconds =
            |rounds| self.run(program, &arguments(rounds), reference).map(|(cost, _)| cost.seconds.wall);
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
        command.envs(program.environment()?);

        let start = Instant::now();
        let mut child = command.spawn()?;
        let mut output = Vec::new();
        child.stdout.take().expect("piped above").read_to_end(&mut output)?;
        let end = child.wait4()?;
        let seconds = Clocks {
            wall: start.elapsed().as_secs_f64(),
            processor: (end.rusage.utime + end.rusage.stime).as_secs_f64(),
        };
        ensure!(end.status.success(), "{}", end.status);
        Ok((Cost { seconds, peak_bytes: end.rusage.maxrss as f64 }, String::from_utf8_lossy(&output).into()))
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
