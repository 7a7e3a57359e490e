//! The options of each release, `arg` and `LUA_INIT`.

use crate::sandbox::Sandbox;

const OLD_USAGE: &str = "usage: lua [options] [script [args]].";

#[test]
fn each_release_refuses_what_it_does_not_know() {
    let sandbox = Sandbox::new();
    let unknown = "lua: unrecognized option '-W'";
    sandbox.check_first_lines("$lua -W -e 'print(1)'", [OLD_USAGE, unknown, unknown, "1", "1"]);
    sandbox.check_first_lines("$lua -E -e 'print(1)'", [OLD_USAGE, "1", "1", "1", "1"]);
    let missing = "lua: '-e' needs argument";
    sandbox.check_first_lines("$lua -e", [OLD_USAGE, missing, missing, missing, missing]);
    sandbox.check_first_lines("$lua -e --comment", ["", missing, missing, missing, missing]);
}

#[test]
fn usage_is_the_releases_text() {
    let outcome = Sandbox::new().run("lua5.3 -x");
    let expected = "\
lua5.3: unrecognized option '-x'
usage: lua5.3 [options] [script [args]]
Available options are:
  -e stat  execute string 'stat'
  -i       enter interactive mode after executing 'script'
  -l name  require library 'name' into global 'name'
  -v       show version information
  -E       ignore environment variables
  --       stop handling options
  -        stop handling options and execute stdin
";
    assert_eq!((&*outcome.stderr, outcome.code), (expected, 1));
}

#[test]
fn jit_options_are_accepted() {
    Sandbox::new().check_first_lines("$lua --no-jit --jit-eager -e 'print(1)'", ["1"; 5]);
}

#[test]
fn require_stores_the_module_as_each_release_does() {
    let sandbox = Sandbox::new().with_file("m-2.lua", "return 7");
    let expected = ["nil\tnil", "nil\t7", "nil\t7", "7\tnil", "7\tnil"];
    sandbox.check_first_lines(r#"$lua -l m-2 -e 'print(m, _G["m-2"])'"#, expected);
    assert_eq!(sandbox.output("lua5.4 -lg=m-2 -e 'print(g)'"), "7\n");
}

#[test]
fn arg_holds_the_whole_command_line() {
    let sandbox = Sandbox::new().with_file("s.lua", "print(arg[-2], arg[-1], arg[0], #arg, ...)");
    sandbox.check_first_lines("$lua -- s.lua a -b", ["lua\t--\ts.lua\t2\ta\t-b"; 5]);
    sandbox.check_first_lines("$lua -e 'print(arg and arg[1])'", ["nil", "nil", "-e", "-e", "-e"]);
    sandbox.check_first_lines("echo 'print(...)' | $lua -e 'arg = {1}' - a", ["a", "a", "1", "1", "1"]);
}

#[test]
fn arguments_are_bytes() {
    let sandbox = Sandbox::new().with_file("s.lua", "print((...):byte(1, -1))");
    assert_eq!(sandbox.output(r#"lua s.lua "$(printf '\377a')""#), "255\t97\n");
}

#[test]
fn init_runs_first() {
    let sandbox = Sandbox::new().with_file("init.lua", "x = 'file'");
    sandbox.check_first_lines("LUA_INIT=@init.lua $lua -e 'print(x)'", ["file"; 5]);
    let script = "LUA_INIT=x=0 LUA_INIT_5_1=x=1 LUA_INIT_5_2=x=2 LUA_INIT_5_5=x=5 $lua -e 'print(x)'";
    sandbox.check_first_lines(script, ["0", "2", "0", "0", "5"]);
    assert_eq!(sandbox.output("LUA_INIT=x=0 lua -E -e 'print(x)'"), "nil\n");
}

#[test]
fn warnings_start_where_the_option_stands() {
    assert_eq!(Sandbox::new().run(r#"lua -e 'warn "a"' -W -e 'warn "b"'"#).stderr, "Lua warning: b\n");
}
