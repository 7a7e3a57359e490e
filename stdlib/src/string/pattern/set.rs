//! Sets of bytes, and fast scans over runs of them.

use std::array;
use std::ops::{BitAnd, BitOr, Not};

use semantics::bytes;

/// A set of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);

    pub const fn of(mut bytes: &[u8]) -> Self {
        let mut words = [0; 4];
        while let [byte, rest @ ..] = bytes {
            words[*byte as usize / 64] |= 1 << (*byte % 64);
            bytes = rest;
        }
        Self(words)
    }

    pub fn only(byte: u8) -> Self {
        Self(array::from_fn(|word| u64::from(word == usize::from(byte / 64)) << (byte % 64)))
    }

    /// From `first` to `last`, both included.
    pub fn range(first: u8, last: u8) -> Self {
        let below = |limit: u32| {
            Self(array::from_fn(|word| !u64::MAX.unbounded_shl(limit.saturating_sub(64 * word as u32))))
        };
        below(u32::from(last) + 1) & !below(first.into())
    }

    #[cold]
    pub fn matching(is_member: impl Fn(u8) -> bool) -> Self {
        (0..=u8::MAX).filter(|&byte| is_member(byte)).fold(Self::EMPTY, |set, byte| set | Self::only(byte))
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    /// Its member, if it has exactly one.
    #[inline]
    pub fn only_member(&self) -> Option<u8> {
        let all = self.0.iter().fold(0, |all, bits| all | bits);
        if !all.is_power_of_two() {
            return None;
        }
        let mut occupied = (0..).zip(self.0).filter(|&(_, bits)| bits != 0);
        let (word, _) = occupied.next()?;
        occupied.next().is_none().then(|| word * 64 + all.ilog2() as u8)
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for ByteSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Not for ByteSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|bits| !bits))
    }
}

/// A set, with the quickest way to find where a run of its members ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    pub set: ByteSet,
    ends_at: Stop,
}

#[derive(Clone, Copy, Debug, Default)]
enum Stop {
    #[default]
    AnyOutsider,
    Byte(u8),
    Nothing,
}

impl Run {
    /// Without the cost of finding a quicker way.
    #[inline(always)]
    pub fn bytewise(set: ByteSet) -> Self {
        Self { set, ends_at: Stop::AnyOutsider }
    }

    #[inline(always)]
    pub fn new(set: ByteSet) -> Self {
        let ends_at = if set == ByteSet::ALL {
            Stop::Nothing
        } else {
            (!set).only_member().map_or(Stop::AnyOutsider, Stop::Byte)
        };
        Self { set, ends_at }
    }

    /// The first position from `at` that does not hold a member.
    #[inline(always)]
    pub fn end(&self, text: &[u8], mut at: usize) -> usize {
        match self.ends_at {
            Stop::AnyOutsider => {
                while text.get(at).is_some_and(|&byte| self.set.contains(byte)) {
                    at += 1;
                }
                at
            }
            Stop::Byte(stop) => bytes::find(stop, &text[at..]).map_or(text.len(), |found| at + found),
            Stop::Nothing => text.len(),
        }
    }
}
