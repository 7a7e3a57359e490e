//! The shell examples of the manual, run as they stand.
//!
//! A line that is only a comment shows what the example prints. Lines that install software are left out.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use compat_matrix::Interpreter;
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The readers' own scripts, which the examples name.
const SCRIPTS: &[&str] =
    &["legacy.lua", "script.lua", "main.lua", "levels.lua", "tests.lua", "tests/run.lua", "src/module.lua"];

const ROCKSPEC: &str = r#"package = "tides" version = "1.0-1" source = { url = "." }
build = { type = "builtin", modules = { tides = "tides.c" } }"#;

fn readers_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    for script in SCRIPTS.iter().map(|script| folder.path().join(script)) {
        fs::create_dir_all(script.parent().unwrap()).unwrap();
        fs::write(script, "print 'ran'").unwrap();
    }
    fs::write(folder.path().join("tides-1.0-1.rockspec"), ROCKSPEC).unwrap();
    for shared in ["hosts", "suites/modules/project/tides.c"].map(|shared| Path::new(ROOT).join(shared)) {
        std::os::unix::fs::symlink(&shared, folder.path().join(shared.file_name().unwrap())).unwrap();
    }
    folder
}

fn run_examples(page: &str) {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let examples: Vec<_> =
        text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let installs = |line: &&str| line.starts_with("apt ") || line.starts_with("cargo ");
        let script = example.lines().filter(|line| !installs(line)).collect::<Vec<_>>().join("\n");
        let (folder, commands) = (readers_folder(), Path::new(env!("CARGO_BIN_EXE_lua")).parent().unwrap());
        let mut shell = Command::new("bash");
        Interpreter::isolate(shell.args(["-e", "-c", &script]).current_dir(&folder));
        shell.env("PATH", format!("{}:{}", commands.display(), env::var("PATH").unwrap()));
        let output = shell.env("HOME", folder.path()).output().unwrap();
        assert!(output.status.success(), "{example}\n{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8_lossy(&output.stdout);
        for shown in example.lines().filter_map(|line| line.strip_prefix("# ")) {
            assert!(printed.lines().any(|line| line == shown), "{example}\n{printed}");
        }
    }
}

macro_rules! pages {
    ($($test:ident $page:literal,)*) => {$(
        #[test]
        fn $test() {
            run_examples($page);
        }
    )*};
}

pages! {
    readme "README.md",
    command_line "docs/command-line.md",
    compiler "docs/compiler.md",
    executables "docs/executables.md",
    migrating "docs/migrating.md",
    security "docs/security.md",
    wow "docs/wow.md",
}

#[test]
fn c_modules() {
    // Outside CI, LuaRocks and Debian's modules may be missing.
    if env::var_os("CI").is_some() || Path::new("/usr/bin/luarocks").exists() {
        run_examples("docs/c-modules.md");
    }
}
