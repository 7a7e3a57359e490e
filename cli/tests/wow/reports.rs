//! What a session gives to continuous integration.

use super::Folder;

fn addon(code: &str) -> Folder {
    Folder::with(&[("A/A.toc", "main.lua"), ("A/main.lua", code)])
}

#[test]
fn a_timeout_says_where_the_code_was() {
    addon("\nwhile true do end").wow("A --timeout 0.5").reports(1, &["main.lua:2:"]);
}

#[test]
fn a_baseline_accepts_only_the_errors_that_it_lists() {
    let folder = addon("error('old')");
    folder.wow("A --baseline known.json --write-baseline").reports(0, &["the baseline accepts: 1"]);
    folder.write("A/main.lua", "C_Timer.After(1, function() error('new') end)\n\nerror('old')");
    folder.wow("A --baseline known.json").reports(1, &["Errors in A (1)", "new", "the baseline accepts: 1"]);
    folder.wow("A --baseline A/main.lua --write-baseline").reports(2, &["main.lua"]);
}

#[test]
fn tests_of_a_script_are_in_each_form_of_the_report() {
    let folder = addon("Sizes = { 1, 2 }");
    folder.write(
        "tests.lua",
        "Moonphase.Test('same', function() Moonphase.AssertEqual(Sizes, { 1, 2 }) end)
         Moonphase.Test('<other>', function() Moonphase.AssertEqual(Sizes, { 1, 3 }) end)",
    );
    let outcome = folder.wow("A --script tests.lua --json report.json --junit report.xml");
    outcome.reports(1, &["tests.lua:2: expected 3, got 2 at [2]", "1 of 2 tests pass"]);
    let json: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(json["tests"][1]["name"], "<other>");
    assert!(folder.read("report.xml").contains("&lt;other"));
}
