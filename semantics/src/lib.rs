//! What differs between Lua versions, as named rules, and the arithmetic and text of numbers.
//!
//! This crate knows nothing of heaps or bytecode. It is the only one that compares version numbers.
#![forbid(unsafe_code)]

pub mod bytes;
pub mod census;
pub mod number;
pub mod rules;
mod version;

pub use rules::Rules;
pub use version::{Dialect, LuaVersion};
