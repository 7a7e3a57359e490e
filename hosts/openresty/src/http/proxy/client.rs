//! One request to a server, and its response, on hyper.
//!
//! hyper frames both bodies, sends while it receives, and knows whether the connection can be used again. But it
//! respells the names of headers, reorders them, and refuses some targets and responses that nginx passes on. So
//! hyper's heads say only how the bodies are framed, and an adapter puts the real ones on the wire and takes them off.

use std::cell::Cell;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1::{Builder, Connection, SendRequest};
use hyper::header::{CONTENT_LENGTH, HeaderValue, TRANSFER_ENCODING};
use hyper::rt::{Read, ReadBufCursor, Write};

use super::outgoing::{Outgoing, Upload, Uploading};
use crate::config::values;
use crate::http::alarm::Alarm;
use crate::http::body::PIECE;
use crate::http::headers::within_line;
use crate::http::{Headers, Request, content_length};
use crate::net::Wire;
use crate::uri;
use crate::worker::worker;

/// The head of a response.
pub struct Reply {
    pub status: u16,
    /// All that follows the status on its line.
    pub reason: Bytes,
    pub headers: Headers,
    /// None if it is chunked, or has no length that can be read.
    pub length: Option<u64>,
    pub is_chunked: bool,
    /// Of the head itself.
    pub size: usize,
}

pub enum Fault {
    Server(io::Error),
    /// With the status to end the request with.
    Client(u16),
}

/// What an exchange and its adapter both see.
struct Shared {
    wire: Rc<Wire>,
    reply: Cell<Option<Reply>>,
    /// hyper's own error would hide its kind.
    error: Cell<Option<io::Error>>,
}

pub struct Exchange {
    shared: Rc<Shared>,
    /// None once it has ended.
    connection: Option<Connection<Adapter, Upload>>,
    sender: SendRequest<Upload>,
    response: Pin<Box<dyn Future<Output = hyper::Result<hyper::Response<Incoming>>>>>,
    body: Option<Incoming>,
    /// Whether all of the response has been taken.
    has_ended: bool,
    is_head: bool,
    /// What the connection had sent and received before.
    earlier_traffic: [u64; 2],
    uploading: Rc<Cell<Uploading>>,
    /// The time allowed for a step of sending, and of receiving.
    timeouts: [Duration; 2],
    alarm: Alarm,
}

impl Exchange {
    pub fn new(
        wire: Rc<Wire>,
        outgoing: &Outgoing,
        request: &Rc<Request>,
        timeouts: [Duration; 2],
    ) -> Exchange {
        let earlier_traffic = [wire.sent.get(), wire.received.get()];
        let shared = Rc::new(Shared { wire, reply: Cell::new(None), error: Cell::new(None) });
        let adapter = Adapter {
            shared: shared.clone(),
            head: Some(outgoing.head.clone()),
            max_head: request.settings().proxy.max_head,
            summary: None,
            is_upgraded: false,
            is_refused: false,
        };
        let handshake = Builder::new().writev(false).max_buf_size(2 * PIECE).handshake(adapter);
        let Poll::Ready(Ok((mut sender, connection))) =
            pin!(handshake).poll(&mut Context::from_waker(Waker::noop()))
        else {
            unreachable!("HTTP/1 has no handshake to wait for, or to fail")
        };
        let uploading = Rc::<Cell<Uploading>>::default();
        let mut message =
            hyper::Request::new(Upload::new(outgoing.body.clone(), request.clone(), uploading.clone()));
        *message.method_mut() = if outgoing.is_head { hyper::Method::HEAD } else { hyper::Method::POST };
        match outgoing.length {
            Some(length) => message.headers_mut().insert(CONTENT_LENGTH, length.into()),
            None => message.headers_mut().insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked")),
        };
        let response = Box::pin(sender.send_request(message));
        let alarm = Alarm::new(timeouts[0]);
        Exchange {
            shared,
            connection: Some(connection),
            sender,
            response,
            body: None,
            has_ended: false,
            earlier_traffic,
            is_head: outgoing.is_head,
            uploading,
            timeouts,
            alarm,
        }
    }

