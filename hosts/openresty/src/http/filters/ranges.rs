//! Requests for parts of a file.

use std::ops::ControlFlow::Continue;
use std::ops::Range;

use super::{Filtered, Kept, replace_with};
use crate::config::values;
use crate::http::response::Response;
use crate::http::{Headers, Request};
use crate::worker::worker;
use crate::{time, uri};

/// The parts to send, each after its heading, and what follows the last.
pub struct Ranges {
    pub parts: Vec<(Vec<u8>, Range<u64>)>,
    pub end: String,
}

impl Ranges {
    pub fn one(part: Range<u64>) -> Ranges {
        Ranges { parts: vec![(Vec::new(), part)], end: String::new() }
    }
}

enum Wish {
    Whole,
    Parts(Vec<Range<u64>>),
    Unsatisfiable,
}

pub fn select(request: &Request) -> Filtered {
    let (most, response) = (request.settings().filters.max_ranges, &mut *request.response.borrow_mut());
    let Some(length) =
        response.length.filter(|_| response.allows_ranges && response.status == 200 && most > 0)
    else {
        return Continue(());
    };
    match wanted(&request.headers.borrow(), response).map_or(Wish::Whole, |list| parse(list, length, most)) {
        Wish::Whole => response.headers.add("Accept-Ranges", "bytes"),
        Wish::Parts(parts) => {
            request.transfer.borrow_mut().ranges = Some(describe(response, parts, length).into())
        }
        Wish::Unsatisfiable => {
            response.headers.add("Content-Range", format!("bytes */{length}"));
            response.set_length(None);
            return replace_with(416, Kept::HandlersAndHeaders);
        }
    }
    Continue(())
}

/// The list of ranges, unless the client means another version of the file.
fn wanted<'a>(asked: &'a Headers, response: &Response) -> Option<&'a [u8]> {
    let (unit, list) = asked.get("Range")?.split_at_checked(6)?;
    let is_current = asked.get("If-Range").is_none_or(|version| match version.ends_with(b"\"") {
        true => response.own("ETag") == Some(version),
        false => response.modified.is_some() && response.modified == time::parse_http(version),
    });
    (unit.eq_ignore_ascii_case(b"bytes=") && !list.is_empty() && is_current).then_some(list)
}

fn parse(list: &[u8], length: u64, most: usize) -> Wish {
    let mut parts = Vec::new();
    for item in list.split(|&byte| byte == b',') {
        match parse_one(item.trim_ascii(), length) {
            None => return Wish::Unsatisfiable,
            Some(part) if part.is_empty() && part.start > 0 => {}
            Some(part) if part.is_empty() || parts.len() == most => return Wish::Whole,
            Some(part) => parts.push(part),
        }
    }
    match parts.iter().fold(0u64, |sum, part| sum.saturating_add(part.end - part.start)) {
        0 => Wish::Unsatisfiable,
        sum if sum > length => Wish::Whole,
        _ => Wish::Parts(parts),
    }
}

fn parse_one(item: &[u8], length: u64) -> Option<Range<u64>> {
    let number = |text: &[u8]| values::digits(text.trim_ascii());
    Some(match uri::split(item, b'-') {
        (b"", count) => length.saturating_sub(values::digits(count?)?)..length,
        (first, Some(b"")) => number(first)?..length,
        (first, last) => number(first)?..length.min(number(last?)? + 1),
    })
}

fn describe(response: &mut Response, parts: Vec<Range<u64>>, length: u64) -> Ranges {
    let place = |part: &Range<u64>| format!("bytes {}-{}/{length}", part.start, part.end - 1);
    let ranges = if let [only] = &parts[..] {
        response.headers.set("Content-Range", place(only));
        Ranges::one(only.clone())
    } else {
        let boundary = format!("{:020}", worker().now().as_millis());
        let own_type = response.type_with_charset();
        response.content_type = Some(format!("multipart/byteranges; boundary={boundary}").into());
        let own_type =
            own_type.map(|name| stdlib::bytes!["Content-Type: ", name, "\r\n"]).unwrap_or_default();
        let heading = |part: &_| {
            stdlib::bytes!["\r\n--", boundary, "\r\n", own_type, "Content-Range: ", place(part), "\r\n\r\n"]
        };
        Ranges {
            parts: parts.into_iter().map(|part| (heading(&part), part)).collect(),
            end: format!("\r\n--{boundary}--\r\n"),
        }
    };
    let sizes = ranges.parts.iter().map(|(heading, part)| heading.len() as u64 + part.end - part.start);
    response.set_status(206);
    response.set_length(Some(sizes.sum::<u64>() + ranges.end.len() as u64));
    ranges
}
