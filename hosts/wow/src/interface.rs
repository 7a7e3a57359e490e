//! A checkout of the game's own interface code.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use moonphase::{GameType, Wow};

use crate::{manifest, paths};

/// The add-on that has the documentation of the game's functions.
pub const DOCUMENTATION: &str = "Blizzard_APIDocumentationGenerated";

/// Every game has this add-on, with a manifest for that game.
const CORE: &str = "Blizzard_FrameXML";

/// Where the game's code is.
#[derive(Clone, Debug)]
pub struct Interface {
    /// That of its add-ons.
    pub(crate) folder: PathBuf,
}

/// `11.0.5.57171` or `11_0_5` as 110005.
fn interface_number(version: &str) -> Option<u32> {
    let mut parts = version.trim().split(['.', '_']).map(|part| part.parse::<u8>().ok().map(u32::from));
    Some(parts.next()?? * 10000 + parts.next()?? * 100 + parts.next()??)
}

impl Interface {
    /// `root` is the checkout, its `Interface`, or the `AddOns` in that. This also sets the version of `game` if none is
    /// set, and with no `game_type` its kind.
    pub fn open(root: &Path, game_type: Option<GameType>, game: &mut Wow) -> Result<Interface> {
        ensure!(root.is_dir(), "{} is not a folder", root.display());
        let below = |names: &[&str]| {
            names.iter().try_fold(root.to_owned(), |folder, name| paths::child(&folder, name.as_bytes()))
        };
        let mut places = [&["Interface", "AddOns"][..], &["AddOns"], &[]].into_iter().filter_map(below);
        let folder = places
            .find(|folder| paths::child(folder, DOCUMENTATION.as_bytes()).is_some())
            .with_context(|| {
                format!(
                    "{} is not the game's interface code: it has no Interface/AddOns/{DOCUMENTATION}",
                    root.display()
                )
            })?;
        let interface = Interface { folder };
        game.interface = game.interface.or_else(|| interface.stated_version());
        game.game_type = game_type.or(game.interface.map(GameType::of_interface)).unwrap_or_default();
        game.interface = game.interface.or_else(|| interface.last_deprecation(game.game_type));
        game.awaits_interface = true;
        let core = paths::child(&interface.folder, CORE.as_bytes());
        let is_for_game = |core: PathBuf| {
            let text =
                manifest::find(&core, CORE, game.game_type).and_then(|path| paths::read_text(&path).ok());
            text.is_some_and(|text| manifest::Manifest::parse(&text, game).allows(game))
        };
        let has_game = core.is_none_or(is_for_game)
            && game.interface.is_none_or(|number| GameType::of_interface(number) == game.game_type);
        ensure!(
            has_game,
            "the code in {} is not that of the game {}: see --game",
            root.display(),
            game.game_type
        );
        Ok(interface)
    }

    /// Mirrors of the code have a file `version.txt`.
    fn stated_version(&self) -> Option<u32> {
        let file =
            self.folder.ancestors().take(3).find_map(|folder| paths::file(folder, &[b"version.txt"]))?;
        interface_number(str::from_utf8(&paths::read_text(&file).ok()?).ok()?)
    }

    /// The game's export does not say its version, but has a file for each recent one that has deprecated something.
    fn last_deprecation(&self, game_type: GameType) -> Option<u32> {
        let files = paths::child(&self.folder, b"Blizzard_Deprecated")?.read_dir().ok()?.flatten();
        let versions = files.filter_map(|file| {
            interface_number(file.path().file_stem()?.to_str()?.strip_prefix("Deprecated_")?)
        });
        versions.filter(|&number| GameType::of_interface(number) == game_type).max()
    }
}
