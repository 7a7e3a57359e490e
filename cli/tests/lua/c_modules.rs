//! Who may load C code, and the prefixes of `moonphase env`. The crate `suites` tests the C API itself.

use suites::harness::OrIgnore;
use suites::needs;

use crate::sandbox::{Sandbox, VERSIONS};

const MOONPHASE: &str = env!("CARGO_BIN_EXE_moonphase");

/// It has `hello.so`, which says so as soon as it is loaded.
fn with_module() -> Sandbox {
    let source = r#"
        #include <stdio.h>
        __attribute__((constructor)) static void loaded(void) { puts("loaded"); }
        int luaopen_hello(void *L) { return 0; }"#;
    let sandbox = Sandbox::new().with_file("hello.c", source);
    needs::program("cc").or_ignore();
    sandbox.output("cc -shared -fPIC -o hello.so hello.c");
    sandbox
}

#[test]
fn the_sandbox_loads_no_c_module() {
    let script = "package.cpath = './?.so' print(pcall(require, 'hello'), package.loadlib ~= nil)";
    let sandbox = with_module().with_file("load.lua", script);
    for version in VERSIONS {
        assert_eq!(sandbox.output(&format!("lua{version} load.lua")), "loaded\ntrue\ttrue\n");
        assert_eq!(sandbox.output(&format!("lua{version} --sandbox load.lua")), "false\tfalse\n");
    }
}

#[test]
fn a_module_that_links_is_still_told_by_its_registry_index() {
    let source = "void lua_getfield(void *, int, const char *);
        int luaopen_old(void *L) { lua_getfield(L, -10002, \"print\"); return 1; }";
    let sandbox = Sandbox::new().with_file("old.c", source);
    needs::program("cc").or_ignore();
    sandbox.output("cc -shared -fPIC -o old.so old.c");
    assert_eq!(sandbox.output("lua5.1 -e 'print(require \"old\" == print)'"), "true\n");
    let refusal = sandbox.run("lua5.4 -l old").stderr;
    assert!(refusal.contains("(it was built for Lua 5.1, and this is Lua 5.4)"), "{refusal}");
}

#[test]
fn a_prefix_keeps_its_version_when_it_moves_and_when_it_is_made_again() {
    let sandbox = Sandbox::new().with_file("show.lua", "print(_VERSION)");
    for version in ["5.1", "5.5"] {
        sandbox.output(&format!(
            "'{MOONPHASE}' env --version-target {version} 'a prefix' && mv 'a prefix' moved"
        ));
        let script = "PATH=$PWD/moved/bin:$PATH; lua show.lua && luac show.lua && ./lua luac.out";
        assert_eq!(sandbox.output(script), format!("Lua {version}\n").repeat(2));
        sandbox.output("mv moved 'a prefix'");
    }
}

#[test]
fn a_prefix_replaces_no_other_installation() {
    let sandbox = Sandbox::new();
    let refusal = sandbox.run(&format!("mkdir bin && echo theirs > bin/luac && '{MOONPHASE}' env ."));
    assert_eq!(
        refusal.stderr,
        "moonphase: ./bin/luac is not Moonphase's: remove it, or choose another folder\n"
    );
    assert_eq!((refusal.code, sandbox.output("cat bin/*")), (2, "theirs\n".into()));
}
