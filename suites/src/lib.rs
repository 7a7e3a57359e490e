//! Moonphase's end-to-end tests and benchmarks. Both drive the `lua` executable, as a user would.
//!
//! The tests are entered from `cli/tests/suites.rs`, because Cargo builds an executable only for the
//! tests of its own package.
#![forbid(unsafe_code)]

pub mod bench;
mod libraries;
mod mode;
mod scripts;
pub mod trials;

use std::path::Path;

/// This crate's folder, which holds the scripts.
fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The root of the project.
pub fn project_root() -> &'static Path {
    home().parent().expect("the crate is in a workspace")
}
