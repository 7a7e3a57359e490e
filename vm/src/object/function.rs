//! Lua functions, their upvalues, and functions written in Rust.
//!
//! Invariant: an upvalue's `slot` always leads to its value: in a stack while it is open, and in its own `storage` once
//! it is closed. Whoever makes a closure fills its upvalues before the next poll.

use super::Proto;
use crate::Lua;
use crate::exec::Result;
use crate::heap::{Gc, MAX_CELL, Object};
use crate::ops::{FastPath, Intrinsic};
use crate::state::Vm;
use crate::table::Table;
use crate::taint::Label;
use crate::value::{SLOT, SlotRef, Tag, Val};

/// A Lua function. Pointers to its upvalues follow it.
#[repr(C)]
pub struct Closure {
    pub flags: u8,
    pub upvalue_count: u8,
    pub(crate) label: Label,
    /// Not a heap object itself, but part of its chunk.
    pub proto: Gc<Proto>,
    /// Where its globals are, on versions with environments.
    pub environment: Gc<Table>,
}

// SAFETY: no other type has this tag.
unsafe impl Object for Closure {
    const TAG: Tag = Tag::Closure;
}

impl Gc<Proto> {
    /// How many bytes each of its closures takes.
    pub fn closure_size(self) -> usize {
        size_of::<Closure>() + usize::from(self.upvalue_count) * size_of::<Gc<Upvalue>>()
    }
}

impl Gc<Closure> {
    #[inline(always)]
    pub fn upvalues<'a>(self) -> &'a mut [Gc<Upvalue>] {
        // SAFETY: the closure was allocated with room for them, and its maker fills them before any poll.
        unsafe { std::slice::from_raw_parts_mut(self.tail().cast(), self.upvalue_count as usize) }
    }

    /// Upvalue `index` of the running function, which the verifier has checked.
    #[inline(always)]
    pub fn upvalue(self, index: u16) -> Gc<Upvalue> {
        debug_assert!(index < self.upvalue_count.into());
        // SAFETY: see above.
        unsafe { *self.upvalues().get_unchecked(index as usize) }
    }
}

/// A variable that closures share: *open* while it lives in a stack, *closed* once it has moved in here.
#[repr(C)]
pub struct Upvalue {
    pub flags: u8,
    pub(crate) label: Label,
    pub slot: SlotRef,
    /// The value when closed. When open, the payload is the next open upvalue down the stack, or 0.
    pub storage: Val,
}

// SAFETY: no other type has this tag.
unsafe impl Object for Upvalue {
    const TAG: Tag = Tag::Upvalue;
}

impl Gc<Upvalue> {
    #[inline(always)]
    pub fn next_open(self) -> Option<Gc<Upvalue>> {
        (self.storage.bits != 0).then(|| Gc::at(self.storage.bits))
    }

    pub fn is_open(self) -> bool {
        self.slot.0.cast_const() != (&raw const self.storage).cast()
    }

    #[inline(always)]
    pub fn close(mut self, value: Val) {
        self.slot = SlotRef(self.address() as *mut u8).plus_bytes(std::mem::offset_of!(Upvalue, storage));
        self.slot.set(value);
    }
}

/// The body of a function written in Rust. It returns how many values on top of the stack are its results.
pub type NativeFn = fn(&mut Lua) -> Result<usize>;

/// A function written in Rust. The slots of its upvalues follow it, and then the address of any C function that
/// it stands for.
#[repr(C)]
pub struct Native {
    pub flags: u8,
    pub upvalue_count: u8,
    pub intrinsic: Option<Intrinsic>,
    pub is_foreign: bool,
    pub body: NativeFn,
    pub fast_path: Option<FastPath>,
    pub environment: Gc<Table>,
}

const _: () = assert!(size_of::<Native>() + u8::MAX as usize * SLOT + size_of::<usize>() <= MAX_CELL);

// SAFETY: no other type has this tag.
unsafe impl Object for Native {
    const TAG: Tag = Tag::Native;
}

impl Gc<Native> {
    #[inline(always)]
    pub fn upvalue(self, index: usize) -> Option<SlotRef> {
        (index < self.upvalue_count as usize).then(|| SlotRef(self.tail()) + index)
    }

    #[inline(always)]
    fn after_upvalues(self) -> SlotRef {
        SlotRef(self.tail()) + self.upvalue_count.into()
    }

    /// The C function that it stands for.
    #[inline(always)]
    pub fn foreign_address(self) -> Option<usize> {
        self.is_foreign.then(|| self.after_upvalues().read(0))
    }
}

impl Vm {
    /// A closure whose upvalues the caller must fill.
    #[inline(always)]
    pub fn new_closure(&mut self, mut proto: Gc<Proto>, environment: Gc<Table>) -> Result<Gc<Closure>> {
        proto.closure_count = proto.closure_count.saturating_add(1);
        let upvalue_count = proto.upvalue_count;
        self.heap.allocate(
            Closure { flags: 0, upvalue_count, label: Label::UNSET, proto, environment },
            upvalue_count as usize * size_of::<Gc<Upvalue>>(),
        )
    }

    pub fn new_closed_upvalue(&mut self, value: Val) -> Result<Gc<Upvalue>> {
        let upvalue = self
            .heap
            .allocate(Upvalue { flags: 0, label: Label::UNSET, slot: SlotRef::NULL, storage: Val::NIL }, 0)?;
        upvalue.close(value);
        Ok(upvalue)
    }

    #[inline(always)]
    pub fn set_upvalue(&mut self, upvalue: Gc<Upvalue>, value: Val) {
        upvalue.slot.set(value);
        self.barrier(upvalue, value);
    }

    pub fn new_native(
        &mut self,
        body: NativeFn,
        intrinsic: Option<Intrinsic>,
        upvalues: impl ExactSizeIterator<Item = Val>,
    ) -> Result<Gc<Native>> {
        self.allocate_native(body, intrinsic, upvalues, None)
    }

    /// A function whose `body` calls the C function at `address`.
    pub fn new_foreign(
        &mut self,
        body: NativeFn,
        address: usize,
        upvalues: impl ExactSizeIterator<Item = Val>,
    ) -> Result<Gc<Native>> {
        self.has_c_functions = true;
        self.allocate_native(body, None, upvalues, Some(address))
    }

    #[inline(always)]
    fn allocate_native(
        &mut self,
        body: NativeFn,
        intrinsic: Option<Intrinsic>,
        upvalues: impl ExactSizeIterator<Item = Val>,
        address: Option<usize>,
    ) -> Result<Gc<Native>> {
        let upvalue_count = u8::try_from(upvalues.len()).unwrap_or(u8::MAX);
        let fast_path =
            intrinsic.filter(|&intrinsic| intrinsic != Intrinsic::ProtectedCall).map(Intrinsic::fast_path);
        let (is_foreign, environment) = (address.is_some(), self.thread.globals);
        let native = Native { flags: 0, upvalue_count, intrinsic, is_foreign, body, fast_path, environment };
        let tail = upvalue_count as usize * SLOT + size_of_val(address.as_slice());
        let native = self.heap.allocate(native, tail)?;
        address.inspect(|&address| native.after_upvalues().write(0, address));
        (0..)
            .map_while(|index| native.upvalue(index))
            .zip(upvalues)
            .for_each(|(slot, value)| slot.set(value));
        Ok(native)
    }
}
