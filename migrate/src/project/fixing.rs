//! Applying fixes to the files of a project.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use foldhash::HashSet;
use output::{Output, Replaces};
use rayon::prelude::*;

use super::diff::unified_diff;
use super::home::Home;
use super::{Migration, TWINS, Unit, Writing, doubt_supplied, files};
use crate::Finding;
use crate::check::{Checked, compile};
use crate::fix::{Patch, is_helper_module};
use crate::pair::NameId;
use crate::report::Report;

/// One fix may make room for another, or bring another finding to light. They soon run out.
const MOST_ROUNDS: usize = 20;

/// A file after its fixes.
struct Fixed {
    text: Vec<u8>,
    checked: Checked,
    helpers: BTreeSet<String>,
    count: usize,
}

impl Migration<'_> {
    pub(super) fn fix(
        &self,
        units: &mut [Unit],
        existing: &[PathBuf],
        supplied: &HashSet<NameId>,
        report: &mut Report,
    ) {
        let Some(home) = Home::choose(units, existing, &self.pair.helper_module()) else { return };
        let outcomes: Vec<_> = units.par_iter().map(|unit| self.fixed(unit, &home, supplied)).collect();
        // No file may come to need a helper that is not there.
        let helpers: BTreeSet<_> =
            outcomes.iter().flatten().flatten().flat_map(|fixed| fixed.helpers.clone()).collect();
        let has_helpers = helpers.is_empty()
            || self
                .write_helpers(&home, &helpers, report)
                .map_err(|error| report.errors.push(format!("{}: {error:#}", home.path.display())))
                .is_ok();
        for (unit, outcome) in units.iter_mut().zip(outcomes) {
            let written = outcome.and_then(|fixed| {
                match fixed.filter(|fixed| has_helpers || fixed.helpers.is_empty()) {
                    Some(fixed) => self
                        .write(&unit.location, Some(&unit.text), &fixed.text, report)
                        .map(|()| Some(fixed)),
                    None => Ok(None),
                }
            });
            match written {
                Ok(Some(fixed)) => {
                    (report.fixed, unit.text, unit.checked) =
                        (report.fixed + fixed.count, fixed.text, fixed.checked)
                }
                Ok(None) => {}
                Err(error) => {
                    report.errors.push(format!("{}: left alone: {error:#}", unit.location.shown.display()))
                }
            }
        }
    }

    /// None if there is nothing to fix.
    fn fixed(&self, unit: &Unit, home: &Home, supplied: &HashSet<NameId>) -> Result<Option<Fixed>> {
        let mut fixed: Option<Fixed> = None;
        let (mut helpers, mut count) = (BTreeSet::new(), 0);
        for _ in 0..MOST_ROUNDS {
            let (text, checked) =
                fixed.as_ref().map_or((&unit.text, &unit.checked), |fixed| (&fixed.text, &fixed.checked));
            let Some(layout) = &checked.layout else { break };
            // A helper for a call also does what a new name for its function would.
            let mut findings: Vec<_> = checked.findings.iter().collect();
            findings.sort_by_key(|finding| !finding.fix.as_ref().is_some_and(|fix| fix.uses_helpers()));
            let mut patch = Patch::default();
            let is_taken = |finding: &&Finding| {
                self.counts(finding) && finding.fix.as_ref().is_some_and(|fix| patch.take(fix))
            };
            let (taken, left): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_taken);
            if patch.is_empty() {
                break;
            }
            let edited = patch.apply(text, layout, &home.import(&unit.location.real, layout));
            compile(&edited, &self.pair.old).map_err(|message| {
                anyhow!("its fixes would not compile ({})", message.trim_start_matches(':'))
            })?;
            let Ok(mut next) = TWINS.with_borrow_mut(|twins| self.pair.check(&edited, &[], twins)) else {
                bail!("its fixes could not be checked")
            };
            doubt_supplied(&mut next.findings, supplied);
            // The check cannot find again what only the trace saw.
            for finding in left.into_iter().filter(|finding| finding.is_traced) {
                let span = patch.follow(finding.span, edited.len());
                let fix = next
                    .findings
                    .extract_if(.., |other| (other.span, other.rule) == (span, finding.rule))
                    .last()
                    .and_then(|other| other.fix);
                next.findings.push(Finding { span, fix, ..finding.clone() });
            }
            next.findings.sort_by_key(|finding| finding.span);
            (count, _) = (count + taken.len(), helpers.append(&mut patch.helpers));
            fixed = Some(Fixed { text: edited, checked: next, helpers: helpers.clone(), count });
        }
        if let Some(fixed) = &fixed
            && let Err(message) = compile(&fixed.text, &self.pair.new)
        {
            ensure!(
                compile(&unit.text, &self.pair.new).is_err(),
                "its fixes would not compile ({})",
                message.trim_start_matches(':')
            );
        }
        Ok(fixed)
    }

    fn write_helpers(&self, home: &Home, helpers: &BTreeSet<String>, report: &mut Report) -> Result<()> {
        let existing = home.path.exists().then(|| fs::read_to_string(&home.path)).transpose()?;
        ensure!(
            existing.as_ref().is_none_or(|text| is_helper_module(text.as_bytes())),
            "the helper module would replace this file"
        );
        let source =
            self.pair.helper_source(helpers, existing.as_deref()).context("it does not end in `return M`")?;
        let here = std::env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
        let location = files::Location {
            shown: home.path.strip_prefix(here).unwrap_or(&home.path).into(),
            real: if home.path.is_symlink() { home.path.canonicalize()? } else { home.path.clone() },
        };
        if existing.as_ref() == Some(&source) {
            Ok(())
        } else {
            self.write(&location, existing.as_ref().map(String::as_bytes), source.as_bytes(), report)
        }
    }

    /// `before` is what the file held when it was read, if it existed.
    fn write(
        &self,
        location: &files::Location,
        before: Option<&[u8]>,
        after: &[u8],
        report: &mut Report,
    ) -> Result<()> {
        if self.writing == Writing::Diff {
            report.diff.extend(unified_diff(&location.shown, before, after));
        } else {
            let is_inside =
                |root: &PathBuf| fs::canonicalize(root).is_ok_and(|root| location.real.starts_with(root));
            ensure!(
                !location.shown.is_symlink() || self.paths.iter().any(is_inside),
                "it is a link to {}, outside the given paths",
                location.real.display()
            );
            // It may have been fixed under another of its names.
            if !fs::read(&location.real).is_ok_and(|text| text == after) {
                Output::new(&location.real, Replaces::Unchanged(before)).write(after)?;
            }
        }
        report.changed.push(location.shown.clone());
        Ok(())
    }
}
