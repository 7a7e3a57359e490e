//! Compares our `luac` with each release's own: chunks, listings, messages and exit status.
//!
//! `LUA_PROGRAMS` sets how many generated programs each version gets, for a longer run.

mod limits;
mod programs;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use compat_matrix::process::Limits;
use compat_matrix::{Interpreter, reference};
use libtest_mimic::Trial;
use regex::bytes::Regex;
use semantics::LuaVersion;
use strum::IntoEnumIterator;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::needs::{self, Unavailable};

/// Where distributions install Lua modules, any of which serve as input.
const MODULE_FOLDER: &str = "/usr/share/lua";

const QUICK_PROGRAMS: u64 = 200;

/// The tests of the executable `luac`.
pub(super) fn trials(luac: &Path) -> Vec<Trial> {
    type Test = fn(&Pair) -> Result<()>;
    let tests: [(&str, Test); 5] = [
        ("official-files", |pair| pair.on_folder(&needs::official_suites()?)),
        ("installed-modules", |pair| pair.on_folder(Path::new(MODULE_FOLDER))),
        ("generated", generated),
        ("limits", |pair| {
            limits::sources().into_iter().try_for_each(|source| pair.on_source(source.as_bytes()))
        }),
        ("command-lines", command_lines),
    ];
    let trial = |version, (name, test): (&str, Test)| {
        let luac = luac.to_owned();
        Trial::ignorable_test(format!("luac/{version}/{name}"), move || {
            let result = Pair::new(&luac, version).and_then(|pair| test(&pair));
            super::conclude(result, None, needs::is_ci())
        })
    };
    LuaVersion::iter().flat_map(|version| tests.map(|test| trial(version, test))).collect()
}

fn generated(pair: &Pair) -> Result<()> {
    let count = env::var("LUA_PROGRAMS").map_or(Ok(QUICK_PROGRAMS), |count| count.parse())?;
    (0..count).try_for_each(|seed| {
        pair.on_source(&programs::generate(pair.version, seed)).with_context(|| format!("seed {seed}"))
    })
}

fn command_lines(pair: &Pair) -> Result<()> {
    let folder = pair.folder.path();
    fs::write(folder.join("a.lua"), "#!/bin/lua\nlocal x = 'shared' return function() return x, y end")?;
    fs::write(folder.join("b.lua"), "print('shared', 1.5)")?;
    fs::write(folder.join("bad.lua"), "\n\nx = = 1")?;
    for (name, strip) in [("a.luac", "--"), ("stripped.luac", "-s")] {
        pair.theirs
            .isolated(folder, Limits::default())
            .command
            .args(["-o", name, strip, "a.lua"])
            .status()?;
    }
    let lines = [
        "a.lua",
        "-l a.lua",
        "-p a.lua",
        "-p",
        "-o - -- b.lua",
        "-l -l a.lua b.lua",
        "-s a.lua b.lua a.lua",
        "-l -l a.luac",
        "-l -l stripped.luac",
        "a.luac b.lua stripped.luac",
        "-l -",
        "a.lua bad.lua missing.lua",
        "missing.lua",
        "-o missing/out a.lua",
    ];
    lines.iter().try_for_each(|line| pair.agree(&line.split(' ').collect::<Vec<_>>()).map(drop))
}

/// Both compilers of one version, and a folder for them to work in.
struct Pair {
    version: LuaVersion,
    ours: Interpreter,
    theirs: Interpreter,
    folder: TempDir,
}

impl Pair {
    fn new(luac: &Path, version: LuaVersion) -> Result<Self> {
        let theirs = reference::compiler(version).map_err(|error| Unavailable(format!("{error:#}")))?;
        let ours = Interpreter::locate(luac)?.with_flags([format!("--version-target={version}")]);
        Ok(Self { version, ours, theirs, folder: TempDir::new()? })
    }

    fn on_folder(&self, folder: &Path) -> Result<()> {
        let paths =
            WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.path().canonicalize().ok());
        let files: BTreeSet<PathBuf> =
            paths.filter(|path| path.extension() == Some("lua".as_ref())).collect();
        ensure!(!files.is_empty(), Unavailable(format!("no Lua files in {}", folder.display())));
        files.iter().try_for_each(|file| self.on_file(&file.to_string_lossy()))
    }

    fn on_source(&self, source: &[u8]) -> Result<()> {
        fs::write(self.folder.path().join("source.lua"), source)?;
        let start = String::from_utf8_lossy(&source[..source.len().min(3000)]);
        let is_long = source.len() > 100_000;
        let outcome =
            if is_long { self.agree(&["source.lua"]).map(drop) } else { self.on_file("source.lua") };
        outcome.with_context(|| format!("on the source\n{start}\n"))
    }

    /// Compiles and lists a file, then reads the chunk back, through the verifier, and strips it.
    fn on_file(&self, file: &str) -> Result<()> {
        if let Some(chunk) = self.agree(&["-l", "-l", file])? {
            fs::write(self.folder.path().join("chunk"), chunk)?;
            self.agree(&["-s", "chunk"]).with_context(|| format!("on the chunk of {file}"))?;
        }
        Ok(())
    }

    /// Checks that both compilers do the same, and returns the chunk that they write.
    fn agree(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
        let (theirs, ours) = (self.run(&self.theirs, arguments)?, self.run(&self.ours, arguments)?);
        for (what, (theirs, ours)) in
            ["message", "status", "listing", "chunk"].iter().zip(theirs.iter().zip(&ours))
        {
            let lines = |text| <[u8]>::split(text, |&byte| byte == b'\n').map(Some).chain([None]);
            if let Some((theirs, ours)) = lines(theirs).zip(lines(ours)).find(|(theirs, ours)| theirs != ours)
            {
                let show = |line: Option<&[u8]>| {
                    line.unwrap_or(b"(nothing)").escape_ascii().take(300).map(char::from).collect::<String>()
                };
                bail!(
                    "the {what} of `luac {}` has\n{}\ninstead of\n{}",
                    arguments.join(" "),
                    show(ours),
                    show(theirs)
                );
            }
        }
        let [.., chunk] = theirs;
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }

    fn run(&self, luac: &Interpreter, arguments: &[&str]) -> Result<[Vec<u8>; 4]> {
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("0x[0-9a-f]{8,}").expect("a valid pattern"));
        let mut run = luac.isolated(self.folder.path(), Limits::default());
        run.command.args(arguments);
        let output = run.run()?;
        let written = self.folder.path().join("luac.out");
        let chunk = fs::read(&written).and_then(|chunk| fs::remove_file(&written).map(|()| chunk));
        let after_program = output.stderr.splitn(2, |&byte| byte == b':').last().unwrap_or_default();
        Ok([
            after_program.to_vec(),
            format!("{:?}", output.ending).into(),
            ADDRESS.replace_all(&output.stdout, b"ADDRESS").into_owned(),
            chunk.unwrap_or_default(),
        ])
    }
}
