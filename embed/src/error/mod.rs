//! Errors, on their way out of Lua and into it.

mod context;
mod raised;
mod value;

use std::fmt;
use std::sync::Arc;

pub use context::{ErrorContext, ExternalError, ExternalResult};
pub(crate) use raised::Raised;
use vm::host::{Refusal, Unavailable};

use crate::context::Ticket;
use crate::stack::Entrance;
use crate::{IntoLua, Lua, Value};

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of error it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A chunk did not compile or load.
    Syntax,
    /// An ordinary Lua error, which includes a stack overflow.
    Runtime,
    /// The memory limit is reached, or the system has no more.
    Memory,
    /// The instruction limit is reached.
    InstructionLimit,
    /// The time limit is reached.
    Timeout,
    /// A [`Canceller`](crate::Canceller) was used.
    Cancelled,
    /// A value does not fit the type that was asked for.
    Conversion,
    /// A Rust error: see [`Error::downcast_ref`].
    External,
    /// A callback panicked, in a state that [turns that into an error](crate::Builder::panics_as_errors).
    Panic,
    /// The interface was misused: with a handle of another state, say, or with data that is already borrowed.
    Misuse,
}

/// An error. It displays as its message, and with `{:#}` as its message and traceback.
///
/// ```
/// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
/// let error = lua.load("error({ code = 404 })").exec().unwrap_err();
/// let value: moonphase::Table = lua.unpack(error.value(&lua)?)?;
/// assert_eq!(value.get::<i32>("code")?, 404);
/// assert!(error.traceback().unwrap().contains("in main chunk"));
/// # Ok::<(), moonphase::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    pub message: String,
    pub traceback: Option<String>,
    pub origin: Origin,
    pub external: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// The error that this one gives [context](ErrorContext) to.
    pub parent: Option<Arc<Error>>,
    /// The slot of the argument that did not convert.
    pub argument: Option<usize>,
}

/// What Lua code sees of an error.
#[derive(Clone)]
pub(crate) enum Origin {
    /// Rust code made it, so it is the message after a position.
    Host,
    /// It is the message as it stands.
    Message,
    /// It is another value, which its state keeps.
    Value(Arc<Ticket>),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        let message = message.to_string();
        Error(Box::new(Details {
            kind,
            message,
            traceback: None,
            origin: Origin::Host,
            external: None,
            parent: None,
            argument: None,
        }))
    }

    /// An error with a message.
    pub fn runtime(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Runtime, message)
    }

    /// Wraps a Rust error. Scripts see its message, and the host gets it back if none of them catches it.
    pub fn external(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        let external: Arc<dyn std::error::Error + Send + Sync> = match error.into().downcast::<Error>() {
            Ok(own) => return *own,
            Err(other) => other.into(),
        };
        let mut error = Error::new(ErrorKind::External, &external);
        error.0.external = Some(external);
        error
    }

    /// An error that scripts see as `value`, like that of Lua's `error(value, 0)`.
    pub fn with_value(lua: &Lua, value: impl IntoLua) -> Error {
        let error = lua.enter(|stack| value.push_onto(stack).map(|()| stack.pop_error(ErrorKind::Runtime)));
        error.unwrap_or_else(|failure| failure)
    }

    /// The error of a [`FromLua`](crate::FromLua) that wanted another type than that of `actual`.
    #[cold]
    pub fn expected(type_name: &str, actual: &Value) -> Error {
        Error::conversion(format_args!("{type_name} expected, got {}", actual.type_name()))
    }

    /// The error of a conversion.
    #[cold]
    pub fn conversion(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Conversion, message)
    }

    #[cold]
    pub(crate) fn misuse(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Misuse, message)
    }

    #[cold]
    pub(crate) fn in_argument(mut self, slot: usize) -> Error {
        self.0.argument =
            Some(slot).filter(|_| matches!(self.kind(), ErrorKind::Conversion | ErrorKind::Misuse));
        self
    }

    #[cold]
    pub(crate) fn in_no_argument(mut self) -> Error {
        self.0.argument = None;
        self
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Its message. For a value that is no string, that is what its `__tostring` gives, or names its type.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether it is a syntax error at the end of the chunk, so that a console should read more lines.
    pub fn is_incomplete_input(&self) -> bool {
        self.kind() == ErrorKind::Syntax
            && ["<eof>", "'<eof>'"].iter().any(|end| self.message().ends_with(end))
    }

    /// The calls that were active when Lua code raised it, in the words of the state's version.
    pub fn traceback(&self) -> Option<&str> {
        self.0.traceback.as_deref()
    }

    /// The value that a script's `pcall` would have got. Only a string can be had from another state than its own.
    pub fn value(&self, lua: &Lua) -> Result<Value> {
        let Origin::Value(ticket) = &self.0.origin else { return self.message().into_lua(lua) };
        lua.enter(|stack| {
            stack.context().redeem(ticket).ok_or_else(|| Error::misuse("the error is of another state"))
        })
    }

    /// The Rust error that it wraps, if that is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.external.as_deref()?.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.traceback().filter(|_| f.alternate()).map_or(Ok(()), |traceback| write!(f, "\n{traceback}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self:#}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        // Its message is already that of the wrapped error.
        self.0.external.as_deref()?.source()
    }
}

macro_rules! externals {
    ($($type:ty),*) => {$(
        impl From<$type> for Error {
            fn from(error: $type) -> Error {
                Error::external(error)
            }
        }
    )*};
}

externals!(std::io::Error, std::net::AddrParseError, std::str::Utf8Error);

#[cfg(feature = "anyhow")]
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        // A downcast would also find an error beneath context, which would be lost.
        match error.chain().next().and_then(|outermost| outermost.downcast_ref::<Error>()) {
            Some(own) => own.clone(),
            None => Error::external(error),
        }
    }
}

#[cold]
pub(crate) fn unavailable(reason: Unavailable) -> Error {
    Error::misuse(match reason {
        Unavailable::Closed => "the Lua state has been closed",
        Unavailable::Busy => "the Lua state cannot be used while it collects garbage",
    })
}

#[cold]
pub(crate) fn refused(reason: Refusal) -> Error {
    Error::misuse(match reason {
        Refusal::InUse => "the userdata is already borrowed",
        Refusal::Gone => "the userdata has been taken, or its scope has ended",
        Refusal::ReadOnly => "the userdata is lent only for reading",
        Refusal::Scoped => "userdata of a scope can be borrowed only with `with` and `with_mut`",
    })
}
