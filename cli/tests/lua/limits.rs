//! `--sandbox`, and the options that set limits.

use crate::sandbox::{Sandbox, VERSIONS};

#[track_caller]
fn check_stop(sandbox: &Sandbox, arguments: &str, stdout: &str, last_line: &str) {
    for version in VERSIONS {
        let outcome = sandbox.run(&format!("lua --version-target {version} {arguments}"));
        let seen = (outcome.code, &*outcome.stdout, outcome.stderr.lines().last());
        assert_eq!(seen, (1, stdout, Some(last_line)), "{version} {arguments}: {}", outcome.stderr);
    }
}

#[test]
fn each_limit_is_named_and_output_is_kept() {
    let sandbox = Sandbox::new()
        .with_file("spin.lua", "io.write('before') while true do pcall(function() while true do end end) end")
        .with_file(
            "hoard.lua",
            "io.write('before') local t = {} coroutine.wrap(function() while true do t = { t } end end)()",
        );
    let instructions = "lua: instruction limit exceeded (--max-instructions 1e5)";
    check_stop(&sandbox, "--max-instructions 1e5 spin.lua", "before", instructions);
    check_stop(&sandbox, "--max-instructions=1e5 < spin.lua", "before", instructions);
    check_stop(&sandbox, "--timeout=0.3 spin.lua", "before", "lua: time limit exceeded (--timeout 0.3)");
    check_stop(
        &sandbox,
        "--max-memory 4M hoard.lua",
        "before",
        "lua: memory limit exceeded (--max-memory 4M)",
    );
    check_stop(&sandbox, "--max-memory 1k hoard.lua", "", "lua: memory limit exceeded (--max-memory 1k)");
}

#[test]
fn limits_hold_at_the_prompt_in_finalizers_and_while_waiting() {
    let closing = "local function spin() while true do end end
        kept = newproxy and newproxy(true) or setmetatable({}, { __gc = spin }) getmetatable(kept).__gc = spin";
    let sandbox = Sandbox::new()
        .with_file("closing.lua", closing)
        .with_file("typed", "while true do end\nos.exit(0)\n");
    let instructions = "lua: instruction limit exceeded (--max-instructions 9999)";
    check_stop(&sandbox, "--max-instructions 9999 closing.lua", "", instructions);
    check_stop(&sandbox, "--max-instructions 9999 -i < typed > /dev/null", "", instructions);
    sandbox.output("mkfifo silent");
    check_stop(
        &sandbox,
        "--timeout 0.2 -e 'io.write(1) io.read()' <> silent",
        "1",
        "lua: time limit exceeded (--timeout 0.2)",
    );
}

#[test]
fn a_script_within_its_limits_succeeds() {
    let script =
        "lua --sandbox --max-memory 1.5MiB --max-instructions 1000 --timeout 60 -e 'print(#(\"x\"):rep(99))'";
    assert_eq!(Sandbox::new().output(script), "99\n");
}

#[test]
fn a_bad_value_is_refused() {
    let sandbox = Sandbox::new();
    check_stop(
        &sandbox,
        "--max-memory lots -e ''",
        "",
        "lua: '--max-memory' needs a size, such as 64M, not 'lots'",
    );
    check_stop(
        &sandbox,
        "--max-instructions 1.5 -e ''",
        "",
        "lua: '--max-instructions' needs a positive whole number, not '1.5'",
    );
    check_stop(
        &sandbox,
        "--timeout -1 -e ''",
        "",
        "lua: '--timeout' needs a positive number of seconds, not '-1'",
    );
}

#[test]
fn the_sandbox_reads_nothing_but_its_script() {
    let sandbox = Sandbox::new().with_file("module.lua", "return 1");
    let probe =
        "LUA_INIT='x = 1' $lua --sandbox -e 'print(x, io, os.getenv, dofile, (pcall(require, \"module\")))'";
    sandbox.check_first_lines(probe, ["nil\tnil\tnil\tnil\tfalse"; 5]);
    let binary = "$lua -e 'io.write(string.dump(function() end))' > chunk; $lua --sandbox chunk";
    sandbox.check_first_lines(binary, ["lua: attempt to load a binary chunk (mode is 't')"; 5]);
}
