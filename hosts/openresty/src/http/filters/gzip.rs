//! Compression.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::config::{GzipSettings, values};
use crate::http::response::Response;
use crate::http::{Headers, Request};
use crate::worker::worker;
use crate::{time, uri};

const IN_MEMORY: &str = "a vector takes all that is written to it";

pub struct Encoder {
    stream: GzEncoder<Vec<u8>>,
    taken: usize,
    given: usize,
    is_done: bool,
}

impl Encoder {
    /// Gives what is ready to go.
    pub fn encode(&mut self, parts: &[&[u8]], is_last: bool) -> Vec<u8> {
        for part in parts {
            self.stream.write_all(part).expect(IN_MEMORY);
            self.taken += part.len();
        }
        if is_last {
            self.stream.try_finish().expect(IN_MEMORY);
            self.is_done = true;
        }
        self.output()
    }

    /// Gives all that a client needs to read what has been written.
    pub fn flush(&mut self) -> Vec<u8> {
        self.stream.flush().expect(IN_MEMORY);
        self.output()
    }

    fn output(&mut self) -> Vec<u8> {
        self.given += self.stream.get_ref().len();
        std::mem::take(self.stream.get_mut())
    }

    pub fn ratio(&self) -> Option<f64> {
        self.is_done.then(|| self.taken as f64 / self.given as f64)
    }
}

pub fn begin(request: &Request) {
    let (settings, mut response) = (&request.settings().filters.gzip, request.response.borrow_mut());
    let is_suited = settings.is_on
        && matches!(response.status, 200 | 403 | 404)
        && response.headers.get("Content-Encoding").is_none()
        && response.length.is_none_or(|length| length >= settings.min_length)
        && response.media_type().is_some_and(|name| settings.types.include(name))
        && !request.is_head_for_lua();
    response.varies |= is_suited;
    if !is_suited || !suits_client(request, settings, &response) {
        return;
    }
    let stream = GzEncoder::new(Vec::new(), Compression::new(settings.level));
    request.transfer.borrow_mut().encoder =
        Some(Box::new(Encoder { stream, taken: 0, given: 0, is_done: false }));
    response.headers.add("Content-Encoding", "gzip");
    response.set_length(None);
    response.forbid_ranges();
    match response.own("ETag").cloned() {
        Some(tag) if tag.starts_with(b"W/") => {}
        tag => {
            let weak = tag.filter(|tag| tag.starts_with(b"\"")).map(|tag| stdlib::bytes!["W/", tag].into());
            response.replace_own("ETag".into(), weak);
        }
    }
}

fn suits_client(request: &Request, settings: &GzipSettings, response: &Response) -> bool {
    let asked = request.headers.borrow();
    let is_spared =
        |agent: &[u8]| settings.spared_agents.iter().any(|pattern| pattern.first_match(agent) != Ok(None));
    asked.get("Accept-Encoding").is_some_and(|codings| accepts_gzip(codings))
        && (request.head.is_http11 || settings.takes_http10)
        && !(settings.spares_msie6 && asked.is_from_msie6())
        && !asked.get("User-Agent").is_some_and(|agent| is_spared(agent))
        && (asked.get("Via").is_none() || suits_proxy(settings, &asked, response))
}

fn accepts_gzip(codings: &[u8]) -> bool {
    let mut items = codings.split(|&byte| byte == b',').map(|item| uri::split(item, b';'));
    let Some((_, weight)) = items.find(|(name, _)| name.trim_ascii().eq_ignore_ascii_case(b"gzip")) else {
        return false;
    };
    weight.is_none_or(|weight| {
        let number =
            weight.trim_ascii().to_ascii_lowercase().strip_prefix(b"q=").and_then(values::parse::<f32>);
        number.is_some_and(|number| number > 0.0 && number <= 1.0)
    })
}

/// A proxy might keep the response, and give it to a client that cannot read it.
fn suits_proxy(settings: &GzipSettings, asked: &Headers, response: &Response) -> bool {
    let allows = |word: &str| settings.proxied.iter().any(|own| own == word.as_bytes());
    let given = &response.headers;
    if allows("off") || settings.proxied.is_empty() {
        false
    } else if allows("any") || allows("auth") && asked.get("Authorization").is_some() {
        true
    } else if let Some(expires) = given.get("Expires") {
        let now = given.get("Date").map_or(Some(worker().now().as_secs()), |date| time::parse_http(date));
        allows("expired") && time::parse_http(expires).zip(now).is_some_and(|(expires, now)| expires < now)
    } else if given.get("Cache-Control").is_some() {
        ["no-cache", "no-store", "private"]
            .iter()
            .any(|word| allows(word) && given.lists("Cache-Control", word))
    } else {
        !(allows("no_last_modified") && response.lists_modified
            || allows("no_etag") && given.get("ETag").is_some())
    }
}
