//! A client's connection, from one request to the next.

use std::cell::Cell;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::alarm::Alarm;
use super::framing::Framing;
use super::head::{self, Parsed};
use super::statistics::Count;
use super::{Request, phases, status};
use crate::config::{ClientSettings, Listener};
use crate::log::{self, Level};
use crate::net::{self, Io, Wire, tls};
use crate::worker::{Job, worker};

/// Most exchanges are over in this time, and need no watch on their client.
const UNWATCHED: Duration = Duration::from_millis(10);

pub struct Connection {
    pub wire: Rc<Wire>,
    pub listener: &'static Listener,
    /// Ours and the client's; none on a Unix socket.
    pub addresses: Option<(SocketAddr, SocketAddr)>,
    /// The client's address, if a proxy has told it to the current request or to one of its subrequests.
    pub(super) real_client: Cell<Option<SocketAddr>>,
    pub number: usize,
    pub start: Duration,
    pub requests: Cell<usize>,
    /// What is left of the current request's body.
    pub(super) unread: Cell<Framing>,
    pub(super) has_invited: Cell<bool>,
    /// Whether another request may follow this one.
    pub stays_open: Cell<bool>,
    is_flushing: Cell<bool>,
    pub is_broken: Cell<bool>,
    /// Whether the current request had begun to come before the last was answered.
    pub(super) is_pipelined: Cell<bool>,
}

pub async fn serve(
    io: Box<dyn Io>,
    listener: &'static Listener,
    addresses: Option<(SocketAddr, SocketAddr)>,
) {
    let _active = Count::Active.hold();
    worker().forget_time();
    let connection = Rc::new(Connection {
        wire: Rc::new(Wire::new(io)),
        listener,
        addresses,
        real_client: Cell::new(None),
        number: Count::Accepted.raise(),
        start: worker().now(),
        requests: Cell::new(0),
        unread: Cell::default(),
        has_invited: Cell::new(false),
        stays_open: Cell::new(false),
        is_flushing: Cell::new(false),
        is_broken: Cell::new(false),
        is_pipelined: Cell::new(false),
    });
    connection.converse().await;
    drop(connection.wire.take_io());
}

impl Connection {
    async fn converse(self: &Rc<Self>) -> Option<()> {
        let settings = &self.listener.default_server().root.settings.client;
        if self.listener.is_tls {
            Box::pin(net::within(settings.head_timeout, self.secure())).await.ok()?;
        }
        let (mut alarm, mut patience) = (Alarm::new(settings.head_timeout), settings.head_timeout);
        let mut exit = pin!(worker().exit_begun());
        loop {
            let head = self.next_head(&mut alarm, exit.as_mut(), patience).await?;
            // An idle connection is the smaller for this box.
            patience = Box::pin(self.exchange(head)).await?;
        }
    }

    /// A client that starts with something else goes on without TLS, and is refused in a way that it can read.
    async fn secure(&self) -> io::Result<()> {
        let _job = Job::begin();
        let default = self.listener.default_server().tls.as_ref().ok_or(ErrorKind::NotFound)?;
        let certificate = |name: &str| {
            let named = self
                .listener
                .find_plainly(name.as_bytes())
                .map_err(|problem| log::write(Level::Alert, problem));
            Some(named.ok()?.tls.as_ref().unwrap_or(default).clone())
        };
        match self.wire.peek().await? {
            Some(b' '..=b'~') => Ok(()),
            _ => tls::accept(&self.wire, default, certificate).await,
        }
    }

    pub fn is_tls(&self) -> bool {
        self.wire.handshake().is_some()
    }

    /// None if the client leaves, or takes longer than `patience` to begin or the server's limit to finish, or is idle
    /// at the worker's `exit`.
    async fn next_head(
        &self,
        alarm: &mut Alarm,
        mut exit: Pin<&mut impl Future>,
        patience: Duration,
    ) -> Option<Box<Parsed>> {
        let settings = &self.listener.default_server().root.settings.client;
        // A graceful exit waits for a request from its first byte, and for the first one from the connection.
        let mut begun = (self.requests.get() == 0).then(Job::begin);
        let mut waiting = Some(Count::Waiting.hold());
        let mut reading = None;
        self.is_pipelined.set(!self.wire.input.borrow().is_empty());
        alarm.set(patience);
        poll_fn(|task| {
            loop {
                if let Some(parsed) = head::parse(&mut self.wire.input.borrow_mut(), self.listener) {
                    return Poll::Ready(Some(parsed));
                }
                if !self.wire.input.borrow().is_empty() && waiting.take().is_some() {
                    reading.get_or_insert_with(|| Count::Reading.hold());
                    begun.get_or_insert_with(Job::begin);
                    worker().forget_time();
                    alarm.set(settings.head_timeout);
                }
                match self.wire.poll_fill(task) {
                    Poll::Ready(Ok(())) => {}
                    Poll::Ready(Err(_)) => return Poll::Ready(None),
                    Poll::Pending if begun.is_none() && exit.as_mut().poll(task).is_ready() => {
                        return Poll::Ready(None);
                    }
                    Poll::Pending => {
                        let too_slow = || {
                            reading
                                .is_some()
                                .then(|| head::refuse(&self.wire.input.borrow(), self.listener, 408))
                        };
                        return alarm.poll(task).map(|()| too_slow());
                    }
                }
            }
        })
        .await
    }

