//! Compiles each front, as a shared library and as an object for the static one.

#[path = "src/library.rs"]
mod library;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use capi_symbols::{VARIADIC, VARIADIC_SOURCE};
use library::{Library, SHARED_RUNTIME};

const SOURCE: &str = "src/front.c";
/// The functions that `front.c` defines, since they have no state to tell the version by.
const STATELESS: [&str; 3] = ["lua_newstate", "luaL_newstate", "lua_version"];

fn run_compiler(folder: &Path, arguments: &[&str]) {
    let mut compiler = cc::Build::new().opt_level(2).debug(false).pic(true).get_compiler().to_command();
    let status = compiler.current_dir(folder).args(arguments).status().expect("the C compiler starts");
    assert!(status.success(), "{compiler:?} has failed");
}

/// Makes `front.o` and `front.so` in `folder`.
fn build(library: Library, folder: &Path) -> std::io::Result<()> {
    let (rules, names) = (library.rules, capi_symbols::of(&library.rules));
    let forwarded = names.iter().filter(|name| !VARIADIC.contains(name) && !STATELESS.contains(name));
    fs::create_dir_all(folder)?;
    fs::write(
        folder.join("names.h"),
        forwarded.map(|name| format!("FORWARD({name})\n")).collect::<String>(),
    )?;
    fs::copy(VARIADIC_SOURCE, folder.join("variadic.c"))?;
    fs::copy(SOURCE, folder.join("front.c"))?;
    let language = rules.dialect.map_or(rules.version.to_string(), |dialect| dialect.to_string());
    let definitions = [
        format!("-DLANGUAGE=\"{language}\""),
        format!("-DRELEASE=\"{}\"", rules.version.release()),
        format!("-DVERSION_NUMBER={}", rules.abi.version_number),
        format!("-DHAS_VERSION={}", u8::from(names.contains("lua_version"))),
        format!("-DTHROWS={}", library.is_cpp || rules.abi.errors_are_exceptions),
    ];
    let compiling = ["-c", "-fasynchronous-unwind-tables", "front.c", "-o", "front.o"];
    run_compiler(folder, &[&compiling[..], &definitions.each_ref().map(String::as_str)].concat());

    // Debian gives PUC-Lua's symbols a version, and LuaJIT's none.
    let node = rules.dialect.map_or(format!("LUA_{}", rules.version), |_| String::new());
    fs::write(folder.join("versions"), format!("{node} {{ global: lua*; local: *; }};"))?;
    let (naming, runtime) = (format!("-Wl,-soname,{}", library.soname()), format!("../{SHARED_RUNTIME}"));
    let flags = "-Wl,--version-script=versions,--no-as-needed,-rpath,$ORIGIN,-z,now,-z,noseparate-code";
    run_compiler(folder, &["-shared", "-s", "front.o", "-o", "front.so", &naming, flags, &runtime]);
    Ok(())
}

fn main() -> std::io::Result<()> {
    // The crate is empty on other systems.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        return Ok(());
    }
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-changed={VARIADIC_SOURCE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let target = |part: &str| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    let mut listing = String::new();
    if target("OS") == "linux" && ["x86_64", "aarch64"].contains(&&*target("ARCH")) {
        // The runtime is built later. An empty library of its name is enough for the fronts to record that they need it.
        let naming = format!("-Wl,-soname,{SHARED_RUNTIME}");
        run_compiler(&out, &["-shared", "-x", "c", "/dev/null", "-o", SHARED_RUNTIME, &naming]);
        for (number, library) in Library::all().enumerate() {
            let folder = out.join(number.to_string());
            build(library, &folder)?;
            let [shared, object] = ["front.so", "front.o"].map(|file| folder.join(file));
            _ = writeln!(listing, "(include_bytes!({shared:?}), include_bytes!({object:?})),");
        }
    }
    fs::write(out.join("fronts.rs"), format!("&[{listing}]"))
}
