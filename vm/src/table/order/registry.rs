//! The placements of all of a state's tables.
//!
//! A dictionary has one of its own, which dies with it. Records whose keys are in the same nodes share one, which never
//! changes: a change leads to another, as a new key leads to another shape. Those are swept together with the shapes.
//!
//! Invariant: the heap has been charged the `bytes` of each, and `TRANSITION_BYTES` for each transition.

use std::hash::BuildHasher;

use foldhash::HashMap;
use hashbrown::hash_table::{Entry, HashTable};
use slab::Slab;

use super::placement::{Holder, Placement};
use super::{Change, History};
use crate::heap::{Gc, Heap};
use crate::table::{MAX_FIELDS, Table};

/// How many shared placements the bits of a `History` can tell apart.
const MAX_SHARED: usize = (1 << 20) - 1;
const MIN_SWEEP: usize = 1024;
const TRANSITION_BYTES: usize = 2 * size_of::<Transition>();

/// All that decides what a change makes of a record's placement. It is packed, to be quick to hash and compare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Transition(u64, u128);

impl Transition {
    /// `removed` has a bit for each field that is nil.
    #[inline(always)]
    pub fn new(record: Gc<Table>, removed: u64, change: Change) -> Transition {
        const _: () = assert!(MAX_FIELDS <= u8::MAX as usize);
        let (kind, operand) = match change {
            Change::CatchUp(count) => (0, count as u8),
            Change::Insert(Holder::Field(index)) => (1, index as u8),
            Change::Insert(Holder::Overflow(offset)) => (2, offset as u8),
            Change::Rehash(hash_bits) => (3, hash_bits),
        };
        let overflowed_size = if record.overflow == 0 { 0 } else { record.size };
        let bytes = u32::from_le_bytes([kind, operand, record.overflow, record.hash_bits]);
        let words = [record.shape.0, record.hint, overflowed_size, bytes];
        Transition(removed, words.into_iter().fold(0, |packed, word| packed << 32 | u128::from(word)))
    }
}

pub struct SharedPlacement {
    pub placement: Placement,
    /// The `History` of the records that have it.
    pub history: u32,
    is_marked: bool,
}

pub struct OwnedPlacement {
    pub placement: Placement,
    owner: Gc<Table>,
    bytes: usize,
}

#[derive(Default)]
pub struct Placements {
    pub shared: Slab<SharedPlacement>,
    /// The ids of `shared` by their contents. A record whose fields come and go thus goes round a few of them.
    by_contents: HashTable<usize>,
    /// The `History` that each leads to.
    transitions: HashMap<Transition, u32>,
    /// How many shared ones the last sweep has left.
    survivors: usize,
    pub owned: Slab<OwnedPlacement>,
    /// Those that have been made since the last collection.
    young: Vec<usize>,
}

impl SharedPlacement {
    fn bytes(&self) -> usize {
        self.placement.bytes() + size_of::<SharedPlacement>()
    }
}

impl Placements {
    /// Whether a few more can be shared.
    pub fn can_share(&self) -> bool {
        self.shared.len() + 8 < MAX_SHARED
    }

    /// The history after `transition`, if a record has made it before.
    #[inline]
    pub fn known_outcome(&mut self, transition: &Transition, is_sweeping: bool) -> Option<u32> {
        let history = *self.transitions.get(transition)?;
        if is_sweeping {
            // A record that the collector has already scanned may be about to get it.
            self.mark(History(history).shared()?);
        }
        Some(history)
    }

    /// Adds the outcome of `transition`. `history` says how a record refers to it, given its id.
    pub fn share(
        &mut self,
        heap: &mut Heap,
        transition: Transition,
        placement: Placement,
        history: impl Fn(usize, &Placement) -> u32,
    ) -> u32 {
        let (hasher, shared) = (self.transitions.hasher(), &mut self.shared);
        let is_same =
            |&id: &usize| shared[id].placement == placement && shared[id].history == history(id, &placement);
        let hash_of = |&id: &usize| hasher.hash_one(&shared[id].placement);
        let id = match self.by_contents.entry(hasher.hash_one(&placement), is_same, hash_of) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let history = history(shared.vacant_key(), &placement);
                let new = SharedPlacement { placement, history, is_marked: true };
                heap.charge(new.bytes());
                *place.insert(shared.insert(new)).get()
            }
        };
        heap.charge(TRANSITION_BYTES);
        self.transitions.insert(transition, self.shared[id].history);
        self.mark(id);
        self.shared[id].history
    }

    pub fn is_sweep_due(&self) -> bool {
        // Each new shared one comes with a transition.
        self.transitions.len() >= MIN_SWEEP.max(self.survivors)
    }

    pub fn clear_marks(&mut self) {
        self.shared.iter_mut().for_each(|(_, shared)| shared.is_marked = false);
    }

    pub fn mark(&mut self, id: usize) {
        self.shared[id].is_marked = true;
    }

    /// It forgets every transition, as those name shapes.
    pub fn sweep_shared(&mut self, heap: &mut Heap) {
        heap.refund(self.transitions.len() * TRANSITION_BYTES);
        self.transitions = HashMap::with_hasher(self.transitions.hasher().clone());
        self.by_contents.retain(|&mut id| self.shared[id].is_marked);
        self.shared.retain(|_, shared| {
            if !shared.is_marked {
                heap.refund(shared.bytes());
            }
            shared.is_marked
        });
        self.survivors = self.shared.len();
    }

    pub fn own(&mut self, heap: &mut Heap, owner: Gc<Table>, placement: Placement) -> usize {
        let id = self.owned.insert(OwnedPlacement { placement, owner, bytes: 0 });
        self.young.push(id);
        self.recharge(heap, id);
        id
    }

    /// Follows a change of an owned placement.
    #[inline]
    pub fn recharge(&mut self, heap: &mut Heap, id: usize) {
        let owned = &mut self.owned[id];
        let bytes = owned.placement.bytes();
        if bytes != owned.bytes {
            heap.refund(std::mem::replace(&mut owned.bytes, bytes));
            heap.charge(bytes);
        }
    }

    pub fn release(&mut self, heap: &mut Heap, id: usize) {
        heap.refund(self.owned.remove(id).bytes);
    }

    /// Frees those whose dictionaries are unmarked.
    pub fn sweep_owned(&mut self, heap: &mut Heap, major: bool) {
        let mut candidates = std::mem::take(&mut self.young);
        if major {
            candidates = self.owned.iter().map(|(id, _)| id).collect();
        }
        for id in candidates {
            if self.owned.get(id).is_some_and(|owned| !Heap::is_marked(owned.owner.address())) {
                self.release(heap, id);
            }
        }
    }
}
