//! What each operation takes, gives, reads and writes. Every pass goes by this table.

use vm::cdata::Scalar;

use super::routine::Answer;
use super::{Location, Memory, Op, Test, Type, Unary};
use crate::machine::Class;

/// How freely an operation may be reused, moved and dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mobility {
    /// Its value depends only on its operands and on what it reads, and it is safe wherever those are at hand.
    Free,
    /// It may be reused or dropped, but is safe only where it stands.
    Pinned,
    /// It may be dropped if nothing uses it, but each one has a value of its own.
    Fresh,
    /// It stays as it is.
    Fixed,
}

#[derive(Clone, Copy)]
pub struct Signature {
    /// The last type goes for any more operands.
    pub operands: &'static [Type],
    /// It may be narrower for a node: see `Graph::infer`.
    pub result: Type,
    pub reads: Memory,
    pub writes: Memory,
    pub mobility: Mobility,
    /// It has an exit, and is then never dropped.
    pub may_leave: bool,
}

macro_rules! takes {
    ($($operand:ident),* => $result:expr) => {
        Signature {
            operands: &[$(Type::$operand),*],
            result: $result,
            reads: Memory::NONE,
            writes: Memory::NONE,
            mobility: Mobility::Free,
            may_leave: false,
        }
    };
    ($($operand:ident),*) => {
        takes!($($operand),* => Type::NONE).with(Mobility::Fixed)
    };
}

impl Signature {
    fn with(self, mobility: Mobility) -> Signature {
        Signature { mobility, ..self }
    }

    fn reading(self, reads: Memory) -> Signature {
        Signature { reads, ..self }
    }

    fn writing(self, writes: Memory) -> Signature {
        Signature { writes, mobility: Mobility::Fixed, ..self }
    }

    fn leaving(self) -> Signature {
        Signature { may_leave: true, ..self }
    }

    /// Other code runs, which may do anything, and collect.
    fn calling(self) -> Signature {
        self.reading(Memory::ALL).writing(Memory::ALL)
    }

    pub fn is_call(&self) -> bool {
        self.writes == Memory::ALL
    }

    /// Whether the interpreter could not safely do the instruction again after it.
    pub fn is_irreversible(&self) -> bool {
        !self.writes.is_within(Memory::COLOUR | Memory::HISTORY)
    }
}

impl Type {
    const ANYTHING: Type = Type::VALUE.or(Type::CELL);
    const ANY_ENTRY: Type = Type::ENTRY.or(Type::OPEN_ENTRY);
    const ELEMENTS: Type = Type::SPAN.or(Type::ARRAY);
    const PLACE: Type = Type::ELEMENT.or(Type::POINTER);
    const PAIR_OR_OFFSET: Type = Type::PAIR.or(Type::INTEGER);
    const KEY: Type = Type::UNIQUE.or(Type::INTEGER);
    const HOLDER: Type = Type::TABLE.or(Type::CELL);
    const INSTANCE: Type = Type::TABLE.or(Type::of(vm::tier::Tag::Userdata));
    const ARGUMENT: Type = Type::NUMBER.or(Type::POINTER);
}

impl Test {
    /// That of a check which gives what this test proves.
    fn signature(self) -> Signature {
        match self {
            Test::Type(tags) => takes!(VALUE => tags),
            Test::Same => takes!(ANYTHING => Type::ANYTHING),
            Test::Short => takes!(STRING => Type::SHORT_STRING),
            Test::Range(_) => takes!(INTEGER => Type::INTEGER),
            Test::Code(_) => takes!(VALUE => Type::KNOWN_CLOSURE),
            Test::Shapes(_) => takes!(TABLE => Type::RECORD).reading(Memory::SHAPE),
            Test::Dictionary => takes!(TABLE => Type::DICTIONARY).reading(Memory::STRUCTURE),
            Test::Overwritable => takes!(ENTRY, TABLE, KEY => Type::OPEN_ENTRY).reading(Memory::TABLES),
            Test::InBounds => takes!(ARRAY, INTEGER => Type::ELEMENT).reading(Memory::ARRAY),
            Test::Covers => takes!(ARRAY, INTEGER => Type::SPAN).reading(Memory::ARRAY),
            Test::AllAre(_) => takes!(SPAN => Type::SPAN).reading(Memory::ARRAY | Memory::ELEMENTS),
            Test::InString => takes!(STRING, INTEGER => Type::BYTE),
            Test::Nature(..) | Test::CType(_) | Test::Record(_) | Test::Elements(_) => {
                takes!(CDATA => Type::CDATA)
            }
            Test::NonNull => takes!(INTEGER => Type::POINTER),
        }
    }

