//! What the command does only on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use crate::sandbox::Sandbox;

struct Terminal {
    screen: File,
    child: Child,
}

impl Terminal {
    fn start(sandbox: &Sandbox, script: &str) -> Self {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::grantpt(&screen).unwrap();
        pty::unlockpt(&screen).unwrap();
        let name = pty::ptsname(&screen, []).unwrap();
        let device =
            rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
        let stream = || device.try_clone().unwrap();
        let mut command = sandbox.command(script);
        let child =
            command.env("TERM", "xterm").stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap();
        Self { screen: screen.into(), child }
    }

    /// Reads up to the end of `text`.
    #[track_caller]
    fn expect(&mut self, text: &str) {
        let (mut seen, mut byte) = (Vec::new(), [0]);
        while !seen.ends_with(text.as_bytes()) {
            let ended = self.screen.read_exact(&mut byte).is_err();
            assert!(!ended, "no {text:?} in {:?}", String::from_utf8_lossy(&seen));
            seen.push(byte[0]);
        }
    }

    fn answer_prompt(&mut self, keys: &str) {
        self.expect("> ");
        self.screen.write_all(keys.as_bytes()).unwrap();
    }

    fn exit_code(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

#[test]
fn the_prompt_has_editing_and_history() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "lua");
    terminal.expect("PUC-Rio");
    terminal.answer_prompt("6 * 7\r");
    terminal.expect("42\r\n");
    let (up, start_of_line, end_of_input) = ("\x1b[A", "\x01", "\x04");
    terminal.answer_prompt(&format!("{up}{start_of_line}1\r"));
    terminal.expect("112\r\n");
    terminal.answer_prompt(end_of_input);
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn a_syntax_error_names_the_versions_that_accept_the_script() {
    let sandbox = Sandbox::new().with_file("s.lua", "#!/usr/bin/lua\nlocal x <const> = 1");
    let mut terminal = Terminal::start(&sandbox, "lua5.1 s.lua");
    terminal.expect("s.lua:2: unexpected symbol near '<'");
    terminal.expect("valid in 5.4 and 5.5: try --version-target 5.4");
    assert_eq!(terminal.exit_code(), Some(1));
}
