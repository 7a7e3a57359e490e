//! `moonphase env`: a folder that looks like an installation of one release.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use memchr::memmem;
use moonphase_cli::bundle;
use output::{Output, Replaces};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use crate::files::{beside, cannot_write};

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

const COMMANDS: [&str; 2] = ["lua", "luac"];
const KIND: &str = "Moonphase's";
const OWN_HEADER: Replaces = Replaces::Earlier { kind: KIND, test: &is_own_header };
const OWN_COMMAND: Replaces = Replaces::Earlier { kind: KIND, test: &is_own_command };

fn is_own_header(text: &[u8]) -> bool {
    text.get("/* ".len()..).is_some_and(|comment| comment.starts_with(b"Moonphase's C API"))
}

/// Both commands have the text of `-v`, and so has a program that is built on `lua`.
fn is_own_command(bytes: &[u8]) -> bool {
    bytes.contains(&0) && memmem::find(bytes, b"  (Moonphase ").is_some() && !bundle::is_built(bytes)
}

/// Whether there is nothing at `link`, or a link to a copy of ours beside it.
fn is_free_for_link(link: &Path, command: &str) -> bool {
    let Ok(target) = fs::read_link(link) else { return !link.exists() };
    LuaVersion::iter().any(|version| target == Path::new(&format!("{command}{version}")))
        && (!link.exists() || fs::read(link).is_ok_and(|bytes| is_own_command(&bytes)))
}

pub fn run(Options { version_target: version, folder }: &Options) -> Result<()> {
    let bin = folder.join("bin");
    let headers = capi::headers(*version).map(|(name, text)| (folder.join("include").join(name), text));
    let copies = COMMANDS.map(|command| bin.join(format!("{command}{version}")));
    let sources = COMMANDS.into_iter().map(beside).collect::<Result<Vec<_>>>()?;

    let mut files = Vec::new();
    for (path, text) in &headers {
        files.push((path, Output::new(path, OWN_HEADER).making_folders(), text.clone().into_bytes()));
    }
    // A command takes its version from the name of its file, so the link needs a copy to lead to.
    for (path, source) in copies.iter().zip(&sources) {
        let bytes = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
        files.push((
            path,
            Output::new(path, OWN_COMMAND).sparing([&**source]).executable().making_folders(),
            bytes,
        ));
    }

    // Nothing is written unless all of it may be.
    for (path, output, _) in &files {
        output.check().with_context(|| cannot_write(path))?;
    }
    for command in COMMANDS {
        let link = bin.join(command);
        ensure!(
            is_free_for_link(&link, command),
            "{} is not {KIND}: remove it, or choose another folder",
            link.display()
        );
    }
    let _deferral = output::interrupt::defer();
    for (path, output, bytes) in &files {
        output.write(bytes).with_context(|| cannot_write(path))?;
    }
    for command in COMMANDS {
        let link = bin.join(command);
        output::link(&link, format!("{command}{version}").as_ref()).with_context(|| cannot_write(&link))?;
    }
    Ok(())
}
