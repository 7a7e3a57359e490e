//! What is known of the value of a node: its type, and for an integer its range.

use std::ops::{BitAnd, BitOr, Sub};

use vm::tier::Tag;

/// A set of tags, or one kind of *proof*.
///
/// A proof is what a check gives in return for a condition that no tag expresses, such as a table's shape. Memory is
/// reached only through one. It perishes when the memory that its check has read is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

impl Type {
    /// That of a node which gives no value, or is never reached.
    pub const NONE: Type = Type(0);
    pub const NIL: Type = Type::of(Tag::Nil);
    pub const FALSY: Type = Type::NIL.or(Type::of(Tag::False));
    pub const BOOLEAN: Type = Type::of(Tag::False).or(Type::of(Tag::True));
    /// Also that of the machine's integers, on versions whose scripts have none.
    pub const INTEGER: Type = Type::of(Tag::Int);
    pub const FLOAT: Type = Type::of(Tag::Float);
    pub const NUMBER: Type = Type::INTEGER.or(Type::FLOAT);
    pub const STRING: Type = Type::of(Tag::Str);
    /// One that is equal only to itself.
    pub const SHORT_STRING: Type = Type(1 << 16);
    pub const TABLE: Type = Type::of(Tag::Table);
    pub const METATABLE: Type = Type::TABLE.or(Type::NIL);
    pub const CLOSURE: Type = Type::of(Tag::Closure);
    /// One whose function is known, and so how many upvalues it has.
    pub const KNOWN_CLOSURE: Type = Type(1 << 17);
    pub const CDATA: Type = Type::of(Tag::CData);
    pub const OBJECT: Type = Type(0x7f << Tag::Str as u32).or(Type::SHORT_STRING).or(Type::KNOWN_CLOSURE);
    /// The objects that are equal only to themselves.
    pub const UNIQUE: Type = Type(Type::OBJECT.0 & !(1 << Tag::Str as u32));
    pub const VALUE: Type = Type((1 << Tag::DeadKey as u32) - 1).or(Type::OBJECT);
    pub const TRUTHY: Type = Type(Type::VALUE.0 & !Type::FALSY.0);
    pub const CELL: Type = Type::of(Tag::Upvalue);

    /// Two floats, in a loop that does two turns at once.
    pub const PAIR: Type = Type(1 << 7);

    pub const CONDITION: Type = Type(1 << 18);
    /// That of a slot, an instruction or a function, which only the runtime follows.
    pub const ADDRESS: Type = Type(1 << 19);
    /// The place of a byte in a string.
    pub const BYTE: Type = Type(1 << 20);
    /// An address of C's that is not null.
    pub const POINTER: Type = Type(1 << 21);
    /// The slots of the unit's frames.
    pub const FRAME: Type = Type(1 << 22);

    /// The fields of a table whose shape is known.
    pub const RECORD: Type = Type(1 << 23);
    /// The entries of a dictionary.
    pub const DICTIONARY: Type = Type(1 << 24);
    /// The slot of a key, or one that stands for its absence.
    pub const ENTRY: Type = Type(1 << 25);
    /// An entry that has a value, and that nobody watches.
    pub const OPEN_ENTRY: Type = Type(1 << 26);
    /// The array of a table, with its bound.
    pub const ARRAY: Type = Type(1 << 27);
    /// A run of keys within that bound.
    pub const SPAN: Type = Type(1 << 28);
    /// The place of one of them.
    pub const ELEMENT: Type = Type(1 << 29);
    /// The place of an upvalue's variable.
    pub const VARIABLE: Type = Type(1 << 30);
    pub const PERISHABLE: Type = Type(u32::MAX << 23);

    pub const fn of(tag: Tag) -> Type {
        let subtypes = match tag {
            Tag::Str => Type::SHORT_STRING,
            Tag::Closure => Type::KNOWN_CLOSURE,
            _ => Type::NONE,
        };
        Type(1 << tag as u32 | subtypes.0)
    }

    pub const fn or(self, other: Type) -> Type {
        Type(self.0 | other.0)
    }

    pub fn is_within(self, other: Type) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn overlaps(self, other: Type) -> bool {
        self.0 & other.0 != 0
    }

    /// One bit for each tag.
    pub fn tag_bits(self) -> u32 {
        let strings = u32::from(self.overlaps(Type::STRING)) << Tag::Str as u32;
        let closures = u32::from(self.overlaps(Type::CLOSURE)) << Tag::Closure as u32;
        self.0 & 0xffff & !Type::PAIR.0 | strings | closures
    }

    pub fn tags(self) -> impl Iterator<Item = Tag> {
        let bits = self.tag_bits();
        (0..16).filter(move |bit| bits >> bit & 1 != 0).filter_map(Tag::from_repr)
    }

    /// The tag, if there is only one.
    pub fn tag(self) -> Option<Tag> {
        let bits = self.tag_bits();
        bits.is_power_of_two().then(|| Tag::from_repr(bits.ilog2() as u8))?
    }

    /// Whether its values need more than a tag.
    pub fn has_payload(self) -> bool {
        !self.is_within(Type::NIL | Type::BOOLEAN)
    }
}

impl BitOr for Type {
    type Output = Type;

    fn bitor(self, other: Type) -> Type {
        self.or(other)
    }
}

impl BitAnd for Type {
    type Output = Type;

    fn bitand(self, other: Type) -> Type {
        Type(self.0 & other.0)
    }
}

impl Sub for Type {
    type Output = Type;

    fn sub(self, other: Type) -> Type {
        Type(self.0 & !other.0)
    }
}

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const FULL: Range = Range::new(i64::MIN, i64::MAX);
    pub const POSITIVE: Range = Range::new(1, i64::MAX);
    pub const NATURAL: Range = Range::new(0, i64::MAX);
    pub const BYTE: Range = Range::new(0, u8::MAX as i64);
    pub const SIGNED_HALF: Range = Range::new(i32::MIN as i64, i32::MAX as i64);
    pub const UNSIGNED_HALF: Range = Range::new(0, u32::MAX as i64);
    /// The integers that are floats too, as all those nearer to zero are.
    pub const EXACT: Range = Range::magnitude(f64::MANTISSA_DIGITS);

    pub const fn new(low: i64, high: i64) -> Range {
        Range { low, high }
    }

    pub const fn only(n: i64) -> Range {
        Range::new(n, n)
    }

    /// Those that are at most two to the power of `bits` from zero.
    pub const fn magnitude(bits: u32) -> Range {
        Range::new(-(1 << bits), 1 << bits)
    }

    /// The least range that has all of `ends`. It is full if any would wrap around.
    pub fn spanning<const N: usize>(ends: [i128; N]) -> Range {
        let hull = |so_far: Range, end: i128| Some(so_far.hull(Range::only(i64::try_from(end).ok()?)));
        ends.into_iter().try_fold(Range::new(i64::MAX, i64::MIN), hull).unwrap_or(Range::FULL)
    }

    pub fn is_within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, n: i64) -> bool {
        (self.low..=self.high).contains(&n)
    }

    pub fn hull(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn intersection(self, other: Range) -> Range {
        Range::new(self.low.max(other.low), self.high.min(other.high))
    }
}
