//! Error pages: those of `error_page`, and the server's own.

use std::rc::Rc;

use super::phases::Next;
use super::{Parting, Progress, Request, Role, status};
use crate::worker::enter;

/// Ends a request that has nothing but a status.
pub fn conclude(request: &Rc<Request>, status: u16) -> Next {
    if request.role == Role::Captured {
        return capture(request, status);
    } else if request.has_sent_head()
        || status::drops_client(status)
        || status < 300 && !matches!(status, 201 | 204)
    {
        if !request.has_let_go() && (status::drops_client(status) || !request.has_sent_head()) {
            request.response.borrow_mut().status = status;
        }
        request.transfer.borrow_mut().parting =
            status::drops_client(status).then_some(Parting::Status(status));
        request.abort();
        return Next::Done;
    }
    show(request, status)
}

/// Lua code gets no page for the error of its subrequest.
fn capture(request: &Rc<Request>, status: u16) -> Next {
    let own = Some(request.response.borrow().status).filter(|own| *own != 0);
    // Once Lua code has set a header, the head stays as that has left it.
    if !request.output.borrow().has_headers && status::drops_client(status) {
        request.transfer.borrow_mut().parting = Some(Parting::Status(status));
    } else if !request.output.borrow().has_headers && !request.has_sent_head() {
        let mut response = request.response.borrow_mut();
        response.forced_status = Some(status);
        response.content_type = None;
        response.forget_modified();
        drop(response);
        enter(|lua| request.begin_output(lua));
        if request.progress() == Progress::Cut && !request.is_interrupted() {
            request.transfer.borrow_mut().parting = Some(Parting::Failure);
        }
        // What a filter has set comes too late to count.
        request.output.borrow_mut().has_headers = false;
    }
    request.response.borrow_mut().status = own.unwrap_or(status);
    request.abort();
    Next::Done
}

pub fn show(request: &Rc<Request>, status: u16) -> Next {
    let (routing, route) = (&request.settings().routing, &request.route);
    let mut response = request.response.borrow_mut();
    response.forced_status = Some(status::as_sent(status));
    response.withhold_type();
    drop(response);
    if status::closes(status) && !request.is_subrequest() {
        request.connection.stays_open.set(false);
    }
    let may_go_on = !routing.error_pages.is_empty() && route.may_redirect() && !route.has_error_page.get();
    route.has_error_page.update(|has_one| has_one || may_go_on && !routing.chains_error_pages);
    let Some(page) = routing.error_page(status).filter(|_| may_go_on) else {
        return show_own(request, status);
    };
    let target = request.fill(&page.target);
    let mut response = request.response.borrow_mut();
    if let Some(status) = page.status {
        response.forced_status = Some(status).filter(|status| *status != 0);
    }
    if target.starts_with(b"/") && !request.is_head() {
        request.method.replace("GET".into());
    }
    if target.starts_with(b"/") || target.starts_with(b"@") {
        return Next::redirect(target);
    }
    let status = page.status.filter(|status| status::is_redirect(*status)).unwrap_or(302);
    response.forced_status = Some(status);
    response.redirect_to(target);
    drop(response);
    show_own(request, status)
}

/// Other headers that handlers have set stay.
fn show_own(request: &Rc<Request>, status: u16) -> Next {
    request.ignore_body();
    let page = status::page(status);
    let mut response = request.response.borrow_mut();
    response.content_type = (!page.is_empty()).then(|| "text/html".into());
    response.forget_modified();
    response.forbid_ranges();
    response.replace_own("ETag".into(), None);
    drop(response);
    request.reply(status, page.as_bytes());
    Next::Done
}
