//! Every state follows the command's options, whoever makes it.

use std::process::Command;

use suites::harness::OrIgnore;
use suites::needs;

use crate::support::{Folder, Kind, MOONPHASE, Server, text};

/// `require "apart"` gives a function that runs code in a state of its own, and returns the string that it returns.
const APART: &str = r#"
void *luaL_newstate(void);
void luaL_openlibs(void *), lua_close(void *), lua_pushstring(void *, const char *);
void lua_pushcclosure(void *, int (*)(void *), int);
int luaL_loadstring(void *, const char *), lua_pcall(void *, int, int, int);
const char *lua_tolstring(void *, int, void *);

static int run(void *L) {
  void *other = luaL_newstate();
  luaL_openlibs(other);
  if (luaL_loadstring(other, lua_tolstring(L, 1, 0)) == 0) lua_pcall(other, 0, 1, 0);
  lua_pushstring(L, lua_tolstring(other, -1, 0));
  lua_close(other);
  return 1;
}

int luaopen_apart(void *L) { lua_pushcclosure(L, run, 0); return 1; }"#;

/// Tells how such a state runs a loop, which allocates unless it is native code. It tries for `seconds`.
const PROBE: &str = r#"
return function(seconds)
  return require "apart" ([[
    local deadline = os.clock() + ]] .. seconds .. [[;
    repeat
      collectgarbage()
      collectgarbage "stop"
      local before = collectgarbage "count"
      for i = 1, 1000 do local _ = { i } end
      if collectgarbage "count" - before < 10 then return "native" end
    until os.clock() > deadline
    return "interpreted"
  ]])
end"#;

fn with_module() -> Folder {
    needs::program("cc").or_ignore();
    let folder = Folder::with(&[("apart.c", APART), ("probe.lua", PROBE)]);
    let arguments = ["-shared", "-fPIC", "-o", "apart.so", "apart.c"];
    let built = Command::new("cc").args(arguments).current_dir(folder.path("")).output().unwrap();
    assert!(built.status.success(), "{}", text(&built.stderr));
    folder
}

fn resty(folder: &Folder, options: &[&str], code: &str) -> String {
    let output = folder.run(MOONPHASE, &[&["resty", "-e", code], options].concat());
    text(&output.stdout) + &text(&output.stderr)
}

#[test]
fn a_state_of_a_c_module_compiles_as_resty_does() {
    let folder = with_module();
    assert_eq!(resty(&folder, &[], "print(require 'probe' (10))"), "native\n");
    assert_eq!(resty(&folder, &["-j", "off"], "print(require 'probe' (0.3))"), "interpreted\n");
}

#[test]
fn a_server_compiles_before_it_forks_and_in_its_workers() {
    let config = "@USER@ http {
        lua_package_path '@PREFIX@?.lua'; lua_package_cpath '@PREFIX@?.so';
        init_by_lua_block { in_master = tostring(jit.status()) .. ' ' .. require 'probe' (10) }
        server {
            listen 127.0.0.1:@PORT@;
            location / { content_by_lua_block { ngx.print(in_master, ' ', jit.status(), ' ', require 'probe' (10)) } }
        }
    }";
    let server = Server::start(Kind::Moonphase, with_module(), config);
    assert_eq!(server.get("/"), (200, "true native true native".into()));
}

#[test]
fn the_state_of_a_worker_thread_compiles_as_resty_does() {
    let folder = Folder::with(&[("work.lua", "return { status = jit.status }")]);
    let code = "print(select(2, ngx.run_worker_thread('pool', 'work', 'status')))";
    assert_eq!(resty(&folder, &[], code), "true\n");
    assert_eq!(resty(&folder, &["-j", "off"], code), "false\n");
}
