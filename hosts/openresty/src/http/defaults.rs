//! What the server itself puts in the head of a response.

use bytes::Bytes;

use super::{Request, status};
use crate::time;

impl Request {
    /// By the extension of the path, or else the default.
    pub(super) fn media_type(&self) -> Bytes {
        let (settings, path) = (self.settings(), self.path.borrow());
        let extension = path.rsplit(|&byte| byte == b'.').next().filter(|end| !end.contains(&b'/'));
        let known = extension.and_then(|extension| settings.types.get(&extension.to_ascii_lowercase()));
        Bytes::from_static(known.unwrap_or(&settings.default_type))
    }

    /// Whether the client has said that it has this response already.
    pub(super) fn is_unmodified(&self) -> bool {
        let (asked, response) = (self.headers.borrow(), self.response.borrow());
        let [since, tags] = ["If-Modified-Since", "If-None-Match"].map(|name| asked.get(name));
        let is_same_time = |since: &Bytes| {
            let modified = response.headers.get("Last-Modified").and_then(|time| time::parse_http(time));
            modified.is_some() && modified == time::parse_http(since)
        };
        let strong =
            |tag: &'_ [u8]| tag.trim_ascii().strip_prefix(b"W/").unwrap_or(tag.trim_ascii()).to_vec();
        let has_tag = |tags: &Bytes| {
            let own = response.headers.get("ETag").map(|tag| strong(tag));
            tags == "*" || tags.split(|&byte| byte == b',').any(|tag| Some(strong(tag)) == own)
        };
        let may_be = since.or(tags).is_some() && response.status == 200 && !self.is_subrequest();
        may_be && since.is_none_or(is_same_time) && tags.is_none_or(has_tag)
    }

    pub(super) fn complete_head(&self) {
        let (settings, mut response) = (self.settings(), self.response.borrow_mut());
        response.status =
            response.forced_status.unwrap_or(if response.status == 0 { 200 } else { response.status });
        if !response.has_type && settings.uses_default_type && status::has_body(response.status) {
            response.headers.0.push(("Content-Type".into(), self.media_type()));
        }
        let is_success = matches!(response.status, 200 | 201 | 204 | 206 | 301..=304 | 307 | 308);
        drop(response);
        for (name, value, _) in
            settings.added_headers.iter().filter(|added| (is_success || added.2) && !self.is_subrequest())
        {
            let value = self.fill(value);
            if !value.is_empty() {
                self.response.borrow_mut().headers.add(name.clone(), value);
            }
        }
    }

    /// Sets the head for the server's own page. Other headers that handlers have set stay.
    pub(super) fn prepare_page(&self, status: u16, len: usize) {
        let mut response = self.response.borrow_mut();
        (response.status, response.has_type) = (status, true);
        if len > 0 {
            response.headers.set("Content-Type", "text/html");
        }
        response.headers.set("Content-Length", len.to_string());
        ["Accept-Ranges", "Last-Modified", "ETag"]
            .iter()
            .filter(|_| status != 304)
            .for_each(|name| response.headers.remove(name));
        if status::closes(status) && !self.is_subrequest() {
            self.connection.stays_open.set(false);
        }
    }
}
