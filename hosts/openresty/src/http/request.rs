//! A request, or a subrequest, as its handlers see and change it.

use std::cell::{Cell, OnceCell, RefCell};
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use vm::host::Anchor;

use super::delivery::Transfer;
use super::head::{Head, Parsed};
use super::output::Output;
use super::response::Response;
use super::variables::{GaveUp, Values};
use super::{Body, Connection, Headers, Spool, proxy};
use crate::config::{Location, Server, Settings};
use crate::log::{self, Level};
use crate::uri;
use crate::worker::{Binding, worker};

const MAX_DEPTH: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The client's own.
    Main,
    /// A subrequest of Lua code, which gets the status of an error and no page.
    Captured,
    /// A subrequest whose body becomes part of its parent's.
    Included,
    /// That of `auth_request`, of which only the head counts.
    Deciding,
}

/// What has happened to a request's path, and so what may still happen.
#[derive(Default)]
pub struct Route {
    /// Whether it has been redirected or rewritten, and so may reach an `internal` location.
    pub is_internal: Cell<bool>,
    /// Whether its path is no longer the one that its location was chosen for.
    pub has_moved: Cell<bool>,
    /// Whether its path and query are still the client's, so that a proxy passes them on as they came.
    pub has_first_target: Cell<bool>,
    /// Whether `try_files` has found its path beneath an alias that stands for all of a path.
    pub(super) extends_alias: Cell<bool>,
    /// Whether its query has been set, so that an empty `$args` is not nil.
    pub(super) has_set_query: Cell<bool>,
    pub(super) redirects: Cell<usize>,
    pub(super) has_error_page: Cell<bool>,
}

pub struct Request {
    pub connection: Rc<Connection>,
    pub role: Role,
    /// How many requests it is inside.
    pub depth: usize,
    pub start: Duration,
    pub head: Head,
    pub host: RefCell<Bytes>,
    pub server: Cell<&'static Server>,
    pub location: Cell<&'static Location>,
    pub route: Route,
    pub method: RefCell<Bytes>,
    /// For a subrequest, that of the client's own.
    main_method: OnceCell<Bytes>,
    /// Decoded and normalized.
    pub path: RefCell<Bytes>,
    pub query: RefCell<Bytes>,
    pub headers: RefCell<Headers>,
    pub body: RefCell<Body>,
    /// How much of the body has come, without its framing and with it.
    pub(super) body_read: Cell<(u64, u64)>,
    /// What `ngx.req.append_body` has gathered.
    pub new_body: RefCell<Option<Box<Spool>>>,

    /// Boxed, so that a request stays among the sizes that `malloc` serves fastest.
    pub response: Box<RefCell<Response>>,
    pub output: RefCell<Output>,
    pub transfer: RefCell<Transfer>,
    pub proxied: OnceCell<Box<RefCell<proxy::Record>>>,

    /// `ngx.ctx`.
    pub table: RefCell<Option<Anchor>>,
    /// What stands for it in Lua.
    pub handle: OnceCell<Anchor>,
    /// The function given to `ngx.on_abort`.
    pub on_abort: RefCell<Option<Anchor>>,
    /// What is dropped when it ends.
    pub belongings: RefCell<Vec<Box<dyn std::any::Any>>>,
    pub variables: OnceCell<Values>,
    /// `$0` and on, from the last regular expression of the configuration that matched.
    pub captures: RefCell<Vec<Bytes>>,
    /// `ngx.arg`.
    pub arguments: RefCell<Vec<Bytes>>,
    pub state: RefCell<Binding>,
}

impl Request {
    pub(super) fn new(connection: Rc<Connection>, parsed: Parsed) -> Rc<Request> {
        worker().forget_time();
        let server = connection.listener.default_server();
        let request = Request::on(connection, server, parsed, Role::Main, 0);
        request.route.has_first_target.set(request.head.has_path());
        request
    }

