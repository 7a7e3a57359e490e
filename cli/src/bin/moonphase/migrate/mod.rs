//! `moonphase migrate` and `moonphase explain`.

mod launch;
mod options;
#[cfg_attr(not(windows), path = "stand_in/scripts.rs")]
#[cfg_attr(windows, path = "stand_in/copies.rs")]
mod stand_in;
mod versions;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
pub use launch::{Child, run_child};
use launch::{Launcher, Work};
use migrate::report::Report;
use migrate::{HelperModule, Migration, Program, Progress, Rule, Task, Writing};
pub use options::Format;
pub use options::Options;
pub use stand_in::serve_as_lua;

use crate::TROUBLE;

/// Explains a rule of `migrate`, or lists them all.
#[derive(Args)]
pub struct Explain {
    /// Its name, as in a finding.
    rule: Option<String>,
}

/// It shows only on a terminal.
struct Bar(ProgressBar);

impl Progress for Bar {
    fn begin(&self, stage: &str, steps: Option<usize>) {
        let template =
            if steps.is_some() { "{elapsed} {msg} {bar:30} {pos}/{len}" } else { "{elapsed} {msg}" };
        self.0.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.0.set_length(steps.unwrap_or(0) as u64);
        self.0.set_position(0);
        self.0.set_message(stage.to_owned());
    }

    fn step(&self) {
        self.0.inc(1);
    }
}

pub fn run(mut options: Options) -> Result<ExitCode> {
    let selection = options.complete()?;
    let settings = &options.settings;
    let mut pair = settings.versions()?.pair()?;
    (pair.drops_old, pair.uses_compat53) = (settings.drop_old, settings.compat53);
    ensure!(
        !pair.uses_compat53 || pair.can_use_compat53(),
        "compat53 is for moving down to 5.1, 5.2 or LuaJIT"
    );
    let work = options.script()?.map(Work::Script).or(settings.verify.clone().map(Work::Command));
    let launcher = work.map(|work| Launcher::new(work, settings, &pair)).transpose()?;
    let launch = launcher.as_ref().map(|launcher| (|task: &Task| launcher.run(task), launcher.is_command()));
    let helper =
        settings.helper.clone().map(|path| HelperModule { path, name: settings.helper_name.clone() });
    let bar = Bar(ProgressBar::no_length());
    if vm::HAS_THREADS && !bar.0.is_hidden() {
        bar.0.enable_steady_tick(Duration::from_secs(1));
    }
    let migration = Migration {
        pair: &pair,
        paths: &settings.paths,
        selection: &selection,
        rules: &settings.rules()?,
        includes_possible: settings.possible,
        host_globals: &settings.globals,
        writing: match (options.diff, options.fix) {
            (true, _) => Writing::Diff,
            (false, true) => Writing::Files,
            (false, false) => Writing::Nothing,
        },
        helper: helper.as_ref(),
        program: launch.as_ref().map(|(run, is_command)| Program { run, is_command: *is_command }),
        shuffles: options.shuffle_pairs,
        progress: &bar,
    };
    let report = migration.run();
    bar.0.finish_and_clear();
    drop(launcher);
    let mut report = report?;
    if let Some(baseline) = &settings.baseline {
        let written = if options.write_baseline { report.write_baseline(baseline) } else { Ok(()) };
        let error = written.and_then(|()| report.apply_baseline(baseline)).err();
        report.errors.extend(error.map(|error| format!("{error:#}")));
    }
    match show(&report, &options) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    report.errors.iter().for_each(|error| eprintln!("moonphase: {}", error.replace(char::is_control, " ")));
    Ok(if report.errors.is_empty() { u8::from(!report.is_clean()) } else { TROUBLE }.into())
}

fn show(report: &Report, options: &Options) -> io::Result<()> {
    io::stdout().write_all(&report.diff)?;
    let stream: &mut dyn Write = if options.diff { &mut io::stderr() } else { &mut io::stdout() };
    write_report(report, options.format, stream)
}

pub fn write_report(report: &Report, format: Format, stream: &mut dyn Write) -> io::Result<()> {
    let out = &mut BufWriter::new(stream);
    match format {
        Format::Text => report.write_text(out),
        Format::Summary => report.write_by_rule(out),
        Format::Json => report.write_json(out),
        Format::Sarif => report.write_sarif(out),
    }?;
    out.flush()
}

pub fn explain(options: &Explain) -> Result<ExitCode> {
    let text = match &options.rule {
        Some(name) => options::rule(name)?.explanation(),
        None => Rule::listing(),
    };
    crate::print(&text).map(|()| ExitCode::SUCCESS)
}
