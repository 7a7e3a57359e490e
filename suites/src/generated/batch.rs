//! Runs many programs in one process, and keeps apart what each printed.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use compat_matrix::Interpreter;
use compat_matrix::process::{Ending, Limits};

/// What `driver.lua` and `runner.lua` print after each program.
const SEPARATOR: &str = "\n-- end of program --\n";

/// Low, so that a mutant that doubles a string soon gets its error.
const MEMORY_MIB: u64 = 512;

/// What one program did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    pub output: String,
    /// How the process ended, if that was during this program.
    pub cut_short: Option<Ending>,
}

/// The Lua code that surrounds a family's programs.
pub struct Driver(pub String);

impl Driver {
    /// A script that runs `programs`, and needs no other file.
    pub fn script(&self, programs: &[String]) -> String {
        let mut script = String::from("local programs = {\n");
        for program in programs {
            writeln!(script, "[=====[\n{program}]=====],").expect("a string takes any text");
        }
        script + "}\n\n" + &self.0
    }

    /// Gives a transcript for each program. After one that ends the process, a new process takes the rest.
    pub fn run(&self, lua: &Interpreter, programs: &[String], time: Duration) -> Result<Vec<Transcript>> {
        let mut transcripts = Vec::new();
        while let rest @ [_, ..] = &programs[transcripts.len()..] {
            let limits = Limits { time, memory_mib: MEMORY_MIB };
            let seen = lua.run_source("batch.lua".as_ref(), self.script(rest).as_bytes(), limits)?;
            let output = String::from_utf8_lossy(&seen.output);
            let mut parts: Vec<_> = output.split(SEPARATOR).collect();
            let unfinished = parts.pop().unwrap_or_default();
            ensure!(parts.len() <= rest.len(), "a program printed the separator");
            transcripts.extend(parts.iter().map(|&part| Transcript { output: part.into(), cut_short: None }));
            if parts.len() < rest.len() || !seen.ending.is_success() {
                // A crash while the state is closed is put down to the last program.
                transcripts.truncate(programs.len() - 1);
                let output = format!("{unfinished}\n{}", seen.errors);
                transcripts.push(Transcript { output, cut_short: Some(seen.ending) });
            }
        }
        Ok(transcripts)
    }
}

impl Transcript {
    /// Whether both programs ran to their end, and printed the same.
    pub fn matches(&self, other: &Self) -> bool {
        self.cut_short.is_none() && self == other
    }

    /// Whether a signal or a panic ended the process. A Lua error gives status 1.
    pub fn is_crash(&self) -> bool {
        !matches!(self.cut_short, None | Some(Ending::Timeout | Ending::Exit(0 | 1)))
    }

    /// Whether time ran out while `mutants.lua` ran a mutant under no limit but that.
    pub fn is_endless_mutant(&self) -> bool {
        self.cut_short == Some(Ending::Timeout) && self.output.ends_with("without a hook\n")
    }

    /// Describes the first place where this departs from `expected`.
    pub fn departure_from(&self, expected: &Self) -> String {
        if let Some(ending) = self.cut_short {
            let last: Vec<_> = self.output.lines().rev().take(12).collect();
            return last.iter().rev().fold(ending.to_string(), |text, line| format!("{text}\n  {line:.300}"));
        }
        let lines = |text| str::lines(text).chain(["(the end)"]);
        let pair = lines(&expected.output).zip(lines(&self.output)).find(|(expected, got)| expected != got);
        pair.map_or_else(String::new, |(expected, got)| {
            format!("expected {expected:.300}\ngot      {got:.300}")
        })
    }
}
