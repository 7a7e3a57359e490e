//! C modules: our own probes of the API, and Debian's. A script must print what it does on the reference, which
//! loads the same binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use compat_matrix::process::Limits;
use compat_matrix::{Interpreter, Observation, build_module};
use regex::Regex;
use semantics::LuaVersion;
use strum::IntoEnumIterator;
use tempfile::TempDir;

use super::{Check, Subject};
use crate::libraries::c_folder;
use crate::mode::Mode;
use crate::{needs, scripts};

/// `maker` is the command `moonphase`.
pub(super) fn all(maker: &Path) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for version in LuaVersion::iter() {
        let probe = Arc::new(Probe { version, built: OnceLock::new() });
        let mut add = |name: &str, modes: Modes, run: Box<Test>| {
            let probe = probe.clone();
            let check = Check::new("module", version, name, move |lua| run(&probe, lua));
            let is_long = move |subject| modes == Modes::One && subject != Subject::Moonphase(Mode::Default);
            checks.push(Check { also_on_reference: false, ..check.long_when(is_long) });
        };
        for script in scripts::under("modules/api")? {
            let name = script.name.clone();
            add(
                &script.name,
                Modes::All,
                Box::new(move |probe, lua| probe.compare(lua, probe.folder()?, &name)),
            );
        }
        let maker = maker.to_owned();
        add("headers", Modes::One, Box::new(move |probe, lua| probe.with_own_headers(lua, &maker)));
        add("roster", Modes::One, Box::new(|probe, _| probe.calls_every_function()));
        add("other-versions", Modes::One, Box::new(|probe, lua| refuses_other_versions(lua, probe.version)));
        for script in scripts::under("modules/debian")? {
            // Debian does not build every module for every version.
            let is_built = |version| {
                ["", ".so"].iter().any(|end| c_folder(version).join(script.name.clone() + end).exists())
            };
            if is_built(version) || version == LuaVersion::V51 {
                let path = script.path;
                let run = move |probe: &Probe, lua: &Interpreter| compare_debian(lua, probe.version, &path);
                add(&format!("debian/{}", script.name), Modes::All, Box::new(run));
            }
        }
    }
    Ok(checks)
}

type Test = dyn Fn(&Probe, &Interpreter) -> Result<()> + Send + Sync;

/// In which modes a test runs, apart from the long mode.
#[derive(Clone, Copy, PartialEq)]
enum Modes {
    All,
    One,
}

fn home() -> PathBuf {
    crate::home().join("modules")
}

fn expect_same(
    lua: &Interpreter,
    version: LuaVersion,
    run: impl Fn(&Interpreter) -> Result<Observation>,
) -> Result<()> {
    let expected = run(&needs::reference(version)?)?;
    ensure!(expected.ending.is_success(), "the reference fails: {}", expected.errors);
    run(lua)?.expect_output(&expected.output)
}

/// The folder with the reference's `lua.h`.
fn reference_headers(version: LuaVersion) -> Result<PathBuf> {
    let program = fs::canonicalize(needs::reference(version)?.program)?;
    let include = program.with_file_name("../include");
    let candidates = [include.join(format!("lua{version}/lua.h")), include.join("lua.h")];
    Ok(needs::file(candidates, &format!("liblua{version}-dev"))?.with_file_name(""))
}

/// Builds `probe.so` in a new folder.
fn build_probe(headers: &Path) -> Result<TempDir> {
    let folder = TempDir::new()?;
    let sources = scripts::with_extension("modules/probe", "c")?.into_iter().map(|source| source.path);
    build_module(
        &folder.path().join("probe.so"),
        ["-pthread".into(), "-I".into(), headers.into()].into_iter().chain(sources),
    )?;
    Ok(folder)
}

/// Makes a prefix for `version` with `moonphase env`.
pub(super) fn make_prefix(maker: &Path, version: LuaVersion) -> Result<TempDir> {
    let prefix = TempDir::new()?;
    let made =
        Command::new(maker).args(["env", "--version-target", version.into()]).arg(prefix.path()).output()?;
    ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    Ok(prefix)
}

/// The probes of one version, built against the reference's headers when a test first needs them.
struct Probe {
    version: LuaVersion,
    built: OnceLock<Result<TempDir>>,
}

