//! Starting a program, and asking things of it.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::relay::{self, Program};
use crate::wire::{self, Order, Query, Reply, Request};
use crate::{
    Breakpoint, Error, Errors, Event, Motion, Reference, Result, Scopes, Stack, Thread, ThreadId, Variable,
};

/// How long an evaluation may run, and how long after that it may take to notice.
const PATIENCE: Duration = Duration::from_secs(5);
const ENDED: &str = "the program has ended";

/// A program under the debugger. Dropping it ends the program, and the processes that it has started.
pub struct Session {
    program: Arc<Program>,
    /// With the number of the last request.
    socket: Mutex<(UnixStream, u64)>,
    /// Held from a request to its reply.
    replies: Mutex<Receiver<Reply>>,
    relay: Option<JoinHandle<()>>,
}

impl Session {
    /// Starts `command`, which has to [`attach`](crate::attach) a state, as `lua` does. It reads the file `input`,
    /// or nothing, and waits for the first [`resume`](Self::resume).
    ///
    /// `listener` runs on a thread of its own. While it does, the program's output waits, and so do replies.
    pub fn start(
        mut command: Command,
        input: Option<&Path>,
        listener: impl FnMut(Event) + Send + 'static,
    ) -> Result<Session> {
        let (socket, other_end) = UnixStream::pair()?;
        let (reports, (sender, replies)) = (socket.try_clone()?, mpsc::channel());
        command.stdin(OwnedFd::from(other_end)).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.env(wire::VARIABLE, std::process::id().to_string()).process_group(0).spawn();
        let child =
            child.map_err(|error| Error(format!("cannot start {:?}: {error}", command.get_program())))?;
        drop(command);
        let program = Arc::new(Program::new(child));
        let relayed = program.clone();
        let relay = Some(thread::spawn(move || relay::run(&relayed, reports, sender, listener)));
        let session =
            Session { program, socket: Mutex::new((socket, 0)), replies: Mutex::new(replies), relay };
        session.ask::<()>(Request::Open(path::absolute(input.unwrap_or("/dev/null".as_ref()))?))?;
        Ok(session)
    }

    /// Replaces the breakpoints in a file, at any time. Gives the line that each has moved to: the next with code.
    pub fn set_breakpoints(&self, file: &Path, breakpoints: Vec<Breakpoint>) -> Result<Vec<Result<u32>>> {
        self.ask(Request::SetBreakpoints(path::absolute(file)?, breakpoints))
    }

    /// Chooses the errors to stop on, at any time.
    pub fn stop_on(&self, errors: Errors) -> Result<()> {
        self.send(Request::Order(Order::StopOn(errors))).map(drop)
    }

    /// Has a running program stop at the next line that it starts.
    pub fn pause(&self) -> Result<()> {
        self.send(Request::Order(Order::Pause)).map(drop)
    }

    /// Fails unless the program has stopped, or has yet to start.
    pub fn check_is_stopped(&self) -> Result<()> {
        match (self.program.has_ended.load(SeqCst), self.program.is_stopped.load(SeqCst)) {
            (true, _) => Err(ENDED.into()),
            (false, false) => Err("the program is running".into()),
            (false, true) => Ok(()),
        }
    }

    /// Has the program go on. A step is one of `thread`, or else of the thread that stopped.
    pub fn resume(&self, motion: Motion, thread: Option<ThreadId>) -> Result<()> {
        let _no_query_is_under_way = self.replies.lock();
        self.check_is_stopped()?;
        self.program.is_stopped.store(false, SeqCst);
        self.send(Request::Order(Order::Resume(motion, thread))).map(drop)
    }

    /// The main thread, those that are running or waiting for one, and the newest thousand suspended coroutines.
    pub fn threads(&self) -> Result<Vec<Thread>> {
        self.ask(Request::Query(Query::Threads))
    }

    /// Up to `count` frames of a thread, after the innermost `skip`.
    pub fn stack(&self, thread: ThreadId, skip: usize, count: usize) -> Result<Stack> {
        self.ask(Request::Query(Query::Stack { thread, skip, count }))
    }

    /// The string that a frame's function was loaded from.
    pub fn source(&self, frame: Reference) -> Result<String> {
        self.ask(Request::Query(Query::Source(frame)))
    }

    /// The scopes of a frame.
    pub fn scopes(&self, frame: Reference) -> Result<Scopes> {
        self.ask(Request::Query(Query::Scopes(frame)))
    }

    /// The contents of a scope or a value. A long list ends with `(more)`, whose contents are the rest.
    pub fn variables(&self, container: Reference) -> Result<Vec<Variable>> {
        self.ask(Request::Query(Query::Variables(container)))
    }

    /// Gives one of the [`variables`](Self::variables) the value that `expression` has in its frame.
    pub fn set_variable(&self, container: Reference, name: &str, expression: &str) -> Result<Variable> {
        let (name, expression) = (name.into(), expression.into());
        self.ask(Request::Query(Query::SetVariable { container, name, expression }))
    }

    /// Runs expressions or statements as if they stood in `frame`, or else in the innermost Lua function.
    pub fn evaluate(&self, code: &str, frame: Option<Reference>) -> Result<Variable> {
        self.ask(Request::Query(Query::Evaluate { code: code.into(), frame }))
    }

    /// Ends the program. Its last event follows.
    pub fn terminate(&self) {
        self.program.kill();
    }

    fn send(&self, request: Request) -> Result<u64> {
        let (socket, number) = &mut *self.socket.lock().unwrap_or_else(PoisonError::into_inner);
        *number += 1;
        wire::send(socket, &(*number, request)).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Error::from(ENDED),
            _ => error.into(),
        })?;
        Ok(*number)
    }

    fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        let replies = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        let is_query = matches!(request, Request::Query(_));
        if is_query {
            self.check_is_stopped()?;
        }
        let (asked, mut has_interrupted) = (self.send(request)?, false);
        loop {
            match replies.recv_timeout(PATIENCE) {
                Ok((number, reply)) if number == asked => {
                    return Ok(serde_json::from_value(reply?).map_err(io::Error::from)?);
                }
                Ok(_late) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ENDED.into()),
                Err(RecvTimeoutError::Timeout) if has_interrupted => {
                    return Err("the program does not answer".into());
                }
                Err(RecvTimeoutError::Timeout) => {
                    has_interrupted = true;
                    self.send(Request::Interrupt)?;
                }
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.terminate();
        // The listener itself may have held the session.
        let relay = self.relay.take().filter(|relay| relay.thread().id() != thread::current().id());
        relay.map(JoinHandle::join);
    }
}
