//! The list of tests that are expected to fail.

use anyhow::{Context, Result};

/// Names of tests, each with a reason. A name also covers the tests below it, such as all its modes.
pub struct KnownFailures(Vec<Entry>);

struct Entry {
    /// The mode of stress without which it passes.
    stress: Option<String>,
    name: String,
    reason: String,
}

impl KnownFailures {
    /// Reads lines of a name, white space and a reason. Those that start with `#` are comments.
    /// A name that holds only under a mode of stress starts with that mode and `@`.
    pub fn parse(text: &str) -> Result<Self> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let entries = lines.map(|line| {
            let entry = line.split_once(char::is_whitespace);
            let (name, reason) = entry.with_context(|| format!("the known failure {line} has no reason"))?;
            let (stress, name) = name.split_once('@').map_or((None, name), |(mode, name)| (Some(mode), name));
            Ok(Entry { stress: stress.map(Into::into), name: name.into(), reason: reason.trim().into() })
        });
        entries.collect::<Result<_>>().map(Self)
    }

    /// Why `test` fails under that mode of stress, if it is listed.
    pub fn reason(&self, test: &str, stress: Option<&str>) -> Option<&str> {
        let mut entries =
            self.0.iter().filter(|entry| entry.stress.is_none() || entry.stress.as_deref() == stress);
        entries.find(|entry| covers(&entry.name, test)).map(|entry| entry.reason.as_str())
    }

    /// Whether a line has exactly this name.
    pub fn lists(&self, name: &str) -> bool {
        self.0.iter().any(|entry| entry.name == name)
    }

    /// The listed names that cover none of `tests`.
    pub fn unmatched(&self, tests: &[&str]) -> Vec<&str> {
        let names = self.0.iter().map(|entry| entry.name.as_str());
        names.filter(|name| !tests.iter().any(|test| covers(name, test))).collect()
    }
}

fn covers(name: &str, test: &str) -> bool {
    test.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_covers_whole_components() {
        let known =
            KnownFailures::parse("# comment\n\ncase/5.1/sort  ties differ\ncase/5.2/gone old\n").unwrap();
        assert_eq!(known.reason("case/5.1/sort/no-jit", None), Some("ties differ"));
        assert_eq!(known.reason("case/5.1/sorted/no-jit", None), None);
        assert_eq!(known.unmatched(&["case/5.1/sort/default"]), ["case/5.2/gone"]);
    }

    #[test]
    fn a_mode_of_stress_excuses_nothing_without_it() {
        let known = KnownFailures::parse("refuse@official/5.1/gc.lua collects\n").unwrap();
        let reasons = [None, Some("move"), Some("refuse")]
            .map(|mode| known.reason("official/5.1/gc.lua/default", mode));
        assert_eq!(reasons, [None, None, Some("collects")]);
    }

    #[test]
    fn demands_a_reason() {
        assert!(KnownFailures::parse("case/5.1/sort\n").is_err());
    }
}
