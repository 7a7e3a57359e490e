//! Finds the third-party libraries that tests and benchmarks put to work.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

/// Debian installs some of them for 5.1 alone, so that copy serves every version.
const DEBIAN_FOLDER: &str = "/usr/share/lua/5.1";

const PACKAGES: [(&str, &str); 5] = [
    ("dkjson.lua", "lua-dkjson"),
    ("inspect.lua", "lua-inspect"),
    ("luacheck/init.lua", "lua-check"),
    ("markdown.lua", "lua-markdown"),
    ("pl/utils.lua", "lua-penlight"),
];

const C_PACKAGES: [(&str, &str); 6] = [
    ("bit.so", "lua-bitop"),
    ("cjson.so", "lua-cjson"),
    ("lfs.so", "lua-filesystem"),
    ("lpeg.so", "lua-lpeg"),
    ("posix.so", "lua-posix"),
    ("socket", "lua-socket"),
];

/// Names and values of environment variables.
pub type Environment = Vec<(String, String)>;

/// Where Debian has the C modules of `version`.
pub fn c_folder(version: LuaVersion) -> PathBuf {
    format!("/usr/lib/{}-linux-gnu/lua/{version}", env::consts::ARCH).into()
}

/// With these, an interpreter of any version finds those libraries, and the C modules of its version.
pub fn environment() -> Result<Environment> {
    let folder = path::absolute(env::var_os("LUA_LIBRARIES").map_or(DEBIAN_FOLDER.into(), PathBuf::from))?;
    for (file, package) in PACKAGES {
        ensure!(
            folder.join(file).is_file(),
            "no {file} in {}: install {package} or set LUA_LIBRARIES",
            folder.display()
        );
    }
    for (file, package) in C_PACKAGES {
        let file = c_folder(LuaVersion::V51).join(file);
        ensure!(file.exists(), "no {}: install {package}", file.display());
    }
    // 5.1 reads only the plain variable, and the others their own first.
    let variable = |version| format!("LUA_CPATH_{version}").replace('.', "_").replace("_5_1", "");
    let c_paths = LuaVersion::iter()
        .map(|version| (variable(version), format!("{}/?.so", c_folder(version).display())));
    Ok(c_paths.chain([("LUA_PATH".into(), format!("{0}/?.lua;{0}/?/init.lua", folder.display()))]).collect())
}
