//! An add-on's `.toc` file.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use moonphase::{GameType, Wow};

use crate::paths;

const EXTENSION: &str = ".toc";

/// What a manifest says for one game and locale.
#[derive(Debug, Default)]
pub struct Manifest {
    /// With their keys in lower case.
    fields: Vec<(BString, BString)>,
    pub files: Vec<Entry>,
}

/// A file of an add-on.
#[derive(Debug)]
pub struct Entry {
    pub path: BString,
    /// It loads at login, even if the rest of its add-on loads on demand.
    pub is_bootstrap: bool,
    /// Whether it runs among the secure globals, if that is not up to its add-on. Only the game's code has a say.
    pub is_secure: Option<bool>,
}

/// What may follow an add-on's name in that of its manifest, in order of preference.
fn suffixes(game_type: GameType) -> impl Iterator<Item = String> {
    let former = match game_type {
        GameType::Tbc => Some("BCC"),
        GameType::Wrath => Some("WOTLKC"),
        GameType::Camelot => Some("Forever"),
        _ => None,
    };
    let names = [game_type.into()].into_iter().chain(former).chain([game_type.family()]);
    names.flat_map(|name| [format!("_{name}"), format!("-{name}")]).chain([String::new()])
}

/// The manifest of the add-on `name` for this game, if `folder` has one.
pub fn find(folder: &Path, name: &str, game_type: GameType) -> Option<PathBuf> {
    suffixes(game_type)
        .find_map(|suffix| paths::file(folder, &[format!("{name}{suffix}{EXTENSION}").as_bytes()]))
}

/// The name of the add-on whose manifest a file is, for any game.
pub fn owner(file_name: &str) -> Option<&str> {
    fn without<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
        let (head, tail) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
        tail.eq_ignore_ascii_case(suffix).then_some(head)
    }
    let stem = without(file_name, EXTENSION)?;
    let all_suffixes = GameType::all().flat_map(suffixes);
    all_suffixes.filter_map(|suffix| without(stem, &suffix)).min_by_key(|name| name.len())
}

fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',' || byte.is_ascii_whitespace()).filter(|item| !item.is_empty())
}

/// Whether the condition `name` holds with this list, if it is the name of one.
fn holds(name: &[u8], list: &[u8], game: &Wow) -> Option<bool> {
    let has = |words: &[&str]| {
        items(list).any(|item| words.iter().any(|word| item.eq_ignore_ascii_case(word.as_bytes())))
    };
    let names_game = has(&[game.game_type.into(), game.game_type.family()]);
    match &*name.to_ascii_lowercase() {
        b"allowloadgametype" => Some(names_game),
        b"excludeloadgametype" => Some(!names_game),
        b"allowloadtextlocale" => Some(has(&[&game.locale])),
        b"allowload" => Some(has(&["Game", "Both"])),
        b"allowloadbygamemode" => Some(has(&["Standard"])),
        b"allowloadenvironment" => Some(has(&["Global"])),
        _ => None,
    }
}

/// A directive without the conditions at its end, if they all hold.
fn admit<'a>(mut line: &'a [u8], game: &Wow) -> Option<&'a [u8]> {
    loop {
        let condition = line.strip_suffix(b"]").and_then(|open| open.rsplit_once_str("["));
        let verdict = condition.and_then(|(before, condition)| {
            let (name, list) = condition.split_at(condition.find_byteset(" \t")?);
            Some((before, holds(name, list, game)?))
        });
        match verdict {
            None => return Some(line),
            Some((_, false)) => return None,
            Some((before, true)) => line = before.trim_ascii_end(),
        }
    }
}

impl Entry {
    /// Brackets may stand anywhere in the line. None if a condition does not hold.
    fn parse(line: &[u8], game: &Wow) -> Option<Entry> {
        let mut entry = Entry { path: BString::default(), is_bootstrap: false, is_secure: None };
        let mut rest = line;
        while let Some((before, (inside, after))) =
            rest.split_once_str("[").and_then(|(before, open)| Some((before, open.split_once_str("]")?)))
        {
            entry.path.extend(before);
            let (name, list) = inside.split_at(inside.find_byteset(" \t").unwrap_or(inside.len()));
            match &*name.to_ascii_lowercase() {
                b"family" => entry.path.extend(game.game_type.family().bytes()),
                b"game" => entry.path.extend(game.game_type.to_string().bytes()),
                b"textlocale" | b"regionaltextlocale" => entry.path.extend(game.locale.bytes()),
                b"bootstrap" => entry.is_bootstrap = true,
                b"loadintoenvironment" => {
                    entry.is_secure = Some(list.trim_ascii().eq_ignore_ascii_case(b"secure"))
                }
                _ => match holds(name, list, game) {
                    Some(verdict) => verdict.then_some(())?,
                    None => entry.path.extend([b"[", inside, b"]"].concat()),
                },
            }
            rest = after;
        }
        entry.path.extend(rest);
        entry.path = entry.path.trim_ascii().into();
        Some(entry)
    }
}

impl Manifest {
    pub fn parse(text: &[u8], game: &Wow) -> Manifest {
        let mut manifest = Manifest::default();
        for line in text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii) {
            if let Some(directive) = line.strip_prefix(b"##") {
                let field = admit(directive, game).and_then(|field| field.split_once_str(":"));
                manifest.fields.extend(field.map(|(key, value)| {
                    (key.trim_ascii().to_ascii_lowercase().into(), value.trim_ascii().into())
                }));
            } else if !matches!(line, [] | [b'#', ..]) {
                manifest.files.extend(Entry::parse(line, game));
            }
        }
        manifest
    }

    /// The last value of a key.
    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.fields
            .iter()
            .rfind(|field| field.0.eq_ignore_ascii_case(key.as_bytes()))
            .map(|field| &field.1[..])
    }

    pub fn localized(&self, key: &str, locale: &str) -> Option<&[u8]> {
        self.get(&format!("{key}-{locale}")).or_else(|| self.get(key))
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value == b"1" || value.eq_ignore_ascii_case(b"true"))
    }

    /// The items of every key that `is_wanted` picks by its name in lower case.
    pub fn list(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<String> {
        let values = self.fields.iter().filter(|field| is_wanted(&field.0)).flat_map(|field| items(&field.1));
        values.map(|item| item.to_str_lossy().into_owned()).collect()
    }

    /// Whether no condition among its keys rules this game out. The lists of a key that is repeated add up.
    pub fn allows(&self, game: &Wow) -> bool {
        let whole_list = |wanted: &BString| bstr::join(",", self.list(|key| key == wanted));
        !self.is_set("OnlyBetaAndPTR")
            && self.fields.iter().all(|(key, _)| holds(key, &whole_list(key), game) != Some(false))
    }
}
