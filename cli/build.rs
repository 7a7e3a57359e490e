//! Has the commands that run scripts export the C API, which is where modules look for it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let export = |flag: &str| {
        ["lua", "moonphase"]
            .iter()
            .for_each(|command| println!("cargo::rustc-link-arg-bin={command}=-Wl,{flag}"));
    };
    match std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default().as_str() {
        "macos" => export("-export_dynamic"),
        _ => ["lua_*", "luaL_*", "luaopen_*"]
            .into_iter()
            .for_each(|names| export(&format!("--export-dynamic-symbol={names}"))),
    }
}
