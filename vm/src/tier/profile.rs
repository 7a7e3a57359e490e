//! Profiles: what has been seen of each instruction of a warm function.
//!
//! Invariant: a profile holds objects weakly. `Seen::objects` and `Seen::shapes` list all that it names, so that a
//! major collection can forget the dead objects and keep the shapes.

use std::cell::Cell;

use super::sample::COUNTED_RUNS;
use crate::cdata::{CData, Class, Nature};
use crate::heap::Gc;
use crate::object::Str;
use crate::table::{ShapeId, Table};
use crate::value::{Tag, Val, small_whole};

/// A set of types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Types(u32);

impl Types {
    /// A float that is not a small whole number.
    const FRACTION: u32 = 1 << 17;
    const LONG_STRING: u32 = 1 << 18;
    /// From this bit on, one for each nature of C data.
    const FIRST_NATURE: u32 = 19;
    const TAGS: u32 = Types::FRACTION - 1;

    pub fn of(value: Val) -> Types {
        let mut types = Types::default();
        types.add(value);
        types
    }

    pub fn of_cdata(nature: Nature) -> Types {
        Types(1 << Tag::CData as u32 | 1 << (Types::FIRST_NATURE + nature as u32))
    }

    /// What is to be expected of a value that is known to have `tag`.
    pub fn narrowed_to(self, tag: Tag) -> Types {
        let details = match tag {
            Tag::Float => Types::FRACTION,
            Tag::Str => Types::LONG_STRING,
            Tag::CData => u32::MAX << Types::FIRST_NATURE,
            _ => 0,
        };
        Types(self.0 & details | 1 << tag as u32)
    }

    pub fn without(self, tag: Tag) -> Types {
        Types(self.0 & !(1 << tag as u32))
    }

    pub fn tags(self) -> impl Iterator<Item = Tag> {
        (0..=Tag::CData as u8).filter_map(Tag::from_repr).filter(move |&tag| self.has(tag))
    }

    pub(super) fn add(&mut self, value: Val) {
        self.0 |= 1 << value.tag as u32;
        let is_whole = |bits| small_whole(f64::from_bits(bits)).is_some_and(|n| (n as f64).to_bits() == bits);
        if value.tag == Tag::Float && !is_whole(value.bits) {
            self.0 |= Types::FRACTION;
        }
        if value.to::<Str>().is_some_and(|string| !string.is_short()) {
            self.0 |= Types::LONG_STRING;
        }
        if let Some(cdata) = value.to::<CData>() {
            self.0 |= Types::of_cdata(cdata.class().nature).0;
        }
    }

    pub fn has(self, tag: Tag) -> bool {
        self.0 & 1 << tag as u32 != 0
    }

    /// The one tag in the set.
    pub fn only(self) -> Option<Tag> {
        let tags = self.0 & Types::TAGS;
        tags.is_power_of_two().then(|| Tag::from_repr(tags.ilog2() as u8))?
    }

    /// Whether the set is not empty, and has no tag but these.
    pub fn is_within(self, tags: &[Tag]) -> bool {
        self.0 != 0 && tags.iter().fold(self.0 & Types::TAGS, |rest, &tag| rest & !(1 << tag as u32)) == 0
    }

    pub fn has_nature(self, nature: Nature) -> bool {
        self.0 >> (Types::FIRST_NATURE + nature as u32) & 1 != 0
    }

    pub fn has_c_integer(self) -> bool {
        self.has_nature(Nature::Signed) || self.has_nature(Nature::Unsigned)
    }

    pub fn has_fraction(self) -> bool {
        self.0 & Types::FRACTION != 0
    }

    pub fn has_long_string(self) -> bool {
        self.0 & Types::LONG_STRING != 0
    }
}

impl std::ops::BitOr for Types {
    type Output = Types;

