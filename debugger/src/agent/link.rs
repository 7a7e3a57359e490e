//! The agent's end of the socket. A thread reads it, so that requests are heard while the program runs or waits.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::process::{Signal, getpid, kill_process, kill_process_group};
use semantics::Rules;
use vm::{Interrupter, Lua, Notifier, Results};

use super::breakpoints;
use crate::wire::{self, Order, Query, Report, Request};
use crate::{Breakpoint, Error, Result};

/// Work for the thread that runs the program.
pub enum Job {
    SetBreakpoints(PathBuf, Vec<Breakpoint>),
    Order(Order),
    Query(u64, Query),
}

pub struct Link {
    pub jobs: Receiver<Job>,
    shared: Arc<Mutex<Shared>>,
    process: u32,
}

struct Shared {
    socket: UnixStream,
    is_answering: bool,
    has_interrupted: bool,
}

/// The socket, if a session has started this process.
pub fn socket() -> Option<UnixStream> {
    std::env::var(wire::VARIABLE).ok().filter(|session| *session == parent_id().to_string())?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    socket.peer_addr().is_ok().then_some(socket)
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Nobody is left to see the program's output, or to resume it.
fn abandon() -> ! {
    let _ = kill_process_group(getpid(), Signal::KILL);
    let _ = kill_process(getpid(), Signal::KILL);
    std::process::abort()
}

impl Link {
    pub fn start(socket: UnixStream, rules: Rules, bell: Notifier, interrupter: Interrupter) -> Link {
        let Ok(requests) = socket.try_clone() else { abandon() };
        let shared = Arc::new(Mutex::new(Shared { socket, is_answering: false, has_interrupted: false }));
        let (sender, jobs) = mpsc::channel();
        let reader = Reader { shared: shared.clone(), jobs: sender, rules, bell, interrupter };
        if vm::service::spawn("debugger", move || reader.run(requests)).is_err() {
            abandon();
        }
        Link { jobs, shared, process: std::process::id() }
    }

    /// False in a process that the program has forked, where no thread reads the socket.
    pub fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }

    pub fn report(&self, report: &Report) {
        let _ = wire::send(&lock(&self.shared).socket, report);
    }

    /// Runs `work`, which the session may interrupt. No such interrupt reaches the program.
    pub fn interruptibly<T>(&self, lua: &mut Lua, work: impl FnOnce(&mut Lua) -> T) -> T {
        lock(&self.shared).is_answering = true;
        let outcome = work(lua);
        let mut shared = lock(&self.shared);
        shared.is_answering = false;
        let may_be_pending = std::mem::take(&mut shared.has_interrupted);
        drop(shared);
        // The end of a native function is a poll.
        if may_be_pending && let Ok(nothing) = lua.function(|_| Ok(0), &[]) {
            let top = lua.top();
            lua.push(nothing);
            lua.pcall(0, Results::Exactly(0), None);
            lua.set_top(top);
        }
        outcome
    }
}

struct Reader {
    shared: Arc<Mutex<Shared>>,
    jobs: Sender<Job>,
    rules: Rules,
    bell: Notifier,
    interrupter: Interrupter,
}

impl Reader {
    fn run(self, requests: UnixStream) {
        let lines = BufReader::new(requests).lines();
        for (number, request) in lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            self.serve(number, request);
        }
        abandon();
    }

    fn serve(&self, number: u64, request: Request) {
        let reply = match request {
            Request::Open(input) => open_input(&input).and_then(wire::encode),
            Request::SetBreakpoints(file, wanted) => {
                let lines = breakpoints::resolve(&file, &wanted, &self.rules);
                let placed = wanted.into_iter().zip(&lines);
                let placed = placed
                    .filter_map(|(wanted, line)| Some(Breakpoint { line: line.clone().ok()?, ..wanted }));
                self.pass_on(Job::SetBreakpoints(file, placed.collect()));
                wire::encode(lines)
            }
            Request::Order(order) => return self.pass_on(Job::Order(order)),
            Request::Query(query) => return self.pass_on(Job::Query(number, query)),
            Request::Interrupt => {
                let mut shared = lock(&self.shared);
                if shared.is_answering {
                    shared.has_interrupted = true;
                    self.interrupter.interrupt();
                }
                return;
            }
        };
        let _ = wire::send(&lock(&self.shared).socket, &Report::Reply((number, reply)));
    }

    fn pass_on(&self, job: Job) {
        let _ = self.jobs.send(job);
        self.bell.ring();
    }
}

fn open_input(path: &Path) -> Result<()> {
    let opened = File::open(path).and_then(|file| Ok(rustix::stdio::dup2_stdin(file)?));
    opened.map_err(|error| Error(format!("cannot open {}: {error}", path.display())))
}
