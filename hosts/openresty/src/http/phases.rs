//! A request's way through its phases and its internal redirects.

use std::ops::ControlFlow::{self, Break};
use std::pin::Pin;
use std::rc::Rc;

use bytes::Bytes;

use super::filters::Kept;
use super::request::Route;
use super::variables::GaveUp;
use super::{
    Body, Parting, Progress, Request, Role, access, content, errors, files, handlers, proxy, rewriting,
};
use crate::config::{Content, Fit, Location};
use crate::log::{self, Level};
use crate::uri;
use crate::worker::{Phase, enter, worker};

const MAX_REDIRECTS: usize = 10;

/// What is to be done with a request.
pub enum Next {
    /// Everything, from its server's own steps on.
    Start,
    /// Look for its location.
    Locate,
    /// The same, since its location has changed its path.
    Relocate,
    /// Go through the location that it has.
    Enter,
    /// An internal redirect to a path or a named location, with a query.
    Redirect(Bytes, Option<Bytes>),
    /// Answer with the error page, or the server's own.
    Status(u16),
    Done,
}

impl Next {
    /// To a named location, or to a path that may have a query.
    pub(super) fn redirect(target: Bytes) -> Next {
        let (path, query) =
            if target.starts_with(b"@") { (&target[..], None) } else { uri::split(&target, b'?') };
        Next::Redirect(target.slice_ref(path), query.map(|query| target.slice_ref(query)))
    }
}

impl Route {
    pub(super) fn may_redirect(&self) -> bool {
        self.redirects.get() <= MAX_REDIRECTS
    }

    /// Tells whether it is within the limit.
    fn count_redirect(&self) -> bool {
        self.redirects.update(|count| count + 1);
        self.may_redirect()
    }
}

/// `refusal` is the status for a head that could not be read.
pub(super) async fn respond(request: &Rc<Request>, refusal: Option<u16>) {
    if refusal.is_some() {
        request.give_up_reading();
        request.body.replace(Body::Memory(Bytes::new()));
    }
    if !request.is_subrequest() && (request.head.is_whole || !request.host.borrow().is_empty()) {
        if request.choose_server().is_err() {
            request.give_up_reading();
            return request.abort();
        }
        access::find_real_client(request);
    }
    let mut next = refusal.map_or(Next::Start, Next::Status);
    let mut must_close = false;
    let mut interruptions = 0;
    loop {
        let interruption = request.transfer.borrow_mut().take_interruption();
        if let Some(interruption) = interruption {
            if interruption.keeps == Kept::Nothing {
                request.forget_handlers();
            }
            if interruption.keeps != Kept::HandlersAndHeaders {
                request.response.take();
                proxy::leave_location(request);
                must_close = !request.is_subrequest();
            }
            // Filters could otherwise replace each other's pages for ever.
            interruptions += 1;
            if interruptions > 2 * MAX_REDIRECTS {
                return request.abort();
            }
            next = errors::show(request, interruption.status);
            continue;
        }
        next = match next {
            Next::Done => {
                return request.connection.stays_open.update(|stays_open| stays_open && !must_close);
            }
            Next::Start => {
                let server = &request.server.get().root;
                request.location.set(server);
                request.route.has_moved.set(false);
                match rewriting::run(request, &server.steps).break_value() {
                    None | Some(Next::Relocate) => Next::Locate,
                    Some(next) => next,
                }
            }
            Next::Relocate | Next::Redirect(..) if !request.route.count_redirect() => {
                let path = request.path.borrow().escape_ascii().to_string();
                log::write_for(
                    request,
                    Level::Error,
                    format!("rewrite or internal redirection cycle at \"{path}\""),
                );
                Next::Status(500)
            }
            Next::Locate | Next::Relocate => locate(request),
            Next::Enter => pass_through(request).await.break_value().unwrap_or(Next::Done),
            Next::Redirect(target, query) => redirect(request, target, query),
            Next::Status(status) => errors::conclude(request, status),
        };
    }
}

/// Boxed, since it runs within `respond`.
pub fn subrequest(request: Rc<Request>) -> Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(async move {
        respond(&request, None).await;
        if request.settings().logs.has_subrequests {
            log(&request);
        }
        if request.role == Role::Captured {
            request.complete_captured_head();
        }
        request.leave_state();
    })
}

/// Runs the subrequest of a directive. None if there is none, or it fails: that ends this request too.
pub(super) async fn include(request: &Rc<Request>, child: Option<Rc<Request>>) -> Option<Rc<Request>> {
    if let Some(child) = &child {
        subrequest(child.clone()).await;
    }
    let parting = child.as_ref().and_then(|child| child.transfer.borrow().parting);
    if let Some(Parting::Status(status)) = parting.filter(|_| !request.has_let_go()) {
        request.response.borrow_mut().status = status;
    }
    let child = child.filter(|child| child.progress() != Progress::Cut);
    if child.is_none() {
        request.abort();
    }
    child
}

