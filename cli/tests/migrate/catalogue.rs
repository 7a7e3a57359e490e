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
