//! A whole migration: find the files, trace the program, check, fix, and prove the result.

mod baseline;
mod diff;
mod files;
mod fixing;
mod home;
mod proving;
mod readiness;
mod survey;
mod tracing;
mod writing;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use files::Kind;
pub use files::{SETTINGS_FILE, Selection};
use fixing::{Plan, Scope};
pub use home::HelperModule;
use rayon::prelude::*;
use survey::{Project, Unit};
use tracing::Trace;
use writing::Written;

use crate::check::STACK_SIZE;
use crate::pair::NEW;
use crate::proof::Program;
use crate::report::{FileReport, Report, Verdict};
use crate::text::Lines;
use crate::{Certainty, Finding, Pair, Rule};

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

/// Told how far a migration has come.
pub trait Progress: Sync {
    /// A stage starts, which has so many steps if they are known.
    fn begin(&self, stage: &str, steps: Option<usize>);
    /// One of its steps is done.
    fn step(&self);
}

/// What to migrate, and how.
pub struct Migration<'a> {
    /// From where to where.
    pub pair: &'a Pair,
    /// Files and folders. With none, the files under the current folder that the program loads.
    pub paths: &'a [PathBuf],
    /// Which files of those folders.
    pub selection: &'a Selection,
    /// The rules whose findings are reported and fixed.
    pub rules: &'a [Rule],
    /// Whether possible findings count too, in the report and in what is fixed.
    pub includes_possible: bool,
    /// The globals that the host gives, beside those that the project's own settings name.
    pub host_globals: &'a [String],
    /// What becomes of fixes.
    pub writing: Writing,
    /// The module that all helpers go into, if the user has chosen one.
    pub helper: Option<&'a HelperModule>,
    /// What to trace, and to prove the fixes by.
    pub program: Option<Program<'a>>,
    /// Whether to look for loops whose order matters.
    pub shuffles: bool,
    /// Who to tell.
    pub progress: &'a dyn Progress,
}