/// The decoded path and the query of a URI that a handler gives. None if the path is unsafe.
pub fn split_target(target: &[u8]) -> Option<(Bytes, Bytes)> {
    let (path, query) = uri::split(target, b'?');
    let path: Vec<u8> = percent_encoding::percent_decode(path).collect();
    (!uri::is_unsafe(&path)).then(|| (path.into(), query.unwrap_or_default().to_vec().into()))
}

impl Request {
    /// Gives it the settings of a location, or those of its `limit_except`.
    pub(super) fn move_to(&self, location: &'static Location) {
        let method = self.method.borrow();
        let limit =
            location.limit.as_ref().filter(|(methods, _)| !methods.iter().any(|name| *name == *method));
        self.location.set(limit.map_or(location, |(_, block)| block));
        let (connection, settings, headers) =
            (&self.connection, &self.settings().client, self.headers.borrow());
        let is_last = settings.keepalive_timeout.is_zero()
            || connection.requests.get() >= settings.keepalive_requests
            || worker().now().saturating_sub(connection.start) > settings.keepalive_time
            || settings.closes_for_msie6 && *method == "POST" && headers.is_from_msie6()
            || settings.closes_for_safari && headers.is_from_safari();
        if is_last && !self.is_subrequest() {
            connection.stays_open.set(false);
        }
    }

    /// What Lua code has made of it goes, but for the head of the response.
    pub(super) fn forget_handlers(&self) {
        self.table.take();
        self.output.take();
        self.on_abort.take();
    }

    /// Its next handler chooses a state anew.
    pub(super) fn leave_state(&self) {
        self.forget_handlers();
        self.state.take();
    }
}

fn locate(request: &Rc<Request>) -> Next {
    let path = request.path.borrow().clone();
    let root = &request.server.get().root;
    request.location.set(root);
    let (location, fit) = match root.find(&path, &|pattern| request.capture(pattern, &path)) {
        Ok(found) => found,
        Err(GaveUp) => return Next::Status(500),
    };
    if location.settings.routing.is_internal && !request.route.is_internal.get() {
        request.location.set(location);
        return Next::Status(404);
    }
    request.move_to(location);
    match request.body_length() {
        Some(len) if len > request.settings().client.max_body => {
            log::write_for(
                request,
                Level::Error,
                format!("client intended to send too large body: {len} bytes"),
            );
            if !request.is_subrequest() {
                request.give_up_reading();
            }
            Next::Status(413)
        }
        _ if fit == Fit::LacksSlash => request.redirect_to_folder(),
        _ => Next::Enter,
    }
}

fn redirect(request: &Rc<Request>, target: Bytes, query: Option<Bytes>) -> Next {
    let next = if target.starts_with(b"@") {
        // A request that was refused may have no path.
        let found = request.server.get().root.named(&target).filter(|_| !request.path.borrow().is_empty());
        let Some(location) = found else {
            log::write_for(
                request,
                Level::Error,
                stdlib::bytes!["could not find named location \"", target, "\""],
            );
            return Next::Status(500);
        };
        request.move_to(location);
        Next::Enter
    } else {
        request.set_path(target);
        request.move_to(&request.server.get().root);
        request.route.has_set_query.set(query.is_some());
        request.query.replace(query.unwrap_or_default());
        request.route.extends_alias.set(false);
        request.response.borrow_mut().varies = false;
        Next::Start
    };
    request.route.is_internal.set(true);
    request.leave_state();
    proxy::leave_location(request);
    next
}

async fn pass_through(request: &Rc<Request>) -> ControlFlow<Next> {
    let entered = request.location.get();
    if !std::ptr::eq(entered, &request.server.get().root) {
        rewriting::run(request, &entered.steps)?;
    }
    // An `if` may have given it another.
    let location = request.location.get();
    if let Some(code) = location.settings.handlers.rewrite {
        Box::pin(handlers::run(request, Phase::Rewrite, code)).await?;
    }
    access::find_real_client(request);
    if !request.is_subrequest() {
        access::check_address(request)?;
        if let Some(path) = &location.settings.access.authority {
            Box::pin(access::ask(request, path)).await?;
        }
        if let Some(code) = location.settings.handlers.access {
            Box::pin(handlers::run(request, Phase::Access, code)).await?;
        }
    }
    if let Some(candidates) = &location.candidates {
        files::try_each(request, candidates)?;
    }
    match &location.content {
        Content::Lua(code) => handlers::run(request, Phase::Content, code).await?,
        Content::Echo(list) => return Break(Box::pin(content::echo(request, list)).await),
        Content::Proxy(pass) => return Break(Box::pin(proxy::pass(request, pass)).await),
        Content::Statistics => return Break(content::statistics(request)),
        Content::Files => {}
    }
    Break(Box::pin(files::serve(request)).await)
}

pub(super) fn log(request: &Rc<Request>) {
    if let Some(code) = request.settings().handlers.log {
        enter(|lua| handlers::call_for_effect(lua, request, Phase::Log, code));
    }
    log::access::write(request);
}
