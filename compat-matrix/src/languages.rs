//! Versions and dialects together, written as in `5.1 5.3-5.5 luajit`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use semantics::{Dialect, LuaVersion, Rules};
use serde::{Deserialize, Deserializer, de};
use strum::IntoEnumIterator;

use crate::VersionSet;

/// A version or a dialect. It parses from, and displays as, its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    /// A release of PUC-Lua.
    Version(LuaVersion),
    /// A dialect of 5.1.
    Dialect(Dialect),
}

impl Language {
    /// Those that have a reference interpreter, and so results in the catalogue.
    pub fn catalogued() -> impl Iterator<Item = Self> {
        LuaVersion::iter().map(Self::from).chain([Dialect::LuaJit, Dialect::LuaJit52].map(Self::from))
    }

    /// The rules of its stock build.
    pub fn rules(self) -> Rules {
        match self {
            Self::Version(version) => Rules::new(version, false),
            Self::Dialect(dialect) => Rules::of_dialect(dialect),
        }
    }

    /// The version that its `_VERSION` names.
    pub fn version(self) -> LuaVersion {
        self.rules().version
    }

    /// Its name, such as `5.4` or `luajit`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Version(version) => version.into(),
            Self::Dialect(dialect) => dialect.into(),
        }
    }
}

impl From<LuaVersion> for Language {
    fn from(version: LuaVersion) -> Self {
        Self::Version(version)
    }
}

impl From<Dialect> for Language {
    fn from(dialect: Dialect) -> Self {
        Self::Dialect(dialect)
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse()
            .map(Self::Version)
            .or_else(|_| text.parse().map(Self::Dialect))
            .map_err(|_| unknown(text))
    }
}

fn unknown(text: &str) -> Error {
    let dialects: Vec<&str> = Dialect::iter().map(Into::into).collect();
    anyhow!("'{text}' is not a version from 5.1 to 5.5, nor one of {}", dialects.join(", "))
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Some versions and dialects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LanguageSet {
    versions: VersionSet,
    dialects: u8,
}

impl LanguageSet {
    /// Whether `language` is a member.
    pub fn contains(self, language: Language) -> bool {
        self.iter().any(|member| member == language)
    }

    /// The versions, oldest first, and then the dialects.
    pub fn iter(self) -> impl Iterator<Item = Language> {
        self.versions.iter().map(Language::from).chain(self.dialects().map(Language::from))
    }

    fn dialects(self) -> impl Iterator<Item = Dialect> {
        Dialect::iter().filter(move |&dialect| self.dialects & 1 << dialect as u8 != 0)
    }
}

impl From<VersionSet> for LanguageSet {
    fn from(versions: VersionSet) -> Self {
        Self { versions, dialects: 0 }
    }
}

impl FromIterator<Language> for LanguageSet {
    fn from_iter<I: IntoIterator<Item = Language>>(languages: I) -> Self {
        let (mut versions, mut dialects) = (Vec::new(), 0);
        for language in languages {
            match language {
                Language::Version(version) => versions.push(version),
                Language::Dialect(dialect) => dialects |= 1 << dialect as u8,
            }
        }
        Self { versions: versions.into_iter().collect(), dialects }
    }
}

impl FromStr for LanguageSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut members = Vec::new();
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            if word.starts_with(|first: char| first.is_ascii_digit()) {
                members.extend(word.parse::<VersionSet>()?.iter().map(Language::from));
            } else {
                members.push(word.parse()?);
            }
        }
        ensure!(!members.is_empty(), "no version is named");
        Ok(members.into_iter().collect())
    }
}

impl<'de> Deserialize<'de> for LanguageSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl fmt::Display for LanguageSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spans = Some(self.versions.to_string()).filter(|spans| !spans.is_empty());
        let words: Vec<_> =
            spans.into_iter().chain(self.dialects().map(|dialect| dialect.to_string())).collect();
        f.pad(&words.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dialects_follow_the_spans() {
        let written = |text: &str| text.parse::<LanguageSet>().unwrap().to_string();
        assert_eq!(written("luajit-5.2,5.2 luajit 5.1"), "5.1-5.2 luajit luajit-5.2");
        assert_eq!(written("luajit-5.2"), "luajit-5.2");
    }

    #[test]
    fn refuses_what_names_no_language() {
        for text in ["", "5.0", "luajit-5.3", "5.1-luajit", "openresty"] {
            assert!(text.parse::<LanguageSet>().is_err(), "{text}");
        }
    }
}