impl Migration<'_> {
    /// Does it all. A problem with one file goes into the report, and does not stop the others.
    pub fn run(&self) -> Result<Report> {
        if !vm::HAS_THREADS {
            survey::forget_twins();
            return self.run_in_pool();
        }
        // Each thread's twins are of this pair, so the threads are this migration's own.
        rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build()?.install(|| self.run_in_pool())
    }

    fn run_in_pool(&self) -> Result<Report> {
        let mut report = Report::new(self.pair);
        let mut locations;
        (locations, report.errors) = self.selection.find(self.paths);
        ensure!(
            self.paths.is_empty() || !locations.is_empty() || !report.errors.is_empty(),
            "there is no Lua file in those paths"
        );
        let trace = self.program.map(|program| self.trace(program, &mut report)).transpose()?;
        if let (Some(trace), []) = (&trace, self.paths) {
            locations = self.selection.find(&trace.local_files()?).0;
            locations.retain(|location| !self.selection.excludes(&location.real, false));
        }
        let mut strays = trace.as_ref().map(Trace::strays).unwrap_or_default();
        strays.retain(|file| {
            !locations.iter().any(|location| output::is_same_file(&location.real, &file.path))
        });
        let mut project = self.survey(locations, trace.as_ref(), &mut report);
        let checked: Vec<_> =
            project.units.iter().filter(|unit| unit.is_given && unit.location.kind == Kind::Lua).collect();
        report.checked_files = checked.len();
        report.checked_lines = checked.par_iter().map(|unit| Lines::new(&unit.text).count()).sum();
        report.new_only = checked
            .iter()
            .filter(|unit| unit.checked.is_new_only)
            .map(|unit| unit.location.shown.clone())
            .collect();
        if let (Some(trace), Some(summary)) = (&trace, &mut report.trace) {
            trace.measure_coverage(self.pair, &checked, summary);
        }

        let plan = (self.writing != Writing::Nothing).then(|| self.plan(&project, Scope::All));
        let to_write = plan.as_ref().filter(|_| self.writing == Writing::Files);
        // A run of the files as they are says nothing about fixes that are only shown.
        let is_as_planned = plan.as_ref().is_none_or(|plan| plan.drafts.is_empty());
        match (
            self.program.filter(|program| program.is_command && is_as_planned || to_write.is_some()),
            to_write,
        ) {
            (Some(program), _) => {
                let verdict =
                    self.prove(&project, program, to_write, trace.as_ref().map_or(0, Trace::processes))?;
                let misses_the_code =
                    program.is_command && report.trace.as_ref().is_some_and(|trace| trace.files_run == 0);
                report.verdict = Some(Verdict { misses_the_code, ..verdict });
            }
            (None, Some(plan)) => {
                let _deferral = output::interrupt::defer();
                Written::default().replace(plan.changes(&project))?
            }
            (None, None) => {}
        }
        if let Some(plan) =
            plan.filter(|_| report.verdict.as_ref().is_none_or(|verdict| verdict.undone.is_none()))
        {
            self.record(plan, &mut project, &mut report);
        }
        self.list_findings(project.units, strays, &mut report);
        Ok(report)
    }

    /// Has the project be as the plan makes it, and the report say so.
    fn record(&self, plan: Plan, project: &mut Project, report: &mut Report) {
        for change in plan.changes(project) {
            if self.writing == Writing::Diff {
                report.diff.extend(diff::unified_diff(
                    &change.location.shown,
                    change.before.as_deref(),
                    &change.after,
                ));
            }
            report.changed.push(change.location.shown);
        }
        report.errors.extend(plan.errors);
        for draft in plan.drafts {
            let unit = &mut project.units[draft.unit];
            report.fixed += draft.settled;
            let fixes_text = draft.steps.iter().any(|&(_, rule)| rule == Rule::NumberText);
            if fixes_text && project.view.looks_like_test(&unit.location.real) {
                report.notes.push(format!(
                    "the test {} now formats numbers as before. If the code under test returns them, its other callers get floats too",
                    unit.location.shown.display()
                ));
            }
            (unit.text, unit.checked) = (draft.text, draft.checked);
        }
        for number in plan.waiting {
            for finding in &mut project.units[number].checked.findings {
                finding.fix = None;
                finding.behaviour[NEW] += ", and stays so while it refuses code of the rock";
            }
        }
    }

    fn list_findings(&self, mut units: Vec<Unit>, strays: Vec<FileReport>, report: &mut Report) {
        units.retain(|unit| unit.is_given);
        report.checked_paths = units.iter().map(|unit| unit.location.shown.clone()).collect();
        report.rules = self.rules.into();
        let own = |unit: Unit| FileReport {
            path: unit.location.shown,
            text: unit.text,
            findings: unit.checked.findings,
        };
        let has_parted = report.verdict.as_ref().is_some_and(|verdict| verdict.parting.is_some());
        // Code that the run has made cannot be fixed where it is, so it counts only against a run that differs.
        let files: Vec<_> =
            units.into_iter().map(own).chain(strays.into_iter().filter(|_| has_parted)).collect();
        // If the result differs, the cause may be anything that the run has seen. If nothing likely is left, it is
        // among the rest.
        let is_unexplained =
            has_parted && !files.iter().flat_map(|file| &file.findings).any(|finding| self.counts(finding));
        for mut file in files {
            file.findings.retain(|finding| self.rules.contains(&finding.rule));
            let count = file.findings.len();
            file.findings.retain(|finding| {
                is_unexplained || self.counts(finding) || (has_parted && finding.is_traced)
            });
            report.hidden += count - file.findings.len();
            report.files.extend((!file.findings.is_empty()).then_some(file));
        }
    }

    fn counts(&self, finding: &Finding) -> bool {
        (self.includes_possible || finding.certainty >= Certainty::Likely)
            && self.rules.contains(&finding.rule)
    }

    fn announce(&self, stage: &str) {
        self.progress.begin(stage, None);
    }

    /// Starts a stage, and gives what to call after each of its steps.
    fn begin(&self, stage: &str, steps: usize) -> impl Fn() + Sync {
        self.progress.begin(stage, Some(steps));
        || self.progress.step()
    }
}
