//! The record of the suites' sources and files, read from `data/official.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use semantics::LuaVersion;
use serde::{Deserialize, Deserializer, Serialize};

/// All five suites.
#[derive(Debug, Deserialize)]
pub struct Manifest {
    /// The preludes, by name.
    pub preludes: BTreeMap<String, Prelude>,
    /// The suites, oldest first.
    pub suites: Vec<Suite>,
}

impl Manifest {
    /// The manifest that is built into this crate.
    pub fn get() -> &'static Self {
        static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| {
            toml::from_str(include_str!("../../data/official.toml")).expect("a valid manifest")
        });
        &MANIFEST
    }
}

/// Code that runs before a test file.
#[derive(Debug, Deserialize, Serialize)]
pub struct Prelude {
    /// Why the file needs it.
    pub reason: String,
    /// The code.
    pub code: String,
}

/// The test suite of one release.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// The version that it tests.
    #[serde(deserialize_with = "version")]
    pub version: LuaVersion,
    /// Where it is published.
    pub source: Source,
    /// The `LUA_PATH` that it needs.
    pub(super) lua_path: Option<String>,
    /// What can be run. Files that others merely require are not listed.
    pub files: Vec<TestFile>,
}

fn version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<LuaVersion, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

/// A folder of one commit of a git repository.
#[derive(Debug, Deserialize)]
pub struct Source {
    /// The repository's address.
    pub repository: String,
    /// The commit's full hash.
    pub commit: String,
    /// The folder that holds the `.lua` files.
    pub folder: String,
}

/// One way to run one file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestFile {
    /// The file's name, and after a colon the mode, if it has several.
    pub name: String,
    /// What the file is.
    #[serde(default)]
    pub kind: Kind,
    pub(super) entry: Option<Entry>,
    /// It loads C modules from `libs`.
    #[serde(default)]
    pub c_modules: bool,
    /// The names of its preludes.
    #[serde(default)]
    pub preludes: Vec<String>,
}

/// What a file of a suite is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// An ordinary test.
    #[default]
    Test,
    /// `all.lua`, which runs the tests in one state.
    Driver,
    /// A test that allocates until memory runs out.
    Heavy,
    /// A test that returns at once without PUC-Rio's internal test library, and so proves nothing.
    NeedsTestLibrary,
}

/// What `all.lua` demands of a file, beyond running without error.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Entry {
    /// `dofile(name) == ...` holds for this Lua text.
    Returns(String),
    /// It runs as a coroutine, and produces these strings in turn.
    Yields(Vec<String>),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_every_test_and_both_modes_of_the_driver() {
        let counts = |kind| -> Vec<_> {
            let suites = Manifest::get().suites.iter();
            suites.map(|suite| suite.files.iter().filter(|file| file.kind == kind).count()).collect()
        };
        assert_eq!(counts(Kind::Test), [20, 23, 25, 27, 27]);
        assert_eq!(counts(Kind::Driver), [2; 5]);
    }

    #[test]
    fn defines_exactly_the_preludes_in_use() {
        let manifest = Manifest::get();
        let files = manifest.suites.iter().flat_map(|suite| &suite.files);
        let used: std::collections::BTreeSet<_> = files.flat_map(|file| &file.preludes).collect();
        assert_eq!(used, manifest.preludes.keys().collect());
    }
}
