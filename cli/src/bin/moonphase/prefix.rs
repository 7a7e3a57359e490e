//! `moonphase env`: a folder that looks like an installation of one release.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use clap::Args;
use semantics::LuaVersion;

/// Make a prefix with bin/lua, bin/luac and include/, for LuaRocks and other build tools.
#[derive(Args)]
pub struct Options {
    /// The version that it stands for.
    #[arg(long, value_name = "5.x", default_value_t, value_parser = parse_version)]
    version_target: LuaVersion,
    /// The folder, which is made if need be. An earlier prefix of Moonphase's in it is replaced.
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

fn parse_version(text: &str) -> Result<LuaVersion> {
    Ok(moonphase_cli::target::from_option(text.as_bytes())?)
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
    let own = env::current_exe()?;
    for source in COMMANDS.map(|command| own.with_file_name(command)) {
        ensure!(source.is_file(), "cannot find {}: install it beside moonphase", source.display());
    }

    for (name, text) in headers {
        replace(&include.join(name), |new| fs::write(new, text))?;
    }
    // A command takes its version from the name of its file, so the link needs a copy to lead to.
    for command in COMMANDS {
        replace(&bin.join(versioned(command)), |new| fs::copy(own.with_file_name(command), new).map(drop))?;
        replace(&bin.join(command), |new| std::os::unix::fs::symlink(versioned(command), new))?;
    }
    Ok(())
}

/// Has `make` make a file beside `path`, and moves that into place. So it works on a command that is running.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let new = path.with_added_extension(format!("new{}", std::process::id()));
    let replace = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        make(&new).and_then(|()| fs::rename(&new, path)).inspect_err(|_| _ = fs::remove_file(&new))
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