impl Probe {
    fn folder(&self) -> Result<&Path> {
        needs::c_compiler()?;
        let headers = reference_headers(self.version)?;
        let built = self.built.get_or_init(|| build_probe(&headers));
        built.as_ref().map(TempDir::path).map_err(|error| anyhow!("{error:#}"))
    }

    /// Runs a script on `lua` with the probes in `folder`, and on the reference with those of its own headers.
    fn compare(&self, lua: &Interpreter, folder: &Path, script: &str) -> Result<()> {
        expect_same(lua, self.version, |subject| {
            let folder = if subject.program == lua.program { folder } else { self.folder()? };
            let mut run = subject.isolated(&home(), Limits::default());
            run.command.env("LUA_PATH", "?.lua").env("LUA_CPATH", folder.join("?.so"));
            run.command.arg(format!("api/{script}.lua"));
            subject.observe(run)
        })
    }

    fn with_own_headers(&self, lua: &Interpreter, maker: &Path) -> Result<()> {
        needs::c_compiler()?;
        let built = build_probe(&make_prefix(maker, self.version)?.path().join("include"))?;
        scripts::under("modules/api")?
            .iter()
            .try_for_each(|script| self.compare(lua, built.path(), &script.name))
    }

    /// Each function that the reference declares is among the names that the probes link to.
    fn calls_every_function(&self) -> Result<()> {
        let headers = reference_headers(self.version)?;
        let declaration = Regex::new(r"(?m)^LUA(?:LIB|MOD)?_API [^(;]*\(?\b(lua\w+)\)? ?\(")?;
        let binary = String::from_utf8_lossy(&fs::read(self.folder()?.join("probe.so"))?).into_owned();
        let reference =
            String::from_utf8_lossy(&fs::read(needs::reference(self.version)?.program)?).into_owned();
        let mut declared = Vec::new();
        for header in ["lua.h", "lauxlib.h", "lualib.h"] {
            let text = fs::read_to_string(headers.join(header))?;
            declared.extend(declaration.captures_iter(&text).map(|found| format!("{}\0", &found[1])));
        }
        ensure!(declared.len() > 120, "only {} functions were found", declared.len());
        // A few are declared for options that the stock build does not have.
        let is_optional =
            |name: &str| ["getn", "setn", "openlib\0", "pushmodule"].iter().any(|part| name.contains(part));
        declared.retain(|name| !binary.contains(name) && (!is_optional(name) || reference.contains(name)));
        ensure!(declared.is_empty(), "no probe calls {}", declared.join(" ").replace('\0', ""));
        Ok(())
    }
}

fn compare_debian(lua: &Interpreter, version: LuaVersion, script: &Path) -> Result<()> {
    expect_same(lua, version, |subject| {
        let scratch = TempDir::new()?;
        let mut run = subject.isolated(scratch.path(), Limits::default());
        let path = format!(
            "{}/?.lua;/usr/share/lua/{version}/?.lua;/usr/share/lua/{version}/?/init.lua",
            home().display()
        );
        run.command.envs(needs::libraries()?).env("LUA_PATH", path).arg(script);
        subject.observe(run)
    })
}

/// Debian's lpeg for each other version is refused with a message that names this one and its own.
fn refuses_other_versions(lua: &Interpreter, version: LuaVersion) -> Result<()> {
    needs::libraries()?;
    let others =
        LuaVersion::iter().filter(|&other| other != version && c_folder(other).join("lpeg.so").exists());
    for other in others {
        let code =
            format!("package.cpath = '{}/?.so' print(pcall(require, 'lpeg'))", c_folder(other).display());
        let seen = lua.run_source("other.lua".as_ref(), code.as_bytes(), Limits::default())?;
        let output = String::from_utf8_lossy(&seen.output);
        let reason = output.rsplit(".so").next().unwrap_or_default();
        let names = |version: LuaVersion| {
            [version.to_string(), version.to_string().replace('.', "0")]
                .iter()
                .any(|name| reason.contains(name))
        };
        ensure!(
            output.starts_with("false") && names(version) && names(other),
            "for {other}: {output}{}",
            seen.errors
        );
    }
    Ok(())
}
