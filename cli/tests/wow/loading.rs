//! Manifests, the order of loading, and the report.

use crate::Folder;

const SAY_NAME: &str = "print((...))";

/// Add-ons that print their names, each with these lines in its manifest.
fn addons(manifests: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[]);
    for (name, lines) in manifests {
        folder.write(&format!("{name}/{name}.toc"), format!("{lines}\nmain.lua"));
        folder.write(&format!("{name}/main.lua"), SAY_NAME);
    }
    folder
}

#[test]
fn dependencies_load_first_and_once() {
    let folder = addons(&[
        ("a", "## OptionalDeps: Absent, C\n## RequiredDeps: d"),
        ("B", "## Dependencies: E"),
        ("C", ""),
        ("D", "## LoadOnDemand: 1"),
        ("E", "## Dep: B"),
        ("F", "## LoadOnDemand: 1"),
        ("G", "## LoadWith: C"),
    ]);
    assert_eq!(folder.play("."), "D, C, G, a, E, B");
}

#[test]
fn what_cannot_load_is_reported() {
    let folder = addons(&[
        ("A", "## Dependencies: Absent"),
        ("B", "## Dependencies: A"),
        ("C", "## DefaultState: disabled"),
        ("D", "## AllowLoadGameType: classic"),
        ("E", "gone.lua"),
    ]);
    let outcome = folder.wow(".");
    outcome.reports(
        1,
        &["A needs Absent", "B needs A", "C is disabled", "D is for another game", "cannot find gone.lua"],
    );
    assert_eq!(outcome.output, "E\n");
    assert_eq!(folder.play("C D --enable c --game wrath"), "C, D");
    folder.wow("D").reports(1, &["no add-on can load"]);
    folder.wow("D/D.toc").reports(2, &["is not a folder"]);
}

#[test]
fn the_game_and_the_locale_choose_the_manifest_and_its_files() {
    let folder = Folder::with(&[]);
    for suffix in ["", "_Classic", "-BCC", "_mists"] {
        let lines = "[Family]\\[Game].lua [AllowLoadGameType vanilla, standard]\n[TextLocale].lua [AllowLoadTextLocale deDE] \
                     [ExcludeLoadGameType tbc]\nglue.lua [AllowLoad Glue]";
        folder.write(&format!("checkout/A{suffix}.toc"), format!("A{suffix}.lua\n{lines}"));
        folder.write(&format!("checkout/A{suffix}.lua"), format!("print('A{suffix}')"));
    }
    for name in ["Mainline/Standard", "Classic/Vanilla", "deDE"] {
        folder.write(&format!("checkout/{name}.lua"), format!("print('{name}')"));
    }
    assert_eq!(folder.play("checkout"), "A, Mainline/Standard");
    assert_eq!(folder.play("checkout --game vanilla --locale deDE"), "A_Classic, Classic/Vanilla, deDE");
    assert_eq!(folder.play("checkout --game TBC --locale deDE"), "A-BCC");
    assert_eq!(folder.play("checkout --game Mists --list"), "checkout/A_mists.lua");
}

#[test]
fn files_work_as_people_save_them() {
    let folder = Folder::with(&[
        ("Libs/Lib-1.0/lib.lua", "print('lib')"),
        ("A/Sub/Ünï.LUA", "\u{feff}select(2, ...).x = 1\r\n"),
    ]);
    folder.write("A/a.TOC", b"\xEF\xBB\xBF## title: [A] M\xFCller\r\n## Title-deDE: x\r\n# no\r\nsub\\\xC3\xBCn\xC3\xAF.lua \r\nembed/lib-1.0/Lib.lua\r\nb.lua");
    folder.write(
        "A/b.lua",
        "print(select(2, ...).x, C_AddOns.GetAddOnMetadata(..., 'Title') == '[A] M\\252ller')",
    );
    assert_eq!(folder.play("A --libs Libs"), "lib, 1 true");
    folder.write("A/a.TOC", b"\xFF\xFEb\0");
    folder.wow("A").reports(1, &["a.TOC: the file is in UTF-16"]);
}

#[test]
fn a_session_has_the_events_of_the_game() {
    let folder = addons(&[("A", "watch.lua"), ("B", "## LoadOnDemand: 1")]);
    let watch = "local f = CreateFrame('Frame') f:RegisterAllEvents()
                 f:SetScript('OnEvent', function(_, ...) print(IsLoggedIn(), ...) end)
                 C_Timer.After(2, function() print('timer') end) print(Stub, UnitClass('player'))";
    folder.write("A/watch.lua", watch);
    folder.write("stubs.lua", "Stub = GetRealmName()");
    folder.write("drive.lua", "print(C_AddOns.LoadAddOn('b')) print(C_AddOns.LoadAddOn('Z'))");
    assert_eq!(
        folder.play(". --stubs stubs.lua --script drive.lua --realm Here --class mage"),
        "Here mage MAGE 8, A, false ADDON_LOADED A false, false VARIABLES_LOADED, false SPELLS_CHANGED, \
         true PLAYER_LOGIN, true PLAYER_ENTERING_WORLD true false, B, true ADDON_LOADED B false, true nil, \
         false MISSING, timer, \
         true PLAYER_LEAVING_WORLD, true PLAYER_LOGOUT"
    );
}

#[test]
fn errors_and_unknown_names_are_listed_with_their_lines() {
    let folder = addons(&[("A", "## SavedVariables: DB\nbad.lua\nsyntax.lua")]);
    folder.write(
        "A/bad.lua",
        "Own = Own or DB or os or 1\nlocal _ = C_Timer.Later, UIParent.SetGlow, UIParent.own\nGetMoney()",
    );
    folder.write("A/syntax.lua", "\nx = = 1");
    let outcome = folder.wow("A");
    let unknown = "Unknown names that were read (3):\n  C_Timer.Later: Interface/AddOns/A/bad.lua:2\n  \
                   Frame:SetGlow: Interface/AddOns/A/bad.lua:2\n  GetMoney: Interface/AddOns/A/bad.lua:3\n";
    outcome.reports(
        1,
        &[unknown, "bad.lua:3: attempt to call global 'GetMoney'", "syntax.lua:2: unexpected symbol"],
    );
    assert_eq!(outcome.output, "A\n");
}
