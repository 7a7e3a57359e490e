//! The differences of the matrix, each as a program to migrate between neighbouring versions, up and down.

use std::collections::BTreeSet;

use compat_matrix::Language;
use compat_matrix::catalogue::{Difference, topics};
use semantics::LuaVersion;
use strum::EnumCount;

use crate::{Project, findings};

/// A trace cannot see a difference where Moonphase itself departs from the reference.
fn is_known_failure(difference: &Difference, languages: [Language; 2]) -> bool {
    let tests =
        include_str!("../../../suites/known-failures.txt").lines().filter_map(|line| line.split(' ').next());
    let mut failing = tests.filter(|test| test.ends_with(&format!("/{}", difference.name)));
    failing.any(|test| languages.iter().any(|language| test.starts_with(&format!("catalogue/{language}/"))))
}

/// Asserts that more than `least` migrations start from a program that `fails` or does not, and that none `is_missed`.
fn check_migrations(fails: bool, least: usize, is_missed: impl Fn(Project, &Difference) -> bool) {
    let versions: Vec<_> = Language::catalogued().collect();
    let mut neighbours: Vec<_> = versions.windows(2).map(|pair| [pair[0], pair[1]]).collect();
    // The list ends with the two builds of LuaJIT, which is nearer to its first version than to its last.
    neighbours[LuaVersion::COUNT - 1][0] = versions[0];
    let (mut missed, mut count) = (BTreeSet::new(), 0);
    for difference in topics().iter().flat_map(|topic| &topic.differences) {
        for [from, to] in neighbours.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            if difference.expected(from) != difference.expected(to)
                && difference.expected(from).contains("error: ") == fails
                && !is_known_failure(difference, [from, to])
            {
                let project =
                    Project::new(&from.to_string(), &to.to_string()).with("example.lua", &difference.code);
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
