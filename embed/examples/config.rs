//! Reads a configuration that is written in Lua into Rust types.

use moonphase::{Lua, LuaVersion, Result};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
struct Server {
    host: String,
    port: u16,
    tls: Option<bool>,
}

const CONFIG: &str = r#"
    local servers = {}
    for number = 1, 3 do
      servers[number] = { host = "web" .. number .. ".internal", port = 8000 + number, tls = number == 1 or nil }
    end
    return servers
"#;

fn main() -> Result<()> {
    let lua = Lua::builder(LuaVersion::V54).sandbox().build()?;
    let servers: Vec<Server> = lua.from_value(lua.load(CONFIG).set_name("config.lua").eval()?)?;
    for Server { host, port, tls } in servers {
        println!("{}://{host}:{port}", if tls == Some(true) { "https" } else { "http" });
    }
    Ok(())
}
