//! Each command gets a signal once its script is running.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use rustix::process::{Pid, Signal, kill_process};

use crate::Folder;

/// It holds the pipe open for as long as its process lives.
const SPIN: &str = "pipe = io.open('pipe', 'w') while true do end";

/// Runs `line` until its script has opened the pipe, and checks that `signal` ends both and leaves no scratch file.
#[track_caller]
fn check(folder: &Folder, line: &str, input: &str, signal: Signal) {
    mknodat(CWD, folder.path("pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    fs::create_dir(folder.path("scratch")).unwrap();
    let mut command = folder.command(line);
    command.env("TMPDIR", folder.path("scratch")).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();

    let mut pipe = File::open(folder.path("pipe")).unwrap();
    kill_process(Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()), "{line}");
    assert_eq!(pipe.read(&mut [0]).unwrap(), 0);
    assert_eq!(folder.path("scratch").read_dir().unwrap().count(), 0, "{line}");
}

#[test]
fn commands_that_run_scripts_end_with_them() {
    let script = format!("print(table.getn({{}})) {SPIN}");
    for line in [
        "moonphase compare a.lua",
        "moonphase migrate --from 5.1 --to 5.4 a.lua --run",
        "moonphase migrate --from 5.1 --to 5.4 --fix a.lua --run",
        "moonphase wow A --keep-libs --saved scratch",
    ] {
        for signal in [Signal::INT, Signal::TERM] {
            let files = [("a.lua", &*script), ("A/A.toc", "## SavedVariables: DB\nA.lua"), ("A/A.lua", SPIN)];
            let folder = Folder::with(&files);
            check(&folder, line, "", signal);
            assert_eq!(folder.read("a.lua"), script);
        }
    }
}

#[test]
fn commands_that_wait_for_a_file_end() {
    // The source is the pipe, so the roles are reversed: the command reads, and waits for more.
    for line in ["luac pipe", "moonphase build pipe -o app"] {
        let folder = Folder::with(&[]);
        mknodat(CWD, folder.path("pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
        let mut child = folder.command(line).spawn().unwrap();
        let _pipe = File::create(folder.path("pipe")).unwrap();
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()), "{line}");
        assert_eq!(folder.0.path().read_dir().unwrap().count(), 1, "{line}");
    }
}

#[test]
fn the_debugger_ends_with_its_program() {
    let requests = [
        r#""initialize","arguments":{"adapterID":"lua"}"#,
        r#""launch","arguments":{"program":"a.lua"}"#,
        r#""configurationDone""#,
    ];
    let frame = |(number, request)| {
        let body = format!(r#"{{"seq":{number},"type":"request","command":{request}}}"#);
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    };
    let input: String = (1..).zip(requests).map(frame).collect();
    check(&Folder::with(&[("a.lua", SPIN)]), "moonphase debug --dap", &input, Signal::INT);
}
