//! The operations. `signature` has what each takes, reads and writes.

use vm::cdata::{Class, Scalar};
use vm::tier::{Blueprint, Gc, Proto, ShapeId, Str, Tag, Val};

use super::{Range, Routine, Type};
pub use crate::machine::{Binary, FloatRelation, Relation, Unary};

/// A Lua value or a cell. It stays an object, and never becomes a number, until the graph is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant(Tag, u64);

impl Constant {
    pub fn value(self) -> Val {
        // SAFETY: it was made of a value that the state has, and nothing is collected while a graph exists.
        unsafe { Val::from_parts(self.0, self.1) }
    }
}

impl From<Val> for Constant {
    fn from(value: Val) -> Constant {
        Constant(value.tag(), if value.tag() <= Tag::True { 0 } else { value.bits() })
    }
}

/// The index of some shapes in `Graph::shape_sets`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeSet(pub u32);

/// Something that may be so of a node, its first operand. A test that holds gives that node narrowed, or a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// It has one of these tags.
    Type(Type),
    /// It is the second operand: a constant that is equal only to itself.
    Same,
    /// The string is short.
    Short,
    /// The integer is in the range.
    Range(Range),
    /// It is a closure of this function.
    Code(Gc<Proto>),
    /// The table has one of these shapes.
    Shapes(ShapeSet),
    /// The table is a dictionary.
    Dictionary,
    /// The entry, in the table and of the key that follow it, may be overwritten unannounced.
    Overwritable,
    /// The array has an element under the key that follows it.
    InBounds,
    /// The array has elements under all keys from the second operand to the third.
    Covers,
    /// All elements of the span have this tag.
    AllAre(Tag),
    /// The string has a byte at the index, from 0, that follows it.
    InString,
    /// The C data has a nature from the first to the second.
    Nature(u8, u8),
    /// The C data is of this type.
    CType(u16),
    /// The C data is the struct of this type, or points to one.
    Record(u16),
    /// It leads to elements of this type.
    Elements(u16),
    /// The address is not null.
    NonNull,
}

/// A field of a record: by its index in a shape, or else by its name in a table that the unit watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Gc<Str>,
    pub index: Option<u8>,
}

/// Where a value is kept, given the proof that leads there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// Slots count from that of the unit's function.
    Slot(u16),
    /// The slot of a local variable that closures share, with its identity if that is known.
    Shared(u16, Option<u16>),
    /// That of an upvalue, likewise.
    Variable(Option<u16>),
    Field(Field),
    /// The entry of a short string, with that if it is a constant.
    Named(Option<Gc<Str>>),
    /// The entry of any other key.
    Keyed,
    Element,
}

/// A function of the C library, or one that a version defines by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Power,
    Modulo,
    Function(vm::Intrinsic),
}

