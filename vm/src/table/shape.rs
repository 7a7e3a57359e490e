//! Shapes: what a cache needs to know of a table's keys, behind a 32-bit id.
//!
//! A *shared* shape is an exact list of keys, and tables move from one to the next as keys are added. A
//! dictionary that is worth caching (the globals, a class) gets a shape of its *own*, which promises only that
//! its entries keep their offsets. Other dictionaries share one id that no cache ever holds.
//!
//! Invariant: a record has a slot for each key of its shape, and the id of a shape is used again only when no table,
//! cache or unit has it.

use std::collections::HashMap;

use super::{DICTIONARY, Table};
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Str;
use crate::ops::Event;
use crate::state::Vm;
use crate::value::SLOT;

/// The most keys that a shared shape has.
pub const MAX_FIELDS: usize = 64;
pub const NO_OFFSET: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ShapeId(pub u32);

impl ShapeId {
    /// In an empty cache: no table has it.
    pub const NONE: ShapeId = ShapeId(0);
    pub const DICTIONARY: ShapeId = ShapeId(1);
    pub const EMPTY: ShapeId = ShapeId(2);
}

#[repr(C)]
pub struct Shape {
    /// A bit for each `Event` whose name may be a key.
    pub events: u32,
    /// The offset of the `__index` field, or `NO_OFFSET`.
    pub index_offset: u32,
    pub keys: Box<[Gc<Str>]>,
    /// An open-addressed table, at most half full, of positions in `keys` counted from 1.
    positions: Box<[u8]>,
    parent: ShapeId,
    /// The child that was last asked for, to spare most lookups in `transitions`.
    last_child: Option<(Gc<Str>, ShapeId)>,
    marked: bool,
    is_free: bool,
}

impl Shape {
    fn new(parent: ShapeId, keys: Box<[Gc<Str>]>, events: u32, index_offset: u32) -> Shape {
        let mut positions = vec![0; (keys.len() * 2).next_power_of_two()].into_boxed_slice();
        let mask = positions.len() - 1;
        for (key, position) in keys.iter().zip(1..) {
            let free = (key.hash as usize..).map(|i| i & mask).find(|&i| positions[i] == 0);
            positions[free.expect("half are free")] = position;
        }
        Shape {
            events,
            index_offset,
            keys,
            positions,
            parent,
            last_child: None,
            marked: true,
            is_free: false,
        }
    }

    fn keyless(events: u32) -> Shape {
        Shape::new(ShapeId::NONE, Box::new([]), events, NO_OFFSET)
    }

    #[inline(always)]
    pub fn find(&self, key: Gc<Str>) -> Option<usize> {
        let mut probe = key.hash as usize;
        loop {
            // SAFETY: the length is a power of two, and a position is that of a key.
            unsafe {
                let position = *self.positions.get_unchecked(probe & (self.positions.len() - 1));
                let index = (position as usize).checked_sub(1)?;
                if *self.keys.get_unchecked(index) == key {
                    return Some(index);
                }
            }
            probe += 1;
        }
    }

    /// Notes that a key at `offset` names `event`.
    pub(super) fn add_event(&mut self, event: Event, offset: usize) {
        self.events |= event.bit();
        if event == Event::Index {
            self.index_offset = offset as u32;
        }
    }
}

pub struct Shapes {
    /// The start of `all`, for native code.
    pub first: *const Shape,
    all: Vec<Shape>,
    transitions: HashMap<(ShapeId, Gc<Str>), ShapeId, foldhash::fast::RandomState>,
    free: Vec<ShapeId>,
    /// Shapes are swept only when there are this many, since that means visiting every cache.
    sweep_at: usize,
    /// How many more shapes computed keys may make before the next sweep.
    pub(super) computed_budget: usize,
    /// How many shapes end in each key.
    endings: HashMap<Gc<Str>, u32, foldhash::fast::RandomState>,
    /// How many keys all shapes have together.
    key_count: usize,
}

const MIN_SWEEP: usize = 2048;
const COMPUTED_BUDGET: usize = 512;
/// A key that ends this many shapes is one of several optional fields, which combine without end.
const MAX_ENDINGS: u32 = 256;

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Shape;
    #[inline(always)]
    fn index(&self, id: ShapeId) -> &Shape {
        debug_assert!((id.0 as usize) < self.all.len());
        // SAFETY: ids come from `add`, and the list never shrinks.
        unsafe { self.all.get_unchecked(id.0 as usize) }
    }
}

impl std::ops::IndexMut<ShapeId> for Shapes {
    #[inline(always)]
    fn index_mut(&mut self, id: ShapeId) -> &mut Shape {
        // SAFETY: as in `index`.
        unsafe { self.all.get_unchecked_mut(id.0 as usize) }
    }
}

impl Shapes {
    pub(crate) fn new() -> Shapes {
        let all = vec![Shape::keyless(0), Shape::keyless(u32::MAX), Shape::keyless(0)];
        Shapes {
            first: all.as_ptr(),
            all,
            transitions: HashMap::default(),
            free: Vec::new(),
            sweep_at: MIN_SWEEP,
            computed_budget: COMPUTED_BUDGET,
            endings: HashMap::default(),
            key_count: 0,
        }
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        // Each has two allocations and a transition. A key has up to four positions.
        (self.all.len() * (size_of::<Shape>() + 96)) + self.key_count * (size_of::<usize>() + 4)
    }

