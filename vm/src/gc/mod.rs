//! The collector: precise, non-moving, generational and incremental.
//!
//! Marks stick. An object that survives one collection stays marked, so a *minor* collection traces only from
//! the roots and from the marked objects that were written since, and frees only young objects. A *major* one
//! clears the marks and then marks in steps between allocations. One barrier serves both: a scanned object is
//! `BLACK`, and storing a pointer in it has it scanned again when the collection ends.
//!
//! Invariant: between collections, and between the steps of one, no `BLACK` object points to an unmarked one. Stacks
//! have no barrier, so a thread that has run is scanned again.

mod code;
mod cycle;
mod finalize;
mod mark;
mod pace;
mod weak;

use std::collections::VecDeque;

pub use pace::{GcMode, GcParameter};
use semantics::Rules;

use crate::foreign::ExternalString;
use crate::heap::{BLACK, Gc, Heap, Object};
use crate::object::{Chunk, Extras, Proto, Str, Thread, Userdata};
use crate::ops::Event;
use crate::state::Vm;
use crate::table::Table;
use crate::value::Val;

/// A list of objects of which a minor collection visits only those added since the last collection.
pub struct Aged<T> {
    items: Vec<T>,
    old: usize,
}

impl<T> Default for Aged<T> {
    fn default() -> Self {
        Aged { items: Vec::new(), old: 0 }
    }
}

impl<T: Copy + Into<Val>> Aged<T> {
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// Those that a collection visits, oldest first.
    fn candidates(&self, major: bool) -> impl DoubleEndedIterator<Item = T> {
        self.items[if major { 0 } else { self.old }..].iter().copied()
    }

    fn marked(&self, major: bool) -> impl Iterator<Item = T> {
        self.candidates(major).filter(|&item| Heap::is_marked(item.into().bits))
    }

    fn unmarked(&self, major: bool) -> impl DoubleEndedIterator<Item = T> {
        self.candidates(major).filter(|&item| !Heap::is_marked(item.into().bits))
    }

    /// Removes the unmarked objects, and passes each to `dead`, oldest first.
    fn sweep(&mut self, major: bool, dead: impl FnMut(T)) {
        let start = if major { 0 } else { self.old };
        self.items.extract_if(start.., |item| !Heap::is_marked((*item).into().bits)).for_each(dead);
        self.old = self.items.len();
    }
}

/// A function in a list, which it leaves with its chunk.
#[derive(Clone, Copy)]
pub struct Counting(pub Gc<Proto>);

impl From<Counting> for Val {
    fn from(Counting(proto): Counting) -> Val {
        proto.chunk.into()
    }
}

#[derive(Default)]
pub struct Collector {
    /// Marked, and not yet scanned.
    grey: Vec<Val>,
    remainders: Vec<mark::Remainder>,
    /// Written since they were scanned.
    remembered: Vec<Val>,
    /// That list lacks some, for want of memory, so only marking from the start is safe.
    has_forgotten: bool,
    weak: weak::WeakTables,
    /// A major collection is under way.
    pub is_marking: bool,
    /// That collection frees shapes too.
    pub(crate) sweeps_shapes: bool,
    /// That collection is made all at once, because a script has asked or memory is short.
    is_thorough: bool,
    /// How many collections have ended.
    pub epoch: u64,
    /// How many major collections have started.
    pub cycle: u32,
    shared_names: code::SharedNames,
    /// The functions whose countdown may not be spent.
    pub counting: Aged<Counting>,
    /// The objects that need work when they die.
    pub chunks: Aged<Gc<Chunk>>,
    pub userdata: Aged<Gc<Userdata>>,
    pub threads: Aged<Gc<Thread>>,
    pub external_strings: Aged<ExternalString>,
    finalizable: Aged<Val>,
    /// The functions that have cached a closure since the last collection.
    pub young_caches: Vec<Gc<Proto>>,
    /// Unreachable, and waiting for their finalizers.
    to_finalize: VecDeque<Val>,
    pub in_finalizer: bool,
    /// Native code is in the middle of a loop, so no stack may move and no finalizer run.
    is_quiet: bool,
    /// Since that was last asked, a collection may have changed what native code has loaded: it has cleared weak
    /// values, or moved a variable off the stack of a dead coroutine.
    has_disturbed: bool,
    /// The state is closing, and finalizers registered from now on do not run.
    is_closing: bool,
    pub pace: pace::Pace,
}

