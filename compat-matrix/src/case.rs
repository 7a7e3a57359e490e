//! A case: a script, and what it must print on each version.
//!
//! The output for a version is in a file beside the script (`NAME.5.4.out`), or in a long comment of
//! the script itself. A comment that names no version holds for all five.
//!
//! ```lua
//! print(3 / 1)
//!
//! --[[ output 5.1-5.2
//! 3
//! ]]
//! --[[ output 5.3-5.5
//! 3.0
//! ]]
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use crate::process::Limits;
use crate::{Interpreter, VersionSet};

type Outputs = BTreeMap<LuaVersion, Vec<u8>>;

/// A script with its expected output.
#[derive(Debug)]
pub struct Case {
    /// The script.
    pub path: PathBuf,
    source: Vec<u8>,
    outputs: Outputs,
}

impl Case {
    /// Reads the script at `path`, which must have an output for at least one version.
    pub fn load(path: &Path) -> Result<Self> {
        let load = || {
            let source = fs::read(path)?;
            let mut outputs = inline_outputs(&source)?;
            for version in LuaVersion::iter() {
                let file = path.with_extension(format!("{version}.out"));
                if file.exists() {
                    record(&mut outputs, version, fs::read(file)?)?;
                }
            }
            ensure!(!outputs.is_empty(), "it has no expected output");
            Ok(Self { path: path.to_owned(), source, outputs })
        };
        load().with_context(|| format!("cannot load the case {}", path.display()))
    }

    /// The versions for which there is an expected output.
    pub fn versions(&self) -> VersionSet {
        self.outputs.keys().copied().collect()
    }

    /// Fails unless `interpreter` runs the script successfully and prints the output of `version`.
    pub fn check(&self, interpreter: &Interpreter, version: LuaVersion) -> Result<()> {
        let expected = self.outputs.get(&version).with_context(|| format!("no output for {version}"))?;
        let name = self.path.file_name().context("a case is a file")?;
        interpreter.run_source(name, &self.source, Limits::default())?.expect_output(expected)
    }
}

fn inline_outputs(source: &[u8]) -> Result<Outputs> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^--\[(=*)\[ output\b(.*)\n").unwrap());

    let mut outputs = Outputs::new();
    for opening in OPENING.captures_iter(source) {
        let closing = [b"]", &opening[1], b"]"].concat();
        let rest = &source[opening.get_match().end()..];
        let length = rest.windows(closing.len()).position(|text| text == closing);
        let output = &rest[..length.context("an output comment is not closed")?];
        let versions = match str::from_utf8(&opening[2])?.trim() {
            "" => VersionSet::all(),
            named => named.parse()?,
        };
        for version in versions.iter() {
            record(&mut outputs, version, output.to_vec())?;
        }
    }
    Ok(outputs)
}

fn record(outputs: &mut Outputs, version: LuaVersion, output: Vec<u8>) -> Result<()> {
    ensure!(outputs.insert(version, output).is_none(), "it has two outputs for {version}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_comment_serves_several_versions() {
        let source = b"f()\n--[[ output 5.1-5.2\na\n]]\n--[=[ output 5.5\nb]]\n]=]\n";
        let expected = [(LuaVersion::V51, "a\n"), (LuaVersion::V52, "a\n"), (LuaVersion::V55, "b]]\n")];
        assert_eq!(
            inline_outputs(source).unwrap(),
            expected.map(|(version, text)| (version, text.into())).into()
        );
        assert_eq!(inline_outputs(b"--[[ output\n]]").unwrap().len(), 5);
    }

    #[test]
    fn refuses_unclear_expectations() {
        for source in ["--[[ output\n]]\n--[[ output 5.3\n]]", "--[[ output 6.0\n]]", "--[=[ output\n]]"] {
            assert!(inline_outputs(source.as_bytes()).is_err(), "{source}");
        }
    }
}
