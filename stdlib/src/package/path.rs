//! Search paths: their defaults, the variables that replace those, and the search itself.

use memchr::memmem;

use super::IGNORE_ENVIRONMENT;
use crate::prelude::*;
use crate::sys::platform::{self, SearchPath};
use crate::sys::{File, environment_variable, until_nul};

pub(super) const DIRECTORY_SEPARATOR: &str = std::path::MAIN_SEPARATOR_STR;

/// The file that was found, or else a message that lists those tried.
type Found = std::result::Result<Vec<u8>, Vec<u8>>;

/// Sets `path`, `cpath` and `config`.
pub(super) fn set_fields<'a>(lua: &'a Lua, package: Table<'a>) -> Result<()> {
    let rules = &lua.rules().library;
    for (field, variable, SearchPath { installed, current }) in [
        ("path", "LUA_PATH", platform::lua_path(lua.rules())),
        ("cpath", "LUA_CPATH", platform::c_path(lua.rules())),
    ] {
        let default = match rules.current_directory_first {
            true => bytes![current, ";", installed],
            false => bytes![installed, ";", current],
        };
        let path = platform::with_program_folder(chosen_path(lua, variable, default)?);
        package.set_field(lua, field, lua.string(path)?)?;
    }
    let config = bytes![DIRECTORY_SEPARATOR, "\n;\n?\n!\n-", if rules.config_ends_line { "\n" } else { "" }];
    package.set_field(lua, "config", lua.string(config)?)
}

/// The value of the environment variable, with `;;` standing for the default.
fn chosen_path(lua: &Lua, variable: &str, default: Vec<u8>) -> Result<Vec<u8>> {
    let rules = &lua.rules().library;
    if lua.registry().get_field(lua, IGNORE_ENVIRONMENT).is_truthy() {
        return Ok(default);
    }
    let versioned = format!("{variable}_{}", lua.rules().version).replace('.', "_");
    let names = rules.versioned_path_variables.then_some(&*versioned).into_iter().chain([variable]);
    let Some(path) = names.map(str::as_bytes).find_map(environment_variable) else { return Ok(default) };
    if !rules.default_path_once {
        return replace(lua, &path, b";;", &bytes![";", default, ";"]);
    }
    let Some(mark) = memmem::find(&path, b";;") else { return Ok(path) };
    let parts = [&path[..mark], &default, &path[mark + 2..]];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(&b';'))
}

/// `package.searchpath(name, path [, separator [, replacement]])`.
#[lua_fn("package.searchpath", versions = V52.., luajit = true)]
pub(super) fn searchpath(lua: &Lua) -> Result<Pushed> {
    // The references check these from right to left.
    let replacement = lua.arg::<Option<CText>>(4)?.map_or(DIRECTORY_SEPARATOR.as_bytes(), |text| text.0);
    let separator = lua.arg::<Option<CText>>(3)?.map_or(&b"."[..], |text| text.0);
    let (CText(path), CText(name)) = (lua.arg(2)?, lua.arg(1)?);
    match search(lua, name, path, separator, replacement)? {
        Ok(file) => results(lua, file),
        Err(tried) => results(lua, (Value::Nil, tried)),
    }
}

/// Finds the first template of `path` that gives a readable file for `name`.
pub(super) fn search(
    lua: &Lua,
    name: &[u8],
    path: &[u8],
    separator: &[u8],
    replacement: &[u8],
) -> Result<Found> {
    let rules = &lua.rules().library;
    let name = replace(lua, name, separator, replacement)?;
    let path = until_nul(path);
    let whole = rules.substitutes_whole_path.then(|| replace(lua, path, b"?", &name)).transpose()?;
    let mut tried = Vec::new();
    for template in whole.as_deref().unwrap_or(path).split(|&byte| byte == b';') {
        let file = match whole {
            Some(_) => template.to_vec(),
            None if template.is_empty() => continue,
            None => replace(lua, template, b"?", &name)?,
        };
        if File::open(&file, b"r").is_ok() {
            return Ok(Ok(file));
        }
        let line_break = if rules.searchers_break_lines || !tried.is_empty() { "\n\t" } else { "" };
        append(lua, &mut tried, &[line_break.as_bytes(), b"no file '", &file, b"'"])?;
    }
    Ok(Err(tried))
}

/// `text` with every `from` replaced by `to`. An empty `from` occurs nowhere.
pub fn replace(lua: &Lua, text: &[u8], from: &[u8], to: &[u8]) -> Result<Vec<u8>> {
    let mut result = Vec::new();
    let mut copied = 0;
    for start in memmem::find_iter(text, from).take_while(|_| !from.is_empty()) {
        append(lua, &mut result, &[&text[copied..start], to])?;
        copied = start + from.len();
    }
    append(lua, &mut result, &[&text[copied..]])?;
    Ok(result)
}

/// A long name in a path with many marks can ask for more memory than there is.
fn append(lua: &Lua, text: &mut Vec<u8>, pieces: &[&[u8]]) -> Result<()> {
    for piece in pieces {
        text.try_reserve(piece.len()).map_err(|_| lua.out_of_memory())?;
        text.extend_from_slice(piece);
    }
    Ok(())
}
