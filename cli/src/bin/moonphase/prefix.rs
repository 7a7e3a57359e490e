//! `moonphase env`: a folder that looks like an installation of one release.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use semantics::LuaVersion;

use crate::files::{beside, replace};

/// Make a prefix with bin/lua, bin/luac and include/, for LuaRocks and other build tools.
#[derive(Args)]
pub struct Options {
    /// The version that it stands for.
    #[arg(long, value_name = "5.x", default_value_t, value_parser = crate::parse_version)]
    version_target: LuaVersion,
    /// The folder, which is made if need be. An earlier prefix of Moonphase's in it is replaced.
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

/// What our `lua.h` defines, and no other does.
const OWN_MARK: &str = "LUA_MOONPHASE";
const COMMANDS: [&str; 2] = ["lua", "luac"];

pub fn run(Options { version_target: version, folder }: &Options) -> Result<()> {
    let (bin, include, headers) = (folder.join("bin"), folder.join("include"), capi::headers(*version));
    let versioned = |command: &str| format!("{command}{version}");
    let commands = COMMANDS.iter().flat_map(|command| [bin.join(command), bin.join(versioned(command))]);
    let mut files = commands.chain(headers.iter().map(|(name, _)| include.join(name)));
    let is_ours = fs::read_to_string(include.join("lua.h")).is_ok_and(|text| text.contains(OWN_MARK));
    if let Some(file) = files.find(|file| !is_ours && file.symlink_metadata().is_ok()) {
        anyhow::bail!("{} is not Moonphase's: remove it, or choose another folder", file.display());
    }
    let sources = COMMANDS.into_iter().map(beside).collect::<Result<Vec<_>>>()?;

    for (name, text) in headers {
        replace(&include.join(name), |new| fs::write(new, text))?;
    }
    // A command takes its version from the name of its file, so the link needs a copy to lead to.
    for (command, source) in COMMANDS.into_iter().zip(sources) {
        replace(&bin.join(versioned(command)), |new| fs::copy(source, new).map(drop))?;
        replace(&bin.join(command), |new| std::os::unix::fs::symlink(versioned(command), new))?;
    }
    Ok(())
}
