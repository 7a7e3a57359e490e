//! What comes before the chunk in a script file.

use semantics::Rules;

use crate::binary::SIGNATURE;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Where the chunk in a file starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptStart {
    /// More of the file is needed to tell.
    NeedsMore,
    /// At this offset.
    At(usize),
    /// Nowhere: the file is in UTF-16.
    Utf16,
}

impl ScriptStart {
    /// What to say of a UTF-16 file, after its name.
    pub const UTF16_MESSAGE: &str = "the file is in UTF-16; save it as UTF-8";
}

/// Finds the chunk in a file that starts with `head`, after any byte-order mark and `#` line.
pub fn script_start(head: &[u8], is_whole_file: bool, rules: &Rules) -> ScriptStart {
    let undecided = |or_else| if is_whole_file { ScriptStart::At(or_else) } else { ScriptStart::NeedsMore };
    let mark = match head {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => return ScriptStart::Utf16,
        [] | [0xFE | 0xFF | 0xEF] | [0xEF, 0xBB] => return undecided(0),
        _ if !head.starts_with(BYTE_ORDER_MARK) => 0,
        _ if rules.strict && !rules.syntax.knows_byte_order_mark => 0,
        _ => BYTE_ORDER_MARK.len(),
    };
    match head.get(mark) {
        None => undecided(mark),
        Some(b'#') => match memchr::memchr(b'\n', head) {
            Some(end) if head.get(end + 1) == Some(&SIGNATURE[0]) => ScriptStart::At(end + 1),
            // Text keeps the line's end, so that its lines have their true numbers.
            Some(end) if end + 1 < head.len() => ScriptStart::At(end),
            end => undecided(end.unwrap_or(head.len())),
        },
        Some(_) => ScriptStart::At(mark),
    }
}
