//! The variables that need no declaration.

use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::time::Duration;

use bytes::Bytes;

use crate::config::path_of;
use crate::http::proxy::{self, Attempt};
use crate::http::scan::skip_spaces;
use crate::http::statistics::Count;
use crate::http::{Headers, Request};
use crate::net::Wire;
use crate::time::{self, Zone};
use crate::uri;
use crate::worker::worker;

type Getter = fn(&Request) -> Option<Bytes>;

pub enum Source<'a> {
    /// Looked up at each use.
    Live(Getter),
    /// Once a directive names it, a request keeps its first value.
    Kept(Getter),
    /// A family, the member's name, and whether its value is kept.
    Family(fn(&Request, &[u8]) -> Option<Bytes>, &'a [u8], bool),
    Tls(fn(&Wire) -> Option<Bytes>),
    Unsupported,
}

use Source::*;

pub fn find(name: &[u8]) -> Option<Source<'_>> {
    (of_request(name).or_else(|| of_connection(name)).or_else(|| of_response(name)))
        .or_else(|| of_family(name))
        .or_else(|| of_upstream(name))
        .or_else(|| of_server(name))
        .or_else(|| crate::net::tls::variable(name).map(Tls))
        .or_else(|| of_absent_feature(name))
}

fn text(value: impl ToString) -> Option<Bytes> {
    Some(value.to_string().into())
}

fn word_if(holds: bool, word: &'static str) -> Option<Bytes> {
    Some(if holds { word } else { "" }.into())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time::to_seconds(time))
}

fn of_request(name: &[u8]) -> Option<Source<'static>> {
    Some(match name {
        b"uri" | b"document_uri" | b"fastcgi_script_name" => {
            Live(|it| Some(it.path.borrow().clone()).filter(|path| !path.is_empty() || it.head.has_path()))
        }
        b"request_uri" => Live(|it| it.head.has_sound_target.then(|| it.head.target())),
        b"args" | b"query_string" => Live(Request::given_query),
        b"is_args" => Live(|it| word_if(!it.query.borrow().is_empty(), "?")),
        b"request" => Live(|it| Some(it.head.raw.slice_ref(it.head.line()))),
        b"request_method" => Live(|it| it.head.version().map(|_| it.main_method())),
        b"server_protocol" => Live(|it| it.head.protocol()),
        b"host" => Live(|it| {
            Some(it.host.borrow().clone())
                .filter(|host| !host.is_empty())
                .or(Some(it.server.get().name.clone()))
        }),
        b"server_name" => Live(|it| Some(it.server.get().name.clone())),
        b"remote_user" => Kept(user),
        b"content_type" => Kept(|it| it.headers.borrow().get("Content-Type").cloned()),
        b"content_length" => {
            Kept(|it| it.headers.borrow().get("Content-Length").cloned().or_else(|| text(it.body_length()?)))
        }
        b"request_body" => Kept(|it| it.body_data().filter(|_| it.body_length().is_some())),
        b"request_body_file" => {
            Kept(|it| Some(Bytes::copy_from_slice(it.body_file()?.path.as_os_str().as_bytes())))
        }
        b"request_length" => Live(|it| text(it.head.raw.len() as u64 + it.body_read.get().1)),
        b"request_time" => Live(|it| text(seconds(worker().now().saturating_sub(it.start)))),
        b"request_id" => Kept(|_| {
            let random: [u8; 16] = ring::rand::generate(&ring::rand::SystemRandom::new()).ok()?.expose();
            Some(random.into_iter().flat_map(crate::ngx::hex_digits).collect())
        }),
        b"document_root" => Live(|it| Some(it.root().into())),
        b"realpath_root" => {
            Live(|it| Some(path_of(&it.root()).canonicalize().ok()?.into_os_string().into_vec().into()))
        }
        b"request_filename" => Live(|it| it.file().map(Bytes::from)),
        b"msie" => Live(|it| {
            word_if(it.headers.borrow().agent_says("MSIE ") && !it.headers.borrow().agent_says("Opera"), "1")
        }),
        _ => return None,
    })
}

