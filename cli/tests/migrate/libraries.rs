//! Real libraries, on copies.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use suites::harness::OrIgnore;
use suites::needs;

use crate::Project;

/// A copy of some installed modules, with the script of `suites/libraries` that drives them.
fn copy(modules: &[&str], script: &str, to: &str) -> Project {
    fn add(project: Project, root: &Path, name: &Path) -> Project {
        match fs::read_dir(root.join(name)) {
            Ok(entries) => entries
                .fold(project, |project, entry| add(project, root, &name.join(entry.unwrap().file_name()))),
            Err(_) => project.with(name, fs::read(root.join(name)).unwrap()),
        }
    }
    let root = std::env::var_os("LUA_LIBRARIES").map_or("/usr/share/lua/5.1".into(), PathBuf::from);
    for module in modules {
        needs::file([root.join(module)], module).or_ignore();
    }
    let script = fs::read(format!("{}/../suites/libraries/{script}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    modules
        .iter()
        .fold(Project::new("5.1", to), |project, module| add(project, &root, Path::new(module)))
        .with("drive.lua", script)
}

#[test]
fn lua_markdown_moves_up() {
    for to in ["5.4", "5.5"] {
        let project = copy(&["markdown.lua"], "markdown_pages.lua", to);
        let old = project.outcome("5.1", "drive.lua");
        assert!(old.1 == Some(0) && project.outcome(to, "drive.lua") != old);
        assert_eq!(project.migrate("--fix markdown.lua").status.code(), Some(0));
        assert_eq!(project.outcome(to, "drive.lua"), old);
    }
}

#[test]
fn luacheck_moves_up() {
    let project = copy(&["luacheck"], "luacheck.lua", "5.5");
    // It reads its own sources, so the ones to compare by are those after the fix.
    assert_ne!(project.outcome("5.5", "drive.lua").1, Some(0));
    assert_eq!(project.migrate("--fix luacheck").status.code(), Some(0));
    let old = project.outcome("5.1", "drive.lua");
    assert_eq!((project.outcome("5.5", "drive.lua"), old.1), (old, Some(0)));
}

#[test]
fn portable_libraries_are_clean() {
    let project = copy(&["dkjson.lua", "inspect.lua"], "dkjson.lua", "5.4");
    assert_eq!(project.migrate("dkjson.lua inspect.lua").status.code(), Some(0));
}

/// Each fails on 5.4, by its syntax or by the name beside it.
const PLANTS: [(&str, &str); 10] = [
    ("local _ = unpack({})", "unpack"),
    ("local compile = loadstring; compile('')", "loadstring"),
    ("setfenv(1, _G)", "setfenv"),
    ("local t = table; local _ = t.getn({})", "getn"),
    ("for _ in ('x'):gfind('.') do end", "gfind"),
    ("local _ = _G['math'].mod(1, 2)", "math"),
    ("local _ = package.loaders[1]", "package"),
    ("local goto = 1", "goto"),
    ("local _ = { goto = 1 }", "goto"),
    ("local _ = '\\.'", "\\."),
];

#[test]
fn penlight_is_clean_but_for_what_is_planted_in_it() {
    let mut project = copy(&["pl"], "penlight.lua", "5.4");
    assert_eq!(project.migrate("pl").status.code(), Some(0));
    let (mut planted, mut plants) = (BTreeSet::new(), PLANTS.iter().cycle());
    for entry in fs::read_dir(project.path("pl")).unwrap() {
        let name = format!("pl/{}", entry.unwrap().file_name().display());
        let mut lines: Vec<_> = project.text(&name).lines().map(String::from).collect();
        let locals: String = lines.iter().filter(|line| line.starts_with("local ")).cloned().collect();
        let headers = lines
            .iter_mut()
            .zip(1..)
            .filter(|(line, _)| line.starts_with("function ") && line.ends_with(')') && !line.contains("--"));
        for (line, number) in headers.step_by(3) {
            let (plant, _) = plants.find(|(_, word)| !locals.contains(word)).unwrap();
            *line += &format!(" {plant};");
            planted.insert((name.clone(), number));
        }
        project = project.with(&name, lines.join("\n"));
    }
    let report = project.report("pl");
    let found = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| (found["file"].as_str().unwrap().to_owned(), found["line"].as_u64().unwrap()));
    assert!(planted.len() >= 100);
    assert_eq!(
        found.collect::<BTreeSet<_>>().symmetric_difference(&planted).collect::<Vec<_>>(),
        Vec::<&(String, u64)>::new()
    );
}
