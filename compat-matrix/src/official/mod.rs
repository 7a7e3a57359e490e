//! The official test suites of the five releases: what they hold, where they are, and how they run.

mod manifest;
mod run;
mod store;

pub use manifest::{Kind, Manifest, Prelude, Source, Suite, TestFile};
pub use run::{Failure, run};
pub use store::{fetch, locate};
