//! A response on its way out, through the filters and into its framing.

use std::cell::RefCell;
use std::rc::Rc;

use bytes::BytesMut;
use semantics::bytes::Writer;
use vm::{Lua, Results};

use super::body::Framing;
use super::head::content_length;
use super::headers::write_line;
use super::{Headers, Request, status};
use crate::config::Code;
use crate::time;
use crate::worker::{self, Context, Ending, Phase, worker};

/// Output waits for this much more, for a flush, or for its end.
const POSTPONED: usize = 16 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Unsent,
    Open,
    /// More output is dropped.
    Cut,
    /// More output is refused.
    Ended,
    /// A handler has taken the socket.
    Raw,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Delivery {
    #[default]
    Nothing,
    Chunks,
    Length(u64),
    UntilClose,
    /// A subrequest's.
    Captured,
    /// Kept from the filters and from an HTTP/1.0 client until its length is known.
    Held,
}

#[derive(Default)]
pub struct Response {
    /// 0 until it is set.
    pub status: u16,
    /// Of an error, which the page that it has led to keeps.
    pub forced_status: Option<u16>,
    pub headers: Headers,
    /// Whether a handler has set `Content-Type`, or removed it.
    pub has_type: bool,
    pub progress: Progress,
    delivery: Delivery,
    pub gathered: Vec<u8>,
    /// For a body filter: whether its piece is the last.
    pub is_last: bool,
    pub is_truncated: bool,
    pub head_sent: u64,
    pub body_sent: u64,
}

impl Request {
    pub fn progress(&self) -> Progress {
        self.response.borrow().progress
    }

    pub fn has_sent_head(&self) -> bool {
        self.progress() != Progress::Unsent
    }

    /// With those that the server adds about the connection.
    pub fn outgoing_headers(&self) -> Headers {
        let mut headers = self.response.borrow().headers.clone();
        headers.add("Connection", if self.connection.stays_open.get() { "keep-alive" } else { "close" });
        if self.response.borrow().delivery == Delivery::Chunks {
            headers.add("Transfer-Encoding", "chunked");
        }
        headers
    }

    /// Runs a filter, and tells how it ended if that was not by returning.
    fn filter(self: &Rc<Self>, lua: &mut Lua, phase: Phase, code: &Code) -> Option<Ending> {
        let context = Context::new(phase, Some(self.clone()));
        let run = |lua: &mut Lua| {
            code.push(lua, Some(self))?;
            lua.call(0, Results::Exactly(1))?;
            Ok(lua.pop().raw_equals((-1.0).into()))
        };
        if worker::call(lua, &context, run) == Some(false) {
            context.ending.take()
        } else {
            Some(Ending::Failed)
        }
    }

    pub fn send_head(self: &Rc<Self>, lua: &mut Lua) {
        if self.has_sent_head() {
            return;
        }
        self.complete_head();
        let (settings, mut response) = (self.settings(), self.response.borrow_mut());
        let is_open_ended =
            || response.headers.get("Content-Length").is_none() && status::has_body(response.status);
        if !self.head.is_http11
            && settings.buffers_http10
            && !self.is_subrequest()
            && is_open_ended()
            && !self.is_head()
        {
            (response.progress, response.delivery) = (Progress::Open, Delivery::Held);
            return;
        }
        drop(response);
        self.filter_head(lua);
    }

    fn is_head(&self) -> bool {
        *self.method.borrow() == "HEAD"
    }

    pub fn is_held(&self) -> bool {
        self.response.borrow().delivery == Delivery::Held
    }

    /// Whether output would reach anyone, once the head has gone.
    pub fn wants_body(&self) -> bool {
        self.progress() == Progress::Open && self.response.borrow().delivery != Delivery::Nothing
    }

