//! Signals, pipes and limits.

use crate::sandbox::Sandbox;

#[test]
fn ctrl_c_is_an_error_that_can_be_caught() {
    let code = "print(pcall(function() io.popen 'kill -INT $PPID' while true do end end) == false)";
    Sandbox::new().with_file("s.lua", code).check_first_lines("$lua s.lua", ["true"; 5]);
}

#[test]
fn a_second_ctrl_c_ends_the_process() {
    let code = "for _ = 1, 2 do pcall(function() io.popen 'kill -INT $PPID' while true do end end) end";
    assert_eq!(Sandbox::new().with_file("s.lua", code).run("lua s.lua; exit $?").code, 130);
}

/// The back-reference makes the search cubic, so it cannot end by itself.
#[test]
fn only_a_second_ctrl_c_ends_a_long_search() {
    let code = r#"
        local subject = ("a"):rep(100000)
        local signaller = io.popen 'sleep 1; kill -INT $PPID; sleep 1; echo >second; kill -INT $PPID'
        string.find(subject, "(a*)a-%1[^a]")"#;
    let outcome = Sandbox::new().with_file("s.lua", code).run("lua s.lua; echo $?; ls second");
    assert_eq!(outcome.stdout, "130\nsecond\n");
}

#[test]
fn a_closed_pipe_ends_the_process_quietly() {
    let outcome = Sandbox::new().run("(lua -e 'while true do print(1) end'; echo $? >&2) | head -n 1");
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("1\n", "141\n"));
}

#[test]
fn a_closed_standard_stream_stays_closed() {
    assert_eq!(Sandbox::new().output("lua -e 'print(io.read())' <&-"), "nil\tBad file descriptor\t9\n");
}

#[test]
fn open_files_are_flushed_at_exit() {
    Sandbox::new().check_first_lines(r#"$lua -e 'io.open("f", "w"):write "x" os.exit()'; cat f"#, ["x"; 5]);
}

#[test]
fn forgotten_files_are_closed_before_descriptors_run_out() {
    let script = r#"ulimit -n 256; $lua -e 'for _ = 1, 5000 do assert(io.open "/dev/null") end print "ok"'"#;
    Sandbox::new().check_first_lines(script, ["ok"; 5]);
}

#[test]
fn memory_comes_back_after_it_runs_out() {
    let code = "print(pcall(function() local list while true do list = {list} end end))
                print(#string.rep('x', 50e6))";
    let output = Sandbox::new().with_file("s.lua", code).output("ulimit -d 200000; lua s.lua");
    assert_eq!(output, "false\tnot enough memory\n50000000\n");
}

#[test]
fn a_small_native_stack_is_no_danger() {
    let code = r#"local function f() ("x"):gsub(".", f) end print(select(2, pcall(f)))"#;
    let output = Sandbox::new().with_file("s.lua", code).output("ulimit -s 128; lua s.lua");
    assert!(output.contains("stack overflow"), "{output}");
}

#[test]
fn output_is_flushed_after_an_error() {
    let script =
        r#"$lua -e 'f = io.open("f", "w") f:write "file" io.write "out " error()' 2>/dev/null | cat; cat f"#;
    Sandbox::new().check_first_lines(script, ["out file"; 5]);
}

#[test]
fn a_full_disk_fails_the_call_that_flushes() {
    let script = r#"$lua -e 'local f = io.open("/dev/full", "w") assert(f:write "x") print(f:close())'"#;
    Sandbox::new().check_first_lines(script, ["nil\tNo space left on device\t28"; 5]);
}

#[test]
fn a_closed_pipe_fails_the_write_when_its_signal_is_ignored() {
    let script = r#"trap '' PIPE; $lua -e 'while true do assert(io.write "x") end' | true"#;
    let stop = "lua: (command line):1: Broken pipe";
    Sandbox::new().check_first_lines(script, [stop; 5]);
}
