//! `moonphase build`, and the executables that it makes.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const VERSIONS: [&str; 5] = ["5.1", "5.2", "5.3", "5.4", "5.5"];

/// A project in a folder of its own.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn remove(&self, name: &str) {
        let path = self.0.path().join(name);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    /// The exit status, output and errors.
    fn run(&self, program: impl AsRef<Path>, arguments: &[&str]) -> (i32, String, String) {
        let mut command = Command::new(self.0.path().join(program));
        let output =
            command.args(arguments).current_dir(&self.0).env("LUA_INIT", "print 'init'").output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn try_build(&self, arguments: &[&str]) -> (i32, String, String) {
        self.run(env!("CARGO_BIN_EXE_moonphase"), &[&["build"], arguments].concat())
    }

    /// Builds `app`, and gives the notes.
    fn build(&self, arguments: &[&str]) -> String {
        let (status, _, notes) = self.try_build(&[&["-o", "app"], arguments].concat());
        assert_eq!(status, 0, "{notes}");
        notes
    }
}

#[test]
fn it_runs_with_its_sources_gone_on_each_version() {
    for version in VERSIONS {
        let project = Project::new(&[
            (
                "src/main.lua",
                "#!/bin/lua\nprint(_VERSION, require 'a', select(2, pcall(require, 'p')), #arg, ...)",
            ),
            ("src/a.lua", "\u{feff}local require = require\r\nreturn (require('p.b')) .. ..."),
            ("src/p/b.lua", "local function b() return 'b' end return b()"),
            ("src/p/init.lua", "return ..."),
        ]);
        assert_eq!(project.build(&["src/main.lua", "--version-target", version]), "");
        project.remove("src");
        let (status, output, errors) = project.run("app", &["-v", "--no-jit"]);
        assert_eq!((status, output), (0, format!("Lua {version}\tba\tp\t2\t-v\t--no-jit\n")), "{errors}");
    }
}

#[test]
fn behaviour_cases_print_their_recorded_output() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../suites/cases/behaviour");
    for (version, case) in VERSIONS.into_iter().zip([
        "error_values",
        "environments",
        "sort_order",
        "io_files",
        "runtime_messages",
    ]) {
        let (project, script) = (Project::new(&[]), format!("{case}.lua"));
        project.write(&script, fs::read(cases.join(&script)).unwrap());
        project.build(&[&script, "--version-target", version]);
        project.remove(&script);
        let recorded = fs::read(cases.join(format!("{case}.{version}.out"))).unwrap();
        assert_eq!(project.run("app", &[]).1, String::from_utf8_lossy(&recorded));
    }
}

#[test]
fn other_modules_are_embedded_or_found_at_run_time() {
    let files = ["one.lua", "two/a.lua", "two/b/c.lua", "lib/three.lua", "four/d.lua", "later.lua"];
    let project = Project::new(&files.map(|file| (file, "return 'held'")));
    project.write(
        "main.lua",
        "for _, name in ipairs(arg) do\n print((require(name))) end print(load('return 1')())",
    );
    let embedded =
        ["--embed=one", "--embed=two.*", "--embed=lib/three.lua", "--embed=four/", "--path=lib/?.lua"];
    assert!(project.build(&[&["main.lua"], &embedded[..]].concat()).contains("main.lua:2 computes"));
    files.iter().for_each(|file| project.write(file, "return 'found'"));
    let (_, output, errors) = project.run("app", &["one", "two.a", "two.b.c", "three", "four.d", "later"]);
    assert_eq!(output, "held\n".repeat(5) + "found\n1\n", "{errors}");
}

#[test]
fn what_is_needed_at_run_time_is_named() {
    let script = "require 'native'\nrequire 'absent' pcall(require, 'optional') require 'string'";
    let notes = Project::new(&[("main.lua", script), ("native.so", "")]).build(&["main.lua"]);
    assert_eq!(notes.lines().count(), 2, "{notes}");
    assert!(
        notes.contains("C module 'native' (./native.so)") && notes.contains("main.lua:2 requires 'absent'")
    );
}