    fn filter_head(self: &Rc<Self>, lua: &mut Lua) {
        if self.is_unmodified() {
            let mut response = self.response.borrow_mut();
            response.status = 304;
            ["Content-Type", "Content-Length"].iter().for_each(|name| response.headers.remove(name));
        }
        let ending = self
            .settings()
            .handlers
            .header_filter
            .and_then(|code| self.filter(lua, Phase::HeaderFilter, code));
        let status = match ending {
            Some(Ending::Exit(..0)) => return self.abort(),
            Some(Ending::Exit(status @ 200..)) => status as u16,
            Some(Ending::Failed) => 500,
            _ => return self.begin_body(),
        };
        let page = status::page(status);
        let discarded = self.response.take();
        if let Some(target) = discarded.headers.get("Location").filter(|_| status::is_redirect(status)) {
            self.response.borrow_mut().headers.set("Location", target.clone());
        }
        self.prepare_page(status, page.len());
        self.begin_body();
        self.deliver(&[page.as_bytes()], true);
        self.response.borrow_mut().progress = Progress::Cut;
    }

    /// Chooses the framing, and writes the head.
    fn begin_body(&self) {
        let (settings, mut response) = (self.settings(), self.response.borrow_mut());
        response.progress = Progress::Open;
        response.delivery =
            match response.headers.get("Content-Length").and_then(|length| content_length(length)) {
                _ if !status::has_body(response.status) || self.is_head() => Delivery::Nothing,
                _ if self.is_subrequest() => Delivery::Captured,
                Some(length) => Delivery::Length(length),
                None if self.head.is_http11 && settings.chunks => Delivery::Chunks,
                None => Delivery::UntilClose,
            };
        if !self.is_subrequest() {
            self.write_head(&mut response);
        }
    }

    fn may_stay_open(&self, response: &Response) -> bool {
        let (connection, settings) = (&self.connection, self.settings());
        // A client that was not told to go on may or may not send its body.
        let awaits_invitation = connection.unread.get() != Framing::DONE
            && !connection.has_invited.get()
            && self.headers.borrow().get("Expect").is_some();
        connection.stays_open.get()
            && response.delivery != Delivery::UntilClose
            && response.status != 101
            && connection.requests.get() < settings.keepalive_requests
            && !(settings.keepalive_timeout.is_zero() || awaits_invitation || worker().is_exiting())
    }

    fn write_head(&self, response: &mut Response) {
        thread_local!(static DATE: RefCell<(u64, String)> = RefCell::default());
        let stays_open = self.may_stay_open(response);
        self.connection.stays_open.set(stays_open);
        let (out, headers) = (&mut *self.connection.wire.output.borrow_mut(), &response.headers);
        let start = out.len();
        out.reserve(256);
        out.extend_from_slice(b"HTTP/1.1 ");
        out.extend_from_slice(&[100, 10, 1].map(|place| b'0' + (response.status / place % 10) as u8));
        for piece in [" ", status::reason(response.status), "\r\n"] {
            out.extend_from_slice(piece.as_bytes());
        }
        if headers.get("Server").is_none() {
            out.extend_from_slice(b"Server: moonphase\r\n");
        }
        if headers.get("Date").is_none() {
            DATE.with_borrow_mut(|(second, text)| {
                let now = worker().now().as_secs();
                if std::mem::replace(second, now) != now {
                    *text = time::http(now);
                }
                write_line(out, b"Date", text.as_bytes());
            });
        }
        for (name, value) in headers.iter() {
            let is_about_body = name == "Content-Type" || name.eq_ignore_ascii_case(b"Content-Length");
            match &self.settings().charset {
                _ if is_about_body && response.status == 204 => {}
                Some(charset) if name == "Content-Type" && takes_charset(value) => {
                    write_line(out, name, &stdlib::bytes![value, "; charset=", charset]);
                }
                _ => write_line(out, name, value),
            }
        }
        if response.delivery == Delivery::Chunks {
            out.extend_from_slice(b"Transfer-Encoding: chunked\r\n");
        }
        out.extend_from_slice(match (response.status, stays_open) {
            (101, _) => b"Connection: upgrade\r\n\r\n",
            (_, true) => b"Connection: keep-alive\r\n\r\n",
            (_, false) => b"Connection: close\r\n\r\n",
        });
        response.head_sent = (out.len() - start) as u64;
    }