    /// The bytes sent and received.
    pub fn traffic(&self) -> [u64; 2] {
        let (wire, [sent, received]) = (&self.shared.wire, self.earlier_traffic);
        [wire.sent.get() - sent, wire.received.get() - received]
    }

    /// After a 101 the wire is the caller's, with whatever has followed the head.
    pub async fn reply(&mut self) -> Result<Reply, Fault> {
        self.drive(|this, task| match this.shared.reply.take() {
            Some(reply) => {
                this.has_ended = this.is_head || reply.length == Some(0) || matches!(reply.status, 204 | 304);
                Poll::Ready(Ok(reply))
            }
            None => {
                this.response.as_mut().poll(task).map(|response| Err(response.expect_err("it has a head")))
            }
        })
        .await
    }

    /// The next piece of the body, or none at its end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        self.drive(|this, task| {
            let body = match &mut this.body {
                Some(body) => body,
                none => none.insert(ready!(this.response.as_mut().poll(task))?.into_body()),
            };
            // Trailers are not passed on.
            Pin::new(body)
                .poll_frame(task)
                .map(|frame| Ok(frame.transpose()?.and_then(|frame| frame.into_data().ok())))
        })
        .await
        .inspect(|piece| self.has_ended = piece.is_none())
    }

    pub fn is_reusable(&mut self) -> bool {
        self.advance(&mut Context::from_waker(Waker::noop()));
        let wire = &self.shared.wire;
        self.has_ended
            && self.connection.is_some()
            && self.sender.is_ready()
            && wire.input.borrow().is_empty()
            && wire.output.borrow().is_empty()
    }

    fn advance(&mut self, task: &mut Context) {
        // What has gone wrong also reaches whoever waits for the response.
        self.connection.take_if(|connection| Pin::new(connection).poll(task).is_ready());
    }

    /// Lets the connection work until `poll` has its result, or the server has been still for too long.
    async fn drive<T>(
        &mut self,
        poll: impl Fn(&mut Self, &mut Context) -> Poll<hyper::Result<T>>,
    ) -> Result<T, Fault> {
        let mut seen = None;
        poll_fn(|task| {
            self.advance(task);
            if let Poll::Ready(result) = poll(self, task) {
                let cause = |error| self.shared.error.take().unwrap_or_else(|| io::Error::other(error));
                return Poll::Ready(result.map_err(|error| Fault::Server(cause(error))));
            }
            let is_sending = !self.shared.wire.output.borrow().is_empty();
            match self.uploading.get() {
                Uploading::Failed(status) => return Poll::Ready(Err(Fault::Client(status))),
                // The client has a limit of its own.
                Uploading::AwaitsClient if !is_sending => return Poll::Pending,
                _ => {}
            }
            let state = (self.traffic(), is_sending, self.uploading.get());
            if seen.replace(state) != Some(state) {
                worker().forget_time();
                self.alarm.set(self.timeouts[usize::from(!is_sending)]);
            }
            self.alarm.poll(task).map(|()| Err(Fault::Server(ErrorKind::TimedOut.into())))
        })
        .await
    }
}

struct Adapter {
    shared: Rc<Shared>,
    /// Until it has taken the place of hyper's.
    head: Option<Bytes>,
    max_head: usize,
    /// What hyper is yet to read of the response's head, once that has come.
    summary: Option<Bytes>,
    is_upgraded: bool,
    /// Whether the server has stopped taking the request. It may have answered all the same.
    is_refused: bool,
}

impl Adapter {
    fn fail<T>(&self, error: io::Error) -> Poll<io::Result<T>> {
        let kind = error.kind();
        self.shared.error.set(Some(error));
        Poll::Ready(Err(kind.into()))
    }

    /// Takes the real head off the wire, and gives the one for hyper.
    fn poll_head(&mut self, task: &mut Context) -> Poll<io::Result<Bytes>> {
        loop {
            let parsed = parse_head(&mut self.shared.wire.input.borrow_mut(), self.max_head)?;
            match parsed {
                None => ready!(self.shared.wire.poll_fill(task))?,
                Some((reply, _)) if reply.status < 200 && reply.status != 101 => {}
                Some((reply, summary)) => {
                    self.is_upgraded = reply.status == 101;
                    self.shared.reply.set(Some(reply));
                    return Poll::Ready(Ok(summary.into()));
                }
            }
        }
    }
}

