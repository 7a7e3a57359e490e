//! Scripts that put a third-party package to work.
//!
//! A driver has no recorded output, since that depends on the release of the package. It prints a checksum, which
//! must be the same on every interpreter.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use regex::Regex;

use crate::libraries::Environment;
use crate::{needs, packages};

pub struct Driver {
    pub path: PathBuf,
    /// The packages that it asks `support.unpacked` for.
    packages: Vec<String>,
    /// The installed commands that it gives to `support.run_command`.
    commands: Vec<String>,
}

impl Driver {
    pub fn load(path: PathBuf) -> Result<Self> {
        let source = fs::read_to_string(&path)?;
        let packages = literals_given_to("support.unpacked", &source)?;
        let mut commands = literals_given_to("support.run_command", &source)?;
        commands.retain(|command| command.starts_with('/'));
        Ok(Self { path, packages, commands })
    }

    /// The variables with which it finds `support.lua`, its packages and Debian's libraries. Fails with
    /// [`needs::Unavailable`] if one of those is missing.
    pub fn environment(&self) -> Result<Environment> {
        for package in &self.packages {
            needs::package(package)?;
        }
        for command in &self.commands {
            needs::file([command], command)?;
        }
        let mut environment = needs::libraries()?;
        for (_, path) in environment.iter_mut().filter(|(name, _)| name == "LUA_PATH") {
            *path = format!("{}/benchmarks/?.lua;{path}", crate::home().display());
        }
        environment.push(("LUA_PACKAGES".into(), packages::folder()?.display().to_string()));
        Ok(environment)
    }
}

/// The first argument of each call of `function` in `source`, where that is a string literal.
fn literals_given_to(function: &str, source: &str) -> Result<Vec<String>> {
    let call = Regex::new(&format!(r#"{}\("([^"]+)""#, regex::escape(function)))?;
    Ok(call.captures_iter(source).map(|call| call[1].to_owned()).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_literals_are_found() {
        let source = r#"a.get("one") .. a.get(name) .. a.put("two") .. a.get("three", "four")"#;
        assert_eq!(super::literals_given_to("a.get", source).unwrap(), ["one", "three"]);
    }
}
