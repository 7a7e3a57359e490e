//! Passing an upstream's response on to the client.

use std::io;
use std::rc::Rc;

use bytes::Bytes;

use super::client::{Exchange, Fault, Reply};
use super::{Proxy, rewriting};
use crate::config::ProxySettings;
use crate::http::Request;
use crate::http::body::PIECE;
use crate::http::headers::{is_among, within_line};
use crate::http::phases::{Next, split_target};
use crate::http::response::single_header;
use crate::net::{Wire, within};
use crate::worker::enter;

/// They are about one connection.
const HOP_HEADERS: &[&str] = &["Connection", "Keep-Alive", "Transfer-Encoding", "Content-Length"];

/// Unless `proxy_pass_header` names them.
const HIDDEN_HEADERS: &[&str] = &[
    "Date",
    "Server",
    "X-Pad",
    "X-Accel-Expires",
    "X-Accel-Redirect",
    "X-Accel-Limit-Rate",
    "X-Accel-Buffering",
    "X-Accel-Charset",
];

/// What `X-Accel-Redirect` keeps of the response that it replaces.
const KEPT_HEADERS: &[&str] =
    &["Content-Type", "Content-Disposition", "Set-Cookie", "Cache-Control", "Expires", "Accept-Ranges"];

pub async fn respond(proxy: &Proxy<'_>, exchange: &mut Exchange, wire: &Wire, reply: Reply) -> Next {
    let Proxy { request, settings, .. } = *proxy;
    let is_heeded = |name: &str| !is_among(name.as_bytes(), &settings.ignored_headers);
    let order = |name| reply.headers.get(name).filter(|_| is_heeded(name));
    if settings.intercepts_errors && request.settings().routing.error_page(reply.status).is_some() {
        if let Some(challenge) = reply.headers.get("WWW-Authenticate").filter(|_| reply.status == 401) {
            request.response.borrow_mut().headers.add("WWW-Authenticate", challenge.clone());
        }
        return Next::Status(reply.status);
    } else if let Some(target) = order("X-Accel-Redirect") {
        adopt_headers(request, &reply, |name| is_among(name, KEPT_HEADERS));
        return redirect(request, target);
    }
    let is_buffered = order("X-Accel-Buffering")
        .map_or(settings.buffers_response, |word| !word.eq_ignore_ascii_case(b"no"));
    adopt_head(request, settings, &reply);
    // From here on a failure cuts the response short. An error page would go out under these headers.
    enter(|lua| request.send_head(lua));
    let relayed = match reply.status {
        101 if request.wants_body() && !request.is_subrequest() => {
            tunnel(request, wire).await.map_err(Fault::Server)
        }
        101 => Ok(()),
        _ => relay_body(request, exchange, is_buffered, reply.is_chunked).await,
    };
    if let Err(fault) = relayed {
        if let Fault::Server(error) = fault {
            proxy.report("reading", &error);
        }
        request.cut_short();
    }
    Next::Done
}

/// `X-Accel-Redirect` names what to send in place of the response. The name is not for the client to see.
fn redirect(request: &Request, target: &Bytes) -> Next {
    if target.starts_with(b"@") {
        return Next::Redirect(target.clone(), None);
    }
    let Some((path, query)) = split_target(target) else { return Next::Status(404) };
    if !request.is_head() {
        request.method.replace("GET".into());
    }
    Next::Redirect(path, target.contains(&b'?').then_some(query))
}

fn adopt_head(request: &Rc<Request>, settings: &ProxySettings, reply: &Reply) {
    let is_hidden = |name: &[u8]| is_among(name, HIDDEN_HEADERS) || is_among(name, &settings.hidden_headers);
    adopt_headers(request, reply, |name| {
        !is_among(name, HOP_HEADERS) && (!is_hidden(name) || is_among(name, &settings.passed_headers))
    });
    let mut response = request.response.borrow_mut();
    response.status = reply.status;
    response.reason = Some(reply.reason.clone());
    response.set_length(reply.length);
    response.is_relayed = true;
    response.has_server |= is_among(b"Server", &settings.passed_headers);
    response.has_date |= is_among(b"Date", &settings.passed_headers);
}

fn adopt_headers(request: &Rc<Request>, reply: &Reply, is_wanted: impl Fn(&[u8]) -> bool) {
    let has_rules = request.settings().proxy.redirects.as_ref().is_some_and(|rules| !rules.is_empty());
    for (name, value) in reply.headers.iter().filter(|(name, _)| is_wanted(name)) {
        let rewritten = rewriting::apply(request, name, value);
        let is_rewritten = rewritten.is_some();
        let value = rewritten.map_or_else(|| value.clone(), within_line);
        let mut response = request.response.borrow_mut();
        match single_header(name) {
            Some("Content-Type") => {
                response.set_type(value);
                continue;
            }
            Some("Location") if is_rewritten || !has_rules && !value.starts_with(b"/") => {
                response.own_location = Some(value.clone())
            }
            Some("Last-Modified") => {
                response.modified = crate::time::parse_http(&value);
                response.lists_modified = true;
            }
            _ => {}
        }
        response.headers.0.push((name.clone(), value));
    }
}

async fn relay_body(
    request: &Rc<Request>,
    exchange: &mut Exchange,
    is_buffered: bool,
    is_chunked: bool,
) -> Result<(), Fault> {
    let output = &request.connection.wire.output;
    // nginx passes on each chunk as it comes, but fills its buffer from any other body.
    let most_held =
        if is_buffered && !is_chunked { request.settings().proxy.max_head.min(PIECE - 1) } else { 0 };
    while request.wants_body() {
        let piece = loop {
            // What is at hand goes out together.
            let waiting = if request.is_subrequest() { 0 } else { output.borrow().len() };
            tokio::select! {
                biased;
                piece = exchange.next(), if waiting < PIECE => break piece?,
                sent = request.drain(), if waiting > most_held => sent.map_err(|_| Fault::Client(499))?,
            }
        };
        let Some(piece) = piece else { break };
        request.record().note_body(exchange);
        enter(|lua| request.write(lua, &[&piece], false));
        if !is_buffered {
            request.release_output();
        }
    }
    if request.wants_body() {
        request.record().note_body(exchange);
    }
    enter(|lua| request.write(lua, &[], true));
    Ok(())
}

/// Carries bytes both ways until either side closes, or both have been still for the time allowed to read.
async fn tunnel(request: &Rc<Request>, server: &Wire) -> io::Result<()> {
    let client = &*request.connection.wire;
    let [_, sending, reading] = request.record().steering.timeouts;
    // Otherwise what the client sends is another request, and must not get past the rules for that.
    let has_asked = request.headers.borrow().get("Upgrade").is_some();
    request.take_socket();
    let stirred = tokio::sync::Notify::new();
    let carry = async |from: &Wire, to: &Wire, limit| {
        loop {
            to.queue(&from.take(usize::MAX));
            to.send(limit).await?;
            stirred.notify_one();
            if std::future::poll_fn(|task| from.poll_fill(task)).await.is_err() {
                return io::Result::Ok(());
            }
        }
    };
    let watch = async {
        loop {
            let traffic = async {
                stirred.notified().await;
                Ok(())
            };
            within(reading, traffic).await?;
        }
    };
    tokio::select! {
        ended = carry(server, client, request.settings().client.send_timeout) => ended,
        ended = carry(client, server, sending) , if has_asked => ended,
        ended = watch => ended,
    }
}
