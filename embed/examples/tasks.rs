//! Runs two scripts at once in one state. Each waits for Rust futures as if they were plain calls.

use std::time::Duration;

use moonphase::{Function, Lua, LuaVersion, Result};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let lua = Lua::new(LuaVersion::V51);
    let sleep = lua.create_async_function(|_, milliseconds| async move {
        tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        Ok(())
    })?;
    lua.globals().set("sleep", sleep)?;
    let tick: Function =
        lua.load("function(name, pause) for i = 1, 3 do sleep(pause) print(name, i) end end").eval()?;
    tokio::try_join!(tick.call_async::<()>(("quick", 10)), tick.call_async::<()>(("slow", 25)))?;
    Ok(())
}
