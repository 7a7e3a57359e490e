//! `moonphase compare`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use compat_matrix::comparison::Comparison;
use compat_matrix::{Language, LanguageSet, Observation, VersionSet};

use crate::Runner;

/// Runs a script on several versions, and shows where output, errors and exit status part.
///
/// The script really runs, in this folder, on one version after another: its side effects happen once
/// for each version. Its standard input is empty. Addresses such as those of tables are disregarded.
///
/// The exit status is 0 if all versions agree, 1 if they do not, and 2 if they could not be compared.
#[derive(Args)]
#[command(
    about = "Runs a script on several versions, and shows where they part. Its side effects happen once for each version",
    override_usage = "moonphase compare [OPTIONS] <FILE [ARGS]... | -e CODE>"
)]
pub struct Options {
    /// The script, and its arguments.
    #[arg(value_name = "FILE", trailing_var_arg = true, required_unless_present = "code")]
    script: Vec<OsString>,
    /// Run this code instead of a file.
    #[arg(short = 'e', value_name = "CODE", conflicts_with = "script", allow_hyphen_values = true)]
    code: Option<OsString>,
    /// The versions and dialects to compare, such as `5.1,5.4`, `5.3-5.5` or `5.1,luajit,luajit-5.2`.
    #[arg(long, default_value_t = VersionSet::all().into())]
    versions: LanguageSet,
    /// Turn each version's deprecated compatibility options off. Dialects have none.
    #[arg(long)]
    strict: bool,
    /// Compare the stack tracebacks of errors too.
    #[arg(long)]
    tracebacks: bool,
    #[command(flatten)]
    runner: Runner,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(script) = options.script.first().map(Path::new) {
        ensure!(script.is_file(), "{} is not a file", script.display());
    }
    let runs = observe(options)?;
    let comparison = Comparison::new(&runs, options.tracebacks);
    crate::print(&comparison.to_string())?;
    Ok(if comparison.agrees() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn observe(options: &Options) -> Result<Vec<(Language, Observation)>> {
    // After Ctrl-C the run fails, and the links to `lua` go.
    let _deferral = output::interrupt::defer();
    let moonphase = options.runner.moonphase()?;
    let mut runs = Vec::new();
    for language in options.versions.iter() {
        let is_strict = options.strict && matches!(language, Language::Version(_));
        let lua = moonphase.target(language).with_flags(is_strict.then_some("--strict"));
        let mut run = lua.confined(options.runner.limits());
        match &options.code {
            // Joined to its flag, the code may start with `-`. A space keeps empty code from vanishing.
            Some(code) => {
                run.command.arg([OsString::from("-e "), code.clone()].into_iter().collect::<OsString>())
            }
            None => run.command.arg("--").args(&options.script),
        };
        runs.push((language, lua.observe(run)?));
    }
    Ok(runs)
}
