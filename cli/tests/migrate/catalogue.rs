//! The differences of the matrix, each as a program to migrate between neighbouring versions, up and down.

use std::collections::BTreeSet;

use compat_matrix::catalogue::{Difference, topics};
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use crate::{Project, findings};

/// Asserts that more than `least` migrations start from a program that `fails` or does not, and that none `is_missed`.
fn check_migrations(fails: bool, least: usize, is_missed: impl Fn(Project, &Difference) -> bool) {
    let versions: Vec<_> = LuaVersion::iter().collect();
    let (mut missed, mut count) = (BTreeSet::new(), 0);
    for difference in topics().iter().flat_map(|topic| &topic.differences) {
        for [from, to] in versions.windows(2).flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]) {
            if difference.expected(from) != difference.expected(to)
                && difference.expected(from).contains("error: ") == fails
            {
                let project = Project::new(from.into(), to.into()).with("example.lua", &difference.code);
                count += 1;
                if is_missed(project, difference) {
                    missed.insert(format!("{} from {from} to {to}", difference.name));
                }
            }
        }
    }
    assert!(count > least && missed.is_empty(), "of {count}, these have no finding: {missed:#?}");
}

fn is_clean(project: &Project, file: &str) -> bool {
    findings(&project.report(&format!("--possible {file} --run"))).is_empty()
}

#[test]
fn each_difference_in_a_program_that_runs_is_found() {
    check_migrations(false, 400, |project, _| is_clean(&project, "example.lua"));
}

/// The other differences are in how a program fails. It shows why it does not compile through `load`.
#[test]
fn each_difference_in_a_program_that_fails_is_found() {
    let loader = "local chunk, message = (loadstring or load)(io.open('example.txt'):read('*a'))\n\
                  if not chunk then print(message) end";
    check_migrations(true, 200, |project, difference| {
        let project = project.with("example.txt", &difference.code).with("loader.lua", loader);
        is_clean(&project, "example.lua") && is_clean(&project, "loader.lua")
    });
}
