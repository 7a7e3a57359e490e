//! What the check finds without a run, and how it reports it.

use std::process::Command;

use serde_json::{Value, json};

use crate::{Project, announced, findings};

#[track_caller]
pub fn check(from: &str, to: &str, source: &str) {
    let report = Project::new(from, to).with("a.lua", source).report("a.lua");
    assert_eq!((findings(&report), &report["errors"]), (announced(source), &json!([])));
}

#[test]
fn guards_are_understood() {
    let source = r#"
        local unpack = table.unpack or unpack
        local compile = _VERSION == "Lua 5.1" and loadstring or load
        local is_old = tonumber(_VERSION:match("%d%.%d")) < 5.2
        if is_old then setfenv(1, {}) else print(getfenv(1)) end --! removed-name
        if _VERSION:sub(-1) == "1" or jit then print(table.getn({})) end
        if _VERSION >= "Lua 5.2" then print(rawlen({})) else print(math.mod(1, 2)) end
        if type(setfenv) == "function" and rawget(_G, "getfenv") then getfenv(setfenv(compile(""), {})) end
        if newproxy ~= nil then newproxy() end
        local maxn = table.maxn
        if not maxn then maxn = function() end end
        if not table.foreach then function table.foreach() end end
        table.foreach(unpack({}), maxn({}))
        if require("platform").is51 then gcinfo() end
        if os.getenv("X") then gcinfo() end --! removed-name
        if not module then return end
        module("rest")
    "#;
    check("5.1", "5.4", source);
}

#[test]
fn names_are_followed_through_scopes_and_aliases() {
    let source = r#"
        local fmt, t, never_used = string.format, table, table.setn
        local getn = t.getn --! removed-name
        print(getn({})) --! removed-name
        print(fmt("%d", 1.5)) --! fractional-argument
        print(_G["loadstring"], require("math").mod) --! removed-name
        do local unpack, string = print, {} unpack(string.gfind) end
        local function apply(setfenv) return setfenv() end
        loadstring("return unpack({})") --! removed-name loaded-code
    "#;
    check("5.1", "5.4", source);
}

#[test]
fn kinds_of_number_are_inferred() {
    let source = r#"
        local size, x = 2 ^ 10, ...
        print("size " .. size) --! number-text
        for i = 1, 3 do print(i, i * 2, #x, math.floor(x / 2), x / 2) end
        for i = 1, 3 do print(i * 1.0) end --! number-text
        local n = 4
        n = n / 2
        print(n) --! number-text
        if x then n = 1 end
        print(n)
    "#;
    check("5.1", "5.3", source);
}

#[test]
fn the_compiler_has_the_last_word() {
    check("5.3", "5.4", "::a:: do\n::a:: end --! compile-error");
    check("5.2", "5.1", "\u{FEFF}print(1) --! compile-error");
}

#[test]
fn comments_silence_findings() {
    let source = r#"-- moonphase: ignore-file string-escape
        unpack({}) -- moonphase: ignore
        -- moonphase: ignore format, removed-name (the host has it)
        unpack("\.")
        unpack({}) -- moonphase: ignore format --! removed-name
        unpack("-- moonphase: ignore") --! removed-name
    "#;
    check("5.1", "5.4", source);
}

#[test]
fn another_file_may_supply_a_name() {
    let project = Project::new("5.1", "5.4")
        .with("a.lua", "unpack({})")
        .with("b.lua", "unpack = unpack or table.unpack");
    assert_eq!(project.migrate(".").status.code(), Some(0));
    assert_eq!(project.report("--possible .")["findings"][0]["certainty"], "possible");
}

#[test]
fn strict_builds_lack_the_compatibility_options() {
    let project = Project::new("5.3", "5.4").with("a.lua", "return math.pow(2, 0.5)");
    assert_eq!(
        [".", "--strict ."].map(|arguments| project.migrate(arguments).status.code()),
        [Some(0), Some(1)]
    );
}

#[test]
fn the_report_has_three_forms() {
    let project = Project::new("5.1", "5.4").with("my lib/a.lua", "local x\n\tx = 'é\x1B', unpack(x)\n");
    let text = "my lib/a.lua:2:12: removed-name (certain, fixable)
    x = 'é ', unpack(x)
              ^^^^^^
    5.1 has `unpack`
    5.4 does not, so it is nil

From 5.1 to 5.4: 1 finding in 1 file (2 lines); --fix can fix 1.
";
    assert_eq!(String::from_utf8(project.migrate(".").stdout).unwrap(), text);
    let finding = &project.report(".")["findings"][0];
    assert_eq!(
        [&finding["file"], &finding["end_column"], &finding["old"]],
        [&json!("my lib/a.lua"), &json!(18), &json!("has `unpack`")]
    );
    let sarif: Value = serde_json::from_slice(&project.migrate("--format sarif .").stdout).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        [&run["tool"]["driver"]["rules"][0]["id"], &result["ruleId"], &result["level"]],
        ["removed-name", "removed-name", "error"]
    );
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20lib/a.lua");
}

#[test]
fn rules_are_explained() {
    let explain = |arguments: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_moonphase")).arg("explain").args(arguments).output().unwrap()
    };
    assert!(String::from_utf8(explain(&["empty-match"]).stdout).unwrap().contains("5.1-5.2 yes; 5.3-5.5 no"));
    assert!(String::from_utf8(explain(&[]).stdout).unwrap().contains("\nremoved-name "));
    assert_eq!(explain(&["nonsense"]).status.code(), Some(2));
}
