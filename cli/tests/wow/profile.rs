//! `lua --profile wow`. Each script in `scripts/` checks itself.

use crate::{Folder, Outcome};

fn lua(arguments: &[&str]) -> Outcome {
    Folder::with(&[]).run(env!("CARGO_BIN_EXE_lua"), &[&["--profile", "wow"], arguments].concat())
}

fn check(name: &str) {
    let script = |name| format!("{}/tests/wow/scripts/{name}.lua", env!("CARGO_MANIFEST_DIR"));
    let prelude = std::fs::read_to_string(script("prelude")).unwrap();
    for mode in ["--no-jit", "--jit-eager"] {
        let outcome = lua(&[mode, "-e", &format!(" {prelude}"), &script(name)]);
        assert_eq!((outcome.code, &*outcome.output, &*outcome.report), (0, "done\n", ""), "{mode}");
    }
}

#[test]
fn language_and_libraries() {
    check("libraries");
}

#[test]
fn frozen_tables() {
    check("frozen");
}

#[test]
fn errors_and_secure_calls() {
    check("errors");
}

#[test]
fn frames_events_and_timers() {
    check("frames");
}

#[test]
fn options_keep_what_the_game_lacks() {
    let code = "print(io and 1, require and 1, string.dump and 1, pcall(format, '%d', 2^40))";
    assert!(lua(&["-e", code]).output.starts_with("nil nil nil false integer overflow"));
    assert_eq!(lua(&["--keep-libs", "--wide-integers", "-e", code]).output, "1 1 1 true 1099511627776\n");
    lua(&["--version-target", "5.4", "-e", ""]).reports(1, &["its own kind of Lua 5.1"]);
}

#[test]
fn an_error_reaches_the_handler() {
    lua(&["-e", "securecall(error, 'caught') print('on')"]).reports(0, &["Lua error: caught"]);
    let outcome = lua(&["-e", "seterrorhandler(print) error({})"]);
    outcome.reports(1, &["UNKNOWN ERROR", "stack traceback"]);
    assert_eq!(outcome.output, "UNKNOWN ERROR\n");
}

#[test]
fn no_secure_call_swallows_a_limit() {
    let code = "while true do securecall(function() while true do end end) end";
    lua(&["--sandbox", "--max-instructions", "1000000", "-e", code]).reports(1, &["--max-instructions"]);
}