    fn bitor(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

/// Where accesses to tables have led.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// To an element below the array's bound.
    pub element: bool,
    /// To the free place just after a sequence.
    pub append: bool,
    /// To a positive key beyond a sequence, in a table with no other such keys.
    pub beyond: bool,
    /// To index 0 where that has a value, or to an element of such a table.
    pub zero: bool,
    /// To any other key that is not a constant string.
    pub elsewhere: bool,
    /// Those have been in a dictionary, or in a table with a shared shape.
    pub dictionary: bool,
    pub shaped: bool,
    /// To a table with a metatable.
    pub metatable: bool,
    /// To a metamethod.
    pub handler: bool,
    /// To a function, or more than a short chain of tables, for a field.
    pub calls: bool,
    /// To a table with holes, or with positive keys in its dictionary; for a new field, with any such keys.
    pub irregular: bool,
}

/// What stands behind a table that lacks a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    Metatable(Option<Gc<Table>>),
    /// Any metatable of this shape with this `__index`, as where each object is given one of its own.
    Index(ShapeId, Gc<Table>),
}

/// A kind of receiver, or a callee.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub shape: ShapeId,
    /// The callee, or the receiver if there has been only one; otherwise nil.
    pub object: Val,
    /// For a receiver that had no value for the key, and for an operand with a metamethod.
    pub parent: Option<Parent>,
    /// Other functions with the callee's code have been called too.
    pub has_siblings: bool,
    /// The callee is called through `pcall`.
    pub is_protected: bool,
    pub(super) had_own_shape: bool,
}

impl Seen {
    /// Whether the shape tells where the receiver's fields are.
    pub fn has_shared_shape(&self) -> bool {
        !self.had_own_shape && self.shape != ShapeId::DICTIONARY
    }

    pub(super) const NOTHING: Seen = Seen {
        shape: ShapeId::NONE,
        object: Val::NIL,
        parent: None,
        has_siblings: false,
        is_protected: false,
        had_own_shape: false,
    };

    pub(crate) fn shapes(&self) -> impl Iterator<Item = ShapeId> {
        let parent = if let Some(Parent::Index(shape, _)) = self.parent { Some(shape) } else { None };
        parent.into_iter().chain([self.shape])
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = Val> {
        let parent = match self.parent {
            Some(Parent::Metatable(Some(table)) | Parent::Index(_, table)) => table.into(),
            _ => Val::NIL,
        };
        [self.object, parent].into_iter().filter(|object| object.is_object())
    }
}

/// What has been seen of one instruction.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub has_run: bool,
    pub(super) samples_left: u8,
    /// How often it has run, as far as that has been counted. Native code counts the calls that it may yet inline.
    pub runs: Cell<u32>,
    /// Counts the changes to this profile.
    pub revision: u32,
    /// Operands, left to right; for an access the object, the key and the value; for a call two arguments and the rest.
    pub types: [Types; 3],
    pub access: Access,
    pub seen: Vec<Seen>,
    /// The classes of the C data that has been indexed, or been the first such operand: one for each set of members.
    pub classes: Box<[Class]>,
    /// How much had been described of C's types when it last met any.
    pub(super) layouts_revision: u16,
    /// There were more than `seen` can hold.
    pub is_megamorphic: bool,
    /// For an instruction that takes values up to the top: the fewest and the most.
    pub counts: Option<(u16, u16)>,
    /// How often it has been suspected of failing a guard for a reason that a profile does not show.
    pub failed_guards: u8,
    /// For the loop that starts here.
    pub lessons: super::Lessons,
}

impl Site {
    pub(super) const UNPREDICTABLE: u8 = 2;

    /// Whether inline code is of no use here.
    pub fn is_unpredictable(&self) -> bool {
        self.failed_guards >= Site::UNPREDICTABLE
    }

    /// Whether the runtime's fast paths keep declining too.
    pub fn is_hopeless(&self) -> bool {
        self.failed_guards > Site::UNPREDICTABLE
    }

    /// Whether it has run in a fair share of the runs of its function.
    pub fn is_frequent(&self) -> bool {
        self.runs.get() >= COUNTED_RUNS
    }

    pub(super) fn forget(&mut self, is_dead: impl Fn(Val) -> bool) {
        self.seen.retain_mut(|seen| {
            if seen.shape != ShapeId::NONE
                && !seen.had_own_shape
                && seen.object.is_object()
                && is_dead(seen.object)
            {
                seen.object = Val::NIL;
            }
            !seen.objects().any(&is_dead)
        });
    }
}
