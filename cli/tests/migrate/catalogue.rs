//! The differences of the matrix, each as a program to migrate between neighbouring versions, up and down.

use std::collections::BTreeSet;

use compat_matrix::catalogue::topics;
use semantics::LuaVersion;
use strum::IntoEnumIterator;

use crate::{Project, findings};

#[test]
fn each_difference_in_a_program_that_runs_is_found() {
    let versions: Vec<_> = LuaVersion::iter().collect();
    let (mut missed, mut count) = (BTreeSet::new(), 0);
    for difference in topics().iter().flat_map(|topic| &topic.differences) {
        for [from, to] in versions.windows(2).flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]) {
            if difference.expected(from) != difference.expected(to)
                && !difference.expected(from).contains("error: ")
            {
                let project = Project::new(from.into(), to.into()).with("example.lua", &difference.code);
                count += 1;
                if findings(&project.report("--possible example.lua --run")).is_empty() {
                    missed.insert(format!("{} from {from} to {to}", difference.name));
                }
            }
        }
    }
    assert!(count > 400 && missed.is_empty(), "of {count}, these have no finding: {missed:#?}");
}

/// The other differences are in how a program fails. It shows why it does not compile through `load`.
#[test]
fn each_difference_in_a_program_that_fails_is_found() {
    let versions: Vec<_> = LuaVersion::iter().collect();
    let (mut missed, mut count) = (BTreeSet::new(), 0);
    for difference in topics().iter().flat_map(|topic| &topic.differences) {
        for [from, to] in versions.windows(2).flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]) {
            if difference.expected(from) != difference.expected(to)
                && difference.expected(from).contains("error: ")
            {
                let loader = "local chunk, message = (loadstring or load)(io.open('example.txt'):read('*a'))\n\
                              if not chunk then print(message) end";
                let project = Project::new(from.into(), to.into())
                    .with("example.lua", &difference.code)
                    .with("example.txt", &difference.code)
                    .with("loader.lua", loader);
                count += 1;
                let is_clean =
                    |file| findings(&project.report(&format!("--possible {file} --run"))).is_empty();
                if is_clean("example.lua") && is_clean("loader.lua") {
                    missed.insert(format!("{} from {from} to {to}", difference.name));
                }
            }
        }
    }
    assert!(count > 200 && missed.is_empty(), "of {count}, these have no finding: {missed:#?}");
}
