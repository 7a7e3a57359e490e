//! The kinds of test: official files, cases, catalogued differences, real libraries, benchmark programs
//! and generated ones.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use compat_matrix::official::{self, Kind, Manifest};
use compat_matrix::process::Limits;
use compat_matrix::{Case, Interpreter, Language, Observation, catalogue};
use semantics::{Dialect, LuaVersion};
use strum::IntoEnumIterator;

use super::{Check, KnownFailures, Subject, stress};
use crate::bench::{self, Driver, Group, Operation, Work};
use crate::generated::{Campaign, Family, Handling};
use crate::mode::Mode;
use crate::{needs, scripts};

pub(super) fn all(known: &KnownFailures) -> Result<Vec<Check>> {
    Ok([official_files(), cases()?, differences(known), libraries()?, benchmarks()?, generated()]
        .into_iter()
        .flatten()
        .collect())
}

impl Check {
    /// A quick check, which the reference takes too.
    pub(super) fn new(
        kind: &str,
        language: impl Into<Language>,
        name: &str,
        run: impl Fn(&Interpreter) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let language = language.into();
        let name = format!("{kind}/{language}/{name}");
        Self { name, language, also_on_reference: true, is_long: Box::new(|_| false), run: Box::new(run) }
    }

    pub(super) fn long_when(self, is_long: impl Fn(Subject) -> bool + Send + Sync + 'static) -> Self {
        Self { is_long: Box::new(is_long), ..self }
    }
}

fn official_files() -> Vec<Check> {
    let mut checks = Vec::new();
    for suite in &Manifest::get().suites {
        for file in suite.files.iter().filter(|file| file.kind != Kind::NeedsTestLibrary) {
            let is_heavy = file.kind == Kind::Heavy;
            let limits =
                if is_heavy { Limits { memory_mib: 1024, ..Limits::default() } } else { Limits::default() };
            let run = move |lua: &Interpreter| {
                if file.c_modules {
                    needs::c_compiler()?;
                }
                official::run(&needs::official_suites()?, suite, file, lua, limits)?
                    .map_err(|failure| anyhow!("{}\n{}", failure.message, failure.log))
            };
            let check = Check::new("official", suite.version, &file.name, run);
            checks.push(check.long_when(move |subject| is_heavy || subject == Subject::Reference));
            if is_heavy {
                let check = Check::new("capped", suite.version, &file.name, move |lua| {
                    run(&lua.clone().with_flags(["--max-memory=64M"]))
                });
                checks.push(Check { also_on_reference: false, ..check });
            }
        }
    }
    checks
}

fn cases() -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for script in scripts::under("cases")? {
        checks.extend(on_each_version("case", &script.name, Case::load(&script.path)?));
    }
    Ok(checks)
}

fn on_each_version(kind: &str, name: &str, case: Case) -> impl Iterator<Item = Check> {
    let case = Arc::new(case);
    case.versions().iter().map(move |version| {
        let case = case.clone();
        Check::new(kind, version, name, move |lua| case.check(lua, version))
    })
}

/// One test for each topic of the catalogue: a test for each snippet would drown the others. But a snippet that is a
/// known failure has its own, so that it excuses no other.
fn differences(known: &KnownFailures) -> Vec<Check> {
    let mut checks = Vec::new();
    for topic in catalogue::topics() {
        for language in Language::catalogued() {
            let check = |name: &str, differences: Vec<&'static catalogue::Difference>| {
                Check::new("catalogue", language, name, move |lua| has_results(&differences, lua, language))
            };
            let own_name = |difference: &catalogue::Difference| format!("{}/{}", topic.name, difference.name);
            let is_known =
                |difference: &&_| known.lists(&format!("catalogue/{language}/{}", own_name(difference)));
            let (failing, others): (Vec<_>, _) = topic.differences.iter().partition(is_known);
            checks.push(check(topic.name, others));
            checks
                .extend(failing.into_iter().map(|difference| check(&own_name(difference), vec![difference])));
        }
    }
    checks
}

