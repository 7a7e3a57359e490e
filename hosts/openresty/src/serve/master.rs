//! The master: it keeps the workers running, and answers signals.

use std::ffi::c_int;
use std::io;
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use crate::config::Config;
use crate::foreign::descriptors;
use crate::foreign::process::{
    self, Pid, SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, Signals,
};
use crate::log::{self, Level};
use crate::worker::worker;

pub const SIGNALS: &[c_int] = &[SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

/// A worker that keeps dying is not started more often than this.
const SHORTEST_LIFE: Duration = Duration::from_secs(1);
/// A worker that is busy cannot see that it is to stop. It is killed after this long, about as in nginx.
const GRACE: Duration = Duration::from_millis(1500);

/// What a process goes on as.
pub enum Role<S> {
    /// All its workers have ended.
    Master,
    /// The master sends it the files of reopened logs through `channel`.
    Worker { id: usize, sockets: S, channel: UnixDatagram },
}

struct Child {
    pid: Pid,
    channel: UnixDatagram,
}

/// The place of one worker.
struct Slot {
    child: Option<Child>,
    next_start: Instant,
}

struct Master<S> {
    config: &'static Config,
    slots: Vec<Slot>,
    /// Closed when the server begins to end, so that no client waits for a worker in vain.
    sockets: Option<S>,
    /// When the workers that are left are killed.
    deadline: Option<Instant>,
}

/// Keeps the workers running. It returns in each of them, and in the master at the end. `SIGNALS` are blocked.
pub fn supervise<S>(config: &'static Config, sockets: S, signals: &Signals) -> io::Result<Role<S>> {
    let slots = (0..config.workers).map(|_| Slot { child: None, next_start: Instant::now() }).collect();
    let mut master = Master { config, slots, sockets: Some(sockets), deadline: None };
    let mut has_started = false;
    loop {
        match master.start_workers() {
            Ok(Some(worker)) => return Ok(worker),
            Ok(None) => has_started = true,
            // Those that run go on serving, and it is tried again.
            Err(error) if has_started => log::write(Level::Alert, format!("cannot start a worker: {error}")),
            Err(error) => return Err(error),
        }
        if master.sockets.is_none() && master.children().next().is_none() {
            return Ok(Role::Master);
        }
        let received = signals.next(master.next_chore());
        worker().forget_time();
        received.into_iter().for_each(|signal| master.answer(signal));
        master.reap();
        if master.deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
            master.signal_all(SIGKILL);
        }
    }
}

impl<S> Master<S> {
    fn children(&self) -> impl Iterator<Item = &Child> {
        self.slots.iter().filter_map(|slot| slot.child.as_ref())
    }

    fn signal_all(&self, signal: c_int) {
        self.children().for_each(|child| process::signal(child.pid, signal));
    }

    fn next_chore(&self) -> Option<Instant> {
        let vacant = self.slots.iter().filter(|slot| slot.child.is_none() && self.sockets.is_some());
        vacant.map(|slot| slot.next_start).chain(self.deadline).min()
    }

    /// Gives a role only in a new worker.
    fn start_workers(&mut self) -> io::Result<Option<Role<S>>> {
        for (id, slot) in self.slots.iter_mut().enumerate() {
            if self.sockets.is_none() || slot.child.is_some() || Instant::now() < slot.next_start {
                continue;
            }
            slot.next_start = Instant::now() + SHORTEST_LIFE;
            let (own, channel) = UnixDatagram::pair()?;
            own.set_nonblocking(true)?;
            channel.set_nonblocking(true)?;
            match process::fork()? {
                Some(pid) => slot.child = Some(Child { pid, channel: own }),
                None => return Ok(self.sockets.take().map(|sockets| Role::Worker { id, sockets, channel })),
            }
        }
        Ok(None)
    }

    fn answer(&mut self, signal: c_int) {
        match signal {
            SIGHUP => log::write(Level::Alert, "the configuration is not reloaded: restart the server"),
            SIGUSR2 => log::write(Level::Alert, "the executable is not replaced: restart the server"),
            SIGUSR1 => self.reopen_logs(),
            SIGQUIT | SIGTERM | SIGINT => {
                self.sockets = None;
                self.signal_all(signal);
                if signal != SIGQUIT {
                    self.deadline.get_or_insert(Instant::now() + GRACE);
                }
            }
            _ => {}
        }
    }

    /// The workers are given the new files, as they may lack the right to open them.
    fn reopen_logs(&self) {
        log::reopen(self.config);
        for child in self.children() {
            let mut logs = self.config.log_files.iter().enumerate();
            let sent =
                logs.try_for_each(|(index, log)| descriptors::send(&child.channel, index, &log.file()));
            if let Err(error) = sent {
                log::write(Level::Alert, format!("worker process {} keeps its old logs: {error}", child.pid));
            }
        }
    }

    fn reap(&mut self) {
        while let Some((pid, status)) = process::reap() {
            let ended = self.slots.iter_mut().find_map(|slot| slot.child.take_if(|child| child.pid == pid));
            if ended.is_some() && self.sockets.is_some() {
                log::write(
                    Level::Alert,
                    format!("worker process {pid} ended ({status}), and is started again"),
                );
            }
        }
    }
}
