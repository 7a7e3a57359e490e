//! The head of a request, and the reasons to refuse one.

use std::ops::Range;

use bytes::{Buf, Bytes, BytesMut};

use super::framing::Framing;
use super::scan::{Class, after_line_end, skip_spaces};
use super::{Headers, status};
use crate::config::{ClientSettings, Listener, values};
use crate::uri;

const MAX_HEADERS: usize = 1000;
const BAD: u16 = 400;

/// A request has at most one of each.
const SINGLE_HEADERS: [&str; 11] = [
    "Authorization",
    "Content-Length",
    "Content-Range",
    "Expect",
    "Host",
    "If-Match",
    "If-Modified-Since",
    "If-None-Match",
    "If-Range",
    "If-Unmodified-Since",
    "Transfer-Encoding",
];

/// What handlers cannot change.
#[derive(Clone, Default)]
pub struct Head {
    /// All of it as it came, with its empty line.
    pub raw: Bytes,
    /// The path and the query.
    target: Range<usize>,
    pub has_sound_target: bool,
    pub is_http11: bool,
    pub is_chunked: bool,
    /// Whether its first line could be read. Without that, Lua code can give it no header.
    pub reaches_headers: bool,
    /// Whether all its lines could be read.
    pub is_whole: bool,
    /// How much had come after it when it was read.
    pub early_input: usize,
}

impl Head {
    pub fn line(&self) -> &[u8] {
        uri::split(&self.raw, b'\n').0.trim_ascii_end()
    }

    /// None unless the line could be read.
    pub fn version(&self) -> Option<Bytes> {
        let word = self.line().rsplit(|&byte| byte == b' ').next().filter(|_| self.target.start > 0)?;
        Some(self.raw.slice_ref(word))
    }

    /// It is empty if the line has failed within its version.
    pub fn protocol(&self) -> Option<Bytes> {
        let (method, rest) = Class::Method.span(self.line());
        let reaches_version = || {
            let (target, rest) = next_word(rest).filter(|_| !method.is_empty())?;
            split_authority(target).and(next_word(rest)).filter(|(version, _)| version.starts_with(b"H"))
        };
        self.version().or_else(|| reaches_version().map(|_| Bytes::new()))
    }

    pub fn target(&self) -> Bytes {
        if self.target.is_empty() { "/".into() } else { self.raw.slice(self.target.clone()) }
    }

    /// A whole URL may have none.
    pub fn has_path(&self) -> bool {
        self.raw[self.target.clone()].starts_with(b"/")
    }

    /// With the client's escapes.
    pub fn path(&self) -> &[u8] {
        let target = &self.raw[self.target.clone()];
        &target[..target.iter().position(|byte| matches!(byte, b'?' | b'#')).unwrap_or(target.len())]
    }
}

/// As much of a head as could be understood.
#[derive(Default)]
pub struct Parsed {
    pub head: Head,
    pub method: Bytes,
    pub path: Bytes,
    pub query: Bytes,
    pub headers: Headers,
    /// In lower case, and without a port.
    pub host: Bytes,
    pub framing: Framing,
    /// The status to refuse it with.
    pub refusal: Option<u16>,
}

/// Takes a head from `input` if all of it is there, or enough to refuse it.
pub fn parse(input: &mut BytesMut, listener: &Listener) -> Option<Box<Parsed>> {
    let blank = input.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
    input.advance(blank);
    if input.is_empty() {
        return None;
    }
    let len = match measure(input, listener) {
        Ok(len) => len?,
        Err(status) => return Some(refuse(input, listener, status)),
    };
    let mut parsed = Box::<Parsed>::default();
    parsed.head.raw = Bytes::copy_from_slice(&input[..len]);
    input.advance(len);
    parsed.head.early_input = input.len();
    parsed.refusal = parsed.read(listener).err();
    Some(parsed)
}

/// For a head that is too long, too slow or no head at all. Its error page and the logs get what can be read of it.
pub fn refuse(input: &[u8], listener: &Listener, status: u16) -> Box<Parsed> {
    let most = listener.default_server().root.settings.client.head_buffers.1;
    let start = &input[..input.len().min(most)];
    let mut parsed = Box::<Parsed>::default();
    parsed.head.raw =
        Bytes::copy_from_slice(memchr::memrchr(b'\n', start).map_or(start, |end| &start[..=end]));
    // It is refused in any case.
    let _ = parsed.read_lines(listener);
    parsed.refusal = Some(status);
    parsed
}

