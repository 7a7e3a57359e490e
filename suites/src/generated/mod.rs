//! Runs generated programs on Moonphase and on the reference, and reports where they part.

mod batch;
pub mod command;
mod family;
mod grammar;
pub mod growth;
mod lifetimes;
mod shrink;
mod source;
mod values;
mod writer;

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use compat_matrix::{Interpreter, Language};
use semantics::Dialect;

use batch::{Driver, Transcript};
use family::Author;
pub(crate) use family::Family;

/// Shrinking can make a loop endless, so a single program gets less.
const PROGRAM_TIME: Duration = Duration::from_secs(10);
/// How often the reference must repeat itself before a difference counts.
const CONFIRMATIONS: usize = 30;

/// What says how the programs of `language` must run, given how to `find` a reference.
pub(crate) fn reference(
    language: Language,
    find: fn(Language) -> Result<Interpreter>,
) -> Result<Interpreter> {
    match language {
        // Both builds have the same tables. LuaJIT's traces may pick other borders than its interpreter.
        Language::Dialect(Dialect::LuaJit | Dialect::LuaJit52) => {
            Ok(find(Dialect::LuaJit.into())?.with_flags(["-joff"]))
        }
        _ => find(language),
    }
}

/// One family on one version or dialect.
pub(crate) struct Campaign {
    family: Family,
    language: Language,
    author: Author,
    driver: Driver,
    reference: Interpreter,
}

/// What a run came to.
#[derive(Default)]
pub(crate) struct Tally {
    /// Programs that were compared.
    pub compared: u64,
    /// The seeds of programs that the reference does not finish or repeat, and of endless mutants.
    pub unsettled: Vec<u64>,
    /// A description of each difference.
    pub faults: Vec<String>,
}

/// What to do about differences.
pub(crate) struct Handling {
    /// Where a script that shows each is saved.
    pub folder: PathBuf,
    /// After how many to stop.
    pub limit: usize,
    pub shrinks: bool,
}

impl Default for Handling {
    fn default() -> Self {
        Self { folder: crate::project_root().join("target/differences"), limit: 1, shrinks: true }
    }
}

impl Campaign {
    pub fn new(family: Family, language: Language, reference: Interpreter) -> Result<Self> {
        let is_version = matches!(language, Language::Version(_));
        ensure!(is_version || family == Family::Histories, "{family} are not generated for {language}");
        Ok(Self { family, language, author: family.author(language)?, driver: family.driver()?, reference })
    }

    /// A script that runs the programs of `seeds`.
    pub fn script(&self, seeds: Range<u64>) -> String {
        self.driver.script(&self.programs(seeds))
    }

    pub fn programs(&self, seeds: Range<u64>) -> Vec<String> {
        seeds.map(&self.author).collect()
    }

    /// Compares each of `subjects` with the reference on the programs of `seeds`.
    pub fn run(&self, subjects: &[Interpreter], seeds: Range<u64>, handling: &Handling) -> Result<Tally> {
        let (mut tally, size, time) = (Tally::default(), self.family.batch_size(), self.family.batch_time());
        for first in seeds.clone().step_by(size) {
            let programs = self.programs(first..seeds.end.min(first + size as u64));
            let expected = self.expected(&programs, time)?;
            let runs = subjects.iter().map(|lua| Ok((lua, self.driver.run(lua, &programs, time)?)));
            let runs = runs.collect::<Result<Vec<_>>>()?;
            for ((index, expected), seed) in expected.iter().enumerate().zip(first..) {
                let mut transcripts = runs.iter().map(|(lua, transcripts)| (*lua, &transcripts[index]));
                let crashed = transcripts.clone().find(|(_, actual)| actual.is_crash());
                let Some((lua, actual)) =
                    crashed.or_else(|| transcripts.find(|(_, actual)| !actual.matches(expected)))
                else {
                    tally.compared += 1;
                    continue;
                };
                // A crash is a fault whatever the reference does.
                if !actual.is_crash()
                    && (actual.is_endless_mutant() || !self.is_settled(&programs[index], expected)?)
                {
                    tally.unsettled.push(seed);
                    continue;
                }
                tally.compared += 1;
                let path = self.save(lua, &programs[..=index], seed, handling)?;
                let (flags, departure) = (lua.flags.join(" "), actual.departure_from(expected));
                tally.faults.push(format!(
                    "lua{} {flags} {}\n{departure}",
                    self.language.version(),
                    path.display()
                ));
                if tally.faults.len() >= handling.limit {
                    return Ok(tally);
                }
            }
        }
        Ok(tally)
    }

    fn expected(&self, programs: &[String], time: Duration) -> Result<Vec<Transcript>> {
        match self.family.has_reference() {
            true => self.driver.run(&self.reference, programs, time),
            false => Ok(vec![Transcript::default(); programs.len()]),
        }
    }

    fn is_settled(&self, program: &str, expected: &Transcript) -> Result<bool> {
        for _ in 0..CONFIRMATIONS {
            if expected.cut_short.is_some()
                || self.expected(&[program.to_owned()], PROGRAM_TIME)?[0] != *expected
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What `lua` does with `program` alone, if the reference finishes it and does otherwise.
    fn difference(&self, lua: &Interpreter, program: &str) -> Result<Option<Transcript>> {
        let alone = [program.to_owned()];
        let expected = self.expected(&alone, PROGRAM_TIME)?;
        if expected[0].cut_short.is_some() {
            return Ok(None);
        }
        Ok(self.driver.run(lua, &alone, PROGRAM_TIME)?.pop().filter(|actual| *actual != expected[0]))
    }

    /// Saves the last program of `batch`, with those before it if it does not differ without them.
    fn save(&self, lua: &Interpreter, batch: &[String], seed: u64, handling: &Handling) -> Result<PathBuf> {
        let last = batch.last().expect("a batch has programs");
        let script = match self.difference(lua, last)? {
            // Mutants follow from their program's text, so a smaller program has other ones.
            Some(first) if handling.shrinks && self.family != Family::Mutants => {
                // A crash must not shrink into some milder difference.
                let is_as_bad = |actual: Transcript| actual.is_crash() || !first.is_crash();
                let is_faulty = |variant: &str| Ok(self.difference(lua, variant)?.is_some_and(is_as_bad));
                self.driver.script(&[shrink::shrink(last, is_faulty)?])
            }
            Some(_) => self.driver.script(std::slice::from_ref(last)),
            None => self.driver.script(batch),
        };
        let path = handling.folder.join(format!("{}-{seed}.{}.lua", self.family, self.language));
        fs::create_dir_all(&handling.folder)?;
        fs::write(&path, script)?;
        Ok(path)
    }
}
