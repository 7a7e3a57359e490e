//! Shared access to a state, checked at run time as a `RefCell`'s is.
//!
//! Whoever has the `&mut Lua` can *lend* it for the length of a call, so that a callback's handles work. Code that
//! runs without such a loan, such as a destructor during a collection, is refused.
//!
//! A state has at most one link. Without an [`Owner`] it is reached only while it is lent.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::anchor::Anchors;
use super::sharing::{Guard, Lock, Shared};
use crate::exec::stack_address;
use crate::{Lua, native_stack};

/// A way to a state. It does not keep the state open.
#[derive(Clone)]
pub struct Link(pub(super) Shared<Core>);

pub(super) struct Core {
    pub access: Lock<Access>,
    /// The lowest address of the native stack from which a run can start.
    ready_start: AtomicUsize,
    /// How many such addresses there are, or 0 while the host has chores. So one comparison tests both.
    ready_span: AtomicUsize,
    #[cfg(feature = "send")]
    pub postponed: super::anchor::Postponed,
}

/// What only the thread that has the lock sees.
pub(super) struct Access {
    /// The state, from when it gets an owner until it is freed.
    state: Cell<Option<NonNull<Lua>>>,
    /// The state, while nobody is using it.
    on_offer: Cell<Option<NonNull<Lua>>>,
    /// How many uses and pins there are.
    uses: Cell<u64>,
    /// The owner is gone, so the last use closes the state.
    is_orphan: Cell<bool>,
    has_finalized: Cell<bool>,
    has_chores: Cell<bool>,
    /// The start and the end of the roomy part of the stack of the thread that was the last to use the state.
    roomy_stack: Cell<(usize, usize)>,
    pub anchors: RefCell<Anchors>,
}

// SAFETY: see `sharing`. Between two uses a state has no native frames, its code and its libraries keep nothing of it
// in a thread's own storage, and `Link::follow_thread` forgets what it has measured of the last thread's stack.
#[cfg(feature = "send")]
unsafe impl Send for Access {}

/// Keeps a state open.
pub struct Owner(Link);

/// While this lives, other threads wait to use the state.
pub struct Locked<'a> {
    _access: Guard<'a, Access>,
}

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
        let owner = Owner(Link::of(&lua));
        let state = NonNull::from(lua.leak());
        let access = owner.0.0.access.lock();
        access.state.set(Some(state));
        access.on_offer.set(Some(state));
        #[cfg_attr(not(feature = "send"), allow(clippy::drop_non_drop))]
        drop(access);
        owner
    }

    /// A way to the state.
    pub fn link(&self) -> &Link {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let access = self.0.0.access.lock();
        access.is_orphan.set(true);
        if access.pin() {
            self.0.unpin(&access);
        }
    }
}

impl Access {
    /// Keeps the state from being freed until `Link::unpin`. False unless it has an owner, and is not yet freed.
    #[inline(always)]
    pub fn pin(&self) -> bool {
        self.state.get().inspect(|_| self.uses.update(|uses| uses + 1)).is_some()
    }
}

/// Ends a use, also if it panics.
struct Use<'a> {
    link: &'a Link,
    access: &'a Access,
    state: NonNull<Lua>,
    top: usize,
}