fn user(request: &Request) -> Option<Bytes> {
    let headers = request.headers.borrow();
    let (scheme, encoded) = headers.get("Authorization")?.split_at_checked(6)?;
    let credentials = crate::ngx::decode_base64(encoded.trim_ascii())?;
    let (user, password) = uri::split(&credentials, b':');
    let is_valid = scheme.eq_ignore_ascii_case(b"Basic ") && !user.is_empty() && password.is_some();
    is_valid.then(|| Bytes::copy_from_slice(user))
}

fn address(end: Option<SocketAddr>) -> Option<Bytes> {
    end.map_or(text("unix:"), |end| text(end.ip()))
}

fn port(end: Option<SocketAddr>) -> Option<Bytes> {
    end.map(|end| end.port()).filter(|port| *port != 0).map_or(text(""), text)
}

fn of_connection(name: &[u8]) -> Option<Source<'static>> {
    Some(match name {
        b"scheme" => Live(|it| Some(if it.connection.is_tls() { "https" } else { "http" }.into())),
        b"https" => Live(|it| word_if(it.connection.is_tls(), "on")),
        b"server_addr" => Live(|it| {
            it.connection.addresses.map_or(text(&it.connection.listener.address), |(own, _)| text(own.ip()))
        }),
        b"server_port" => Live(|it| port(it.connection.addresses.map(|(own, _)| own))),
        b"remote_addr" => Kept(|it| address(it.client())),
        b"remote_port" => Kept(|it| port(it.client())),
        b"realip_remote_addr" => Live(|it| address(it.connection.addresses.map(|(_, peer)| peer))),
        b"realip_remote_port" => Live(|it| port(it.connection.addresses.map(|(_, peer)| peer))),
        b"binary_remote_addr" => Kept(|it| match it.client().map(|client| client.ip()) {
            Some(IpAddr::V4(address)) => Some(address.octets().to_vec().into()),
            Some(IpAddr::V6(address)) => Some(address.octets().to_vec().into()),
            None => text("unix:"),
        }),
        b"connection" => Live(|it| text(it.connection.number)),
        b"connection_requests" => Live(|it| text(it.connection.requests.get())),
        b"connection_time" => Live(|it| text(seconds(worker().now().saturating_sub(it.connection.start)))),
        b"pipe" => Live(|it| text(if it.connection.is_pipelined.get() { "p" } else { "." })),
        _ => return None,
    })
}

fn of_response(name: &[u8]) -> Option<Source<'static>> {
    Some(match name {
        b"status" => Live(|it| text(format_args!("{:03}", it.response.borrow().shown_status()))),
        b"body_bytes_sent" => Kept(|it| text(it.body_sent())),
        b"bytes_sent" => Kept(|it| text(it.body_sent() + it.transfer.borrow().head_sent)),
        b"request_completion" => Kept(|it| word_if(it.is_complete(), "OK")),
        b"gzip_ratio" => {
            Kept(|it| text(format_args!("{:.2}", it.transfer.borrow().encoder.as_ref()?.ratio()?)))
        }
        b"sent_http_connection" => Kept(|it| text(it.persistence(it.response.borrow().status))),
        b"sent_http_keep_alive" => Kept(|it| it.announced_timeout().map(Bytes::from)),
        b"sent_http_transfer_encoding" => Kept(|it| it.is_chunking().then(|| "chunked".into())),
        _ => return None,
    })
}

fn of_family(name: &[u8]) -> Option<Source<'_>> {
    let family = |start: &str, get, is_kept| Some(Family(get, name.strip_prefix(start.as_bytes())?, is_kept));
    family("arg_", argument, false)
        .or_else(|| family("http_", |it, name| header(&it.headers.borrow(), name), true))
        .or_else(|| {
            family("cookie_", |it, name| cookie(it.headers.borrow().all("Cookie"), name, usize::MAX), true)
        })
        .or_else(|| family("sent_http_", sent_header, true))
        .or_else(|| {
            family(
                "upstream_http_",
                |it, name| first_header(&it.proxied.get()?.borrow().headers, name),
                false,
            )
        })
        .or_else(|| {
            family(
                "upstream_cookie_",
                |it, name| cookie(it.proxied.get()?.borrow().headers.all("Set-Cookie"), name, 1),
                false,
            )
        })
        .or_else(|| family("sent_trailer_", |_, _| None, false))
        .or_else(|| family("upstream_trailer_", |_, _| None, false))
}

