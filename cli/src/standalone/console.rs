//! Output of the command itself. It goes through C's streams, to stay in order with a script's.

use crate::target;
use semantics::Rules;
use stdlib::sys::{File, until_nul};

/// Writes and flushes. A failure has nowhere to be reported.
pub fn show(file: &File, pieces: &[&[u8]]) {
    let _ = file.write_all(&[&pieces.concat()]).and_then(|()| file.flush());
}

/// Writes a line to standard error, after the name of the program if one is given.
pub fn complain(program: Option<&[u8]>, message: &[u8]) {
    match program {
        Some(program) => show(&File::stderr(), &[program, b": ", until_nul(message), b"\n"]),
        None => show(&File::stderr(), &[until_nul(message), b"\n"]),
    }
}

/// Writes the `-v` line.
pub fn show_version(rules: &Rules) {
    let file = if rules.command.version_on_stderr { File::stderr() } else { File::stdout() };
    show(&file, &[target::version_line(rules.version).as_bytes(), b"\n"]);
}
