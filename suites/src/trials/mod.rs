//! The test runner: one test for each script, version and mode, such as `official/5.4/gc.lua/no-jit`.

mod compiler;
mod kinds;
mod known_failures;
mod modules;
mod needs;
mod tools;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Result, ensure};
use compat_matrix::{Interpreter, Moonphase};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use crate::mode::Mode;
use known_failures::KnownFailures;
use needs::Unavailable;

/// Runs the tests that the command line selects on the executable `lua`.
pub fn main(lua: &Path) -> Result<ExitCode> {
    let arguments = Arguments::from_args();
    let moonphase = Moonphase::new(lua)?;
    let known = KnownFailures::parse(&fs::read_to_string(crate::home().join("known-failures.txt"))?)?;

    let mut trials = Vec::new();
    let maker = lua.with_file_name("moonphase");
    for check in kinds::all()?.into_iter().chain(modules::all(&maker)?).chain(tools::all(&maker)) {
        let check = Arc::new(check);
        let reference = check.also_on_reference.then_some(Subject::Reference);
        for subject in Mode::iter().map(Subject::Moonphase).chain(reference) {
            trials.push(trial(check.clone(), subject, &moonphase, &known));
        }
    }
    trials.extend(compiler::trials(&lua.with_file_name("luac")));
    let stale = known.unmatched(&trials.iter().map(Trial::name).collect::<Vec<_>>());
    ensure!(stale.is_empty(), "known-failures.txt names no test in: {}", stale.join(", "));
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

/// Something that an interpreter of one version must do.
struct Check {
    name: String,
    version: LuaVersion,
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
            (format!("{}/{mode}", check.name), Some(mode.apply(moonphase.target(check.version))))
        }
        Subject::Reference => (format!("{}/reference", check.name), None),
    };
    let excuse = lua.as_ref().and(known.reason(&name)).map(str::to_owned);
    let is_long = (check.is_long)(subject);
    Trial::ignorable_test(name, move || {
        let result =
            lua.map_or_else(|| needs::reference(check.version), Ok).and_then(|lua| (check.run)(&lua));
        let result = if fails_allocations() { result.or_else(only_crashes) } else { result };
        conclude(result, excuse, env::var_os("CI").is_some())
    })
    .with_ignored_flag(is_long)
}

/// Under this kind of stress no script is expected to reach its end.
fn fails_allocations() -> bool {
    env::var("MOONPHASE_STRESS").is_ok_and(|mode| mode.starts_with("fail="))
}

fn only_crashes(error: anyhow::Error) -> Result<()> {
    let report = format!("{error:#}");
    if ["signal: ", "panicked", "timed out"].iter().any(|sign| report.contains(sign)) {
        Err(error)
    } else {
        Ok(())
    }
}

fn conclude(result: Result<()>, excuse: Option<String>, in_ci: bool) -> Result<Completion, Failed> {
    match (result, excuse) {
        (Err(error), _) if error.is::<Unavailable>() && in_ci => Err(error.into()),
        (Err(error), _) if error.is::<Unavailable>() => Ok(Completion::ignored_with(error)),
        (Err(_), Some(reason)) => Ok(Completion::ignored_with(format!("known failure: {reason}"))),
        (Err(error), None) => Err(format!("{error:#}").into()),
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
        assert!(conclude(Err(anyhow!("wrong")), None, false).is_err());
    }

    #[test]
    fn ci_excuses_nothing_that_is_missing() {
        let missing = || Err(Unavailable("no suites".into()).into());
        assert!(matches!(conclude(missing(), None, false), Ok(Completion::Ignored { .. })));
        assert!(conclude(missing(), Some("reason".into()), true).is_err());
    }
}
