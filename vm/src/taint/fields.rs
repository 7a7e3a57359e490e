//! The taint of the fields of tables, kept apart from them so that tables are the same in every state.
//!
//! Integer keys come in *runs* that share one entry while they are written alike. A key that its run does not include
//! may have an entry of its own, as other keys do.
//!
//! Invariant: the table of an entry has `HAS_TAINT`, and so has a key that is a string. Entries keep nothing alive, and
//! each collection removes those whose table or key it frees. Nothing else removes any, so `young` has no repeats.

use std::ops::RangeInclusive;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::{HAS_TAINT, Stain};
use crate::exec::{Result, Unwind};
use crate::heap::{Gc, Heap};
use crate::object::Str;
use crate::table::{DICTIONARY, Key, Shapes, Table};
use crate::value::{SlotRef, Tag, Val};

const RUN: i64 = u32::BITS as i64;
/// Tables are aligned, so a tag fits in the low bits of an address.
const TAG_BITS: u64 = 15;

/// A key of a table, or a run of keys, which has the tag of nil.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    table_and_tag: u64,
    key: u64,
}

impl Place {
    #[inline(always)]
    fn new(table: Gc<Table>, key: Val) -> Place {
        Place { table_and_tag: table.address() | key.tag as u64, key: key.bits }
    }

    #[inline(always)]
    fn of_run(table: Gc<Table>, key: i64) -> Place {
        Place::new(table, Val { bits: (key & -RUN) as u64, tag: Tag::Nil })
    }

    fn table(self) -> Gc<Table> {
        Gc::at(self.table_and_tag & !TAG_BITS)
    }

    fn key(self) -> Val {
        Val { bits: self.key, tag: Tag::from_repr((self.table_and_tag & TAG_BITS) as u8).expect("a tag") }
    }

    fn survives(self) -> bool {
        Heap::is_marked(self.table().address()) && (!self.key().is_object() || Heap::is_marked(self.key))
    }

