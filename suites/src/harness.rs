//! Runs `#[test]` functions, and shows one that finds a [need](crate::needs) unmet as ignored.
//!
//! The standard harness decides what is ignored when the tests are compiled, so it cannot follow what is installed.
//! A target with `harness = false` uses this one, and writes its tests as usual:
//!
//! ```text
//! #[macro_use]
//! extern crate suites;
//!
//! fn main() -> std::process::ExitCode {
//!     suites::harness::main()
//! }
//! ```

use std::panic;
use std::process::ExitCode;

use anyhow::Result;
#[doc(hidden)]
pub use inventory::submit as register;
use libtest_mimic::{Arguments, Completion, Trial};

use crate::needs::Unavailable;

/// What `#[test]` registers.
#[doc(hidden)]
pub struct Test {
    pub path: &'static str,
    pub is_ignored: bool,
    pub run: fn(),
}

inventory::collect!(Test);

/// Runs the tests that the command line selects.
pub fn main() -> ExitCode {
    let mut trials: Vec<_> = inventory::iter::<Test>().map(trial).collect();
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(test: &'static Test) -> Trial {
    let (_target, name) = test.path.split_once("::").expect("a path starts with its crate");
    let run = || {
        let Err(cause) = panic::catch_unwind(test.run) else { return Ok(Completion::Completed) };
        if let Some(unavailable) = cause.downcast_ref::<Unavailable>() {
            unavailable.conclude(crate::needs::is_ci())
        } else if let Some(Forbidden(reason)) = cause.downcast_ref() {
            Ok(Completion::ignored_with(reason))
        } else {
            panic::resume_unwind(cause)
        }
    };
    Trial::ignorable_test(name, run).with_ignored_flag(test.is_ignored)
}

struct Forbidden(&'static str);

/// Ends the test as ignored even in CI. It is for what the kernel may forbid, which no installation mends.
pub fn forbidden(reason: &'static str) -> ! {
    panic::resume_unwind(Box::new(Forbidden(reason)))
}

/// Unwraps what a function of [`needs`](crate::needs) has found.
pub trait OrIgnore<T> {
    /// Ends the test as ignored if the need is unmet.
    fn or_ignore(self) -> T;
}

impl<T> OrIgnore<T> for Result<T> {
    #[track_caller]
    fn or_ignore(self) -> T {
        match self.map_err(anyhow::Error::downcast::<Unavailable>) {
            Ok(found) => found,
            // Unlike `panic!`, this prints nothing.
            Err(Ok(unavailable)) => panic::resume_unwind(Box::new(unavailable)),
            Err(Err(error)) => panic!("{error:#}"),
        }
    }
}
