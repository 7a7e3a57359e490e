//! A reader's folder, with the files that the examples name.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use compat_matrix::Interpreter;
use suites::harness::OrIgnore;
use suites::needs;
use tempfile::TempDir;

use crate::{ROOT, read};

const MARKDOWN: &str = "/usr/share/lua/5.1/markdown.lua";

const SCRIPTS: &[&str] =
    &["legacy.lua", "script.lua", "main.lua", "levels.lua", "handler.lua", "tests/run.lua", "src/module.lua"];

const ROCKSPEC: &str = r#"package = "tides" version = "1.0-1" source = { url = "." }
build = { type = "builtin", modules = { tides = "tides.c" } }"#;

const TILES: &str = r#"local tiles = { ["2:3"] = "grass" }
local function tile_at(px, py) return tiles[px / 16 .. ":" .. py / 16] end
print(tile_at(32, 48))
"#;

/// Ends the test as ignored if `script` names a tool or a library that is not installed.
fn require_what_is_named(script: &str) {
    for line in script.lines() {
        let command = line.split(' ').find(|word| !word.contains('='));
        if let Some(tool @ ("cc" | "curl" | "git" | "luarocks" | "script")) = command {
            needs::program(tool).or_ignore();
        }
    }
    if script.contains("markdown.lua") {
        needs::file([MARKDOWN], "lua-markdown").or_ignore();
    }
    if script.contains(r#"require("cjson")"#) {
        let module = format!("/usr/lib/{}-linux-gnu/lua/5.1/cjson.so", env::consts::ARCH);
        needs::file([module], "lua-cjson").or_ignore();
    }
}

pub struct Folder {
    root: TempDir,
    /// A free port, in place of the examples' 8080.
    pub port: u16,
}

impl Folder {
    pub fn new() -> Folder {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = Folder { root: TempDir::new().unwrap(), port };
        SCRIPTS.iter().for_each(|script| folder.write(script, "print 'ran'"));
        folder.write("tests.lua", "dofile 'src/module.lua'");
        folder.write("tides-1.0-1.rockspec", ROCKSPEC);
        folder.write("tides.c", &read("suites/modules/project/tides.c"));
        folder.write("halve.lua", "print(7 // 2)");
        folder.write("tiles.lua", TILES);
        folder.write("markdown.lua", &fs::read_to_string(MARKDOWN).unwrap_or_default());
        folder.write("markdown_pages.lua", &read("suites/libraries/markdown_pages.lua"));
        folder.write("nginx.conf", &format!("http {{ server {{ listen 127.0.0.1:{port}; }} }}"));
        folder.write("MyAddOn/MyAddOn.toc", "main.lua");
        folder.write("MyAddOn/main.lua", "CreateFrame('Frame')");
        let documentation = "Blizzard_APIDocumentationGenerated";
        folder.write(&format!("wow-ui-source/Interface/AddOns/{documentation}/{documentation}.toc"), "");
        for host in ["hosts/openresty/examples", "hosts/wow/examples"] {
            let files = walkdir::WalkDir::new(Path::new(ROOT).join(host)).into_iter().map(Result::unwrap);
            for file in files.filter(|file| file.file_type().is_file()) {
                let name = file.path().strip_prefix(ROOT).unwrap().to_str().unwrap();
                folder.write(name, &read(name).replace("127.0.0.1:8080", &format!("127.0.0.1:{port}")));
            }
        }
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What a shell script prints, which must succeed.
    pub fn run(&self, script: &str) -> String {
        require_what_is_named(script);
        let commands = Path::new(env!("CARGO_BIN_EXE_lua")).parent().unwrap();
        let mut shell = Command::new(needs::program("bash").or_ignore());
        Interpreter::isolate(shell.args(["-e", "-c", script]).current_dir(&self.root));
        shell.envs(env::var_os("LUA_REFERENCES").map(|folders| ("LUA_REFERENCES", folders)));
        if script.contains("moonphase matrix") {
            needs::c_compiler().or_ignore();
            shell.env("LUA_SUITES", needs::official_suites().or_ignore());
        }
        shell.env("PATH", format!("{}:{}", commands.display(), env::var("PATH").unwrap()));
        let output = shell.env("HOME", self.root.path()).env("no_proxy", "*").output().unwrap();
        let [printed, complaints] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{script}\n{printed}\n{complaints}");
        printed
    }
}
