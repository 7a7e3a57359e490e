//! The head of a request, and the reasons to refuse one.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytes::{Bytes, BytesMut};

use super::Headers;
use super::body::Framing;
use crate::config::{Settings, values};
use crate::uri;

const MAX_HEADERS: usize = 1000;

/// What handlers cannot change.
#[derive(Clone, Default)]
pub struct Head {
    /// All of it as it came, with its empty line.
    pub raw: Bytes,
    /// The path and the query.
    target: Range<usize>,
    pub is_http11: bool,
}

impl Head {
    pub fn line(&self) -> &[u8] {
        uri::split(&self.raw, b'\n').0.trim_ascii_end()
    }

    pub fn target(&self) -> Bytes {
        if self.target.is_empty() { "/".into() } else { self.raw.slice(self.target.clone()) }
    }
}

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
}

/// Takes a head from `input` if all of it is there. The error is the status to answer with.
pub fn parse(input: &mut BytesMut, settings: &Settings) -> Result<Option<Parsed>, u16> {
    let blank = input.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
    bytes::Buf::advance(input, blank);
    if input.is_empty() {
        return Ok(None);
    }
    let mut room = [const { MaybeUninit::uninit() }; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut []);
    let mut parser = httparse::ParserConfig::default();
    parser.allow_multiple_spaces_in_request_line_delimiters(true);
    let len = match parser.parse_request_with_uninit_headers(&mut request, input, &mut room) {
        Ok(_) if !request.method.unwrap_or_default().bytes().all(is_in_method) => return Err(400),
        Ok(httparse::Status::Complete(len)) => len,
        Ok(httparse::Status::Partial) => return check_size(input, settings).map(|()| None),
        Err(httparse::Error::Version)
            if memchr::memmem::find(uri::split(input, b'\n').0, b" HTTP/").is_some() =>
        {
            return Err(505);
        }
        Err(_) => return Err(400),
    };
    check_size(&input[..len], settings)?;

    let raw = Bytes::copy_from_slice(&input[..len]);
    let range = |part: &[u8]| {
        let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - input.as_ptr().addr() };
        start..start + part.len()
    };
    let is_in_name =
        |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_' && settings.keeps_underscores;
    let kept = request.headers.iter().filter(|header| header.name.bytes().all(is_in_name));
    let headers =
        kept.map(|header| (raw.slice(range(header.name.as_bytes())), raw.slice(range(header.value))));
    let headers = Headers(headers.collect());
    let (authority, target) = split_authority(request.path.unwrap_or_default().as_bytes()).ok_or(400u16)?;
    let method = raw.slice(range(request.method.unwrap_or_default().as_bytes()));
    let authority = authority.map(|authority| raw.slice(range(authority)));
    let head = Head { target: range(target), is_http11: request.version == Some(1), raw };
    bytes::Buf::advance(input, len);
    interpret(head, method, authority, headers).map(Some)
}

fn is_in_method(byte: u8) -> bool {
    matches!(byte, b'A'..=b'Z' | b'_' | b'-')
}

fn check_size(head: &[u8], settings: &Settings) -> Result<(), u16> {
    let (count, size) = settings.head_buffers;
    if head.len() <= size {
        return Ok(());
    }
    match head.split_inclusive(|&byte| byte == b'\n').position(|line| line.len() > size) {
        Some(0) => Err(414),
        None if head.len() <= count.saturating_mul(size) => Ok(()),
        _ => Err(400),
    }
}

/// A target is a path, or a whole URL.
fn split_authority(target: &[u8]) -> Option<(Option<&[u8]>, &[u8])> {
    if target.starts_with(b"/") {
        return Some((None, target));
    }
    let rest = uri::split(target, b':').1?.strip_prefix(b"//")?;
    let (authority, path) = rest.split_at(memchr::memchr2(b'/', b'?', rest).unwrap_or(rest.len()));
    Some((Some(authority), path))
}

fn interpret(head: Head, method: Bytes, authority: Option<Bytes>, headers: Headers) -> Result<Parsed, u16> {
    const BAD: u16 = 400;
    let single = |name| {
        let mut values = headers.all(name);
        let first = values.next();
        values.next().map_or(Ok(first), |_| Err(BAD))
    };
    let host = match (single("Host")?, head.is_http11) {
        (None, true) => return Err(BAD),
        (given, _) => authority.as_ref().or(given).map(|host| host_name(host).ok_or(BAD)).transpose()?,
    };
    single("Authorization")?;
    let framing = match (single("Content-Length")?, single("Transfer-Encoding")?) {
        (None, None) => Framing::Length(0),
        (Some(length), None) => Framing::Length(content_length(length).ok_or(BAD)?),
        (None, Some(coding)) if head.is_http11 && coding.eq_ignore_ascii_case(b"chunked") => Framing::CHUNKED,
        (None, Some(_)) if head.is_http11 => return Err(501),
        _ => return Err(BAD),
    };
    if method == "TRACE" || method == "CONNECT" {
        return Err(405);
    }
    let target = head.target();
    let (path, query) = uri::split(uri::split(&target, b'#').0, b'?');
    let path =
        if path.is_empty() { "/".into() } else { uri::normalize(target.slice_ref(path)).ok_or(BAD)? };
    let query = target.slice_ref(query.unwrap_or_default());
    Ok(Parsed { head, method, path, query, host: host.unwrap_or_default(), headers, framing })
}

pub fn content_length(text: &[u8]) -> Option<u64> {
    values::parse(text).filter(|&length| text[0] != b'+' && length <= i64::MAX as u64)
}

pub fn host_name(host: &Bytes) -> Option<Bytes> {
    let name = match host.first()? {
        b'[' => &host[..=memchr::memchr(b']', host)?],
        _ => uri::split(host, b':').0,
    };
    let is_valid =
        host.iter().all(|&byte| byte > b' ' && byte != b'/') && !name.windows(2).any(|pair| pair == b"..");
    let name = Some(name.strip_suffix(b".").unwrap_or(name)).filter(|name| is_valid && !name.is_empty())?;
    Some(if name.iter().any(u8::is_ascii_uppercase) {
        name.to_ascii_lowercase().into()
    } else {
        host.slice_ref(name)
    })
}
