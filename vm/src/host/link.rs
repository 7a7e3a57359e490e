//! Shared access to a state, checked at run time as a `RefCell`'s is.
//!
//! Whoever has the `&mut Lua` can *lend* it for the length of a call, so that a callback's handles work. Code that
//! runs without such a loan, such as a destructor during a collection, is refused.
//!
//! A state has at most one link. Without an [`Owner`] it is reached only while it is lent.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;

use super::anchor::Anchors;
use crate::exec::stack_address;
use crate::{Lua, native_stack};

/// A way to a state. It does not keep the state open.
#[derive(Clone)]
pub struct Link(pub(super) Rc<Shared>);

pub(super) struct Shared {
    /// The state, from when it gets an owner until it is freed.
    state: Cell<Option<NonNull<Lua>>>,
    /// The state, while nobody is using it.
    on_offer: Cell<Option<NonNull<Lua>>>,
    /// How many uses and pins there are.
    uses: Cell<u64>,
    /// The owner is gone, so the last use closes the state.
    is_orphan: Cell<bool>,
    has_finalized: Cell<bool>,
    /// The addresses of the native stack from which a run can start.
    roomy_stack: Range<usize>,
    /// How many those are, or 0 while the host has chores. So one comparison tests both.
    ready_span: Cell<usize>,
    pub anchors: RefCell<Anchors>,
}

/// Keeps a state open.
pub struct Owner(Link);

/// Why a state cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unavailable {
    /// Its owner has been dropped, or it has none and is not lent.
    Closed,
    /// It is in the middle of something.
    Busy,
}

impl Owner {
    /// Takes charge of `lua`.
    pub fn new(lua: crate::OwnedLua) -> Owner {
        let link = Link::of(&lua);
        let state = NonNull::from(lua.leak());
        link.0.state.set(Some(state));
        link.0.on_offer.set(Some(state));
        Owner(link)
    }

    /// A way to the state.
    pub fn link(&self) -> &Link {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.0.is_orphan.set(true);
        drop(self.0.pin());
    }
}

/// Keeps a state from being freed for a while.
pub(super) struct Pin<'a>(&'a Link);

impl Drop for Pin<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let shared = &*self.0.0;
        shared.uses.set(shared.uses.get() - 1);
        if shared.is_orphan.get() && shared.uses.get() == 0 {
            self.0.close();
        }
    }
}

/// Ends a use, also if it panics.
struct Use<'a> {
    pin: Pin<'a>,
    state: NonNull<Lua>,
    top: usize,
}

impl Drop for Use<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the use has had the only access, and its own borrow has ended.
        let vm = unsafe { self.state.as_ref() }.vm();
        vm.top = vm.top.min(vm.base + self.top);
        self.pin.0.0.on_offer.set(Some(self.state));
    }
}

impl Link {
    /// The link of `lua`, which is made when first asked for.
    #[inline]
    pub fn of(lua: &Lua) -> Link {
        lua.vm().link.get_or_insert_with(Link::new).clone()
    }

    #[cold]
    fn new() -> Link {
        let roomy_stack = native_stack::roomy_part();
        Link(Rc::new(Shared {
            state: Cell::new(None),
            on_offer: Cell::new(None),
            uses: Cell::new(0),
            is_orphan: Cell::new(false),
            has_finalized: Cell::new(false),
            ready_span: Cell::new(roomy_stack.len()),
            roomy_stack,
            anchors: RefCell::default(),
        }))
    }

    /// None unless the state has an owner, and is not yet freed.
    #[inline(always)]
    pub(super) fn pin(&self) -> Option<Pin<'_>> {
        self.0.state.get().map(|_| self.count_use())
    }

    #[inline(always)]
    fn count_use(&self) -> Pin<'_> {
        self.0.uses.set(self.0.uses.get() + 1);
        Pin(self)
    }

    /// Finalizers may call the host, so they run in a use of their own, whose end comes here again.
    #[cold]
    fn close(&self) {
        if !self.0.has_finalized.replace(true) {
            _ = self.enter(|lua| {
                lua.begin_run();
                native_stack::with_room(|| lua.close());
            });
        } else if let Some(state) = self.0.state.take() {
            self.0.on_offer.set(None);
            // SAFETY: it came from a box, no use is under way, and none can start.
            drop(unsafe { Box::from_raw(state.as_ptr()) });
        }
    }

    /// Gives `work` the state. What it leaves on the stack is dropped.
    #[inline(always)]
    pub fn enter<T>(&self, work: impl FnOnce(&mut Lua) -> T) -> Result<T, Unavailable> {
        let shared = &*self.0;
        let Some(mut state) = shared.on_offer.take() else {
            return Err(if shared.state.get().is_none() { Unavailable::Closed } else { Unavailable::Busy });
        };
        // SAFETY: it was on offer, so it is alive and nobody else uses it until `Use` puts it back.
        let lua = unsafe { state.as_mut() };
        let _use = Use { pin: self.count_use(), state, top: lua.top() };
        Ok(work(lua))
    }

    /// Lets `work` enter the state, which `lua` must be.
    #[inline(always)]
    pub fn lend<T>(&self, lua: &mut Lua, work: impl FnOnce() -> T) -> T {
        struct Recall<'a>(&'a Shared);
        impl Drop for Recall<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.on_offer.set(None);
            }
        }
        assert!(self.leads_to(lua), "a link lends only its own state");
        self.0.on_offer.set(Some(NonNull::from(lua)));
        let _recall = Recall(&self.0);
        work()
    }

    /// Whether a run can start at once: the host has no chores, and the native stack has room.
    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        stack_address().wrapping_sub(self.0.roomy_stack.start) < self.0.ready_span.get()
    }

    /// Notes whether the host has work to do before a run. This is quicker to reach than its extension.
    pub fn set_has_chores(&self, has_chores: bool) {
        self.0.ready_span.set(if has_chores { 0 } else { self.0.roomy_stack.len() });
    }

    /// Whether `lua` is its state.
    #[inline(always)]
    pub fn leads_to(&self, lua: &Lua) -> bool {
        lua.vm().link.as_ref() == Some(self)
    }
}

impl PartialEq for Link {
    #[inline(always)]
    fn eq(&self, other: &Link) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}
