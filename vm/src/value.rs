//! Values as the VM holds them, and the 16-byte slots that store them.
//!
//! A payload and its tag are always read and written apart: a wide load after two narrow stores stalls,
//! and the bytes after a tag belong to the slot's owner (a frame's link, a dictionary's chain).

use semantics::number::{self, Number};

use crate::heap::{Gc, Object};
use crate::object::Str;

/// The kind of a value. Those from `Str` on point into the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::FromRepr)]
#[repr(u8)]
#[allow(missing_docs, reason = "most are Lua's own types")]
pub enum Tag {
    Nil = 0,
    False,
    True,
    Int,
    Float,
    LightUserdata,
    /// The key of a removed entry, which the collector no longer keeps alive.
    DeadKey,
    Str = 8,
    Table,
    /// A Lua function.
    Closure,
    /// A function written in Rust.
    Native,
    Userdata,
    Thread,
    /// C data, in the dialect that has it.
    CData,
    /// Never seen by Lua code, like `Chunk`.
    Upvalue,
    Chunk,
}

impl Tag {
    /// The name that `type` gives.
    pub const fn type_name(self) -> &'static str {
        TYPE_NAMES[self.basic_type()]
    }

    /// The position of this tag's Lua type in `TYPE_NAMES`.
    pub const fn basic_type(self) -> usize {
        match self {
            Tag::Nil | Tag::DeadKey | Tag::Upvalue | Tag::Chunk => 0,
            Tag::False | Tag::True => 1,
            Tag::LightUserdata | Tag::Userdata => 2,
            Tag::Int | Tag::Float => 3,
            Tag::Str => 4,
            Tag::Table => 5,
            Tag::Closure | Tag::Native => 6,
            Tag::Thread => 7,
            Tag::CData => 8,
        }
    }
}

pub const TYPE_NAMES: [&str; 9] =
    ["nil", "boolean", "userdata", "number", "string", "table", "function", "thread", "cdata"];

/// A value. The payload of nil and of a boolean means nothing.
///
/// Invariant: with an object's tag, the payload is as a `Gc` of that type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Val {
    pub(crate) bits: u64,
    pub(crate) tag: Tag,
}

impl Val {
    pub const NIL: Val = Val { bits: 0, tag: Tag::Nil };

    /// The one value with `tag`, which is that of nil or of a boolean.
    pub fn unit(tag: Tag) -> Val {
        assert!(tag <= Tag::True);
        Val { bits: 0, tag }
    }

    /// The reverse of `tag` and `bits`.
    ///
    /// # Safety
    /// If `tag` is an object's, `bits` is the address of such an object, which lives while the value is used.
    #[inline(always)]
    pub unsafe fn from_parts(tag: Tag, bits: u64) -> Val {
        Val { bits, tag }
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        self.tag
    }

    /// Its payload.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Val {
        Val { bits: 0, tag: if value { Tag::True } else { Tag::False } }
    }

    #[inline(always)]
    pub const fn int(value: i64) -> Val {
        Val { bits: value as u64, tag: Tag::Int }
    }

    #[inline(always)]
    pub const fn float(value: f64) -> Val {
        Val { bits: value.to_bits(), tag: Tag::Float }
    }

    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.tag == Tag::Nil
    }

    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        self.tag as u8 > Tag::False as u8
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.tag as u8 >= Tag::Str as u8
    }

    #[inline(always)]
    pub fn is_function(self) -> bool {
        matches!(self.tag, Tag::Closure | Tag::Native)
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        match self.tag {
            Tag::Int => Some(Number::Int(self.bits as i64)),
            Tag::Float => Some(Number::Float(f64::from_bits(self.bits))),
            _ => None,
        }
    }

    /// The integer that this number equals, as an index or a key sees it.
    #[inline(always)]
    pub fn as_index(self) -> Option<i64> {
        self.as_number()?.to_int()
    }

    #[inline(always)]
    pub fn to<T: Object>(self) -> Option<Gc<T>> {
        (self.tag == T::TAG).then(|| Gc::at(self.bits))
    }

    /// `==`, unless that takes a metamethod, a long comparison or a conversion.
    #[inline(always)]
    pub(crate) fn quick_equals(self, other: Val) -> Option<bool> {
        if self.tag != other.tag {
            return (self.tag as u8 + other.tag as u8 != Tag::Int as u8 + Tag::Float as u8).then_some(false);
        }
        if self.tag == Tag::Float {
            return Some(f64::from_bits(self.bits) == f64::from_bits(other.bits));
        }
        if self.bits == other.bits || self.tag <= Tag::True {
            return Some(true);
        }
        let has_metatable = |value: Val| Gc::<crate::table::Table>::at(value.bits).metatable.is_some();
        match self.tag {
            Tag::Str => Gc::<Str>::at(self.bits).is_short().then_some(false),
            Tag::Table => (!has_metatable(self) && !has_metatable(other)).then_some(false),
            Tag::Userdata | Tag::CData => None,
            _ => Some(false),
        }
    }

    #[inline(always)]
    pub fn raw_equals(self, other: Val) -> bool {
        if self.tag != other.tag {
            return matches!((self.as_number(), other.as_number()), (Some(a), Some(b)) if a.equals(b));
        }
        match self.tag {
            Tag::Nil | Tag::False | Tag::True => true,
            Tag::Float => f64::from_bits(self.bits) == f64::from_bits(other.bits),
            Tag::Str => Gc::<Str>::at(self.bits).equals(Gc::at(other.bits)),
            _ => self.bits == other.bits,
        }
    }
}

