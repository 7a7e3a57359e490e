//! Linux, macOS and their kin.

use std::io;
pub use std::os::unix::fs::symlink as link;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::process::Limits;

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

/// A process that `confined` started, with all that it starts in turn.
pub struct Family(Pid);

impl Family {
    pub fn of(leader: &Child, _: Limits) -> io::Result<Family> {
        Ok(Family(Pid::from_child(leader)))
    }

    pub fn kill(self) {
        // The group is usually gone already.
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

/// The status of a process that has neither crashed nor been killed.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

/// What a program has written as text, with the line ends that it gave.
pub fn as_written(text: Vec<u8>) -> Vec<u8> {
    text
}
