//! `lua --profile wow --taint`.

use crate::{Folder, Outcome};

fn script(name: &str) -> String {
    format!("{}/tests/wow/scripts/{name}.lua", env!("CARGO_MANIFEST_DIR"))
}

fn lua(folder: &Folder, arguments: &[&str]) -> Outcome {
    folder.run(env!("CARGO_BIN_EXE_lua"), &[&["--profile", "wow"], arguments].concat())
}

/// An argument of `-e` that runs the script.
fn prelude(name: &str) -> String {
    format!(" {}", std::fs::read_to_string(script(name)).unwrap())
}

#[track_caller]
fn check(options: &[&str], name: &str) {
    let start = ["--taint", "--jit-eager", "-e", &prelude("prelude")];
    let outcome = lua(&Folder::with(&[]), &[&start, options, &[&script(name)]].concat());
    assert_eq!((outcome.code, &*outcome.output, &*outcome.report), (0, "done\n", ""), "{name}");
}

#[track_caller]
fn check_with_engine(name: &str) {
    check(&["--keep-libs", "-e", &prelude("taint_prelude")], name);
}

#[test]
fn variables_and_functions() {
    check_with_engine("taint_variables");
}

#[test]
fn libraries_and_the_engine() {
    check_with_engine("taint_libraries");
}

#[test]
fn fields_follow_a_model() {
    check_with_engine("taint_fields");
}

#[test]
fn tracking_changes_no_result() {
    for name in ["libraries", "frozen", "errors"] {
        check(&[], name);
        check(&["-e", "forceinsecure()"], name);
    }
}

#[test]
fn the_report_says_where_once() {
    let main = "
        local game = debug.getregistry()['wow game']
        local function run(name, file) game.call_as(name, loadfile(file)) end
        run(nil, 'ui.lua')
        run('Tidy', 'tidy.lua')
        for _ = 1, 2 do securecall(ReadGlobal) securecall(ReadList) securecall(ReadLocal) end
        for _, read in ipairs(game.taints()) do print(read.addon, read.name, read.read_at, read.written_at) end
        print(game.errors()[1].taint)";
    let ui = "local count = 0
        List = {}
        function Count() count = count + 1 end
        function ReadGlobal() return Setting end
        function ReadList() return unpack(List) end
        function ReadLocal() return count end";
    let addon = "Setting = 1
        tinsert(List, 'entry')
        Count()
        error('last')";
    let folder = Folder::with(&[("main.lua", main), ("ui.lua", ui), ("tidy.lua", addon)]);
    let expected =
        "Tidy Setting ui.lua:4 tidy.lua:1\nTidy [1] ui.lua:5 tidy.lua:2\nTidy count ui.lua:6 nil\nTidy\n";
    assert_eq!(lua(&folder, &["--taint", "--keep-libs", "main.lua"]).output, expected);
}

#[test]
fn without_tracking_only_calls_decide() {
    let code = "
        local call_as = debug.getregistry()['wow game'].call_as
        print(issecure(), call_as(nil, issecure), call_as(nil, call_as, 'A', issecure))
        call_as(nil, function() securecall(forceinsecure) print(issecure()) forceinsecure() print(issecure()) end)
        Written = {}
        print(issecurevariable('Written'))";
    let output = lua(&Folder::with(&[]), &["--keep-libs", "-e", code]).output;
    assert_eq!(output, "false true false\ntrue\nfalse\ntrue nil\n");
}

#[test]
fn taint_is_counted_as_memory_and_freed() {
    let code = "
        collectgarbage('stop')
        forceinsecure()
        local t, none = {}
        for key = 0.5, 50000 do t[key] = none end
        print(collectgarbage('count') > 1500)
        collectgarbage()
        print(collectgarbage('count') < 1500)";
    assert_eq!(lua(&Folder::with(&[]), &["--taint", "-e", code]).output, "true\ntrue\n");
}

#[test]
fn the_option_needs_the_profile() {
    Folder::with(&[])
        .run(env!("CARGO_BIN_EXE_lua"), &["--taint", "-e", ""])
        .reports(1, &["need '--profile wow'"]);
}
