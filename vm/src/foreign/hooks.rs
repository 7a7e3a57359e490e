//! Hooks that C code sets.
//!
//! It may do so from a signal handler or another thread, where nothing may allocate or look at frames. So it only
//! leaves a request in a fixed ring, and the next poll serves that.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

use crate::exec::Hook;
use crate::heap::Gc;
use crate::object::Thread;
use crate::state::{POLL_REQUEST, Vm};

const PLACES: usize = 16;

#[derive(Clone, Copy)]
pub struct HookRequest {
    pub thread: Gc<Thread>,
    pub hook: Option<Hook>,
    /// The C function that the hook calls, or 0.
    pub address: usize,
}

impl HookRequest {
    fn repeats(&self, other: &HookRequest) -> bool {
        let events = |hook: Hook| (hook.calls, hook.returns, hook.lines, hook.count);
        (self.thread, self.address, self.hook.map(events))
            == (other.thread, other.address, other.hook.map(events))
    }
}

#[derive(Default)]
struct RingSlot {
    /// The request has been written, and not yet served.
    is_ready: AtomicBool,
    request: Cell<Option<HookRequest>>,
}

#[derive(Default)]
pub struct HookRequests {
    ring: [RingSlot; PLACES],
    made: AtomicUsize,
    served: AtomicUsize,
}

impl HookRequests {
    /// The requests that have not been served, oldest first.
    pub(super) fn waiting(&self) -> impl DoubleEndedIterator<Item = HookRequest> {
        let places = (self.served.load(Acquire)..self.made.load(Acquire)).map(|n| &self.ring[n % PLACES]);
        places.filter(|place| place.is_ready.load(Acquire)).filter_map(|place| place.request.get())
    }

    /// False if the ring is full. Repeats take no place, so signals alone never fill it.
    fn add(&self, request: HookRequest) -> bool {
        if self.waiting().next_back().is_some_and(|latest| latest.repeats(&request)) {
            return true;
        }
        let claim = |made: usize| (made.wrapping_sub(self.served.load(Acquire)) < PLACES).then_some(made + 1);
        let Ok(number) = self.made.fetch_update(Relaxed, Relaxed, claim) else { return false };
        self.ring[number % PLACES].request.set(Some(request));
        self.ring[number % PLACES].is_ready.store(true, Release);
        true
    }

    fn take(&self) -> Option<HookRequest> {
        let request = self.waiting().next()?;
        self.ring[self.served.load(Relaxed) % PLACES].is_ready.swap(false, Acquire).then_some(())?;
        self.served.fetch_add(1, Release);
        Some(request)
    }

    /// Asks for a poll if any request waits.
    pub(crate) fn remind(&self, poll: &AtomicU8) {
        if self.waiting().next().is_some() {
            poll.fetch_or(POLL_REQUEST, Release);
        }
    }
}

impl Vm {
    /// Sets a hook by the next poll. A signal handler may call this.
    pub fn request_hook(&mut self, request: HookRequest) {
        if self.foreign.hook_requests.add(request) {
            return self.foreign.hook_requests.remind(&self.heap.poll);
        }
        self.serve_hook_requests();
        self.serve(request);
    }

    /// The hook that `thread` has, or is about to get. A signal handler may call this.
    pub fn requested_hook(&self, thread: Gc<Thread>) -> HookRequest {
        let waiting = self.foreign.hook_requests.waiting().rfind(|request| request.thread == thread);
        let address = thread.extras.as_ref().map_or(0, |extras| extras.hook.foreign_address);
        waiting.unwrap_or(HookRequest { thread, hook: thread.hook().copied(), address })
    }

    /// Does now what the next poll would, before Lua code runs that the hooks are meant for.
    #[inline(always)]
    pub fn apply_requested_hooks(&mut self) {
        if self.heap.poll.load(Relaxed) & POLL_REQUEST != 0 {
            self.serve_hook_requests();
        }
    }

    #[inline(never)]
    pub(crate) fn serve_hook_requests(&mut self) {
        while let Some(request) = self.foreign.hook_requests.take() {
            self.serve(request);
        }
    }

    fn serve(&mut self, HookRequest { thread, hook, address }: HookRequest) {
        self.set_hook(thread, hook);
        thread.extras(self).hook.foreign_address = address;
    }
}
