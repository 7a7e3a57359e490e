//! Uncaught errors and exit codes.

use crate::sandbox::Sandbox;

#[test]
fn an_error_has_a_traceback() {
    let outcome = Sandbox::new().with_file("s.lua", "error 'boom'").run("lua s.lua");
    let expected = "\
lua: s.lua:1: boom
stack traceback:
\t[C]: in function 'error'
\ts.lua:1: in main chunk
\t[C]: in ?
";
    assert_eq!((&*outcome.stderr, outcome.code), (expected, 1));
}

#[test]
fn error_objects_are_described_as_each_release_does() {
    let sandbox = Sandbox::new();
    let (opaque, table) = ("lua: (error object is not a string)", "lua: (error object is a table value)");
    sandbox.check_first_lines("$lua -e 'error {}'", [opaque, "lua: (no error message)", table, table, table]);
    let nil = "lua: (error object is a nil value)";
    sandbox.check_first_lines("$lua -e 'error()'", ["", "", nil, nil, nil]);
    let script = r#"$lua -e 'error(setmetatable({}, {__tostring = function() return "x" end}))'"#;
    sandbox.check_first_lines(script, [opaque, "lua: x", "lua: x", "lua: x", "lua: x"]);
}

#[test]
fn exit_codes() {
    let sandbox = Sandbox::new();
    for (script, code) in [
        ("lua -e 'os.exit(7)'", 7),
        ("lua -e 'os.exit(false)'", 1),
        ("lua missing.lua", 1),
        ("echo 'error()' | lua -", 1),
        ("echo 'error()' | lua", 0),
    ] {
        assert_eq!(sandbox.run(script).code, code, "{script}");
    }
}

#[test]
fn finalizers_run_unless_exit_skips_them() {
    let sandbox =
        Sandbox::new().with_file("m.lua", "return setmetatable({}, {__gc = function() print 'gc' end})");
    for (code, output) in
        [("", "gc\n"), ("error()", "gc\n"), ("os.exit(0, true)", "gc\n"), ("os.exit(0)", "")]
    {
        assert_eq!(sandbox.run(&format!("lua -lm -e '{code}'")).stdout, output, "{code}");
    }
}

#[test]
fn there_is_no_hint_off_a_terminal() {
    let outcome = Sandbox::new().run("lua5.1 -e 'x = 1 // 2'");
    assert_eq!(outcome.stderr, "lua5.1: (command line):1: unexpected symbol near '/'\n");
}
