//! The manual's examples of `differ`, `growth` and `bench`, cut down to seconds, on the `lua` of this build.

#[macro_use]
extern crate moonphase_suites as suites;

use std::path::Path;
use std::process::Command;

use semantics::LuaVersion;
use strum::IntoEnumIterator;
use suites::harness::OrIgnore;
use suites::{needs, project_root};

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

/// Runs each example of `program` with `cuts` after its own arguments.
fn run_examples(program: &str, cuts: &[&str]) {
    let program = Path::new(program);
    let lua = needs::file([program.with_file_name("lua")], "lua, which `cargo build` makes,").or_ignore();
    for version in LuaVersion::iter() {
        needs::reference(version).or_ignore();
    }
    let start = format!("cargo run --bin {}", program.file_name().unwrap().display());
    let pages = std::fs::read_dir(project_root().join("docs")).unwrap();
    let text: String = pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap()).collect();
    let examples: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix(&start)?.split('#').next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let mut command = Command::new(program);
        command
            .args(example.split_whitespace().filter(|&word| word != "--"))
            .args(cuts)
            .arg("--lua")
            .arg(&lua);
        let output = command.output().unwrap();
        assert!(output.status.success() && !output.stdout.is_empty(), "{example}: {output:?}");
    }
}

#[test]
fn differ() {
    run_examples(env!("CARGO_BIN_EXE_differ"), &["--count", "1"]);
}

#[test]
fn growth() {
    run_examples(env!("CARGO_BIN_EXE_growth"), &["--count", "1", "--size", "100"]);
}

#[test]
fn bench() {
    needs::luajit().or_ignore();
    needs::libraries().or_ignore();
    // The first drivers of `programs` and `ffi` need these.
    needs::package("debian/texlive-luatex").or_ignore();
    needs::package("debian/lua-ljsyscall").or_ignore();
    run_examples(env!("CARGO_BIN_EXE_bench"), &["--runs", "1", "--first", "1"]);
}
