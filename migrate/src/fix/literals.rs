//! Rewriting string literals.

use crate::text::long_bracket_level;

/// `value` in the quotes that `spelling` has.
pub(super) fn requoted(spelling: &[u8], value: &[u8]) -> Vec<u8> {
    if let Some(level) = long_bracket_level(spelling).filter(|_| !spelling.contains(&b'\r')) {
        let opening = level + 2 + usize::from(spelling[level + 2] == b'\n');
        return [&spelling[..opening], value, &spelling[spelling.len() - level - 2..]].concat();
    }
    let quote = if spelling[0] == b'\'' { b'\'' } else { b'"' };
    let escape = |&byte: &u8| match byte {
        b'\n' => b"\\n".to_vec(),
        b'\t' => b"\\t".to_vec(),
        _ if byte == quote || byte == b'\\' => vec![b'\\', byte],
        _ if byte.is_ascii_control() || !(byte.is_ascii() || spelling.contains(&byte)) => {
            format!("\\{byte:03}").into()
        }
        _ => vec![byte],
    };
    [quote].into_iter().chain(value.iter().flat_map(escape)).chain([quote]).collect()
}

/// What a helper would make of a string, where that can be written in its place.
pub(super) fn converted(helper: &str, text: &[u8]) -> Option<Vec<u8>> {
    Some(match helper {
        "starred" => [b"*", text.strip_prefix(b"*").unwrap_or(text)].concat(),
        "mode" => {
            text.iter().take(1).chain(b"+b".iter().filter(|flag| text.contains(flag))).copied().collect()
        }
        "replacement" => {
            let mut is_escaped = false;
            let is_kept = |&(index, &byte): &(usize, &u8)| {
                is_escaped = byte == b'%' && !is_escaped;
                !is_escaped || text.get(index + 1).is_some_and(|next| *next == b'%' || next.is_ascii_digit())
            };
            text.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
        }
        "spelled_out" => spelled_out(text)?,
        _ => return None,
    })
}

/// A pattern with `%z` for NUL, and the range of visible characters for `%g`.
fn spelled_out(mut pattern: &[u8]) -> Option<Vec<u8>> {
    // Where the items of the open set start, if one is open. The first may be `]`.
    let (mut spelled, mut set) = (Vec::new(), None);
    loop {
        let (text, length): (&[u8], _) = match (pattern, set) {
            ([], _) => return Some(spelled).filter(|spelled| !spelled.contains(&0)),
            ([0, b'-', 1..=b'Z', ..], Some(_)) => (b"%z\x01", 1),
            ([0, b'-', ..] | [b'-', 0, ..] | [b'%', b'G', ..], Some(_)) => return None,
            ([0, ..], _) => (b"%z", 1),
            ([b'%', 0, ..], _) => (b"%z", 2),
            ([b'%', b'g', ..], Some(_)) => (b"!-~", 2),
            ([b'%', b'g', ..], None) => (b"[!-~]", 2),
            ([b'%', b'G', ..], None) => (b"[^!-~]", 2),
            ([b'%', b'b', _, _, ..], None) => (&pattern[..4], 4),
            ([b'%', _, ..], _) | ([b'[', b'^', ..], None) => (&pattern[..2], 2),
            _ => (&pattern[..1], 1),
        };
        match (pattern[0], set) {
            (b'[', None) => set = Some(spelled.len() + length),
            (b']', Some(start)) if spelled.len() > start => set = None,
            _ => {}
        }
        spelled.extend(text);
        pattern = &pattern[length..];
    }
}

/// `value` as a string that every version reads alike.
pub(crate) fn lua_string(value: &[u8]) -> String {
    String::from_utf8_lossy(&requoted(b"\"", value)).into()
}
