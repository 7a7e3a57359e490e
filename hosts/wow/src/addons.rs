//! Finding add-ons, and the order in which they load.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::manifest::{self, Manifest};
use crate::{Options, paths};

/// Why an add-on cannot load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Disabled,
    /// It is for another game.
    Incompatible,
    /// Its manifest cannot be read.
    Corrupt(String),
    DependencyMissing(String),
    DependencyRefused(String),
}

impl Refusal {
    /// The game's word for it.
    pub fn code(&self) -> &'static str {
        match self {
            Refusal::Disabled => "DISABLED",
            Refusal::Incompatible => "INCOMPATIBLE",
            Refusal::Corrupt(_) => "CORRUPT",
            Refusal::DependencyMissing(_) => "DEP_MISSING",
            Refusal::DependencyRefused(_) => "DEP_DISABLED",
        }
    }
}

#[derive(Debug)]
pub struct AddOn {
    pub name: String,
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub refusal: Option<Refusal>,
    /// It is a part of the game's own interface code.
    pub is_of_game: bool,
    /// Another add-on decides when it loads.
    is_managed: bool,
}

impl AddOn {
    fn read(name: String, folder: PathBuf, is_of_game: bool, options: &Options) -> AddOn {
        let mut addon = AddOn {
            name,
            folder,
            manifest: Manifest::default(),
            refusal: None,
            is_of_game,
            is_managed: false,
        };
        addon.refusal = addon.read_manifest(options).err();
        addon
    }

    fn read_manifest(&mut self, options: &Options) -> Result<(), Refusal> {
        let path =
            manifest::find(&self.folder, &self.name, options.game.game_type).ok_or(Refusal::Incompatible)?;
        let text = paths::read_text(&path)
            .map_err(|error| Refusal::Corrupt(format!("{}: {error}", path.display())))?;
        self.manifest = Manifest::parse(&text, &options.game);
        let is_disabled =
            self.manifest.get("DefaultState").is_some_and(|state| state.eq_ignore_ascii_case(b"disabled"))
                && !options.enabled.iter().any(|name| name.eq_ignore_ascii_case(&self.name));
        match () {
            () if !self.manifest.allows(&options.game) => Err(Refusal::Incompatible),
            () if is_disabled => Err(Refusal::Disabled),
            () => Ok(()),
        }
    }

    pub fn required(&self) -> Vec<String> {
        self.manifest.list(|key| key.starts_with(b"dep") || key.starts_with(b"requireddep"))
    }

    pub fn optional(&self) -> Vec<String> {
        self.manifest.list(|key| key.starts_with(b"optionaldep"))
    }

    fn loads_with(&self) -> Vec<String> {
        self.manifest.list(|key| key == b"loadwith")
    }

    pub fn is_on_demand(&self) -> bool {
        self.manifest.is_set("LoadOnDemand") || self.is_managed || !self.loads_with().is_empty()
    }

    /// Whether its files run among globals that add-ons cannot reach.
    pub fn is_secure(&self) -> bool {
        self.is_of_game && self.manifest.is_set("UseSecureEnvironment")
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        folder.read_dir().with_context(|| format!("cannot read the folder {}", folder.display()))?;
    Ok(listing.flatten().map(|entry| entry.path()).collect())
}

/// The name of the add-on in `folder`, if there is one. Its manifests may differ from the name of a folder that the
/// user has chosen, which can be a checkout.
fn name_in(folder: &Path, is_chosen: bool) -> Result<Option<String>> {
    let own = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file_names: Vec<_> =
        entries(folder)?.iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
    let owners: BTreeSet<_> = file_names.iter().filter_map(|name| manifest::owner(name)).collect();
    let is_own =
        |name: &str| name.eq_ignore_ascii_case(&own) || name.eq_ignore_ascii_case(&format!("{own}.toc"));
    if owners
        .iter()
        .copied()
        .chain(file_names.iter().map(|name| &**name).filter(|name| name.len() > own.len()))
        .any(is_own)
    {
        return Ok(Some(own));
    }
    Ok(owners.first().filter(|_| is_chosen && owners.len() == 1).map(|&name| name.into()))
}

/// All the add-ons that were found, in alphabetical order.
#[derive(Debug)]
pub struct AddOns {
    pub list: Vec<AddOn>,
    /// For each, the add-ons that load before it and those that load with it.
    before: Vec<Vec<usize>>,
    after: Vec<Vec<usize>>,
}

impl AddOns {
    pub fn find(options: &Options) -> Result<AddOns> {
        let mut found = BTreeMap::new();
        for folder in options
            .interface
            .iter()
            .map(|interface| entries(&interface.folder))
            .collect::<Result<Vec<_>>>()?
            .concat()
        {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            found.extend(
                folder.is_dir().then(|| (name.to_lowercase(), AddOn::read(name, folder, true, options))),
            );
        }
        for folder in &options.folders {
            ensure!(
                folder.is_dir(),
                "{} is not a folder: name an add-on's folder, or a folder of them",
                folder.display()
            );
            let mut named = Vec::from_iter(name_in(folder, true)?.map(|name| (name, folder.clone())));
            if named.is_empty() {
                for child in entries(folder)?.into_iter().filter(|path| path.is_dir()) {
                    named.extend(name_in(&child, false)?.map(|name| (name, child)));
                }
            }
            ensure!(
                !named.is_empty(),
                "{} has no add-on: none has a .toc file named after its folder",
                folder.display()
            );
            for (name, folder) in named {
                let place = folder.canonicalize()?;
                match found.insert(name.to_lowercase(), AddOn::read(name, folder, false, options)) {
                    Some(twin) if twin.folder.canonicalize()? != place => {
                        bail!("{} is in both {} and {}", twin.name, twin.folder.display(), place.display())
                    }
                    _ => {}
                }
            }
        }
        let mut addons =
            AddOns { list: found.into_values().collect(), before: Vec::new(), after: Vec::new() };
        addons.link();
        Ok(addons)
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.list.binary_search_by_key(&name.to_lowercase(), |addon| addon.name.to_lowercase()).ok()
    }

