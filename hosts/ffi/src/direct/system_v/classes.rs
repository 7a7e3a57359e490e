//! Where the convention puts a value of each type.

use crate::types::{Id, Kind, Length, Types};

/// The register that one word of a value takes. Where members overlap, the greater class wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// It is only padding, or past the end, and takes none.
    None,
    /// The second word of a vector, which shares the register of the first.
    Upper,
    Float,
    Integer,
    /// A `long double`, which as an argument is in memory and as a result on the x87 stack.
    Extended,
    /// A member is not aligned, or the value is too large.
    Memory,
}

const WORD: usize = 8;

/// A value of more words than these is always in memory.
#[derive(Clone, Copy)]
pub struct Classes(pub [Class; 2]);

impl Classes {
    pub const VOID: Classes = Classes([Class::None; 2]);

    pub fn can_be_returned(self) -> bool {
        !self.0.contains(&Class::Extended)
    }

    pub fn is_in_memory(self) -> bool {
        self.0.contains(&Class::Memory)
    }
}

impl Types {
    /// For a type of this size that has values to pass.
    pub fn classes(&self, id: Id, size: usize) -> Classes {
        if size > 2 * WORD {
            return Classes([Class::Memory; 2]);
        }
        let mut classes = [Class::None; 2];
        self.classify(id, 0, &mut classes);
        if classes[1] == Class::Upper && classes[0] != Class::Float {
            classes[1] = Class::Float;
        }
        Classes(classes)
    }

    /// Adds the part of type `id` at `offset`.
    fn classify(&self, id: Id, offset: usize, classes: &mut [Class; 2]) {
        // gcc counts an array of no elements that starts inside a word.
        if let Kind::Array(element, Length::Fixed(0)) = self[id].kind
            && !offset.is_multiple_of(WORD)
            && !matches!(self[element].kind, Kind::Float { .. })
        {
            return merge(classes, offset..offset + 1, Class::Integer);
        }
        let Some(size @ 1..) = self.size(id) else { return };
        let (class, alignment) = match (&self[id].kind, self.body(id)) {
            (&Kind::Array(element, Length::Fixed(count)), _) => {
                return (0..count)
                    .for_each(|index| self.classify(element, offset + index * (size / count), classes));
            }
            (_, Some(body)) => {
                body.fields
                    .iter()
                    .filter(|field| field.bits.is_none())
                    .for_each(|field| self.classify(field.id, offset + field.offset, classes));
                for bytes in &body.bit_field_bytes {
                    merge(classes, offset + bytes.start..offset + bytes.end, Class::Integer);
                }
                return;
            }
            (Kind::Vector(..), _) if size == 2 * WORD => {
                merge(classes, 0..WORD, Class::Float);
                return merge(classes, WORD..size, Class::Upper);
            }
            (Kind::Vector(..), _) if size == WORD => (Class::Float, size),
            (Kind::Complex(_), _) => (Class::Float, size / 2),
            (Kind::Float { .. }, _) => (if size > WORD { Class::Extended } else { Class::Float }, size),
            _ => (Class::Integer, size),
        };
        merge(
            classes,
            offset..offset + size,
            if offset.is_multiple_of(alignment) { class } else { Class::Memory },
        );
    }
}

fn merge(classes: &mut [Class; 2], bytes: std::ops::Range<usize>, class: Class) {
    for word in &mut classes[bytes.start / WORD..bytes.end.div_ceil(WORD)] {
        *word = class.max(*word);
    }
}