    fn on(
        connection: Rc<Connection>,
        server: &'static Server,
        parsed: Parsed,
        role: Role,
        depth: usize,
    ) -> Rc<Request> {
        Rc::new(Request {
            connection,
            role,
            depth,
            start: worker().now(),
            head: parsed.head,
            host: parsed.host.into(),
            server: Cell::new(server),
            location: Cell::new(&server.root),
            route: Route::default(),
            method: parsed.method.into(),
            main_method: OnceCell::new(),
            path: parsed.path.into(),
            query: parsed.query.into(),
            headers: parsed.headers.into(),
            body: Default::default(),
            body_read: Cell::default(),
            new_body: Default::default(),
            response: Default::default(),
            output: Default::default(),
            transfer: Default::default(),
            proxied: Default::default(),
            table: Default::default(),
            handle: Default::default(),
            on_abort: Default::default(),
            belongings: Default::default(),
            variables: Default::default(),
            captures: Default::default(),
            arguments: Default::default(),
            state: Default::default(),
        })
    }

    /// A subrequest with the same headers and body, and variables of its own. None if they are nested too deeply, which
    /// is in the log.
    pub fn child(&self, role: Role, method: Bytes, path: Bytes, query: Bytes) -> Option<Rc<Request>> {
        if self.depth > MAX_DEPTH {
            log::write_for(
                self,
                Level::Error,
                stdlib::bytes!["subrequests cycle while processing \"", path, "\""],
            );
            return None;
        }
        let parsed = Parsed {
            head: self.head.clone(),
            method,
            path,
            query,
            headers: self.headers.borrow().clone(),
            host: self.host.borrow().clone(),
            ..Parsed::default()
        };
        let child = Request::on(self.connection.clone(), self.server.get(), parsed, role, self.depth + 1);
        child.main_method.get_or_init(|| self.main_method());
        child.route.is_internal.set(true);
        child.body.replace(self.body.borrow().clone());
        Some(child)
    }

    /// Moves it from the default server to the one for its host.
    pub(super) fn choose_server(&self) -> Result<(), GaveUp> {
        let host = self.host.borrow().clone();
        let server = self.connection.listener.find(&host, |pattern| self.capture(pattern, &host))?;
        self.server.set(server);
        self.location.set(&server.root);
        Ok(())
    }

    pub fn set_path(&self, path: Bytes) {
        self.path.replace(path);
        self.route.has_first_target.set(false);
        self.route.is_internal.set(true);
    }

    pub fn set_query(&self, query: Bytes) {
        self.query.replace(query);
        self.route.has_set_query.set(true);
        self.route.has_first_target.set(false);
    }

    /// An empty one counts only if it has been set.
    pub(super) fn given_query(&self) -> Option<Bytes> {
        Some(self.query.borrow().clone()).filter(|query| !query.is_empty() || self.route.has_set_query.get())
    }

    pub(super) fn main_method(&self) -> Bytes {
        self.main_method.get().cloned().unwrap_or_else(|| self.method.borrow().clone())
    }

    pub fn settings(&self) -> &'static Settings {
        &self.location.get().settings
    }

    pub fn is_subrequest(&self) -> bool {
        self.role != Role::Main
    }

    pub fn is_head(&self) -> bool {
        *self.method.borrow() == "HEAD"
    }

    /// None on a Unix socket.
    pub fn client(&self) -> Option<SocketAddr> {
        self.connection.real_client.get().or(self.connection.addresses.map(|(_, client)| client))
    }

    /// Whether the client's path has any of these bytes. A subrequest's is not the client's.
    pub(super) fn came_with(&self, bytes: &[u8]) -> bool {
        !self.is_subrequest() && self.head.path().iter().any(|byte| bytes.contains(byte))
    }

    /// What a line of the log says about it.
    pub fn describe(&self, line: &mut Vec<u8>) {
        let client = self.client().map_or("unix:".into(), |client| client.ip().to_string());
        line.extend(stdlib::bytes![", client: ", client, ", server: ", self.server.get().name]);
        let path =
            if self.is_subrequest() { uri::escaped(&self.path.borrow(), uri::PATH) } else { Bytes::new() };
        let upstream = self.proxied.get().map(|record| record.borrow().url()).unwrap_or_default();
        let header = |name| self.headers.borrow().get(name).cloned().unwrap_or_default();
        let facts = [
            ("request", self.head.line()),
            ("subrequest", &path),
            ("upstream", &upstream),
            ("host", &header("Host")),
            ("referrer", &header("Referer")),
        ];
        for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            line.extend(stdlib::bytes![", ", name, ": \"", value, "\""]);
        }
    }
}
