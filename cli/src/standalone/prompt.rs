//! Interactive mode: read a statement, run it, and print its results.

use stdlib::sys::{File, until_nul};
use vm::{Lua, Result, Results, Status, Value};

use super::editor::Editor;
use super::{console, protect};

const CHUNK_NAME: &[u8] = b"=stdin";

/// Prompts until the input ends.
pub fn run(lua: &mut Lua) -> Result<()> {
    let mut editor = Editor::new();
    let base = lua.top();
    while let Some(mut status) = load_statement(lua, &mut editor)? {
        if status == Status::Ok {
            status = protect::call(lua, 0, Results::All)?;
        }
        if status == Status::Ok {
            print_results(lua, base)?;
        } else {
            protect::report(lua, None);
        }
        lua.set_top(base);
        // A halt ends the session.
        lua.spend(0)?;
    }
    console::show(&File::stdout(), &[editor.farewell()]);
    Ok(())
}

/// Reads lines until they make a chunk or an error, and pushes that. `None` at the end of the input.
fn load_statement(lua: &mut Lua, editor: &mut Editor) -> Result<Option<Status>> {
    let rules = lua.rules().command;
    let Some(mut typed) = read_line(lua, editor, "_PROMPT", "> ")? else { return Ok(None) };
    if rules.prompt_evaluates_expressions {
        if lua.load_bytes(&[b"return ", &typed[..], b";"].concat(), CHUNK_NAME, None) == Status::Ok {
            editor.remember(&typed);
            return Ok(Some(Status::Ok));
        }
        lua.pop();
    }
    if rules.prompt_warns_of_locals && declares_local(&typed) {
        console::complain(None, b"warning: locals do not survive across lines in interactive mode");
    }

    let status = loop {
        let status = match typed.strip_prefix(b"=").filter(|_| rules.prompt_equals_returns) {
            Some(values) => lua.load_bytes(&[b"return ", values].concat(), CHUNK_NAME, None),
            None => lua.load_bytes(&typed, CHUNK_NAME, None),
        };
        if status != Status::Syntax || !ends_with(lua.peek(0), rules.unfinished_mark) {
            break status;
        }
        match read_line(lua, editor, "_PROMPT2", ">> ")? {
            Some(more) => typed.extend([b'\n'].into_iter().chain(more)),
            None if rules.prompt_reports_unfinished => break status,
            None => return Ok(None),
        }
        lua.pop();
    };
    editor.remember(&typed);
    Ok(Some(status))
}

fn ends_with(message: Value<'_>, ending: &str) -> bool {
    matches!(message, Value::Str(text) if text.as_bytes().ends_with(ending.as_bytes()))
}

fn declares_local(line: &[u8]) -> bool {
    line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty()) == Some(b"local")
}

/// Reads a line after the prompt in the global `variable`.
fn read_line(lua: &mut Lua, editor: &mut Editor, variable: &str, default: &str) -> Result<Option<Vec<u8>>> {
    let base = lua.top();
    protect::push_global(lua, variable)?;
    if lua.rules().command.prompt_of_any_type && !lua.peek(0).is_nil() {
        stdlib::to_display(lua, base + 1)?;
    }
    let prompt = lua.to_str(lua.peek(0))?.map_or(default.as_bytes(), |prompt| until_nul(prompt.as_bytes()));
    let line = editor.read_line(prompt);
    lua.set_top(base);
    Ok(line)
}

/// Passes the values above `base` to the global `print`.
fn print_results(lua: &mut Lua, base: usize) -> Result<()> {
    let count = lua.top() - base;
    if count == 0 {
        return Ok(());
    }
    if !lua.reserve(20) {
        return Err(lua.error("stack overflow (too many results to print)"));
    }
    protect::push_global(lua, "print")?;
    lua.insert(base + 1);
    if lua.pcall(count, Results::Exactly(0), None) != Status::Ok {
        let reason = lua.to_str(lua.peek(0))?.map_or(&b"(null)"[..], |reason| until_nul(reason.as_bytes()));
        console::complain(None, &[b"error calling 'print' (", reason, b")"].concat());
    }
    Ok(())
}
