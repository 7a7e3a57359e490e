//! The catalogue of named differences between versions and dialects, read from `data/catalogue/`.
//!
//! Each is a snippet with the result that every reference interpreter gives. A result is the snippet's
//! output without its last newline, followed, if it failed, by `error: MESSAGE` or by how it ended.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::sync::LazyLock;

use anyhow::Result;
use serde::Deserialize;

use crate::observation::readable;
use crate::process::Limits;
use crate::{Interpreter, Language, LanguageSet};

/// The name under which a snippet runs. Error messages show it, and some snippets open it.
const SNIPPET_FILE: &str = "example.lua";

/// The differences in one part of the language.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    /// The name of its file.
    #[serde(skip)]
    pub name: &'static str,
    /// Its heading.
    #[serde(rename = "topic")]
    pub title: String,
    /// Its entries.
    pub differences: Vec<Difference>,
}

/// One way in which versions differ.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Difference {
    /// A name that is unique in the catalogue.
    pub name: String,
    /// What differs, with code between backticks.
    pub summary: String,
    /// A snippet that shows it.
    pub code: String,
    results: BTreeMap<LanguageSet, String>,
}

/// The whole catalogue.
pub fn topics() -> &'static [Topic] {
    macro_rules! load {
        ($($name:literal),*) => {
            vec![$(Topic {
                name: $name,
                ..toml::from_str(include_str!(concat!("../data/catalogue/", $name, ".toml"))).expect($name)
            }),*]
        };
    }
    static TOPICS: LazyLock<Vec<Topic>> = LazyLock::new(|| {
        load!(
            "syntax",
            "numbers",
            "runtime",
            "errors",
            "base",
            "strings",
            "tables",
            "coroutines",
            "system",
            "debug"
        )
    });
    &TOPICS
}

impl Difference {
    /// The result on the reference interpreter of `language`, which is one of [`Language::catalogued`].
    pub fn expected(&self, language: impl Into<Language>) -> &str {
        let language = language.into();
        let recorded = self.results.iter().find(|(languages, _)| languages.contains(language));
        recorded.expect("every language has a result").1
    }

    /// The result on `interpreter`.
    pub fn run(&self, interpreter: &Interpreter, limits: Limits) -> Result<String> {
        let seen = interpreter.run_source(OsStr::new(SNIPPET_FILE), self.code.as_bytes(), limits)?;
        let output = readable(&seen.output);
        Ok(match seen.error_message() {
            Some(message) => format!("{output}error: {message}"),
            None if seen.ending.is_success() => output.strip_suffix('\n').unwrap_or(&output).to_owned(),
            None => format!("{output}{}", seen.ending),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_entry_is_a_named_difference_with_every_result() {
        let mut names = BTreeSet::new();
        for Difference { name, results, .. } in topics().iter().flat_map(|topic| &topic.differences) {
            assert!(names.insert(name), "{name} appears twice");
            for language in Language::catalogued() {
                let count = results.keys().filter(|languages| languages.contains(language)).count();
                assert_eq!(count, 1, "results of {name} for {language}");
            }
            assert!(results.values().collect::<BTreeSet<_>>().len() > 1, "{name} is the same everywhere");
        }
        assert!(names.len() >= 150);
    }
}
