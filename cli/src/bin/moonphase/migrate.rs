//! `moonphase migrate` and `moonphase explain`.

use std::ffi::OsString;
use std::io::{ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use compat_matrix::process::{self, Confined, Limits};
use migrate::{Migration, Pair, Rule, Run, Task, Writing};
use moonphase_cli::platform;
use semantics::{Dialect, LuaVersion, Rules};

use crate::TROUBLE;

/// Finds what would break on another version, fixes it, and proves the result.
///
/// By default it only reads the files. With --run it also runs a program on the old version, in this folder, with an
/// empty standard input, and reports what would differ by the values that it sees.
///
/// The exit status is 0 if nothing is left to do, 1 if there are findings, and 2 on an error.
#[derive(Args)]
#[command(
    override_usage = "moonphase migrate --from <VERSION> --to <VERSION> [OPTIONS] <PATH>... [--run <SCRIPT> [ARGS]...]"
)]
pub struct Options {
    /// Files, and folders to search for them. With --run, the default is the files of this folder that it loads.
    #[arg(value_name = "PATH", required_unless_present = "run")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    versions: Versions,
    /// Also show, and fix, the findings that depend on values that are not known.
    #[arg(long, visible_alias = "all")]
    possible: bool,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Edit the files. With --run, then run the result on the new version and compare.
    #[arg(long)]
    fix: bool,
    /// Print the edits as a patch, and write nothing. The report goes to standard error.
    #[arg(long)]
    diff: bool,
    /// Trace this script, typically the tests. Without a script, the one PATH is run.
    #[arg(long, value_name = "SCRIPT", num_args = 0.., help_heading = "Running")]
    run: Option<Vec<OsString>>,
    /// Further arguments of the script, which may start with `-`.
    #[arg(last = true, value_name = "ARGS", requires = "run", help_heading = "Running")]
    arguments: Vec<OsString>,
    /// Run it several more times with loops over tables in other orders, to find those whose order shows.
    #[arg(long, requires = "run", help_heading = "Running")]
    shuffle_pairs: bool,
    /// Stop each run after this long.
    #[arg(long, value_name = "SECONDS", default_value_t = 600, help_heading = "Running")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// The memory that each run may use.
    #[arg(long, value_name = "MIB", default_value_t = 4096, help_heading = "Running")]
    #[arg(value_parser = clap::value_parser!(u32).range(128..))]
    memory: u32,
}

#[derive(Args)]
struct Versions {
    /// The version that the code runs on: 5.1, 5.2, 5.3, 5.4, 5.5, luajit or wow.
    #[arg(long, value_name = "VERSION", value_parser = version)]
    from: Version,
    /// The version that it is to run on.
    #[arg(long, value_name = "VERSION", value_parser = version)]
    to: Version,
    /// The new version is built without its deprecated compatibility options.
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

/// One run of the program, in the process that `migrate` starts for it.
#[derive(Args)]
pub struct Child {
    #[command(flatten)]
    versions: Versions,
    task: String,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Explains a rule of `migrate`, or lists them all.
#[derive(Args)]
pub struct Explain {
    /// Its name, as in a finding.
    rule: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Release(LuaVersion),
    Dialect(Dialect),
}

fn version(text: &str) -> Result<Version, &'static str> {
    let version = text.parse().map(Version::Release).or_else(|_| text.parse().map(Version::Dialect));
    version.map_err(|_| "expected 5.1, 5.2, 5.3, 5.4, 5.5, luajit or wow")
}

impl Version {
    fn name(self) -> &'static str {
        match self {
            Self::Release(version) => version.into(),
            Self::Dialect(dialect) => dialect.into(),
        }
    }

    fn rules(self, strict: bool) -> Rules {
        match self {
            Self::Release(version) => Rules::new(version, strict),
            Self::Dialect(dialect) => Rules::of_dialect(dialect),
        }
    }
}

impl Versions {
    fn pair(&self) -> Pair {
        Pair::new(self.from.rules(false), self.to.rules(self.strict))
    }
}

impl Options {
    /// The script and its arguments.
    fn command(&self) -> Result<Option<Vec<OsString>>> {
        let mut command = match (self.run.as_deref(), &self.paths[..]) {
            (None, _) => return Ok(None),
            (Some([]), [only]) if only.is_file() => vec![only.into()],
            (Some([]), _) => bail!("--run needs a script"),
            (Some(words), _) => words.to_vec(),
        };
        let script = Path::new(&command[0]);
        ensure!(script.is_file(), "{} is not a file", script.display());
        command.extend(self.arguments.iter().cloned());
        Ok(Some(command))
    }

    fn launch(&self, task: &Task, command: &[OsString]) -> Result<Run> {
        let limits =
            Limits { time: Duration::from_secs(self.timeout.into()), memory_mib: self.memory.into() };
        let (mut child, Versions { from, to, strict }) =
            (Confined::new(&std::env::current_exe()?, limits), &self.versions);
        child
            .command
            .args(["migrate-child", "--from", from.name(), "--to", to.name()])
            .args(strict.then_some("--strict"));
        child.command.arg(serde_json::to_string(task)?).arg("--").args(command);
        let process::Output { ending, stdout, stderr } = child.run()?;
        Ok(Run {
            output: stdout,
            errors: stderr,
            ending: ending.to_string(),
            succeeded: ending.is_success(),
            has_finished: matches!(ending, process::Ending::Exit(_)),
        })
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let Versions { from, to, strict } = options.versions;
    ensure!(from != to || strict, "--from and --to are the same version");
    ensure!(!strict || matches!(to, Version::Release(_)), "{} has no strict build", to.name());
    let command = options.command()?;
    let launch = |task: &Task| options.launch(task, command.as_deref().unwrap_or_default());
    let migration = Migration {
        pair: &options.versions.pair(),
        paths: &options.paths,
        includes_possible: options.possible,
        writing: match (options.diff, options.fix) {
            (true, _) => Writing::Diff,
            (false, true) => Writing::Files,
            (false, false) => Writing::Nothing,
        },
        program: command.is_some().then_some(&launch),
        shuffles: options.shuffle_pairs,
    };
    let report = migration.run()?;
    let text = match options.format {
        Format::Text => report.to_text(),
        Format::Json => report.to_json(),
        Format::Sarif => report.to_sarif(),
    };
    if options.diff {
        stdout()
            .write_all(&report.diff)
            .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
        eprint!("{text}");
    } else {
        crate::print(&text)?;
    }
    report.errors.iter().for_each(|error| eprintln!("moonphase: {}", error.replace(char::is_control, " ")));
    Ok(if report.errors.is_empty() { u8::from(!report.is_clean()) } else { TROUBLE }.into())
}

pub fn run_child(child: &Child) -> Result<ExitCode> {
    let task = serde_json::from_str(&child.task)?;
    let succeeded = platform::with_enough_stack(|| {
        migrate::execute(child.versions.pair(), &task, &child.command, moonphase_cli::C_ACCESS)
    })??;
    Ok(u8::from(!succeeded).into())
}

pub fn explain(options: &Explain) -> Result<ExitCode> {
    let text = match &options.rule {
        Some(name) => {
            let rule = name.parse::<Rule>().ok();
            rule.with_context(|| format!("there is no rule {name}; `moonphase explain` lists them"))?
                .explanation()
        }
        None => Rule::listing(),
    };
    crate::print(&text).map(|()| ExitCode::SUCCESS)
}
