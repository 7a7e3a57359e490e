//! Chooses how the interpreter gets from one handler to the next. Each fast way relies on the optimiser.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(optimised, switch, tail_calls)");
    let variable = |name| std::env::var(name).unwrap_or_default();
    if !matches!(variable("OPT_LEVEL").as_str(), "2" | "3") {
        return;
    }
    println!("cargo::rustc-cfg=optimised");
    match variable("CARGO_CFG_TARGET_ARCH").as_str() {
        "x86_64" | "aarch64" => println!("cargo::rustc-cfg=tail_calls"),
        "wasm32" => println!("cargo::rustc-cfg=switch"),
        _ => {}
    }
}
