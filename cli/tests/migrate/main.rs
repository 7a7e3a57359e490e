//! `moonphase migrate` and `moonphase explain`, run as a user would.

#[macro_use]
extern crate suites;

mod cases;
mod catalogue;
mod check;
mod dialects;
mod files;
mod libraries;
mod runs;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use compat_matrix::Interpreter;
use serde_json::Value;
use suites::harness::OrIgnore;
use suites::needs;
use tempfile::TempDir;

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

/// A scratch folder that is being moved from one version to another.
struct Project {
    folder: TempDir,
    versions: [String; 2],
}

impl Project {
    fn new(from: &str, to: &str) -> Self {
        Self { folder: TempDir::new().unwrap(), versions: [from.into(), to.into()] }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    fn with(self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn run(&self, mut command: Command) -> Output {
        Interpreter::isolate(&mut command);
        command.current_dir(&self.folder).env("LUA_PATH", "./?.lua;./?/init.lua").output().unwrap()
    }

    /// `arguments` are between spaces.
    fn migrate(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_moonphase"));
        command
            .args(["migrate", "--from", &self.versions[0], "--to", &self.versions[1]])
            .args(arguments.split(' '));
        self.run(command)
    }

    fn report(&self, arguments: &str) -> Value {
        let output = self.migrate(&format!("--format json {arguments}"));
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// The output and the exit status of a script on the reference.
    fn outcome(&self, version: &str, script: &str) -> (String, Option<i32>) {
        let mut command = Command::new(needs::reference(version.parse().unwrap()).or_ignore().program);
        command.arg(script);
        let output = self.run(command);
        (String::from_utf8_lossy(&output.stdout).into(), output.status.code())
    }
}

/// Each finding as its line and its rule.
fn findings(report: &Value) -> BTreeSet<(u64, String)> {
    let all = report["findings"].as_array().unwrap().iter();
    all.map(|finding| (finding["line"].as_u64().unwrap(), finding["rule"].as_str().unwrap().into())).collect()
}

/// The findings that a source announces: each line names their rules after `--!`.
fn announced(source: &str) -> BTreeSet<(u64, String)> {
    let marked = source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("--!")?.1)));
    marked.flat_map(|(line, rules)| rules.split_whitespace().map(move |rule| (line, rule.into()))).collect()
}
