//! Tables.
//!
//! A table has an array part (`array`) and *fields*. While its keys are few short strings it is a *record*: a shared
//! shape (`shape`) holds the keys, and the fields are plain slots. Otherwise they are the entries of a dictionary
//! (`dictionary`). Either way fields are stored in the order of insertion, and a shape's id stands for their offsets.
//!
//! A script can see how the reference stores a table, through `#` and through `next`. So a table also follows the
//! reference's sizes (`rehash`), its search for a border (`border`) and its order of keys (`order`), apart from where
//! things are really stored.
//!
//! Invariant: a key from 1 to `span` is in the array, and any other is in at most one field.

mod array;
mod border;
pub(crate) mod dictionary;
mod freeze;
mod order;
mod rehash;
mod shape;
mod shuffle;
mod store;
mod traverse;

pub use dictionary::{ENTRY, Key};
pub use freeze::FROZEN;
pub use order::{History, NOTED_FIELDS, Placements};
pub use shape::{MAX_FIELDS, NO_OFFSET, Shape, ShapeId, Shapes};
pub use store::{KeyOrigin, MAX_COMPUTED_FIELDS};
pub use traverse::Position;

use crate::exec::Result;
use crate::heap::{Gc, Heap, Object};
use crate::object::Str;
use crate::state::Vm;
use crate::value::{SLOT, SlotRef, Tag, Val};

/// The array part may have nil below `bound`, and is initialised throughout.
pub const HOLEY: u8 = 4;
/// The dictionary may have positive integer keys.
pub const INT_KEYS: u8 = 8;
/// The fields are a dictionary, in a block.
pub const DICTIONARY: u8 = 16;
/// The shaped fields are in a block, not in the table's cell.
const FIELDS_APART: u8 = 32;
/// The array part is in a block, not in the table's cell.
const ARRAY_APART: u8 = 64;
/// A new key must get its node in the reference's order at once, as when another has been removed.
pub const PLACES_AT_ONCE: u8 = 128;

/// Arrays up to this size share the cell of the table that is made with them.
const MAX_INLINE_ARRAY: u32 = 16;

#[repr(C)]
#[cfg_attr(target_pointer_width = "32", repr(align(16)))]
pub struct Table {
    pub flags: u8,
    /// How many shaped fields there is room for.
    pub field_capacity: u8,
    /// The reference's hash part has at least `(1 << hash_bits) / 2` places.
    pub hash_bits: u8,
    /// How many keys after `size` are stored in the array, though the reference has them in its hash part.
    pub overflow: u8,
    pub shape: ShapeId,
    pub metatable: Option<Gc<Table>>,
    pub fields: SlotRef,
    /// `capacity` payloads, then as many tags.
    pub array: *mut u64,
    /// Keys from 1 to here can be read and overwritten directly. Unless the table is `HOLEY` they are all
    /// non-nil, and the array holds nothing after them.
    pub bound: u32,
    /// The size of the reference's array part.
    pub size: u32,
    pub capacity: u32,
    /// Where the reference would start to look for a border, or else the table's `History` or `HAS_HAD_ZERO`.
    pub hint: u32,
}

const _: () = assert!(size_of::<Table>() == 48);

// SAFETY: no other type has this tag.
unsafe impl Object for Table {
    const TAG: Tag = Tag::Table;
}

/// How a new table starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blueprint {
    /// The keys that it will get, each holding nil for now.
    pub shape: ShapeId,
    pub field_count: u8,
    pub field_capacity: u8,
    pub hash_bits: u8,
    pub array_size: u32,
}

impl Blueprint {
    pub fn new(array_size: u32, hash_size: u32) -> Blueprint {
        let field_capacity = hash_size.min(MAX_FIELDS as u32) as u8;
        let hash_bits = rehash::bits_for(hash_size as usize);
        Blueprint { shape: ShapeId::EMPTY, field_count: 0, field_capacity, hash_bits, array_size }
    }

    /// The capacity of the array in the table's cell; 0 if it needs a block.
    #[inline(always)]
    pub fn inline_array(self) -> u32 {
        if self.array_size <= MAX_INLINE_ARRAY { self.array_size } else { 0 }
    }

    /// The `hint` of the new table.
    #[inline(always)]
    pub fn hint(self, vm: &Vm) -> u32 {
        border::first_hint(vm.rules.runtime.border_search, self.array_size)
    }

    /// The bytes that follow the table in its cell.
    #[inline(always)]
    pub fn tail_bytes(self) -> usize {
        self.field_capacity as usize * SLOT + array::bytes_for(self.inline_array())
    }
}

