//! Keeps measured processes to one core.

use anyhow::Result;

/// Pins this thread, and so every process that it starts from now on, to the last core that it may use.
#[cfg(target_os = "linux")]
pub fn pin() -> Result<()> {
    use anyhow::Context;
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let allowed = sched_getaffinity(None)?;
    let core = (0..CpuSet::MAX_CPU).rfind(|&core| allowed.is_set(core)).context("no core is allowed")?;
    let mut only = CpuSet::new();
    only.set(core);
    Ok(sched_setaffinity(None, &only)?)
}

#[cfg(not(target_os = "linux"))]
pub fn pin() -> Result<()> {
    anyhow::bail!("--one-core needs Linux")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;
    use std::thread;

    #[test]
    fn a_child_sees_one_core() {
        let pinned = thread::spawn(|| {
            super::pin().unwrap();
            Command::new("nproc").env_remove("OMP_NUM_THREADS").output().unwrap().stdout
        });
        assert_eq!(pinned.join().unwrap(), b"1\n");
    }
}
