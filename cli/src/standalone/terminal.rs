//! A terminal, with editing and history.

use std::io;

use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};
use stdlib::sys::File;

use super::console;
use crate::platform;

const HISTORY_SIZE: usize = 10_000;

pub struct Terminal(Box<DefaultEditor>);

impl Terminal {
    pub fn open() -> Option<Self> {
        let config = Config::builder().max_history_size(HISTORY_SIZE).ok()?.build();
        DefaultEditor::with_config(config).ok().map(Box::new).map(Self)
    }

    pub fn remember(&mut self, statement: &[u8]) {
        // History in memory has no way to fail.
        let _ = self.0.add_history_entry(String::from_utf8_lossy(statement));
    }

    pub fn read_line(&mut self, prompt: &[u8]) -> Option<Vec<u8>> {
        // The editor clears the prompt's row. A row's worth of spaces wraps only if output is already on it, which
        // keeps output that lacks a final newline.
        let width = self.0.dimensions().map_or(0, |(columns, _)| columns.into());
        console::show(&File::stdout(), &[&b" ".repeat(width), b"\r"]);
        loop {
            match self.0.readline(&*String::from_utf8_lossy(prompt)) {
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
}
