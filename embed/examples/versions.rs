//! Runs one piece of code on each version.

use moonphase::LuaVersion::{V51, V52, V53, V54, V55};
use moonphase::{Lua, Result, Value};

fn main() -> Result<()> {
    for version in [V51, V52, V53, V54, V55] {
        let lua = Lua::new(version);
        for code in ["10 / 2", "7 // 2"] {
            match lua.load(code).eval::<Value>() {
                Ok(value) => println!("Lua {version}: {code} is {}", lua.display(value)?),
                Err(error) => println!("Lua {version}: {code} is a {:?} error", error.kind()),
            }
        }
    }
    Ok(())
}
