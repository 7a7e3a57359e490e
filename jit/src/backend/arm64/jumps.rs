//! Jumps, padding, and the distances to constants: what is written once the code's order is known.
//!
//! A test of one bit reaches 32 KiB, other tests and the load of a constant reach 1 MiB, and a plain jump reaches
//! everywhere. So what is too far goes by way of a plain jump.

use super::encoder;
pub use super::encoder::Test;
use crate::backend::layout::Jump;

/// A loop starts at a multiple of this, so that the processor fetches it in fewer steps.
pub const LOOP_ALIGNMENT: usize = 16;

const INSTRUCTION: usize = 4;

fn put(bytes: &mut Vec<u8>, instruction: u32) {
    bytes.extend(instruction.to_le_bytes());
}

impl Jump {
    pub fn size(self) -> usize {
        if self.is_short || self.condition.is_none() { INSTRUCTION } else { 2 * INSTRUCTION }
    }

    /// Whether the short form reaches so far from the start of the long one.
    pub fn is_near(self, distance: isize) -> bool {
        self.condition.is_none_or(|test| test.jump(distance as i64).is_some())
    }

    /// The distance is from its start.
    pub fn encode(self, distance: i32, bytes: &mut Vec<u8>) {
        let distance = i64::from(distance);
        match self.condition {
            None => put(bytes, encoder::jump(distance)),
            Some(test) if self.is_short => put(bytes, test.jump(distance).expect("it is near")),
            Some(test) => {
                put(bytes, test.negated().jump(self.size() as i64).expect("it is near"));
                put(bytes, encoder::jump(distance - INSTRUCTION as i64));
            }
        }
    }
}

/// Has the load at `place` read the word at `constant`. If that is too far, the load moves to the end of `bytes`, with
/// a jump back and a copy of the word.
pub fn link_constant(bytes: &mut Vec<u8>, place: usize, constant: usize) {
    let load = u32::from_le_bytes(*bytes[place..].first_chunk().expect("it is an instruction"));
    let instruction = encoder::with_distance(load, (constant - place) as i64).unwrap_or_else(|| {
        let detour = (bytes.len() - place) as i64;
        put(bytes, encoder::with_distance(load, 2 * INSTRUCTION as i64).expect("it is near"));
        put(bytes, encoder::jump(-detour));
        bytes.extend_from_within(constant..constant + size_of::<u64>());
        encoder::jump(detour)
    });
    bytes[place..][..INSTRUCTION].copy_from_slice(&instruction.to_le_bytes());
}

/// Adds instructions that do nothing, up to `end`.
pub fn pad(bytes: &mut Vec<u8>, end: usize) {
    while bytes.len() < end {
        put(bytes, encoder::NOTHING);
    }
}
