//! A response on its way out, through the filters and into its framing.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};
use std::rc::Rc;

use bytes::{Bytes, BytesMut};
use semantics::bytes::Writer;
use vm::Lua;

use super::filters::{Encoder, Interruption, Ranges};
use super::framing::Framing;
use super::headers::write_line;
use super::response::Response;
use super::{Request, Role, status};
use crate::time;
use crate::worker::{enter, worker};

/// So much output is worth a system call of its own, though more may follow at once.
const LONG_OUTPUT: usize = 16 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Unsent,
    Open,
    /// More output is dropped.
    Cut,
    /// All of it is out.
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
    Gathered,
}

/// How a subrequest has closed the connection, and so ends its parent.
#[derive(Clone, Copy)]
pub enum Parting {
    Status(u16),
    Failure,
}

#[derive(Default)]
pub struct Transfer {
    progress: Progress,
    delivery: Delivery,
    /// What a filter wants sent in place of this response.
    pub(super) interruption: Option<Interruption>,
    pub(super) ranges: Option<Box<Ranges>>,
    pub(super) encoder: Option<Box<Encoder>>,
    pub gathered: Vec<u8>,
    /// For a body filter: whether its piece is the last.
    pub is_last: bool,
    pub is_truncated: bool,
    pub parting: Option<Parting>,
    /// How much output waits for more, and is lost if the response fails.
    postponed: usize,
    pub(super) head_sent: u64,
    body_sent: u64,
    /// How much had been given to the connection when a handler took it.
    raw_start: u64,
}

impl Transfer {
    /// The response starts again, if a filter has stopped it.
    pub(super) fn take_interruption(&mut self) -> Option<Interruption> {
        self.interruption.take().inspect(|_| self.progress = Progress::Unsent)
    }
}

impl Request {
    pub fn progress(&self) -> Progress {
        self.transfer.borrow().progress
    }

    pub fn has_sent_head(&self) -> bool {
        self.progress() != Progress::Unsent
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.transfer.borrow().interruption.is_some()
    }

    pub fn is_chunking(&self) -> bool {
        self.transfer.borrow().delivery == Delivery::Chunks
    }

    /// Whether the head has gone, and was all that is to be sent.
    pub fn is_head_only(&self) -> bool {
        let transfer = self.transfer.borrow();
        matches!(transfer.progress, Progress::Open | Progress::Ended)
            && transfer.delivery == Delivery::Nothing
    }

    /// Whether output would reach anyone.
    pub(super) fn wants_body(&self) -> bool {
        self.progress() == Progress::Open && !self.is_head_only()
    }

