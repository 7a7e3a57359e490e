//! WASI, where no process can be started. `unix.rs` says what each name means.

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use crate::process::Limits;

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "WASI cannot run other programs")
}

pub fn link(_original: &Path, _name: &Path) -> io::Result<()> {
    Err(unsupported())
}

pub fn confined(program: &Path, _: Limits) -> Command {
    Command::new(program)
}

pub enum Family {}

impl Family {
    pub fn of(_leader: &Child, _: Limits) -> io::Result<Family> {
        Err(unsupported())
    }

    pub fn kill(self) {}
}

pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

pub fn as_written(text: Vec<u8>) -> Vec<u8> {
    text
}
