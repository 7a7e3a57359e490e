//! The runs of the program: the trace, those in other orders, and the one that proves the fixes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use memchr::memmem;
use rayon::prelude::*;

use super::{Migration, Unit};
use crate::check::compile;
use crate::finding::{Certainty, Difference, quoted};
use crate::report::{Report, TraceSummary, Verdict};
use crate::trace::{Mode, Record, Sighting, Task, lines_with_code, read_journal};
use crate::{Pair, Rule};

/// What one run of the program left behind.
#[derive(Clone, Debug)]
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
}

/// Runs the program for a task.
pub type Program<'a> = &'a (dyn Fn(&Task) -> Result<Run> + Sync);
type Loop = (PathBuf, u32);

/// The orders that are tried, and the most loops that are blamed.
const ORDERS: u64 = 3;
const MOST_BLAMED: usize = 8;

pub(super) struct Trace {
    run: Run,
    sightings: HashMap<PathBuf, Vec<Sighting>>,
    lines: HashMap<PathBuf, HashSet<u32>>,
}

fn launch(program: Program, mode: Mode) -> Result<(Run, Vec<Record>)> {
    // After Ctrl-C the run fails, and the journal goes.
    let _deferral = output::interrupt::defer();
    let journal = tempfile::NamedTempFile::new()?;
    let run = program(&Task { mode, journal: journal.path().into() })?;
    Ok((run, read_journal(journal.path())?))
}

/// The lines of some output, without the addresses of objects.
fn comparable(output: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    output.split_inclusive(|&byte| byte == b'\n').map(|mut line| {
        let mut kept = Vec::new();
        while let Some(at) = memmem::find(line, b"0x") {
            let digits = line[at + 2..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            let is_address = line[..at].ends_with(b": ") || line[..at].ends_with(b"file (");
            kept.extend(&line[..at + 2 + if is_address && digits >= 8 { 0 } else { digits }]);
            line = &line[at + 2 + digits..];
        }
        [&kept, line].concat()
    })
}

impl Run {
    /// What this run and `other` show where they first part.
    fn parting(&self, other: &Self) -> Option<[String; 2]> {
        let [ours, theirs] = [self, other].map(|run| comparable(&run.output).map(Some).chain([None]));
        let Some((index, (ours, theirs))) = ours.zip(theirs).enumerate().find(|(_, (a, b))| a != b) else {
            return (self.ending != other.ending)
                .then(|| [self, other].map(|run| format!("ends with {}", run.ending)));
        };
        let common = ours.iter().flatten().zip(theirs.iter().flatten()).take_while(|(a, b)| a == b).count();
        let show = |line: Option<Vec<u8>>| match line {
            Some(line) => format!(
                "prints {} on line {}",
                quoted(line[common.saturating_sub(30)..].trim_ascii_end()),
                index + 1
            ),
            None => format!("prints no line {}", index + 1),
        };
        Some([show(ours), show(theirs)])
    }

    /// The start of what it said on failing.
    fn complaint(&self) -> Option<String> {
        let errors = String::from_utf8_lossy(&self.errors);
        let last = errors.lines().rfind(|line| line.starts_with("lua: ")).or(errors.lines().last());
        last.filter(|_| !self.succeeded)
            .map(|line| line.trim_start_matches("lua: ").replace(char::is_control, " "))
    }
}

impl Migration<'_> {
    pub(super) fn trace(&self, program: Program, report: &mut Report) -> Result<Trace> {
        let (run, records) = launch(program, Mode::Trace)?;
        let mut trace = Trace { run, sightings: HashMap::default(), lines: HashMap::default() };
        for record in records {
            match record {
                Record::Sighting(path, sighting) => trace.add(path, sighting),
                Record::Lines(path, lines) => trace.lines.entry(path).or_default().extend(lines),
                Record::Shuffled(..) => {}
            }
        }
        report.trace = Some(TraceSummary {
            ending: trace.run.ending.clone(),
            complaint: trace.run.complaint(),
            ..TraceSummary::default()
        });
        if !trace.run.has_finished {
            report.errors.push(format!("the trace is incomplete: {}", trace.run.ending));
        } else if self.shuffles {
            trace.shuffle(program, report)?;
        }
        Ok(trace)
    }
}

