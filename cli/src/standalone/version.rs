//! Choosing the version to run as.

use std::io::{self, IsTerminal};

use crate::target::{self, UnknownVersion};
use frontends::ScriptStart;
use semantics::{LuaVersion, Rules};
use stdlib::sys::{self, File};

use super::options::{Action, CommandLine, Script};

/// Takes the first of: the option, the program's name, a precompiled script's header, the environment.
pub fn choose(line: &CommandLine) -> Result<LuaVersion, UnknownVersion> {
    if let Some(value) = line.target {
        return target::from_option(value);
    }
    if let Some(version) = target::from_program_name(line.program()).or_else(|| of_script(line)) {
        return Ok(version);
    }
    if line.asks_for(Action::IgnoreEnvironment) {
        return Ok(LuaVersion::default());
    }
    Ok(target::from_environment()?.unwrap_or_default())
}

fn of_script(line: &CommandLine) -> Option<LuaVersion> {
    match line.script {
        // A pipe would lose what a second opening reads of it.
        Some((Script::File(path), _)) if sys::is_regular_file(path) => {
            in_header(&File::open(path, b"r").ok()?)
        }
        Some((Script::File(_) | Script::Bundled(_), _)) => None,
        // Options act before standard input is read, and its writer may be waiting for them.
        _ if line
            .actions()
            .any(|action| !matches!(action, Action::IgnoreEnvironment | Action::EnableWarnings)) =>
        {
            None
        }
        _ if io::stdin().is_terminal() => None,
        _ => in_header(&File::stdin()),
    }
}

/// Looks at the start of a file without consuming it. A `#!` line may come before the header.
fn in_header(file: &File) -> Option<LuaVersion> {
    let stream = file.lock()?;
    stream.peek();
    stream.clear_error();
    let mut window = [0; 1024];
    let head = stream.peek_buffered(&mut window);
    match frontends::script_start(head, true, &Rules::new(LuaVersion::default(), false)) {
        ScriptStart::At(start) => frontends::binary_version(&head[start..]),
        ScriptStart::NeedsMore | ScriptStart::Utf16 => None,
    }
}
