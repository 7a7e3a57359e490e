//! For the build script of a program whose Lua states load C modules.
//!
//! A module looks for the C API in the executable, and only the executable's own package can have the linker export it.
#![forbid(unsafe_code)]

use capi_symbols::{VARIADIC, VARIADIC_SOURCE};

/// Has the package's executables, tests and examples export the C API. Call it from `main` in `build.rs`.
pub fn export_c_api() {
    linker_arguments().iter().for_each(|argument| println!("cargo::rustc-link-arg={argument}"));
}

/// What [`export_c_api`] passes to the linker, for a script that wants it for only some targets.
pub fn linker_arguments() -> Vec<String> {
    println!("cargo::rerun-if-changed={VARIADIC_SOURCE}");
    let objects = cc::Build::new().file(VARIADIC_SOURCE).opt_level(2).compile_intermediates();
    let mut arguments: Vec<_> = objects.iter().map(|object| object.to_string_lossy().into_owned()).collect();
    let is_apple = std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    let names = capi_symbols::all().into_iter().chain(["lua_ident"]).filter(|name| !VARIADIC.contains(name));
    arguments.extend(names.map(|name| match is_apple {
        true => format!("-Wl,-alias,_moonphase_{name},_{name}"),
        // GNU's linker discards a function that only an alias refers to.
        false => format!("-Wl,--undefined=moonphase_{name},--defsym={name}=moonphase_{name}"),
    }));
    arguments.push(if is_apple { "-Wl,-export_dynamic" } else { "-Wl,--export-dynamic-symbol=lua*" }.into());
    arguments
}
