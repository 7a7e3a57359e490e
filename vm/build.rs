//! Handlers jump to each other only where the optimiser turns their last call into a jump.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(optimised, tail_calls)");
    let variable = |name| std::env::var(name).unwrap_or_default();
    if !matches!(variable("OPT_LEVEL").as_str(), "2" | "3") {
        return;
    }
    println!("cargo::rustc-cfg=optimised");
    if matches!(variable("CARGO_CFG_TARGET_ARCH").as_str(), "x86_64" | "aarch64") {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
