//! `jit.v`: a line for each function and loop that is compiled, in the form of LuaJIT's lines for its traces.

use stdlib::kit::*;
use stdlib::sys::{self, File};
use vm::Compilation;

#[lua_fn]
pub fn load(lua: &Lua) -> Result<Table<'_>> {
    let module = lua.table(0, 3)?;
    register(lua, module, &[ON, OFF])?;
    Ok(module)
}

fn open_output(path: Option<&[u8]>) -> std::result::Result<File, sys::Error> {
    match path {
        None => Ok(File::stderr()),
        Some(b"-") => Ok(File::stdout()),
        // The file starts empty, and may be a log that others add to.
        Some(path) => File::open(path, b"w").and_then(|_| File::open(path, b"a")),
    }
}

#[lua_fn("v.on")]
#[lua_fn("v.start")]
fn on(lua: &Lua, path: Option<&[u8]>) -> Result<()> {
    let path = path.map(Vec::from).or_else(|| sys::environment_variable(b"LUAJIT_VERBOSEFILE"));
    let output = open_output(path.as_deref())
        .map_err(|error| lua.error(bytes![path.unwrap_or_default(), ": ", error.message()]))?;
    let mut count = 0;
    lua.listen_to_compiler(move |Compilation { place, is_loop, is_accepted }| {
        count += usize::from(is_accepted);
        let line = match is_accepted {
            true => {
                bytes![format!("[TRACE {count:3} "), place, if is_loop { " loop]\n" } else { " return]\n" }]
            }
            false => bytes!["[TRACE --- ", place, " -- NYI: left to the interpreter]\n"],
        };
        // The script is in the middle of other work, and could do nothing about a failure.
        _ = output.write_all(&[&line]).and_then(|()| output.flush());
    });
    Ok(())
}

#[lua_fn("v.off")]
fn off(lua: &Lua) {
    lua.stop_listening_to_compiler();
}
