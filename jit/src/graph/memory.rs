//! Kinds of places. Two operations can touch the same place only if their kinds overlap.

use vm::tier::{Gc, Str};

/// A set of kinds of places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory(u128);

const SLOT_KINDS: usize = 40;
const FIELD_KINDS: usize = 48;
const VARIABLE_KINDS: usize = 24;

impl Memory {
    /// What never changes.
    pub const NONE: Memory = Memory(0);
    /// What other code may change.
    pub const ALL: Memory = Memory(u128::MAX);
    pub const SLOTS: Memory = Memory((1 << SLOT_KINDS) - 1);
    pub const FIELDS: Memory = Memory(((1 << FIELD_KINDS) - 1) << SLOT_KINDS);
    pub const VARIABLES: Memory = Memory(((1 << VARIABLE_KINDS) - 1) << (SLOT_KINDS + FIELD_KINDS));
    /// A table's shape, and where its fields are.
    pub const SHAPE: Memory = Memory(1 << 112);
    pub const METATABLE: Memory = Memory(1 << 113);
    /// A table's flags, and the place and sizes of its array.
    pub const ARRAY: Memory = Memory(1 << 114);
    /// The values under any key that is not a short string.
    pub const ELEMENTS: Memory = Memory(1 << 115);
    /// What a table notes to give the borders and the order of keys that the reference would.
    pub const HISTORY: Memory = Memory(1 << 116);
    /// Where an upvalue's variable is.
    pub const CELLS: Memory = Memory(1 << 117);
    /// Whether the collector has scanned an object.
    pub const COLOUR: Memory = Memory(1 << 118);
    /// The top of the stack.
    pub const TOP: Memory = Memory(1 << 119);
    /// What C data points to.
    pub const FOREIGN: Memory = Memory(1 << 120);
    /// The budget of instructions.
    pub const FUEL: Memory = Memory(1 << 121);
    /// Where the stack is.
    pub const STACK: Memory = Memory(1 << 122);
    /// What a table is made of, apart from its values.
    pub const STRUCTURE: Memory = Memory::SHAPE.or(Memory::ARRAY);
    /// What storing under any key may change.
    pub const TABLES: Memory = Memory::STRUCTURE.or(Memory::FIELDS).or(Memory::ELEMENTS).or(Memory::HISTORY);

    pub fn slot(index: u16) -> Memory {
        Memory(1 << (usize::from(index) % SLOT_KINDS))
    }

    pub fn field(name: Gc<Str>) -> Memory {
        // Unlike the string's own hash, this is the same in every run.
        let hash = name.bytes().iter().fold(0, |sum, &byte| (sum * 31 + usize::from(byte)) & 0xffff);
        Memory(1 << (SLOT_KINDS + hash % FIELD_KINDS))
    }

    /// That of the variables with this identity, or of any.
    pub fn variable(identity: Option<u16>) -> Memory {
        let kind =
            |identity| Memory(1 << (SLOT_KINDS + FIELD_KINDS + usize::from(identity) % VARIABLE_KINDS));
        identity.map_or(Memory::VARIABLES, kind)
    }

    pub const fn or(self, other: Memory) -> Memory {
        Memory(self.0 | other.0)
    }

    pub fn overlaps(self, other: Memory) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Memory) -> bool {
        self.0 & !other.0 == 0
    }
}

impl std::ops::BitOr for Memory {
    type Output = Memory;

    fn bitor(self, other: Memory) -> Memory {
        self.or(other)
    }
}
