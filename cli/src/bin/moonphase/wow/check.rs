//! `moonphase wow check`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use migrate::report::{FileReport, Report};
use migrate::{Certainty, Finding, Rule};
use profiles::wow::Wow;
use wow::Fault;

use super::Subject;
use crate::migrate::{Format, write_report};

/// Finds, without running them, where add-ons use a global, a function or an event that this version of the game lacks
/// or has deprecated.
///
/// The exit status is 1 if there is a finding, and 2 if something could not be checked.
#[derive(Args)]
pub struct Options {
    /// The form of the report, as in `migrate`.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also report the names that their file tests for.
    #[arg(long)]
    possible: bool,
    #[command(flatten)]
    subject: Subject,
}

fn describe(wow::Finding { fault, name, span, is_guarded }: &wow::Finding) -> Finding {
    let (rule, verb, verdict) = match fault {
        Fault::Missing => (Rule::GameName, "uses", "does not have it"),
        Fault::UnknownEvent => (Rule::GameEvent, "registers", "has no such event"),
        Fault::Deprecated => (Rule::GameDeprecation, "uses", "has deprecated it"),
    };
    // The code may be for another kind of game, and not run in this one.
    let certainty = if *is_guarded { Certainty::Possible } else { Certainty::Likely };
    Finding::without_fix(*span, rule, certainty, [format!("{verb} `{name}`"), verdict.into()])
}

pub fn run(options: Options) -> Result<ExitCode> {
    let session = options.subject.open(Wow::default())?;
    ensure!(session.interface.is_some(), "the check needs the game's own code: name its folder with --ui");
    let (checked, problems) = wow::check(&session)?;
    let mut report = Report::default();
    let interface = session.game.interface.unwrap_or(session.game.game_type.recent_interface());
    report.labels = ["the add-on".into(), format!("{} {interface}", session.game.game_type)];
    report.is_about_host = true;
    report.checked_files = BTreeSet::from_iter(checked.iter().map(|chunk| &chunk.path)).len();
    for chunk in checked {
        let (shown, hidden): (Vec<_>, Vec<_>) =
            chunk.findings.iter().partition(|it| options.possible || !it.is_guarded);
        report.hidden += hidden.len();
        report.checked_lines += chunk.code.trim_ascii().split(|&byte| byte == b'\n').count();
        let findings = Vec::from_iter(shown.into_iter().map(describe));
        report.files.extend((!findings.is_empty()).then_some(FileReport {
            path: chunk.path,
            text: chunk.code,
            findings,
        }));
    }
    let mut text = Vec::new();
    write_report(&report, options.format, &mut text)?;
    crate::print(&text)?;
    eprint!("{problems}");
    Ok(if problems.has_errors() { crate::TROUBLE } else { u8::from(!report.files.is_empty()) }.into())
}
