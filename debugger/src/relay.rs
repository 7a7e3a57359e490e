//! Turning a program's output, reports and end into events.
//!
//! One thread reads them all. It reads the reports first and passes them on last, so what the program wrote before a
//! report comes before it.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionread;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::Event;
use crate::wire::{Reply, Report};

/// The end of a program does not always close its pipes, so it is looked for this often.
const INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// As `INTERVAL`, once the socket has closed.
const LAST_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 2_000_000 };

pub struct Program {
    child: Mutex<Child>,
    pub is_stopped: AtomicBool,
    pub has_ended: AtomicBool,
}

impl Program {
    pub fn new(child: Child) -> Program {
        Program { child: Mutex::new(child), is_stopped: true.into(), has_ended: false.into() }
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn kill(&self) {
        let mut child = self.child();
        // Once it has been waited for, its id may be another's.
        if let Ok(None) = child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.kill();
        }
    }

    fn status(&self) -> Option<i32> {
        let Ok(status) = self.child().try_wait() else { return Some(-1) };
        status.map(|status| status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
    }
}

struct Source {
    /// None after its end.
    file: Option<File>,
    pending: Vec<u8>,
}

impl Source {
    fn new(file: Option<impl Into<OwnedFd>>) -> Source {
        Source { file: file.map(|file| file.into().into()), pending: Vec::new() }
    }

    /// Reads all that there is now.
    fn fill(&mut self) {
        let Some(file) = &self.file else { return };
        let now = Timespec { tv_sec: 0, tv_nsec: 0 };
        if poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&now)) == Ok(1) {
            let read = file.take(ioctl_fionread(file).unwrap_or(0)).read_to_end(&mut self.pending);
            self.file.take_if(|_| !matches!(read, Ok(1..)));
        }
    }

    /// What has been read, but for the start of a character whose rest may follow.
    fn take_text(&mut self, is_last: bool) -> Option<String> {
        let tail =
            self.pending.utf8_chunks().last().filter(|_| !is_last).map_or(&[][..], |chunk| chunk.invalid());
        let is_unfinished = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let rest = self.pending.split_off(self.pending.len() - if is_unfinished { tail.len() } else { 0 });
        let whole = std::mem::replace(&mut self.pending, rest);
        (!whole.is_empty()).then(|| String::from_utf8_lossy(&whole).into_owned())
    }

    fn take_line(&mut self) -> Option<Vec<u8>> {
        let end = self.pending.iter().position(|&byte| byte == b'\n')?;
        Some(self.pending.drain(..=end).collect())
    }
}

pub fn run(program: &Program, socket: UnixStream, replies: Sender<Reply>, mut listener: impl FnMut(Event)) {
    let mut reports = Source::new(Some(socket));
    let mut output = Source::new(program.child().stdout.take());
    let mut errors = Source::new(program.child().stderr.take());
    loop {
        let files = [&reports, &output, &errors].into_iter().filter_map(|source| source.file.as_ref());
        let mut files: Vec<_> = files.map(|file| PollFd::new(file, PollFlags::IN)).collect();
        let _ = poll(&mut files, Some(if reports.file.is_some() { &INTERVAL } else { &LAST_INTERVAL }));
        let status = program.status();
        [&mut reports, &mut output, &mut errors].into_iter().for_each(Source::fill);
        output.take_text(status.is_some()).map(Event::Output).into_iter().for_each(&mut listener);
        errors.take_text(status.is_some()).map(Event::ErrorOutput).into_iter().for_each(&mut listener);
        while let Some(line) = reports.take_line() {
            match serde_json::from_slice(&line) {
                Ok(Report::Reply(reply)) => drop(replies.send(reply)),
                Ok(Report::Stopped(stopped)) => {
                    program.is_stopped.store(true, SeqCst);
                    listener(Event::Stopped(stopped));
                }
                Err(error) => {
                    listener(Event::ErrorOutput(format!("the debugger got a damaged report: {error}\n")))
                }
            }
        }
        if let Some(status) = status {
            program.has_ended.store(true, SeqCst);
            return listener(Event::Exited(status));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_in_two_pieces_stays_whole() {
        let mut source = Source { file: None, pending: b"\xFFa\xC3".to_vec() };
        assert_eq!(source.take_text(false).as_deref(), Some("\u{FFFD}a"));
        source.pending.extend(b"\xA9\xC3");
        assert_eq!(source.take_text(false).as_deref(), Some("é"));
        assert_eq!(source.take_text(true).as_deref(), Some("\u{FFFD}"));
    }
}
