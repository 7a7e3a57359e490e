//! The report for people.

use std::fmt::{self, Display, Formatter};

use super::{Failure, Report, Taint, Unknown};

fn section<T>(f: &mut Formatter<'_>, title: &str, items: &[T], show: impl Fn(&T) -> String) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "{title} ({}):", items.len())?;
    }
    items.iter().try_for_each(|item| writeln!(f, "  {}", show(item)))
}

fn describe(Failure { message, stack, count, .. }: &Failure) -> String {
    let repeats = if *count > 1 { format!(" ({count} times)") } else { String::new() };
    stack.iter().fold(format!("{message}{repeats}"), |text, line| format!("{text}\n      {line}"))
}

impl Report {
    /// Whether an error may come of a name that only the game's own code would supply.
    fn misses_the_game(&self) -> bool {
        let is_named = |Unknown { name, places }: &Unknown, error: &Failure| {
            error.message.contains(&format!("'{}'", name.rsplit(['.', ':']).next().unwrap_or(name)))
                || places.iter().any(|place| error.message.starts_with(&format!("{place}:")))
        };
        let is_missed = |error: &Failure| {
            error.message.contains("needs Blizzard_")
                || self.unknown.iter().any(|unknown| is_named(unknown, error))
        };
        !self.has_interface && self.errors.iter().any(is_missed)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        section(f, "Not loaded", &self.not_loaded, String::clone)?;
        section(f, "Unknown names that were read", &self.unknown, |Unknown { name, places }| {
            format!("{name}: {}", places.join(", "))
        })?;
        section(
            f,
            "Where add-ons taint the game's code",
            &self.taint,
            |Taint { addon, name, read_at, written_at }| {
                let origin = written_at.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
                format!("{read_at} reads {name}, which {addon} has written{origin}")
            },
        )?;
        match self.game_errors.len() {
            0 => {}
            _ if self.shows_game_errors => {
                section(f, "Errors within the game's own code", &self.game_errors, describe)?
            }
            count => writeln!(
                f,
                "Errors within the game's own code ({count}) fail nothing. --game-errors lists them."
            )?,
        }
        for errors in self.errors.chunk_by(|a, b| a.addon == b.addon) {
            let title =
                errors[0].addon.as_ref().map_or("Errors".into(), |addon| format!("Errors in {addon}"));
            section(f, &title, errors, describe)?;
        }
        if self.accepted > 0 {
            writeln!(f, "Errors that the baseline accepts: {}", self.accepted)?;
        }
        let failed =
            Vec::from_iter(self.tests.iter().filter_map(|test| Some((&test.name, test.failure.as_ref()?))));
        section(f, "Failed tests", &failed, |(name, failure)| format!("{name}: {failure}"))?;
        if !self.tests.is_empty() {
            writeln!(f, "{} of {} tests pass.", self.tests.len() - failed.len(), self.tests.len())?;
        }
        if self.misses_the_game() {
            writeln!(
                f,
                "The run has stopped at a name that may be the game's. With --ui DIR, the game's own interface code loads \
                 first from that folder, and brings its functions, frames and templates."
            )?;
        }
        Ok(())
    }
}