/// An instruction, by its function and number.
pub type Site = (Gc<Proto>, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // These are in no block.
    Constant(Constant),
    Truth(bool),
    Frame,
    Instruction(Site),
    /// What an exit makes in place of the allocation that is its first operand, from the operands that follow.
    Removed,
    /// A part of a removed struct: the operand, as C holds it at this offset.
    Member(Scalar, u32),

    /// It has an operand for each predecessor of its block.
    Phi,
    /// The phi of a loop that goes by this step from the second operand to the third at most.
    Counter(i32),
    /// How many more turns such a loop makes, given its counter and its end.
    TurnsLeft(i32),
    Select,

    // Conditions.
    Is(Test),
    Compare(Relation),
    FloatCompare(FloatRelation),
    /// Two values have the same tag.
    SameTag,
    /// Two values of one tag have the same payload.
    SamePayload,
    Not,
    Both,
    Either,
    /// True or false, as the condition is.
    Boolean,

    /// Leaves unless the condition holds.
    Guard,
    /// Leaves unless the test holds.
    Check(Test),
    /// As `Check`, at the start of a block that is reached only if the test holds.
    Narrow(Test),

    // Numbers. `Div` is unsigned.
    Binary(Binary),
    Unary(Unary),
    /// Of integers, by one that is positive.
    FloorDivide,
    Modulo,
    /// `a - floor(a / b) * b`.
    FlooredModulo,
    Math(Math),
    /// Any number as a float.
    AsFloat,
    /// Leaves unless the float is whole. Minus zero counts unless the sign matters.
    ToInteger {
        keeps_sign: bool,
    },

    // Values in memory.
    Load(Location),
    /// With the value, and perhaps the one that it replaces, if that has the same tag.
    Store(Location),
    /// The value in the slot, which is known to have this type, and to be the operand if there is one.
    Reload(u16, Type),
    /// What the runtime has just put in a slot that is not in use.
    Scratch(u16),
    /// Stores a value in the slot with this word in place of its tag: the link or the header of a frame.
    StoreLink(u16, u64),
    /// Tells the collector that the object now refers to the value.
    Barrier,

    // Tables.
    /// With its metatable, its fields and its elements. So many of the fields have been given their first value.
    NewTable(Blueprint, u8),
    /// The record of a table that has just been made with this shape, or that the unit watches.
    Fields(Option<ShapeId>),
    /// Gives the table, whose record and a value follow, the field that leads to this shape.
    AddField(Field, ShapeId),
    /// Stores the values in the new table after so many elements. They belong in the slots that follow this one.
    FillList(u32, u16),
    /// That of a table or a userdata, or nil.
    Metatable,
    SetMetatable,
    /// The shape of the metatable, or nil, rules out these events.
    Lacks(u32),
    /// The metatable, or nil, has this shape, and the second operand in the field `__index`.
    Inherits(ShapeId, Gc<Str>),
    HasFlags(u8),
    /// The key belongs in the table's array part.
    IsSpanned,
    /// The key, counted from 0, is in the part of the array that the reference traverses first.
    IsInOrder,
    Array,
    Bound,
    /// The element under a key that is known to be in the span, or in the array of a new table.
    ElementAt,
    /// The key of the element, which is then known to be small.
    KeyOf,
    /// The entry of a key in a dictionary.
    Find,
    /// The same, in any table.
    FindAnywhere,
    /// Stores under an integer key, at once if it is the next of the sequence. The fields may move only if it says so.
    Append {
        may_reshape: bool,
    },
    /// Takes the last element off a sequence of this length.
    Pop,

    // What tables note of their past, by the rules in `Memory::HISTORY`.
    /// `#` has given this border.
    NoteBorder,
    /// This key beyond the sequence has been read.
    NoteMiss,
    /// The value is about to be stored in the table, in this field if it is given.
    NoteStore(Option<Field>),
    /// With the old value and the new, the reference may insert the key of the field.
    MayInsert(Field),

    // Strings.
    Length,
    Byte,
    /// The string of one byte.
    Character,
    TypeName,

    // Closures.
    /// One made by the frame at this base, whose closure is the operand. What it captures is in its slots.
    NewClosure(Gc<Proto>, u16),
    Environment,
    Cell(u8),
    Variable,
    /// Closes the upvalues from this slot up.
    Close(u16),

    // C data.
    NewCData(Class),
    /// Of a payload and a box: the box, or new C data if that is nil.
    Rebox(Class),
    /// One that owns so many bytes, all zero.
    NewStruct(Class, u32),
    /// The address of those bytes.
    Storage,
    Payload,
    /// The pointer as an integer.
    AddressOf,
    /// At a pointer plus a count of bytes.
    LoadC(Scalar),
    StoreC(Scalar),
    /// Calls a C function whose result is of this kind. The operands are its address and its arguments.
    CallC(Option<Scalar>),

    // Two turns at once.
    Splat,
    Lanes(Binary),
    /// The floats at an element and after it, or at a pointer plus a count of bytes.
    LoadPair,
    /// The same, with the pair last. Elements get the tag of a float.
    StorePair,

    // Frames.
    /// Does for a pending frame what the interpreter would.
    Enter,
    SlotAddress(u16),
    /// How many values there are from the slot to the top.
    CountFrom(u16),
    /// The condition that the top is in this relation to the slot.
    TopIs(Relation, u16),
    /// Puts the top so many values after the slot.
    SetTop(u16),
    /// How many extra arguments the unit's function has.
    VarargCount,
    /// The one at an index that is below that count, or below the count of those that start in the given slot.
    Vararg(Option<u16>),

    // Other code.
    Runtime(Routine),
    /// Calls the closure in the slot with a count of arguments.
    Call(u16),
    /// Calls what is in the slot, which may be known to be a native function, with this link.
    CallValue {
        slot: u16,
        link: u64,
        is_native: bool,
    },
    /// Calls the metamethod that follows the frame at this base, for the instruction, with a count of arguments.
    CallHandler(u16),
    /// Has the runtime execute the instruction on the frame at this base. It gives the outcome of a test.
    Execute(u16),
    /// Notes that a yield may have to be refused.
    BarYields,
    /// Leaves if the unit has been discarded.
    Recheck,
    /// Pays towards the budget, and leaves if that is spent.
    Pay(u32),
    Poll,
    /// Counts a run of the instruction, and leaves at each multiple of this power of two.
    CountRun(u32),
    /// Lets the collector hear of a turn whose allocations were removed.
    ChargeRemoved,

    // These end a block.
    Jump,
    Branch,
    Exit,
    Return,
    /// Returns the values from the slot to the top.
    ReturnFrom(u16),
    /// Replaces the unit's frame by a call of the closure, with the arguments that follow it.
    TailCall,
    /// The same, with the closure also in this slot, and the arguments up to the top.
    TailCallFrom(u16),
}

impl Op {
    pub fn test(self) -> Option<Test> {
        if let Op::Check(test) | Op::Narrow(test) = self { Some(test) } else { None }
    }

    /// The same, or the test whose outcome it gives.
    pub fn any_test(self) -> Option<Test> {
        if let Op::Is(test) = self { Some(test) } else { self.test() }
    }

    pub fn is_allocation(self) -> bool {
        matches!(
            self,
            Op::NewTable(..) | Op::NewClosure(..) | Op::NewCData(_) | Op::Rebox(_) | Op::NewStruct(..)
        )
    }

    /// Whether what it gives is equal to no earlier value. Some versions give a closure again.
    pub fn has_new_identity(self) -> bool {
        self.is_allocation() && !matches!(self, Op::NewClosure(..) | Op::Rebox(_))
    }

    pub fn is_floating(self) -> bool {
        matches!(
            self,
            Op::Constant(_) | Op::Truth(_) | Op::Frame | Op::Instruction(_) | Op::Removed | Op::Member(..)
        )
    }
}
