//! Shell commands.

use std::ffi::c_int;
use std::ptr;

use super::{Error, Result, c_string, platform};

/// How a command ended: the status that `wait` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(c_int);

impl Exit {
    /// From the status as the system packs it.
    pub fn from_raw(status: c_int) -> Self {
        Self(status)
    }

    pub(super) fn from_status(status: c_int) -> Result<Self> {
        if status == -1 { Err(Error::last()) } else { Ok(Self(status)) }
    }

    /// The status as the system packs it.
    pub fn raw(self) -> i32 {
        self.0
    }

    /// The signal that killed the command, if one did.
    pub fn signal(self) -> Option<i32> {
        platform::exit_signal(self.0)
    }

    /// The exit code of a command that no signal killed.
    pub fn code(self) -> i32 {
        platform::exit_code(self.0)
    }
}

/// Whether there is a shell to run commands.
pub fn has_shell() -> bool {
    // SAFETY: null is how `system` is asked this.
    unsafe { platform::system(ptr::null()) != 0 }
}

/// Runs a shell command and waits for it.
pub fn run(command: &[u8]) -> Result<Exit> {
    let command = c_string(command);
    // SAFETY: the argument is a C string.
    Exit::from_status(unsafe { platform::system(command.as_ptr()) })
}
