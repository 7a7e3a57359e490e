//! `moonphase matrix`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use compat_matrix::matrix::{Function, Matrix, Presence, Survey, Target};
use compat_matrix::{Interpreter, Language, catalogue, official};
use indicatif::{ProgressBar, ProgressStyle};
use output::{Output, Replaces};
use semantics::Rules;

use crate::Runner;
use crate::files::cannot_write;

/// Shows what differs between versions, by running code on each.
///
/// It runs every official test suite on every version, and a catalogue of named differences on those and
/// on the two builds of LuaJIT. It also lists which of them have each library function.
///
/// The suites are taken from the folder that LUA_SUITES names, else from ../shared/official-suites, else
/// they are fetched with git into target/official-suites.
#[derive(Args)]
pub struct Options {
    /// Show only these parts. All but `suites` take seconds.
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,
    /// Score another Lua too, against the version that its _VERSION names or the build of LuaJIT that it
    /// is. Flags may follow the program, as in "luajit -joff". May be repeated.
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
    /// The address of the playground in which the page's snippets open.
    #[arg(long, value_name = "URL", default_value_t = format!("http://127.0.0.1:{}/", crate::PLAYGROUND_PORT), requires = "html")]
    playground: String,
    #[command(flatten)]
    runner: Runner,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Suites,
    Differences,
    Functions,
}

/// A form of the matrix that has been asked for.
struct Report<'a> {
    path: &'a Path,
    render: fn(&Matrix, &Options) -> String,
    is_earlier: fn(&[u8]) -> bool,
}

impl Report<'_> {
    /// None for standard output.
    fn output(&self) -> Option<Output<'_>> {
        let earlier = Replaces::Earlier { kind: "a matrix in that form", test: &self.is_earlier };
        (self.path != Path::new("-")).then(|| Output::new(self.path, earlier))
    }
}

impl Options {
    fn reports(&self) -> Vec<Report<'_>> {
        let json = self.json.as_deref().map(|path| Report {
            path,
            render: |matrix, _| matrix.to_json(),
            is_earlier: Matrix::is_json,
        });
        let markdown = self.markdown.as_deref().map(|path| Report {
            path,
            render: |matrix, _| matrix.to_markdown(),
            is_earlier: Matrix::is_markdown,
        });
        let html = self.html.as_deref().map(|path| Report {
            path,
            render: |matrix, options| matrix.to_html(&options.playground),
            is_earlier: Matrix::is_html,
        });
        [json, markdown, html].into_iter().flatten().collect()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let reports = options.reports();
    // A refusal must not come after minutes of work.
    for report in &reports {
        report.output().map_or(Ok(()), |output| output.check()).with_context(|| cannot_write(report.path))?;
    }
    write(&reports, &survey(options)?, options)
}

fn survey(options: &Options) -> Result<Matrix> {
    // After Ctrl-C every run fails, and its scratch folder goes.
    let _deferral = output::interrupt::defer();
    let moonphase = options.runner.moonphase()?;
    let own = Language::catalogued().map(|language| {
        // No suite is a dialect's own.
        let runs_suites = matches!(language, Language::Version(_));
        Ok(Target {
            name: language.to_string(),
            language,
            runs_suites,
            interpreter: moonphase.target(language),
        })
    });
    let targets: Vec<_> =
        own.chain(options.interpreter.iter().map(|command| other_target(command))).collect::<Result<_>>()?;

    let wants = |part| options.only.is_empty() || options.only.contains(&part);
    let store = wants(Part::Suites).then(|| official::locate(Path::new("."))).transpose();
    let store = store.context("no official suites (--only differences,functions needs none)")?;
    run_with_progress(&Survey {
        targets: &targets,
        store: store.as_deref(),
        topics: if wants(Part::Differences) { catalogue::topics() } else { &[] },
        functions: if wants(Part::Functions) { functions() } else { Vec::new() },
        limits: options.runner.limits(),
    })
}

fn other_target(command: &str) -> Result<Target> {
    // A path may hold spaces, so the whole is tried first.
    let interpreter = Interpreter::locate(command).or_else(|_| {
        let mut words = command.split_whitespace();
        let program = words.next().context("--interpreter needs a command")?;
        anyhow::Ok(Interpreter::locate(program)?.with_flags(words))
    })?;
    let is_taken = Language::catalogued().any(|language| language.name() == command);
    let name = if is_taken { interpreter.program.display().to_string() } else { command.to_owned() };
    Ok(Target { name, language: interpreter.language()?, runs_suites: true, interpreter })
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
        for language in Language::catalogued() {
            let rules = language.rules();
            // A dialect has no strict build.
            let strict = Rules { strict: rules.dialect.is_none(), ..rules };
            let presence = match name.availability {
                availability if availability.includes(&strict) => Presence::Yes,
                availability if availability.includes(&rules) => Presence::Compat,
                _ => Presence::No,
            };
            let known =
                functions.entry(name.path).or_default().entry(language.name()).or_insert(Presence::No);
            *known = presence.max(*known);
        }
    }
    let mut functions: Vec<_> =
        functions.into_iter().map(|(name, availability)| Function { name, availability }).collect();
    functions.sort_by_key(|function| function.name.contains(['.', ':']));
    functions
}

fn write(reports: &[Report], matrix: &Matrix, options: &Options) -> Result<()> {
    if reports.is_empty() {
        return crate::print(&matrix.to_text());
    }
    for report in reports {
        let text = (report.render)(matrix, options);
        match report.output() {
            Some(output) => output.write(text.as_bytes()).with_context(|| cannot_write(report.path))?,
            None => crate::print(&text)?,
        }
    }
    Ok(())
}
