//! Runs a child process to its end, within limits, and collects what it printed.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, ensure};
use output::interrupt;

use crate::platform;

/// How much of each stream is kept, so that a script that prints for ever cannot exhaust the harness.
const KEPT_BYTES: u64 = 64 << 20;

/// How often a watcher looks at the clock and for Ctrl-C.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// What a child may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Wall time, after which the child and its descendants are killed.
    pub time: Duration,
    /// Data memory of each process.
    pub memory_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(180), memory_mib: 2048 }
    }
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It exited with this status.
    Exit(i32),
    /// A signal killed it.
    Crash(ExitStatus),
    /// It ran out of time.
    Timeout,
}

impl Ending {
    /// Whether the child exited with status 0.
    pub fn is_success(self) -> bool {
        self == Self::Exit(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(f, "exit status {code}"),
            Self::Crash(status) => status.fmt(f),
            Self::Timeout => f.write_str("timed out"),
        }
    }
}

/// What a child left behind.
#[derive(Debug)]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

/// A command with limits. Its standard input is an empty pipe.
pub struct Confined {
    /// The command, to which the caller adds arguments, variables and a folder.
    pub command: Command,
    limits: Limits,
}

impl Confined {
    /// Prepares to run `program` under `limits`.
    pub fn new(program: &Path, limits: Limits) -> Self {
        Self { command: platform::confined(program, limits), limits }
    }

    /// Runs the command, and leaves none of its descendants behind, even after Ctrl-C.
    pub fn run(mut self) -> Result<Output> {
        let _deferral = interrupt::defer();
        ensure!(!interrupt::is_pending(), "interrupted");
        // Files rather than pipes: a descendant left in the background would hold a pipe open.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.command.stdin(Stdio::piped()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = self.command.spawn().with_context(|| format!("cannot run {:?}", self.command))?;

        let family = platform::Family::of(&child, self.limits).inspect_err(|_| _ = child.kill())?;
        let (running, finished) = mpsc::channel::<()>();
        let watcher = thread::spawn(move || {
            let start = Instant::now();
            let is_running = || finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout);
            while is_running() && start.elapsed() < self.limits.time && !interrupt::is_pending() {}
            family.kill();
            start.elapsed() >= self.limits.time
        });
        let status = child.wait();
        drop(running);
        let timed_out = watcher.join().expect("the watcher does not panic");

        ensure!(!interrupt::is_pending(), "interrupted");
        let status = status?;
        let ending = match platform::exit_code(status) {
            Some(code) => Ending::Exit(code),
            None if timed_out => Ending::Timeout,
            None => Ending::Crash(status),
        };
        Ok(Output { ending, stdout: contents(stdout)?, stderr: contents(stderr)? })
    }
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    (&file).take(KEPT_BYTES).read_to_end(&mut bytes)?;
    // The rest still counts in a comparison.
    if file.metadata()?.len() > KEPT_BYTES {
        bytes.extend(format!("\n(more, with the hash {:016x})\n", output::digest(file)?).bytes());
    }
    Ok(platform::as_written(bytes))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, time: Duration) -> Output {
        let mut shell = Confined::new(Path::new("sh"), Limits { time, ..Limits::default() });
        shell.command.args(["-c", script]);
        shell.run().unwrap()
    }

    #[test]
    fn keeps_streams_and_status_apart() {
        let output = shell("cat; echo out; echo err >&2; exit 3", Duration::from_secs(60));
        assert_eq!(output.ending, Ending::Exit(3));
        assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"out\n"[..], &b"err\n"[..]));
    }

    #[test]
    fn tells_a_crash_from_a_timeout() {
        assert!(matches!(shell("kill -9 $$", Duration::from_secs(60)).ending, Ending::Crash(_)));
        assert_eq!(shell("sleep 60", Duration::from_millis(20)).ending, Ending::Timeout);
    }
}