impl Table {
    #[inline(always)]
    pub fn allocate(heap: &mut Heap, blueprint: Blueprint, hint: u32) -> Result<Gc<Table>> {
        let table = Table {
            flags: 0,
            field_capacity: blueprint.field_capacity,
            hash_bits: blueprint.hash_bits,
            overflow: 0,
            shape: blueprint.shape,
            metatable: None,
            fields: SlotRef::NULL,
            array: std::ptr::null_mut(),
            bound: 0,
            size: blueprint.array_size,
            capacity: blueprint.inline_array(),
            hint,
        };
        let mut table = heap.allocate(table, blueprint.tail_bytes())?;
        let fields = SlotRef(table.tail());
        fields.clear_until(fields + blueprint.field_count as usize);
        table.fields = fields;
        table.array = (fields + blueprint.field_capacity as usize).0.cast();
        if blueprint.array_size > MAX_INLINE_ARRAY {
            table.set_capacity(heap, blueprint.array_size, 0)?;
        }
        Ok(table)
    }
}

impl Vm {
    #[inline(always)]
    pub fn new_table_from(&mut self, blueprint: Blueprint) -> Result<Gc<Table>> {
        let hint = blueprint.hint(self);
        Table::allocate(&mut self.heap, blueprint, hint)
    }

    /// A table with the sizes that the reference would be asked for.
    pub fn new_table(&mut self, array_size: usize, hash_size: usize) -> Result<Gc<Table>> {
        if hash_size > MAX_COMPUTED_FIELDS {
            return self.new_dictionary(array_size, hash_size);
        }
        let blueprint = self.checked_blueprint(array_size, hash_size)?;
        self.new_table_from(blueprint)
    }

    /// As `new_table`, with its fields in a dictionary from the start.
    pub fn new_dictionary(&mut self, array_size: usize, hash_size: usize) -> Result<Gc<Table>> {
        let blueprint = self.checked_blueprint(array_size, hash_size)?;
        let table = self.new_table_from(Blueprint { field_capacity: 0, ..blueprint })?;
        table.start_dictionary(self, hash_size)?;
        Ok(table)
    }

    #[inline]
    fn checked_blueprint(&mut self, array_size: usize, hash_size: usize) -> Result<Blueprint> {
        if hash_size > array::MAX_SIZE as usize {
            return Err(self.runtime_error("table overflow"));
        } else if array_size > array::MAX_SIZE as usize {
            return Err(crate::exec::Unwind::OUT_OF_MEMORY);
        }
        Ok(Blueprint::new(array_size as u32, hash_size as u32))
    }
}

impl Gc<Table> {
    #[inline(always)]
    pub fn is(self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// Whether a shape of its own would be likely to last.
    pub fn is_settled(self) -> bool {
        !(self.is(INT_KEYS) || self.is(DICTIONARY) && self.dictionary().has_lost_shape())
    }

    /// The slot of a short string key, which may hold nil.
    #[inline(always)]
    pub fn field(self, shapes: &Shapes, key: Gc<Str>) -> Option<SlotRef> {
        if self.is(DICTIONARY) {
            self.dictionary().find(Key::short(key))
        } else {
            shapes[self.shape].find(key).map(|index| self.fields + index)
        }
    }

    #[inline(always)]
    pub fn get_field(self, shapes: &Shapes, key: Gc<Str>) -> Val {
        self.field(shapes, key).map_or(Val::NIL, SlotRef::get)
    }

    #[inline(always)]
    pub fn get_int(self, key: i64) -> Val {
        match self.direct_index(key) {
            Some(index) => self.element(index),
            None => self.get_distant(key),
        }
    }

    #[inline(never)]
    fn get_distant(self, key: i64) -> Val {
        if let Some(index) = self.reach(key) {
            return self.element_or_nil(index);
        }
        self.entry(Key::int(key)).map_or(Val::NIL, SlotRef::get)
    }

    #[inline(always)]
    fn entry(self, key: Key) -> Option<SlotRef> {
        if self.is(DICTIONARY) { self.dictionary().find(key) } else { None }
    }

    #[inline]
    pub fn get(self, shapes: &Shapes, key: Val) -> Val {
        if let Some(key) = key.to::<Str>().filter(|key| key.is_short()) {
            return self.get_field(shapes, key);
        }
        match key.as_index() {
            Some(key) => self.get_int(key),
            None => Key::new(key).and_then(|key| self.entry(key)).map_or(Val::NIL, SlotRef::get),
        }
    }

    /// Whether scanning it again for each young object stored in it would cost too much.
    #[inline(always)]
    pub fn is_large(self) -> bool {
        const LARGE: u32 = 256;
        self.capacity > LARGE || (self.is(DICTIONARY) && self.dictionary().capacity() > LARGE)
    }

    #[inline(always)]
    pub fn mark_blocks(self) {
        if self.is(ARRAY_APART) {
            Heap::mark_block(self.array.cast(), array::bytes_for(self.capacity));
        }
        if self.is(DICTIONARY) {
            let (block, size) = self.dictionary().block();
            Heap::mark_block(block, size);
        } else if self.is(FIELDS_APART) {
            Heap::mark_block(self.fields.0, self.field_capacity as usize * SLOT);
        }
    }

    /// A table that the collector will not scan again must mark its own new blocks.
    #[inline(always)]
    fn keep_blocks(self) {
        if self.is(crate::heap::BLACK) {
            self.mark_blocks();
        }
    }
}
