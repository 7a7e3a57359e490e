//! The filters that a response passes, in nginx's order.

mod conditions;
mod gzip;
mod headers;
mod ranges;

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use bytes::Bytes;
use vm::{Lua, Value};

pub use gzip::Encoder;
pub use ranges::Ranges;

use super::{Request, Role, handlers};
use crate::config::Code;
use crate::worker::{Ending, Phase, worker};

/// A filter's demand for an error page, in place of the response that it was given.
#[derive(Clone, Copy)]
pub struct Interruption {
    pub status: u16,
    pub keeps: Kept,
}

/// What the page has of the request so far. Without the headers, the connection also closes after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    Nothing,
    /// What Lua code has made, such as `ngx.ctx`.
    Handlers,
    HandlersAndHeaders,
}

/// Breaks with none if no response at all is to be sent.
type Filtered = ControlFlow<Option<Interruption>>;

fn replace_with(status: u16, keeps: Kept) -> Filtered {
    Break(Some(Interruption { status, keeps }))
}

impl Request {
    pub(super) fn filter_head(self: &Rc<Self>, lua: &mut Lua) -> Filtered {
        conditions::apply(self)?;
        if worker().config().filters_with_lua_first {
            self.filter_head_with_lua(lua)?;
            // Lua's module ends the chain for the subrequests that it captures.
            if self.role != Role::Captured {
                headers::edit(self)?;
            }
        } else {
            headers::edit(self)?;
            self.filter_head_with_lua(lua)?;
        }
        if self.role == Role::Main {
            headers::add(self);
            gzip::begin(self);
            ranges::select(self)?;
        }
        Continue(())
    }

    fn filter_head_with_lua(self: &Rc<Self>, lua: &mut Lua) -> Filtered {
        let Some(code) = self.settings().handlers.header_filter else { return Continue(()) };
        match handlers::call_for_effect(lua, self, Phase::HeaderFilter, code) {
            None => Continue(()),
            Some(Ending::Exit(status)) => {
                match std::mem::replace(&mut self.output.borrow_mut().filter_exit, status) {
                    earlier if earlier == status => Continue(()),
                    _ if status < 200 => Break(None),
                    _ => replace_with(status as u16, Kept::Handlers),
                }
            }
            Some(_) => Break(None),
        }
    }

    /// The new piece, and whether it is the last. None if the filter has failed.
    pub(super) fn filter_body(
        self: &Rc<Self>,
        lua: &mut Lua,
        code: &Code,
        piece: Bytes,
        is_last: bool,
    ) -> Option<(Vec<u8>, bool)> {
        self.arguments.replace(vec![piece]);
        self.transfer.borrow_mut().is_last = is_last;
        let has_failed = handlers::call(lua, self, Phase::BodyFilter, code, is_error) != Ok(false);
        (!has_failed).then(|| (self.arguments.take().concat(), is_last || self.transfer.borrow().is_last))
    }
}

fn is_error(_: &Lua, result: Value) -> vm::Result<bool> {
    Ok(result.raw_equals((-1.0).into()))
}
