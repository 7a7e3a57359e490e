//! Structs and unions, laid out as the conventions of Unix have it.

use std::cell::OnceCell;
use std::ops::Range;

use super::{BAD_SIZE, BAD_TYPE, Constants, Id, Kind, Length, MAX_SIZE, Outcome, Qualifiers, Types};

/// Whether the type of a bit field without a name counts for the alignment of its struct.
const PADDING_ALIGNS: bool = cfg!(all(target_arch = "aarch64", not(target_vendor = "apple")));

pub struct Record {
    pub tag: Option<Box<[u8]>>,
    pub is_union: bool,
    pub body: OnceCell<Body>,
}

#[derive(Default)]
pub struct Body {
    pub fields: Vec<Field>,
    /// Those of its `static const` members and its enums.
    pub constants: Constants,
    /// Where its bit fields are, also those without names.
    pub bit_field_bytes: Vec<Range<usize>>,
    pub is_union: bool,
    pub size: usize,
    pub alignment: usize,
    /// The same, but for what an attribute of the whole asks for.
    pub member_alignment: usize,
    has_const_member: bool,
    pub(super) depth: u8,
}

/// A place within the bytes from a field's offset.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub first: usize,
    pub count: usize,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// None for a struct or union whose own members show through.
    pub name: Option<Box<[u8]>>,
    pub id: Id,
    pub offset: usize,
    pub bits: Option<Bits>,
}

/// A member as it is declared.
pub struct Member {
    pub name: Option<Box<[u8]>>,
    pub id: Id,
    pub width: Option<usize>,
    pub is_packed: bool,
    pub alignment: Option<usize>,
}

impl Types {
    /// `packing` is the most alignment that a member may have, and `alignment` the least for the whole.
    pub fn lay_out(
        &self,
        members: Vec<Member>,
        is_union: bool,
        packing: usize,
        alignment: usize,
    ) -> Outcome<Body> {
        let has_const_member = members.iter().any(|member| self.has_const_part(member.id));
        let mut body = Body { is_union, member_alignment: 1, has_const_member, ..Body::default() };
        let (count, mut next_bit) = (members.len(), 0usize);
        for (index, Member { name, id, width, is_packed, alignment }) in members.into_iter().enumerate() {
            let is_open = matches!(self[id].kind, Kind::Array(_, Length::Variable | Length::Unknown));
            let size = self
                .size(id)
                .or((is_open && index + 1 == count && !is_union).then_some(0))
                .ok_or(BAD_SIZE)?;
            let natural = if is_packed { 1 } else { self.alignment(id) };
            let own = natural.max(alignment.unwrap_or(1)).min(packing);
            let mut start = if is_union { 0 } else { next_bit };
            let bits = match width {
                None => size * 8,
                Some(width) if self.is_bit_field(id, width, name.is_some()) => width,
                Some(_) => return Err(BAD_TYPE.into()),
            };
            let may_straddle = is_packed || packing != usize::MAX;
            if width == Some(0) {
                start = start.next_multiple_of(size * 8);
            } else if width.is_none()
                || alignment.is_some()
                || (!may_straddle && start % (size * 8) + bits > size * 8)
            {
                start = start.next_multiple_of(own * 8);
            }
            next_bit = start + bits;
            if let Some(1..) = width {
                body.bit_field_bytes.push(start / 8..next_bit.div_ceil(8));
            }
            body.size =
                Some(body.size.max(next_bit.div_ceil(8))).filter(|&size| size <= MAX_SIZE).ok_or(BAD_SIZE)?;
            let is_field = name.is_some() || width.is_none();
            if is_field || PADDING_ALIGNS {
                body.member_alignment = body.member_alignment.max(own);
            }
            if is_field {
                let offset = start / (own * 8) * own;
                let bits = width.map(|count| Bits { first: start - offset * 8, count });
                body.depth = body.depth.max(self.deeper_than(id)?);
                body.fields.push(Field { name, id, offset, bits });
            }
        }
        body.alignment = body.member_alignment.max(alignment);
        body.size = body.size.next_multiple_of(body.alignment);
        Ok(body)
    }

    fn is_bit_field(&self, id: Id, width: usize, is_named: bool) -> bool {
        let most =
            |size: u8| if matches!(self[id].kind, Kind::Bool { .. }) { 1 } else { usize::from(size) * 8 };
        self.integer(id).is_some_and(|(size, _)| (usize::from(is_named)..=most(size)).contains(&width))
    }

    /// Whether an object of this type cannot be assigned as a whole.
    pub fn has_const_part(&self, id: Id) -> bool {
        match self[id].kind {
            Kind::Array(element, _) => self.has_const_part(element),
            _ => self.is_const(id) || self.body(id).is_some_and(|body| body.has_const_member),
        }
    }

    /// The fields that the VM may take a complex number to have.
    pub fn complex_fields(&self, id: Id) -> Option<[Field; 2]> {
        let Kind::Complex(part) = self[id].kind else { return None };
        let id = self.qualify(part, Qualifiers::CONST).ok()?;
        Some([0, self.size(part)?].map(|offset| Field { name: None, id, offset, bits: None }))
    }

    /// The field `name` of a struct or union, with the qualifiers of that.
    pub fn field(&self, record: Id, name: &[u8]) -> Option<Field> {
        let found = self.body(record)?.fields.iter().find_map(|field| match &field.name {
            Some(own) => (**own == *name).then_some(Field { name: None, ..*field }),
            None => {
                self.field(field.id, name).map(|inner| Field { offset: field.offset + inner.offset, ..inner })
            }
        })?;
        Some(Field {
            id: self.qualify(found.id, Qualifiers { alignment: None, ..self[record].qualifiers }).ok()?,
            ..found
        })
    }

    /// The constants of a struct, a union or an enum that has been defined.
    pub fn constants(&self, id: Id) -> Option<&Constants> {
        Some(match self[id].kind {
            Kind::Enum(index) => self.enumerations[index].constants.get()?,
            _ => &self.body(id)?.constants,
        })
    }

    /// One of those.
    pub fn constant(&self, id: Id, name: &[u8]) -> Option<i64> {
        self.constants(id)?.iter().find(|constant| *constant.0 == *name).map(|constant| constant.1)
    }
}
