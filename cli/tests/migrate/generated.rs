//! Generated projects of several files. `LUA_PROGRAMS` says how many, and `LUA_SEED` where their seeds start.

use std::process::Command;

use crate::{Project, reference};

const VERSIONS: [&str; 6] = ["5.1", "5.2", "5.3", "5.4", "5.5", "luajit"];

fn generate(seed: usize, from: &str, to: &str) -> Project {
    let (project, mut command) = (Project::new(from, to), Command::new(reference("5.4")));
    command.args([
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/migrate/generator/generate.lua"),
        &seed.to_string(),
        from,
        to,
        ".",
    ]);
    let output = project.run(command);
    assert!(output.status.success(), "{output:?}");
    project
}

/// What is wrong, or else whether the project ends with nothing left to do.
fn try_seed(seed: usize) -> Result<bool, String> {
    let (from, step) = (seed % VERSIONS.len(), 1 + seed / VERSIONS.len() % (VERSIONS.len() - 1));
    let (from, to) = (VERSIONS[from], VERSIONS[(from + step) % VERSIONS.len()]);
    let old = generate(seed, from, to).outcome(from, "main.lua");
    let mut is_clean = false;
    for arguments in [if seed % 7 < 3 { ". --fix --possible" } else { ". --fix" }, ". --fix --run main.lua"] {
        let project = generate(seed, from, to);
        let (status, _) = project.says(arguments);
        is_clean = status == 0 && arguments.contains("--run");
        let fault = match () {
            () if old.1 != Some(0) => "the program fails",
            () if status == 2 => "the command fails",
            () if project.outcome(from, "main.lua") != old => "the old version changes",
            () if is_clean && project.outcome(to, "main.lua") != old => "the new version differs",
            () => continue,
        };
        return Err(format!("seed {seed}, --from {from} --to {to} {arguments}: {fault}"));
    }
    Ok(is_clean)
}

#[test]
fn no_fix_changes_the_old_version_and_a_clean_result_is_the_same_on_the_new() {
    let number =
        |name, default| std::env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(default);
    let (first, count) = (number("LUA_SEED", 1), number("LUA_PROGRAMS", 150));
    let outcomes: Vec<_> = (first..first + count).map(try_seed).collect();
    let faults: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    let clean = outcomes.iter().filter(|outcome| **outcome == Ok(true)).count();
    println!("{clean} of {count} end with nothing left to do");
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(clean >= count / 4, "only {clean} of {count} end with nothing left to do");
}