impl Drop for Use<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the use has had the only access, and its own borrow has ended.
        let vm = unsafe { self.state.as_ref() }.vm();
        vm.top = vm.top.min(vm.base + self.top);
        self.access.on_offer.set(Some(self.state));
        self.link.unpin(self.access);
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
        let roomy = native_stack::roomy_part();
        Link(Shared::new(Core {
            access: Lock::new(Access {
                state: Cell::new(None),
                on_offer: Cell::new(None),
                uses: Cell::new(0),
                is_orphan: Cell::new(false),
                has_finalized: Cell::new(false),
                has_chores: Cell::new(false),
                roomy_stack: Cell::new((roomy.start, roomy.end)),
                anchors: RefCell::default(),
            }),
            ready_start: roomy.start.into(),
            ready_span: roomy.len().into(),
            #[cfg(feature = "send")]
            postponed: Default::default(),
        }))
    }

    /// Makes several uses one turn, in which no other thread comes between.
    #[inline(always)]
    pub fn lock(&self) -> Locked<'_> {
        Locked { _access: self.0.access.lock() }
    }

    #[inline(always)]
    pub(super) fn unpin(&self, access: &Access) {
        access.uses.update(|uses| uses - 1);
        if access.is_orphan.get() && access.uses.get() == 0 {
            self.close(access);
        }
    }

    /// Finalizers may call the host, so they run in a use of their own, whose end comes here again.
    #[cold]
    fn close(&self, access: &Access) {
        if !access.has_finalized.replace(true) {
            _ = self.enter(|lua| {
                lua.begin_run();
                native_stack::with_room(|| lua.close());
            });
        } else if let Some(state) = access.state.take() {
            access.on_offer.set(None);
            // SAFETY: it came from a box, no use is under way, and none can start.
            drop(unsafe { Box::from_raw(state.as_ptr()) });
        }
    }

    /// Gives `work` the state, once no other thread has it. What it leaves on the stack is dropped.
    #[inline(always)]
    pub fn enter<T>(&self, work: impl FnOnce(&mut Lua) -> T) -> Result<T, Unavailable> {
        let access = &*self.0.access.lock();
        let Some(mut state) = access.on_offer.take() else {
            return Err(if access.state.get().is_none() { Unavailable::Closed } else { Unavailable::Busy });
        };
        // SAFETY: it was on offer, so it is alive and nobody else uses it until `Use` puts it back.
        let lua = unsafe { state.as_mut() };
        access.uses.update(|uses| uses + 1);
        let _use = Use { link: self, access, state, top: lua.top() };
        if cfg!(feature = "send") {
            let roomy = native_stack::roomy_part();
            if (roomy.start, roomy.end) != access.roomy_stack.get() {
                self.follow_thread(lua, (roomy.start, roomy.end));
            }
        }
        Ok(work(lua))
    }

    /// The state has come to a thread with another stack. It has no calls under way, or that one would have the lock.
    #[cold]
    fn follow_thread(&self, lua: &mut Lua, roomy_stack: (usize, usize)) {
        let access = self.0.access.lock();
        access.roomy_stack.set(roomy_stack);
        self.0.ready_start.store(roomy_stack.0, Relaxed);
        self.set_has_chores(access.has_chores.get());
        lua.vm().forget_native_stack();
        // SAFETY: it only has this core fetch anew the native code that another has written.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
    }

    /// Lets `work` enter the state, which `lua` must be.
    #[inline(always)]
    pub fn lend<T>(&self, lua: &mut Lua, work: impl FnOnce() -> T) -> T {
        struct Recall<'a>(&'a Access);
        impl Drop for Recall<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.on_offer.set(None);
            }
        }
        assert!(self.leads_to(lua), "a link lends only its own state");
        let access = &*self.0.access.lock();
        access.on_offer.set(Some(NonNull::from(lua)));
        let _recall = Recall(access);
        work()
    }

    /// Whether a run can start at once: the host has no chores, and the native stack has room.
    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        stack_address().wrapping_sub(self.0.ready_start.load(Relaxed)) < self.0.ready_span.load(Relaxed)
    }

    /// Notes whether the host has work to do before a run. This is quicker to reach than its extension.
    pub fn set_has_chores(&self, has_chores: bool) {
        let access = self.0.access.lock();
        let (start, end) = access.roomy_stack.get();
        access.has_chores.set(has_chores);
        self.0.ready_span.store(if has_chores { 0 } else { end.saturating_sub(start) }, Relaxed);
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
        Shared::ptr_eq(&self.0, &other.0)
    }
}
