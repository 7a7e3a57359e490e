//! `moonphase matrix`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use compat_matrix::matrix::{Function, Matrix, Presence, Survey, Target};
use compat_matrix::{Interpreter, catalogue, official};
use indicatif::{ProgressBar, ProgressStyle};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use crate::Runner;

/// Shows what differs between versions, by running code on each.
///
/// It runs every official test suite on every target, and a catalogue of named differences, and lists
/// which versions have each library function.
///
/// The suites are taken from the folder that LUA_SUITES names, else from ../shared/official-suites, else
/// they are fetched with git into target/official-suites.
#[derive(Args)]
pub struct Options {
    /// Show only these parts. All but `suites` take seconds.
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,
    /// Score another Lua too, against the version that its _VERSION names. Flags may follow the program,
    /// as in "luajit -joff". May be repeated.
    #[arg(long, value_name = "COMMAND")]
    interpreter: Vec<String>,
    /// Write JSON to this file, or `-` for standard output, instead of showing text.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write Markdown likewise.
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write a self-contained web page likewise, with search and a filter for any two versions.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    runner: Runner,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Suites,
    Differences,
    Functions,
}

pub fn run(options: &Options) -> Result<()> {
    let moonphase = options.runner.moonphase()?;
    let own = LuaVersion::iter().map(|version| {
        Ok(Target { name: version.to_string(), version, interpreter: moonphase.target(version) })
    });
    let targets: Vec<_> =
        own.chain(options.interpreter.iter().map(|command| other_target(command))).collect::<Result<_>>()?;

    let wants = |part| options.only.is_empty() || options.only.contains(&part);
    let store = wants(Part::Suites).then(|| official::locate(Path::new("."))).transpose();
    let store = store.context("no official suites (--only differences,functions needs none)")?;
    let matrix = run_with_progress(&Survey {
        targets: &targets,
        store: store.as_deref(),
        topics: if wants(Part::Differences) { catalogue::topics() } else { &[] },
        functions: if wants(Part::Functions) { functions() } else { Vec::new() },
        limits: options.runner.limits(),
    })?;
    write(options, &matrix)
}

fn other_target(command: &str) -> Result<Target> {
    // A path may hold spaces, so the whole is tried first.
    let interpreter = Interpreter::locate(command).or_else(|_| {
        let mut words = command.split_whitespace();
        let program = words.next().context("--interpreter needs a command")?;
        anyhow::Ok(Interpreter::locate(program)?.with_flags(words))
    })?;
    Ok(Target { name: command.to_owned(), version: interpreter.version()?, interpreter })
}

fn run_with_progress(survey: &Survey) -> Result<Matrix> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let bar = ProgressBar::new(survey.steps() as u64).with_style(style);
    let matrix = survey.run(&|name| {
        bar.set_message(name.to_owned());
        bar.inc(1);
    });
    bar.finish_and_clear();
    matrix
}

/// The library functions by name. One name may have a declaration of its own for each range of versions.
fn functions() -> Vec<Function> {
    let mut functions: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for name in stdlib::functions() {
        for version in LuaVersion::iter() {
            let presence = match name.availability {
                availability if availability.versions.contains(version) => Presence::Yes,
                availability if availability.compat.contains(version) => Presence::Compat,
                _ => Presence::No,
            };
            let known = functions.entry(name.path).or_default().entry(version.into()).or_insert(Presence::No);
            *known = presence.max(*known);
        }
    }
    let mut functions: Vec<_> =
        functions.into_iter().map(|(name, availability)| Function { name, availability }).collect();
    functions.sort_by_key(|function| function.name.contains(['.', ':']));
    functions
}

fn write(options: &Options, matrix: &Matrix) -> Result<()> {
    type Render = fn(&Matrix) -> String;
    let formats: [(_, Render); 3] = [
        (&options.json, Matrix::to_json),
        (&options.markdown, Matrix::to_markdown),
        (&options.html, Matrix::to_html),
    ];
    if formats.iter().all(|(path, _)| path.is_none()) {
        return crate::print(&matrix.to_text());
    }
    for (path, render) in formats {
        match path {
            Some(path) if path == Path::new("-") => crate::print(&render(matrix))?,
            Some(path) => {
                fs::write(path, render(matrix)).with_context(|| format!("cannot write {}", path.display()))?
            }
            None => {}
        }
    }
    Ok(())
}
