//! Where the convention puts a value of each type.

use crate::types::{Id, Kind, Length, Types};

/// No value takes more registers than this.
pub const MAX_MEMBERS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Classes {
    /// In as many registers for integers as it has words.
    Words,
    /// In one register for floats for each of so many members, of so many bytes.
    Members { count: usize, size: usize },
    /// As the address of a copy.
    Memory,
}

impl Classes {
    pub const VOID: Classes = Classes::Words;

    pub fn can_be_returned(self) -> bool {
        true
    }

    pub fn is_in_memory(self) -> bool {
        self == Classes::Memory
    }
}

/// What all the members of a *homogeneous* type are: floats or vectors, of this size.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    is_vector: bool,
    size: usize,
}

impl Types {
    /// For a type of this size that has values to pass.
    pub fn classes(&self, id: Id, size: usize) -> Classes {
        let mut member = None;
        match self.count_members(id, &mut member).zip(member) {
            Some((count @ 1..=MAX_MEMBERS, Member { size, .. })) => Classes::Members { count, size },
            _ if size > 16 => Classes::Memory,
            _ => Classes::Words,
        }
    }

    /// None unless it is made only of `member`, which the first one sets, with no padding.
    fn count_members(&self, id: Id, member: &mut Option<Member>) -> Option<usize> {
        let size = self.size(id)?;
        let mut one = |found: Member| (*member.get_or_insert(found) == found).then_some(1);
        let count = match (&self[id].kind, self.body(id)) {
            (Kind::Float { .. }, _) => one(Member { is_vector: false, size })?,
            (Kind::Vector(..), _) if size == 8 || size == 16 => one(Member { is_vector: true, size })?,
            (&Kind::Complex(part), _) => 2 * self.count_members(part, member)?,
            (&Kind::Array(element, Length::Fixed(count @ 1..)), _) => {
                count * self.count_members(element, member)?
            }
            (_, Some(body)) if body.bit_field_bytes.is_empty() => {
                body.fields.iter().try_fold(0, |so_far: usize, field| {
                    let count = self.count_members(field.id, member)?;
                    Some(if body.is_union { so_far.max(count) } else { so_far + count })
                })?
            }
            _ => return None,
        };
        (count * member.map_or(0, |member| member.size) == size).then_some(count)
    }
}
