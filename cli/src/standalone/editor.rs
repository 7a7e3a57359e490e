//! The lines typed at the prompt.

use std::io::{self, IsTerminal};

use crate::platform;
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};
use stdlib::sys::File;

use super::console;

const HISTORY_SIZE: usize = 10_000;

pub enum Editor {
    /// A terminal, with editing and history.
    Terminal(Box<DefaultEditor>),
    /// Anything else. Each line is echoed after its prompt, so that the output reads as a session.
    Stream,
}

impl Editor {
    pub fn new() -> Self {
        let terminal =
            || DefaultEditor::with_config(Config::builder().max_history_size(HISTORY_SIZE)?.build());
        match (io::stdin().is_terminal() && io::stdout().is_terminal()).then(terminal) {
            Some(Ok(editor)) => Self::Terminal(Box::new(editor)),
            _ => Self::Stream,
        }
    }

    /// The next line without its newline, or `None` at the end of the input.
    pub fn read_line(&mut self, prompt: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Terminal(editor) => edit_line(editor, prompt),
            Self::Stream => echo_line(prompt),
        }
    }

    /// Adds a statement to the history.
    pub fn remember(&mut self, statement: &[u8]) {
        if let Self::Terminal(editor) = self {
            // History in memory has no way to fail.
            let _ = editor.add_history_entry(String::from_utf8_lossy(statement));
        }
    }

    /// What to write after the last prompt, to end its line.
    pub fn farewell(&self) -> &'static [u8] {
        match self {
            Self::Terminal(_) => b"",
            Self::Stream => b"\n",
        }
    }
}

fn edit_line(editor: &mut DefaultEditor, prompt: &[u8]) -> Option<Vec<u8>> {
    // The editor clears the prompt's row. A row's worth of spaces wraps only if output is already on it, which
    // keeps output that lacks a final newline.
    let width = editor.dimensions().map_or(0, |(columns, _)| columns.into());
    console::show(&File::stdout(), &[&b" ".repeat(width), b"\r"]);
    loop {
        match editor.readline(&*String::from_utf8_lossy(prompt)) {
            Ok(line) => return Some(line.into_bytes()),
            Err(ReadlineError::Interrupted) => platform::die_of_interrupt(),
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                console::complain(
                    None,
                    b"the line is not UTF-8: write other bytes as escapes, such as \\233",
                );
            }
            Err(_) => return None,
        }
    }
}

fn echo_line(prompt: &[u8]) -> Option<Vec<u8>> {
    console::show(&File::stdout(), &[prompt]);
    let mut line = Vec::new();
    let stdin = File::stdin();
    let stream = stdin.lock()?;
    stream.clear_error();
    stream.read_line(&mut line, usize::MAX).ok().filter(|()| !line.is_empty())?;
    line.pop_if(|last| *last == b'\n');
    console::show(&File::stdout(), &[&line, b"\n"]);
    Some(line)
}
