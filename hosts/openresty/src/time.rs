//! Times as text.

use std::time::{Duration, SystemTime};

use stdlib::sys::time::Date;

/// The last second that an HTTP date can name.
const LAST_SECOND: u64 = 253_402_300_799;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Local,
    Universal,
}

/// What `strftime` makes of `pattern`.
pub fn format(seconds: u64, zone: Zone, pattern: &str) -> String {
    let date =
        if zone == Zone::Local { Date::local(seconds as i64) } else { Date::universal(seconds as i64) };
    let (mut room, mut pieces) = ([0; Date::MAX_CONVERSION], pattern.split('%'));
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (conversion, rest) in pieces.map(|piece| piece.split_at(1)) {
        let converted =
            date.map_or(&[][..], |date| date.format(&[b'%', conversion.as_bytes()[0]], &mut room));
        text += &String::from_utf8_lossy(converted);
        text += rest;
    }
    text
}

/// `2010-11-18 11:27:35`.
pub fn calendar(seconds: u64, zone: Zone) -> String {
    format(seconds, zone, "%F %T")
}

/// `Thu, 18 Nov 2010 11:27:35 GMT`.
pub fn http(seconds: u64) -> String {
    httpdate::fmt_http_date(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(LAST_SECOND)))
}

/// `Thu, 18-Nov-10 11:27:35 GMT`. Years after 2037 have four digits.
pub fn cookie(seconds: u64) -> String {
    let date = http(seconds);
    let year = if &date[12..16] > "2037" { &date[12..] } else { &date[14..] };
    format!("{}-{}-{year}", &date[..7], &date[8..11])
}

pub fn parse_http(text: &[u8]) -> Option<u64> {
    let time = httpdate::parse_http_date(str::from_utf8(text).ok()?).ok()?;
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs())
}

/// The nearest millisecond. None if it is negative, or no number.
pub fn from_seconds(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0).then(|| Duration::from_millis(((seconds * 1000.0).round() as u64).min(1 << 42)))
}

pub fn to_seconds(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1000.0
}
