//! Runs scripts that misbehave, one after another in the same state.

use std::time::Duration;

use moonphase::{Lua, LuaVersion, Result, Value};

const SCRIPTS: [&str; 5] = [
    "os.execute('id')",
    "while true do pcall(function() while true do end end) end",
    "local s = 'x' while true do s = s .. s end",
    "('a'):rep(60):find(('a?'):rep(60) .. ('a'):rep(60) .. 'b')",
    "6 * 7",
];

fn main() -> Result<()> {
    let lua = Lua::builder(LuaVersion::V54)
        .sandbox()
        .memory_limit(16 << 20)
        .instruction_limit(10_000_000)
        .timeout(Duration::from_secs(1))
        .build()?;
    for script in SCRIPTS {
        match lua.load(script).set_environment(lua.create_environment()?).eval::<Value>() {
            Ok(value) => println!("result: {value:?}"),
            Err(error) => println!("{:?}: {error}", error.kind()),
        }
    }
    Ok(())
}
