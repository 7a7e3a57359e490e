//! Input and output of the command itself. It goes through C's streams, to stay in order with a script's.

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

/// The next line of standard input without its newline, or `None` at its end.
pub fn read_line() -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let stdin = File::stdin();
    let stream = stdin.lock()?;
    stream.clear_error();
    stream.read_line(&mut line, usize::MAX).ok().filter(|()| !line.is_empty())?;
    line.pop_if(|last| *last == b'\n');
    Some(line)
}
