//! Calling a chunk so that an error or Ctrl-C becomes a message.

use crate::platform::Interrupts;
use semantics::rules::command::ErrorReport;
use stdlib::sys::until_nul;
use vm::{Lua, Result, Results, Status, Value};

use super::{Watching, console, limits};

/// Calls the function below `arguments` values, with the release's message handler, and Ctrl-C armed.
pub fn call(lua: &mut Lua, arguments: usize, results: Results) -> Result<Status> {
    let handler = lua.top() - arguments;
    lua.push(lua.function(describe_error, &[])?);
    lua.insert(handler);
    let interrupts = Interrupts::catch(lua.rules().command.interrupt_breaks_reads);
    let status = lua.pcall(arguments, results, Some(handler));
    drop(interrupts);
    lua.remove(handler);
    Ok(status)
}

/// Pops an error and shows it. A halt is shown once, at the end.
pub fn report(lua: &Lua, program: Option<&[u8]>) {
    let described = lua.rules().command.error_report == ErrorReport::Described;
    let error = lua.pop();
    if lua.halted().is_some() {
        return;
    }
    let message = match lua.to_str(error) {
        Ok(Some(text)) => text.as_bytes(),
        _ if described => b"(error message not a string)",
        _ if error.is_nil() => return,
        _ => b"(error object is not a string)",
    };
    console::complain(program, message);
    limits::explain(lua, message).inspect(|reason| console::complain(program, reason));
}

/// Pushes a global, through any metamethod.
pub fn push_global(lua: &mut Lua, name: &str) -> Result<()> {
    lua.push(lua.globals());
    lua.push(lua.string(name)?);
    lua.index()
}

/// The message handler.
fn describe_error(lua: &mut Lua) -> Result<usize> {
    lua.extension::<Watching>().get().inspect(|watcher| watcher.uncaught(lua));
    if lua.rules().command.errors_reach_game_handler {
        profiles::wow::offer_to_handler(lua)?;
    }
    let style = lua.rules().command.error_report;
    match (style, lua.to_str(lua.get(1))?) {
        (ErrorReport::GlobalTraceback, Some(_)) => call_global_traceback(lua)?,
        (ErrorReport::GlobalTraceback, None) => {}
        (_, Some(text)) => push_traceback(lua, until_nul(text.as_bytes()))?,
        (ErrorReport::TextOnly, None) => {
            if !lua.get(1).is_nil() && !call_tostring(lua)? {
                let has_wording = lua.rules().command.reports_missing_message;
                lua.push(if has_wording { lua.string("(no error message)")?.into() } else { lua.get(1) });
            }
        }
        (ErrorReport::Described, None) => {
            if !(call_tostring(lua)? && matches!(lua.peek(0), Value::Str(_))) {
                push_traceback(
                    lua,
                    format!("(error object is a {} value)", lua.get(1).type_name()).as_bytes(),
                )?;
            }
        }
    }
    Ok(1)
}

fn push_traceback(lua: &Lua, message: &[u8]) -> Result<()> {
    lua.push(lua.string(stdlib::traceback(lua, lua.running(), Some(message), 1))?);
    Ok(())
}

/// Pushes what the error's `__tostring` gives, if it has one.
fn call_tostring(lua: &mut Lua) -> Result<bool> {
    let method = lua.metafield(lua.get(1), "__tostring");
    if method.is_nil() {
        return Ok(false);
    }
    lua.push(method);
    lua.push(lua.get(1));
    lua.call(1, Results::Exactly(1))?;
    Ok(true)
}

/// Leaves on top what `debug.traceback` makes of the error, or the error if the script has removed that.
fn call_global_traceback(lua: &mut Lua) -> Result<()> {
    push_global(lua, "debug")?;
    if let Value::Table(_) = lua.peek(0) {
        lua.push(lua.string("traceback")?);
        lua.index()?;
        if let Value::Function(_) = lua.peek(0) {
            lua.push(lua.get(1));
            lua.push(lua.integer(2));
            return lua.call(2, Results::Exactly(1));
        }
    }
    lua.set_top(1);
    Ok(())
}
