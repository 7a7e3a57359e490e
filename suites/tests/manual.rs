//! The manual's examples of `differ` and `bench`, cut down to seconds, on the `lua` of this build.

use std::path::Path;
use std::process::Command;

use moonphase_suites::project_root;

/// Runs each example of `program` with `cuts` after its own arguments.
fn run_examples(program: &str, cuts: &[&str]) {
    let (program, lua) = (Path::new(program), Path::new(program).with_file_name("lua"));
    let has_needs = lua.exists() && compat_matrix::reference::interpreter("5.5".parse().unwrap()).is_ok();
    if !has_needs && std::env::var_os("CI").is_none() {
        return eprintln!("skipped: it needs lua and the references");
    }
    let start = format!("cargo run --bin {}", program.file_name().unwrap().display());
    let pages = ["docs/testing.md", "docs/performance.md"];
    let text = pages.map(|page| std::fs::read_to_string(project_root().join(page)).unwrap()).concat();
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
fn bench() {
    run_examples(env!("CARGO_BIN_EXE_bench"), &["--runs", "1", "--first", "1"]);
}
