//! Saved variables: where their files are, and replacing those safely.

mod read;
mod write;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use moonphase::{Character, Lua, Value};

use crate::addons::AddOn;
use crate::paths;

const FOLDER: &str = "SavedVariables";

/// Tables may nest this deeply. Lua's own compiler, and so the game, gives up at about 200.
const MAX_DEPTH: usize = 1000;

/// The names that an add-on saves for the account, and for the character.
pub fn declared(addon: &AddOn) -> [Vec<String>; 2] {
    [&b"savedvariables"[..], b"savedvariablespercharacter"]
        .map(|wanted| addon.manifest.list(|key| key == wanted))
}

/// The folders for the account and for the character.
pub struct Store([PathBuf; 2]);

/// What `folder` has by that name in any case, or else would have.
fn within(folder: PathBuf, name: &str) -> PathBuf {
    paths::child(&folder, name.as_bytes()).unwrap_or_else(|| folder.join(name))
}

impl Store {
    pub fn open(folder: &Path, character: &Character) -> Result<Store> {
        ensure!(folder.is_dir() || !folder.exists(), "{} is not a folder", folder.display());
        for name in [&character.realm, &character.name] {
            ensure!(
                Path::new(name).components().eq([Component::Normal(name.as_ref())]),
                "'{name}' cannot name a folder"
            );
        }
        let account = paths::child(folder, FOLDER.as_bytes()).unwrap_or_else(|| folder.into());
        Ok(Store([
            account,
            [&character.realm, &character.name, FOLDER].into_iter().fold(folder.into(), within),
        ]))
    }

    pub fn files(&self, addon: &AddOn) -> impl Iterator<Item = SavedFile> {
        let all = declared(addon).concat();
        let scopes = self.0.iter().zip(declared(addon)).filter(|(_, names)| !names.is_empty());
        scopes.map(move |(folder, names)| {
            let path = within(folder.clone(), &format!("{}.lua", addon.name));
            SavedFile { path, names, all: all.clone(), undeclared: Vec::new() }
        })
    }
}

pub struct SavedFile {
    path: PathBuf,
    names: Vec<String>,
    /// The names of both of the add-on's files.
    all: Vec<String>,
    /// What it held besides, perhaps for another release of the add-on.
    undeclared: Vec<(String, Value)>,
}

impl SavedFile {
    /// Sets the globals that the file has. After an error none is set, and it must not be written.
    pub fn read(&mut self, lua: &Lua) -> Result<()> {
        if self.path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(());
        }
        let variables =
            paths::read_text(&self.path).and_then(|text| Ok(read::variables(lua, &text, &self.path)?));
        for (name, value) in variables
            .with_context(|| format!("{} does not load, and is left as it is", self.path.display()))?
        {
            lua.globals().raw_set(&name, &value)?;
            if !self.all.contains(&name) && !value.is_nil() {
                self.undeclared.push((name, value));
            }
        }
        Ok(())
    }

    pub fn write(&self, lua: &Lua) -> Result<()> {
        let current = self.names.iter().map(|name| Ok((name.clone(), lua.globals().raw_get(name)?)));
        let variables = current.chain(self.undeclared.iter().cloned().map(Ok)).collect::<Result<Vec<_>>>();
        let outcome = variables.and_then(|variables| replace(&self.path, &write::text(lua, &variables)?));
        outcome.with_context(|| format!("{} cannot be written, and is left as it is", self.path.display()))
    }
}

/// Gives `path` this text in one step. As in the game, the text that it had stays beside it.
fn replace(path: &Path, text: &[u8]) -> Result<()> {
    let Some(old) = path.try_exists()?.then(|| fs::read(path)).transpose()? else {
        fs::create_dir_all(path.with_file_name(""))?;
        return write_atomically(path, text, None);
    };
    if old != text {
        let permissions = path.metadata()?.permissions();
        ensure!(!permissions.readonly(), "it is read-only");
        write_atomically(&path.with_added_extension("bak"), &old, Some(&permissions))?;
        write_atomically(&path.canonicalize()?, text, Some(&permissions))?;
    }
    Ok(())
}

fn write_atomically(path: &Path, text: &[u8], permissions: Option<&fs::Permissions>) -> Result<()> {
    let mut file =
        tempfile::Builder::new().make_in(path.with_file_name("."), |path| fs::File::create_new(path))?;
    permissions.map(|permissions| file.as_file().set_permissions(permissions.clone())).transpose()?;
    file.write_all(text)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
