//! Lists of headers, whose names keep their letter case and match without it.

use bytes::Bytes;

use super::scan::{Class, after_line_end, trim_spaces};
use crate::uri;

/// Lua code cannot give a request a second one of these.
const SINGLE_HEADERS: [&str; 24] = [
    "Accept-Encoding",
    "Authorization",
    "Connection",
    "Content-Length",
    "Content-Type",
    "Date",
    "Depth",
    "Destination",
    "Expect",
    "Host",
    "If-Match",
    "If-Modified-Since",
    "If-None-Match",
    "If-Range",
    "If-Unmodified-Since",
    "Keep-Alive",
    "Overwrite",
    "Range",
    "Referer",
    "Transfer-Encoding",
    "Upgrade",
    "User-Agent",
    "Via",
    "X-Real-IP",
];

#[derive(Clone, Default)]
pub struct Headers(pub(super) Vec<(Bytes, Bytes)>);

impl Headers {
    /// The `lines` of a head, up to the empty one. The error has those before a malformed one. As in nginx, a line
    /// without a colon has an empty value.
    pub(super) fn parse(head: &Bytes, mut lines: &[u8]) -> Result<Headers, Headers> {
        let mut headers = Headers(Vec::with_capacity(8));
        while after_line_end(lines).is_none() {
            let (name, rest) = Class::Name.span(lines);
            let (value, rest) =
                rest.strip_prefix(b":").map_or((&b""[..], rest), |rest| Class::Value.span(rest));
            let Some(rest) = after_line_end(rest).filter(|_| !name.is_empty()) else { return Err(headers) };
            headers.0.push((head.slice_ref(name), head.slice_ref(trim_spaces(value))));
            lines = rest;
        }
        Ok(headers)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &(Bytes, Bytes)> {
        self.0.iter()
    }

    pub fn all(&self, name: impl AsRef<[u8]>) -> impl Iterator<Item = &Bytes> {
        self.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name.as_ref())).map(|(_, value)| value)
    }

    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&Bytes> {
        self.all(name).next()
    }

    /// Whether a header of this name lists `token`.
    pub fn lists(&self, name: &str, token: &str) -> bool {
        let mut items = self.all(name).flat_map(|value| value.split(|&byte| byte == b','));
        items.any(|item| item.trim_ascii().eq_ignore_ascii_case(token.as_bytes()))
    }

    /// Whether a header of this name has `word` anywhere in it.
    pub fn mentions(&self, name: &str, word: &str) -> bool {
        self.all(name)
            .flat_map(|value| value.windows(word.len()))
            .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// Whether the client is Internet Explorer 4, 5, or 6 before its mending.
    pub fn is_from_msie6(&self) -> bool {
        let says = |word| self.agent_says(word);
        (says("MSIE 4.") || says("MSIE 5.") || says("MSIE 6.") && !says("SV1")) && !says("Opera")
    }

    pub fn is_from_safari(&self) -> bool {
        let others = ["MSIE ", "Opera", "Gecko/", "Chrome/"];
        self.agent_says("Safari/")
            && self.agent_says("Mac OS X")
            && !others.iter().any(|word| self.agent_says(word))
    }

    pub fn agent_says(&self, word: &str) -> bool {
        self.get("User-Agent").is_some_and(|agent| memchr::memmem::find(agent, word.as_bytes()).is_some())
    }

    pub fn remove(&mut self, name: impl AsRef<[u8]>) {
        self.0.retain(|(own, _)| !own.eq_ignore_ascii_case(name.as_ref()));
    }

    /// Bytes that could end the name or the line are written as `%XX`, as nginx does.
    pub fn add(&mut self, name: impl Into<Bytes>, value: impl Into<Bytes>) {
        let is_in_token = |byte: u8| Class::PlainName.has(byte) || b"-_!#$%&'*+.^`|~".contains(&byte);
        self.0.push((escape(name.into(), is_in_token), within_line(value.into())));
    }

    /// Gives its value to the first header of that name, and removes the rest.
    pub fn set(&mut self, name: impl Into<Bytes>, value: impl Into<Bytes>) {
        self.add(name, value);
        let Some(new) = self.0.pop() else { return };
        let Some(place) = self.iter().position(|(own, _)| own.eq_ignore_ascii_case(&new.0)) else {
            return self.0.push(new);
        };
        let (name, _) = self.0.remove(place);
        self.remove(&name);
        self.0.insert(place, (name, new.1));
    }

    pub fn is_single(name: &[u8]) -> bool {
        is_among(name, &SINGLE_HEADERS)
    }

    /// Adds a request's header as Lua code does.
    pub fn add_for_lua(&mut self, name: Bytes, value: Bytes) {
        match (Headers::is_single(&name), value.is_empty()) {
            (true, true) => self.remove(name),
            (true, false) => self.set(name, value),
            (false, _) => self.add(name, value),
        }
    }
}

/// Whether a header's name is one of `names`.
pub fn is_among(name: &[u8], names: &[impl AsRef<[u8]>]) -> bool {
    names.iter().any(|own| own.as_ref().eq_ignore_ascii_case(name))
}

/// Bytes that could end a line of a head are written as `%XX`.
pub fn within_line(text: Bytes) -> Bytes {
    escape(text, |byte| (byte >= b' ') & (byte != 0x7f) | (byte == b'\t'))
}

fn escape(text: Bytes, is_safe: impl Fn(u8) -> bool) -> Bytes {
    // With no early exit, many bytes are checked at a time.
    if text.iter().fold(true, |are_safe, &byte| are_safe & is_safe(byte)) {
        text
    } else {
        uri::escape_unless(&text, is_safe).into()
    }
}

#[inline(always)]
pub fn write_line(out: &mut bytes::BytesMut, name: &[u8], value: &[u8]) {
    for piece in [name, b": ", value, b"\r\n"] {
        out.extend_from_slice(piece);
    }
}