/// nginx defines these members of families one by one, so they cannot be set.
pub fn is_fixed_header(name: &[u8]) -> bool {
    matches!(
        name.strip_prefix(b"http_"),
        Some(b"host" | b"user_agent" | b"referer" | b"via" | b"x_forwarded_for" | b"cookie")
    ) || matches!(
        name.strip_prefix(b"sent_http_"),
        Some(
            b"content_type" | b"content_length" | b"location" | b"last_modified" | b"cache_control" | b"link"
        )
    )
}

fn argument(request: &Request, key: &[u8]) -> Option<Bytes> {
    let query = request.query.borrow();
    let found =
        uri::arguments(&query).find_map(|(own, value)| value.filter(|_| own.eq_ignore_ascii_case(key)));
    found.map(|value| query.slice_ref(value))
}

/// The headers that a variable's name stands for.
fn named<'a>(headers: &'a Headers, name: &[u8]) -> impl Iterator<Item = &'a Bytes> {
    let spelled = |byte: &u8| if *byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    let is_named =
        move |own: &Bytes| own.len() == name.len() && own.iter().map(spelled).eq(name.iter().copied());
    headers.iter().filter(move |(own, _)| is_named(own)).map(|(_, value)| value)
}

fn first_header(headers: &Headers, name: &[u8]) -> Option<Bytes> {
    named(headers, name).next().cloned()
}

/// Of most headers only the first counts.
fn header(headers: &Headers, name: &[u8]) -> Option<Bytes> {
    let separator: &[u8] = match name {
        b"cookie" => b"; ",
        b"x_forwarded_for" => b", ",
        _ => return first_header(headers, name),
    };
    joined(headers, name, separator)
}

fn joined(headers: &Headers, name: &[u8], separator: &[u8]) -> Option<Bytes> {
    named(headers, name).cloned().reduce(|all, next| stdlib::bytes![all, separator, next].into())
}

fn sent_header(request: &Request, name: &[u8]) -> Option<Bytes> {
    let response = request.response.borrow();
    match name {
        b"content_type" => response.content_type.clone(),
        b"location" if response.own_location.is_some() => response.own_location.clone(),
        b"cache_control" | b"link" => joined(&response.headers, name, b", "),
        b"content_length" if !response.lists_length => response.unlisted(b"Content-Length"),
        b"last_modified" if !response.lists_modified => response.unlisted(b"Last-Modified"),
        _ => first_header(&response.headers, name),
    }
}

/// Looks at the first `pairs` of each line. A pair may start after a comma too, but only a semicolon ends it.
fn cookie<'a>(mut lines: impl Iterator<Item = &'a Bytes>, name: &[u8], pairs: usize) -> Option<Bytes> {
    lines.find_map(|line| {
        let starts = std::iter::once(0).chain(memchr::memchr2_iter(b';', b',', line).map(|mark| mark + 1));
        starts.take(pairs).find_map(|start| {
            let (own, rest) = skip_spaces(&line[start..]).split_at_checked(name.len())?;
            let value = skip_spaces(rest).strip_prefix(b"=").filter(|_| own.eq_ignore_ascii_case(name))?;
            Some(line.slice_ref(uri::split(skip_spaces(value), b';').0))
        })
    })
}

