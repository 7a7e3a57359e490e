//! Compiles the shim.

fn main() {
    // The crate is empty on other systems.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        return;
    }
    println!("cargo::rerun-if-changed=src/shim.c");
    let mut build = cc::Build::new();
    // The guard's frame must be whole in one record of the unwinder's.
    build
        .flag_if_supported("-fasynchronous-unwind-tables")
        .flag_if_supported("-fno-reorder-blocks-and-partition");
    build.file("src/shim.c").opt_level(2).compile("moonphase_shim");
}
