//! Sets of versions, written as in `5.1 5.3-5.5`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use semantics::LuaVersion;
use serde::{Deserialize, Deserializer, de};
use strum::IntoEnumIterator;

/// Some of the five versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct VersionSet(u8);

impl VersionSet {
    /// All five.
    pub fn all() -> Self {
        LuaVersion::iter().collect()
    }

    /// Whether `version` is a member.
    pub fn contains(self, version: LuaVersion) -> bool {
        self.0 & (1 << version as u8) != 0
    }

    /// The members, oldest first.
    pub fn iter(self) -> impl Iterator<Item = LuaVersion> {
        LuaVersion::iter().filter(move |&version| self.contains(version))
    }
}

impl FromIterator<LuaVersion> for VersionSet {
    fn from_iter<I: IntoIterator<Item = LuaVersion>>(versions: I) -> Self {
        Self(versions.into_iter().fold(0, |bits, version| bits | 1 << version as u8))
    }
}

impl FromStr for VersionSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let version = |text: &str| {
            LuaVersion::from_str(text)
                .ok()
                .with_context(|| format!("'{text}' is not a version from 5.1 to 5.5"))
        };
        let mut members = Vec::new();
        for span in text.split([' ', ',']).filter(|span| !span.is_empty()) {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            let range = version(first)?..=version(last)?;
            ensure!(!range.is_empty(), "the range {span} runs backwards");
            members.extend(LuaVersion::iter().filter(|version| range.contains(version)));
        }
        ensure!(!members.is_empty(), "no version is named");
        Ok(members.into_iter().collect())
    }
}

impl<'de> Deserialize<'de> for VersionSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// Each distinct value, in order of first appearance, with the keys that have it.
pub(crate) fn group<K, V: PartialEq>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(Vec<K>, V)> {
    let mut groups: Vec<(Vec<K>, V)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(_, known)| *known == value) {
            Some((keys, _)) => keys.push(key),
            None => groups.push((vec![key], value)),
        }
    }
    groups
}

impl fmt::Display for VersionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<_> = self.iter().collect();
        let spans = members.chunk_by(|&a, &b| a as u8 + 1 == b as u8).map(|span| match span {
            [first, .., last] => format!("{first}-{last}"),
            _ => span[0].to_string(),
        });
        f.pad(&spans.collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_written_as_spans() {
        assert_eq!("5.5,5.1 5.3-5.4".parse::<VersionSet>().unwrap().to_string(), "5.1 5.3-5.5");
    }

    #[test]
    fn refuses_what_names_no_version() {
        for text in ["", "5.0", "5.4-5.2", "5.1-"] {
            assert!(text.parse::<VersionSet>().is_err(), "{text}");
        }
    }
}
