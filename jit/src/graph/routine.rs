//! The functions of the runtime that run no Lua code and never collect.

use vm::tier::runtime;

use super::{Memory, Range, Type};

/// What a routine returns. Where it can decline, the code leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    /// An integer that is in this range, unless it declines.
    Integer(Range),
    /// An object of this type, or 0 to decline.
    Object(Type),
    Value,
    /// A value, or `runtime::DECLINED`.
    MaybeValue,
}

/// An operand of the type `Type::VALUE` is passed as its payload and its tag.
pub struct Description {
    pub address: *const (),
    pub operands: &'static [Type],
    pub answer: Answer,
    pub reads: Memory,
    pub writes: Memory,
}

macro_rules! routines {
    ($($name:ident = $function:ident($($operand:ident),*) -> $answer:expr, reads $reads:expr, writes $writes:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine {
            $($name,)*
        }

        impl Routine {
            pub fn description(self) -> Description {
                match self {
                    $(Routine::$name => Description {
                        address: runtime::$function as *const (),
                        operands: &[$(Type::$operand),*],
                        answer: $answer,
                        reads: $reads,
                        writes: $writes,
                    },)*
                }
            }
        }
    };
}

const NONE: Memory = Memory::NONE;
const SLOTS: Memory = Memory::SLOTS;
const LIST: Memory = Memory::SLOTS.or(Memory::TOP);
const TABLES: Memory = Memory::TABLES;
const CHAINS: Memory = Memory::TABLES.or(Memory::METATABLE);
const SEQUENCE: Memory = Memory::ARRAY.or(Memory::ELEMENTS).or(Memory::HISTORY);
const FOREIGN: Memory = Memory::FOREIGN;

const DONE: Answer = Answer::Integer(Range::only(1));
const STORED: Answer = Answer::Integer(Range::new(runtime::Stored::Reshaped as i64, i64::MAX));
const STORED_IN_PLACE: Answer = Answer::Integer(Range::only(runtime::Stored::InPlace as i64));
const COUNT: Answer = Answer::Integer(Range::UNSIGNED_HALF);
const YES_OR_NO: Answer = Answer::Integer(Range::new(0, 1));

routines! {
    GetField = get_field(VALUE, SHORT_STRING) -> Answer::MaybeValue, reads CHAINS, writes NONE;
    Get = get(TABLE, VALUE) -> Answer::MaybeValue, reads CHAINS, writes NONE;
    RawGet = raw_get(TABLE, VALUE) -> Answer::Value, reads TABLES, writes NONE;
    SetField = set_field(TABLE, SHORT_STRING, VALUE) -> STORED, reads CHAINS, writes TABLES;
    Set = set(TABLE, VALUE, VALUE) -> STORED, reads CHAINS, writes TABLES;
    SetInteger = set_int(TABLE, INTEGER, VALUE) -> STORED, reads CHAINS, writes TABLES;
    SetElement = set_int(TABLE, INTEGER, VALUE) -> STORED_IN_PLACE, reads CHAINS, writes SEQUENCE;
    Border = border(TABLE) -> Answer::Integer(Range::FULL), reads TABLES, writes SEQUENCE;
    NewTable = new_table(ADDRESS) -> Answer::Object(Type::TABLE), reads NONE, writes NONE;
    SetList = set_list(ADDRESS, INTEGER, INTEGER) -> DONE, reads SLOTS, writes TABLES;
    Next = next(ADDRESS, ADDRESS, VALUE) -> YES_OR_NO, reads TABLES, writes NONE;

    Equals = equals(VALUE, VALUE) -> YES_OR_NO, reads CHAINS, writes NONE;
    OrderStrings = order_strings(STRING, STRING) -> Answer::Integer(Range::FULL), reads NONE, writes NONE;
    Join = join(ADDRESS, INTEGER) -> Answer::Object(Type::STRING), reads SLOTS, writes NONE;
    Substring = substring(STRING, INTEGER, INTEGER) -> Answer::Object(Type::STRING), reads NONE, writes NONE;

    IndexCData = cdata_index(CDATA, VALUE) -> Answer::MaybeValue, reads FOREIGN.or(TABLES), writes NONE;
    NewCData = cdata_new(ADDRESS, INTEGER) -> Answer::Object(Type::CDATA), reads SLOTS.or(TABLES), writes NONE;
    CText = c_text(STRING) -> Answer::Integer(Range::POSITIVE), reads NONE, writes NONE;
    AssignCData = cdata_assign(CDATA, VALUE, VALUE) -> DONE, reads NONE, writes FOREIGN;

    MoveValues = move_values(ADDRESS, ADDRESS) -> Answer::Nothing, reads LIST, writes LIST;
    CopyVarargs = copy_varargs(ADDRESS, ADDRESS) -> DONE, reads SLOTS, writes LIST;
    FastPath = fast_path(ADDRESS, INTEGER) -> COUNT, reads Memory::ALL, writes SLOTS.or(FOREIGN);
    // Working out an order may move the fields, and passing many holes may lower the bound.
    TraversingFastPath = fast_path(ADDRESS, INTEGER) -> COUNT, reads Memory::ALL, writes SLOTS.or(Memory::STRUCTURE);
    StoringFastPath = fast_path(ADDRESS, INTEGER) -> COUNT, reads Memory::ALL, writes SLOTS.or(TABLES);
}

impl Answer {
    pub fn may_decline(self) -> bool {
        !matches!(self, Answer::Nothing | Answer::Value | Answer::Integer(Range::FULL))
    }
}
