//! What a session ends with.

use std::fmt;

use moonphase::{Function, LuaString, Result, Table};

use crate::addons::{AddOns, Refusal};
use crate::saved;

#[derive(Debug)]
struct Failure {
    message: String,
    stack: Vec<String>,
    count: usize,
}

/// The errors, the add-ons that were passed over, and what was used of the game that is not simulated.
#[derive(Debug, Default)]
pub struct Report {
    failures: Vec<Failure>,
    passed_over: Vec<String>,
    /// Each name, with the first lines that read it.
    unknown: Vec<(String, Vec<String>)>,
}

impl Report {
    pub(crate) fn of_refusals(addons: &AddOns) -> Report {
        let mut report = Report::default();
        for (name, refusal) in
            addons.list.iter().filter_map(|addon| Some((&addon.name, addon.refusal.as_ref()?)))
        {
            match refusal {
                Refusal::Disabled => {
                    report.passed_over.push(format!("{name} is disabled by default: see --enable"))
                }
                Refusal::Incompatible => {
                    report.passed_over.push(format!("{name} is for another game: see --game"))
                }
                Refusal::Corrupt(problem) => report.add_problem(problem.clone()),
                Refusal::DependencyMissing(needed) => {
                    report.add_problem(format!("{name} needs {needed}, which is missing"))
                }
                Refusal::DependencyRefused(needed) => {
                    report.passed_over.push(format!("{name} needs {needed}, which cannot load"))
                }
            }
        }
        if !report.has_errors() && addons.list.iter().all(|addon| addon.refusal.is_some()) {
            report.add_problem("no add-on can load".into());
        }
        report
    }

    pub(crate) fn add_problem(&mut self, message: String) {
        self.failures.push(Failure { message, stack: Vec::new(), count: 1 });
    }

    /// Adds what the simulation has noted.
    pub(crate) fn add_findings(&mut self, game: &Table, addons: &AddOns) -> Result<()> {
        let text = |record: &Table, key| record.get::<LuaString>(key).map(|text| text.to_string_lossy());
        for error in game.get::<Function>("errors")?.call::<Vec<Table>>(())? {
            let is_of_scripts =
                |line: &&str| !["[game]", "[C]", "(tail call)"].iter().any(|own| line.starts_with(own));
            let stack = text(&error, "stack")?
                .lines()
                .skip(1)
                .map(str::trim)
                .filter(is_of_scripts)
                .map(Into::into)
                .collect();
            self.failures.push(Failure {
                message: text(&error, "message")?,
                stack,
                count: error.get("count")?,
            });
        }
        let variables: Vec<_> = addons.list.iter().flat_map(saved::declared).flatten().collect();
        for read in game.get::<Function>("unknown")?.call::<Vec<Table>>(())? {
            let name = text(&read, "name")?;
            if !profiles::wow::is_removed(&name) && !variables.contains(&name) {
                let places =
                    read.sequence_values::<LuaString>().map(|place| place.map(|text| text.to_string_lossy()));
                self.unknown.push((name, places.collect::<Result<_>>()?));
            }
        }
        self.unknown.sort();
        Ok(())
    }

    /// Whether anything failed.
    pub fn has_errors(&self) -> bool {
        !self.failures.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = |f: &mut fmt::Formatter<'_>, title, count| match count {
            0 => Ok(()),
            _ => writeln!(f, "{title} ({count}):"),
        };
        heading(f, "Not loaded", self.passed_over.len())?;
        self.passed_over.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        heading(f, "Unknown names that were read", self.unknown.len())?;
        self.unknown.iter().try_for_each(|(name, places)| writeln!(f, "  {name}: {}", places.join(", ")))?;
        heading(f, "Errors", self.failures.len())?;
        for Failure { message, stack, count } in &self.failures {
            if *count > 1 {
                writeln!(f, "  {message} ({count} times)")?
            } else {
                writeln!(f, "  {message}")?
            }
            stack.iter().try_for_each(|line| writeln!(f, "      {line}"))?;
        }
        Ok(())
    }
}
