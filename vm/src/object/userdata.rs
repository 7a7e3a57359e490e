//! Userdata: a Rust value or bytes for C code, with a metatable and user values.
//!
//! Invariant: the data stays where it is, and a Rust value there is only ever shared. One that needs dropping is on the
//! collector's list, which drops it before its block is freed.

use std::any::Any;

use crate::exec::Result;
use crate::heap::{Gc, Object};
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SLOT, SlotRef, Tag};

#[repr(C)]
pub struct Userdata {
    pub flags: u8,
    /// The data takes no room, and the block has a byte all the same, so that its address is its own.
    is_empty: bool,
    pub user_value_count: u16,
    pub metatable: Option<Gc<Table>>,
    /// A block with the slots of the user values, then the data.
    pub block: SlotRef,
    pub block_size: usize,
    pub data: *mut dyn Any,
}

/// The data of a userdata that C code has made: the rest of its block.
pub struct ForeignBytes;

// SAFETY: no other type has this tag.
unsafe impl Object for Userdata {
    const TAG: Tag = Tag::Userdata;
}

impl Drop for Userdata {
    fn drop(&mut self) {
        // SAFETY: the block is swept only after the userdata is destroyed.
        let destroy = || unsafe { self.data.drop_in_place() };
        // A sweep cannot be left half done. The panic hook has had its say.
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(destroy));
    }
}

impl Gc<Userdata> {
    pub fn user_value(self, index: usize) -> Option<SlotRef> {
        (index < self.user_value_count as usize).then(|| self.block + index)
    }

    /// Where its data is.
    #[inline(always)]
    pub fn data_address(self) -> *mut u8 {
        self.data.cast()
    }

    pub fn data_size(self) -> usize {
        self.block_size - self.user_value_count as usize * SLOT - usize::from(self.is_empty)
    }

    #[inline]
    pub fn downcast<'a, T: 'static>(self) -> Option<&'a T> {
        // SAFETY: the data lives as long as the userdata, and is only ever shared.
        unsafe { &*self.data }.downcast_ref()
    }
}

impl Vm {
    pub fn new_userdata<T: 'static>(&mut self, value: T, user_value_count: u16) -> Result<Gc<Userdata>> {
        self.new_userdata_of_size(value, size_of::<T>(), user_value_count)
    }

    /// A userdata with `size` uninitialised bytes.
    pub fn new_foreign_userdata(&mut self, size: usize, user_value_count: u16) -> Result<Gc<Userdata>> {
        self.new_userdata_of_size(ForeignBytes, size, user_value_count)
    }

    #[inline(always)]
    fn new_userdata_of_size<T: 'static>(
        &mut self,
        value: T,
        size: usize,
        user_value_count: u16,
    ) -> Result<Gc<Userdata>> {
        const { assert!(align_of::<T>() <= SLOT) };
        let block_size = size.max(1).saturating_add(user_value_count as usize * SLOT);
        let block = SlotRef(self.heap.block(block_size)?);
        let after_values = block + user_value_count as usize;
        block.clear_until(after_values);
        let mut userdata = self.heap.allocate(std::mem::MaybeUninit::<Userdata>::uninit(), 0)?;
        let data = after_values.0.cast::<T>();
        // SAFETY: the block has room for a `T` there, at its alignment.
        unsafe { data.write(value) };
        let is_empty = size == 0;
        userdata.write(Userdata {
            flags: 0,
            is_empty,
            user_value_count,
            metatable: None,
            block,
            block_size,
            data,
        });
        let userdata = Gc::<Userdata>::at(userdata.address());
        if std::mem::needs_drop::<T>() {
            self.gc.userdata.push(userdata);
        }
        if self.rules.runtime.environments && user_value_count > 0 {
            block.set(self.thread.globals);
        }
        if self.rules.runtime.finalizers_only_on_userdata {
            self.gc.register_finalizer(userdata.into());
        }
        Ok(userdata)
    }
}
