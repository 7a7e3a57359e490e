//! Has the tests export the C API, as a program that loads C modules must.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "c-modules")]
    for argument in moonphase_build::linker_arguments() {
        println!("cargo::rustc-link-arg-tests={argument}");
    }
}
