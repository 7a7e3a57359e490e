//! Making errors of other errors.

use std::fmt::Display;
use std::sync::Arc;

use crate::{Error, Result};

type Foreign = dyn std::error::Error + 'static;

/// Turns any Rust error, or a message, into an [`Error`].
pub trait ExternalError {
    /// As [`Error::external`].
    fn into_lua_err(self) -> Error;
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> ExternalError for E {
    fn into_lua_err(self) -> Error {
        Error::external(self)
    }
}

/// Turns the error of any `Result` into an [`Error`].
pub trait ExternalResult<T> {
    /// As [`Error::external`] on its error.
    fn into_lua_err(self) -> Result<T>;
}

impl<T, E: ExternalError> ExternalResult<T> for Result<T, E> {
    fn into_lua_err(self) -> Result<T> {
        self.map_err(E::into_lua_err)
    }
}

/// Says what was being done when an error came. Its kind, its traceback and its Rust error stay.
///
/// ```
/// use moonphase::{Error, ErrorContext};
///
/// let error = Error::runtime("no such key").context("reading the settings");
/// assert_eq!(error.message(), "reading the settings: no such key");
/// assert_eq!(error.parent().unwrap().message(), "no such key");
/// ```
pub trait ErrorContext: Sized {
    /// Puts `context` before the message.
    fn context(self, context: impl Display) -> Self {
        self.with_context(|_| context)
    }

    /// As [`context`](ErrorContext::context), with text that is made only if there is an error.
    fn with_context<C: Display>(self, context: impl FnOnce(&Error) -> C) -> Self;
}

impl ErrorContext for Error {
    fn with_context<C: Display>(self, context: impl FnOnce(&Error) -> C) -> Error {
        let mut error = Error::new(self.kind(), format_args!("{}: {self}", context(&self)));
        error.0.traceback = self.0.traceback.clone();
        error.0.external = self.0.external.clone();
        error.0.parent = Some(Arc::new(self));
        error
    }
}

impl<T> ErrorContext for Result<T> {
    fn with_context<C: Display>(self, context: impl FnOnce(&Error) -> C) -> Self {
        self.map_err(|error| error.with_context(context))
    }
}

impl Error {
    /// The error that this one gives [context](ErrorContext) to.
    pub fn parent(&self) -> Option<&Error> {
        self.0.parent.as_deref()
    }

    /// It and its parents, and then the sources of the last. One that only wraps a Rust error gives way to that.
    pub fn chain(&self) -> impl Iterator<Item = &Foreign> {
        fn unwrapped(error: &Error) -> &Foreign {
            match &error.0.external {
                Some(external) if error.parent().is_none() => &**external,
                _ => error,
            }
        }
        std::iter::successors(Some(unwrapped(self)), |&error| match error.downcast_ref::<Error>() {
            Some(own) => own.parent().map(unwrapped),
            None => error.source(),
        })
    }
}
