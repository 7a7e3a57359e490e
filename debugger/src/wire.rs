//! The messages between a session and its agent: lines of JSON on a socket, which the program gets as standard input.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Breakpoint, Errors, Motion, Reference, Result, Stopped, ThreadId};

/// Holds the id of the session's process. So only that process's own child attaches, and not what the child starts.
pub const VARIABLE: &str = "MOONPHASE_DEBUGGER";

/// Each is sent with a number, which its reply has too.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The first: take this file as standard input.
    Open(PathBuf),
    SetBreakpoints(PathBuf, Vec<Breakpoint>),
    /// Has no reply.
    Order(Order),
    /// Raises an error in the evaluation under way. Has no reply.
    Interrupt,
    /// Only for a stopped program.
    Query(Query),
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    StopOn(Errors),
    Pause,
    Resume(Motion, Option<ThreadId>),
}

#[derive(Serialize, Deserialize)]
pub enum Query {
    Threads,
    Stack { thread: ThreadId, skip: usize, count: usize },
    Source(Reference),
    Scopes(Reference),
    Variables(Reference),
    SetVariable { container: Reference, name: String, expression: String },
    Evaluate { code: String, frame: Option<Reference> },
}

pub type Reply = (u64, Result<serde_json::Value>);

#[derive(Serialize, Deserialize)]
pub enum Report {
    Reply(Reply),
    Stopped(Stopped),
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub fn encode(answer: impl Serialize) -> Result<serde_json::Value> {
    Ok(serde_json::to_value(answer).map_err(io::Error::from)?)
}