#[test]
fn a_module_for_another_version_is_left_out_but_a_broken_one_is_an_error() {
    let script = "print(math.type and require 'new' or 3)";
    let project = Project::new(&[("main.lua", script), ("new.lua", "return 7 // 2")]);
    assert!(project.build(&["main.lua", "--version-target", "5.1"]).contains("'new' is for another version"));
    assert_eq!(project.run("app", &[]).1, "3\n");
    project.write("new.lua", "return 7 //");
    assert_eq!(project.try_build(&["main.lua", "--version-target", "5.1"]).0, 2);
}

#[test]
fn tracebacks_have_files_and_lines_unless_stripped() {
    let project = Project::new(&[("main.lua", "\nrequire 'fails'"), ("fails.lua", "\n\nerror('no')")]);
    project.build(&["main.lua"]);
    let (status, _, errors) = project.run("app", &[]);
    assert!(status == 1 && errors.contains("./fails.lua:3: no") && errors.contains("main.lua:2: in main"));
    project.build(&["main.lua", "--strip"]);
    let (status, _, errors) = project.run("app", &[]);
    assert!(status == 1 && errors.contains("no\n") && !errors.contains(".lua"), "{errors}");
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let files = [("main.lua", "require 'a' require 'b'"), ("a.lua", "return 1"), ("b.lua", "return 2")];
    let [first, second] = [(); 2].map(|()| {
        let project = Project::new(&files);
        project.build(&["main.lua"]);
        project.read("app")
    });
    assert!(first == second);
}

#[test]
fn profiles_work() {
    let project = Project::new(&[
        ("jit.lua", "print(require('ffi').sizeof('int'), 1LL + 2)"),
        ("wow.lua", "print(strtrim(' a '), io)"),
    ]);
    assert_eq!(project.build(&["jit.lua", "--profile", "luajit"]), "");
    assert_eq!(project.run("app", &[]).1, "4\t3LL\n");
    project.write("mode.lua", "print(table.pack and table.pack(1, 2).n)");
    for (profile, printed) in [("luajit", "nil\n"), ("luajit-5.2", "2\n"), ("openresty", "2\n")] {
        assert_eq!(project.build(&["mode.lua", "--profile", profile]), "");
        assert_eq!(project.run("app", &[]).1, printed);
    }
    project.write("resty.lua", "ngx.sleep(0.001) ngx.say(require('cjson').encode { 1 })");
    assert_eq!(project.build(&["resty.lua", "--profile", "openresty"]), "");
    assert_eq!(project.run("app", &[]).1, "[1]\n");
    project.build(&["wow.lua", "--profile", "wow"]);
    assert_eq!(project.run("app", &[]).1.split_whitespace().collect::<Vec<_>>(), ["a", "nil"]);
}

#[test]
fn bad_input_is_refused_and_nothing_is_lost() {
    let project =
        Project::new(&[("main", "require 'a'"), ("a.lua", ""), ("bad.lua", "\nx ="), ("app", "old")]);
    project.write("wide.lua", b"\xff\xfex\0");
    for (arguments, complaint) in [
        (&["main"][..], "main: it is an input"),
        (&["main", "-o", "a.lua"], "a.lua: it is an input"),
        (&["bad.lua", "-o", "app"], "bad.lua:2: unexpected symbol"),
        (&["wide.lua", "-o", "app"], "UTF-16"),
        (&["absent.lua", "-o", "app"], "cannot read absent.lua"),
        (&["main", "-o", "app", "--embed", "b"], "--embed b: no Lua module"),
        (&["main", "-o", "app", "--profile", "wow", "--version-target", "5.4"], "its own kind of Lua 5.1"),
    ] {
        let (status, _, errors) = project.try_build(arguments);
        assert!(status == 2 && errors.contains(complaint), "{errors}");
    }
    assert_eq!([project.read("main"), project.read("app")], [&b"require 'a'"[..], b"old"]);
}

#[test]
fn a_damaged_executable_says_so() {
    let project = Project::new(&[("main.lua", "print(1)")]);
    project.build(&["main.lua"]);
    let shortened = project.run("/usr/bin/truncate", &["--size=-20", "app"]).0 == 0;
    let (status, _, errors) = project.run("app", &[]);
    assert!(shortened && status == 1 && errors.contains("the file is damaged"), "{errors}");
}