/// The settings for what follows the `earlier` lines of a head: those of the server that they name, or the default's.
fn settings_after(earlier: &[u8], listener: &Listener) -> &'static ClientSettings {
    let lines = earlier.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let in_target = split_line(earlier).ok().and_then(|line| split_authority(line.target)?.0);
    let in_header =
        || lines.map(|line| uri::split(line, b':')).find(|(name, _)| name.eq_ignore_ascii_case(b"Host"))?.1;
    let host =
        in_target.or_else(in_header).and_then(|host| host_name(&Bytes::copy_from_slice(host.trim_ascii())));
    let server = host.and_then(|host| listener.find_plainly(&host).ok());
    &server.unwrap_or(listener.default_server()).root.settings.client
}

/// The length of the head, if its end is there. A first line that is no request is refused before that.
fn measure(input: &[u8], listener: &Listener) -> Result<Option<usize>, u16> {
    // As in nginx, a line that does not fit in what is left of a buffer moves to a large one.
    let mut buffer_end = listener.default_server().root.settings.client.first_buffer;
    let mut large_buffers = 0;
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', input).chain([input.len()]) {
        while end >= buffer_end {
            let (count, size) = settings_after(&input[..start], listener).head_buffers;
            if buffer_end - start >= size || large_buffers >= count {
                return Err(if start == 0 { 414 } else { status::HEAD_TOO_LARGE });
            }
            large_buffers += 1;
            buffer_end = start.saturating_add(size);
        }
        match &input[start..end] {
            b"" | b"\r" if end < input.len() => return Ok(Some(end + 1)),
            _ => start = end + 1,
        }
    }
    match input.contains(&b'\n') {
        true => split_line(input).map(|_| None),
        false => matches!(Class::Method.span(input).1, [] | [b' ', ..]).then_some(None).ok_or(BAD),
    }
}

/// The first line of a head, and those after it.
struct Line<'a> {
    target: &'a [u8],
    /// Whether the version is above 1.0.
    is_http11: bool,
    rest: &'a [u8],
}

/// The word after one or more spaces, and the rest.
fn next_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    Some(Class::Visible.span(skip_spaces(text.strip_prefix(b" ")?)))
}

fn split_line(head: &[u8]) -> Result<Line<'_>, u16> {
    let (method, rest) = Class::Method.span(head);
    let (target, rest) = next_word(rest).filter(|_| !method.is_empty()).ok_or(BAD)?;
    let (version, rest) = next_word(rest).ok_or(BAD)?;
    let is_http11 = match version.strip_prefix(b"HTTP/").ok_or(BAD)? {
        [b'1', b'.', minor @ ..] => values::digits(minor).filter(|minor| *minor < 1000).ok_or(BAD)? > 0,
        [b'2'..=b'9', ..] | [b'1', b'0'..=b'9', ..] => return Err(505),
        _ => return Err(BAD),
    };
    Ok(Line { target, is_http11, rest: after_line_end(skip_spaces(rest)).ok_or(BAD)? })
}

impl Parsed {
    fn read(&mut self, listener: &Listener) -> Result<(), u16> {
        self.read_lines(listener)?;
        self.head.is_whole = true;
        self.interpret()
    }

    fn read_lines(&mut self, listener: &Listener) -> Result<(), u16> {
        let settings = &listener.default_server().root.settings.client;
        let raw = &self.head.raw;
        self.method = match Class::Method.span(raw).0 {
            b"GET" => "GET".into(),
            other => raw.slice_ref(other),
        };
        let Line { target, is_http11, rest } = split_line(raw)?;
        let (authority, target) = split_authority(target).ok_or(BAD)?;
        self.head.is_http11 = is_http11;
        let start = target.as_ptr().addr() - raw.as_ptr().addr();
        self.head.target = start..start + target.len();
        let path_len = self.head.path().len();
        let (path, query) = target.split_at(path_len);
        let query = query.strip_prefix(b"?").map(|query| uri::split(query, b'#').0);
        self.path = match path {
            b"" => "/".into(),
            _ => uri::normalize(raw.slice_ref(path), settings.merges_slashes).ok_or(BAD)?,
        };
        self.head.has_sound_target = true;
        self.query = raw.slice_ref(query.unwrap_or_default());
        if let Some(authority) = authority {
            self.host = host_name(&raw.slice_ref(authority)).ok_or(BAD)?;
        }
        self.head.reaches_headers = true;
        let parsed = Headers::parse(raw, rest);
        let is_sound = parsed.is_ok();
        self.headers = parsed.unwrap_or_else(|earlier| earlier);
        self.drop_odd_headers(listener);
        if let Some(given) = self.headers.get("Host").filter(|_| self.host.is_empty()) {
            self.host = host_name(given).ok_or(BAD)?;
        }
        if is_sound && self.headers.0.len() <= MAX_HEADERS { Ok(()) } else { Err(BAD) }
    }

