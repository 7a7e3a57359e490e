//! Reading a project: each file is checked alone, and then again if the others bear on it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use super::files::{Kind, Location, project_root};
use super::readiness::is_refused;
use super::tracing::Trace;
use super::{Migration, Writing};
use crate::check::Checked;
use crate::fix::is_helper_module;
use crate::foreign::{Rockspec, defined_names};
use crate::library::Twins;
use crate::report::Report;
use crate::trace::Sighting;
use crate::view::{Hosts, Member, Name, Setting, View};

/// A file that has been read.
pub(super) struct Unit {
    pub location: Location,
    pub text: Vec<u8>,
    pub checked: Checked,
    /// It is in the given paths. Any other only tells about those.
    pub is_given: bool,
    /// It is not, and the new version is sure to refuse it.
    pub is_refused_unseen: bool,
}

pub(super) struct Project<'a> {
    pub units: Vec<Unit>,
    pub view: View,
    /// Each with the number of its unit.
    pub rockspecs: Vec<(usize, Rockspec)>,
    /// The names of the API that its C files define.
    c_names: HashSet<Name>,
    trace: Option<&'a Trace>,
}

thread_local! {
    static TWINS: std::cell::RefCell<Twins> = Default::default();
}

/// For a thread that may have served another pair.
pub(super) fn forget_twins() {
    TWINS.take();
}

impl Project<'_> {
    pub fn setting(&self, migration: &Migration, unit: &Unit) -> Setting<'_> {
        let mut setting = self.view.setting(migration.pair, &unit.location.real, &unit.checked.outline);
        setting.shows_lines |= self.trace.is_some_and(|trace| trace.shows_lines_of(&unit.location.real));
        setting.preloaded_as = self.trace.and_then(|trace| trace.preloaded_as(&unit.location.real));
        setting.loses_top_locals |=
            self.trace.is_some_and(|trace| trace.loads_in_pieces(&unit.location.real));
        setting
    }
}

impl Migration<'_> {
    /// Checks any text but that of C, which needs the other C files.
    pub(super) fn check(
        &self,
        kind: Kind,
        text: &[u8],
        setting: &Setting,
        sightings: &[Sighting],
    ) -> Result<Checked, String> {
        match kind {
            Kind::Lua => TWINS.with_borrow_mut(|twins| self.pair.check(text, setting, sightings, twins)),
            Kind::Rockspec => Ok(Checked { findings: self.pair.check_rockspec(text)?, ..Checked::default() }),
            Kind::C => Ok(Checked::default()),
        }
    }

    /// None for a helper module.
    fn read(&self, location: &Location, is_given: bool) -> Result<Option<Unit>, String> {
        let mut text = fs::read(&location.real).map_err(|error| error.to_string())?;
        if is_helper_module(&text) {
            return Ok(None);
        }
        let mut checked = self.check(location.kind, &text, &Setting::alone(), &[])?;
        let is_refused_unseen = !is_given && is_refused(&checked.findings);
        if !is_given {
            (checked.findings, checked.layout) = (Vec::new(), None);
            text = if location.kind == Kind::Lua { Vec::new() } else { text };
        }
        Ok(Some(Unit { location: location.clone(), text, checked, is_given, is_refused_unseen }))
    }

    pub(super) fn survey<'t>(
        &self,
        given: Vec<Location>,
        trace: Option<&'t Trace>,
        report: &mut Report,
    ) -> Project<'t> {
        let root = project_root(&given);
        let around = self.selection.find_around(&root, &given);
        let mut all: Vec<_> = given
            .into_iter()
            .map(|file| (file, true))
            .chain(around.into_iter().map(|file| (file, false)))
            .collect();
        let rockspecs = all.iter().filter(|(file, _)| file.kind == Kind::Rockspec);
        let past = Rockspec::past(rockspecs.map(|(file, _)| &*file.real));
        all.retain(|(file, _)| file.is_named || !past.contains(&file.real));
        let step = self.begin("Checking", all.len());
        let outcomes: Vec<_> =
            all.par_iter().map(|(file, is_given)| self.read(file, *is_given)).inspect(|_| step()).collect();

        let (mut units, mut helpers) = (Vec::new(), Vec::new());
        for ((location, is_given), outcome) in all.into_iter().zip(outcomes) {
            match outcome {
                Ok(Some(unit)) => units.push(unit),
                Ok(None) => helpers.push(location.real),
                Err(message) if is_given => {
                    report.errors.push(format!("{}: {message}", location.shown.display()))
                }
                Err(_) => {}
            }
        }
        let of_kind = |kind| units.iter().enumerate().filter(move |(_, unit)| unit.location.kind == kind);
        let rockspecs: Vec<_> = of_kind(Kind::Rockspec)
            .map(|(number, unit)| (number, Rockspec::read(&unit.location.real, &unit.text)))
            .collect();
        let listed: Vec<_> = rockspecs.iter().flat_map(|(_, rockspec)| rockspec.modules.clone()).collect();
        let members: Vec<_> = of_kind(Kind::Lua)
            .map(|(_, unit)| Member {
                path: &unit.location.real,
                outline: &unit.checked.outline,
                is_checked: unit.is_given,
            })
            .collect();
        let mut view =
            View::new(self.pair, &root, &members, &listed, self.read_hosts(&root, &members, report));
        view.helpers = helpers;
        let c_names = of_kind(Kind::C).flat_map(|(_, unit)| defined_names(&unit.text)).collect();
        let mut project = Project { units: Vec::new(), view, rockspecs, c_names, trace };
        let may_widen = self.writing != Writing::Nothing && !project.rockspecs.is_empty();
        units.par_iter_mut().for_each(|unit| {
            if unit.is_given {
                self.check_again(&project, unit);
            } else if may_widen && unit.location.kind == Kind::C {
                unit.is_refused_unseen = is_refused(&self.pair.check_c(&unit.text, &project.c_names));
            }
        });
        project.units = units;
        project
    }

    fn read_hosts(&self, root: &Path, members: &[Member], report: &mut Report) -> Hosts {
        let files = members.iter().filter(|member| member.is_checked);
        let folders: BTreeSet<_> = files
            .flat_map(|member| member.path.ancestors().skip(1).take_while(|folder| folder.starts_with(root)))
            .collect();
        let mut hosts = Hosts::giving(self.host_globals);
        report.notes.extend(folders.into_iter().flat_map(|folder| hosts.read(folder)));
        hosts
    }

    fn check_again(&self, project: &Project, unit: &mut Unit) {
        if unit.location.kind == Kind::C {
            unit.checked.findings = self.pair.check_c(&unit.text, &project.c_names);
            return;
        }
        let (setting, alone) = (project.setting(self, unit), &unit.checked);
        let sightings = project.trace.map_or(&[][..], |trace| trace.sightings(&unit.location.real));
        let has_findings = !alone.findings.is_empty();
        let is_needed = !sightings.is_empty()
            || setting.bears_on(&alone.outline, &alone.findings)
            || (self.writing != Writing::Nothing && has_findings);
        if let Some(Ok(checked)) =
            is_needed.then(|| self.check(unit.location.kind, &unit.text, &setting, sightings))
        {
            // The view stands on the first outline.
            unit.checked = Checked { outline: std::mem::take(&mut unit.checked.outline), ..checked };
        }
    }
}
