//! A whole migration: find the files, trace the program, check, fix, and run the result.

mod diff;
mod files;
mod fixing;
mod home;
mod runs;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use files::Location;
use foldhash::HashSet;
use rayon::prelude::*;
pub use runs::{Program, Run};

use crate::check::{Checked, Refusal, STACK_SIZE};
use crate::fix::is_helper_module;
use crate::library::Twins;
use crate::pair::NameId;
use crate::report::{FileReport, Report};
use crate::text::Lines;
use crate::{Certainty, Finding, Pair};

/// What becomes of fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writing {
    /// None is made.
    Nothing,
    /// They go into the report.
    Diff,
    /// They go into the files.
    Files,
}

/// What to migrate, and how.
pub struct Migration<'a> {
    /// From where to where.
    pub pair: &'a Pair,
    /// Files and folders. With none, the files under the current folder that the program loads.
    pub paths: &'a [PathBuf],
    /// Whether possible findings count too, in the report and in what is fixed.
    pub includes_possible: bool,
    /// What becomes of fixes.
    pub writing: Writing,
    /// Runs the program in a process that gives the task to [`execute`](crate::execute).
    pub program: Option<Program<'a>>,
    /// Whether to look for loops whose order matters.
    pub shuffles: bool,
}

/// A file that has been checked.
struct Unit {
    location: Location,
    text: Vec<u8>,
    checked: Checked,
}

thread_local! {
    static TWINS: std::cell::RefCell<Twins> = Default::default();
}

impl Migration<'_> {
    /// Does it all. A problem with one file goes into the report, and does not stop the others.
    pub fn run(&self) -> Result<Report> {
        // Each thread's twins are of this pair, so the threads are this migration's own.
        rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build()?.install(|| self.run_in_pool())
    }

    fn run_in_pool(&self) -> Result<Report> {
        let mut report = Report::new(self.pair);
        let mut locations;
        (locations, report.errors) = files::find(self.paths);
        ensure!(
            self.paths.is_empty() || !locations.is_empty() || !report.errors.is_empty(),
            "there is no Lua file in those paths"
        );
        let trace = self.program.map(|program| self.trace(program, &mut report)).transpose()?;
        if let (Some(trace), []) = (&trace, self.paths) {
            locations = files::find(&trace.local_files()?).0;
        }

        let check = |location: Location| {
            let sightings = trace.as_ref().map_or(&[][..], |trace| trace.sightings(&location.real));
            let text = fs::read(&location.real).map_err(|error| Refusal::Error(error.to_string()));
            let outcome = text.and_then(|text| match is_helper_module(&text) {
                true => Ok(None),
                false => TWINS
                    .with_borrow_mut(|twins| self.pair.check(&text, sightings, twins))
                    .map(|checked| Some((text, checked))),
            });
            (location, outcome)
        };
        let (mut units, mut helpers) = (Vec::new(), Vec::new());
        for (location, outcome) in locations.into_par_iter().map(check).collect::<Vec<_>>() {
            let shown = location.shown.display();
            match outcome {
                Ok(Some((text, checked))) => units.push(Unit { location, text, checked }),
                Ok(None) => helpers.push(location.real),
                Err(Refusal::IsMigrated) => report.skipped.push(location.shown),
                Err(Refusal::Error(message)) => report.errors.push(format!("{shown}: {message}")),
            }
        }
        let supplied = units.iter().flat_map(|unit| &unit.checked.supplies).copied().collect();
        units.iter_mut().for_each(|unit| doubt_supplied(&mut unit.checked.findings, &supplied));
        (report.checked_files, report.checked_lines) =
            (units.len(), units.par_iter().map(|unit| Lines::new(&unit.text).count()).sum());
        if let (Some(trace), Some(summary)) = (&trace, &mut report.trace) {
            trace.measure_coverage(self.pair, &units, summary);
        }

        if self.writing != Writing::Nothing {
            self.fix(&mut units, &helpers, &supplied, &mut report);
        }
        if let (Some((program, trace)), Writing::Files) = (self.program.zip(trace), self.writing) {
            report.verdict = Some(trace.verify(program)?);
        }
        // If the result differs and nothing certain is left, the cause is among the rest.
        let is_unexplained = report.verdict.as_ref().is_some_and(|verdict| verdict.parting.is_some())
            && !units.iter().flat_map(|unit| &unit.checked.findings).any(|finding| self.counts(finding));
        for Unit { location, text, checked } in units {
            let (findings, hidden): (Vec<_>, Vec<_>) =
                checked.findings.into_iter().partition(|finding| is_unexplained || self.counts(finding));
            report.hidden += hidden.len();
            report.files.extend((!findings.is_empty()).then_some(FileReport {
                path: location.shown,
                text,
                findings,
            }));
        }
        Ok(report)
    }

    fn counts(&self, finding: &Finding) -> bool {
        self.includes_possible || finding.certainty == Certainty::Certain
    }
}

/// A name that some file of the project defines may well be there when another needs it.
fn doubt_supplied(findings: &mut [Finding], supplied: &HashSet<NameId>) {
    for finding in
        findings.iter_mut().filter(|finding| finding.missing.is_some_and(|name| supplied.contains(&name)))
    {
        finding.certainty = Certainty::Possible;
    }
}
