//! Choosing the version to run as.

use std::io::{self, IsTerminal};

use crate::host::Host;
use crate::target::{self, UnknownVersion};
use frontends::ScriptStart;
use semantics::{LuaVersion, Rules};
use stdlib::sys::{self, File};

use super::options::{Action, CommandLine, Script};

/// How much of a script is looked at.
const HEAD_SIZE: usize = 1024;

/// What a command line runs as, when it names no profile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Version(LuaVersion),
    Profile(Host),
}

/// Takes the first of: the option, the program's name, a precompiled script's header, the environment.
pub fn choose(line: &CommandLine) -> Result<Language, UnknownVersion> {
    if let Some(value) = line.target {
        return target::from_option(value).map(Language::Version);
    }
    if let Some(language) = target::by_program_name(line.program(), in_name).or_else(|| of_script(line)) {
        return Ok(language);
    }
    let is_ignored = line.asks_for(Action::IgnoreEnvironment);
    let version = if is_ignored { None } else { target::from_environment()? };
    Ok(Language::Version(version.unwrap_or_default()))
}

/// LuaJIT is installed under names such as `luajit` and `luajit-2.1.0-beta3`.
fn in_name(name: &[u8]) -> Option<Language> {
    let leads_to_mode = || std::env::current_exe().is_ok_and(|file| file.ends_with("luajit-5.2"));
    match name.strip_prefix(b"luajit") {
        Some(rest) if rest == b"-5.2" || leads_to_mode() => Some(Language::Profile(Host::Luajit52)),
        Some(_) => Some(Language::Profile(Host::Luajit)),
        None => target::in_name(name).map(Language::Version),
    }
}

fn of_script(line: &CommandLine) -> Option<Language> {
    match line.script {
        // A pipe would lose what a second opening reads of it.
        Some((Script::File(path), _)) if sys::is_regular_file(path) => {
            let mut head = Vec::new();
            File::open(path, b"rb").ok()?.lock()?.read(&mut head, HEAD_SIZE).ok()?;
            in_header(&head)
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
        _ => of_standard_input(),
    }
}

/// Looks at its start without consuming it, which only glibc allows.
fn of_standard_input() -> Option<Language> {
    let file = File::stdin();
    let stream = file.lock()?;
    stream.peek();
    stream.clear_error();
    in_header(stream.peek_buffered(&mut [0; HEAD_SIZE]))
}

/// A `#!` line may come before the header.
fn in_header(head: &[u8]) -> Option<Language> {
    match frontends::script_start(head, true, &Rules::new(LuaVersion::default(), false)) {
        ScriptStart::At(start) if frontends::is_luajit_bytecode(&head[start..]) => {
            Some(Language::Profile(Host::Luajit))
        }
        ScriptStart::At(start) => frontends::binary_version(&head[start..]).map(Language::Version),
        ScriptStart::NeedsMore | ScriptStart::Utf16 => None,
    }
}
