//! A terminal that WASI gives no control of. It edits and echoes each line itself.

use stdlib::sys::File;

use super::console;

pub struct Terminal;

impl Terminal {
    pub fn open() -> Option<Self> {
        Some(Self)
    }

    pub fn remember(&mut self, _statement: &[u8]) {}

    pub fn read_line(&mut self, prompt: &[u8]) -> Option<Vec<u8>> {
        console::show(&File::stdout(), &[prompt]);
        console::read_line()
    }
}
