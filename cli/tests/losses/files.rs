//! What each command refuses to replace.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::Folder;

const OLD: &str = "print(table.getn({}))\n";
const FIX: &str = "moonphase migrate --from 5.1 --to 5.4";
const COUNTER: &str = "local f = CreateFrame('Frame') f:RegisterEvent('PLAYER_LOGIN')
    f:SetScript('OnEvent', function() KeepDB = (KeepDB or 0) + 1 end)";

fn addon(files: &str) -> Folder {
    Folder::with(&[
        ("Keep/Keep.toc", &format!("## SavedVariables: KeepDB\n{files}")),
        ("Keep/Count.lua", COUNTER),
    ])
}

#[test]
fn saved_variables_replace_no_file_that_the_session_runs() {
    let folder = addon("Keep.lua\nCount.lua");
    folder.write("Keep/Keep.lua", "KeepDB = 5");
    folder.write("stubs/Keep.lua", "KeepDB = 6");
    fs::create_dir(folder.path("linked")).unwrap();
    symlink("../Keep/Count.lua", folder.path("linked/Keep.lua")).unwrap();
    for options in ["--saved Keep", "--saved linked", "--saved stubs --stubs stubs/Keep.lua"] {
        assert!(folder.run(&format!("moonphase wow Keep {options}"), 2).contains("which the session runs"));
    }
    let texts = ["Keep/Keep.lua", "stubs/Keep.lua", "Keep/Count.lua"].map(|name| folder.read(name));
    assert_eq!(texts, ["KeepDB = 5", "KeepDB = 6", COUNTER]);
}

#[test]
fn saved_variables_replace_no_other_file() {
    let folder = addon("Count.lua");
    for text in
        ["KeepDB = {} print('ran')", "function Keep() end", "local a = 1", "-- notes", "Prices = { 1 }"]
    {
        folder.write("Keep/Keep.lua", text);
        let printed = folder.run("moonphase wow Keep --saved Keep", 1);
        assert!(printed.contains("left as it is") && !printed.contains("ran"), "{printed}");
        assert_eq!(folder.read("Keep/Keep.lua"), text);
    }
    let notes = "local gold = 100 Prices = { sword = 3 * gold } return Prices";
    folder.write("data/Keep.lua", notes);
    assert!(folder.run("moonphase wow Keep --saved data", 1).contains("left as it is"));
    assert_eq!(folder.read("data/Keep.lua"), notes);
}

#[test]
fn a_backup_takes_the_place_of_backups_only() {
    let folder = addon("Count.lua");
    folder.write("saved/Keep.lua", "KeepDB = 1");
    folder.write("saved/Keep.lua.bak", COUNTER);
    for _ in 0..2 {
        folder.run("moonphase wow Keep --saved saved", 0);
    }
    let texts = ["", ".bak", ".bak2"].map(|ending| folder.read(&format!("saved/Keep.lua{ending}")));
    assert_eq!(texts, ["\nKeepDB = 3\n", COUNTER, "\nKeepDB = 2\n"]);
}

#[test]
fn build_replaces_only_what_it_has_built() {
    let folder = Folder::with(&[("main.lua", "print(1)"), ("main", "a wrapper")]);
    fs::copy(env!("CARGO_BIN_EXE_lua"), folder.path("lua")).unwrap();
    for line in ["moonphase build main.lua", "moonphase build main.lua -o lua"] {
        assert!(folder.run(line, 2).contains("it is not an executable that moonphase has built"));
    }
    assert_eq!(folder.read("main"), "a wrapper");
    symlink("app", folder.path("link")).unwrap();
    for line in ["moonphase build main.lua -o app", "moonphase build main.lua -o link"] {
        folder.run(line, 0);
    }
    assert!(folder.path("link").is_symlink());
}

#[test]
fn a_prefix_is_judged_file_by_file() {
    let folder = Folder::with(&[]);
    folder.run("moonphase env .", 0);
    for name in ["bin/lua", "bin/luac5.1", "include/lualib.h"] {
        _ = fs::remove_file(folder.path(name));
        folder.write(name, "theirs");
        assert!(folder.run("moonphase env --version-target 5.1 .", 2).contains("is not Moonphase's"));
        assert!(folder.read(name) == "theirs" && folder.read("include/lua.h").contains("Lua 5.4"));
        fs::remove_file(folder.path(name)).unwrap();
    }
}

#[test]
fn a_matrix_replaces_only_a_matrix() {
    for form in ["json", "markdown", "html"] {
        let folder = Folder::with(&[("notes", "mine")]);
        let line = format!("moonphase matrix --only functions --{form}");
        assert!(folder.run(&format!("{line} notes"), 2).contains("it is not a matrix"));
        assert_eq!(folder.read("notes"), "mine");
        for _ in 0..2 {
            folder.run(&format!("{line} page"), 0);
        }
    }
}

#[test]
fn luac_compiles_in_place_as_the_reference_does_but_spares_a_read_only_file() {
    let folder = Folder::with(&[("a.lua", "print(1)"), ("kept", "mine")]);
    folder.run("luac -o a.lua a.lua", 0);
    assert!(folder.read("a.lua").starts_with("\x1bLua"));
    fs::set_permissions(folder.path("kept"), Permissions::from_mode(0o444)).unwrap();
    assert!(folder.run("luac -o kept a.lua", 1).contains("cannot open kept"));
    assert_eq!(folder.read("kept"), "mine");
}

#[test]
fn a_fix_reaches_every_name_of_a_file_and_spares_a_read_only_one() {
    let folder = Folder::with(&[("src/a.lua", OLD), ("src/locked.lua", OLD)]);
    for name in ["src/b.lua", "twin"] {
        fs::hard_link(folder.path("src/a.lua"), folder.path(name)).unwrap();
    }
    fs::set_permissions(folder.path("src/locked.lua"), Permissions::from_mode(0o444)).unwrap();
    let printed = folder.run(&format!("{FIX} --fix src"), 2);
    assert!(
        printed.contains("locked.lua: left alone") && printed.matches("left alone").count() == 1,
        "{printed}"
    );
    assert_eq!([folder.read("twin"), folder.read("src/locked.lua")], ["print(#{})\n", OLD]);
}

#[test]
fn a_gitignore_outside_the_project_hides_nothing() {
    for marker in ["project/.git/HEAD", "project/README"] {
        let files = [(".gitignore", "*"), ("project/.gitignore", "made.lua"), (marker, "")];
        let folder = Folder::with(&files);
        ["project/src/own.lua", "project/src/made.lua"].into_iter().for_each(|name| folder.write(name, OLD));
        for path in [".", "src"] {
            let output = folder
                .command(&format!("{FIX} {path}"))
                .current_dir(folder.path("project"))
                .output()
                .unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(report.contains("own.lua") && !report.contains("made.lua"), "{output:?}");
        }
    }
}

#[test]
fn a_patch_spells_odd_names() {
    let folder = Folder::with(&[("my file.lua", OLD), ("a\"b.lua", OLD)]);
    let patch = folder.run(&format!("{FIX} --diff ."), 1);
    assert!(patch.contains("+++ b/my file.lua\t\n") && patch.contains("+++ \"b/a\\042b.lua\"\n"), "{patch}");
}
