//! Where native code finds things: offsets in bytes.
//!
//! Invariant: the offsets that are written as numbers follow the layouts of a slot, a link, an object's flags and a
//! dictionary's buckets. Unlike the rest, they do not change with those by themselves.

use std::mem::offset_of;

use super::{Closure, Proto, Str, Table, Tier, Unit, Upvalue};
use crate::cdata::Owner;
use crate::heap::{Heap, Run};
use crate::limits::Governor;
use crate::object::Thread;
use crate::state::Vm;
use crate::table::dictionary::{self, Head};
use crate::table::{Shape, Shapes};

macro_rules! offsets {
    ($($name:ident = $offset:expr;)*) => { $(pub const $name: i32 = $offset as i32;)* };
}

offsets! {
    TAG = 8;
    CDATA_PAYLOAD = offset_of!(crate::cdata::CData, payload);
    CDATA_SIZE = size_of::<crate::cdata::CData>();
    OWNER_SIZE = size_of::<Owner>();
    OWNER_BLOCK = offset_of!(Owner, storage.block);
    OWNER_PADDING = offset_of!(Owner, storage.padding);
    OWNER_BYTES = offset_of!(Owner, storage.size);
    USERDATA_METATABLE = offset_of!(crate::object::Userdata, metatable);
    LINK_TAIL_CALLS = 9;
    VM_TOP = offset_of!(Vm, top);
    VM_LIMIT = offset_of!(Vm, limit);
    VM_THREAD = offset_of!(Vm, thread);
    VM_FUEL = offset_of!(Vm, governor) + offset_of!(Governor, fuel);
    VM_ERRNO = offset_of!(Vm, layouts.errno);
    VM_SHAPES = offset_of!(Vm, shapes) + offset_of!(Shapes, first);
    VM_RUNS = offset_of!(Vm, heap) + offset_of!(Heap, runs);
    VM_STACK_FLOOR = offset_of!(Vm, tier) + offset_of!(Tier, stack_floor);
    VM_SECOND_RESULT = offset_of!(Vm, tier) + offset_of!(Tier, second_result);
    VM_REMOVED_COUNTDOWN = offset_of!(Vm, tier) + offset_of!(Tier, removed_countdown);
    VM_TYPE_NAMES = offset_of!(Vm, tier) + offset_of!(Tier, type_names);
    RUN_SIZE = size_of::<Run>();
    RUN_CURSOR = offset_of!(Run, cursor);
    RUN_LIMIT = offset_of!(Run, limit);
    SHAPE_SIZE = size_of::<Shape>();
    SHAPE_EVENTS = offset_of!(Shape, events);
    FLAGS = 0;
    TABLE_SIZE = size_of::<Table>();
    TABLE_FIELD_CAPACITY = offset_of!(Table, field_capacity);
    TABLE_HASH_BITS = offset_of!(Table, hash_bits);
    TABLE_OVERFLOW = offset_of!(Table, overflow);
    TABLE_SHAPE = offset_of!(Table, shape);
    TABLE_METATABLE = offset_of!(Table, metatable);
    TABLE_FIELDS = offset_of!(Table, fields);
    TABLE_ARRAY = offset_of!(Table, array);
    TABLE_BOUND = offset_of!(Table, bound);
    TABLE_ARRAY_SIZE = offset_of!(Table, size);
    TABLE_CAPACITY = offset_of!(Table, capacity);
    TABLE_HINT = offset_of!(Table, hint);
    DICTIONARY_MASK = offset_of!(Head, mask) as isize - size_of::<Head>() as isize;
    DICTIONARY_FIRST_BUCKET = -(size_of::<Head>() as isize) - 4;
    ENTRY_SIZE = dictionary::ENTRY;
    ENTRY_KEY_TAG = dictionary::KEY_TAG;
    ENTRY_KEY_BITS = dictionary::KEY_BITS;
    ENTRY_VOLATILE = dictionary::VOLATILE;
    ENTRY_NEXT = dictionary::NEXT;

    STRING_HASH = offset_of!(Str, hash);
    STRING_LEN = offset_of!(Str, len);
    STRING_DATA = offset_of!(Str, data);
    CLOSURE_PROTO = offset_of!(Closure, proto);
    CLOSURE_ENVIRONMENT = offset_of!(Closure, environment);
    CLOSURE_UPVALUES = size_of::<Closure>();
    UPVALUE_SLOT = offset_of!(Upvalue, slot);
    PROTO_NATIVE_ENTRY = offset_of!(Proto, native_entry);
    THREAD_OPEN = offset_of!(Thread, open);
    THREAD_MAY_BE_BARRED = offset_of!(Thread, may_be_barred);
    UNIT_MAY_RUN = offset_of!(Unit, may_run);
}
