//! Runs one file of an official suite, in a scratch copy of that suite.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use tempfile::TempDir;

use super::manifest::{Entry, Kind, Manifest, Suite, TestFile};
use super::store::copy_scripts;
use crate::observation::readable;
use crate::process::{Ending, Limits};
use crate::{Interpreter, Observation, build_module};

const ENTRY_SCRIPT: &str = "_entry.lua";

/// The last words of the entry script and of `all.lua`. Status 0 is not enough: a file may call `os.exit`.
const FINAL_WORDS: &str = "final OK !!!";

/// Why a file did not pass.
#[derive(Debug)]
pub struct Failure {
    /// The line of the file at which it stopped, if its error says.
    pub line: Option<u32>,
    /// The text of that line.
    pub code: Option<String>,
    /// The error, in one line.
    pub message: String,
    /// The end of its output, and of its errors.
    pub log: String,
}

/// Runs `file` on `interpreter`. `store` is the folder that [`locate`](super::locate) gives.
///
/// The outer error says that the file could not be run, the inner one that it failed.
pub fn run(
    store: &Path,
    suite: &Suite,
    file: &TestFile,
    interpreter: &Interpreter,
    limits: Limits,
) -> Result<Result<(), Failure>> {
    let scratch = TempDir::new()?;
    copy_scripts(&store.join(suite.version.to_string()), scratch.path())?;
    fs::create_dir_all(scratch.path().join("libs/P1"))?;
    if file.c_modules {
        build_stand_ins(suite, &scratch.path().join("libs"))?;
    }

    let mut run = interpreter.isolated(scratch.path(), limits);
    run.command.envs(suite.lua_path.iter().map(|path| ("LUA_PATH", path)));
    for name in &file.preludes {
        run.command.arg("-e").arg(&Manifest::get().preludes[name].code);
    }
    let script = file.name.split_once(':').map_or(file.name.as_str(), |(script, _mode)| script);
    if file.kind == Kind::Driver {
        run.command.arg(script);
    } else {
        fs::write(scratch.path().join(ENTRY_SCRIPT), entry_script(file))?;
        run.command.arg(ENTRY_SCRIPT);
    }
    let source = fs::read(scratch.path().join(script))?;
    Ok(judge(script, &source, &interpreter.observe(run)?))
}

/// Builds our stand-ins for the suite's C modules, under every name by which some suite looks for one.
fn build_stand_ins(suite: &Suite, libs: &Path) -> Result<()> {
    let (source, first) = (libs.join("stand_ins.c"), libs.join("lib1.so"));
    fs::write(&source, include_str!("../../data/stand_ins.c"))?;
    let version = format!("-DSUITE={}", suite.version).replace('.', "");
    build_module(&first, [source.as_os_str(), version.as_ref()])?;
    build_module(&libs.join("lib11.so"), [source.as_os_str(), "-DDEPENDENT".as_ref()])?;
    for name in ["lib2.so", "-lib2.so", "v-lib2.so", "lib2-v2.so"] {
        fs::copy(&first, libs.join(name))?;
    }
    Ok(())
}

fn entry_script(file: &TestFile) -> String {
    let name = &file.name;
    let body = match &file.entry {
        None => format!("dofile('{name}')"),
        Some(Entry::Returns(value)) => format!("assert(dofile('{name}') == {value})"),
        Some(Entry::Yields(values)) => {
            let checks: String =
                values.iter().map(|value| format!(" assert(resume() == '{value}')")).collect();
            format!("local resume = coroutine.wrap(assert(loadfile('{name}'))){checks}")
        }
    };
    // Some files clear the globals.
    format!("local print, assert = print, assert\n{body}\nprint('{FINAL_WORDS}')\n")
}

fn judge(script: &str, source: &[u8], seen: &Observation) -> Result<(), Failure> {
    let output = String::from_utf8_lossy(&seen.output);
    let message = match seen.ending {
        Ending::Exit(0) if output.contains(FINAL_WORDS) => return Ok(()),
        Ending::Exit(0) => "stopped before the end".to_owned(),
        Ending::Exit(_) if let Some(message) = seen.error_message() => {
            message.trim_start_matches(&format!("{ENTRY_SCRIPT}:2: ")).to_owned()
        }
        ending => ending.to_string(),
    };
    let log = format!("{}\n{}", last_lines(&output, 8), last_lines(&seen.errors, 25));
    let line = seen.error_report().and_then(|report| failing_line(script, report));
    let code = line.and_then(|line| source.split(|&byte| byte == b'\n').nth(line.checked_sub(1)? as usize));
    Err(Failure { line, code: code.map(|code| readable(code.trim_ascii())), message, log })
}

/// The first position in `script` that the error report names, in its message or else in its traceback.
fn failing_line(script: &str, report: &str) -> Option<u32> {
    static POSITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+\.lua):(\d+):").unwrap());
    POSITION.captures_iter(report).find(|position| &position[1] == script)?[2].parse().ok()
}

fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    text.rmatch_indices('\n').nth(count - 1).map_or(text, |(at, _)| &text[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(ending: Ending, output: &str, errors: &str) -> Result<(), (Option<u32>, String)> {
        let seen = Observation { output: output.into(), errors: errors.into(), ending };
        judge("gc.lua", b"", &seen).map_err(|failure| (failure.line, failure.message))
    }

    #[test]
    fn passing_takes_both_the_status_and_the_final_words() {
        assert_eq!(judged(Ending::Exit(0), FINAL_WORDS, ""), Ok(()));
        assert_eq!(judged(Ending::Exit(0), "OK", ""), Err((None, "stopped before the end".into())));
        assert_eq!(judged(Ending::Timeout, FINAL_WORDS, ""), Err((None, "timed out".into())));
    }

    #[test]
    fn quotes_the_failing_line() {
        let seen =
            Observation { output: Vec::new(), errors: "lua: gc.lua:2: no".into(), ending: Ending::Exit(1) };
        let failure = judge("gc.lua", b"do\r\n  assert(s == '\xe9')\r\nend", &seen).unwrap_err();
        assert_eq!(failure.code.as_deref(), Some("assert(s == '\\233')"));
    }

    #[test]
    fn finds_the_failing_line_in_the_traceback() {
        let errors =
            "..lua: tracegc.lua:3: oops\nstack traceback:\n\tgc.lua:41: in f\n\tgc.lua:90: in main chunk\n";
        assert_eq!(judged(Ending::Exit(1), "", errors), Err((Some(41), "tracegc.lua:3: oops".into())));
    }
}
