//! What a migration found and did, as text, JSON or SARIF.

mod structured;
mod text;

use std::path::PathBuf;

use serde::Serialize;

use crate::{Finding, Pair};

/// The result of a migration.
#[derive(Debug, Default)]
pub struct Report {
    /// What the old and the new version are called.
    pub labels: [String; 2],
    /// The files that have findings, after any fixes.
    pub files: Vec<FileReport>,
    /// How many possible findings are left out.
    pub hidden: usize,
    /// What could not be read, checked or written.
    pub errors: Vec<String>,
    /// The files that compile on the new version but not on the old, and so need no migration.
    pub skipped: Vec<PathBuf>,
    /// How many files were checked.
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

/// How the run of the fixed code on the new version compares with the traced one.
#[derive(Debug)]
pub struct Verdict {
    /// What each does where they first part; none if output and exit status are the same.
    pub parting: Option<[String; 2]>,
    /// What the program said, if it failed.
    pub complaint: Option<String>,
}

impl Report {
    pub(crate) fn new(pair: &Pair) -> Self {
        Self { labels: pair.labels(), ..Self::default() }
    }

    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.files.iter().flat_map(|file| &file.findings)
    }

    /// Whether nothing is left to do: no finding, no change that was only shown, and no run that differs.
    pub fn is_clean(&self) -> bool {
        self.files.is_empty()
            && self.diff.is_empty()
            && self.verdict.as_ref().is_none_or(|verdict| verdict.parting.is_none())
    }
}