    fn drop_odd_headers(&mut self, listener: &Listener) {
        if self.headers.iter().all(|(name, _)| Class::PlainName.covers(name)) {
            return;
        }
        let first_len = memchr::memchr(b'\n', &self.head.raw).map_or(0, |end| end + 1);
        let [first, named] =
            [&self.head.raw[..first_len], &self.head.raw].map(|earlier| settings_after(earlier, listener));
        let mut settings = first;
        self.headers.0.retain(|(name, _)| {
            if name.eq_ignore_ascii_case(b"Host") {
                settings = named;
            }
            settings.keeps_odd_headers
                || name
                    .iter()
                    .all(|byte| Class::PlainName.has(*byte) || *byte == b'_' && settings.keeps_underscores)
        });
    }

    fn interpret(&mut self) -> Result<(), u16> {
        let (headers, is_http11) = (&self.headers, self.head.is_http11);
        if is_http11 && headers.get("Host").is_none() {
            return Err(BAD);
        }
        let mut has_seen = [false; SINGLE_HEADERS.len()];
        for (name, _) in headers.iter() {
            let single =
                SINGLE_HEADERS.iter().position(|single| name.eq_ignore_ascii_case(single.as_bytes()));
            if single.is_some_and(|index| std::mem::replace(&mut has_seen[index], true)) {
                return Err(BAD);
            }
        }
        self.framing = match (headers.get("Content-Length"), headers.get("Transfer-Encoding")) {
            (None, None) => Framing::DONE,
            (Some(length), None) => Framing::Length(content_length(length).ok_or(BAD)?),
            (_, Some(coding)) if is_http11 && !coding.eq_ignore_ascii_case(b"chunked") => return Err(501),
            (None, Some(_)) if is_http11 => Framing::CHUNKED,
            _ => return Err(BAD),
        };
        self.head.is_chunked = self.framing == Framing::CHUNKED;
        if self.method == "TRACE" || self.method == "CONNECT" { Err(405) } else { Ok(()) }
    }
}

/// A target is a path, or a whole URL.
fn split_authority(target: &[u8]) -> Option<(Option<&[u8]>, &[u8])> {
    if target.starts_with(b"/") {
        return Some((None, target));
    }
    let (scheme, rest) = uri::split(target, b':');
    let rest = rest?.strip_prefix(b"//").filter(|_| scheme.first().is_some_and(u8::is_ascii_alphabetic))?;
    let (authority, path) = rest.split_at(memchr::memchr2(b'/', b'?', rest).unwrap_or(rest.len()));
    let (host, port) = uri::split(authority, b':');
    let is_plain = host.iter().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(byte))
        && port.unwrap_or_default().iter().all(u8::is_ascii_digit);
    (is_plain || authority.starts_with(b"[")).then_some(())?;
    Some((Some(authority), path))
}

pub fn content_length(text: &[u8]) -> Option<u64> {
    values::digits(text)
}

/// In lower case, and without a port or a last dot. None if it is empty, or has an empty label, a slash or a space.
pub fn host_name(host: &Bytes) -> Option<Bytes> {
    let (mut len, mut is_plain) = (host.len(), true);
    for (index, &byte) in host.iter().enumerate().filter(|(_, byte)| !Class::PlainHost.has(**byte)) {
        match byte {
            b'.' if host.get(index + 1) == Some(&b'.') => return None,
            b'.' => {}
            b':' if host[0] != b'[' => len = len.min(index),
            b']' if host[0] == b'[' => len = len.min(index + 1),
            ..=b' ' | b'/' | 0x7f => return None,
            _ => is_plain = false,
        }
    }
    let name =
        Some(host[..len].strip_suffix(b".").unwrap_or(&host[..len])).filter(|name| !name.is_empty())?;
    Some(if is_plain { host.slice_ref(name) } else { name.to_ascii_lowercase().into() })
}
