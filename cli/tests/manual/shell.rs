//! Examples for the shell.

use std::process::Command;

use suites::harness;

use crate::folder::Folder;

/// Commands that install or build software. Those of `cargo run` are for `suites/tests/manual.rs`, and those of
/// `cargo test` for `.ci/run`.
const BUILDERS: &[&str] = &["apt", "cargo"];

/// A server stays in the foreground, so `serve` starts it in the background, in place of the one before.
const PRELUDE: &str = r#"
stop() { [ -z "${server-}" ] || { kill "$server"; wait "$server" || true; }; }
trap stop EXIT
serve() {
  stop
  if [[ $1 == *.lua ]]; then moonphase serve "$@" --listen "$PORT" & else moonphase serve "$@" & fi
  server=$!
  until (: <"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null; do kill -0 "$server"; sleep 0.01; done
}"#;

/// The lines of an example that are run here.
pub fn commands(example: &str) -> impl Iterator<Item = &str> {
    example.lines().filter(|line| !line.split(' ').any(|word| BUILDERS.contains(&word)))
}

fn can_profile() -> bool {
    Command::new("perf").args(["stat", "true"]).output().is_ok_and(|perf| perf.status.success())
}

pub fn run_script(example: &str) {
    run_script_in(&Folder::new(), example);
}

/// Each command must succeed. A line that is only a comment shows what is printed.
pub fn run_script_in(folder: &Folder, example: &str) {
    let mut script = format!("PORT={}{PRELUDE}\n", folder.port);
    for line in commands(example) {
        if line.starts_with("perf ") && !can_profile() {
            harness::forbidden("perf is not installed, or the kernel does not let it count");
        }
        let serving =
            line.strip_prefix("moonphase serve").map(|rest| format!("serve{}", rest.trim_end_matches('&')));
        script += &serving.unwrap_or_else(|| line.replace(":8080", ":$PORT"));
        script.push('\n');
    }
    let printed = folder.run(&script);
    for shown in example.lines().filter_map(|line| line.strip_prefix("# ")) {
        assert!(printed.lines().any(|line| line == shown), "{example}\n{printed}");
    }
}

/// A command after `$ `, and then some or all of the lines that it shows in a terminal, in their order.
pub fn replay(transcript: &str) {
    let (command, shown) = transcript.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    let printed = Folder::new().run(&format!("TERM=dumb script -qec '{command}' /dev/null || [ $? = 1 ]"));
    let mut rest = printed.lines();
    assert!(shown.lines().all(|shown| rest.any(|line| line == shown)), "{transcript}\n{printed}");
}
