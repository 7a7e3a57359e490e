//! UTF-8 as first defined, with sequences of up to six bytes.

use semantics::bytes::Writer;

pub const MAX_UNICODE: u32 = 0x10_ffff;
pub const MAX_CODE: u32 = 0x7fff_ffff;

/// The least code that needs each length of sequence, from two bytes to six.
const LEAST_CODES: [u32; 5] = [0x80, 0x800, 0x1_0000, 0x20_0000, 0x400_0000];

/// Which codes are valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repertoire {
    /// Unicode's, without the surrogates.
    Scalars,
    /// Unicode's.
    CodePoints,
    /// Any of 31 bits.
    Lax,
}

/// Whether the byte at `offset` exists and continues a sequence.
#[inline(always)]
pub fn continues(text: &[u8], offset: usize) -> bool {
    text.get(offset).is_some_and(|byte| byte & 0xc0 == 0x80)
}

/// The code that `text` starts with, and the length of its sequence.
#[inline(always)]
pub fn decode(text: &[u8], repertoire: Repertoire) -> Option<(u32, usize)> {
    let first = *text.first()?;
    if first.is_ascii() {
        return Some((first.into(), 1));
    }
    // Sequences of two and three bytes that are valid in every repertoire.
    let low = |byte: u8| u32::from(byte & 0x3f);
    match *text {
        [0xc2..=0xdf, last @ 0x80..0xc0, ..] => return Some((u32::from(first & 0x1f) << 6 | low(last), 2)),
        [0xe1..=0xec, middle @ 0x80..0xc0, last @ 0x80..0xc0, ..] => {
            return Some((u32::from(first & 0xf) << 12 | low(middle) << 6 | low(last), 3));
        }
        _ => {}
    }
    let len = first.leading_ones() as usize;
    let least = *LEAST_CODES.get(len.wrapping_sub(2))?;
    let code = text.get(1..len)?.iter().try_fold(u32::from(first) & (0x7f >> len), |code, byte| {
        (byte & 0xc0 == 0x80).then_some(code << 6 | u32::from(byte & 0x3f))
    })?;
    let is_valid = match repertoire {
        Repertoire::Scalars => char::from_u32(code).is_some(),
        Repertoire::CodePoints => code <= MAX_UNICODE,
        Repertoire::Lax => true,
    };
    (is_valid && code >= least).then_some((code, len))
}

/// Appends the sequence for `code`, which is at most `MAX_CODE`.
#[inline]
pub fn encode(code: u32, out: &mut Writer) {
    let more = LEAST_CODES.iter().take_while(|&&least| code >= least).count();
    let marker = if more == 0 { 0 } else { !(0x7f >> more) };
    out.push(marker | (code >> (6 * more)) as u8);
    (0..more).rev().for_each(|place| out.push(0x80 | (code >> (6 * place)) as u8 & 0x3f));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_round_trip() {
        for code in LEAST_CODES.into_iter().flat_map(|least| [least - 1, least]).chain([0, 0xd800, MAX_CODE])
        {
            let mut room = [0; 6];
            let mut writer = Writer::new(&mut room);
            encode(code, &mut writer);
            let text = writer.text().to_vec();
            assert_eq!(decode(&text, Repertoire::Lax), Some((code, text.len())));
            assert_eq!(decode(&text, Repertoire::Scalars).is_some(), str::from_utf8(&text).is_ok());
        }
    }

    #[test]
    fn malformed_sequences_are_refused() {
        for text in [&b"\x80"[..], b"\xc0\x80", b"\xe2\x82", b"\xe2\x28\xac", b"\xfe\x80\x80\x80\x80\x80\x80"]
        {
            assert_eq!(decode(text, Repertoire::Lax), None);
        }
    }
}
