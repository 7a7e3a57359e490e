//! From the names of modules to their files, and back.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf, is_separator};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// Writes the two paths, and the name of each module that needs no file, a line for each.
const INQUIRY: &str = r#"
if not package then return end
io.write(package.path, "\n", package.cpath, "\n")
for name in pairs(package.loaded) do io.write(name, "\n") end
for name in pairs(package.preload) do io.write(name, "\n") end"#;

#[derive(Default)]
pub struct Search {
    /// Templates, as in `package.path`.
    pub lua: Vec<String>,
    c: Vec<String>,
    built_in: BTreeSet<String>,
}

pub enum Found {
    BuiltIn,
    Lua(String),
    C(String),
    Nothing,
}

pub fn templates(path: &str) -> impl Iterator<Item = String> {
    path.split(';').filter(|template| !template.is_empty()).map(Into::into)
}

fn first_file(templates: &[String], name: &str) -> Option<String> {
    let name = name.replace('.', "/");
    templates.iter().map(|template| template.replace('?', &name)).find(|file| Path::new(file).is_file())
}

/// The files at or below `root`.
fn files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(root).follow_links(true).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path())
}

/// The name for which `template` gives `file`.
fn name_of(file: &Path, template: &str) -> Option<String> {
    let (folder, suffix) = template.split_once('?')?;
    let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).ok();
    let (file, folder) = (absolute(file)?, absolute(folder.as_ref())?);
    let name = file
        .strip_prefix(folder)
        .ok()?
        .to_str()?
        .strip_suffix(&suffix.replace(is_separator, MAIN_SEPARATOR_STR))?;
    (!name.contains('.')).then(|| name.replace(is_separator, "."))
}

impl Search {
    /// Where `lua` looks, when it has these options.
    pub fn of(lua: &Path, options: &[&str]) -> Result<Self> {
        let mut command = Command::new(lua);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LUA_INIT"))
        {
            command.env_remove(name);
        }
        let output = command.args(options).args(["-e", INQUIRY]).output();
        let output = output.with_context(|| format!("cannot run {}", lua.display()))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
        let answer = String::from_utf8_lossy(&output.stdout);
        let mut lines = answer.lines();
        let mut path = || templates(lines.next().unwrap_or_default()).collect();
        Ok(Self { lua: path(), c: path(), built_in: lines.map(Into::into).collect() })
    }

    pub fn find(&self, name: &str) -> Found {
        if self.built_in.contains(name) {
            return Found::BuiltIn;
        }
        let root = name.split('.').next().unwrap_or(name);
        let library = || first_file(&self.c, name).or_else(|| first_file(&self.c, root)).map(Found::C);
        first_file(&self.lua, name).map(Found::Lua).or_else(library).unwrap_or(Found::Nothing)
    }

    /// The modules that `--embed` means: those in a file or a folder, and a module with all that are below it.
    pub fn names(&self, given: &str) -> BTreeSet<String> {
        let module = given.strip_suffix(".*").unwrap_or(given);
        let mut names = BTreeSet::new();
        for template in &self.lua {
            let below =
                template.split_once('?').map(|(folder, _)| folder.to_owned() + &module.replace('.', "/"));
            let found = files(given.as_ref()).chain(below.iter().flat_map(|below| files(below.as_ref())));
            names.extend(found.filter_map(|file| name_of(&file, template)));
        }
        names.extend(
            first_file(&self.lua, module).filter(|_| !module.contains(is_separator)).map(|_| module.into()),
        );
        names
    }
}