impl From<Number> for Val {
    #[inline(always)]
    fn from(number: Number) -> Val {
        match number {
            Number::Int(n) => Val::int(n),
            Number::Float(n) => Val::float(n),
        }
    }
}

impl<T: Object> From<Gc<T>> for Val {
    #[inline(always)]
    fn from(object: Gc<T>) -> Val {
        Val { bits: object.address(), tag: T::TAG }
    }
}

/// The size of a slot in bytes.
pub const SLOT: usize = 16;

/// The address of a slot in a stack, a table or an upvalue.
///
/// Invariant: whoever reads or writes through it knows that the slot is allocated (see the crate's notes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct SlotRef(pub(crate) *mut u8);

impl SlotRef {
    pub(crate) const NULL: SlotRef = SlotRef(std::ptr::null_mut());

    #[inline(always)]
    pub(crate) fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the type's invariant; callers name a field of the slot, at its alignment.
        unsafe { self.0.add(offset).cast::<T>().read() }
    }

    #[inline(always)]
    pub(crate) fn write<T: Copy>(self, offset: usize, value: T) {
        // SAFETY: as in `read`.
        unsafe { self.0.add(offset).cast::<T>().write(value) }
    }

    /// Its address, for measuring distances.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.addr()
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        self.read(8)
    }

    #[inline(always)]
    pub fn get(self) -> Val {
        Val { bits: self.read(0), tag: self.tag() }
    }

    #[inline(always)]
    pub fn set(self, value: impl Into<Val>) {
        let value = value.into();
        self.write(0, value.bits);
        self.write(8, value.tag);
    }

    #[inline(always)]
    pub(crate) fn set_nil(self) {
        self.write(8, Tag::Nil);
    }

    #[inline(always)]
    pub(crate) fn set_float(self, value: f64) {
        self.write(0, value);
        self.write(8, Tag::Float);
    }

    #[inline(always)]
    pub fn to<T: Object>(self) -> Option<Gc<T>> {
        (self.tag() == T::TAG).then(|| Gc::at(self.read(0)))
    }

    #[inline(always)]
    pub(crate) fn plus_bytes(self, bytes: impl Into<usize>) -> SlotRef {
        SlotRef(self.0.wrapping_add(bytes.into()))
    }

    #[inline(always)]
    pub(crate) fn minus_bytes(self, bytes: impl Into<usize>) -> SlotRef {
        SlotRef(self.0.wrapping_sub(bytes.into()))
    }

    /// The slots from this one up to `end`.
    #[inline(always)]
    pub fn until(self, end: SlotRef) -> impl Iterator<Item = SlotRef> {
        let mut next = self;
        std::iter::from_fn(move || {
            (next < end).then(|| {
                next = next + 1;
                next - 1
            })
        })
    }

    /// Sets the slots from this one up to `end` to nil.
    #[inline(always)]
    pub(crate) fn clear_until(self, end: SlotRef) {
        for slot in self.until(end) {
            // SAFETY: the type's invariant. Volatile, as the runs are short and unrolling only costs.
            unsafe { slot.0.add(8).write_volatile(Tag::Nil as u8) }
        }
    }

    /// Copies `count` values from `source`, which is not below this slot or does not overlap it.
    #[inline(always)]
    pub fn copy_down(self, source: SlotRef, count: usize) {
        for index in 0..count {
            // SAFETY: the type's invariant. Volatile, as in `clear_until`.
            let tag = unsafe { (source + index).0.add(8).cast::<Tag>().read_volatile() };
            (self + index).set(Val { bits: (source + index).read(0), tag });
        }
    }

    /// Moves the values from this slot up to `end` one slot up.
    #[inline(always)]
    pub fn shift_up(self, end: SlotRef) {
        let mut slot = end;
        while slot > self {
            slot.copy_down(slot - 1, 1);
            slot = slot - 1;
        }
    }
}

impl std::ops::Add<usize> for SlotRef {
    type Output = SlotRef;
    #[inline(always)]
    fn add(self, slots: usize) -> SlotRef {
        self.plus_bytes(slots.wrapping_mul(SLOT))
    }
}

impl std::ops::Sub<usize> for SlotRef {
    type Output = SlotRef;
    #[inline(always)]
    fn sub(self, slots: usize) -> SlotRef {
        self.minus_bytes(slots.wrapping_mul(SLOT))
    }
}

impl std::ops::Sub for SlotRef {
    type Output = usize;
    /// The number of slots from `lower` up to this one; 0 if it is not lower.
    #[inline(always)]
    fn sub(self, lower: SlotRef) -> usize {
        (self.0 as usize).saturating_sub(lower.0 as usize).div_euclid(SLOT)
    }
}

/// The integer that `float` equals, if that is small enough to be in an array. Faster than an exact test.
#[inline(always)]
pub fn small_whole(float: f64) -> Option<i64> {
    let whole = number::nearest_low_bits(float) as i32;
    (f64::from(whole) == float).then_some(whole.into())
}