fn has_results(differences: &[&catalogue::Difference], lua: &Interpreter, language: Language) -> Result<()> {
    let mut faults = Vec::new();
    for difference in differences {
        let (expected, actual) = (difference.expected(language), difference.run(lua, Limits::default())?);
        if actual != expected {
            faults.push(format!("{}\n  expected {expected:?}\n  got      {actual:?}", difference.name));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// The programs that need no library are cases too. They and the drivers are the only tests with long-running hot loops.
fn benchmarks() -> Result<Vec<Check>> {
    let (mut checks, mut operations) = (Vec::new(), Vec::new());
    for program in bench::programs()? {
        match program.work {
            Work::Script(case)
                if !matches!(program.group, Group::Libraries | Group::Modules | Group::Footprint) =>
            {
                checks.extend(on_each_version("benchmark", &program.name, case));
            }
            Work::Driver(driver) => checks.extend(driver_checks(&program.name, program.group, driver)),
            Work::Operation(operation) => operations.push(operation),
            _ => {}
        }
    }
    let operations = Arc::new(operations);
    checks.extend(LuaVersion::iter().map(|version| {
        let operations = operations.clone();
        let check = Check::new("benchmark", version, "operations", move |lua| {
            let mut available = operations.iter().filter(|operation| operation.versions().contains(version));
            available.try_for_each(|operation| {
                operates_as_reference(operation, lua, version).with_context(|| operation.name.clone())
            })
        });
        Check { also_on_reference: false, ..check }
    }));
    let checks = checks.into_iter().map(|check| {
        let is_measured = bench::MEASURED_VERSIONS.contains(&check.language.version());
        check.long_when(move |subject| !(is_measured && subject == Subject::Moonphase(Mode::Default)))
    });
    Ok(checks.collect())
}

fn driver_checks(name: &str, group: Group, driver: Driver) -> impl Iterator<Item = Check> {
    let driver = Arc::new(driver);
    group.driver_versions().iter().map(move |version| {
        let driver = driver.clone();
        let check = Check::new("benchmark", version, name, move |lua| match group {
            Group::Ffi => drives_alike(&driver, &bench::as_luajit(lua.clone()), &needs::luajit()?),
            _ => drives_alike(&driver, lua, &needs::reference(version)?),
        });
        Check { also_on_reference: false, ..check }
    })
}

fn drives_alike(driver: &Driver, lua: &Interpreter, reference: &Interpreter) -> Result<()> {
    let drive = |lua: &Interpreter| {
        let mut run = lua.isolated(crate::home(), Limits::default());
        run.command.envs(driver.environment()?).arg(&driver.path);
        lua.observe(run)
    };
    let expected = drive(reference)?;
    ensure!(expected.ending.is_success(), "the reference fails: {}", expected.errors);
    drive(lua)?.expect_output(&expected.output)
}

fn operates_as_reference(operation: &Operation, lua: &Interpreter, version: LuaVersion) -> Result<()> {
    let source = operation.source(2);
    let run =
        |lua: &Interpreter| lua.run_source("operation.lua".as_ref(), source.as_bytes(), Limits::default());
    run(lua)?.expect_output(&run(&needs::reference(version)?)?.output)
}

fn generated() -> Vec<Check> {
    let check = |family: Family, language: Language| {
        let check = Check::new("generated", language, &family.to_string(), move |lua| {
            let campaign =
                Campaign::new(family, language, crate::generated::reference(language, needs::reference_of)?)?;
            let count = family.quick_count();
            if stress::fails_allocations() {
                return survives(&campaign, lua, count);
            }
            let tally = campaign.run(std::slice::from_ref(lua), 0..count, &Handling::default())?;
            ensure!(tally.faults.is_empty(), "{}", tally.faults.join("\n"));
            ensure!(
                tally.compared >= count - count / 50,
                "the reference settles only {} programs",
                tally.compared
            );
            Ok(())
        });
        Check { also_on_reference: false, ..check }
    };
    let roster =
        |version| Check::new("generated", version, "roster", move |lua| calls_every_function(lua, version));
    let families = Family::iter()
        .flat_map(|family| LuaVersion::iter().map(move |version| check(family, version.into())));
    let dialects =
        [Dialect::LuaJit, Dialect::LuaJit52].map(|dialect| check(Family::Histories, dialect.into()));
    families.chain(dialects).chain(LuaVersion::iter().map(roster)).collect()
}

/// Runs `count` programs in several processes, since a failed allocation can end one early.
fn survives(campaign: &Campaign, lua: &Interpreter, count: u64) -> Result<()> {
    const PROCESSES: u64 = 20;
    let share = count.div_ceil(PROCESSES);
    for first in (0..count).step_by(share as usize) {
        let script = campaign.script(first..first + share);
        let seen = lua.run_source("batch.lua".as_ref(), script.as_bytes(), Limits::default())?;
        stress::only_crashes(anyhow!("{} on {share} seeds from {first}\n{}", seen.ending, seen.errors))?;
    }
    Ok(())
}

/// Checks that the quick run of generated calls names each of the interpreter's library functions.
fn calls_every_function(lua: &Interpreter, version: LuaVersion) -> Result<()> {
    const LIST: &str = r#"
        for name, value in pairs(_G) do
          if type(value) == "function" then print(name) end
          for field, member in pairs(type(value) == "table" and value ~= _G and value or {}) do
            if type(member) == "function" then print(name .. "." .. field) end
          end
        end"#;
    let listed =
        String::from_utf8(lua.run_source("roster.lua".as_ref(), LIST.as_bytes(), Limits::default())?.output)?;
    ensure!(listed.contains("string.rep"), "no functions were listed");
    let calls = Campaign::new(Family::Calls, version.into(), lua.clone())?
        .programs(0..Family::Calls.quick_count())
        .concat();
    let words: HashSet<_> = calls.split(|letter: char| !letter.is_alphanumeric() && letter != '.').collect();
    let missing: Vec<_> = listed.lines().filter(|name| !words.contains(name)).collect();
    ensure!(missing.is_empty(), "calls.grammar leaves out {}", missing.join(", "));
    Ok(())
}

/// The results depend on the installed release of each library, so the reference gives them afresh.
fn libraries() -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for script in scripts::under("libraries")? {
        for version in LuaVersion::iter() {
            let path = script.path.clone();
            let check = Check::new("library", version, &script.name, move |lua| {
                same_as_reference(&path, lua, version)
            });
            checks.push(Check { also_on_reference: false, ..check });
        }
    }
    Ok(checks)
}

fn same_as_reference(script: &Path, lua: &Interpreter, version: LuaVersion) -> Result<()> {
    let expected = with_libraries(script, &needs::reference(version)?)?;
    let actual = with_libraries(script, lua)?;
    if expected.ending.is_success() {
        return actual.expect_output(&expected.output);
    }
    // A library may be too old for a version, and must then fail in the same way. All are written for 5.1.
    ensure!(version != LuaVersion::V51, "the reference fails: {}", expected.errors);
    let failure =
        |seen: &Observation| (seen.ending, seen.output.clone(), seen.error_message().map(str::to_owned));
    ensure!(failure(&actual) == failure(&expected), "expected {}but got {}", expected.errors, actual.errors);
    Ok(())
}

fn with_libraries(script: &Path, lua: &Interpreter) -> Result<Observation> {
    let mut run = lua.isolated(crate::home(), Limits::default());
    run.command.envs(needs::libraries()?).arg(script.strip_prefix(crate::home())?);
    lua.observe(run)
}
