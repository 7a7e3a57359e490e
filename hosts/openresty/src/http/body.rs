//! Bodies as they come off a connection.

use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Request;
use super::status::CLOSE;
use crate::log::{self, Level};
use crate::net::{self, Io, Wire};

/// For the line of a chunk's size, and for all trailers.
const MAX_LINE: usize = 8 << 10;

/// How much of a body is still to come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    Length(u64),
    /// The rest of a chunk, and whether a line end follows it.
    Chunk(u64, bool),
    /// The room left for trailers.
    Trailers(usize),
    UntilClose,
}

impl Default for Framing {
    fn default() -> Self {
        Framing::DONE
    }
}

impl Framing {
    pub const DONE: Framing = Framing::Length(0);
    pub const CHUNKED: Framing = Framing::Chunk(0, false);

    /// Takes data from `input`. None if that needs more, or if the body is done.
    fn take(&mut self, input: &mut BytesMut) -> io::Result<Option<Bytes>> {
        let malformed = || io::Error::from(ErrorKind::InvalidData);
        loop {
            match self {
                Framing::Length(0) => return Ok(None),
                _ if input.is_empty() => return Ok(None),
                Framing::UntilClose => return Ok(Some(input.split().freeze())),
                Framing::Length(left) | Framing::Chunk(left @ 1.., _) => {
                    let piece = input.split_to((*left).min(input.len() as u64) as usize);
                    *left -= piece.len() as u64;
                    return Ok(Some(piece.freeze()));
                }
                _ => {}
            }
            let room = if let Framing::Trailers(room) = *self { room } else { MAX_LINE };
            let Some(end) = memchr::memchr(b'\n', &input[..input.len().min(room)]) else {
                return if input.len() < room { Ok(None) } else { Err(malformed()) };
            };
            *self = match (*self, &input[..=end]) {
                (Framing::Trailers(_), b"\r\n") => Framing::DONE,
                (Framing::Trailers(_), line @ [.., b'\r', b'\n']) => Framing::Trailers(room - line.len()),
                (Framing::Chunk(_, true), b"\r\n") => Framing::CHUNKED,
                (Framing::CHUNKED, line) if line[0].is_ascii_hexdigit() => {
                    match httparse::parse_chunk_size(line) {
                        Ok(httparse::Status::Complete((_, 0))) => Framing::Trailers(MAX_LINE),
                        Ok(httparse::Status::Complete((_, size))) => Framing::Chunk(size, true),
                        _ => return Err(malformed()),
                    }
                }
                _ => return Err(malformed()),
            };
            input.advance(end + 1);
        }
    }

    /// The next piece, or none at the end.
    pub async fn next(
        state: &std::cell::Cell<Framing>,
        wire: &Wire,
        limit: Duration,
    ) -> io::Result<Option<Bytes>> {
        loop {
            let mut framing = state.get();
            let piece = framing.take(&mut wire.input.borrow_mut())?;
            state.set(framing);
            if piece.is_some() || framing == Framing::DONE {
                return Ok(piece);
            }
            match wire.fill(limit).await {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof && framing == Framing::UntilClose => {
                    return Ok(None);
                }
                filled => filled?,
            }
        }
    }
}

/// A request's body, as handlers see it.
#[derive(Clone, Default)]
pub enum Body {
    #[default]
    Unread,
    Read(Bytes),
    /// It is being read, has gone to a socket, or has been discarded.
    Taken,
}

impl Request {
    /// Tells a client that waits for it to send the body.
    pub fn invite_body(&self) {
        let waits = self.head.is_http11 && self.headers.borrow().lists("Expect", "100-continue");
        if waits
            && !self.is_subrequest()
            && !self.has_sent_head()
            && !self.connection.has_invited.replace(true)
        {
            self.connection.wire.queue(b"HTTP/1.1 100 Continue\r\n\r\n");
            self.connection.flush(self.settings().send_timeout);
        }
    }

    /// The error is the status to end the request with.
    pub async fn read_body(self: &Rc<Self>) -> Result<(), u16> {
        if !matches!(*self.body.borrow(), Body::Unread) {
            return Ok(());
        }
        self.body.replace(Body::Taken);
        self.invite_body();
        let (connection, settings) = (&self.connection, self.settings());
        let (mut first, mut whole) = (Bytes::new(), Vec::new());
        loop {
            let piece = match Framing::next(&connection.unread, &connection.wire, settings.body_timeout).await
            {
                Ok(Some(piece)) => piece,
                Ok(None) => break,
                Err(error) if net::is_timeout(&error) => return Err(CLOSE),
                Err(_) => return Err(400),
            };
            if (first.len() + whole.len() + piece.len()) as u64 > settings.max_body {
                log::write_for(self, Level::Error, "client intended to send too large chunked body");
                return Err(413);
            }
            // Most bodies come in one piece, which needs no copy.
            if first.is_empty() && whole.is_empty() {
                first = piece;
            } else {
                whole.extend(std::mem::take(&mut first));
                whole.extend_from_slice(&piece);
            }
        }
        self.body.replace(Body::Read(if whole.is_empty() { first } else { whole.into() }));
        Ok(())
    }

    /// Nothing more that the client sends is a body or a request.
    pub fn give_up_reading(&self) {
        self.body.replace(Body::Taken);
        self.connection.stays_open.set(false);
        self.connection.unread.set(Framing::UntilClose);
    }

    pub fn is_chunked(&self) -> bool {
        matches!(self.connection.unread.get(), Framing::Chunk(..))
    }

    pub fn has_unread_body(&self) -> bool {
        self.connection.unread.get() != Framing::DONE
    }

    /// A stream of the body, which must have a length.
    pub fn body_stream(&self) -> Wire {
        self.body.replace(Body::Taken);
        self.invite_body();
        Wire::new(Box::new(BodyStream(self.connection.clone())))
    }
}

struct BodyStream(Rc<super::Connection>);

impl AsyncRead for BodyStream {
    fn poll_read(self: Pin<&mut Self>, task: &mut Context, out: &mut ReadBuf) -> Poll<io::Result<()>> {
        let super::Connection { wire, unread, .. } = &*self.0;
        if let Framing::Length(left @ 1..) = unread.get() {
            if wire.input.borrow().is_empty() {
                ready!(wire.poll_fill(task)).map_err(|_| io::Error::other("client aborted"))?;
            }
            let piece = wire.take(left.min(out.remaining() as u64) as usize);
            unread.set(Framing::Length(left - piece.len() as u64));
            out.put_slice(&piece);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for BodyStream {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, _: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(Err(ErrorKind::NotConnected.into()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl Io for BodyStream {
    fn socket(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}
