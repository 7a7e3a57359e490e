//! Rust data that a state refers to: its own, or lent to it for the length of a scope.
//!
//! Invariant: data is taken away only while nothing borrows it. Lent data is borrowed only for the length of a call,
//! never by a guard that is handed out, so no borrow outlives its scope. A borrow starts only through a `Held`, which
//! is not `Send`, so two never start at once. A guard may end one on any thread.

use std::any::TypeId;
use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::rc::Rc;

use super::sharing::{Count, MaybeSync, Shared};

/// As `Rc<RefCell<T>>`, with guards that own a share, and with data that can be taken away.
pub struct Held<T>(Rc<Kept<T>>);

/// A [`Held`] of some type.
#[derive(Clone)]
pub struct AnyHeld {
    kept: Rc<dyn AnyKept>,
    /// That of the data. Each call asks, and this is quicker to reach than the table of methods.
    type_id: TypeId,
}

/// Each call takes a share of a `Held`, which is quick since that count is never atomic. That of the guards may be.
#[cfg(feature = "send")]
type Kept<T> = Shared<Loaned<T>>;
#[cfg(not(feature = "send"))]
type Kept<T> = Loaned<T>;

struct Loaned<T> {
    /// How many shared borrows there are, or `EXCLUSIVE`.
    borrows: Count,
    /// How many of them are for a call.
    calls: Cell<usize>,
    /// It is replaced only while there is no borrow.
    place: UnsafeCell<Lodging<T>>,
}

const EXCLUSIVE: usize = usize::MAX;

enum Lodging<T> {
    Owned(T),
    /// Borrowed until a scope ends.
    Lent {
        data: NonNull<T>,
        is_mutable: bool,
    },
    Gone,
}

/// Why data cannot be borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is borrowed in a way that excludes this.
    InUse,
    /// It has been taken, or its scope has ended.
    Gone,
    /// It was lent through a shared reference.
    ReadOnly,
    /// It was lent to a scope, which a guard could outlive.
    Scoped,
}

/// A shared borrow.
pub struct Ref<T>(Shared<Loaned<T>>, NonNull<T>);

/// An exclusive borrow.
pub struct RefMut<T>(Shared<Loaned<T>>, NonNull<T>, PhantomData<*mut T>);

// SAFETY: a guard touches only its data and two atomic counts, and the last one to go may drop the data.
#[cfg(feature = "send")]
unsafe impl<T: Send + Sync> Send for Ref<T> {}
// SAFETY: as above.
#[cfg(feature = "send")]
unsafe impl<T: Send> Send for RefMut<T> {}
// SAFETY: a reference to a guard gives only a reference to its data.
#[cfg(feature = "send")]
unsafe impl<T: Sync> Sync for Ref<T> {}
// SAFETY: as above.
#[cfg(feature = "send")]
unsafe impl<T: Sync> Sync for RefMut<T> {}

impl<T> Loaned<T> {
    /// Starts a shared borrow, which the caller ends.
    #[inline(always)]
    fn share(&self, may_be_lent: bool) -> Result<NonNull<T>, Refusal> {
        if self.borrows.get() >= EXCLUSIVE - 1 {
            return Err(Refusal::InUse);
        }
        // SAFETY: there is no exclusive borrow.
        let data = match unsafe { &*self.place.get() } {
            Lodging::Owned(data) => NonNull::from(data),
            Lodging::Lent { data, .. } if may_be_lent => *data,
            Lodging::Lent { .. } => return Err(Refusal::Scoped),
            Lodging::Gone => return Err(Refusal::Gone),
        };
        self.borrows.increase();
        Ok(data)
    }

    /// Starts an exclusive borrow, which the caller ends.
    #[inline(always)]
    fn monopolise(&self, may_be_lent: bool) -> Result<NonNull<T>, Refusal> {
        if self.borrows.get() != 0 {
            return Err(Refusal::InUse);
        }
        // SAFETY: there is no borrow.
        let data = match unsafe { &mut *self.place.get() } {
            Lodging::Owned(data) => NonNull::from(data),
            Lodging::Lent { is_mutable: false, .. } => return Err(Refusal::ReadOnly),
            Lodging::Lent { data, .. } if may_be_lent => *data,
            Lodging::Lent { .. } => return Err(Refusal::Scoped),
            Lodging::Gone => return Err(Refusal::Gone),
        };
        self.borrows.set(EXCLUSIVE);
        Ok(data)
    }

    /// Runs `work`, and then ends the borrow that has been started for it.
    #[inline(always)]
    fn call<R>(&self, is_exclusive: bool, work: impl FnOnce() -> R) -> R {
        struct Call<'a, T>(&'a Loaned<T>, bool);
        impl<T> Drop for Call<'_, T> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.calls.update(|calls| calls - 1);
                if self.1 { self.0.borrows.set(0) } else { self.0.borrows.decrease() }
            }
        }
        self.calls.update(|calls| calls + 1);
        let _call = Call(self, is_exclusive);
        work()
    }
}