    fn link(&mut self) {
        let indices =
            |names: Vec<String>| names.iter().filter_map(|name| self.index(name)).collect::<Vec<_>>();
        let before =
            self.list.iter().map(|addon| indices([addon.required(), addon.optional()].concat())).collect();
        let (mut after, mut dependants) =
            (vec![Vec::new(); self.list.len()], vec![Vec::new(); self.list.len()]);
        let mut refused = Vec::new();
        for (index, addon) in self.list.iter().enumerate() {
            indices(addon.loads_with()).into_iter().for_each(|leader| after[leader].push(index));
            indices(addon.required()).into_iter().for_each(|needed| dependants[needed].push(index));
            let missing = addon.required().into_iter().find(|name| self.index(name).is_none());
            refused.extend(
                addon.refusal.clone().or(missing.map(Refusal::DependencyMissing)).map(|why| (index, why)),
            );
        }
        let managed = Vec::from_iter(self.list.iter().map(|addon| {
            let managers = indices(addon.manifest.list(|key| key == b"loadmanagers"));
            managers.into_iter().any(|manager| self.list[manager].refusal.is_none())
        }));
        self.list.iter_mut().zip(managed).for_each(|(addon, is_managed)| addon.is_managed = is_managed);
        (self.before, self.after) = (before, after);
        refused.iter().for_each(|(index, why)| self.list[*index].refusal = Some(why.clone()));
        let mut pending: Vec<_> = refused.into_iter().map(|(index, _)| index).collect();
        while let Some(index) = pending.pop() {
            for &dependant in &dependants[index] {
                if self.list[dependant].refusal.is_none() {
                    self.list[dependant].refusal =
                        Some(Refusal::DependencyRefused(self.list[index].name.clone()));
                    pending.push(dependant);
                }
            }
        }
    }

    /// Those that are not the game's own.
    pub fn of_user(&self) -> impl Iterator<Item = (usize, &AddOn)> {
        self.list.iter().enumerate().filter(|(_, addon)| !addon.is_of_game)
    }

    /// The game's own or else the others, in the order in which they are considered at login.
    pub fn in_order(&self, of_game: bool) -> Vec<usize> {
        let mut order =
            Vec::from_iter((0..self.list.len()).filter(|&index| self.list[index].is_of_game == of_game));
        let is_first = |addon: &AddOn| of_game && (addon.manifest.is_set("LoadFirst") || addon.is_secure());
        order.sort_by_key(|&index| !is_first(&self.list[index]));
        order
    }

    /// What loading `roots` loads, in order, each once. A cycle is broken where it closes.
    pub fn sequence(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        enum Task {
            Visit(usize),
            Load(usize),
        }
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.list.len()]);
        let mut tasks: Vec<_> = roots.into_iter().map(Task::Visit).collect();
        tasks.reverse();
        while let Some(task) = tasks.pop() {
            let next = match task {
                Task::Visit(index) if is_seen[index] || self.list[index].refusal.is_some() => continue,
                Task::Visit(index) => {
                    is_seen[index] = true;
                    tasks.push(Task::Load(index));
                    &self.before[index]
                }
                Task::Load(index) => {
                    order.push(index);
                    &self.after[index]
                }
            };
            tasks.extend(next.iter().rev().copied().map(Task::Visit));
        }
        order
    }
}
