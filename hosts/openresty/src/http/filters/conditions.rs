//! Conditional requests.

use std::ops::ControlFlow::Continue;

use super::{Filtered, Kept, replace_with};
use crate::http::Request;
use crate::time;

/// Turns a 200 into a 304 if the client has the response already, and into a 412 if it expects another.
pub fn apply(request: &Request) -> Filtered {
    let (asked, mut response) = (request.headers.borrow(), request.response.borrow_mut());
    let is_conditional =
        || asked.iter().any(|(name, _)| matches!(name[..], [b'I' | b'i', b'F' | b'f', b'-', ..]));
    if response.status != 200 || request.is_subrequest() || response.is_relayed || !is_conditional() {
        return Continue(());
    }
    let tag = response.own("ETag").map(|tag| &tag[..]);
    let times = |date: &[u8]| response.modified.zip(time::parse_http(date));
    let is_no_newer = |date: &[u8]| times(date).is_some_and(|(own, given)| own <= given);
    if asked.get("If-Unmodified-Since").is_some_and(|date| !is_no_newer(date))
        || asked.get("If-Match").is_some_and(|tags| !lists(tags, tag, |tag| tag))
    {
        return replace_with(412, Kept::Nothing);
    }
    let has_date = asked.get("If-Modified-Since").map(|date| match request.settings().filters.takes_older {
        Some(true) => is_no_newer(date),
        Some(false) => times(date).is_some_and(|(own, given)| own == given),
        None => false,
    });
    let has_tag =
        asked.get("If-None-Match").map(|tags| lists(tags, tag, |tag| tag.strip_prefix(b"W/").unwrap_or(tag)));
    if has_date.or(has_tag).is_some() && has_date != Some(false) && has_tag != Some(false) {
        response.set_status(304);
        response.withhold_type();
        response.set_length(None);
        response.forbid_ranges();
        response.headers.remove("Content-Encoding");
    }
    Continue(())
}

/// `essence` is the part of a tag that counts.
fn lists(tags: &[u8], own: Option<&[u8]>, essence: fn(&[u8]) -> &[u8]) -> bool {
    tags == b"*"
        || tags.split(|&byte| byte == b',').any(|tag| Some(essence(tag.trim_ascii())) == own.map(essence))
}
