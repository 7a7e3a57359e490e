//! `moonphase build`: a script and its modules, in one executable.

mod program;
mod requires;
mod search;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use moonphase_cli::bundle::{self, Bundle};
use moonphase_cli::host::{self, Host};
use moonphase_cli::target;
use output::{Output, Replaces};
use semantics::{LuaVersion, Rules};

use crate::files::{beside, cannot_write};
use program::Program;
use search::Search;

/// Make one executable of a script and the modules that it requires.
#[derive(Args)]
pub struct Options {
    /// The script that the executable runs, with its own arguments.
    script: PathBuf,
    /// The executable [default: the script's name, without its extension].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The version that it runs on [default: LUA_VERSION_TARGET, else 5.4].
    #[arg(long, value_name = "5.x", value_parser = crate::parse_version)]
    version_target: Option<LuaVersion>,
    /// Turn the version's deprecated compatibility options off.
    #[arg(long)]
    strict: bool,
    /// Run as a host's own Lua.
    #[arg(long)]
    profile: Option<Host>,
    /// With the profile wow: keep the libraries that the game removes.
    #[arg(long)]
    keep_libs: bool,
    /// Also hold a module and those below it, or the modules in a file or folder.
    #[arg(long, value_name = "NAME|PATH")]
    embed: Vec<String>,
    /// Look for modules here first, as in 'lib/?.lua;lib/?/init.lua'.
    #[arg(long, value_name = "TEMPLATES")]
    path: Vec<String>,
    /// Leave out the names of files and variables, and line numbers.
    #[arg(long)]
    strip: bool,
}

impl Options {
    /// The options that `lua` would need to run the script, and the rules that it would then have.
    fn of_lua(&self) -> Result<(Vec<&'static str>, Rules)> {
        let version = match (self.version_target, self.profile) {
            (Some(version), _) => version,
            (None, Some(host)) => host.rules().version,
            (None, None) => target::from_environment()?.unwrap_or_default(),
        };
        let mut options = vec![target::OPTION, version.into()];
        options.extend(self.profile.iter().flat_map(|profile| [host::OPTION, profile.into()]));
        options.extend(self.strict.then_some("--strict"));
        options.extend(self.keep_libs.then_some("--keep-libs"));
        let rules = self.profile.map_or_else(|| Rules::new(version, self.strict), Host::rules);
        Ok((options, rules))
    }

    /// Where `lua` would look, after `--path`, and then beside the script.
    fn search(&self, lua: &Path, options: &[&str]) -> Result<Search> {
        let mut search = Search::of(lua, options)?;
        search.lua.splice(..0, self.path.iter().flat_map(|path| search::templates(path)));
        let beside_script = ["?.lua", "?/init.lua"].map(|template| self.script.with_file_name(template));
        search.lua.extend(beside_script.map(|template| template.to_string_lossy().into()));
        Ok(search)
    }
}

pub fn run(given: &Options) -> Result<()> {
    ensure!(
        !cfg!(all(target_vendor = "apple", target_arch = "aarch64")),
        "the command 'build' changes a copy of lua, which macOS on ARM64 would not run with its signature broken"
    );
    let (lua, (options, rules)) = (beside("lua")?, given.of_lua()?);
    let search = given.search(&lua, &options)?;
    let mut program = Program::new(rules, &search, given.strip);
    let script = program.compile(&given.script)?;
    program.hold([])?;
    for embedded in &given.embed {
        let names = search.names(embedded);
        ensure!(
            !names.is_empty(),
            "--embed {embedded}: no Lua module there is on the search path (see --path)"
        );
        program.hold(names)?;
    }

    let mut name = given.script.file_stem().unwrap_or_default().to_owned();
    name.push(std::env::consts::EXE_SUFFIX);
    let path = given.output.clone().unwrap_or(name.into());
    let earlier =
        Replaces::Earlier { kind: "an executable that moonphase has built", test: &bundle::is_built };
    let inputs = program.modules.values().map(|(file, _)| file.as_ref()).chain([&*given.script, &*lua]);
    let output = Output::new(&path, earlier).sparing(inputs).executable().making_folders();

    let modules = program.modules.iter().map(|(name, (file, chunk))| {
        (name.as_str(), if given.strip { "?" } else { file.as_str() }, chunk.as_slice())
    });
    let bundle = Bundle { options, script: &script, modules: modules.collect() };
    let bytes = fs::read(&lua).and_then(|runtime| bundle.appended_to(runtime));
    let bytes = bytes.with_context(|| format!("cannot use {}", lua.display()))?;
    output.write(&bytes).with_context(|| cannot_write(&path))?;
    program.notes.iter().for_each(|note| eprintln!("moonphase: note: {note}"));
    Ok(())
}
