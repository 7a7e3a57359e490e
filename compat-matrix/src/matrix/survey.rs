//! Runs everything that the matrix shows.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Column, DifferenceResults, FileResults, Function, Matrix, Outcome, Score, SnippetResult, SuiteResults,
};
use crate::catalogue::{Difference, Topic};
use crate::official::{self, Failure, Kind, Manifest, Suite, TestFile};
use crate::process::Limits;
use crate::{Interpreter, Language};

/// An interpreter that gets a column.
#[derive(Debug)]
pub struct Target {
    /// The column's heading.
    pub name: String,
    /// The version or dialect against which it is scored.
    pub language: Language,
    /// Whether it runs the official suites.
    pub runs_suites: bool,
    /// The interpreter.
    pub interpreter: Interpreter,
}

/// What to run, and on what.
pub struct Survey<'a> {
    /// The interpreters.
    pub targets: &'a [Target],
    /// The folder of the official suites, unless they are left out.
    pub store: Option<&'a Path>,
    /// The topics of the catalogue to run.
    pub topics: &'static [Topic],
    /// The library functions to list.
    pub functions: Vec<Function>,
    /// The limits of each run.
    pub limits: Limits,
}

/// Told the name of each file or snippet, once for each target that has been through it.
type Progress<'a> = &'a (dyn Fn(&str) + Sync);

impl Survey<'_> {
    /// How often [`run`](Self::run) will report progress.
    pub fn steps(&self) -> usize {
        let files = self.store.map_or(0, |_| Manifest::get().suites.iter().flat_map(single_files).count());
        let snippets: usize = self.topics.iter().map(|topic| topic.differences.len()).sum();
        (files + snippets) * self.targets.len()
    }

    /// Runs everything, on all processors.
    pub fn run(&self, progress: Progress) -> Result<Matrix> {
        let manifest = Manifest::get();
        let suites: Vec<_> = match self.store {
            Some(store) => manifest
                .suites
                .par_iter()
                .map(|suite| self.suite(store, suite, progress))
                .collect::<Result<_>>()?,
            None => Vec::new(),
        };
        let entries = self
            .topics
            .par_iter()
            .flat_map(|topic| topic.differences.par_iter().map(move |entry| (topic, entry)));
        let differences: Vec<_> =
            entries.map(|(topic, entry)| self.difference(topic, entry, progress)).collect::<Result<_>>()?;

        let columns = self.targets.iter().enumerate().map(|(i, target)| {
            let version = target.language.version().into();
            let own_suite = suites.iter().find(|suite| suite.version == version);
            Column {
                name: target.name.clone(),
                version,
                language: target.language.name(),
                runs_suites: target.runs_suites,
                suite: own_suite.map(|suite| suite.scores[i]).unwrap_or_default(),
                catalogue: differences
                    .iter()
                    .map(|difference| difference.results[i].reference.is_none())
                    .collect(),
            }
        });
        let used = suites.iter().flat_map(|suite| &suite.files).flat_map(|file| file.preludes);
        let preludes = used.map(|name| (name.as_str(), &manifest.preludes[name])).collect();
        Ok(Matrix {
            columns: columns.collect(),
            preludes,
            suites,
            differences,
            functions: self.functions.clone(),
        })
    }

    fn suite(&self, store: &Path, suite: &'static Suite, progress: Progress) -> Result<SuiteResults> {
        let files = single_files(suite).into_par_iter().map(|file| {
            let results =
                self.on_each_target(&format!("{} {}", suite.version, file.name), progress, |target| {
                    if file.kind == Kind::NeedsTestLibrary || !target.runs_suites {
                        return Ok(Outcome::NotApplicable);
                    }
                    Ok(match official::run(store, suite, file, &target.interpreter, self.limits)? {
                        Ok(()) => Outcome::Pass,
                        Err(Failure { line, code, message, .. }) => Outcome::Fail { line, code, message },
                    })
                })?;
            Ok(FileResults { name: &file.name, preludes: &file.preludes, results })
        });
        let files: Vec<_> = files.collect::<Result<_>>()?;
        let scores = (0..self.targets.len()).map(|column| score(&files, column)).collect();
        Ok(SuiteResults { version: suite.version.into(), scores, files })
    }

    fn difference(
        &self,
        topic: &'static Topic,
        entry: &'static Difference,
        progress: Progress,
    ) -> Result<DifferenceResults> {
        let results = self.on_each_target(&entry.name, progress, |target| {
            let text = entry.run(&target.interpreter, self.limits)?;
            let reference = Some(entry.expected(target.language)).filter(|&expected| expected != text);
            Ok(SnippetResult { text, reference })
        })?;
        let (summary, code) = (&entry.summary, entry.code.trim_end());
        Ok(DifferenceResults { topic: &topic.title, name: &entry.name, summary, code, results })
    }

    fn on_each_target<T: Send>(
        &self,
        name: &str,
        progress: Progress,
        run: impl Fn(&Target) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.targets.par_iter().map(|target| run(target).inspect(|_| progress(name))).collect()
    }
}

fn single_files(suite: &Suite) -> Vec<&TestFile> {
    suite.files.iter().filter(|file| matches!(file.kind, Kind::Test | Kind::NeedsTestLibrary)).collect()
}

fn score(files: &[FileResults], column: usize) -> Score {
    let outcomes = files.iter().map(|file| &file.results[column]);
    outcomes
        .filter(|&outcome| *outcome != Outcome::NotApplicable)
        .map(|outcome| *outcome == Outcome::Pass)
        .collect()
}
