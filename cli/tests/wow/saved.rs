//! Saved variables.

use crate::Folder;

const FILE: &str = "saved/A.lua";

fn addon(code: &str) -> Folder {
    Folder::with(&[("A/A.toc", "## SavedVariables: DB, Other\nmain.lua"), ("A/main.lua", code)])
}

/// What `code` prints after login.
fn after_login(folder: &Folder, code: &str) -> String {
    folder.write("drive.lua", code);
    folder.play("A --saved saved --script drive.lua")
}

#[test]
fn they_are_written_after_logout_in_the_layout_of_the_game() {
    let folder = addon(
        "DB = { 'a', { true }, [5] = 1.5, text = 'ü\\n\"', code = print } DB.cycle = DB
         local f = CreateFrame('Frame') f:RegisterEvent('PLAYER_LOGOUT')
         f:SetScript('OnEvent', function() DB[1] = 'late' end)",
    );
    folder.play("A --saved saved");
    let text = folder.read(FILE);
    assert!(
        text.starts_with("\nDB = {\n\t\"late\",\n\t{\n\t\ttrue,\n\t},\n")
            && text.ends_with(",\n}\nOther = nil\n"),
        "{text}"
    );
    assert!(
        text.contains("\t[5] = 1.5,\n")
            && text.contains("\t[\"text\"] = \"ü\\n\\\"\",\n")
            && text.lines().count() == 10,
        "{text}"
    );
}

#[test]
fn any_bytes_and_numbers_read_back_the_same() {
    let folder = addon(
        "function Make()
           local zero, bytes, many, deep = 0, {}, {}, {}
           for byte = 0, 255 do bytes[string.char(byte, 49)] = string.char(49, byte) end
           for n = 1, 200000 do many[n] = n / 7 end
           for _ = 1, 150 do deep = { deep } end
           return { 1, nil, 3, bytes = bytes, many = many, deep = deep, [true] = false, [-0.5] = 2^63, [1/0] = -1/0,
                    nan = 0/0, zero = zero * -1, least = 2^-1074, sum = 0.1 + 0.2, big = 2^53 + 2 }
         end
         function Same(a, b)
           if type(a) ~= 'table' then return a == b and (a ~= 0 or 1/a == 1/b) or a ~= a and b ~= b end
           for key, value in pairs(a) do assert(Same(value, b[key]), key) end
           return #a == #b and table.count(a) == table.count(b)
         end",
    );
    after_login(&folder, "DB = Make()");
    assert_eq!(after_login(&folder, "print(Same(DB, Make())) DB.many, DB.deep = nil"), "true");
    let code = "dofile('saved/A.lua') local made = Make() made.many, made.deep = nil print(Same(DB, made))";
    let arguments = ["--profile=wow", "--keep-libs", "-e", "dofile('A/main.lua')", "-e", code];
    assert_eq!(folder.run(env!("CARGO_BIN_EXE_lua"), &arguments).output, "true\n");
}

#[test]
fn a_file_too_large_for_the_game_is_an_error_but_loses_nothing() {
    let depth =
        "local depth, at = 0, DB while at.inner do depth, at = depth + 1, at.inner end print(#DB, depth)";
    for (fill, size) in [
        ("for n = 1, 300000 do DB[n] = n / 7 end", "300000 0\n"),
        ("for _ = 1, 900 do DB = { inner = DB } end", "0 900\n"),
    ] {
        let folder = addon("DB = {}");
        let play = |script: &str| {
            folder.write("drive.lua", script);
            folder.wow("A --saved saved --script drive.lua")
        };
        play(fill).reports(1, &["is written, but the game could not load it"]);
        let written = folder.read(FILE);
        play("").reports(1, &["A.lua does not load"]);
        assert_eq!(folder.read(FILE), written);
        // Without its first line it is a file of version 1.
        folder.write(FILE, &written[written.find(['\r', '\n']).unwrap()..]);
        for _ in 0..2 {
            assert_eq!(play(depth).output, size);
        }
    }
}

#[test]
fn files_of_the_game_and_edited_ones_load() {
    let folder = addon("DB, Other = 'default', 'default'");
    for text in [
        "\r\nDB = {\r\n\t\"a\", -- [1]\r\n\tnil --[[ skipped ]], -- [2]\r\n\t-1e-05, -- [3]\r\n\t[\"k\"] = 1,\r\n}\r\nOther = nil\r\n",
        "\u{feff}local k = 1; DB = { 'a', nil, -0.00001, k = k }; Other = nil",
    ] {
        folder.write(FILE, text);
        assert_eq!(after_login(&folder, "print(#DB, DB[1], DB[3], DB.k, Other)"), "3 a -1e-05 1 nil");
        assert_eq!(folder.read("saved/A.lua.bak"), text);
    }
}

#[test]
fn a_file_that_fails_is_reported_and_never_overwritten() {
    let folder = addon("DB = {}");
    for text in ["Other = 1\nDB = {\n\t[\"cut\"] = ", "Other = 1\n\nDB = nothing.here"] {
        folder.write(FILE, text);
        folder.wow("A --saved saved").reports(1, &["A.lua does not load", "A.lua:3:"]);
        assert_eq!(folder.read(FILE), text);
    }
    folder.write(FILE, "DB = 1");
    folder.write("drive.lua", "for _ = 1, 2000 do DB = { DB } end");
    folder.wow("A --saved saved --script drive.lua").reports(1, &["cannot be written", "nested"]);
    assert_eq!(folder.read(FILE), "DB = 1");
}

#[test]
fn characters_have_files_of_their_own_and_nothing_else_is_lost() {
    let folder = addon("Mine = (Mine or 0) + 1 print(DB, Mine)");
    folder.write(
        "A/A.toc",
        "## SavedVariables: DB\n## SavedVariablesPerCharacter: Mine\n## LoadSavedVariablesFirst: 1\nmain.lua",
    );
    folder.write("account/SavedVariables/a.lua", "DB = 7\nRetired = { 1 }");
    let play = |name| folder.play(&format!("A --saved account --character {name}"));
    assert_eq!([play("Ann"), play("Bob"), play("Ann")], ["7 1", "7 1", "7 2"]);
    assert_eq!(folder.read("account/Realm/Ann/SavedVariables/A.lua"), "\nMine = 2\n");
    assert!(folder.read("account/SavedVariables/a.lua").contains("Retired = {"));
    folder.wow("A --saved account --character ../x").reports(2, &["cannot name a folder"]);
}
