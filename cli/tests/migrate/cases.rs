//! The programs in `cases/`, each named `NAME.from-A.to-B.lua`. One whose name starts with `stays_` has no safe fix.

use std::fs;

use serde_json::json;

use crate::{Project, announced, findings};

#[test]
fn each_case_is_found_and_then_fixed_or_still_reported() {
    let paths: Vec<_> = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/migrate/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(paths.len() > 30);
    for path in paths {
        let (name, source) =
            (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let (from, to) = name.split_once(".from-").unwrap().1.split_once(".to-").unwrap();
        let project = Project::new(from, to).with("case.lua", &source);
        let old = project.outcome(from, "case.lua");
        assert_eq!(old.1, Some(0), "{name} fails on its own version");
        assert_ne!(project.outcome(to, "case.lua"), old, "{name} needs no migration");
        assert_eq!(findings(&project.report("case.lua --run")), announced(&source), "{name}");

        let report = project.report("case.lua --fix --run");
        let (is_fixable, fixed) = (!name.starts_with("stays_"), project.text("case.lua"));
        assert_eq!(project.outcome(to, "case.lua") == old, is_fixable, "{name}:\n{fixed}");
        assert_eq!(report["verification"]["matches"], is_fixable, "{name}");
        assert_eq!(findings(&report).is_empty(), is_fixable, "{name}: {report:#}");
        assert_eq!(
            project.outcome(from, "case.lua"),
            old,
            "{name} no longer runs on its own version:\n{fixed}"
        );
        assert_eq!(project.report("case.lua --fix --run")["changed"], json!([]), "{name} is fixed twice");
    }
}