    /// Whether what it gives is its first operand, with more known of it.
    pub fn narrows(self) -> bool {
        matches!(self, Test::Type(_) | Test::Same | Test::Short | Test::Range(_) | Test::Code(_))
            || matches!(self, Test::Nature(..) | Test::CType(_) | Test::Record(_) | Test::Elements(_))
    }
}

impl Location {
    pub fn memory(self) -> Memory {
        match self {
            Location::Slot(index) => Memory::slot(index),
            Location::Shared(index, identity) => Memory::slot(index) | Memory::variable(identity),
            Location::Variable(identity) => Memory::variable(identity),
            Location::Field(field) => Memory::field(field.name),
            Location::Named(name) => name.map_or(Memory::FIELDS, Memory::field),
            Location::Keyed | Location::Element => Memory::ELEMENTS,
        }
    }

    fn load(self) -> Signature {
        let load = match self {
            Location::Slot(_) | Location::Shared(..) => takes!(FRAME => Type::VALUE),
            Location::Variable(_) => takes!(VARIABLE => Type::VALUE),
            Location::Field(_) => takes!(RECORD => Type::VALUE),
            Location::Named(_) | Location::Keyed => takes!(ANY_ENTRY => Type::VALUE),
            Location::Element => takes!(ELEMENT => Type::VALUE),
        };
        load.reading(self.memory())
    }

    fn store(self) -> Signature {
        let store = match self {
            Location::Slot(_) | Location::Shared(..) => takes!(FRAME, VALUE),
            Location::Variable(_) => takes!(VARIABLE, VALUE),
            Location::Field(_) => takes!(RECORD, VALUE),
            Location::Named(_) | Location::Keyed => takes!(OPEN_ENTRY, VALUE),
            Location::Element => takes!(ELEMENT, VALUE),
        };
        store.writing(self.memory())
    }
}

/// The type in which C's value of this kind is held.
pub fn type_of_scalar(scalar: Scalar) -> Type {
    if matches!(scalar, Scalar::Float | Scalar::Double) { Type::FLOAT } else { Type::INTEGER }
}