    /// Whether any of its `members` is not nil.
    fn is_in_use(self, members: u32, shapes: &Shapes) -> bool {
        match self.key() {
            run if run.is_nil() => {
                keys_in(run.bits as i64, members).any(|key| !self.table().get_int(key).is_nil())
            }
            key => !self.table().get(shapes, key).is_nil(),
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    stain: Stain,
    /// A bit for each key of a run that has the stain. For a single key it is 1, or 0 once that is clean again.
    members: u32,
}

#[inline(always)]
fn bit_of(key: i64) -> u32 {
    1 << (key & (RUN - 1))
}

/// The keys that `members` picks from the run of `key`.
fn keys_in(key: i64, mut members: u32) -> impl Iterator<Item = i64> {
    std::iter::from_fn(move || {
        let lowest = (members != 0).then(|| members.trailing_zeros())?;
        members &= members - 1;
        Some(key & -RUN | i64::from(lowest))
    })
}

/// The one form of `key`. Equal long strings may be different objects, so it is the one that the table holds.
#[inline(always)]
fn canonical(table: Gc<Table>, key: Val) -> Option<Val> {
    let key = Key::new(key)?;
    let is_long = key.value.to::<Str>().is_some_and(|text| !text.is_short());
    let entry = (is_long && table.is(DICTIONARY)).then(|| table.dictionary().find(key)).flatten();
    Some(entry.map_or(key.value, SlotRef::key))
}

#[derive(Default)]
pub struct Fields {
    entries: HashMap<Place, Entry, RandomState>,
    /// The places that have been added since the last collection. A minor one frees nothing of any other.
    young: Vec<Place>,
    /// What the heap has been charged.
    bytes: usize,
}

impl Fields {
    #[inline]
    pub fn get(&self, table: Gc<Table>, key: Val) -> Stain {
        let Some(key) = canonical(table, key) else { return Stain::default() };
        let find = |place, bit| self.entries.get(&place).filter(|entry| entry.members & bit != 0);
        let index = (key.tag == Tag::Int).then_some(key.bits as i64);
        let in_run = index.and_then(|index| find(Place::of_run(table, index), bit_of(index)));
        in_run.or_else(|| find(Place::new(table, key), 1)).map_or(Stain::default(), |entry| entry.stain)
    }

    #[inline(always)]
    pub fn set(&mut self, heap: &mut Heap, table: Gc<Table>, key: Val, stain: Stain) -> Result<()> {
        match canonical(table, key) {
            Some(Val { bits, tag: Tag::Int }) => {
                self.set_in_run(heap, table, bits as i64, bit_of(bits as i64), stain)
            }
            Some(key) => self.set_single(heap, Place::new(table, key), stain),
            None => Ok(()),
        }
    }

    pub fn set_range(
        &mut self,
        heap: &mut Heap,
        table: Gc<Table>,
        keys: RangeInclusive<i64>,
        stain: Stain,
    ) -> Result<()> {
        let (mut first, last) = keys.into_inner();
        while first <= last {
            let end = last.min(first | (RUN - 1));
            let members = (bit_of(end) - bit_of(first)) | bit_of(end);
            self.set_in_run(heap, table, first, members, stain)?;
            let Some(next) = end.checked_add(1) else { break };
            first = next;
        }
        Ok(())
    }

    /// Sets the `members` of the run of `key`. A run hides the entries of the keys that it includes.
    #[inline(always)]
    fn set_in_run(
        &mut self,
        heap: &mut Heap,
        table: Gc<Table>,
        key: i64,
        members: u32,
        stain: Stain,
    ) -> Result<()> {
        let place = Place::of_run(table, key);
        let is_tainted = !stain.taint.is_clean();
        match self.entries.get_mut(&place) {
            Some(run) if is_tainted && (run.stain == stain || run.members & !members == 0) => {
                *run = Entry { stain, members: run.members | members };
                return Ok(());
            }
            Some(run) => run.members &= !members,
            None if is_tainted => return self.add(heap, place, Entry { stain, members }),
            None => {}
        }
        keys_in(key, members)
            .try_for_each(|key| self.set_single(heap, Place::new(table, Val::int(key)), stain))
    }

    #[inline]
    fn set_single(&mut self, heap: &mut Heap, place: Place, stain: Stain) -> Result<()> {
        let new = Entry { stain, members: (!stain.taint.is_clean()).into() };
        match self.entries.get_mut(&place) {
            Some(known) => *known = new,
            None if new.members != 0 => return self.add(heap, place, new),
            None => {}
        }
        Ok(())
    }

    fn add(&mut self, heap: &mut Heap, place: Place, entry: Entry) -> Result<()> {
        if self.entries.len() == self.entries.capacity() || self.young.len() == self.young.capacity() {
            self.make_room(heap)?;
        }
        self.entries.insert(place, entry);
        self.young.push(place);
        place.table().flags |= HAS_TAINT;
        if let Some(mut name) = place.key().to::<Str>() {
            name.flags |= HAS_TAINT;
        }
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, heap: &mut Heap) -> Result<()> {
        heap.admit(self.bytes)?;
        let has_room = self.entries.try_reserve(1).is_ok() && self.young.try_reserve(1).is_ok();
        self.recount(heap);
        if has_room { Ok(()) } else { Err(Unwind::OUT_OF_MEMORY) }
    }

    fn recount(&mut self, heap: &mut Heap) {
        heap.refund(self.bytes);
        self.bytes = self.entries.allocation_size() + self.young.capacity() * size_of::<Place>();
        heap.charge(self.bytes);
    }

    /// A major collection also forgets the taint of nil, which would otherwise pile up under ever new keys.
    pub fn sweep(&mut self, heap: &mut Heap, shapes: &Shapes, major: bool) {
        if major {
            self.entries.retain(|place, entry| {
                entry.members != 0 && place.survives() && place.is_in_use(entry.members, shapes)
            });
            self.entries.shrink_to(self.entries.len() * 4);
            self.young = Vec::new();
            self.recount(heap);
        } else {
            for place in self.young.drain(..).filter(|place| !place.survives()) {
                self.entries.remove(&place);
            }
        }
    }
}
