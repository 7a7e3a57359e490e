//! A scratch directory in which shell commands find `lua`, and links to it such as `lua5.1`.

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub const VERSIONS: [&str; 5] = ["5.1", "5.2", "5.3", "5.4", "5.5"];

pub struct Sandbox(TempDir);

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub code: i32,
}

impl Sandbox {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        for suffix in VERSIONS.into_iter().chain([""]) {
            symlink(env!("CARGO_BIN_EXE_lua"), directory.path().join(format!("lua{suffix}"))).unwrap();
        }
        Self(directory)
    }

    pub fn with_file(self, name: &str, text: &str) -> Self {
        fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    pub fn command(&self, script: &str) -> Command {
        let path = format!("{}:{}", self.0.path().display(), env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&self.0).env_clear().env("PATH", path).stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Outcome {
        let output = self.command(script).output().unwrap();
        Outcome {
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            code: output.status.code().unwrap_or(-1),
        }
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub fn output(&self, script: &str) -> String {
        let outcome = self.run(script);
        assert_eq!(outcome.code, 0, "{script}: {outcome:?}");
        outcome.stdout
    }

    /// Compares the first line that a script writes, to either stream, with `$lua` as each version in turn.
    #[track_caller]
    pub fn check_first_lines(&self, script: &str, expected: [&str; 5]) {
        let actual = VERSIONS.map(|version| {
            let output = self.run(&format!("exec 2>&1; lua=lua{version}; {script}")).stdout;
            output.lines().next().unwrap_or_default().replace(&format!("lua{version}"), "lua")
        });
        assert_eq!(actual, expected, "{script}");
    }
}
