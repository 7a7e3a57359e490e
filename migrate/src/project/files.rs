//! Finding the files under some paths, and those of the project around them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use foldhash::HashSet;
use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::bytes::Regex;

use crate::text::{programs_of_first_line, regex};

/// The name of an interpreter, such as `lua`, `lua5.1`, `luajit-2.1.0-beta3`, `texlua` or `pandoc-lua`.
static LUA_PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?-u)^(tex|\w+-)?lua(jit|tex|latex)?([-_.\d].*)?$"));

/// The name of the project's settings.
pub const SETTINGS_FILE: &str = "moonphase.toml";
/// No more is looked at around the given paths, which may lie in a folder of unrelated things.
const MOST_ENTRIES_AROUND: usize = 20_000;
const MOST_BYTES_AROUND: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Lua,
    Rockspec,
    C,
}

/// A file as the user would name it, and where it really is.
#[derive(Clone, Debug)]
pub(super) struct Location {
    pub shown: PathBuf,
    pub real: PathBuf,
    pub kind: Kind,
    /// It was given by its own name.
    pub is_named: bool,
}

impl Location {
    /// One that was not found by a walk, and need not exist.
    pub fn of_lua(real: PathBuf) -> Self {
        let here = fs::canonicalize(".").unwrap_or_default();
        Self {
            shown: real.strip_prefix(here).unwrap_or(&real).into(),
            real,
            kind: Kind::Lua,
            is_named: false,
        }
    }
}

/// Which files in a folder are looked at.
#[derive(Clone, Default)]
pub struct Selection {
    /// Beside `lua`, without their dots.
    pub extensions: Vec<String>,
    /// Each with the folder that its patterns count from.
    excluded: Vec<Gitignore>,
}

impl Selection {
    /// Leaves out what `patterns` match, which are as in a `.gitignore` in `folder`.
    pub fn exclude(&mut self, folder: &Path, patterns: &[String]) -> Result<()> {
        let mut builder = GitignoreBuilder::new(fs::canonicalize(folder)?);
        for pattern in patterns {
            builder.add_line(None, pattern.trim_start_matches("./"))?;
        }
        self.excluded.extend((!patterns.is_empty()).then(|| builder.build()).transpose()?);
        Ok(())
    }

