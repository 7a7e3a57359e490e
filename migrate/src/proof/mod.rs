//! Running a project's program, and telling whether two runs are the same.

mod lines;
mod written;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use lines::first_difference;
use written::Snapshot;

use crate::trace::{Mode, Record, Task, read_journals};

/// What one run of the program left behind.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Its standard output.
    pub output: Vec<u8>,
    /// Its standard error.
    pub errors: Vec<u8>,
    /// How it ended, such as `exit status 0`.
    pub ending: String,
    /// Whether that is success.
    pub succeeded: bool,
    /// Whether it ended by itself.
    pub has_finished: bool,
    /// How many times it started Lua.
    pub processes: u64,
}

/// The code that shows how a project behaves.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// Runs it, with each of its Lua processes doing the task.
    pub run: &'a (dyn Fn(&Task) -> Result<Run> + Sync),
    /// It is a command that runs tests, which may say what version they run on. Otherwise it is one script.
    pub is_command: bool,
}

/// A run, with the files that it wrote under the current folder.
pub(crate) struct Observation {
    pub run: Run,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

/// Runs of the unchanged program on the old version. What differs between them may differ in any other.
pub(crate) struct Expectation {
    pub samples: Vec<Observation>,
}

/// What each of two runs does where they first part.
pub(crate) type Parting = [String; 2];

impl Program<'_> {
    pub(crate) fn launch(self, mode: Mode) -> Result<(Run, Vec<Record>)> {
        // After Ctrl-C the run fails, and the journals go.
        let _deferral = output::interrupt::defer();
        let journals = tempfile::tempdir()?;
        let run = (self.run)(&Task { mode, journals: journals.path().into() })?;
        Ok((run, read_journals(journals.path())?))
    }

    /// Runs it unobserved on one side, and notes the files that it writes but for those that are `excluded`.
    pub(crate) fn observe(self, side: usize, excluded: &dyn Fn(&Path) -> bool) -> Result<Observation> {
        let before = Snapshot::take();
        let (run, _) = self.launch(Mode::Plain { side })?;
        Ok(Observation { run, files: before.written_since(excluded) })
    }
}

impl Run {
    /// Where the output or the ending of `other` first parts from this one's.
    pub(crate) fn parting(&self, other: &Self) -> Option<Parting> {
        first_difference(&[&self.output], &other.output, false)
            .map(|lines| lines.describe("prints", ""))
            .or_else(|| self.other_ending(other))
    }

    fn other_ending(&self, other: &Self) -> Option<Parting> {
        (self.ending != other.ending).then(|| [self, other].map(|run| format!("ends with {}", run.ending)))
    }

    /// The start of what it said on failing.
    pub(crate) fn complaint(&self) -> Option<String> {
        let errors = String::from_utf8_lossy(&self.errors);
        let from_lua = errors.lines().rev().find_map(|line| match cfg!(windows) {
            true => line.split_once(".exe: "),
            false => line.split_once("lua: ").filter(|(program, _)| !program.contains([' ', ':'])),
        });
        let last = from_lua.map(|(_, message)| message).or(errors.lines().last());
        last.filter(|_| !self.succeeded).map(|line| line.replace(char::is_control, " "))
    }
}

fn replaced(text: &[u8], part: &[u8], replacement: &[u8]) -> Vec<u8> {
    let (mut result, mut done) = (Vec::new(), 0);
    for start in memchr::memmem::find_iter(text, part) {
        result.extend([&text[done..start], replacement].concat());
        done = start + part.len();
    }
    result.extend(&text[done..]);
    result
}

impl Expectation {
    /// The latest, since a first run may have more to do than later ones.
    pub fn run(&self) -> &Run {
        &self.samples[self.samples.len() - 1].run
    }

    pub fn succeeded(&self) -> bool {
        self.samples.iter().all(|sample| sample.run.succeeded)
    }

    /// Has the copies of fixed files among what a run wrote, whole or within others, be as without the fixes.
    /// `originals` has what each fixed text replaces, or nothing for a new file.
    pub fn discount_copies(&self, other: &mut Observation, originals: &HashMap<&[u8], Option<&[u8]>>) {
        let Some(sample) = self.samples.last() else { return };
        other.files.retain(|path, contents| {
            if sample.files.get(path) == Some(contents) {
                return true;
            }
            match originals.get(&**contents) {
                Some(None) => return false,
                Some(Some(original)) => *contents = original.to_vec(),
                None => {
                    for (fixed, original) in originals {
                        *contents = replaced(contents, fixed, original.unwrap_or_default());
                    }
                }
            }
            true
        });
    }

    fn streams<'s>(&'s self, stream: impl Fn(&'s Observation) -> &'s [u8]) -> Vec<&'s [u8]> {
        self.samples.iter().rev().map(stream).collect()
    }

    /// How many lines of output cannot be compared in full.
    pub fn varying_lines(&self) -> usize {
        lines::varying(&self.streams(|sample| &sample.run.output))
            + lines::varying(&self.streams(|sample| &sample.run.errors))
    }

    /// None if `other` is like the samples. It may name another version of Lua if that `is_allowed`.
    pub fn parting(&self, other: &Observation, is_allowed: bool) -> Option<Parting> {
        let output =
            first_difference(&self.streams(|sample| &sample.run.output), &other.run.output, is_allowed);
        let errors =
            || first_difference(&self.streams(|sample| &sample.run.errors), &other.run.errors, is_allowed);
        let ending = || {
            self.run()
                .other_ending(&other.run)
                .filter(|_| self.samples.iter().all(|sample| sample.run.ending != other.run.ending))
        };
        output
            .map(|lines| lines.describe("prints", ""))
            .or_else(ending)
            .or_else(|| Some(errors()?.describe("prints", " of standard error")))
            .or_else(|| self.other_files(other, is_allowed))
    }

    fn other_files(&self, other: &Observation, is_allowed: bool) -> Option<Parting> {
        let names = |observation: &Observation| observation.files.keys().cloned().collect::<BTreeSet<_>>();
        let always = self.samples.iter().map(names).reduce(|a, b| &a & &b)?;
        let either = ["writes", "does not write"];
        for path in &always {
            let Some(contents) = other.files.get(path) else {
                return Some(either.map(|verb| format!("{verb} {}", path.display())));
            };
            if let Some(lines) =
                first_difference(&self.streams(|sample| &sample.files[path]), contents, is_allowed)
            {
                return Some(lines.describe("writes", &format!(" of {}", path.display())));
            }
        }
        // A program that makes up names for its files has new ones in each run.
        let has_fixed_names = self.samples.iter().all(|sample| sample.files.len() == always.len());
        let extra = other.files.keys().find(|path| has_fixed_names && !always.contains(*path))?;
        Some([either[1], either[0]].map(|verb| format!("{verb} {}", extra.display())))
    }
}
