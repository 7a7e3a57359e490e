//! Each helper against what it stands for, by the generated calls of `helpers/calls.lua`.

use std::process::Command;

use migrate::Pair;
use semantics::{Dialect, Rules};

use crate::{Project, reference};

const VERSIONS: [&str; 6] = ["5.1", "5.2", "5.3", "5.4", "5.5", "luajit"];

#[test]
fn each_helper_does_what_the_old_version_did_on_every_version() {
    for old in VERSIONS {
        let rules =
            old.parse().map_or(Rules::of_dialect(Dialect::LuaJit), |version| Rules::new(version, false));
        let project = Project::new(old, old).with("helpers.lua", Pair::new(rules, rules).all_helpers());
        let calls = |version: &str, module: Option<&str>| {
            let mut command = Command::new(reference(version));
            command
                .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/migrate/helpers/calls.lua"), old])
                .args(module);
            let output = project.run(command);
            assert!(
                output.status.success(),
                "{old} on {version}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            String::from_utf8_lossy(&output.stdout).into_owned()
        };
        let expected = calls(old, None);
        assert!(expected.lines().count() > 1000);
        for version in VERSIONS {
            let found = calls(version, Some("helpers.lua"));
            let difference = expected.lines().zip(found.lines()).find(|(real, helper)| real != helper);
            assert_eq!((difference, found.len()), (None, expected.len()), "{old} on {version}");
        }
    }
}
