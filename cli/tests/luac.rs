//! The `luac` command: what it adds to the references' own, which `suites` compares it with.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
        Self(folder)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_luac"));
        command.args(line.split_whitespace()).current_dir(self.0.path()).env_remove("LUA_VERSION_TARGET");
        command
    }

    fn run(&self, line: &str) -> Result<Vec<u8>, String> {
        outcome(&mut self.command(line))
    }
}

/// The standard output, or the message after the program's name.
fn outcome(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().unwrap();
    if output.status.success() {
        return Ok(output.stdout);
    }
    assert_eq!(output.status.code(), Some(1));
    Err(String::from_utf8_lossy(&output.stderr).split_once(": ").unwrap().1.trim_end().into())
}

#[test]
fn the_version_comes_from_option_name_header_or_environment() {
    let folder = Folder::with(&[("a.lua", b"return 1")]);
    let version = |command: &mut Command| outcome(command).unwrap()[4];
    assert_eq!(version(&mut folder.command("-o - a.lua")), 0x54);
    assert_eq!(version(folder.command("-o - a.lua").env("LUA_VERSION_TARGET", "5.2")), 0x52);
    assert_eq!(
        version(folder.command("--version-target=5.5 -o - a.lua").env("LUA_VERSION_TARGET", "5.2")),
        0x55
    );

    folder.run("--version-target 5.1 a.lua").unwrap();
    assert_eq!(version(folder.command("-o - luac.out").env("LUA_VERSION_TARGET", "5.2")), 0x51);
    let mismatch = folder.run("--version-target 5.3 -p").unwrap_err();
    assert!(mismatch.ends_with("compiled for Lua 5.1, but this is Lua 5.3"), "{mismatch}");

    #[cfg(unix)]
    assert_eq!(
        version(std::os::unix::process::CommandExt::arg0(&mut folder.command("-o - a.lua"), "luac5.3")),
        0x53
    );
}

#[test]
fn options_choose_the_output() {
    let folder = Folder::with(&[("a.lua", b"local secret = 1"), ("b.lua", b"return 2")]);
    let has = |bytes: Vec<u8>, text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    assert!(has(folder.run("-o - a.lua").unwrap(), "secret"));
    assert!(!has(folder.run("-s -o - a.lua").unwrap(), "secret"));
    assert!(!has(folder.run("-l -p a.lua").unwrap(), "secret"));
    assert!(has(folder.run("-l -l -p a.lua").unwrap(), "secret"));
    assert!(!folder.0.path().join("luac.out").exists());

    folder.run("a.lua b.lua").unwrap();
    assert!(
        ["<(luac):0,0>", "<a.lua:0,0>", "<b.lua:0,0>"]
            .iter()
            .all(|name| has(folder.run("-l").unwrap(), name))
    );
    assert!(folder.run("--version-target 5.1 -v").unwrap().starts_with(b"Lua 5.1.5 "));
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::with(&[
        ("bad.lua", b"#!lua\nx ="),
        ("mark.lua", b"\xEF\xBB\xBF"),
        ("wide.lua", b"\xFF\xFEx\0"),
    ]);
    for (line, start) in [
        ("", "no input files given\nusage: "),
        ("-v -s", "no input files given\nusage: "),
        ("-x", "unrecognized option '-x'\nusage: "),
        ("-o", "'-o' needs argument\nusage: "),
        ("-o -s bad.lua", "'-o' needs argument\nusage: "),
        ("--version-target 6", "unknown version '6' in --version-target"),
        ("none.lua", "cannot open none.lua: "),
        ("bad.lua", "bad.lua:2: unexpected symbol near <eof>"),
        ("wide.lua", "wide.lua: the file is in UTF-16"),
        ("--version-target 5.1 --strict mark.lua", "mark.lua:1: unexpected symbol"),
        ("--version-target 5.1 -o none/out mark.lua", "cannot open none/out: "),
    ] {
        let message = folder.run(line).unwrap_err();
        assert!(message.starts_with(start), "luac {line}: {message}");
    }
}