fn of_upstream(name: &[u8]) -> Option<Source<'static>> {
    fn each(request: &Request, fact: fn(&Attempt) -> Option<String>) -> Option<Bytes> {
        request.proxied.get()?.borrow().list(fact)
    }
    Some(match name {
        b"upstream_addr" => Live(|it| each(it, |attempt| Some(attempt.address.clone()))),
        b"upstream_status" => Live(|it| each(it, |attempt| attempt.status.map(|status| status.to_string()))),
        b"upstream_connect_time" => Live(|it| each(it, |attempt| attempt.connect_time.map(seconds))),
        b"upstream_header_time" => Live(|it| each(it, |attempt| attempt.header_time.map(seconds))),
        b"upstream_response_time" => Live(|it| each(it, |attempt| attempt.response_time.map(seconds))),
        b"upstream_response_length" => Live(|it| each(it, |attempt| Some(attempt.body_size.to_string()))),
        b"upstream_bytes_received" => Live(|it| each(it, |attempt| Some(attempt.received.to_string()))),
        b"upstream_bytes_sent" => Live(|it| each(it, |attempt| Some(attempt.sent.to_string()))),
        b"proxy_host" => Live(|it| proxy::url(it).map(|url| url.host)),
        b"proxy_port" => Live(|it| match proxy::url(it)?.peer {
            crate::net::Peer::Host(_, port) => text(port),
            crate::net::Peer::Unix(_) => text(""),
        }),
        b"proxy_add_x_forwarded_for" => Kept(|it| {
            let chain = [header(&it.headers.borrow(), b"x_forwarded_for"), address(it.client())];
            Some(Vec::from_iter(chain.into_iter().flatten()).join(&b", "[..]).into())
        }),
        _ => return None,
    })
}

fn of_server(name: &[u8]) -> Option<Source<'static>> {
    fn now(zone: Zone, pattern: &str) -> String {
        time::format(worker().now().as_secs(), zone, pattern)
    }
    Some(match name {
        b"msec" => Live(|_| text(seconds(worker().now()))),
        b"time_local" => Live(|_| text(now(Zone::Local, "%d/%b/%Y:%T %z"))),
        b"time_iso8601" => Live(|_| {
            let mut stamp = now(Zone::Local, "%FT%T%z");
            stamp.insert(stamp.len().checked_sub(2)?, ':');
            text(stamp)
        }),
        b"date_local" => Live(|_| text(now(Zone::Local, "%A, %d-%b-%Y %T %Z"))),
        b"date_gmt" => Live(|_| text(now(Zone::Universal, "%A, %d-%b-%Y %T GMT"))),
        b"pid" => Live(|_| text(std::process::id())),
        b"hostname" => Live(|_| Some(crate::foreign::process::host_name().into())),
        b"nginx_version" => Live(|_| text(crate::ngx::NGINX_VERSION)),
        b"connections_active" => Live(|_| text(Count::Active.get())),
        b"connections_reading" => Live(|_| text(Count::Reading.get())),
        b"connections_writing" => Live(|_| text(Count::Writing.get())),
        b"connections_waiting" => Live(|_| text(Count::Waiting.get())),
        _ => return None,
    })
}

/// Those of a feature that cannot be turned on have the value that nginx gives them while it is off.
fn of_absent_feature(name: &[u8]) -> Option<Source<'static>> {
    Some(match name {
        b"limit_rate" => Live(|_| text(0)),
        b"ancient_browser" => Live(|_| text(1)),
        b"http2" | b"invalid_referer" | b"modern_browser" | b"fastcgi_path_info" | b"uid_reset" => {
            Live(|_| text(""))
        }
        b"limit_conn_status"
        | b"limit_req_status"
        | b"secure_link"
        | b"secure_link_expires"
        | b"slice_range"
        | b"proxy_protocol_addr"
        | b"proxy_protocol_port"
        | b"proxy_protocol_server_addr"
        | b"proxy_protocol_server_port"
        | b"uid_got"
        | b"uid_set"
        | b"upstream_cache_status"
        | b"upstream_cache_etag"
        | b"upstream_cache_last_modified" => Live(|_| None),
        b"ssl_session_id"
        | b"ssl_ciphers"
        | b"ssl_curves"
        | b"tcpinfo_rtt"
        | b"tcpinfo_rttvar"
        | b"tcpinfo_snd_cwnd"
        | b"tcpinfo_rcv_space"
        | b"echo_request_body"
        | b"echo_request_method"
        | b"echo_request_uri"
        | b"echo_client_request_method"
        | b"echo_client_request_headers"
        | b"echo_cacheable_request_uri"
        | b"echo_response_status"
        | b"echo_timer_elapsed"
        | b"echo_incr"
        | b"echo_it" => Unsupported,
        _ => return None,
    })
}
