//! A list of the errors that are known, so that only new ones fail a run.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Failure, Report};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Baseline {
    accepted_errors: BTreeSet<Entry>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    addon: Option<String>,
    message: String,
}

/// A message without what an edit elsewhere or another run changes: numbers of lines, and addresses.
fn essence(message: &str) -> String {
    let is_line = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let without_lines = Vec::from_iter(message.split(':').filter(|part| !is_line(part))).join(":");
    let is_address = |word: &str| {
        word.len() >= 8 && word.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let is_between_words = |c: char| !c.is_ascii_alphanumeric();
    let pieces = without_lines.split_inclusive(is_between_words);
    pieces
        .map(|piece| piece.split_at(piece.trim_end_matches(is_between_words).len()))
        .map(|(word, rest)| [if is_address(word) { "?" } else { word }, rest].concat())
        .collect()
}

impl From<&Failure> for Entry {
    fn from(failure: &Failure) -> Entry {
        Entry { addon: failure.addon.clone(), message: essence(&failure.message) }
    }
}

fn parse(text: &[u8]) -> Result<Baseline> {
    Ok(serde_json::from_slice(text.strip_prefix(crate::paths::BYTE_ORDER_MARK).unwrap_or(text))?)
}

impl Report {
    /// A baseline that accepts all its errors.
    pub fn to_baseline(&self) -> String {
        let baseline = Baseline { accepted_errors: self.errors.iter().map(Entry::from).collect() };
        serde_json::to_string_pretty(&baseline).expect("a baseline is plain data") + "\n"
    }

    /// Whether `to_baseline` has written this.
    pub fn is_baseline(text: &[u8]) -> bool {
        parse(text).is_ok()
    }

    /// Drops the errors that a baseline accepts.
    pub fn accept(&mut self, baseline: &[u8]) -> Result<()> {
        let accepted = parse(baseline)?.accepted_errors;
        self.accepted +=
            self.errors.extract_if(.., |failure| accepted.contains(&Entry::from(&*failure))).count();
        Ok(())
    }
}
