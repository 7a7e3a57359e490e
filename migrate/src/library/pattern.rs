//! What the text of a pattern or a replacement says about its matches.

use super::{Call, Verdict, perhaps, surely};

/// If `pattern` can match both some text and none: whether it does so at any position.
fn matches_nothing(pattern: &[u8]) -> Option<bool> {
    let (mut rest, mut is_greedy, mut is_lazy, mut has_condition) = (pattern, false, false, false);
    loop {
        rest = match rest {
            [] => return (is_greedy || (is_lazy && has_condition)).then_some(!has_condition),
            [b'(' | b')', rest @ ..] => rest,
            [b'$'] => {
                has_condition = true;
                &[]
            }
            [b'%', b'f', set @ ..] => {
                has_condition = true;
                after_class(set)?
            }
            _ => {
                let [repeat @ (b'*' | b'?' | b'-'), rest @ ..] = after_class(rest)? else { return None };
                *(if *repeat == b'-' { &mut is_lazy } else { &mut is_greedy }) = true;
                rest
            }
        };
    }
}

fn after_class(pattern: &[u8]) -> Option<&[u8]> {
    let mut rest = match pattern {
        [b'[', b'^', set @ ..] | [b'[', set @ ..] => set,
        [b'%', _, rest @ ..] | [_, rest @ ..] => return Some(rest),
        [] => return None,
    };
    loop {
        rest = rest.get(if rest.first()? == &b'%' { 2 } else { 1 }..)?;
        if let [b']', after @ ..] = rest {
            return Some(after);
        }
    }
}

/// The bytes that follow a `%`, with their offsets.
pub(super) fn escaped(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let at = from + memchr::memchr(b'%', text.get(from..)?)? + 1;
        from = at + 1;
        Some((at, text.get(at).copied().unwrap_or(0)))
    })
}

pub(super) fn gmatch_meets_empty_match(call: &Call) -> Verdict {
    let is_anywhere = matches_nothing(call.argument(1).text()?)?;
    surely(is_anywhere).or(perhaps(true))
}

pub(super) fn gsub_meets_empty_match(call: &Call) -> Verdict {
    let pattern = call.argument(1).text().filter(|pattern| !pattern.starts_with(b"^"))?;
    let is_anywhere = matches_nothing(pattern)?;
    // Captures of an empty match are empty, so such a replacement adds nothing.
    let is_silent = |text: &[u8]| text.chunks(2).all(|pair| matches!(pair, [b'%', b'0'..=b'9']));
    match call.argument(2).text() {
        _ if call.argument(3).whole() == Some(1) => None,
        Some(replacement) if is_silent(replacement) => perhaps(call.uses(2).is_some()),
        replacement => surely(is_anywhere && replacement.is_some()).or(perhaps(true)),
    }
}

pub(super) fn is_stray(byte: u8) -> bool {
    byte != b'%' && !byte.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_that_match_nothing() {
        let cases: [(&str, _); 9] = [
            ("[^,]*", Some(true)),
            ("([^\n]*)\n?", Some(true)),
            ("[]%]]*", Some(true)),
            ("(.-)%s*$", Some(false)),
            ("%f[%w]%w*", Some(false)),
            ("%w+", None),
            ("%s*,", None),
            (".-", None),
            ("[a", None),
        ];
        for (pattern, expected) in cases {
            assert_eq!(matches_nothing(pattern.as_bytes()), expected, "{pattern}");
        }
    }
}
