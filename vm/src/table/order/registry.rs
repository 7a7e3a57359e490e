//! The placements of all of a state's tables.
//!
//! A dictionary has one of its own, which dies with it. Records with the same history share one, which never changes:
//! a change leads to another, as a new key leads to another shape. Those are swept together with the shapes.
//!
//! Invariant: the heap has been charged the `bytes` of each.

use foldhash::HashMap;
use slab::Slab;

use super::Change;
use super::placement::{Holder, Placement};
use crate::heap::{Gc, Heap};
use crate::table::{MAX_FIELDS, Table};

/// How many shared placements the bits of a `History` can tell apart.
const MAX_SHARED: usize = (1 << 20) - 1;
const MIN_SWEEP: usize = 1024;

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
    transitions: HashMap<Transition, usize>,
    /// How many shared ones the last sweep has left.
    survivors: usize,
    pub owned: Slab<OwnedPlacement>,
    /// Those that have been made since the last collection.
    young: Vec<usize>,
}

impl SharedPlacement {
    fn bytes(&self) -> usize {
        self.placement.bytes() + 2 * size_of::<Transition>()
    }
}

impl Placements {
    /// Whether a few more can be shared.
    pub fn can_share(&self) -> bool {
        self.shared.len() + 8 < MAX_SHARED
    }

    /// The history after `transition`, if a record has made it before.
    #[inline]
    pub fn known_outcome(&mut self, transition: &Transition) -> Option<u32> {
        let shared = &mut self.shared[*self.transitions.get(transition)?];
        // A record that the collector has already scanned may be about to get it.
        shared.is_marked = true;
        Some(shared.history)
    }

    /// Adds the outcome of `transition`. `history` says how a record refers to it, given its id.
    pub fn share(
        &mut self,
        heap: &mut Heap,
        transition: Transition,
        placement: Placement,
        history: impl FnOnce(usize, &Placement) -> u32,
    ) -> u32 {
        let history = history(self.shared.vacant_key(), &placement);
        let shared = SharedPlacement { placement, history, is_marked: true };
        heap.charge(shared.bytes());
        self.transitions.insert(transition, self.shared.insert(shared));
        history
    }

    pub fn is_sweep_due(&self) -> bool {
        self.shared.len() >= MIN_SWEEP.max(self.survivors * 2)
    }

    pub fn clear_marks(&mut self) {
        self.shared.iter_mut().for_each(|(_, shared)| shared.is_marked = false);
    }

    pub fn mark(&mut self, id: usize) {
        self.shared[id].is_marked = true;
    }

    /// It forgets every transition, as those name shapes.
    pub fn sweep_shared(&mut self, heap: &mut Heap) {
        self.transitions = HashMap::default();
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
