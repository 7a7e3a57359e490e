//! Tools that stand on C modules, run as they are installed on the project in `modules/project`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use compat_matrix::process::Limits;
use compat_matrix::{Interpreter, Observation};
use semantics::LuaVersion;
use strum::IntoEnumIterator;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::modules::make_prefix;
use super::{Check, Subject};
use crate::libraries::c_folder;
use crate::mode::Mode;
use crate::needs;

/// Each tool's command, its package, its arguments, and a part of what it must print or write.
const TOOLS: [(&str, &str, &[&str], &str); 3] = [
    ("busted", "lua-busted", &["--output=TAP", "--sort", "."], "ok 3"),
    ("luacheck", "lua-check", &["--no-config", "--codes", "--no-color", "."], "(W113)"),
    ("ldoc", "lua-ldoc", &["--testing", "--quiet", "--dir=out", "phases.lua"], "The name of a phase"),
];

/// `maker` is the command `moonphase`.
pub(super) fn all(maker: &Path) -> Vec<Check> {
    let mut checks = Vec::new();
    for version in LuaVersion::iter() {
        // They need lfs, which Debian does not build for every version.
        if version == LuaVersion::V51 || c_folder(version).join("lfs.so").exists() {
            checks.extend(
                TOOLS.map(|tool| Check::new("tool", version, tool.0, move |lua| compare(lua, version, tool))),
            );
        }
        let maker = maker.to_owned();
        checks.push(Check::new("tool", version, "luarocks", move |_| installs_rocks(&maker, version)));
    }
    let is_long = |subject| subject != Subject::Moonphase(Mode::Default);
    checks.into_iter().map(|check| Check { also_on_reference: false, ..check.long_when(is_long) }).collect()
}

fn copy_project() -> Result<TempDir> {
    let copy = TempDir::new()?;
    for entry in fs::read_dir(crate::home().join("modules/project"))? {
        let entry = entry?;
        fs::copy(entry.path(), copy.path().join(entry.file_name()))?;
    }
    Ok(copy)
}

/// Runs the installed command `tool` in `folder`, which is also its home.
fn run_tool(
    lua: &Interpreter,
    folder: &Path,
    (tool, package): (&str, &str),
    arguments: &[&str],
) -> Result<Observation> {
    let mut run = lua.isolated(folder, Limits::default());
    let script = needs::file([PathBuf::from("/usr/bin").join(tool)], package)?;
    run.command.envs(needs::libraries()?).env("HOME", folder).env("USER", "user").arg(script).args(arguments);
    lua.observe(run)
}

fn compare(
    lua: &Interpreter,
    version: LuaVersion,
    (tool, package, arguments, sign): (&str, &str, &[&str], &str),
) -> Result<()> {
    let observe = |lua: &Interpreter| -> Result<Observation> {
        let project = copy_project()?;
        let mut seen = run_tool(lua, project.path(), (tool, package), arguments)?;
        for written in WalkDir::new(project.path().join("out")).sort_by_file_name().into_iter().flatten() {
            seen.output.extend(fs::read(written.path()).unwrap_or_default());
        }
        Ok(seen)
    };
    let (expected, actual) = (observe(&needs::reference(version)?)?, observe(lua)?);
    let show = |seen: &Observation| {
        format!("{}\n{}{}", seen.ending, String::from_utf8_lossy(&seen.output), seen.errors)
    };
    ensure!(show(&expected).contains(sign), "the reference fails: {}", show(&expected));
    ensure!(actual == expected, "expected {}but got {}", show(&expected), show(&actual));
    Ok(())
}

/// LuaRocks runs on the `lua` of a prefix, and builds and installs two rocks for that.
fn installs_rocks(maker: &Path, version: LuaVersion) -> Result<()> {
    // LuaRocks names its compiler itself.
    needs::program("gcc")?;
    let prefix = make_prefix(maker, version)?;
    let project = copy_project()?;
    let lua = Interpreter::locate(prefix.path().join("bin/lua"))?;
    // Debian's LuaRocks assigns to the variables of loops, so it must itself run on an older version.
    let older = (version > LuaVersion::V54).then_some("--version-target=5.4");
    let (host, folder) = (lua.clone().with_flags(older), prefix.path().display());
    let options = [
        format!("--lua-dir={folder}"),
        format!("--lua-version={version}"),
        format!("--tree={folder}"),
        // It would look on the internet for a rock that it lacks.
        format!("--only-server={}", project.path().display()),
    ];
    for rockspec in ["phases-1.0-1.rockspec", "tides-1.0-1.rockspec"] {
        let arguments: Vec<&str> = options.iter().map(String::as_str).chain(["make", rockspec]).collect();
        let seen = run_tool(&host, project.path(), ("luarocks", "luarocks"), &arguments)?;
        ensure!(seen.ending.is_success(), "{}{}", String::from_utf8_lossy(&seen.output), seen.errors);
    }
    let code = format!(
        "package.path, package.cpath = '{folder}/share/lua/{version}/?.lua', '{folder}/lib/lua/{version}/?.so'
        print(_VERSION, require('phases').name(0.5), require('tides').kind(0.5))"
    );
    let seen = lua.run_source("use.lua".as_ref(), code.as_bytes(), Limits::default())?;
    seen.expect_output(format!("Lua {version}\tfull\tspring tide, by Moonphase\n").as_bytes())
}
