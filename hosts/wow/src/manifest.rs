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
    pub files: Vec<BString>,
}

/// What may follow an add-on's name in that of its manifest, in order of preference.
fn suffixes(game_type: GameType) -> impl Iterator<Item = String> {
    let former = match game_type {
        GameType::Tbc => Some("BCC"),
        GameType::Wrath => Some("WOTLKC"),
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
        _ => None,
    }
}

/// The line without the conditions at its end, if they all hold.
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

impl Manifest {
    pub fn parse(text: &[u8], game: &Wow) -> Manifest {
        let mut manifest = Manifest::default();
        let lines =
            text.split(|byte| b"\r\n".contains(byte)).filter_map(|line| admit(line.trim_ascii(), game));
        for line in lines {
            if let Some((key, value)) = line.strip_prefix(b"##").and_then(|field| field.split_once_str(":")) {
                manifest
                    .fields
                    .push((key.trim_ascii().to_ascii_lowercase().into(), value.trim_ascii().into()));
            } else if !matches!(line, [] | [b'#', ..]) {
                let path = line.replace("[Family]", game.game_type.family());
                let path =
                    path.replace("[Game]", game.game_type.to_string()).replace("[TextLocale]", &game.locale);
                manifest.files.push(path.into());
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

    /// Whether no condition among its keys rules this game out.
    pub fn allows(&self, game: &Wow) -> bool {
        self.fields.iter().all(|(key, list)| holds(key, list, game) != Some(false))
    }
}