impl Trace {
    fn add(&mut self, path: PathBuf, mut sighting: Sighting) {
        let is_shown =
            |stream: &[u8]| !sighting.message.is_empty() && memmem::find(stream, &sighting.message).is_some();
        if is_shown(&self.run.output) || is_shown(&self.run.errors) {
            sighting.difference.certainty = Certainty::Certain;
        }
        // A later word on the same operand corrects an earlier one.
        let key = |seen: &Sighting| {
            (seen.instruction, seen.difference.rule, seen.difference.operand, seen.difference.certainty)
        };
        let known = self.sightings.entry(path).or_default();
        known.retain(|seen| sighting.difference.operand.is_none() || key(seen) != key(&sighting));
        known.push(sighting);
    }

    pub fn sightings(&self, path: &Path) -> &[Sighting] {
        self.sightings.get(path).map_or(&[], |sightings| sightings)
    }

    /// The files under the current folder that the program ran.
    pub fn local_files(&self) -> Result<Vec<PathBuf>> {
        let here = std::env::current_dir()?.canonicalize()?;
        let paths = self.lines.keys().chain(self.sightings.keys());
        let mut files: Vec<_> =
            paths.filter_map(|path| path.strip_prefix(&here).ok()).map(PathBuf::from).collect();
        files.sort();
        Ok(files)
    }

    pub fn measure_coverage(&self, pair: &Pair, units: &[Unit], summary: &mut TraceSummary) {
        let count = |unit: &Unit| {
            let lines =
                compile(&unit.text, &pair.traced).map(|chunk| lines_with_code(&chunk)).unwrap_or_default();
            let run = self.lines.get(&unit.location.real);
            (
                lines.len(),
                run.map_or(0, |run| lines.iter().filter(|line| run.contains(line)).count()),
                run.is_some(),
            )
        };
        for (lines, lines_run, is_loaded) in units.par_iter().map(count).collect::<Vec<_>>() {
            summary.lines += lines;
            summary.lines_run += lines_run;
            summary.files_run += usize::from(is_loaded);
        }
    }

    pub fn verify(&self, program: Program) -> Result<Verdict> {
        let (run, _) = launch(program, Mode::Verify)?;
        Ok(Verdict { parting: self.run.parting(&run), complaint: run.complaint() })
    }

    /// Runs the program with loops in other orders, and if that shows, halves the set of loops to find which.
    fn shuffle(&mut self, program: Program, report: &mut Report) -> Result<()> {
        let attempt = |seed, only: Option<&[Loop]>| {
            let (run, records) = launch(program, Mode::Shuffle { seed, only: only.map(Vec::from) })?;
            let loops = records.into_iter().filter_map(|record| {
                if let Record::Shuffled(path, line) = record { Some((path, line)) } else { None }
            });
            anyhow::Ok((self.run.parting(&run), loops.collect::<Vec<_>>()))
        };
        if attempt(0, Some(&[]))?.0.is_some() {
            report.errors.push(
                "--shuffle-pairs can tell nothing: the program's output changes from run to run".into(),
            );
            return Ok(());
        }
        let mut blamed = Vec::new();
        for seed in 0..ORDERS {
            let (parting, loops) = attempt(seed, None)?;
            let mut suspects: Vec<_> = parting.map(|parting| (loops, parting)).into_iter().collect();
            while let Some((loops, parting)) = suspects.pop().filter(|_| blamed.len() < MOST_BLAMED) {
                let (before, halves) = (suspects.len(), loops.split_at(loops.len() / 2));
                for half in [halves.1, halves.0].into_iter().filter(|_| loops.len() > 1) {
                    suspects.extend(attempt(seed, Some(half))?.0.map(|parting| (half.to_vec(), parting)));
                }
                // Where neither half shows alone, it takes loops of both.
                if suspects.len() == before {
                    blamed.extend(loops.into_iter().map(|place| (place, parting.clone())));
                }
            }
            if !blamed.is_empty() {
                break;
            }
        }
        for ((path, line), [old, new]) in blamed {
            let difference = Difference::certain(
                Rule::TraversalOrder,
                old,
                format!("may go in another order, in which the program {new}"),
            );
            self.add(path, Sighting::on_line(line, difference));
        }
        Ok(())
    }
}