    /// Sends a piece of the body, given in parts, after the head if that has not gone.
    pub fn write(self: &Rc<Self>, lua: &mut Lua, parts: &[&[u8]], is_last: bool) {
        self.send_head(lua);
        if self.is_held() && self.progress() == Progress::Open {
            return self.hold(lua, parts, is_last);
        }
        let is_wanted = self.wants_body();
        match self.settings().handlers.body_filter {
            Some(code) if is_wanted => {
                self.arguments.replace(vec![parts.concat().into()]);
                self.response.borrow_mut().is_last = is_last;
                if self.filter(lua, Phase::BodyFilter, code).is_some() {
                    return self.abort();
                }
                let is_last = is_last || self.response.borrow().is_last;
                self.deliver(&[&self.arguments.take().concat()], is_last);
            }
            None if is_wanted => self.deliver(parts, is_last),
            _ => {}
        }
        if is_last && self.progress() != Progress::Raw {
            self.response.borrow_mut().progress = Progress::Ended;
        }
    }

    fn hold(self: &Rc<Self>, lua: &mut Lua, parts: &[&[u8]], is_last: bool) {
        let mut response = self.response.borrow_mut();
        parts.iter().for_each(|part| response.gathered.extend_from_slice(part));
        if is_last {
            let body = std::mem::take(&mut response.gathered);
            response.headers.set("Content-Length", body.len().to_string());
            (response.progress, response.delivery) = (Progress::Unsent, Delivery::Nothing);
            drop(response);
            self.filter_head(lua);
            self.write(lua, &[&body], true);
        }
    }

    fn deliver(&self, parts: &[&[u8]], is_last: bool) {
        let (response, connection) = (&mut *self.response.borrow_mut(), &self.connection);
        let len: usize = parts.iter().map(|part| part.len()).sum();
        if is_last {
            response.progress = Progress::Cut;
        }
        let mut out = connection.wire.output.borrow_mut();
        let start = out.len();
        match &mut response.delivery {
            Delivery::Chunks => write_chunk(&mut out, parts, len, is_last),
            Delivery::UntilClose => parts.iter().for_each(|part| out.extend_from_slice(part)),
            Delivery::Length(left) => {
                // What is beyond the length would be read as the next response.
                parts.iter().for_each(|part| out.extend_from_slice(part));
                out.truncate(start + (*left).min(len as u64) as usize);
                *left = left.saturating_sub(len as u64);
                connection.stays_open.update(|stays_open| stays_open && !(is_last && *left > 0));
            }
            Delivery::Captured => parts.iter().for_each(|part| response.gathered.extend_from_slice(part)),
            Delivery::Nothing | Delivery::Held => {}
        }
        response.body_sent += (out.len() - start) as u64;
        let is_due = out.len() >= POSTPONED && !is_last;
        drop(out);
        if is_due {
            connection.flush(self.settings().send_timeout);
        }
    }

    /// Ends the response short, in a way that the client can tell.
    pub fn abort(&self) {
        let mut response = self.response.borrow_mut();
        response.is_truncated = response.progress != Progress::Ended;
        response.progress = Progress::Cut;
        if response.is_truncated && !self.is_subrequest() {
            self.connection.stays_open.set(false);
        }
    }

    /// Gives up the connection, to a handler that will speak for itself.
    pub fn take_socket(&self) {
        self.response.borrow_mut().progress = Progress::Raw;
        self.give_up_reading();
    }
}

fn takes_charset(media_type: &[u8]) -> bool {
    let types = ["text/html", "text/xml", "text/plain", "application/javascript", "application/rss+xml"];
    types.iter().any(|known| known.as_bytes() == media_type)
}

fn write_chunk(out: &mut BytesMut, parts: &[&[u8]], len: usize, is_last: bool) {
    if len > 0 {
        let mut room = [0; 18];
        let mut line = Writer::new(&mut room);
        (0..=len.ilog2() / 4).rev().for_each(|place| line.push(b"0123456789abcdef"[len >> (4 * place) & 15]));
        line.extend(b"\r\n");
        out.extend_from_slice(line.text());
        parts.iter().for_each(|part| out.extend_from_slice(part));
        out.extend_from_slice(b"\r\n");
    }
    if is_last {
        out.extend_from_slice(b"0\r\n\r\n");
    }
}
