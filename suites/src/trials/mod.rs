//! The test runner: one test for each script, version and mode, such as `official/5.4/gc.lua/no-jit`.

mod compiler;
mod kinds;
mod known_failures;
mod modules;
mod programs;
mod sample;
mod stress;
mod tools;

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use compat_matrix::{Interpreter, Language, Moonphase};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use strum::IntoEnumIterator;

use crate::mode::Mode;
use crate::needs::{self, Unavailable};
use known_failures::KnownFailures;
use sample::Sample;

/// Runs the tests that the command line selects on the executable `lua`, which may have the feature `stress`.
pub fn main(lua: &Path, has_stress: bool) -> Result<ExitCode> {
    ensure!(has_stress || stress::mode().is_none(), "MOONPHASE_STRESS needs a build with the feature stress");
    let arguments = Arguments::from_args();
    let moonphase = Moonphase::new(lua)?;
    let known = KnownFailures::parse(&fs::read_to_string(crate::home().join("known-failures.txt"))?)?;

    let mut trials = Vec::new();
    let maker = lua.with_file_name("moonphase");
    // The longest tests come first, so that no core is left idle at the end.
    let checks = [programs::all()?, kinds::all(&known)?, modules::all(&maker)?, tools::all(&maker)];
    for check in checks.into_iter().flatten() {
        let check = Arc::new(check);
        let reference = check.also_on_reference && needs::expects_reference(check.language);
        let reference = reference.then_some(Subject::Reference);
        for subject in Mode::iter().map(Subject::Moonphase).chain(reference) {
            trials.push(trial(check.clone(), subject, &moonphase, &known));
        }
    }
    trials.extend(compiler::trials(&lua.with_file_name("luac")));
    let stale = known.unmatched(&trials.iter().map(Trial::name).collect::<Vec<_>>());
    ensure!(stale.is_empty(), "known-failures.txt names no test in: {}", stale.join(", "));
    if let Some(sample) = Sample::from_environment()? {
        let is_wanted = |trial: &&Trial| !arguments.is_ignored(trial) && !arguments.is_filtered_out(trial);
        let names = trials.iter().filter(is_wanted).map(Trial::name);
        let picks = sample.pick(names.filter(|name| !name.ends_with("/reference")));
        trials.retain(|trial| picks.contains(trial.name()));
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

/// Something that an interpreter of one version or dialect must do.
struct Check {
    name: String,
    language: Language,
    /// Whether the reference takes the test too, to show that the expectation is right.
    also_on_reference: bool,
    /// Whether this subject takes the test only when ignored tests are asked for.
    is_long: Box<dyn Fn(Subject) -> bool + Send + Sync>,
    run: Box<Run>,
}

type Run = dyn Fn(&Interpreter) -> Result<()> + Send + Sync;

/// Who takes a test.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Moonphase(Mode),
    Reference,
}

fn trial(check: Arc<Check>, subject: Subject, moonphase: &Moonphase, known: &KnownFailures) -> Trial {
    let (name, lua) = match subject {
        Subject::Moonphase(mode) => {
            (format!("{}/{mode}", check.name), Some(mode.apply(moonphase.target(check.language))))
        }
        Subject::Reference => (format!("{}/reference", check.name), None),
    };
    let excuse = lua.as_ref().and(known.reason(&name, stress::mode().as_deref())).map(str::to_owned);
    let is_long = (check.is_long)(subject);
    Trial::ignorable_test(name, move || {
        let result =
            lua.map_or_else(|| needs::reference_of(check.language), Ok).and_then(|lua| (check.run)(&lua));
        let result = if stress::fails_allocations() { result.or_else(stress::only_crashes) } else { result };
        // Which chances stress takes depends on the size of the heap, and so even on the length of a path.
        let excuse = excuse.filter(|_| result.is_err() || stress::mode().is_none());
        conclude(result, excuse, needs::is_ci())
    })
    .with_ignored_flag(is_long)
}

fn conclude(result: Result<()>, excuse: Option<String>, in_ci: bool) -> Result<Completion, Failed> {
    if let Some(unavailable) = result.as_ref().err().and_then(anyhow::Error::downcast_ref::<Unavailable>) {
        return unavailable.conclude(in_ci);
    }
    match (result, excuse) {
        (Err(error), Some(reason)) if !stress::is_crash(&error) => {
            Ok(Completion::ignored_with(format!("known failure: {reason}")))
        }
        (Err(error), _) => Err(format!("{error:#}").into()),
        (Ok(()), Some(_)) => Err("this test passes: remove it from known-failures.txt".into()),
        (Ok(()), None) => Ok(Completion::Completed),
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn a_known_failure_must_fail() {
        let excuse = || Some("reason".to_owned());
        assert!(matches!(conclude(Err(anyhow!("wrong")), excuse(), true), Ok(Completion::Ignored { .. })));
        assert!(conclude(Ok(()), excuse(), false).is_err());
        assert!(conclude(Err(anyhow!("signal: 11 (SIGSEGV)")), excuse(), false).is_err());
        assert!(conclude(Err(anyhow!("wrong")), None, false).is_err());
    }

    #[test]
    fn ci_excuses_nothing_that_is_missing() {
        let missing = || Err(Unavailable("no suites".into()).into());
        assert!(matches!(conclude(missing(), None, false), Ok(Completion::Ignored { .. })));
        assert!(conclude(missing(), Some("reason".into()), true).is_err());
    }
}
