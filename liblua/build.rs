//! Names the shared library, and keeps it loaded.

fn main() {
    // The crate is empty on other systems.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        return;
    }
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Each thread that has used it runs its code when it ends, which may be after a `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmoonphase_runtime.so,-z,nodelete,-Bsymbolic");
    }
}
