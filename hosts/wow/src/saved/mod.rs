//! Saved variables: where their files are, and replacing those safely.

mod read;
mod recognise;
mod write;

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use moonphase::{Character, Lua, Value};
use output::{Output, Replaces};

use crate::addons::{AddOn, AddOns};
use crate::files::{Action, Step};
use crate::{Options, paths};
use recognise::{Contents, is_saved_variables};

const FOLDER: &str = "SavedVariables";

/// Tables may nest this deeply. Lua's own compiler, and so the game, gives up at about 200.
const MAX_DEPTH: usize = 1000;

/// How many names a backup may try: `.bak`, `.bak2` and so on.
const BACKUP_NAMES: usize = 9;

/// The first line of a file that the game would fail to load. Its variables are then nil here too, as they would be
/// there. A file without the line always loads, so nothing that has been stored is out of reach.
const TOO_LARGE: &str =
    "-- The game cannot load this file. Remove this line to have Moonphase load it all the same.";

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

    /// Fails if any add-on would save its variables in a file that the session runs.
    pub fn check_apart_from_sources(
        &self,
        addons: &AddOns,
        steps: &[Vec<Step>],
        options: &Options,
    ) -> Result<()> {
        let saved: Vec<_> =
            addons.of_user().flat_map(|(_, addon)| self.files(addon)).map(|file| file.path).collect();
        let existing: HashSet<_> = saved.iter().filter_map(|path| output::identity(path)).collect();
        if existing.is_empty() {
            return Ok(());
        }
        let sources = steps
            .iter()
            .flatten()
            .filter(|step| matches!(step.action, Action::File))
            .map(|step| step.path.clone());
        for source in sources.chain(options.stubs.iter().chain(&options.scripts).cloned()) {
            ensure!(
                !output::identity(&source).is_some_and(|identity| existing.contains(&identity)),
                "saved variables would replace {}, which the session runs: give --saved another folder",
                source.display()
            );
        }
        Ok(())
    }

    pub fn files(&self, addon: &AddOn) -> impl Iterator<Item = SavedFile> {
        let all = declared(addon).concat();
        let scopes = self.0.iter().zip(declared(addon)).filter(|(_, names)| !names.is_empty());
        scopes.map(move |(folder, names)| {
            let path = within(folder.clone(), &format!("{}.lua", addon.name));
            let real_paths = path.canonicalize().ok().zip(addon.folder.canonicalize().ok());
            let is_among_sources = real_paths.is_some_and(|(file, addon)| file.starts_with(addon));
            SavedFile {
                addon: addon.name.clone(),
                path,
                is_among_sources,
                names,
                all: all.clone(),
                undeclared: Vec::new(),
                text: Vec::new(),
                is_beyond_game: false,
            }
        })
    }
}

pub struct SavedFile {
    pub addon: String,
    path: PathBuf,
    /// It is in the add-on's own folder.
    is_among_sources: bool,
    names: Vec<String>,
    /// The names of both of the add-on's files.
    all: Vec<String>,
    /// What it held besides, perhaps for another release of the add-on.
    undeclared: Vec<(String, Value)>,
    /// What it held when it was read.
    text: Vec<u8>,
    /// It has been read, although the game would have failed to.
    is_beyond_game: bool,
}

impl SavedFile {
    /// Sets the globals that the file has. After an error none is set, and it must not be written.
    pub fn read(&mut self, lua: &Lua) -> Result<()> {
        if self.path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(());
        }
        for (name, value) in self
            .variables(lua)
            .with_context(|| format!("{} does not load, and is left as it is", self.path.display()))?
        {
            lua.globals().raw_set(&name, &value)?;
            if !self.all.contains(&name) && !value.is_nil() {
                self.undeclared.push((name, value));
            }
        }
        Ok(())
    }

    fn variables(&mut self, lua: &Lua) -> Result<Vec<(String, Value)>> {
        self.text = paths::read_text(&self.path)?;
        let refusal = recognise::refusal_of_game(&self.text);
        if let Some(refusal) = refusal.as_ref().filter(|_| self.text.starts_with(TOO_LARGE.as_bytes())) {
            bail!("{refusal}");
        }
        if let Some(variables) = read::in_layout_of_game(lua, &self.text) {
            self.is_beyond_game = refusal.is_some();
            self.check_names(variables.iter().map(|(name, _)| name), !self.is_among_sources)?;
            return Ok(variables);
        }
        match recognise::by_compiling(&self.text) {
            Contents::Data(names) => self.check_names(names.iter(), false)?,
            Contents::Code => bail!("it is code, not saved variables"),
            // The state words the error.
            Contents::Unknown => {}
        }
        Ok(read::by_running(lua, &self.text, &self.path)?)
    }

    /// Other files of data assign globals too, but not those that the add-on saves. Only one that looks as if the game
    /// had written it may be of a release that saved others.
    fn check_names<'a>(&self, mut assigned: impl Iterator<Item = &'a String>, takes_any: bool) -> Result<()> {
        let has_variables = assigned.any(|name| takes_any || self.all.contains(name));
        ensure!(has_variables || self.text.trim_ascii().is_empty(), "it holds no saved variables");
        Ok(())
    }

    pub fn write(&self, lua: &Lua) -> Result<()> {
        let current = self.names.iter().map(|name| Ok((name.clone(), lua.globals().raw_get(name)?)));
        let variables = current.chain(self.undeclared.iter().cloned().map(Ok)).collect::<Result<Vec<_>>>();
        let cannot_write = || format!("{} cannot be written, and is left as it is", self.path.display());
        let mut text =
            variables.and_then(|variables| write::text(lua, &variables)).with_context(cannot_write)?;
        let refusal = recognise::refusal_of_game(&text);
        if refusal.is_some() && !self.is_beyond_game {
            text.splice(..0, TOO_LARGE.bytes());
        }
        self.replace(lua, &text).with_context(cannot_write)?;
        refusal.map_or(Ok(()), |refusal| {
            bail!("{} is written, but the game could not load it: {refusal}", self.path.display())
        })
    }

    /// As in the game, the text that it had stays beside it.
    fn replace(&self, lua: &Lua, text: &[u8]) -> Result<()> {
        let old = if self.path.is_file() { fs::read(&self.path)? } else { Vec::new() };
        if old == text {
            return Ok(());
        }
        let test = |found: &[u8]| found == self.text || is_saved_variables(lua, found);
        let earlier = Replaces::Earlier { kind: "saved variables", test: &test };
        let output = Output::new(&self.path, earlier).making_folders();
        output.check()?;
        if !old.is_empty() {
            self.back_up(&old, earlier)?;
        }
        Ok(output.write(text)?)
    }

    /// Writes the first of the backup's names that has no other file.
    fn back_up(&self, old: &[u8], earlier: Replaces) -> Result<()> {
        let extensions = ["bak".into()].into_iter().chain((2..=BACKUP_NAMES).map(|n| format!("bak{n}")));
        for path in extensions.map(|extension| self.path.with_added_extension(extension)) {
            let backup = Output::new(&path, earlier).sparing([&*self.path]).like(&self.path);
            if backup.check().is_ok() {
                return backup.write(old).with_context(|| format!("cannot write {}", path.display()));
            }
        }
        bail!("other files have all the names for its backup")
    }
}
