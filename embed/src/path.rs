//! The paths of [`ObjectLike::get_path`](crate::ObjectLike::get_path).

use crate::{Either, Error, Result};

type Key = Either<i64, String>;

pub(crate) struct Step {
    pub key: Key,
    /// A `?` stands before it.
    pub is_optional: bool,
}

pub(crate) fn parse(path: &str) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    let mut rest = path.trim();
    while !rest.is_empty() {
        let malformed = || Error::misuse(format_args!("the path '{path}' is malformed at '{rest}'"));
        let (step, after) = step(rest, steps.is_empty()).ok_or_else(malformed)?;
        steps.push(step);
        rest = after.trim_start();
    }
    Ok(steps)
}

/// Each of these functions gives what `text` starts with, and the rest.
fn step(text: &str, is_first: bool) -> Option<(Step, &str)> {
    let is_optional = text.starts_with('?');
    let text = text[usize::from(is_optional)..].trim_start();
    let (key, rest) = match text.split_at_checked(1) {
        Some(("[", inside)) => index(inside.trim_start())?,
        Some((".", after)) => name(after.trim_start())?,
        _ => name(text).filter(|_| is_first)?,
    };
    Some((Step { key, is_optional }, rest))
}

fn name(text: &str) -> Option<(Key, &str)> {
    let ends_name = |next: char| next.is_whitespace() || ".[]?".contains(next);
    let (name, rest) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (Either::Right(name.into()), rest))
}

fn index(text: &str) -> Option<(Key, &str)> {
    if let Some(quote @ ('"' | '\'')) = text.chars().next() {
        let (key, rest) = quoted(&text[1..], quote)?;
        return Some((Either::Right(key), rest.trim_start().strip_prefix(']')?));
    }
    let (numeral, rest) = text.split_once(']')?;
    Some((Either::Left(numeral.trim_end().parse().ok()?), rest))
}

/// A backslash has the next character stand for itself.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let mut key = String::new();
    let mut rest = text.chars();
    loop {
        match rest.next()? {
            '\\' => key.push(rest.next()?),
            last if last == quote => return Some((key, rest.as_str())),
            other => key.push(other),
        }
    }
}
