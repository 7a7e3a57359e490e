//! Moving Lua code from one version to another: finding what would break, fixing it, and proving the result.
//!
//! A [`Pair`] holds the rules of both versions, and all else asks those. `check` judges what it can infer from the
//! syntax tree, and `trace` what it sees in a running program, both by the rules in `operators` and `library`.
//! `fix` turns their findings into edits, and `project` does all of it for a set of files.
#![forbid(unsafe_code)]

mod check;
mod explain;
mod finding;
mod fix;
mod known;
mod library;
mod operators;
mod pair;
mod project;
pub mod report;
mod rule;
mod text;
mod trace;
mod wording;

pub use finding::{Certainty, Finding};
pub use pair::Pair;
pub use project::{Migration, Program, Run, Writing};
pub use rule::Rule;
pub use trace::{Task, execute};
