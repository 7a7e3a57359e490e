//! The list of tests that are expected to fail.

use anyhow::{Context, Result};

/// Names of tests, each with a reason. A name also covers the tests below it, such as all its modes.
pub struct KnownFailures(Vec<(String, String)>);

impl KnownFailures {
    /// Reads lines of a name, white space and a reason. Those that start with `#` are comments.
    pub fn parse(text: &str) -> Result<Self> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let entries = lines.map(|line| {
            let entry = line.split_once(char::is_whitespace);
            let (name, reason) = entry.with_context(|| format!("the known failure {line} has no reason"))?;
            Ok((name.to_owned(), reason.trim().to_owned()))
        });
        entries.collect::<Result<_>>().map(Self)
    }

    /// Why `test` fails, if it is listed.
    pub fn reason(&self, test: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| covers(name, test)).map(|(_, reason)| reason.as_str())
    }

    /// The listed names that cover none of `tests`.
    pub fn unmatched(&self, tests: &[&str]) -> Vec<&str> {
        let names = self.0.iter().map(|(name, _)| name.as_str());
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
        assert_eq!(known.reason("case/5.1/sort/no-jit"), Some("ties differ"));
        assert_eq!(known.reason("case/5.1/sorted/no-jit"), None);
        assert_eq!(known.unmatched(&["case/5.1/sort/default"]), ["case/5.2/gone"]);
    }

    #[test]
    fn demands_a_reason() {
        assert!(KnownFailures::parse("case/5.1/sort\n").is_err());
    }
}
