//! Which files are read, and what becomes of their bytes.

use std::fs;

use serde_json::json;

use suites::harness::OrIgnore;
use suites::needs;

use crate::Project;

#[test]
fn folders_are_walked_as_git_would() {
    let mut project = Project::new("5.1", "5.4")
        .with(".gitignore", "build/\n")
        .with("tool", "#!/usr/bin/env lua\nunpack({})");
    for name in ["a.lua", "src/B.LUA", "build/c.lua", ".hidden/d.lua", "e.txt"] {
        project = project.with(name, "unpack({})");
    }
    let files = |arguments| {
        project.report(arguments)["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["file"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(files(". a.lua"), ["a.lua", "src/B.LUA", "tool"]);
    assert_eq!(files("e.txt build/c.lua"), ["e.txt", "build/c.lua"]);
}

#[test]
fn every_other_byte_stays() {
    let before = b"\xEF\xBB\xBF#!/usr/bin/lua\r\n-- caf\xE9\r\n\r\n-- Counts.\r\nfor i = 1, 2 do\r\n\ti = unpack{ table.getn( --[[x]] t ) }\r\nend";
    let after = b"\xEF\xBB\xBF#!/usr/bin/lua\r\n-- caf\xE9\r\n\r\nlocal unpack = table.unpack or unpack\r\n-- Counts.\r\nfor i = 1, 2 do\r\n\tlocal i = i\r\n\ti = unpack{ # --[[x]] t  }\r\nend";
    let project = Project::new("5.1", "5.5").with("a.lua", before);
    assert_eq!(project.migrate("--fix a.lua").status.code(), Some(0));
    assert_eq!(project.read("a.lua").escape_ascii().to_string(), after.escape_ascii().to_string());
    assert_eq!(fs::read_dir(&project.folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn modes_and_links_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project =
        Project::new("5.1", "5.4").with("src/a.lua", "unpack({})").with("elsewhere/b.lua", "unpack({})");
    fs::set_permissions(project.path("src/a.lua"), fs::Permissions::from_mode(0o751)).unwrap();
    symlink("../elsewhere/b.lua", project.path("src/b.lua")).unwrap();
    let report = project.report("--fix src");
    assert_eq!(report["changed"], json!(["src/a.lua"]));
    assert!(report["errors"][0].as_str().unwrap().contains("outside the given paths"));
    assert_eq!(fs::metadata(project.path("src/a.lua")).unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(project.text("elsewhere/b.lua"), "unpack({})");
}

#[test]
fn a_bad_file_is_reported_and_left_alone() {
    let deep = format!("return 1{}", " + x".repeat(30_000));
    let crowded = format!("local {}x; unpack({{}})", "x, ".repeat(199));
    for (text, cause) in [
        (&b"unpack({})\nx = = 1"[..], "line 2: unexpected symbol near '='"),
        (b"\xFF\xFEx\0", "UTF-16"),
        (b"\x1BLuaQ", "precompiled"),
        (deep.as_bytes(), "operators deep"),
        (crowded.as_bytes(), "its fixes would not compile"),
    ] {
        let project = Project::new("5.1", "5.4").with("bad.lua", text).with("good.lua", "unpack({})");
        let output = project.migrate("--fix .");
        assert_eq!(output.status.code(), Some(2), "{cause}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
        assert!(
            project.read("bad.lua") == text && project.text("good.lua").contains("table.unpack"),
            "{cause}"
        );
    }
    let project = Project::new("5.1", "5.4").with("new.lua", "return 7 // 2");
    assert_eq!(
        (project.migrate(".").status.code(), &project.report(".")["skipped"]),
        (Some(0), &json!(["new.lua"]))
    );
    let project = Project::new("5.1", "5.4");
    assert_eq!(["missing.lua", "."].map(|path| project.migrate(path).status.code()), [Some(2); 2]);
}

#[test]
fn a_diff_writes_nothing() {
    let project = Project::new("5.1", "5.4").with("a.lua", "return table.getn(t)\n");
    let output = project.migrate("--diff a.lua");
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "--- a/a.lua\n+++ b/a.lua\n@@ -1 +1 @@\n-return table.getn(t)\n+return #t\n"
    );
    assert_eq!((output.status.code(), project.text("a.lua")), (Some(1), "return table.getn(t)\n".into()));
}

#[test]
fn a_diff_is_a_patch_that_makes_the_fixes() {
    let filler = |count| b"-- caf\xE9\r\n".repeat(count);
    let uses = b"print(table.getn(t), table.maxn(t))\r\n";
    let source =
        [&filler(5)[..], uses, &filler(6), uses, &filler(7), uses, &filler(2), b"return table.getn(t)"]
            .concat();
    let [fixed, patched] = [(); 2].map(|()| Project::new("5.1", "5.4").with("a.lua", &source));
    assert_eq!(fixed.migrate("--fix a.lua --helper old.lua").status.code(), Some(0));
    let patch = patched.migrate("--diff a.lua --helper old.lua").stdout;
    let patched = patched.with("fixes.patch", patch);
    let mut git = std::process::Command::new(needs::program("git").or_ignore());
    git.args(["apply", "fixes.patch"]);
    let output = patched.run(git);
    assert!(output.status.success(), "{output:?}");
    for file in ["a.lua", "old.lua"] {
        assert_eq!(patched.read(file), fixed.read(file));
    }
}
