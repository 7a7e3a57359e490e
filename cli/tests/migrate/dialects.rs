//! `wow` and `luajit`, as the source or the target.

use crate::Project;
use crate::check::check;

#[test]
fn from_the_game() {
    let source = r#"
        local frame = CreateFrame("Frame") --! removed-name
        print(bit.band(1, 3)) --! removed-name
        print(string.trim(" a ")) --! removed-name
        print(("%2$s %1$s"):format("a", "b")) --! format
        local wipe = wipe or function() end
        print(string.len("a"), wipe({}))"#;
    check("wow", "5.1", source);
}

#[test]
fn to_the_game() {
    let source = r#"
        local json = require("json") --! removed-name
        print(os.time()) --! removed-name
        print(("%d"):format(2^40)) --! format
        if io then io.write(json) end"#;
    check("5.1", "wow", source);
}

#[test]
fn from_luajit() {
    let source = r#"
        local ffi = require "ffi" --! removed-name
        local has_new, new = pcall(require, "table.new")
        print(bit.band(1, 3)) --! removed-name
        local goto = jit and jit.version --! reserved-word
        for _ = 1, 2 do goto continue ::continue:: end"#;
    check("luajit", "5.2", source);
    check("luajit", "5.4", "print(1)\nprint(1LL) --! compile-error");
}

#[test]
fn to_luajit() {
    let source = r#"
        print(7 // 2) --! integer-operator
        print(utf8.char(65)) --! removed-name
        print(table.unpack(table.pack(rawlen({}))))
        for _ = 1, 2 do goto continue ::continue:: end"#;
    check("5.3", "luajit-5.2", source);
    check("5.3", "luajit", "print(table.pack()) --! removed-name");
}

#[test]
fn fixes_are_proved_on_a_dialect() {
    let source = "local n <const> = 7\nfor i = 1, 2 do\n  if i == 1 then goto skip end\n  print(n // i)\n  ::skip::\nend\n";
    for to in ["luajit", "wow"] {
        let project = Project::new("5.4", to).with("a.lua", source);
        let output = project.migrate("a.lua --fix --run a.lua");
        assert!(output.status.success(), "{output:?}");
        assert_eq!(project.text("a.lua").contains("goto"), to == "luajit");
    }
}

#[test]
fn a_dialect_is_traced() {
    for (from, half) in [("luajit", "require('ffi').sizeof('int') / 2"), ("wow", "strlen('four') / 2")] {
        let project = Project::new(from, "5.4").with("a.lua", format!("local n = {half}\nprint('n' .. n)"));
        let found = crate::findings(&project.report("a.lua --run a.lua"));
        assert!(found.contains(&(2, "number-text".into())), "{from}: {found:?}");
    }
}

#[test]
fn no_fix_needs_require_in_the_game() {
    let project = Project::new("5.3", "wow").with("a.lua", "local n = tonumber('7')\nprint(n & 3)\n");
    assert_eq!(
        (project.says("a.lua --fix --helper old.lua --run a.lua").0, project.names()),
        (0, vec!["a.lua".into()])
    );
}

#[test]
fn a_function_with_two_names_is_reported_once() {
    let project = Project::new("wow", "5.1").with("a.lua", "print(strsplit(',', 'a,b'))");
    assert_eq!(project.report("a.lua --run a.lua")["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn a_stock_luajit_gets_what_only_its_other_build_has() {
    let source = "print(table.unpack(table.pack(1, 2)))\nprint(#setmetatable({}, { __len = function() return 4 end }))\n";
    let project = Project::new("5.4", "luajit-5.2").with("main.lua", source);
    assert_eq!(project.report(". --fix --run main.lua")["changed"], serde_json::json!([]));
    Project::new("5.4", "luajit").with("main.lua", source).moves(". --run main.lua");
}

#[test]
fn luajit_finds_other_borders() {
    let source = "local function forward(...) local args = { ... }; return unpack(args) end
        print(forward('key', nil, 'pem'))
        print(#{ nil, 0 })";
    for how in ["--run main.lua", "--possible"] {
        Project::new("5.1", "luajit").with("main.lua", source).moves(&format!(". {how}"));
    }
}
