//! What a user sees of one run of a script, in a form that compares across interpreters.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use regex::Regex;

use crate::process::{Ending, Output};

/// The output, the errors and the ending of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    /// Standard output.
    pub output: Vec<u8>,
    /// Standard error, with the interpreter called `lua` whatever its path.
    pub errors: String,
    /// How the process ended.
    pub ending: Ending,
}

impl Observation {
    pub(crate) fn new(output: Output, program: &Path) -> Self {
        let errors =
            String::from_utf8_lossy(&output.stderr).replace(&format!("{}: ", program.display()), "lua: ");
        Self { output: output.stdout, errors, ending: output.ending }
    }

    /// The error that ended the script, with its traceback.
    pub fn error_report(&self) -> Option<&str> {
        // The last report counts, since child interpreters write theirs to the same stream. It need not
        // start a line, but `name.lua: ` is part of a message.
        static PREFIX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?<file>\w\.)?lua: ").unwrap());
        let last =
            PREFIX.captures_iter(&self.errors).filter(|prefix| prefix.name("file").is_none()).last()?;
        (!self.ending.is_success()).then(|| &self.errors[last.get_match().end()..])
    }

    /// The first line of that error.
    pub fn error_message(&self) -> Option<&str> {
        self.error_report()?.lines().next()
    }

    /// Fails, showing the difference, unless the run succeeded and printed exactly `expected`.
    pub fn expect_output(&self, expected: &[u8]) -> Result<()> {
        ensure!(self.ending.is_success(), "{}\n{}", self.ending, self.errors);
        if self.output == expected {
            return Ok(());
        }
        let (expected, actual) = (readable(expected), readable(&self.output));
        let input = InternedInput::new(&*expected, &*actual);
        let (diff, printer) =
            (Diff::compute(Algorithm::Myers, &input), BasicLineDiffPrinter(&input.interner));
        let difference = diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input);
        anyhow::bail!("wrong output\n--- expected\n+++ actual\n{difference}")
    }
}

/// `bytes` as text, with those that are not UTF-8 written as Lua escapes so that no difference is lost.
pub(crate) fn readable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte}")));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_is_that_of_the_last_report() {
        let errors = "lua: from a child\n..lua: cannot open a.lua: missing\nstack traceback:\n".into();
        let failed = Observation { output: Vec::new(), errors, ending: Ending::Exit(1) };
        assert_eq!(failed.error_message(), Some("cannot open a.lua: missing"));
        assert_eq!(Observation { ending: Ending::Exit(0), ..failed }.error_message(), None);
    }
}
