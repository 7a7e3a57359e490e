//! Rust data that a state refers to: its own, or borrowed for the length of a scope.
//!
//! Invariant: data is taken away only while nothing borrows it. Lent data is borrowed only for the length of a call,
//! never by a guard that is handed out, so no borrow outlives its scope.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::rc::Rc;

use crate::{Lua, Result};

/// As `Rc<RefCell<T>>`, with guards that own a share, and with data that can be taken away.
pub struct Held<T>(Rc<Loaned<T>>);

struct Loaned<T> {
    /// How many shared borrows there are, or `EXCLUSIVE`.
    borrows: Cell<usize>,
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
pub struct Ref<T>(Held<T>, NonNull<T>);

/// An exclusive borrow.
pub struct RefMut<T>(Held<T>, NonNull<T>, PhantomData<*mut T>);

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

    fn at(place: Lodging<T>) -> Held<T> {
        Held(Rc::new(Loaned { borrows: Cell::new(0), place: UnsafeCell::new(place) }))
    }

    #[inline(always)]
    fn share(self, may_be_lent: bool) -> std::result::Result<Ref<T>, Refusal> {
        if self.0.borrows.get() >= EXCLUSIVE - 1 {
            return Err(Refusal::InUse);
        }
        // SAFETY: there is no exclusive borrow.
        let data = match unsafe { &*self.0.place.get() } {
            Lodging::Owned(data) => NonNull::from(data),
            Lodging::Lent { data, .. } if may_be_lent => *data,
            Lodging::Lent { .. } => return Err(Refusal::Scoped),
            Lodging::Gone => return Err(Refusal::Gone),
        };
        self.0.borrows.set(self.0.borrows.get() + 1);
        Ok(Ref(self, data))
    }

    #[inline(always)]
    fn monopolise(self, may_be_lent: bool) -> std::result::Result<RefMut<T>, Refusal> {
        if self.0.borrows.get() != 0 {
            return Err(Refusal::InUse);
        }
        // SAFETY: there is no borrow.
        let data = match unsafe { &mut *self.0.place.get() } {
            Lodging::Owned(data) => NonNull::from(data),
            Lodging::Lent { is_mutable: false, .. } => return Err(Refusal::ReadOnly),
            Lodging::Lent { data, .. } if may_be_lent => *data,
            Lodging::Lent { .. } => return Err(Refusal::Scoped),
            Lodging::Gone => return Err(Refusal::Gone),
        };
        self.0.borrows.set(EXCLUSIVE);
        Ok(RefMut(self, data, PhantomData))
    }

    /// Borrows data that is its own.
    pub fn borrow(self) -> std::result::Result<Ref<T>, Refusal> {
        self.share(false)
    }

    /// Borrows data that is its own, exclusively.
    pub fn borrow_mut(self) -> std::result::Result<RefMut<T>, Refusal> {
        self.monopolise(false)
    }

    /// Borrows any data for the length of a call. No scope that was open before it can end during it.
    #[inline(always)]
    pub fn with<R>(self, work: impl FnOnce(&T) -> R) -> std::result::Result<R, Refusal> {
        self.share(true).map(|data| work(&data))
    }

    /// As `with`, exclusively.
    #[inline(always)]
    pub fn with_mut<R>(self, work: impl FnOnce(&mut T) -> R) -> std::result::Result<R, Refusal> {
        self.monopolise(true).map(|mut data| work(&mut data))
    }

    /// Takes out data that is its own.
    pub fn take(self) -> std::result::Result<T, Refusal> {
        drop(self.clone().borrow_mut()?);
        match self.vacate() {
            Lodging::Owned(data) => Ok(data),
            _ => Err(Refusal::Gone),
        }
    }

    fn vacate(&self) -> Lodging<T> {
        assert!(self.0.borrows.get() == 0, "data is taken away only between borrows");
        // SAFETY: there is no borrow.
        unsafe { self.0.place.get().replace(Lodging::Gone) }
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
        self.0.0.borrows.set(self.0.0.borrows.get() - 1);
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
        self.0.0.borrows.set(0);
    }
}

/// A native function that may borrow from outside its scope.
pub struct ScopedFn(Box<Body>);

type Body = dyn Fn(&mut Lua) -> Result<usize>;

impl ScopedFn {
    /// Runs it.
    pub fn call(&self, lua: &mut Lua) -> Result<usize> {
        self.0(lua)
    }
}

/// What has been lent to one scope. All that it borrows lasts for `'env`, and all loans end with the scope.
pub struct Loans<'env> {
    /// Each ends a loan, and returns what is then to be dropped.
    recalls: RefCell<Vec<Recall>>,
    environment: PhantomData<&'env mut &'env ()>,
}

type Recall = Box<dyn FnOnce() -> Option<ScopedFn>>;

impl<'env> Loans<'env> {
    /// Runs `work` in a new scope.
    pub fn scope<R>(work: impl FnOnce(&Loans<'env>) -> R) -> R {
        work(&Loans { recalls: RefCell::default(), environment: PhantomData })
    }

    /// Lends `data` for reading.
    pub fn lend<T: 'static>(&self, data: &'env T) -> Held<T> {
        self.lend_at(NonNull::from(data), false)
    }

    /// Lends `data` for reading and writing.
    pub fn lend_mut<T: 'static>(&self, data: &'env mut T) -> Held<T> {
        self.lend_at(NonNull::from(data), true)
    }

    fn lend_at<T: 'static>(&self, data: NonNull<T>, is_mutable: bool) -> Held<T> {
        let held = Held::at(Lodging::Lent { data, is_mutable });
        let recalled = held.clone();
        self.recalls.borrow_mut().push(Box::new(move || {
            recalled.vacate();
            None
        }));
        held
    }

    /// Lends a function, which is dropped when the scope ends.
    pub fn lend_function(&self, function: impl Fn(&mut Lua) -> Result<usize> + 'env) -> Held<ScopedFn> {
        type Body<'a> = Box<dyn Fn(&mut Lua) -> Result<usize> + 'a>;
        // SAFETY: only the lifetime changes. The function is lent for reading, so it cannot be moved out or borrowed
        // beyond a call, and it is dropped before `'env` ends.
        let function = unsafe { std::mem::transmute::<Body<'env>, Body<'static>>(Box::new(function)) };
        let data = NonNull::from(Box::leak(Box::new(ScopedFn(function))));
        let held = Held::at(Lodging::Lent { data, is_mutable: false });
        let recalled = held.clone();
        self.recalls.borrow_mut().push(Box::new(move || {
            recalled.vacate();
            // SAFETY: it came from a box, and nothing refers to it any more.
            Some(*unsafe { Box::from_raw(data.as_ptr()) })
        }));
        held
    }
}

impl Drop for Loans<'_> {
    fn drop(&mut self) {
        // Every loan ends before any destructor runs, since one might panic.
        let functions: Vec<_> = self.recalls.take().into_iter().filter_map(|recall| recall()).collect();
        drop(functions);
    }
}
