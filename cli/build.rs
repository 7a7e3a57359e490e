//! Works out which parts the commands have, and sets up their linking.

use std::env;

fn target(property: &str) -> String {
    env::var(format!("CARGO_CFG_TARGET_{property}")).unwrap_or_default()
}

/// Sets `has_PART` for each feature that is chosen and that the system can have.
fn choose_parts() {
    let is_linux = target("OS") == "linux";
    let is_unix = target("FAMILY").split(',').any(|family| family == "unix");
    let parts = [
        ("playground", is_unix || target("OS") == "windows"),
        ("debugger", is_unix),
        ("ffi", is_linux),
        ("c_modules", is_linux),
        ("c_libraries", is_linux),
        ("server", is_linux),
    ];
    for (part, is_possible) in parts {
        println!("cargo::rustc-check-cfg=cfg(has_{part})");
        if is_possible && env::var_os(format!("CARGO_FEATURE_{}", part.to_uppercase())).is_some() {
            println!("cargo::rustc-cfg=has_{part}");
        }
    }
}

/// Has the commands that run scripts export the C API, which is where modules look for it.
#[cfg(feature = "c-modules")]
fn export_c_api() {
    for argument in moonphase_build::linker_arguments() {
        for command in ["lua", "moonphase"] {
            println!("cargo::rustc-link-arg-bin={command}={argument}");
        }
    }
}

/// A program for Windows says how large its stack is. This is what Linux and macOS give.
fn set_stack_size() {
    const SIZE: usize = 8 << 20;
    let option = if target("ENV") == "msvc" { "/STACK:" } else { "-Wl,--stack," };
    println!("cargo::rustc-link-arg-bins={option}{SIZE}");
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    choose_parts();
    match target("OS").as_str() {
        #[cfg(feature = "c-modules")]
        "linux" => export_c_api(),
        "windows" => set_stack_size(),
        _ => {}
    }
}
