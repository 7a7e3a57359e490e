//! The arguments of directives.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use bytes::Bytes;

use super::syntax::{Directive, Parsed};
use crate::foreign::regex::{CASELESS, Regex};

impl Directive {
    pub fn error(&self, problem: impl Display) -> String {
        self.place.error(problem)
    }

    pub fn invalid(&self, value: &[u8]) -> String {
        self.error(format!(
            "invalid value \"{}\" in \"{}\" directive",
            String::from_utf8_lossy(value),
            self.name
        ))
    }

    pub fn miscounted(&self) -> String {
        self.error(format!("invalid number of arguments in \"{}\" directive", self.name))
    }

    pub fn unsupported(&self) -> String {
        self.error(format!("directive \"{}\" is unknown, out of place or not supported", self.name))
    }

    pub fn exactly<const N: usize>(&self) -> Parsed<&[Bytes; N]> {
        self.args.as_slice().try_into().map_err(|_| self.miscounted())
    }

    pub fn one(&self) -> Parsed<&Bytes> {
        self.exactly().map(|[only]| only)
    }

    pub fn first(&self) -> Parsed<&Bytes> {
        self.args.first().ok_or_else(|| self.miscounted())
    }

    pub fn children(&self) -> Parsed<&[Directive]> {
        self.block
            .as_deref()
            .ok_or_else(|| self.error(format!("directive \"{}\" has no opening \"{{\"", self.name)))
    }

    pub fn flag(&self) -> Parsed<bool> {
        match &*self.one()?.to_ascii_lowercase() {
            b"on" => Ok(true),
            b"off" => Ok(false),
            other => Err(self.invalid(other)),
        }
    }

    pub fn parse<T: FromStr>(&self, value: &[u8]) -> Parsed<T> {
        parse(value).ok_or_else(|| self.invalid(value))
    }

    pub fn number(&self) -> Parsed<usize> {
        self.parse(self.one()?)
    }

    /// `512`, `8k`, `10m` or `1g`.
    pub fn size(&self, value: &[u8]) -> Parsed<usize> {
        let (count, unit) = leading_number(value).ok_or_else(|| self.invalid(value))?;
        let shift = [&b""[..], b"k", b"m", b"g"].iter().position(|known| known.eq_ignore_ascii_case(unit));
        shift
            .and_then(|shift| (count as usize).checked_mul(1 << (10 * shift)))
            .ok_or_else(|| self.invalid(value))
    }

    /// The first argument: `30`, `500ms` or `1h30m`.
    pub fn duration(&self) -> Parsed<Duration> {
        const UNITS: [(&str, u64); 7] = [
            ("ms", 1),
            ("s", 1000),
            ("m", 60_000),
            ("h", 3_600_000),
            ("d", 86_400_000),
            ("w", 604_800_000),
            ("", 1000),
        ];
        let value = self.first()?;
        let (mut rest, mut millis) = (&value[..], 0u64);
        while !rest.is_empty() {
            let (count, after) = leading_number(rest).ok_or_else(|| self.invalid(value))?;
            let (unit, scale) =
                UNITS.into_iter().find(|(unit, _)| after.starts_with(unit.as_bytes())).unwrap_or_default();
            (rest, millis) =
                (after[unit.len()..].trim_ascii_start(), millis.saturating_add(count.saturating_mul(scale)));
        }
        Ok(Duration::from_millis(millis.min(1 << 42)))
    }

    pub fn regex(&self, pattern: &[u8], ignores_case: bool) -> Parsed<Regex> {
        Regex::new(pattern, if ignores_case { CASELESS } else { 0 }).map_err(|problem| self.error(problem))
    }
}

pub fn parse<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn leading_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((parse(digits)?, rest))
}
