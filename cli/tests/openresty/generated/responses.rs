//! Reading a response, less what docs/openresty.md lists as differences.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;
use std::time::Duration;

use flate2::read::GzDecoder;
use regex::Regex;

pub const STILL_WAITING: &str = "no response yet";

pub fn read_head(input: &mut impl BufRead) -> io::Result<Vec<String>> {
    let mut lines = Vec::new();
    loop {
        match read_line(input)? {
            line if line.is_empty() => return Ok(lines),
            line => lines.push(line),
        }
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    let line = line.strip_suffix(b"\r\n").ok_or(ErrorKind::UnexpectedEof)?;
    Ok(line.iter().map(|&byte| char::from(byte)).collect())
}

pub fn header<'a>(head: &'a [String], name: &str) -> Option<&'a str> {
    head.iter()
        .filter_map(|line| line.split_once(": "))
        .find(|(own, _)| own.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

pub fn read_body(input: &mut impl BufRead, head: &[String], body: &mut Vec<u8>) -> io::Result<()> {
    let mut read = |input: &mut dyn Read, len: u64| match input.take(len).read_to_end(body)? as u64 == len {
        true => io::Result::Ok(()),
        false => Err(ErrorKind::UnexpectedEof.into()),
    };
    if header(head, "Transfer-Encoding") == Some("chunked") {
        loop {
            let len = u64::from_str_radix(&read_line(input)?, 16).map_err(io::Error::other)?;
            read(input, len)?;
            read_line(input)?;
            if len == 0 {
                return Ok(());
            }
        }
    }
    match header(head, "Content-Length").and_then(|text| text.parse().ok()) {
        Some(len) => read(input, len),
        // A reset ends such a body as well as a close does.
        None => input
            .read_to_end(body)
            .map(drop)
            .or_else(|error| if error.kind() == ErrorKind::ConnectionReset { Ok(()) } else { Err(error) }),
    }
}

/// Sends a request, and describes its response.
pub fn exchange(mut stream: &TcpStream, request: &[u8]) -> String {
    static FOOTER: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?i)<hr><center>[^<]*</center>").unwrap());
    stream.set_read_timeout(Some(Duration::from_secs(3))).unwrap();
    // A server may answer and close before it has read all.
    let _ = stream.write_all(request);
    let mut input = BufReader::new(stream);
    let head = match read_head(&mut input) {
        Ok(head) => head,
        Err(error) if error.kind() == ErrorKind::WouldBlock => return STILL_WAITING.into(),
        Err(_) => return "no response".into(),
    };
    let is_bodiless = request.starts_with(b"HEAD") || matches!(&head[0][9..12], "204" | "304");
    let mut body = Vec::new();
    let is_whole = match if is_bodiless { Ok(()) } else { read_body(&mut input, &head, &mut body) } {
        Err(error) if error.kind() == ErrorKind::WouldBlock => return STILL_WAITING.into(),
        read => read.is_ok(),
    };
    if header(&head, "Content-Encoding") == Some("gzip") {
        let compressed = std::mem::take(&mut body);
        // What is cut short is told as that.
        let _ = GzDecoder::new(&compressed[..]).read_to_end(&mut body);
        body.truncate(if is_whole { usize::MAX } else { 0 });
    }
    let body = String::from_utf8_lossy(&body);
    let may_be_page = FOOTER.is_match(&body) || is_bodiless && &head[0][9..12] >= "300";
    let date = header(&head, "Date").and_then(|date| httpdate::parse_http_date(date).ok());
    let mut lines = Vec::new();
    for (name, value) in head[1..].iter().map(|line| line.split_once(':').unwrap_or((line, ""))) {
        let time = httpdate::parse_http_date(value.trim()).ok().zip(date);
        match name {
            "Server" if value.starts_with(" nginx") || value == " moonphase" => {
                lines.push((name, "own".into()))
            }
            "Content-Length" if may_be_page => lines.push((name, "of the page".into())),
            "Date" | "Expires"
                if let Some((time, now)) = time
                    && now.duration_since(time).unwrap_or_else(|ahead| ahead.duration()).as_secs()
                        < 1 << 23 =>
            {
                lines.push((
                    name,
                    format!("{:?}", time.duration_since(now).map_err(|behind| behind.duration())),
                ));
            }
            _ => lines.push((name, value.to_string())),
        }
    }
    lines.sort_by_key(|(name, _)| name.to_ascii_lowercase());
    let lines = String::from_iter(lines.iter().map(|(name, value)| format!("{name}:{value}\n")));
    let described = format!(
        "{}\n{lines}\n{}{}",
        head[0],
        FOOTER.replace_all(&body, ""),
        if is_whole { "" } else { "<cut>" }
    );
    without_boundary(&described)
}

pub fn without_boundary(text: &str) -> String {
    static BOUNDARY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{20}").unwrap());
    BOUNDARY.replace_all(text, "boundary").into()
}
