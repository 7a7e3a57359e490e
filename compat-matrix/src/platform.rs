//! The few operations on processes and files that differ between systems.

use std::path::Path;
use std::process::Command;

use crate::process::Limits;

cfg_if::cfg_if! {
    if #[cfg(unix)] {
        use std::os::unix::process::CommandExt;

        use rustix::process::{Pid, Signal, kill_process_group};

        pub use std::os::unix::fs::symlink as link;

        /// A command that runs `program` under `limits`, as the leader of a new process group.
        pub fn confined(program: &Path, limits: Limits) -> Command {
            // The limit is on data, not address space, so that reserving memory stays free. The one on
            // processor time ends a runaway child even if its watcher is killed first.
            let script = format!(
                r#"ulimit -c 0; ulimit -d {} 2>&-; ulimit -t {} 2>&-; exec "$0" "$@""#,
                limits.memory_mib * 1024,
                limits.time.as_secs().saturating_mul(2).saturating_add(1),
            );
            let mut command = Command::new("/bin/sh");
            command.arg("-c").arg(script).arg(program).process_group(0);
            command
        }

        /// Ends a process that `confined` started, with all that it started in turn.
        pub fn kill_family(leader: u32) {
            if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
                // The group is usually gone already.
                let _ = kill_process_group(group, Signal::KILL);
            }
        }
    } else {
        pub fn link(original: &Path, name: &Path) -> std::io::Result<()> {
            std::fs::copy(original, name).map(drop)
        }

        pub fn confined(program: &Path, _: Limits) -> Command {
            Command::new(program)
        }

        pub fn kill_family(leader: u32) {
            let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
        }
    }
}
