//! The headers that directives change: `more_set_headers`, `expires`, `add_header` and `charset`.

use std::ops::ControlFlow::{Break, Continue};

use bytes::Bytes;

use super::Filtered;
use crate::config::{Expiry, HeaderEdit};
use crate::http::Request;
use crate::http::headers::within_line;
use crate::time::{self, Zone};
use crate::worker::worker;

const DAY: i64 = 24 * 3600;

pub fn edit(request: &Request) -> Filtered {
    for edit in request.settings().filters.edits.iter().filter(|edit| applies(edit, request)) {
        for (name, value) in &edit.headers {
            let value = request.fill(value);
            let mut response = request.response.borrow_mut();
            let modified = response.modified;
            if let Some(start) = name.strip_suffix(b"*").filter(|_| value.is_empty()) {
                let is_meant =
                    |own: &[u8]| own.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
                response.headers.0.retain(|(own, _)| !is_meant(own));
            } else if response.edit(name, value).is_err() {
                return Break(None);
            } else if name.eq_ignore_ascii_case(b"Last-Modified") {
                // Only the header changes. `expires` and `If-Range` still go by the old time.
                response.modified = modified;
                response.lists_modified = true;
            }
        }
    }
    Continue(())
}

fn applies(edit: &HeaderEdit, request: &Request) -> bool {
    let response = request.response.borrow();
    (edit.statuses.is_empty() || edit.statuses.contains(&response.status))
        && (edit.types.is_empty()
            || edit.types.iter().any(|name| Some(&name[..]) == response.media_type_for_edits()))
}

pub fn add(request: &Request) {
    let settings = &request.settings().filters;
    let is_success =
        matches!(request.response.borrow().status, 200 | 201 | 204 | 206 | 301..=304 | 307 | 308);
    if let Some((time, is_since_change)) = settings.expires.as_ref().filter(|_| is_success)
        && let Some(expiry) = Expiry::parse(&request.fill(time), *is_since_change)
    {
        set_expiry(request, expiry, *is_since_change);
    }
    for (name, value, _) in settings.added_headers.iter().filter(|(.., is_always)| is_success || *is_always) {
        let value = request.fill(value);
        let mut response = request.response.borrow_mut();
        if name.eq_ignore_ascii_case(b"Last-Modified") || name.eq_ignore_ascii_case(b"ETag") {
            // Only a length can be refused.
            let _ = response.set(name.clone(), value);
        } else if !value.is_empty() {
            response.add_stray(name, value);
        }
    }
    if let Some(charset) = &settings.charset {
        choose_charset(request, request.fill(charset));
    }
}

fn set_expiry(request: &Request, expiry: Expiry, is_since_change: bool) {
    let now = worker().now().as_secs() as i64;
    let mut response = request.response.borrow_mut();
    let at = |time: i64| (time, time - now);
    let (time, age) = match expiry {
        Expiry::Off => return,
        Expiry::Epoch => (1, -1),
        Expiry::Max => (2_145_916_555, 3650 * DAY),
        Expiry::After(seconds) => {
            let start =
                response.modified.filter(|_| is_since_change && seconds != 0).map_or(now, |time| time as i64);
            if seconds < 0 { (start + seconds, -1) } else { at(start + seconds) }
        }
        Expiry::Daily(time_of_day) => {
            let clock = time::format(now as u64, Zone::Local, "%T");
            let elapsed = clock.split(':').fold(0, |sum, part| sum * 60 + part.parse().unwrap_or(0));
            at(now + (time_of_day - elapsed - 1).rem_euclid(DAY) + 1)
        }
    };
    response.headers.set("Expires", time::http(time.max(0) as u64));
    response.headers.set("Cache-Control", if age < 0 { "no-cache".into() } else { format!("max-age={age}") });
}

fn choose_charset(request: &Request, charset: Bytes) {
    let mut response = request.response.borrow_mut();
    let is_text =
        response.media_type().is_some_and(|name| request.settings().filters.charset_types.include(name));
    if is_text && response.charset.is_none() && !matches!(response.status, 301 | 302) && !charset.is_empty() {
        response.charset = Some(within_line(charset));
    }
}