    fn add(&mut self, shape: Shape) -> ShapeId {
        self.key_count += shape.keys.len();
        let Some(id) = self.free.pop() else {
            self.all.push(shape);
            self.first = self.all.as_ptr();
            return ShapeId(self.all.len() as u32 - 1);
        };
        self[id] = shape;
        id
    }

    /// The existing shape that has `key` after those of `parent`. Whoever keeps it must mark it.
    pub fn transition(&self, parent: ShapeId, key: Gc<Str>) -> Option<ShapeId> {
        self.transitions.get(&(parent, key)).copied()
    }

    /// The same, for a table that is about to get it.
    #[inline]
    pub(super) fn child(&mut self, parent: ShapeId, key: Gc<Str>) -> Option<ShapeId> {
        let child = match self[parent].last_child {
            Some((last, child)) if last == key => child,
            _ => self.transition(parent, key)?,
        };
        self[parent].last_child = Some((key, child));
        // A table that the collector has already scanned may be about to get it.
        self.mark(child);
        Some(child)
    }

    pub(super) fn is_overused(&self, key: Gc<Str>) -> bool {
        self.endings.get(&key).is_some_and(|&count| count >= MAX_ENDINGS)
    }

    #[inline(always)]
    pub fn mark(&mut self, id: ShapeId) {
        self[id].marked = true;
    }

    pub fn is_sweep_due(&self) -> bool {
        self.all.len() - self.free.len() >= self.sweep_at
    }

    pub fn clear_marks(&mut self) {
        self.all[ShapeId::EMPTY.0 as usize + 1..].iter_mut().for_each(|shape| shape.marked = false);
    }

    /// Frees the shapes that are neither marked nor on the way to one that is.
    pub fn sweep(&mut self) {
        for index in 0..self.all.len() {
            let mut id = ShapeId(index as u32);
            while self[id].marked && !self[self[id].parent].marked {
                id = self[id].parent;
                self.mark(id);
            }
        }
        for (shape, index) in self.all.iter_mut().zip(0..) {
            shape.last_child = None;
            if !shape.marked && !shape.is_free {
                if let Some(&key) = shape.keys.last() {
                    self.transitions.remove(&(shape.parent, key));
                    self.endings.entry(key).and_modify(|count| *count -= 1);
                }
                self.key_count -= shape.keys.len();
                *shape = Shape { marked: false, is_free: true, ..Shape::keyless(0) };
                self.free.push(ShapeId(index));
            }
        }
        self.endings.retain(|_, count| *count > 0);
        self.sweep_at = MIN_SWEEP.max((self.all.len() - self.free.len()) * 2);
        self.computed_budget = COMPUTED_BUDGET;
    }

    /// Every key of every shape: each is the last one of some shape.
    pub fn keys(&self) -> impl Iterator<Item = Gc<Str>> {
        self.all.iter().filter_map(|shape| shape.keys.last().copied())
    }
}

impl Vm {
    /// The shape that has `key` after the fewer than `MAX_FIELDS` keys of `parent`.
    pub fn shape_with(&mut self, parent: ShapeId, key: Gc<Str>) -> ShapeId {
        if let Some(child) = self.shapes.child(parent, key) {
            return child;
        }
        let bytes_before = self.shapes.bytes();
        let old = &self.shapes[parent];
        let mut shape =
            Shape::new(parent, [&old.keys[..], &[key]].concat().into(), old.events, old.index_offset);
        if let Some(event) = self.event_named(key) {
            shape.add_event(event, old.keys.len() * SLOT);
        }
        let child = self.shapes.add(shape);
        self.shapes.transitions.insert((parent, key), child);
        *self.shapes.endings.entry(key).or_default() += 1;
        self.gc.mark(key.into());
        self.add_pressure(self.shapes.bytes() - bytes_before);
        child
    }
}

impl Gc<Table> {
    #[inline(always)]
    pub fn has_own_shape(self) -> bool {
        self.is(DICTIONARY) && self.shape != ShapeId::DICTIONARY
    }

    /// Makes the table a dictionary with a shape of its own. A traversal under way is not disturbed.
    #[cold]
    pub fn take_own_shape(mut self, vm: &mut Vm) -> Result<()> {
        if !self.is(DICTIONARY) {
            self.rebuild_dictionary(vm, self.field_count(&vm.shapes), true)?;
        }
        if self.shape == ShapeId::DICTIONARY {
            let mut shape = Shape::keyless(0);
            for (event, name) in vm.event_names() {
                if let Some(slot) = self.field(&vm.shapes, name) {
                    shape.add_event(event, self.offset_of(slot));
                }
            }
            self.shape = vm.shapes.add(shape);
            // Caches may now give any entry a value.
            self.dictionary().set_first(0);
        }
        Ok(())
    }

    /// The offset of one of the table's fields.
    #[inline(always)]
    pub fn offset_of(self, slot: crate::value::SlotRef) -> usize {
        slot.0 as usize - self.fields.0 as usize
    }
}
