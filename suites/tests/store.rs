//! Fetching an official suite, from a repository that the test makes.

#[macro_use]
extern crate moonphase_suites as suites;

use std::fs;
use std::path::Path;
use std::process::Command;

use compat_matrix::official::{Source, fetch};
use suites::harness::OrIgnore;
use suites::needs;
use tempfile::TempDir;

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

fn git(repository: &Path, arguments: &[&str]) -> String {
    let mut git = Command::new(needs::program("git").or_ignore());
    git.env_clear().args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
    let output = git.args(arguments).current_dir(repository).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Commits `text` as `testes/all.lua`, and gives that commit as a source.
fn commit(repository: &Path, text: &str) -> Source {
    fs::create_dir_all(repository.join("testes")).unwrap();
    fs::write(repository.join("testes/all.lua"), text).unwrap();
    fs::write(repository.join("testes/module.c"), "").unwrap();
    git(repository, &["init", "--initial-branch=main"]);
    git(repository, &["add", "."]);
    git(repository, &["commit", "--no-gpg-sign", "-m", text]);
    let commit = git(repository, &["rev-parse", "HEAD"]);
    Source { repository: repository.display().to_string(), commit, folder: "testes".into() }
}

#[test]
fn fetches_the_scripts_of_the_recorded_commit() {
    let [repository, store] = [(); 2].map(|()| TempDir::new().unwrap());
    let source = commit(repository.path(), "old");
    commit(repository.path(), "new");
    let suite = store.path().join("suites/5.4");
    fetch(&source, &suite).unwrap();
    assert_eq!(fs::read_to_string(suite.join("all.lua")).unwrap(), "old");
    assert_eq!(fs::read_dir(suite).unwrap().count(), 1);
}

#[test]
fn a_failed_fetch_leaves_nothing() {
    let [repository, store] = [(); 2].map(|()| TempDir::new().unwrap());
    let source = Source { commit: "1".repeat(40), ..commit(repository.path(), "only") };
    assert!(fetch(&source, &store.path().join("5.4")).is_err());
    assert_eq!(fs::read_dir(store.path()).unwrap().count(), 0);
}