impl<T> Clone for Held<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Held(self.0.clone())
    }
}

impl<T> Held<T> {
    /// Holds `data` itself.
    pub fn new(data: T) -> Held<T> {
        Held::at(Lodging::Owned(data))
    }

    /// # Safety
    /// Until `recall`, nothing else changes the data, nor reads it if it `is_mutable`.
    pub(super) unsafe fn lent(data: NonNull<T>, is_mutable: bool) -> Held<T> {
        Held::at(Lodging::Lent { data, is_mutable })
    }

    fn at(place: Lodging<T>) -> Held<T> {
        let loaned = Loaned { borrows: Count::default(), calls: Cell::new(0), place: UnsafeCell::new(place) };
        Held(Rc::new(Kept::from(loaned)))
    }

    fn share_for_guard(&self) -> Shared<Loaned<T>> {
        Shared::<Loaned<T>>::clone(&self.0)
    }

    /// Borrows data that is its own. The guard may read it on one thread while a call does on another.
    pub fn borrow(&self) -> Result<Ref<T>, Refusal>
    where
        T: MaybeSync,
    {
        self.0.share(false).map(|data| Ref(self.share_for_guard(), data))
    }

    /// Borrows data that is its own, exclusively.
    pub fn borrow_mut(&self) -> Result<RefMut<T>, Refusal> {
        self.0.monopolise(false).map(|data| RefMut(self.share_for_guard(), data, PhantomData))
    }

    /// Borrows any data for the length of a call. No scope that was open before it can end during it.
    #[inline(always)]
    pub fn with<R>(&self, work: impl FnOnce(&T) -> R) -> Result<R, Refusal> {
        let data = self.0.share(true)?;
        // SAFETY: the count of borrows keeps the data in place, and writers away.
        Ok(self.0.call(false, || work(unsafe { data.as_ref() })))
    }

    /// As `with`, exclusively.
    #[inline(always)]
    pub fn with_mut<R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R, Refusal> {
        let mut data = self.0.monopolise(true)?;
        // SAFETY: this is the only borrow.
        Ok(self.0.call(true, || work(unsafe { data.as_mut() })))
    }

    /// Takes out data that is its own.
    pub fn take(&self) -> Result<T, Refusal> {
        drop(self.borrow_mut()?);
        match self.vacate() {
            Lodging::Owned(data) => Ok(data),
            _ => Err(Refusal::Gone),
        }
    }

    /// Ends a loan.
    pub(super) fn recall(&self) {
        self.vacate();
    }

    fn vacate(&self) -> Lodging<T> {
        assert!(self.0.borrows.get() == 0, "data is taken away only between borrows");
        // SAFETY: there is no borrow.
        unsafe { self.0.place.get().replace(Lodging::Gone) }
    }
}

trait AnyKept {
    fn is_in_call(&self) -> bool;
    fn is_gone(&self) -> bool;
}

impl<T> AnyKept for Kept<T> {
    fn is_in_call(&self) -> bool {
        self.calls.get() > 0
    }

    fn is_gone(&self) -> bool {
        // SAFETY: there is no borrow.
        self.borrows.get() == 0 && matches!(unsafe { &*self.place.get() }, Lodging::Gone)
    }
}

impl<T: 'static> From<Held<T>> for AnyHeld {
    fn from(held: Held<T>) -> AnyHeld {
        AnyHeld { kept: held.0, type_id: TypeId::of::<T>() }
    }
}

impl AnyHeld {
    /// A share of it, if it is of a `T`.
    #[inline(always)]
    pub fn downcast<T: 'static>(&self) -> Option<Held<T>> {
        // SAFETY: it was made of an `Rc` of that type.
        let cast = || unsafe { Rc::from_raw(Rc::into_raw(self.kept.clone()).cast::<Kept<T>>()) };
        (self.type_id == TypeId::of::<T>()).then(|| Held(cast()))
    }

    /// The type of the data.
    pub fn data_type(&self) -> TypeId {
        self.type_id
    }

    /// Whether [`Held::with`] or [`Held::with_mut`] is under way.
    pub fn is_in_call(&self) -> bool {
        self.kept.is_in_call()
    }

    /// Whether the data has been taken, or its scope has ended.
    pub fn is_gone(&self) -> bool {
        self.kept.is_gone()
    }
}

impl<T> Deref for Ref<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the count of borrows keeps the data in place, and writers away.
        unsafe { self.1.as_ref() }
    }
}

impl<T> Drop for Ref<T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.borrows.decrease();
    }
}

impl<T> Deref for RefMut<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this is the only borrow.
        unsafe { self.1.as_ref() }
    }
}

impl<T> DerefMut for RefMut<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the only borrow.
        unsafe { self.1.as_mut() }
    }
}

impl<T> Drop for RefMut<T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.borrows.set(0);
    }
}