    /// The value of the header `Connection`.
    pub fn persistence(&self, status: u16) -> &'static str {
        match self.connection.stays_open.get() && !self.is_subrequest() {
            _ if status == 101 => "upgrade",
            true => "keep-alive",
            false => "close",
        }
    }

    /// The value of the header `Keep-Alive`.
    pub(super) fn announced_timeout(&self) -> Option<String> {
        let seconds = self.settings().client.announced_timeout;
        (seconds > 0 && self.connection.stays_open.get()).then(|| format!("timeout={seconds}"))
    }

    pub(super) fn send_head(self: &Rc<Self>, lua: &mut Lua) {
        if self.has_sent_head() {
            return;
        }
        let mut response = self.response.borrow_mut();
        if let Some(status) = response.forced_status {
            response.set_status(status);
        }
        drop(response);
        match self.filter_head(lua) {
            Continue(()) => self.begin_body(),
            Break(None) => self.abort(),
            Break(interruption) => {
                let mut transfer = self.transfer.borrow_mut();
                transfer.interruption = interruption;
                transfer.progress = Progress::Cut;
            }
        }
    }

    /// A head that a filter has failed on does not count as an answer, so the next phase may try again.
    pub(super) fn forget_failed_head(&self, stayed_open: bool) {
        let mut transfer = self.transfer.borrow_mut();
        if transfer.progress == Progress::Cut
            && transfer.head_sent == 0
            && transfer.interruption.is_none()
            && !self.is_subrequest()
        {
            transfer.progress = Progress::Unsent;
            self.connection.stays_open.set(stayed_open);
        }
    }

    /// Chooses the framing, and writes the head.
    fn begin_body(&self) {
        let (mut response, mut transfer) = (self.response.borrow_mut(), self.transfer.borrow_mut());
        transfer.progress = Progress::Open;
        transfer.delivery = match response.length {
            _ if self.is_head() || self.role == Role::Deciding => Delivery::Nothing,
            _ if self.is_subrequest() => Delivery::Gathered,
            _ if response.status < 200 => Delivery::UntilClose,
            _ if !status::has_body(response.status) => Delivery::Nothing,
            Some(length) => Delivery::Length(length),
            None if self.head.is_http11 && self.settings().client.chunks => Delivery::Chunks,
            None => Delivery::UntilClose,
        };
        if self.role == Role::Main {
            self.connection.stays_open.set(self.may_stay_open(transfer.delivery));
            self.settle_head(&mut response);
            let out = &mut *self.connection.wire.output.borrow_mut();
            let start = out.len();
            self.write_head(out, &response, transfer.delivery);
            transfer.head_sent = (out.len() - start) as u64;
            transfer.postponed = if transfer.delivery == Delivery::Nothing { 0 } else { out.len() - start };
        }
    }

    fn may_stay_open(&self, delivery: Delivery) -> bool {
        let connection = &self.connection;
        // A client that was not told to go on may or may not send its body.
        let awaits_invitation = || {
            connection.unread.get() != Framing::DONE
                && !connection.has_invited.get()
                && self.headers.borrow().get("Expect").is_some()
        };
        connection.stays_open.get()
            && delivery != Delivery::UntilClose
            && !(awaits_invitation() || worker().is_exiting())
    }

    /// Drops what the status has no use for, and completes `Content-Type` and `Location`.
    fn settle_head(&self, response: &mut Response) {
        if !matches!(response.status, 200 | 206 | 304) && !response.lists_modified {
            response.modified = None;
        }
        if response.status == 204 && response.reason.is_none() {
            response.content_type = None;
            response.length = None;
        }
        if response.charset.is_some() {
            response.content_type = response.type_with_charset();
        }
        if self.settings().routing.redirects_absolutely
            && let Some(path) = response.own_location.clone().filter(|url| url.starts_with(b"/"))
        {
            response.drop_own_location();
            response.own_location = Some(self.url_of(&path));
            response.is_location_unlisted = true;
        }
    }

    fn url_of(&self, path: &[u8]) -> Bytes {
        let (routing, is_tls) = (&self.settings().routing, self.connection.is_tls());
        let own = self.connection.addresses.map(|(own, _)| own);
        let host = match &*self.host.borrow() {
            _ if routing.redirects_with_server_name => self.server.get().name.clone(),
            host if host.is_empty() => own.map_or("unix:".into(), |own| own.ip().to_string().into()),
            host => host.clone(),
        };
        let is_shown = |port: &u16| routing.redirects_with_port && *port != if is_tls { 443 } else { 80 };
        let port = own.map(|own| own.port()).filter(is_shown).map(|port| format!(":{port}"));
        stdlib::bytes![if is_tls { "https://" } else { "http://" }, host, port.unwrap_or_default(), path]
            .into()
    }

    fn write_head(&self, out: &mut BytesMut, response: &Response, delivery: Delivery) {
        thread_local!(static DATE: RefCell<(u64, String)> = RefCell::default());
        out.reserve(256);
        out.extend_from_slice(b"HTTP/1.1 ");
        out.extend_from_slice(&[100, 10, 1].map(|place| b'0' + (response.status / place % 10) as u8));
        let reason: [&[u8]; 2] = match &response.reason {
            Some(rest) => [rest, b""],
            None => [b" ", status::reason(response.status).as_bytes()],
        };
        for piece in [reason[0], reason[1], b"\r\n"] {
            out.extend_from_slice(piece);
        }
        if !response.has_server {
            out.extend_from_slice(b"Server: moonphase\r\n");
        }
        if !response.has_date {
            DATE.with_borrow_mut(|(second, text)| {
                let now = worker().now().as_secs();
                if std::mem::replace(second, now) != now {
                    *text = format!("Date: {}\r\n", time::http(now));
                }
                out.extend_from_slice(text.as_bytes());
            });
        }
        if let Some(value) = &response.content_type {
            write_line(out, b"Content-Type", value);
        }
        if let Some(length) = response.length.filter(|_| !response.lists_length) {
            write_line(out, b"Content-Length", length.to_string().as_bytes());
        }
        if let Some(time) = response.modified.filter(|_| !response.lists_modified) {
            write_line(out, b"Last-Modified", time::http(time).as_bytes());
        }
        if let Some(url) = response.own_location.as_ref().filter(|_| response.is_location_unlisted) {
            write_line(out, b"Location", url);
        }
        if delivery == Delivery::Chunks {
            out.extend_from_slice(b"Transfer-Encoding: chunked\r\n");
        }
        write_line(out, b"Connection", self.persistence(response.status).as_bytes());
        if let Some(value) = self.announced_timeout() {
            write_line(out, b"Keep-Alive", value.as_bytes());
        }
        if response.varies && self.settings().filters.gzip.says_vary {
            write_line(out, b"Vary", b"Accept-Encoding");
        }
        response.headers.iter().for_each(|(name, value)| write_line(out, name, value));
        out.extend_from_slice(b"\r\n");
    }

    /// Sends a piece of the body, given in parts, after the head if that has not gone.
    pub(super) fn write(self: &Rc<Self>, lua: &mut Lua, parts: &[&[u8]], is_last: bool) {
        self.send_head(lua);
        match self.settings().handlers.body_filter {
            Some(code) if self.wants_body() => {
                match self.filter_body(lua, code, parts.concat().into(), is_last) {
                    Some((piece, is_last)) => self.write_filtered(&[&piece], is_last),
                    None => self.abort(),
                }
            }
            _ => self.write_filtered(parts, is_last),
        }
    }

    /// Sends the whole response, whose type is set.
    pub(super) fn reply(self: &Rc<Self>, status: u16, body: &[u8]) {
        let mut response = self.response.borrow_mut();
        response.status = status;
        response.set_length(Some(body.len() as u64));
        drop(response);
        enter(|lua| self.write(lua, &[body], true));
        self.note_length(body.len() as u64);
    }

    /// nginx sends no end for an empty text or file, so Lua code is told that such a subrequest is truncated.
    pub(super) fn note_length(&self, length: u64) {
        self.transfer.borrow_mut().is_truncated |= length == 0 && self.role == Role::Captured;
    }

    /// As `write` does, for what has been through a body filter already.
    pub(super) fn write_filtered(&self, parts: &[&[u8]], is_last: bool) {
        let transfer = &mut *self.transfer.borrow_mut();
        if transfer.progress != Progress::Open {
            return;
        }
        match transfer.encoder.as_mut().map(|encoder| encoder.encode(parts, is_last)) {
            Some(encoded) => self.deliver(transfer, &[&encoded], is_last),
            None => self.deliver(transfer, parts, is_last),
        }
    }

    fn deliver(&self, transfer: &mut Transfer, parts: &[&[u8]], is_last: bool) {
        let connection = &self.connection;
        let len: usize = parts.iter().map(|part| part.len()).sum();
        let mut out = connection.wire.output.borrow_mut();
        let start = out.len();
        match &mut transfer.delivery {
            Delivery::Chunks => write_chunk(&mut out, parts, len, is_last),
            Delivery::UntilClose => parts.iter().for_each(|part| out.extend_from_slice(part)),
            Delivery::Length(left) => {
                // What is beyond the length would be read as the next response.
                parts.iter().for_each(|part| out.extend_from_slice(part));
                out.truncate(start + (*left).min(len as u64) as usize);
                *left = left.saturating_sub(len as u64);
                connection.stays_open.update(|stays_open| stays_open && !(is_last && *left > 0));
            }
            Delivery::Gathered => parts.iter().for_each(|part| transfer.gathered.extend_from_slice(part)),
            Delivery::Nothing => {}
        }
        transfer.body_sent += (out.len() - start) as u64;
        transfer.postponed += out.len() - start;
        let is_long = out.len() >= LONG_OUTPUT;
        drop(out);
        let settings = &self.settings().client;
        if is_last || transfer.delivery == Delivery::Nothing {
            transfer.progress = Progress::Ended;
            transfer.postponed = 0;
        } else if transfer.postponed >= settings.postponed_output {
            transfer.postponed = 0;
            if is_long {
                connection.flush(settings.send_timeout)
            } else {
                connection.flush_soon(settings.send_timeout)
            }
        }
    }

    /// Lets go of the output that waits for more. The caller sends it.
    pub(super) fn release_output(&self) {
        let transfer = &mut *self.transfer.borrow_mut();
        if let Some(encoded) =
            transfer.encoder.as_mut().filter(|_| transfer.progress == Progress::Open).map(|it| it.flush())
        {
            self.deliver(transfer, &[&encoded], false);
        }
        transfer.postponed = 0;
    }

    /// Waits until the client has taken the output so far.
    pub(super) async fn drain(&self) -> std::io::Result<()> {
        if self.is_subrequest() {
            return Ok(());
        }
        self.transfer.borrow_mut().postponed = 0;
        self.connection.wire.send(self.settings().client.send_timeout).await
    }

    pub(super) fn body_sent(&self) -> u64 {
        let transfer = self.transfer.borrow();
        let raw = self.connection.wire.sent.get().saturating_sub(transfer.raw_start);
        transfer.body_sent + if transfer.progress == Progress::Raw { raw } else { 0 }
    }

    pub(super) fn is_complete(&self) -> bool {
        matches!(self.progress(), Progress::Ended | Progress::Raw) && !self.connection.is_broken.get()
    }

    /// Whether any of the response has left.
    pub(super) fn has_let_go(&self) -> bool {
        let transfer = self.transfer.borrow();
        transfer.head_sent + transfer.body_sent > transfer.postponed as u64
    }

    /// Ends the response short, in a way that the client can tell.
    pub fn abort(&self) {
        let mut transfer = self.transfer.borrow_mut();
        if transfer.interruption.is_some() {
            return;
        }
        transfer.is_truncated = transfer.progress != Progress::Ended;
        // The subrequest of a directive takes its parent with it, even if it has answered.
        if transfer.is_truncated || matches!(self.role, Role::Included | Role::Deciding) {
            transfer.progress = Progress::Cut;
        }
        if self.role == Role::Main {
            self.connection.stays_open.set(false);
            let mut out = self.connection.wire.output.borrow_mut();
            let kept = out.len().saturating_sub(std::mem::take(&mut transfer.postponed));
            out.truncate(kept);
        }
    }

    /// As `abort` does, but what there is goes out, and the parent of a subrequest goes on.
    pub(super) fn cut_short(&self) {
        self.release_output();
        if self.is_subrequest() {
            self.write_filtered(&[], true);
            self.transfer.borrow_mut().is_truncated = true;
        } else {
            self.abort();
        }
    }

    /// Gives up the connection, to a handler that will speak for itself.
    pub fn take_socket(&self) {
        self.release_output();
        let (mut transfer, wire) = (self.transfer.borrow_mut(), &self.connection.wire);
        transfer.progress = Progress::Raw;
        transfer.raw_start = wire.sent.get() + wire.output.borrow().len() as u64;
        self.give_up_reading();
    }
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
