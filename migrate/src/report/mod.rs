//! What a migration found and did, as text, JSON or SARIF.

mod structured;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use crate::{Finding, Pair, Rule};

/// The result of a migration.
#[derive(Debug, Default)]
pub struct Report {
    /// What the old and the new version are called.
    pub labels: [String; 2],
    /// Whether those are some code and its host, rather than versions of Lua.
    pub is_about_host: bool,
    /// The files that have findings, after any fixes.
    pub files: Vec<FileReport>,
    /// How many possible findings are left out.
    pub hidden: usize,
    /// What could not be read, checked or written.
    pub errors: Vec<String>,
    /// How many findings a baseline accepts.
    pub accepted: usize,
    /// What the user should know, and is no error.
    pub notes: Vec<String>,
    /// The files that compile on the new version but not on the old.
    pub new_only: Vec<PathBuf>,
    /// The files and the rules that it is about.
    pub(crate) checked_paths: Vec<PathBuf>,
    pub(crate) rules: Vec<Rule>,
    /// How many Lua files were checked.
    pub checked_files: usize,
    /// How many lines they had.
    pub checked_lines: usize,
    /// How many findings were fixed.
    pub fixed: usize,
    /// The files that were written, or would be.
    pub changed: Vec<PathBuf>,
    /// The changes, if they were only to be shown.
    pub diff: Vec<u8>,
    /// How the program ran on the old version.
    pub trace: Option<TraceSummary>,
    /// How the fixed program ran on the new one.
    pub verdict: Option<Verdict>,
}

/// The findings of one file.
#[derive(Debug)]
pub struct FileReport {
    /// As the user would name it.
    pub path: PathBuf,
    /// What the spans of its findings refer to.
    pub text: Vec<u8>,
    /// In the order of the text.
    pub findings: Vec<Finding>,
}

/// How the traced run ended, and how much of the checked code it ran.
#[derive(Debug, Default, Serialize)]
pub struct TraceSummary {
    /// Such as `exit status 0`.
    pub ending: String,
    /// What the program said, if it failed.
    pub complaint: Option<String>,
    /// The lines that have code.
    pub lines: usize,
    /// Those of them that ran.
    pub lines_run: usize,
    /// The files that were loaded.
    pub files_run: usize,
}

/// How the program, with any fixes, compares on the two versions.
#[derive(Debug)]
pub struct Verdict {
    /// How the unchanged program ends on the old version.
    pub ending: String,
    /// Whether that is success, without which nothing is proved.
    pub old_succeeds: bool,
    /// What it said there, if it failed.
    pub old_complaint: Option<String>,
    /// It is a command that runs none of the checked files, which proves nothing either.
    pub misses_the_code: bool,
    /// How many lines of its output change from run to run.
    pub varying_lines: usize,
    /// Whether the versions were the same before the fixes, if that was tried.
    pub matched_before: Option<bool>,
    /// Why the fixes were taken back, if they were.
    pub undone: Option<Undoing>,
    /// What each version does where they first part; none if they do not.
    pub parting: Option<[String; 2]>,
    /// Whether the program succeeds on the new version.
    pub new_succeeds: bool,
    /// What it said there, if it failed.
    pub complaint: Option<String>,
}

/// The fix that changed what the program does on the old version.
#[derive(Debug, Serialize)]
pub struct Undoing {
    /// The file of its finding.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The rule.
    pub rule: Rule,
    /// What the program does without it, where the runs first part.
    pub before: String,
    /// What it does with it.
    pub after: String,
}

impl Verdict {
    /// Whether the program is shown to work on the new version as it did on the old.
    pub fn matches(&self) -> bool {
        self.old_succeeds && !self.misses_the_code && self.undone.is_none() && self.parting.is_none()
    }
}

/// How many findings a rule has.
#[derive(Default, Serialize)]
struct Tally {
    findings: usize,
    fixable: usize,
    files: usize,
}

impl Report {
    pub(crate) fn new(pair: &Pair) -> Self {
        Self { labels: pair.labels(), ..Self::default() }
    }

    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.files.iter().flat_map(|file| &file.findings)
    }

    fn tallies(&self) -> BTreeMap<Rule, Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for file in &self.files {
            let mut rules = BTreeSet::new();
            for finding in &file.findings {
                let tally = tallies.entry(finding.rule).or_default();
                tally.findings += 1;
                tally.fixable += usize::from(finding.has_fix());
                tally.files += usize::from(rules.insert(finding.rule));
            }
        }
        tallies
    }

    /// Whether nothing is left to do: no finding, no change that was only shown, and no run that differs.
    pub fn is_clean(&self) -> bool {
        self.files.is_empty() && self.diff.is_empty() && self.verdict.as_ref().is_none_or(Verdict::matches)
    }
}
