//! Finds the third-party Lua libraries that tests and benchmarks put to work.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

/// Debian installs some of them for 5.1 alone, so that copy serves every version.
const DEBIAN_FOLDER: &str = "/usr/share/lua/5.1";

const PACKAGES: [(&str, &str); 5] = [
    ("dkjson.lua", "lua-dkjson"),
    ("inspect.lua", "lua-inspect"),
    ("luacheck/init.lua", "lua-check"),
    ("markdown.lua", "lua-markdown"),
    ("pl/utils.lua", "lua-penlight"),
];

/// Environment variables with which an interpreter finds those libraries, and no C module.
pub fn environment() -> Result<[(&'static str, String); 2]> {
    let folder = path::absolute(env::var_os("LUA_LIBRARIES").map_or(DEBIAN_FOLDER.into(), PathBuf::from))?;
    for (file, package) in PACKAGES {
        ensure!(
            folder.join(file).is_file(),
            "no {file} in {}: install {package} or set LUA_LIBRARIES",
            folder.display()
        );
    }
    Ok([("LUA_PATH", format!("{0}/?.lua;{0}/?/init.lua", folder.display())), ("LUA_CPATH", String::new())])
}
