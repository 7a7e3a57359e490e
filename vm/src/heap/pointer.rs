//! Pointers to heap objects.
//!
//! Invariant: a `Gc` points to a live object of its type, in a page that records the state that owns it. The type
//! checks none of that, so outside the crate one comes only from behind an `unsafe` gate.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use semantics::Rules;

use super::page::Page;
use crate::object::LongHasher;
use crate::state::Vm;
use crate::value::Tag;

/// In an object's first byte: the collector has scanned it, so storing a pointer in it needs the barrier.
pub const BLACK: u8 = 1;
/// In an object's first byte: it is on the list of objects with a finalizer.
pub const FINALIZABLE: u8 = 2;
/// In the first byte of a userdata or of C data: it has been queued for its finalizer at some time.
pub const FINALIZED: u8 = 128;

/// A heap object. Its layout is `repr(C)`, and its first byte holds flags.
///
/// # Safety
/// The payload of every value with the tag `TAG` points to one of this type.
pub unsafe trait Object {
    const TAG: Tag;
}

/// A pointer to a live object (see the crate's notes). References made from it are short, and never overlap
/// one that writes.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

impl<T> Gc<T> {
    #[inline(always)]
    pub(crate) fn at(address: u64) -> Gc<T> {
        // SAFETY: callers pass the payload of a value with `T`'s tag, or a new cell.
        Gc(unsafe { NonNull::new_unchecked(address as *mut T) })
    }

    /// The reverse of `address`.
    ///
    /// # Safety
    /// A `T` is there, which lives while the pointer is used.
    #[inline(always)]
    pub unsafe fn from_address(address: u64) -> Gc<T> {
        Gc::at(address)
    }

    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0.as_ptr() as u64
    }

    /// The bytes that follow the object in its cell.
    #[inline(always)]
    pub(crate) fn tail(self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    /// The address of the state that owns the object.
    #[inline(always)]
    pub(crate) fn owner(self) -> *mut Vm {
        Page::of(self.address() as usize).owner()
    }

    /// That state's rules.
    #[inline(always)]
    pub(crate) fn rules<'a>(self) -> &'a Rules {
        // SAFETY: a state outlives its pages. The reference covers only a field that is never written, so it does not
        // disturb a `&mut Vm` that is live.
        unsafe { &(*self.owner()).rules }
    }

    /// How that state hashes long strings.
    #[inline(always)]
    pub(crate) fn long_hasher<'a>(self) -> &'a LongHasher {
        // SAFETY: as in `rules`.
        unsafe { &(*self.owner()).strings.long_hasher }
    }

    /// The object, for as long as the caller knows that it lives.
    #[inline(always)]
    pub(crate) fn borrow<'a>(self) -> &'a T {
        // SAFETY: the type's invariant.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn borrow_mut<'a>(mut self) -> &'a mut T {
        // SAFETY: the type's invariant.
        unsafe { self.0.as_mut() }
    }

    /// Runs the object's destructor. Only the collector does, once, when the object is dead.
    pub(crate) fn destroy(self) {
        // SAFETY: see above.
        unsafe { self.0.drop_in_place() }
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::hash::Hash for Gc<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        self.borrow()
    }
}

impl<T> DerefMut for Gc<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.borrow_mut()
    }
}
