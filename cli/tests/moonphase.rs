//! The command `moonphase`, as a user runs it.

#[macro_use]
extern crate suites;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use suites::harness::OrIgnore;
use suites::needs;
use tempfile::TempDir;

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

/// The exit status, output and errors of `moonphase` run in `folder`, which is also its store of suites.
fn moonphase(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonphase"));
    let output = command.args(arguments).current_dir(folder).env("LUA_SUITES", folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
}

#[test]
fn compare_shows_where_versions_part() {
    let (status, output, _) = moonphase(Path::new("."), &["compare", "-e", "print('same') print(4 / 2)"]);
    assert_eq!(status, 1);
    assert!(output.starts_with("output\n          | same\n  5.1-5.2 | 2\n  5.3-5.5 | 2.0\n"), "{output}");
}

#[test]
fn compare_runs_a_file_with_its_arguments_once_on_each_version() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("log.lua"), "io.open('log', 'a'):write(_VERSION, ...)").unwrap();
    let (status, output, _) =
        moonphase(folder.path(), &["compare", "--versions", "5.1,5.4", "log.lua", "-x"]);
    assert!(status == 0 && output.ends_with("The same on 5.1 5.4.\n"), "{output}");
    assert_eq!(fs::read_to_string(folder.path().join("log")).unwrap(), "Lua 5.1-xLua 5.4-x");
}

#[test]
fn compare_takes_both_builds_of_luajit() {
    let code = "print(#{ nil, 0 }, table.pack ~= nil)";
    let arguments = ["compare", "--strict", "--versions=luajit-5.2,5.1,luajit", "-e", code];
    let (status, output, _) = moonphase(Path::new("."), &arguments);
    let lines = "output\n  5.1 luajit | 2\tfalse\n  luajit-5.2 | 2\ttrue\n";
    assert!(status == 1 && output.starts_with(lines), "{output}");
    assert!(output.ends_with("2 behaviours: 5.1 luajit, luajit-5.2.\n"), "{output}");
}

#[test]
fn compare_stops_a_version_that_never_ends() {
    let arguments = ["compare", "--versions=5.2,5.3", "--timeout=1", "-e", "while math.type do end"];
    let (_, output, _) = moonphase(Path::new("."), &arguments);
    assert!(output.contains("5.3 | timed out\n"), "{output}");
}

#[test]
fn trouble_has_its_own_status() {
    let folder = TempDir::new().unwrap();
    for (arguments, complaint) in [
        (&["compare", "missing.lua"][..], "missing.lua is not a file"),
        (&["compare", "--versions=5.0", "-e", ""], "not a version"),
        (&["matrix"], "holds no official suite"),
        (&["matrix", "--interpreter", "./missing"], "cannot find the interpreter"),
    ] {
        let (status, _, errors) = moonphase(folder.path(), arguments);
        assert!(status == 2 && errors.contains(complaint), "{arguments:?}: {errors}");
    }
}

#[test]
fn matrix_scores_another_interpreter_beside_the_targets() {
    let folder = TempDir::new().unwrap();
    let strict = format!("{} --strict --version-target 5.4", env!("CARGO_BIN_EXE_lua"));
    let arguments =
        ["matrix", "--only=differences,functions", "--interpreter", &strict, "--json=-", "--html=page"];
    let (status, output, errors) = moonphase(folder.path(), &arguments);
    assert_eq!(status, 0, "{errors}");

    let matrix: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(named(&matrix["columns"], &strict)["version"], "5.4");
    let results = &named(&matrix["differences"], "math-pow")["results"];
    assert_eq!(results[3], json!({ "text": "256.0" }));
    assert_eq!(results[7]["reference"], "256.0");
    let availability = json!({
        "5.1": "yes", "5.2": "yes", "5.3": "compat", "5.4": "compat", "5.5": "no", "luajit": "yes", "luajit-5.2": "yes",
    });
    assert_eq!(named(&matrix["functions"], "math.pow")["availability"], availability);

    // Results such as `<eof>` must not reach the page as markup.
    let page = fs::read_to_string(folder.path().join("page")).unwrap();
    assert!(page.contains("\\u003ceof>") && !page.contains("<eof>"));
}

#[test]
fn bash_completes_commands_and_their_options() {
    let (_, script, _) = moonphase(Path::new("."), &["completions", "bash"]);
    let ask = "COMP_WORDS=(moonphase build --st) COMP_CWORD=2; _moonphase moonphase --st build; echo ${COMPREPLY[@]}";
    let output =
        Command::new(needs::program("bash").or_ignore()).arg("-c").arg(script + ask).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--strict --strip\n");
}