impl Collector {
    pub fn new(rules: &Rules) -> Collector {
        Collector { pace: pace::Pace::new(rules), ..Collector::default() }
    }

    #[inline(always)]
    pub fn mark(&mut self, value: Val) {
        if cfg!(feature = "checked") && value.is_object() {
            let owner = std::ptr::from_ref(self).wrapping_byte_sub(std::mem::offset_of!(Vm, gc));
            Heap::check_object(owner.cast(), value.bits);
        }
        if value.is_object() && Heap::mark_cell(value.bits) {
            match value.to::<Str>() {
                Some(string) => string.mark_buffer(),
                None => self.grey.push(value),
            }
        }
    }

    /// Keeps `object` through minor collections, for those who hear of deaths only from major ones.
    pub fn promote(&mut self, object: Val) {
        if !self.is_marking {
            self.mark(object);
        }
    }

    /// Has a `BLACK` object scanned again.
    #[inline]
    fn remember(&mut self, object: Val) {
        *flags_of(object) &= !BLACK;
        match self.remembered.try_reserve(1) {
            Ok(()) => self.remembered.push(object),
            Err(_) => self.has_forgotten = true,
        }
    }

    /// The memory of its lists of objects.
    pub fn bytes(&self) -> usize {
        // As an object with a finalizer dies it is in four lists at once.
        let values = 4 * (self.finalizable.items.len() + self.to_finalize.len())
            + self.grey.capacity()
            + self.remembered.capacity();
        let pointers = self.chunks.items.len() + self.counting.items.len() + self.userdata.items.len();
        values * size_of::<Val>()
            + pointers * size_of::<usize>()
            + self.threads.items.len() * size_of::<Extras>()
    }

    pub fn destroy_all(&mut self) {
        // Newer data may depend on older, as with finalizers.
        self.userdata.items.drain(..).rev().for_each(Gc::destroy);
        self.threads.items.drain(..).for_each(Gc::destroy);
        self.external_strings.items.drain(..).for_each(ExternalString::release);
        self.chunks.items.drain(..).for_each(Gc::destroy);
    }
}

#[inline(always)]
fn flags_of<'a>(object: Val) -> &'a mut u8 {
    Gc::<u8>::at(object.bits).borrow_mut()
}

/// Whether storing `value` in `object` calls for `Vm::record_store`.
#[inline(always)]
pub fn needs_barrier<T: Object>(object: Gc<T>, value: Val) -> bool {
    value.is_object() && *flags_of(object.into()) & BLACK != 0
}

impl Vm {
    /// Goes with every store of `value` in `object`.
    #[inline(always)]
    pub fn barrier<T: Object>(&mut self, object: Gc<T>, value: Val) {
        if needs_barrier(object, value) {
            self.record_store(object.into(), value);
        }
    }

    /// Goes with stores of anything in `object`.
    #[inline(always)]
    pub fn touch<T: Object>(&mut self, object: Gc<T>) {
        if *flags_of(object.into()) & BLACK != 0 {
            self.gc.remember(object.into());
        }
    }

    /// Goes with moving values within `table`, which may take them into a piece that has been scanned.
    #[inline(always)]
    pub fn contents_moved(&mut self, table: Gc<Table>) {
        if !self.gc.remainders.is_empty() {
            self.touch(table);
        }
    }

    /// A large table is not scanned again: what is stored in it is marked instead, unless it may be weak.
    #[inline(never)]
    pub fn record_store(&mut self, object: Val, value: Val) {
        if object
            .to::<Table>()
            .is_some_and(|table| table.is_large() && self.lacks(table.metatable, Event::Mode))
        {
            self.gc.mark(value);
        } else {
            self.gc.remember(object);
        }
    }
}