/// Also gives a head with nothing but its framing.
fn parse_head(input: &mut bytes::BytesMut, max_len: usize) -> io::Result<Option<(Reply, String)>> {
    let invalid = |what| io::Error::new(ErrorKind::InvalidData, format!("upstream sent {what} header"));
    let text = &input[..input.len().min(max_len)];
    let mut ends = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
    let Some(size) = ends.find(|&end| text[..end].ends_with(b"\n\n") || text[..end].ends_with(b"\n\r\n"))
    else {
        return if text.len() < max_len { Ok(None) } else { Err(invalid("too big")) };
    };
    let head = input.split_to(size).freeze();
    let (is_http11, status, reason) = split_status_line(&head).ok_or_else(|| invalid("invalid"))?;
    let headers = Headers::parse(&head, uri::split(&head, b'\n').1.unwrap_or_default())
        .map_err(|_| invalid("invalid"))?;

    let is_chunked = headers.mentions("Transfer-Encoding", "chunked");
    let length =
        headers.all("Content-Length").last().and_then(|text| content_length(text)).filter(|_| !is_chunked);
    let framing = match length {
        _ if is_chunked => "Transfer-Encoding: chunked\r\n".into(),
        Some(length) => format!("Content-Length: {length}\r\n"),
        None => String::new(),
    };
    let closes = !is_http11 || headers.mentions("Connection", "close");
    let summary =
        format!("HTTP/1.1 {status} \r\n{framing}{}\r\n", if closes { "Connection: close\r\n" } else { "" });
    Ok(Some((Reply { status, reason, headers, length, is_chunked, size }, summary)))
}

/// Whether the version is above 1.0, the status, and all that follows that.
fn split_status_line(head: &Bytes) -> Option<(bool, u16, Bytes)> {
    let line = uri::split(head, b'\n').0;
    let (version, rest) = uri::split(line.strip_suffix(b"\r").unwrap_or(line).strip_prefix(b"HTTP/")?, b' ');
    let (code, reason) = rest?.trim_ascii_start().split_at_checked(3)?;
    matches!(reason, [] | [b' ', ..]).then_some(())?;
    Some((version != b"1.0", values::status(code)?, within_line(head.slice_ref(reason))))
}

impl Read for Adapter {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        mut out: ReadBufCursor,
    ) -> Poll<io::Result<()>> {
        if self.head.is_some() {
            // hyper would take a response that has come before its request for a fault. It reads again after writing.
            return Poll::Pending;
        } else if self.summary.is_none() {
            match ready!(self.poll_head(task)) {
                Ok(summary) => self.summary = Some(summary),
                Err(error) => return self.fail(error),
            }
        }
        if self.is_upgraded {
            return Poll::Pending;
        }
        let summary = self.summary.as_mut().map(|rest| rest.split_to(rest.len().min(out.remaining())));
        if let Some(piece) = summary.filter(|piece| !piece.is_empty()) {
            out.put_slice(&piece);
            return Poll::Ready(Ok(()));
        }
        if self.shared.wire.input.borrow().is_empty() {
            match ready!(self.shared.wire.poll_fill(task)) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => self.shared.error.set(Some(error)),
                Err(error) => return self.fail(error),
            }
        }
        out.put_slice(&self.shared.wire.take(out.remaining()));
        Poll::Ready(Ok(()))
    }
}

impl Write for Adapter {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        ready!(self.as_mut().poll_flush(task))?;
        // hyper's head is whole at the start of its first write.
        let own_head = || memchr::memmem::find(data, b"\r\n\r\n").map_or(data.len(), |end| end + 4);
        let (head, rest) = self.head.take().map_or((Bytes::new(), data), |head| (head, &data[own_head()..]));
        if !head.is_empty() {
            task.waker().wake_by_ref();
        }
        self.shared.wire.queue(&head);
        self.shared.wire.queue(rest);
        Poll::Ready(Ok(data.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        while !self.is_refused {
            match ready!(self.shared.wire.poll_send(task)) {
                Ok(true) => return Poll::Ready(Ok(())),
                Ok(false) => {}
                // Reading tells whether there is a response, or what has gone wrong.
                Err(_) => self.is_refused = true,
            }
        }
        Poll::Pending
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
