//! The examples of the README and the manual. Each kind has a check, and a kind without one fails.

#[macro_use]
extern crate suites;

mod folder;
mod shell;

use std::fs;
use std::path::Path;

use folder::Folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// An example, and the function that checks it.
type Check = (String, fn(&str));

/// The examples of a page that are for these tests to check.
fn checks(page: &str) -> Vec<Check> {
    let mut checks = Vec::new();
    for block in read(page).split("```").skip(1).step_by(2) {
        let (language, example) = block.split_once('\n').unwrap();
        let check: fn(&str) = match (page.trim_start_matches("docs/"), language) {
            // Diagrams and formats.
            (_, "" | "text") => continue,
            // The doctests of `moonphase` run these.
            ("README.md" | "embedding.md" | "security.md", "rust") => continue,
            // The page is written from the catalogue, which the `catalogue` tests run.
            ("matrix.md", "lua") => continue,
            // `debugger/tests/manual.test.js` runs these.
            ("debugging.md", "lua" | "json") => continue,
            // `web/tests/package.test.js` runs these.
            ("javascript.md", "ts") => continue,
            (_, "sh") if shell::commands(example).next().is_none() => continue,
            (_, "sh") => shell::run_script,
            (_, "console") => shell::replay,
            ("migrating.md", "diff") => is_patch_of_markdown,
            ("migrating.md" | "fixes.md", "lua") => has_no_finding,
            ("migrating.md", "toml") => is_taken_for_settings,
            ("openresty.md", "nginx") => is_served,
            ("wow.md", "lua") => passes_in_a_session,
            ("embedding.md", "toml") => is_taken_by_cargo,
            ("testing.md", "lua" | "toml") => is_part_of_the_tests,
            _ => panic!("nothing runs this example in {page}:\n{example}"),
        };
        checks.push((example.to_owned(), check));
    }
    checks
}

fn check_page(page: &str) {
    let checks = checks(page);
    assert!(!checks.is_empty(), "{page} has no example to check: take it off the list");
    for (example, check) in checks {
        check(&example);
    }
}

fn is_patch_of_markdown(example: &str) {
    let patch = Folder::new().run("moonphase migrate --from 5.1 --to 5.5 markdown.lua --diff || [ $? = 1 ]");
    let changed = patch.lines().filter(|line| line.starts_with(['+', '-']) && !line.contains("markdown.lua"));
    assert_eq!(changed.collect::<Vec<_>>(), example.lines().collect::<Vec<_>>());
}

fn has_no_finding(example: &str) {
    let folder = Folder::new();
    folder.write("example.lua", example);
    folder.run("moonphase migrate --from 5.1 --to 5.4 --possible example.lua");
}

fn is_taken_for_settings(example: &str) {
    let folder = Folder::new();
    folder.write("moonphase.toml", example);
    folder.write("bin/tool.lua", "");
    folder.run("moonphase migrate || [ $? = 1 ]");
}

fn is_served(example: &str) {
    let folder = Folder::new();
    folder.write("nginx.conf", &example.replace("8080", &folder.port.to_string()));
    folder.write("links.lua", &read("hosts/openresty/examples/shortener/links.lua"));
    let script = "moonphase serve -c nginx.conf\n\
                  curl -d '{\"url\": \"https://www.lua.org/\"}' 127.0.0.1:8080/links\n\
                  curl -i 127.0.0.1:8080/1\n\
                  # Location: https://www.lua.org/";
    shell::run_script_in(&folder, script);
}

fn passes_in_a_session(example: &str) {
    let folder = Folder::new();
    folder.write("example.lua", example);
    assert!(
        folder
            .run("moonphase wow hosts/wow/examples --script example.lua 2>&1")
            .contains("1 of 1 tests pass")
    );
}

fn is_taken_by_cargo(example: &str) {
    let folder = Folder::new();
    folder.write("Cargo.toml", &format!("[package]\nname = 'host'\nedition = '2024'\n{example}"));
    folder.write("src/lib.rs", "");
    let complaints =
        folder.run(&format!("{} metadata --no-deps --format-version 1 2>&1 >/dev/null", env!("CARGO")));
    assert_eq!(complaints, "");
}

/// Each line is in a file that other tests run.
fn is_part_of_the_tests(example: &str) {
    let folders = [
        "suites/cases/regression",
        "suites/programs",
        "suites/benchmarks/operations",
        "compat-matrix/data/catalogue",
    ];
    let files = folders.iter().flat_map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    let texts: Vec<_> = files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect();
    let is_there = |part: &str| texts.iter().any(|text| text.contains(part));
    let is_list = example.starts_with('"');
    assert!(if is_list { example.lines().all(is_there) } else { is_there(example) }, "{example}");
}

macro_rules! pages {
    ($($test:ident $page:literal,)*) => {
        const PAGES: &[&str] = &[$($page),*];
        $(#[test]
        fn $test() {
            check_page($page);
        })*
    };
}

pages! {
    readme "README.md",
    c_modules "docs/c-modules.md",
    command_line "docs/command-line.md",
    compiler "docs/compiler.md",
    embedding "docs/embedding.md",
    executables "docs/executables.md",
    fixes "docs/fixes.md",
    hosts "docs/hosts.md",
    migrating "docs/migrating.md",
    openresty "docs/openresty.md",
    performance "docs/performance.md",
    security "docs/security.md",
    taint "docs/taint.md",
    testing "docs/testing.md",
    wow "docs/wow.md",
}

#[test]
fn no_example_is_left_out() {
    for file in fs::read_dir(Path::new(ROOT).join("docs")).unwrap() {
        let page = format!("docs/{}", file.unwrap().file_name().display());
        assert!(PAGES.contains(&&*page) || checks(&page).is_empty(), "{page} has examples, and no test");
    }
}
