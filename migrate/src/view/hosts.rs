//! The globals that a project says its host gives, in the settings of luacheck and of the Lua language server.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value as Json;

use super::read_settings;

/// In a `.luacheckrc`, `files[PATTERN]` is always a table.
const LUACHECK_PRELUDE: &str = "stds = {}
    files = setmetatable({}, { __index = function(files, pattern) files[pattern] = {} return files[pattern] end })";

#[derive(Default)]
pub(crate) struct Hosts {
    declarations: Vec<Declaration>,
}

/// Some names, such as `vim` or `table.getn`, and the files that have them.
struct Declaration {
    folder: PathBuf,
    /// For the paths within the folder. A match on a folder holds for all that is in it.
    pattern: Option<GlobMatcher>,
    names: Vec<String>,
}

impl Hosts {
    pub const FILES: [&str; 3] = [".luacheckrc", ".luarc.json", ".luarc.jsonc"];

    /// Those that all files have.
    pub fn giving(names: &[String]) -> Self {
        Self {
            declarations: vec![Declaration { folder: PathBuf::new(), pattern: None, names: names.into() }],
        }
    }

    /// Reads the settings in `folder`. Gives a message for each file that could not be read to its end.
    pub fn read(&mut self, folder: &Path) -> Vec<String> {
        let mut problems = Vec::new();
        for path in Self::FILES.map(|name| folder.join(name)).into_iter().filter(|path| path.is_file()) {
            let Ok(text) = fs::read(&path) else { continue };
            let is_lua = path.ends_with(Self::FILES[0]);
            let problem =
                if is_lua { self.read_luacheck(folder, &text) } else { self.read_server(folder, &text) };
            problems.extend(
                problem.map(|problem| format!("{} was not read to its end: {problem}", path.display())),
            );
        }
        problems
    }

    fn read_luacheck(&mut self, folder: &Path, text: &[u8]) -> Option<String> {
        let (settings, problem) = read_settings(LUACHECK_PRELUDE, text);
        let by_file = entries(&settings["files"]).filter_map(|(pattern, options)| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?;
            Some(((pattern != ".").then(|| glob.compile_matcher()), options))
        });
        for (pattern, options) in by_file.chain([(None, &settings)]) {
            let standards = options["std"].as_str().unwrap_or_default().split('+');
            let standards = standards.map(|name| &settings["stds"][name.trim()]).chain([&options["std"]]);
            let mut names = Vec::new();
            for options in standards.chain([options]) {
                for key in ["globals", "read_globals", "new_globals", "new_read_globals"] {
                    add_names(&options[key], "", &mut names);
                }
            }
            self.declarations.push(Declaration { folder: folder.into(), pattern, names });
        }
        problem
    }

    fn read_server(&mut self, folder: &Path, text: &[u8]) -> Option<String> {
        let text = String::from_utf8_lossy(text);
        let settings: Json = match jsonc_parser::parse_to_serde_value(
            text.trim_start_matches('\u{FEFF}'),
            &Default::default(),
        ) {
            Ok(settings) => settings,
            Err(error) => return Some(error.to_string()),
        };
        let lists = [
            &settings["diagnostics.globals"],
            &settings["Lua.diagnostics.globals"],
            &settings["diagnostics"]["globals"],
            &settings["Lua.diagnostics"]["globals"],
            &settings["Lua"]["diagnostics"]["globals"],
        ];
        let names = lists.into_iter().filter_map(Json::as_array).flatten().filter_map(Json::as_str);
        self.declarations.push(Declaration {
            folder: folder.into(),
            pattern: None,
            names: names.map(String::from).collect(),
        });
        None
    }

    pub(super) fn has_anywhere(&self, name: &[u8]) -> bool {
        self.declarations
            .iter()
            .flat_map(|declaration| &declaration.names)
            .any(|other| other.as_bytes() == name)
    }

    pub(super) fn names_for(&self, file: &Path) -> Vec<&str> {
        let applies = |declaration: &&Declaration| {
            file.strip_prefix(&declaration.folder).is_ok_and(|inner| {
                declaration
                    .pattern
                    .as_ref()
                    .is_none_or(|pattern| inner.ancestors().any(|path| pattern.is_match(path)))
            })
        };
        self.declarations
            .iter()
            .filter(applies)
            .flat_map(|declaration| &declaration.names)
            .map(String::as_str)
            .collect()
    }
}

fn entries(table: &Json) -> impl Iterator<Item = (&String, &Json)> {
    table.as_object().into_iter().flatten()
}

/// A name is an item of the list, or a key whose table may have `fields` of the same form.
fn add_names(list: &Json, prefix: &str, names: &mut Vec<String>) {
    for (key, value) in entries(list) {
        let name = format!("{prefix}{}", value.as_str().unwrap_or(key));
        add_names(&value["fields"], &format!("{name}."), names);
        names.push(name);
    }
}
