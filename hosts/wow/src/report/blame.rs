//! Whose fault an error is.

use crate::addons::{AddOn, AddOns};
use crate::files::Step;

/// How the game's path of each add-on's file starts.
const ADDONS: &str = "Interface/AddOns/";

/// What Lua puts in the place of the start of a long path.
const ELLIPSIS: &str = "...";

pub struct Blame<'a> {
    pub addons: &'a AddOns,
    pub steps: &'a [Vec<Step>],
}

impl Blame<'_> {
    fn named(&self, name: &str) -> Option<&AddOn> {
        self.addons.index(name).map(|index| &self.addons.list[index])
    }

    /// The add-on with whose file a line starts.
    pub fn addon_at(&self, line: &str) -> Option<&AddOn> {
        self.named(line.strip_prefix(ADDONS)?.split('/').next()?)
    }

    /// `files` are those of the calls that the error has ended. It is the game's only if they are all the game's: so a
    /// function of the game's that refuses an add-on's arguments is that add-on's fault. None is for a script's.
    pub fn owner(&self, message: &str, files: &[&str], taint: Option<&str>) -> Option<&AddOn> {
        let owners = Vec::from_iter(files.iter().map(|file| self.addon_at(file)));
        let users = owners.iter().find(|owner| owner.is_none_or(|addon| !addon.is_of_game));
        match users.or(owners.first()) {
            Some(&owner) => owner,
            None => taint.and_then(|name| self.named(name)).or_else(|| self.addon_at(message)),
        }
    }

    /// A line with the path at its start in full. Add-ons may have files alike, so `files` are tried first.
    pub fn with_whole_path(&self, line: &str, files: &[&str]) -> String {
        let whole =
            line.strip_prefix(ELLIPSIS).and_then(|rest| rest.split_once(':')).and_then(|(end, rest)| {
                let mut names =
                    files.iter().copied().chain(self.steps.iter().flatten().map(|step| &*step.name));
                Some(format!("{}:{rest}", names.find(|name| name.ends_with(end))?))
            });
        whole.unwrap_or_else(|| line.into())
    }

    /// The lines of a traceback that are about scripts.
    pub fn stack(&self, traceback: &str, files: &[&str]) -> Vec<String> {
        let is_own = |line: &str| {
            ["[game]", "[C]", "(tail call)", "stack traceback"].iter().any(|own| line.starts_with(own))
        };
        traceback
            .lines()
            .map(str::trim)
            .filter(|line| !is_own(line))
            .map(|line| self.with_whole_path(line, files))
            .collect()
    }
}
