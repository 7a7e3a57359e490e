//! The lines typed at the prompt.

use std::io::{self, IsTerminal};

use stdlib::sys::File;

use super::console;
use super::terminal::Terminal;

pub enum Editor {
    /// A terminal, with editing and history.
    Terminal(Terminal),
    /// Anything else. Each line is echoed after its prompt, so that the output reads as a session.
    Stream,
}

impl Editor {
    pub fn new() -> Self {
        let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        is_terminal.then(Terminal::open).flatten().map_or(Self::Stream, Self::Terminal)
    }

    /// The next line without its newline, or `None` at the end of the input.
    pub fn read_line(&mut self, prompt: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Terminal(terminal) => terminal.read_line(prompt),
            Self::Stream => echo_line(prompt),
        }
    }

    /// Adds a statement to the history.
    pub fn remember(&mut self, statement: &[u8]) {
        if let Self::Terminal(terminal) = self {
            terminal.remember(statement);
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

fn echo_line(prompt: &[u8]) -> Option<Vec<u8>> {
    console::show(&File::stdout(), &[prompt]);
    let line = console::read_line()?;
    console::show(&File::stdout(), &[&line, b"\n"]);
    Some(line)
}
