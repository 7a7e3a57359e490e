//! What a session asks for, and what it is told.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Names a thread for as long as it lives.
pub type ThreadId = u32;
/// Names a frame, a scope or a value with parts, until the program goes on.
pub type Reference = u32;

/// The id of the main thread.
pub const MAIN_THREAD: ThreadId = 1;

/// Why a request failed, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(pub String);

/// The outcome of a request.
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self(message.into())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}

/// A line to stop at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breakpoint {
    /// Counted from 1.
    pub line: u32,
    /// A Lua expression, which has to be true in the frame.
    pub condition: Option<String>,
}

/// The errors to stop on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Errors {
    /// None.
    None,
    /// Those that no `pcall`, `xpcall` or `coroutine.resume` will return.
    #[default]
    Uncaught,
    /// All.
    All,
}

/// How far the program goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Motion {
    /// To the next breakpoint or error.
    Continue,
    /// To the next line that any function starts, or back in a caller.
    StepIn,
    /// To the next line of the function, or back in a caller. A yield is a call like any other.
    StepOver,
    /// Back in a caller.
    StepOut,
}

/// Why the program has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// The first motion was a step, which ends at the first line.
    Entry,
    /// It is at a breakpoint.
    Breakpoint,
    /// A step has ended.
    Step,
    /// It was asked to.
    Pause,
    /// It has raised an error.
    Error,
}

/// A stop of the whole program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stopped {
    /// Why.
    pub reason: Reason,
    /// The thread that was running.
    pub thread: ThreadId,
    /// The error, be it the program's or that of a breakpoint's condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Something that the program has done. Output comes before the stop that follows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// It, or a process that it started, has written to standard output.
    Output(String),
    /// The same, for standard error.
    ErrorOutput(String),
    /// It has stopped.
    Stopped(Stopped),
    /// It has ended with this status, which for a signal is 128 and its number. This is the last event.
    Exited(i32),
}

/// The main thread, or a coroutine that is not dead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    /// Its id.
    pub id: ThreadId,
    /// Its status, and where its body is defined.
    pub name: String,
}

/// Some of the frames of a thread, innermost first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// Those that were asked for.
    pub frames: Vec<Frame>,
    /// How many there are.
    pub total: usize,
}

/// An active function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// For its scopes, and for evaluation.
    pub id: Reference,
    /// What its caller calls it.
    pub name: String,
    /// The name of its chunk, as messages have it.
    pub chunk: String,
    /// The file of that chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// The line, unless the function is native or stripped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Whether [`Session::source`](crate::Session::source) has the text, since it was loaded from a string.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_text: bool,
}

/// The variables that a frame sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scopes {
    /// Its local variables and `...`.
    pub locals: Reference,
    /// The upvalues of its function.
    pub upvalues: Reference,
    /// Its environment.
    pub globals: Reference,
}

/// A variable, a field or a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// No other in its list has it.
    pub name: String,
    /// Its value in short. No metamethod has been asked.
    pub value: String,
    /// As `type` gives it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// For its fields, metatable or upvalues.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Reference>,
}
