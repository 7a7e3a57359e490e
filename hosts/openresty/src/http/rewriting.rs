//! Running `set`, `rewrite`, `return` and their kin.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use bytes::Bytes;
use vm::{Lua, Results};

use super::phases::Next;
use super::variables::GaveUp;
use super::{Request, status};
use crate::config::{AfterRewrite, Code, Condition, Rewrite, Step, Template, Test};
use crate::uri;
use crate::worker::{self, Context, Phase, enter};

/// Breaks with `Next::Locate` if the path has changed, and its location must be looked for.
pub fn run(request: &Rc<Request>, steps: &[Step]) -> ControlFlow<Next> {
    let mut is_rewritten = false;
    match run_block(request, steps, &mut is_rewritten) {
        Break(Some(next)) => Break(next),
        _ if is_rewritten => Break(Next::Locate),
        _ => Continue(()),
    }
}

fn run_block(request: &Rc<Request>, steps: &[Step], is_rewritten: &mut bool) -> ControlFlow<Option<Next>> {
    for step in steps {
        match step {
            Step::Set(name, value) => request.store(name, Some(request.fill(value))),
            Step::SetByLua(name, code, args) => match compute(request, code, args) {
                Some(value) => request.store(name, Some(value)),
                None => return Break(Some(Next::Status(500))),
            },
            Step::Rewrite(rule) => rewrite(request, rule, is_rewritten)?,
            Step::Return(status, text) => return Break(Some(answer(request, *status, text.as_ref()))),
            Step::If(condition, steps) => match holds(request, condition) {
                Ok(true) => run_block(request, steps, is_rewritten)?,
                Ok(false) => {}
                Err(GaveUp) => return Break(Some(Next::Status(500))),
            },
            Step::Break => {
                *is_rewritten = false;
                return Break(None);
            }
        }
    }
    Continue(())
}

fn compute(request: &Rc<Request>, code: &Code, args: &[Template]) -> Option<Bytes> {
    request.arguments.replace(args.iter().map(|arg| request.fill(arg)).collect());
    let run = |lua: &mut Lua| {
        code.push(lua, Some(request))?;
        lua.call(0, Results::Exactly(1))?;
        Ok(lua.to_str(lua.pop())?.map(|text| Bytes::copy_from_slice(text.as_bytes())).unwrap_or_default())
    };
    enter(|lua| worker::call(lua, &Context::new(Phase::Set, Some(request.clone())), run))
}

fn holds(request: &Rc<Request>, condition: &Condition) -> Result<bool, GaveUp> {
    let subject = request.variable(&condition.subject).unwrap_or_default();
    let passes = match &condition.test {
        Test::IsSet => !subject.is_empty() && subject != "0",
        Test::Equals(other) => subject == request.fill(other),
        Test::Matches(pattern) => request.capture(pattern, &subject)?,
    };
    Ok(passes != condition.is_negated)
}

fn rewrite(request: &Rc<Request>, rule: &Rewrite, is_rewritten: &mut bool) -> ControlFlow<Option<Next>> {
    let path = request.path.borrow().clone();
    match request.capture(&rule.pattern, &path) {
        Ok(true) => {}
        Ok(false) => return Continue(()),
        Err(GaveUp) => return Break(Some(Next::Status(500))),
    }
    // What was captured has been decoded, and must not become syntax.
    let fill_escaped = |template: &Template, set| {
        template.fill(|name| {
            let (value, mut escaped) = (request.variable(name)?, Vec::new());
            uri::escape(&value, set, &mut escaped);
            Some(if name[0].is_ascii_digit() { escaped.into() } else { value })
        })
    };
    const IN_QUERY: &percent_encoding::AsciiSet = &uri::PATH.add(b'&').add(b'+').add(b';');
    let kept = if rule.keeps_query { request.query.borrow().clone() } else { Bytes::new() };
    let query = rule.query.as_ref().map(|query| fill_escaped(query, IN_QUERY)).unwrap_or_default();
    let query = uri::join_queries(&query, &kept);
    if let AfterRewrite::Redirect(status) = rule.then {
        let mark = if query.is_empty() { "" } else { "?" };
        request.redirect_to(stdlib::bytes![fill_escaped(&rule.path, uri::PATH), mark, query].into());
        return Break(Some(Next::Status(status)));
    }
    request.set_path(request.fill(&rule.path));
    request.store(b"args", Some(query));
    request.has_moved.set(true);
    *is_rewritten = rule.then != AfterRewrite::Break;
    if rule.then == AfterRewrite::GoOn { Continue(()) } else { Break(None) }
}

fn answer(request: &Rc<Request>, status: u16, text: Option<&Template>) -> Next {
    let text = text.map(|text| request.fill(text));
    match text {
        Some(url) if status::is_redirect(status) => request.redirect_to(url),
        None if status >= 300 => {}
        text => {
            let (text, mut response) = (text.unwrap_or_default(), request.response.borrow_mut());
            response.status = status;
            response.headers.set("Content-Length", text.len().to_string());
            drop(response);
            enter(|lua| request.write(lua, &[&text], true));
            return Next::Done;
        }
    }
    Next::Status(status)
}

impl Request {
    /// Sets `Location`. A path becomes a URL on this server.
    pub(super) fn redirect_to(&self, mut url: Bytes) {
        if url.starts_with(b"/") {
            let get = |name: &str| self.variable(name.as_bytes()).filter(|value| !value.is_empty());
            let is_usual = |port: &Bytes| port == if self.connection.listener.is_tls { "443" } else { "80" };
            let port =
                get("server_port").filter(|port| !is_usual(port)).map(|port| stdlib::bytes![":", port]);
            let host = Some(self.host.borrow().clone())
                .filter(|host| !host.is_empty())
                .or_else(|| get("server_addr"));
            let [scheme, host] = [get("scheme"), host].map(Option::unwrap_or_default);
            url = stdlib::bytes![scheme, "://", host, port.unwrap_or_default(), url].into();
        }
        self.response.borrow_mut().headers.set("Location", url);
    }
}
