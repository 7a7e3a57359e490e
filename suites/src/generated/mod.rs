//! Runs generated programs on Moonphase and on the reference, and reports where they part.
//!
//! A family of programs is a grammar and a Lua script in `generators/`.

mod batch;
pub mod command;
mod grammar;
mod shrink;
mod writer;

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use compat_matrix::Interpreter;
use semantics::LuaVersion;
use strum::{Display, EnumIter};

use batch::{Driver, Transcript};
use grammar::Grammar;
use writer::Generator;

const BATCH_TIME: Duration = Duration::from_secs(180);
/// Shrinking can make a loop endless, so a single program gets less.
const PROGRAM_TIME: Duration = Duration::from_secs(10);
/// How often the reference must repeat itself before a difference counts.
const CONFIRMATIONS: usize = 8;

/// What the generated programs do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Family {
    /// Whole programs with hot loops.
    Programs,
}

impl Family {
    /// How many programs share a process.
    fn batch_size(self) -> usize {
        match self {
            Self::Programs => 200,
        }
    }

    /// How many programs `cargo test` runs on each version in each mode.
    pub fn quick_count(self) -> u64 {
        match self {
            Self::Programs => 100,
        }
    }
}

/// One family on one version.
pub(crate) struct Campaign {
    family: Family,
    version: LuaVersion,
    generator: Generator,
    driver: Driver,
    reference: Interpreter,
}

/// What a run came to.
#[derive(Default)]
pub(crate) struct Tally {
    /// Programs that were compared.
    pub compared: u64,
    /// Programs that the reference does not finish, or on which it disagrees with itself.
    pub unsettled: u64,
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
    pub fn new(family: Family, version: LuaVersion, reference: Interpreter) -> Result<Self> {
        let read = |name: &str| {
            fs::read_to_string(crate::home().join("generators").join(name))
                .with_context(|| format!("cannot read {name}"))
        };
        let name = format!("{family}.grammar");
        let generator = Generator::new(Grammar::parse(&read(&name)?).context(name)?, version);
        let driver = Driver(read("driver.lua")? + "\n" + &read(&format!("{family}.lua"))?);
        Ok(Self { family, version, generator, driver, reference })
    }

    /// A script that runs the programs of `seeds`.
    pub fn script(&self, seeds: Range<u64>) -> String {
        self.driver.script(&self.programs(seeds))
    }

    fn programs(&self, seeds: Range<u64>) -> Vec<String> {
        seeds.map(|seed| self.generator.program(seed)).collect()
    }

    /// Compares each of `subjects` with the reference on the programs of `seeds`.
    pub fn run(&self, subjects: &[Interpreter], seeds: Range<u64>, handling: &Handling) -> Result<Tally> {
        let (mut tally, size) = (Tally::default(), self.family.batch_size());
        for first in seeds.clone().step_by(size) {
            let programs = self.programs(first..seeds.end.min(first + size as u64));
            let run = |lua| self.driver.run(lua, &programs, BATCH_TIME);
            let (expected, actual) =
                (run(&self.reference)?, subjects.iter().map(run).collect::<Result<Vec<_>>>()?);
            for (index, expected) in expected.iter().enumerate() {
                let differing = subjects.iter().zip(&actual).find(|(_, actual)| actual[index] != *expected);
                if expected.cut_short.is_some()
                    || differing.is_some() && !self.is_settled(&programs[index], expected)?
                {
                    tally.unsettled += 1;
                    continue;
                }
                tally.compared += 1;
                if let Some((lua, actual)) = differing {
                    let seed = first + index as u64;
                    let path = self.save(lua, &programs[..=index], seed, handling)?;
                    let (flags, departure) = (lua.flags.join(" "), actual[index].departure_from(expected));
                    tally.faults.push(format!("lua{} {flags} {}\n{departure}", self.version, path.display()));
                    if tally.faults.len() >= handling.limit {
                        return Ok(tally);
                    }
                }
            }
        }
        Ok(tally)
    }

    fn alone(&self, lua: &Interpreter, program: &str) -> Result<Transcript> {
        Ok(self.driver.run(lua, &[program.to_owned()], PROGRAM_TIME)?.remove(0))
    }

    fn is_settled(&self, program: &str, expected: &Transcript) -> Result<bool> {
        for _ in 0..CONFIRMATIONS {
            if self.alone(&self.reference, program)? != *expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn differs(&self, lua: &Interpreter, program: &str) -> Result<bool> {
        let expected = self.alone(&self.reference, program)?;
        Ok(expected.cut_short.is_none() && self.alone(lua, program)? != expected)
    }

    /// Saves the last program of `batch`, with those before it if it does not differ without them.
    fn save(&self, lua: &Interpreter, batch: &[String], seed: u64, handling: &Handling) -> Result<PathBuf> {
        let last = batch.last().expect("a batch has programs");
        let script = match self.differs(lua, last)? {
            true if handling.shrinks => {
                self.driver.script(&[shrink::shrink(last, |variant| self.differs(lua, variant))?])
            }
            true => self.driver.script(std::slice::from_ref(last)),
            false => self.driver.script(batch),
        };
        let path = handling.folder.join(format!("{}-{seed}.{}.lua", self.family, self.version));
        fs::create_dir_all(&handling.folder)?;
        fs::write(&path, script)?;
        Ok(path)
    }
}