    /// Answers a request, and tells how long to wait for the next.
    async fn exchange(self: &Rc<Self>, head: Box<Parsed>) -> Option<Duration> {
        let job = Job::begin();
        let writing = Count::Writing.hold();
        Count::Requests.raise();
        self.requests.update(|count| count + 1);
        self.unread.set(head.framing);
        self.has_invited.set(false);
        self.real_client.set(None);
        let asks = |word| head.headers.mentions("Connection", word);
        self.stays_open.set(!asks("close") && (head.head.is_http11 || asks("keep-alive")));

        let lacks_tls = self.listener.is_tls && !self.is_tls();
        let refusal = head.refusal.or(lacks_tls.then_some(status::LACKS_TLS));
        let request = Request::new(self.clone(), *head);
        phases::respond(&request, refusal).await;
        let settings = &request.settings().client;
        let mut sent = Ok(());
        if self.wire.try_send().is_none_or(|is_all| !is_all.unwrap_or(false)) {
            sent = self.wire.send(settings.send_timeout).await;
            worker().forget_time();
        }
        self.is_broken.update(|is_broken| is_broken || sent.is_err());
        phases::log(&request);
        request.leave_state();
        drop((request, job, writing));
        sent.ok()?;
        if !self.stays_open.get() || self.unread.get() != Framing::DONE {
            Box::pin(timeout(settings.lingering_time, self.linger(settings))).await.ok()??;
            worker().forget_time();
        }
        Some(settings.keepalive_timeout)
    }

    /// Reads what is left of the body. None if the connection is to close. To close with data unread would reset the
    /// connection, and could lose the response.
    async fn linger(&self, settings: &ClientSettings) -> Option<()> {
        if !self.stays_open.get() {
            self.wire.shut_down(settings.lingering_timeout).await.ok()?;
            if !settings.lingers || self.unread.get() == Framing::DONE && self.wire.input.borrow().is_empty()
            {
                return None;
            }
            self.unread.set(Framing::UntilClose);
        }
        while Framing::next(&self.unread, &self.wire, settings.lingering_timeout).await.ok()?.is_some() {}
        self.stays_open.get().then_some(())
    }

    /// Waits until the client has closed its side. It watches a copy of the socket, so it takes nothing from a reader.
    pub(super) async fn departure(&self) {
        sleep(UNWATCHED).await;
        let copy = self.wire.with_socket(|socket| TcpStream::from_std(socket.try_clone()?.into()));
        // With no file to spare, the client is missed only when it is written to.
        let Ok(copy) = copy else { return std::future::pending().await };
        while copy.ready(Interest::READABLE).await.is_ok_and(|ready| !ready.is_read_closed()) {
            // Data is no news: this waits for the next event.
            let _ = copy.try_io(Interest::READABLE, || Err::<(), _>(ErrorKind::WouldBlock.into()));
        }
    }

    /// Starts sending the output, without waiting.
    pub fn flush(self: &Rc<Self>, limit: Duration) {
        match self.wire.try_send() {
            Some(Ok(true)) | None => {}
            Some(Err(_)) => self.abandon(),
            Some(Ok(false)) => self.flush_soon(limit),
        }
    }

    /// Sends the output once the running task waits, together with what that adds until then.
    pub(super) fn flush_soon(self: &Rc<Self>, limit: Duration) {
        if !self.is_flushing.replace(true) {
            let this = self.clone();
            worker().spawn(async move {
                this.wire.send(limit).await.unwrap_or_else(|_| this.abandon());
                this.is_flushing.set(false);
            });
        }
    }

    /// Closes it at once. Tasks that wait on it see that, as they would not if the stream were just dropped.
    pub fn abandon(&self) {
        self.stays_open.set(false);
        self.wire.output.take();
        // It may be closed already.
        let _ = self.wire.with_socket(|socket| socket.shutdown(std::net::Shutdown::Both));
        self.is_broken.set(true);
    }
}
