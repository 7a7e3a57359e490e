//! Who the client is, and whether it may come in.

use std::net::{IpAddr, SocketAddr};
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use bytes::Bytes;

use super::phases::{Next, include};
use super::{Body, Request, Role};
use crate::config::values;
use crate::log::{self, Level};

/// Takes a trusted proxy's word for the client's address, once.
pub fn find_real_client(request: &Request) {
    let settings = &request.settings().access;
    if settings.proxies.is_empty() || request.connection.real_client.get().is_some() {
        return;
    }
    let name = settings.address_header.clone().unwrap_or("X-Real-IP".into());
    let headers = request.headers.borrow();
    let lines =
        Vec::from_iter(headers.all(&name).take(if name == "X-Forwarded-For" { usize::MAX } else { 1 }));
    // Each proxy adds its client at the end.
    let words = lines.iter().rev().flat_map(|line| line.rsplit(|byte| b", ".contains(byte)));
    for word in
        words.filter(|word| !word.is_empty()).take(if settings.follows_proxies { usize::MAX } else { 1 })
    {
        let speaker = request.client().map(|client| client.ip().to_canonical());
        let address =
            values::parse(word).or_else(|| values::parse(word).map(|ip: IpAddr| SocketAddr::new(ip, 0)));
        if address.is_none() || !settings.proxies.iter().any(|proxies| proxies.include(speaker)) {
            break;
        }
        request.connection.real_client.set(address);
    }
}

pub fn check_address(request: &Rc<Request>) -> ControlFlow<Next> {
    if !request.settings().access.allows(request.client().map(|client| client.ip())) {
        log::write_for(request, Level::Error, "access forbidden by rule");
        return Break(Next::Status(403));
    }
    Continue(())
}

/// `auth_request`.
pub async fn ask(request: &Rc<Request>, path: &Bytes) -> ControlFlow<Next> {
    let child = request.child(Role::Deciding, "GET".into(), path.clone(), Bytes::new()).inspect(|child| {
        child.variables.get_or_init(|| request.variables().clone());
        // Asking for a body that has been discarded leaves its length at 0.
        let is_discarded = matches!(*request.body.borrow(), Body::Discarded | Body::Emptied);
        child.body.replace(if is_discarded { Body::Emptied } else { Body::Memory(Bytes::new()) });
    });
    let Some(child) = include(request, child).await else { return Break(Next::Done) };
    for (name, value) in &request.settings().access.findings {
        request.assign(name, Some(child.fill(value)));
    }
    let answer = child.response.take();
    match answer.status {
        200..300 => return Continue(()),
        401 => {
            if let Some(challenge) = answer.headers.get("WWW-Authenticate") {
                request.response.borrow_mut().headers.add("WWW-Authenticate", challenge.clone());
            }
        }
        403 => {}
        other => {
            log::write_for(request, Level::Error, format!("auth request unexpected status: {other}"));
            return Break(Next::Status(500));
        }
    }
    Break(Next::Status(answer.status))
}
