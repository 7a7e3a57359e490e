//! What can be chosen of the game.

use stdlib::kit::*;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

/// The settings of the World of Warcraft profile.
#[derive(Clone, Debug)]
pub struct Wow {
    /// Keeps `io`, `os`, `require` and the rest of what the game removes, for test runners.
    pub keeps_libraries: bool,
    /// Lets `%d` write numbers beyond 32 bits, which the game refuses.
    pub formats_wide_integers: bool,
    /// Has the default error handler only list errors, for `Moonphase.GetErrors`, and not show them.
    pub defers_errors: bool,
    /// Follows taint through every variable, as the game does. Such a state has no native code.
    pub tracks_taint: bool,
    /// Leaves out the stand-ins for the game's own interface code, because the host is going to load that code.
    #[doc(hidden)]
    pub awaits_interface: bool,
    /// The game's version as manifests write it, such as 110005 for 11.0.5. Without one it is a recent release.
    pub interface: Option<u32>,
    /// One of [`Wow::LOCALES`].
    pub locale: String,
    /// Which game it is.
    pub game_type: GameType,
    /// Who plays.
    pub character: Character,
}

impl Default for Wow {
    fn default() -> Wow {
        Wow {
            keeps_libraries: false,
            formats_wide_integers: false,
            defers_errors: false,
            tracks_taint: false,
            awaits_interface: false,
            interface: None,
            locale: Wow::LOCALES[0].into(),
            game_type: GameType::default(),
            character: Character::default(),
        }
    }
}

/// The player's character.
#[derive(Clone, Debug)]
pub struct Character {
    /// Its name.
    pub name: String,
    /// The name of its realm.
    pub realm: String,
    /// Its class in English, such as `Death Knight`.
    pub class: String,
    /// Its race in English, such as `Night Elf`.
    pub race: String,
    /// `Alliance`, `Horde` or `Neutral`.
    pub faction: String,
    /// From 1 to 5: US, KR, EU, TW or CN.
    pub region: u8,
}

impl Default for Character {
    fn default() -> Character {
        let [name, realm, class, race, faction] =
            ["Player", "Realm", "Warrior", "Human", "Alliance"].map(Into::into);
        Character { name, realm, class, race, faction, region: 1 }
    }
}

/// A kind of the game, as manifests name it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
#[allow(missing_docs, reason = "they are the game's own names")]
pub enum GameType {
    #[default]
    Standard,
    Vanilla,
    #[strum(serialize = "TBC")]
    Tbc,
    Wrath,
    Cata,
    Mists,
    #[strum(to_string = "Camelot", serialize = "Forever")]
    Camelot,
}

impl GameType {
    /// Each of them.
    pub fn all() -> impl Iterator<Item = GameType> {
        <GameType as strum::IntoEnumIterator>::iter()
    }

    /// `Mainline` or `Classic`.
    pub fn family(self) -> &'static str {
        if matches!(self, GameType::Standard | GameType::Camelot) { "Mainline" } else { "Classic" }
    }

    /// The version of a recent release, as manifests write it.
    pub fn recent_interface(self) -> u32 {
        match self {
            GameType::Standard => 120100,
            GameType::Vanilla => 11509,
            GameType::Tbc => 20506,
            GameType::Wrath => 30405,
            GameType::Cata => 40402,
            GameType::Mists => 50504,
            GameType::Camelot => 16001,
        }
    }

    /// The kind of game that has a version.
    pub fn of_interface(interface: u32) -> GameType {
        match interface {
            ..16000 => GameType::Vanilla,
            16000..20000 => GameType::Camelot,
            20000..30000 => GameType::Tbc,
            30000..40000 => GameType::Wrath,
            40000..50000 => GameType::Cata,
            50000..60000 => GameType::Mists,
            _ => GameType::Standard,
        }
    }
}

impl Wow {
    /// The languages of the game's text.
    pub const LOCALES: [&str; 11] =
        ["enUS", "deDE", "esES", "esMX", "frFR", "itIT", "koKR", "ptBR", "ruRU", "zhCN", "zhTW"];

    /// Tells the simulation.
    pub(super) fn describe<'a>(&self, lua: &'a Lua, game: Table<'a>) -> Result<()> {
        let Character { name, realm, class, race, faction, region } = &self.character;
        let game_type: &str = self.game_type.into();
        let texts = [
            ("locale", &*self.locale),
            ("game_type", game_type),
            ("family", self.game_type.family()),
            ("name", name),
            ("realm", realm),
            ("class", class),
            ("race", race),
            ("faction", faction),
        ];
        texts.into_iter().try_for_each(|(key, text)| game.set_field(lua, key, lua.string(text)?))?;
        game.set_field(lua, "has_interface", self.awaits_interface)?;
        game.set_field(
            lua,
            "interface",
            f64::from(self.interface.unwrap_or(self.game_type.recent_interface())),
        )?;
        game.set_field(lua, "region", f64::from(*region))
    }
}
