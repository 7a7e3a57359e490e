//! Moving Lua code from one version to another: finding what would break, fixing it, and proving the result.
//!
//! A [`Pair`] holds the rules of both versions, and all else asks those. `check` judges what it can infer from the
//! syntax tree, and `trace` what it sees in a running program, both by the rules in `operators` and `library`.
//! `view` tells the check what the other files of a project do, and `foreign` checks those that are not Lua. `fix`
//! turns findings into edits, `proof` compares runs, and `project` does all of it for a set of files.
#![forbid(unsafe_code)]

mod check;
mod explain;
mod finding;
mod fix;
mod foreign;
mod known;
mod library;
mod operators;
mod pair;
mod project;
mod proof;
pub mod report;
mod rule;
mod text;
mod trace;
mod view;
mod wording;

pub use finding::{Certainty, Finding};
pub use pair::Pair;
pub use project::{HelperModule, Migration, Progress, SETTINGS_FILE, Selection, Writing};
pub use proof::{Program, Run};
pub use rule::Rule;
pub use trace::{Task, Tracing};
