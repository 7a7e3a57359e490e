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
}

impl GameType {
    /// Each of them.
    pub fn all() -> impl Iterator<Item = GameType> {
        <GameType as strum::IntoEnumIterator>::iter()
    }

    /// `Mainline` or `Classic`.
    pub fn family(self) -> &'static str {
        if self == GameType::Standard { "Mainline" } else { "Classic" }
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
            ("name", name),
            ("realm", realm),
            ("class", class),
            ("race", race),
            ("faction", faction),
        ];
        texts.into_iter().try_for_each(|(key, text)| game.set_field(lua, key, lua.string(text)?))?;
        game.set_field(lua, "region", f64::from(*region))
    }
}
