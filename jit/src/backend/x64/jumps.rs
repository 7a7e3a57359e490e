//! Jumps, padding, and the distances to constants: what is written once the code's order is known.

use cranelift_assembler_x64::inst;

use crate::backend::layout::Jump;
use crate::machine::Relation;

/// A loop starts at a multiple of this, so that the processor fetches it in fewer steps.
pub const LOOP_ALIGNMENT: usize = 32;

/// A test of the flags.
#[derive(Clone, Copy)]
pub enum Test {
    Flags(Relation),
    /// Whether a comparison of floats has met a NaN.
    Unordered(bool),
}

impl Test {
    pub fn negated(self) -> Test {
        match self {
            Test::Flags(relation) => Test::Flags(relation.negated()),
            Test::Unordered(is_so) => Test::Unordered(!is_so),
        }
    }
}

impl Jump {
    pub fn size(self) -> usize {
        if self.is_short { 2 } else { 5 + usize::from(self.condition.is_some()) }
    }

    /// Whether the short form reaches so far from the start of the long one.
    pub fn is_near(self, distance: isize) -> bool {
        i8::try_from(distance - self.size() as isize).is_ok()
    }

    /// The distance is from its start.
    pub fn encode(self, distance: i32, bytes: &mut Vec<u8>) {
        let distance = distance - self.size() as i32;
        macro_rules! either {
            ($short:ident, $long:ident) => {
                match self.is_short {
                    true => inst::$short::new(distance as i8).encode(bytes),
                    false => inst::$long::new(distance).encode(bytes),
                }
            };
        }
        match self.condition {
            None => either!(jmp_d8, jmp_d32),
            Some(Test::Unordered(true)) => either!(jp_d8, jp_d32),
            Some(Test::Unordered(false)) => either!(jnp_d8, jnp_d32),
            Some(Test::Flags(relation)) => match relation {
                Relation::Equal => either!(je_d8, je_d32),
                Relation::NotEqual => either!(jne_d8, jne_d32),
                Relation::Less => either!(jl_d8, jl_d32),
                Relation::LessOrEqual => either!(jle_d8, jle_d32),
                Relation::Greater => either!(jg_d8, jg_d32),
                Relation::GreaterOrEqual => either!(jge_d8, jge_d32),
                Relation::Below => either!(jb_d8, jb_d32),
                Relation::BelowOrEqual => either!(jbe_d8, jbe_d32),
                Relation::Above => either!(ja_d8, ja_d32),
                Relation::AboveOrEqual => either!(jae_d8, jae_d32),
            },
        }
    }
}

/// Has the instruction whose field is at `place` read the word at `constant`.
pub fn link_constant(bytes: &mut [u8], place: usize, constant: usize) {
    let distance = constant - (place + size_of::<i32>());
    // The encoder has left there minus the size of any immediate that follows.
    let field = bytes[place..].first_chunk_mut().expect("the instruction has the field");
    *field = (i32::from_le_bytes(*field) + distance as i32).to_le_bytes();
}

/// Adds instructions that do nothing, up to `end`.
pub fn pad(bytes: &mut Vec<u8>, end: usize) {
    while bytes.len() < end {
        match end - bytes.len() {
            1 => inst::nop_1b::new().encode(bytes),
            2 | 3 => inst::nop_2b::new().encode(bytes),
            4 | 5 => inst::nop_4b::new().encode(bytes),
            6 | 7 => inst::nop_6b::new().encode(bytes),
            _ => inst::nop_8b::new().encode(bytes),
        }
    }
}
