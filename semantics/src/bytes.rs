//! Copying, comparing and searching bytes. Most text in Lua is so short that a call of `memcpy`, `memcmp` or
//! `memchr` costs more than the work, so these take short slices as two words that may overlap.

use std::fmt;

/// Copies `source` to the start of `target`.
#[inline(always)]
pub fn copy(target: &mut [u8], source: &[u8]) {
    #[inline(always)]
    fn copy_ends<const N: usize>(target: &mut [u8], source: &[u8]) {
        let last = source.len() - N;
        // Through arrays, or the optimiser merges the copies of every size into one call of `memcpy`.
        if let (Some(to), Some(from)) = (target.first_chunk_mut::<N>(), source.first_chunk()) {
            *to = *from;
        }
        if let (Some(to), Some(from)) = (target[last..].first_chunk_mut::<N>(), source.last_chunk()) {
            *to = *from;
        }
    }
    let len = source.len();
    let target = &mut target[..len];
    if len < 4 {
        if len > 0 {
            (target[0], target[len / 2], target[len - 1]) = (source[0], source[len / 2], source[len - 1]);
        }
    } else if len <= 8 {
        copy_ends::<4>(target, source);
    } else if len <= 16 {
        copy_ends::<8>(target, source);
    } else {
        target.copy_from_slice(source);
    }
}

/// Whether the two are the same.
#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn ends_equal<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            ..2 => a.first() == b.first(),
            2..4 => ends_equal::<2>(a, b),
            4..8 => ends_equal::<4>(a, b),
            8..=16 => ends_equal::<8>(a, b),
            _ => a == b,
        }
}

/// Where `byte` first occurs in `text`.
#[inline(always)]
pub fn find(byte: u8, text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let find_in = |word: &[u8; 8]| {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        let zero_bytes = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        (zero_bytes != 0).then(|| zero_bytes.trailing_zeros() as usize / 8)
    };
    let Some(first) = text.first_chunk() else { return text.iter().position(|&other| other == byte) };
    find_in(first).or_else(|| {
        let second = text.len().min(16) - 8;
        match find_in(text[second..].first_chunk()?) {
            None if text.len() > 16 => memchr::memchr(byte, &text[16..]).map(|at| 16 + at),
            found => found.map(|at| second + at),
        }
    })
}

/// Writes text from the start of a slice, which must have room for it.
#[derive(Debug)]
pub struct Writer<'a> {
    room: &'a mut [u8],
    len: usize,
}

impl<'a> Writer<'a> {
    /// A writer that has written nothing.
    #[inline(always)]
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0 }
    }

    /// What it has written.
    #[inline(always)]
    pub fn text(&mut self) -> &mut [u8] {
        &mut self.room[..self.len]
    }

    /// Takes back all but the first `len` bytes.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Adds a byte.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.room[self.len] = byte;
        self.len += 1;
    }

    /// Adds bytes.
    #[inline(always)]
    pub fn extend(&mut self, bytes: &[u8]) {
        copy(&mut self.room[self.len..], bytes);
        self.len += bytes.len();
    }

    /// Adds `count` copies of a byte.
    #[inline(always)]
    pub fn repeat(&mut self, byte: u8, count: usize) {
        if count > 0 {
            self.room[self.len..][..count].fill(byte);
            self.len += count;
        }
    }

    /// Adds the decimal digits of `n`. There must be room for eight bytes, however few those are.
    #[inline]
    pub fn decimal(&mut self, n: u64) {
        const GROUP: u64 = 100_000_000;
        if n < GROUP {
            return self.digit_group(n, 1);
        }
        if n < GROUP * GROUP {
            self.digit_group(n / GROUP, 1);
        } else {
            self.digit_group(n / (GROUP * GROUP), 1);
            self.digit_group(n / GROUP % GROUP, 8);
        }
        self.digit_group(n % GROUP, 8);
    }

    /// Adds from `least` to eight digits. They are worked out side by side in one word, whose lanes are halved
    /// three times; the products stand for division by 100 and by 10.
    #[inline(always)]
    fn digit_group(&mut self, n: u64, least: usize) {
        let fours = (n / 10_000) | (n % 10_000) << 32;
        let high = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
        let twos = high | (fours - high * 100) << 16;
        let high = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
        let digits = high | (twos - high * 10) << 8;
        let dropped = (digits | 1 << (64 - 8 * least)).trailing_zeros() as usize / 8;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * dropped);
        *self.room[self.len..].first_chunk_mut().expect("there is room for a word") = text.to_le_bytes();
        self.len += 8 - dropped;
    }
}

impl fmt::Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.extend(text.as_bytes());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_is_copied_compared_and_searched() {
        for len in 0..40 {
            let (text, mut target) = (Vec::from_iter(1..=len), vec![0; len.into()]);
            copy(&mut target, &text);
            assert!(target == text && equal(&target, &text));
            assert_eq!(find(0, &text), None);
            for at in 0..len.into() {
                assert_eq!(find(text[at], &text), Some(at));
                target[at] = 0;
                assert!(!equal(&target, &text));
                target[at] = text[at];
            }
        }
    }

    #[test]
    fn digits_are_those_of_the_standard_library() {
        let edges = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for n in (0..10_000).flat_map(|n| [n, n * 10_001]).chain(edges).chain([u64::MAX]) {
            let mut room = [0; 20];
            let mut writer = Writer::new(&mut room);
            writer.decimal(n);
            assert_eq!(writer.text(), n.to_string().as_bytes());
        }
    }
}