impl Op {
    #[inline]
    pub fn signature(self) -> Signature {
        use Memory as M;
        use Mobility::{Fixed, Fresh, Pinned};
        use Type as T;
        match self {
            Op::Constant(_) => takes!(=> T::ANYTHING),
            Op::Truth(_) => takes!(=> T::CONDITION),
            Op::Frame => takes!(=> T::FRAME),
            Op::Instruction(_) => takes!(=> T::ADDRESS),
            Op::Removed => takes!(VALUE => T::OBJECT).with(Fresh),
            Op::Member(..) => takes!(NUMBER => T::NUMBER).with(Fresh),

            Op::Phi => takes!(VALUE => T::VALUE).with(Fresh),
            Op::Counter(_) => takes!(INTEGER => T::INTEGER).with(Pinned),
            Op::TurnsLeft(_) => takes!(INTEGER => T::INTEGER),
            Op::Select => takes!(CONDITION, VALUE => T::VALUE),

            Op::Is(test) => Signature { result: T::CONDITION, ..test.signature() },
            Op::Compare(_) => takes!(INTEGER => T::CONDITION),
            Op::FloatCompare(_) => takes!(FLOAT => T::CONDITION),
            Op::SameTag | Op::SamePayload => takes!(VALUE => T::CONDITION),
            Op::Not | Op::Both | Op::Either => takes!(CONDITION => T::CONDITION),
            Op::Boolean => takes!(CONDITION => T::BOOLEAN),

            Op::Guard => takes!(CONDITION => T::NONE).leaving(),
            Op::Check(test) => test.signature().leaving(),
            Op::Narrow(test) => test.signature().with(Pinned),

            Op::Binary(op) if op.class() == Class::Float => takes!(FLOAT => T::FLOAT),
            Op::Binary(_) | Op::FloorDivide | Op::Modulo => takes!(INTEGER => T::INTEGER),
            Op::Unary(Unary::ToFloat | Unary::FromBits) => takes!(INTEGER => T::FLOAT),
            Op::Unary(Unary::Truncate | Unary::ToBits) => takes!(FLOAT => T::INTEGER),
            Op::Unary(Unary::Extend32 | Unary::SwapBytes) => takes!(INTEGER => T::INTEGER),
            Op::Unary(_) | Op::FlooredModulo | Op::Math(_) => takes!(FLOAT => T::FLOAT),
            Op::AsFloat => takes!(NUMBER => T::FLOAT),
            Op::ToInteger { .. } => takes!(FLOAT => T::INTEGER).leaving(),

            Op::Load(location) => location.load(),
            Op::Store(location) => location.store(),
            // Its type rests on checks that are not among its operands.
            Op::Reload(index, known) => takes!(VALUE => known).reading(M::slot(index)).with(Pinned),
            Op::Scratch(_) => takes!(=> T::VALUE).reading(M::SLOTS).with(Fresh),
            Op::StoreLink(index, _) => takes!(VALUE).writing(M::slot(index)),
            Op::Barrier => takes!(HOLDER, VALUE).reading(M::COLOUR),

            Op::NewTable(..) => takes!(METATABLE, VALUE => T::TABLE).with(Fresh),
            Op::Fields(_) => takes!(TABLE => T::RECORD).reading(M::SHAPE),
            Op::AddField(field, _) => {
                let writes = M::SHAPE | M::HISTORY | M::field(field.name);
                takes!(TABLE, RECORD, VALUE => T::RECORD).reading(M::STRUCTURE).writing(writes).leaving()
            }
            Op::FillList(..) => takes!(TABLE, VALUE).writing(M::TABLES | M::SLOTS).leaving(),
            Op::Metatable => takes!(INSTANCE => T::METATABLE).reading(M::METATABLE),
            Op::SetMetatable => takes!(TABLE).writing(M::METATABLE),
            Op::Lacks(_) => takes!(METATABLE => T::CONDITION).reading(M::SHAPE),
            Op::Inherits(_, name) => {
                takes!(METATABLE, TABLE => T::CONDITION).reading(M::SHAPE | M::field(name))
            }
            Op::HasFlags(_) => takes!(TABLE => T::CONDITION).reading(M::STRUCTURE),
            Op::IsSpanned | Op::IsInOrder => takes!(TABLE, INTEGER => T::CONDITION).reading(M::ARRAY),
            Op::Array => takes!(TABLE => T::ARRAY).reading(M::ARRAY),
            Op::Bound => takes!(ARRAY => T::INTEGER),
            Op::ElementAt => takes!(ELEMENTS, INTEGER => T::ELEMENT).reading(M::ARRAY).with(Pinned),
            Op::KeyOf => takes!(ELEMENT => T::INTEGER),
            Op::Find => takes!(DICTIONARY, KEY => T::ENTRY).reading(M::STRUCTURE),
            Op::FindAnywhere => takes!(TABLE, KEY => T::ENTRY).reading(M::STRUCTURE),
            Op::Append { may_reshape } => {
                let writes = if may_reshape { M::TABLES } else { M::ARRAY | M::ELEMENTS | M::HISTORY };
                takes!(TABLE, ARRAY, INTEGER, VALUE).writing(writes).leaving()
            }
            Op::Pop => takes!(TABLE, INTEGER).writing(M::ARRAY | M::HISTORY),

            Op::NoteBorder | Op::NoteMiss => takes!(TABLE, INTEGER).writing(M::HISTORY),
            Op::NoteStore(_) => takes!(TABLE, VALUE).writing(M::HISTORY),
            Op::MayInsert(_) => takes!(TABLE, VALUE => T::CONDITION).reading(M::HISTORY).with(Fresh),

            Op::Length => takes!(STRING => T::INTEGER),
            Op::Byte => takes!(BYTE => T::INTEGER),
            Op::Character => takes!(INTEGER => T::SHORT_STRING).leaving().reading(M::COLOUR),
            Op::TypeName => takes!(VALUE => T::SHORT_STRING),

            Op::NewClosure(..) => {
                takes!(KNOWN_CLOSURE => T::KNOWN_CLOSURE).with(Fresh).reading(M::SLOTS).leaving()
            }
            Op::Environment => takes!(CLOSURE => T::TABLE).reading(M::STACK),
            Op::Cell(_) => takes!(KNOWN_CLOSURE => T::CELL).reading(M::STACK),
            Op::Variable => takes!(CELL => T::VARIABLE).reading(M::CELLS),
            Op::Close(_) => takes!().reading(M::SLOTS).writing(M::CELLS),

            Op::NewCData(_) => takes!(INTEGER => T::CDATA).with(Fresh),
            Op::Rebox(_) => takes!(INTEGER, VALUE => T::CDATA).with(Fresh),
            Op::NewStruct(..) => takes!(=> T::CDATA).with(Fresh),
            Op::Storage => takes!(CDATA => T::POINTER),
            Op::AddressOf => takes!(POINTER => T::INTEGER),
            Op::Payload => takes!(CDATA => T::INTEGER),
            // No check tells that C's memory is there, so only the script's own logic makes a load safe.
            Op::LoadC(scalar) => {
                takes!(POINTER, INTEGER => type_of_scalar(scalar)).reading(M::FOREIGN).with(Pinned)
            }
            Op::StoreC(_) => takes!(POINTER, INTEGER, NUMBER).writing(M::FOREIGN),
            Op::CallC(result) => {
                takes!(ARGUMENT => result.map_or(T::NONE, type_of_scalar)).writing(M::FOREIGN)
            }

            Op::Splat => takes!(FLOAT => T::PAIR),
            Op::Lanes(_) => takes!(PAIR => T::PAIR),
            Op::LoadPair => takes!(PLACE, INTEGER => T::PAIR).reading(M::ELEMENTS | M::FOREIGN).with(Pinned),
            Op::StorePair => takes!(PLACE, PAIR_OR_OFFSET).writing(M::ELEMENTS | M::FOREIGN),

            Op::Enter => takes!().calling(),
            Op::SlotAddress(_) => takes!(=> T::ADDRESS).reading(M::STACK).with(Fresh),
            Op::CountFrom(_) => takes!(=> T::INTEGER).reading(M::TOP).with(Pinned),
            Op::TopIs(..) => takes!(=> T::CONDITION).reading(M::TOP).with(Pinned),
            Op::SetTop(_) => takes!(INTEGER).writing(M::TOP),
            Op::VarargCount => takes!(=> T::INTEGER).reading(M::STACK),
            Op::Vararg(None) => takes!(INTEGER => T::VALUE).reading(M::STACK).with(Pinned),
            Op::Vararg(Some(_)) => takes!(INTEGER => T::VALUE).reading(M::SLOTS).with(Pinned),

            Op::Runtime(routine) => {
                let routine = routine.description();
                let result = match routine.answer {
                    Answer::Nothing => T::NONE,
                    Answer::Integer(_) => T::INTEGER,
                    Answer::Object(result) => result,
                    Answer::Value | Answer::MaybeValue => T::VALUE,
                };
                let (operands, may_leave) = (routine.operands, routine.answer.may_decline());
                Signature {
                    operands,
                    result,
                    reads: routine.reads,
                    writes: routine.writes,
                    mobility: Fixed,
                    may_leave,
                }
            }
            Op::Call(_) => takes!(CLOSURE, INTEGER).calling(),
            Op::CallValue { .. } => takes!(INTEGER).calling(),
            Op::CallHandler(_) => takes!(ADDRESS, INTEGER).calling(),
            Op::Execute(_) => takes!(ADDRESS => T::CONDITION).calling(),
            Op::BarYields | Op::ChargeRemoved => takes!(),
            Op::CountRun(_) => takes!(ADDRESS).leaving(),
            Op::Recheck => takes!().leaving(),
            Op::Pay(_) => takes!().writing(M::FUEL).leaving(),
            // A collection that would move the stack or clear a weak entry leaves.
            Op::Poll => takes!().writing(M::COLOUR).leaving(),

            Op::Jump | Op::ReturnFrom(_) => takes!(),
            Op::Branch => takes!(CONDITION),
            Op::Exit => takes!().leaving(),
            Op::Return => takes!(VALUE),
            Op::TailCall | Op::TailCallFrom(_) => takes!(CLOSURE, VALUE),
        }
    }
}