    pub(super) fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.excluded.iter().any(|patterns| {
            let real = fs::canonicalize(path).unwrap_or_default();
            // Outside its folder, a pattern without a slash still holds.
            let root = real.ancestors().last().unwrap_or(&real);
            let inner = real.strip_prefix(patterns.path()).or(real.strip_prefix(root)).unwrap_or(&real);
            !inner.as_os_str().is_empty()
                && inner.is_relative()
                && patterns.matched_path_or_any_parents(inner, is_folder).is_ignore()
        })
    }

    /// By its extension, or without one by its `#!` line.
    fn kind_of(&self, path: &Path) -> Option<Kind> {
        let Some(extension) = path.extension().map(|extension| extension.to_string_lossy().to_lowercase())
        else {
            let mut head = Vec::new();
            File::open(path).and_then(|file| file.take(100).read_to_end(&mut head)).ok()?;
            return programs_of_first_line(&head).any(|name| LUA_PROGRAM.is_match(name)).then_some(Kind::Lua);
        };
        match &*extension {
            "rockspec" => Some(Kind::Rockspec),
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" => Some(Kind::C),
            "lua" => Some(Kind::Lua),
            _ => self
                .extensions
                .iter()
                .any(|other| other.trim_start_matches('.').eq_ignore_ascii_case(&extension))
                .then_some(Kind::Lua),
        }
    }

    fn locate(&self, entry: &ignore::DirEntry) -> Option<Location> {
        let is_named = entry.depth() == 0;
        entry.path().is_file().then_some(())?;
        let kind = self.kind_of(entry.path()).or(is_named.then_some(Kind::Lua))?;
        let shown = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
        let real = fs::canonicalize(&shown).unwrap_or_else(|_| shown.clone());
        Some(Location { shown, real, kind, is_named })
    }

    /// Each file once, in order, with a message for each path that cannot be read.
    pub(super) fn find(&self, paths: &[PathBuf]) -> (Vec<Location>, Vec<String>) {
        let (mut found, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for root in paths {
            if let Err(error) = fs::metadata(root) {
                errors.push(format!("{}: {error}", root.display()));
                continue;
            }
            let selection = self.clone();
            let is_wanted = move |entry: &ignore::DirEntry| {
                !selection.excludes(entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()))
            };
            for entry in walk(root).filter_entry(is_wanted).build() {
                match entry {
                    Ok(entry) => found
                        .extend(self.locate(&entry).filter(|location| seen.insert(location.real.clone()))),
                    Err(error) => errors.push(error.to_string()),
                }
            }
        }
        (found, errors)
    }

    /// The other files of the project in `root`, the excluded ones too.
    pub(super) fn find_around(&self, root: &Path, given: &[Location]) -> Vec<Location> {
        let needs_c = given.iter().any(|location| location.kind != Kind::Lua);
        let given: HashSet<_> = given.iter().map(|location| &*location.real).collect();
        let entries = walk(root)
            .build()
            .take(MOST_ENTRIES_AROUND)
            .flatten()
            .filter(|entry| !given.contains(entry.path()));
        let others = entries
            .filter_map(|entry| self.locate(&entry))
            .filter(|location| !given.contains(&*location.real));
        let mut bytes = 0;
        let is_affordable = |location: &Location| {
            bytes += fs::metadata(&location.real).map_or(0, |metadata| metadata.len());
            bytes <= MOST_BYTES_AROUND || location.kind == Kind::Rockspec
        };
        let others = others.filter(|location| needs_c || location.kind != Kind::C).filter(is_affordable);
        others.map(|location| Location { kind: location.kind, ..Location::of_lua(location.real) }).collect()
    }
}

/// The folder of the project that some files belong to: the nearest that is marked as one, or else the current one.
pub(super) fn project_root(files: &[Location]) -> PathBuf {
    let folders = files.iter().filter_map(|file| file.real.parent());
    let common = folders.reduce(|a, b| a.ancestors().find(|ancestor| b.starts_with(ancestor)).unwrap_or(a));
    let here = fs::canonicalize(".").unwrap_or_default();
    let common = common.unwrap_or(&here);
    let is_mark = |entry: fs::DirEntry| {
        entry.file_name() == ".git"
            || entry.file_name() == SETTINGS_FILE
            || entry.path().extension().is_some_and(|extension| extension == "rockspec")
    };
    let is_marked = |folder: &&Path| {
        fs::read_dir(folder).into_iter().flatten().take(MOST_ENTRIES_AROUND).flatten().any(is_mark)
    };
    // Above the current folder only a repository counts, since a stray rockspec may lie anywhere.
    let is_root = |folder: &&Path| {
        if here.starts_with(folder) && here != *folder {
            folder.join(".git").exists()
        } else {
            is_marked(folder)
        }
    };
    let fallback = if common.starts_with(&here) && here.parent().is_some() { &here } else { common };
    common.ancestors().find(is_root).unwrap_or(fallback).into()
}

/// What git would not ignore. So no `.gitignore` counts above the root of a repository, and outside any, only those in
/// `root` and in the current folder do.
fn walk(root: &Path) -> WalkBuilder {
    let real = fs::canonicalize(root).unwrap_or_default();
    let is_in_repository = real.ancestors().any(|folder| folder.join(".git").exists());
    let mut walk = WalkBuilder::new(root);
    walk.ignore(false).require_git(is_in_repository).parents(is_in_repository).sort_by_file_name(Ord::cmp);
    if !is_in_repository && fs::canonicalize(".").is_ok_and(|here| real.starts_with(here)) {
        // There need not be one.
        walk.add_ignore(".gitignore");
    }
    walk
}
