//! How the version is chosen and shown.

use crate::sandbox::{Sandbox, VERSIONS};

fn with_scripts() -> Sandbox {
    let sandbox = Sandbox::new().with_file("show.lua", "print(_VERSION)");
    sandbox.output(r#"lua5.2 -e 'io.write(string.dump(loadfile "show.lua"))' > show.luac"#);
    sandbox
}

#[test]
fn each_source_of_the_version_beats_the_next() {
    let sandbox = with_scripts();
    for (script, version) in [
        ("lua5.1 --version-target 5.3 show.lua", "5.3"),
        ("lua5.1 --version-target=5.5 show.lua", "5.5"),
        ("LUA_VERSION_TARGET=5.3 lua5.1 show.lua", "5.1"),
        ("LUA_VERSION_TARGET=5.3 lua show.luac", "5.2"),
        ("LUA_VERSION_TARGET=5.3 lua show.lua", "5.3"),
        ("LUA_VERSION_TARGET=5.3 lua -E show.lua", "5.4"),
        ("LUA_VERSION_TARGET= lua show.lua", "5.4"),
        ("lua show.lua --version-target 5.1", "5.4"),
    ] {
        assert_eq!(sandbox.output(script), format!("Lua {version}\n"), "{script}");
    }
    assert_eq!(sandbox.run("lua5.3 show.luac").code, 1);
}

#[test]
fn a_header_is_found_on_standard_input_and_after_a_shebang() {
    let sandbox = with_scripts();
    for script in ["lua < show.luac", "cat show.luac | lua -", "(echo '#!lua'; cat show.luac) > s; lua s"] {
        assert_eq!(sandbox.output(script), "Lua 5.2\n", "{script}");
    }
}

#[test]
fn looking_for_a_header_takes_nothing_from_a_pipe() {
    assert_eq!(with_scripts().output("cat show.lua | lua /dev/stdin"), "Lua 5.4\n");
}

#[test]
fn an_unknown_version_is_refused() {
    let sandbox = Sandbox::new();
    for (script, source) in [
        ("lua --version-target 6 -v", "--version-target"),
        ("LUA_VERSION_TARGET=6 lua -v", "LUA_VERSION_TARGET"),
    ] {
        let outcome = sandbox.run(script);
        let message =
            format!("lua: unknown version '6' in {source} (expected one of {})\n", VERSIONS.join(", "));
        assert_eq!((outcome.stderr, outcome.code), (message, 1));
    }
}

#[test]
fn the_version_line_names_the_release_and_credits_the_language() {
    let sandbox = Sandbox::new();
    for version in VERSIONS {
        let outcome = sandbox.run(&format!("lua{version} -v"));
        let line = if version == "5.1" { outcome.stderr } else { outcome.stdout };
        assert!(line.starts_with(&format!("Lua {version}.")), "{line}");
        assert!(line.contains("Moonphase") && line.ends_with("Lua.org, PUC-Rio\n"), "{line}");
    }
}

#[test]
fn strict_turns_off_compatibility_options() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("lua5.2 -e 'print(type(unpack))'"), "function\n");
    assert_eq!(sandbox.output("lua5.2 --strict -e 'print(type(unpack))'"), "nil\n");
}
