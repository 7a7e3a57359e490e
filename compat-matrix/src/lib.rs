//! Runs the official Lua test suites and small cases on any interpreter, and shows where versions part.
//!
//! An interpreter is only ever an executable here: this crate knows nothing of Moonphase's VM.
#![deny(unsafe_code)]

mod case;
pub mod catalogue;
pub mod comparison;
mod compiler;
mod interpreter;
mod languages;
pub mod matrix;
mod observation;
pub mod official;
mod platform;
pub mod process;
pub mod reference;
mod versions;

pub use case::Case;
pub use compiler::{build_module, c_compiler};
pub use interpreter::{Interpreter, Moonphase};
pub use languages::{Language, LanguageSet};
pub use observation::Observation;
pub use versions::VersionSet;
