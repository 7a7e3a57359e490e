//! Lending a state data and functions that the host only borrows.
//!
//! Invariant: every loan ends before its scope does, and the scope has the state's lock until then. So what is lent
//! need not be `Send`, and no other thread is in a call of it when it is recalled.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Held, Link};
use crate::{Lua, Result};

/// A native function that may borrow from outside its scope.
pub struct ScopedFn(Box<Body<'static>>);

type Body<'a> = dyn Fn(&mut Lua) -> Result<usize> + 'a;
type Farewell<'a> = dyn FnOnce() + 'a;

impl ScopedFn {
    /// Runs it.
    pub fn call(&self, lua: &mut Lua) -> Result<usize> {
        self.0(lua)
    }
}

/// What has been lent to one scope. As in `std::thread::scope`, that may borrow for `'scope`, and so from this.
pub struct Loans<'scope, 'env: 'scope> {
    /// Each ends a loan, and returns what is then to be dropped.
    recalls: RefCell<Vec<Recall>>,
    /// Each frees what `keep` has got. They are dropped after all loans have ended.
    kept: RefCell<Vec<Remains>>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

type Recall = Box<dyn FnOnce() -> Option<Remains>>;

/// Runs when it is dropped, so that one that panics does not keep the others from running.
struct Remains(Option<Box<Farewell<'static>>>);

impl Remains {
    /// # Safety
    /// The result is dropped while all that `farewell` uses is alive.
    unsafe fn of<'a>(farewell: impl FnOnce() + 'a) -> Remains {
        let farewell = Box::new(farewell);
        // SAFETY: only the lifetime changes.
        Remains(Some(unsafe { std::mem::transmute::<Box<Farewell<'a>>, Box<Farewell<'static>>>(farewell) }))
    }
}

impl Drop for Remains {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|farewell| farewell());
    }
}

/// Ends all loans, also after a panic.
struct End<'a>(&'a RefCell<Vec<Recall>>);

impl Drop for End<'_> {
    fn drop(&mut self) {
        let recalls = self.0.take();
        if !recalls.is_empty() {
            // A destructor may lend again.
            let _rest = End(self.0);
            // Every loan ends before any destructor runs, since one might panic.
            let remains: Vec<_> = recalls.into_iter().rev().filter_map(|recall| recall()).collect();
            drop(remains);
        }
    }
}

impl<'env> Loans<'_, 'env> {
    /// Runs `work` in a new scope, whose loans are for the state of `link`.
    pub fn scope<R>(link: &Link, work: impl for<'scope> FnOnce(&'scope Loans<'scope, 'env>) -> R) -> R {
        let _locked = link.lock();
        let loans = Loans { recalls: RefCell::default(), kept: RefCell::default(), lifetimes: PhantomData };
        let _end = End(&loans.recalls);
        work(&loans)
    }
}

impl<'scope> Loans<'scope, '_> {
    /// Gives `value` a place that lasts until all loans have ended.
    pub fn keep<T: Copy + 'scope>(&'scope self, value: T) -> &'scope T {
        let place = Box::into_raw(Box::new(value));
        // SAFETY: it came from a box, and this runs once nothing of the scope is left to refer to it.
        let free = move || drop(unsafe { Box::from_raw(place) });
        // SAFETY: freeing a value that has no destructor uses nothing that it borrows.
        self.kept.borrow_mut().push(unsafe { Remains::of(free) });
        // SAFETY: as above.
        unsafe { &*place }
    }

    /// Lends `data` for reading.
    pub fn lend<T: 'static>(&self, data: &'scope T) -> Held<T> {
        // SAFETY: it is borrowed until the scope ends.
        self.until_end(unsafe { Held::lent(NonNull::from(data), false) }, None)
    }

    /// Lends `data` for reading and writing.
    pub fn lend_mut<T: 'static>(&self, data: &'scope mut T) -> Held<T> {
        // SAFETY: it is borrowed exclusively until the scope ends.
        self.until_end(unsafe { Held::lent(NonNull::from(data), true) }, None)
    }

    /// Lends a function, which is dropped when the scope ends.
    pub fn lend_function(&self, function: impl Fn(&mut Lua) -> Result<usize> + 'scope) -> Held<ScopedFn> {
        // SAFETY: only the lifetime changes. The function is lent for reading, so it cannot be moved out or borrowed
        // beyond a call, and it is dropped before the scope ends.
        let function =
            unsafe { std::mem::transmute::<Box<Body<'scope>>, Box<Body<'static>>>(Box::new(function)) };
        let data = NonNull::from(Box::leak(Box::new(ScopedFn(function))));
        // SAFETY: it came from a box, and nothing refers to it once it has been recalled.
        let free = move || drop(unsafe { Box::from_raw(data.as_ptr()) });
        // SAFETY: nothing else refers to it.
        self.until_end(unsafe { Held::lent(data, false) }, Some(Box::new(free)))
    }

    /// Has `destructor` run when the scope ends, after those that are added later.
    pub fn defer(&self, destructor: impl FnOnce() + 'scope) {
        // SAFETY: `End` drops it before the scope ends.
        let remains = unsafe { Remains::of(destructor) };
        self.recalls.borrow_mut().push(Box::new(|| Some(remains)));
    }

    fn until_end<T: 'static>(&self, held: Held<T>, then: Option<Box<Farewell<'static>>>) -> Held<T> {
        let recalled = held.clone();
        self.recalls.borrow_mut().push(Box::new(move || {
            recalled.recall();
            then.map(|then| Remains(Some(then)))
        }));
        held
    }
}
