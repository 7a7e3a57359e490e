//! Taint: a label that passes from running code to what it writes, and from what is read to the running code.
//!
//! A state that tracks it has probes in its lowered code (`interp::taint`), so other states pay nothing. A register
//! has its taint in spare bytes of its slot, a closure and an upvalue in their padding, and a field in `fields`.
//!
//! Invariant: only clean code takes taint from what it reads, so tainted code looks nothing up, and a register's taint
//! is that which the code had just after it wrote there. Taint decides nothing that memory safety rests on.

mod fields;
mod sites;

use std::ops::RangeInclusive;

use fields::Fields;
pub use fields::HAS_TAINT;
pub use sites::TaintedRead;
use sites::{Site, Sites};

use crate::exec::{CallFrame, Result};
use crate::heap::Gc;
use crate::object::{Closure, Native, Proto, Str};
use crate::ops::{Event, Intrinsic};
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SlotRef, Val};

/// Whom code or a variable is tainted by. The host says what the numbers stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Taint(pub u16);

impl Taint {
    /// By nobody.
    pub const CLEAN: Taint = Taint(0);

    /// Whether it is `CLEAN`.
    #[inline(always)]
    pub fn is_clean(self) -> bool {
        self == Taint::CLEAN
    }

    /// This, unless it is clean.
    #[inline(always)]
    pub fn or(self, other: Taint) -> Taint {
        if self.is_clean() { other } else { self }
    }
}

/// The taint of a variable, and where it was written.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stain {
    pub taint: Taint,
    site: Site,
}

impl From<Taint> for Stain {
    fn from(taint: Taint) -> Stain {
        Stain { taint, site: Site::default() }
    }
}

/// Where a register's slot has its taint. A link there ends before the register is written again.
const SLOT_TAINT: usize = 10;

impl SlotRef {
    #[inline(always)]
    pub(crate) fn taint(self) -> Taint {
        self.read(SLOT_TAINT)
    }

    #[inline(always)]
    pub(crate) fn set_taint(self, taint: Taint) {
        self.write(SLOT_TAINT, taint);
    }
}

pub struct Tracker {
    /// How the names of the host's chunks start.
    host_prefix: &'static [u8],
    fields: Fields,
    pub sites: Sites,
}

impl Tracker {
    pub fn new(host_prefix: &'static [u8]) -> Tracker {
        Tracker { host_prefix, fields: Fields::default(), sites: Sites::default() }
    }

    /// Whether `proto` is the host's, and so counts as a native function.
    pub fn is_host(&self, proto: Gc<Proto>) -> bool {
        proto.source().starts_with(self.host_prefix)
    }
}

impl Vm {
    #[inline(always)]
    fn tracker(&mut self) -> &mut Tracker {
        self.tracker.as_mut().expect("the state tracks taint")
    }

    /// The innermost Lua function and its frame, unless that is the host's.
    pub(crate) fn running_script(&mut self) -> Option<(Gc<Proto>, CallFrame)> {
        let (proto, frame) = self.lua_frames().next()?;
        (!self.tracker.as_ref()?.is_host(proto)).then_some((proto, frame))
    }

    fn lua_frames(&mut self) -> impl Iterator<Item = (Gc<Proto>, CallFrame)> + use<> {
        self.frame().and_callers().filter_map(|frame| Some((frame.proto()?, frame)))
    }

    /// Clean code has read a variable that has `stain`. The frame is stored.
    #[inline(always)]
    pub(crate) fn absorb(&mut self, stain: Stain, name: impl FnOnce(&mut Vm) -> Vec<u8>) {
        if !stain.taint.is_clean()
            && let Some((proto, frame)) = self.running_script()
        {
            self.taint = stain.taint;
            let name = name(self);
            self.tracker().sites.log(stain, name, proto, frame.pc);
        }
    }

    fn absorb_field(&mut self, stain: Stain, key: Val) {
        self.absorb(stain, |vm| match (key.to::<Str>(), key.as_number()) {
            (Some(name), _) => name.bytes().to_vec(),
            (_, Some(number)) => [b"[", &*vm.number_text(number), b"]"].concat(),
            _ => format!("[{}]", key.tag.type_name()).into(),
        });
    }

    #[inline(always)]
    fn raw_stain(&mut self, table: Gc<Table>, key: Val) -> Stain {
        if table.is(HAS_TAINT) { self.tracker().fields.get(table, key) } else { Stain::default() }
    }

    /// That of `object[key]`, or of the `__index` function that would supply it.
    #[inline]
    pub(crate) fn stain_of(&mut self, mut object: Val, key: Val) -> Stain {
        for _ in 0..self.rules.runtime.index_chain_limit {
            let ends_here = |table: &Gc<Table>| {
                self.lacks(table.metatable, Event::Index) || !table.get(&self.shapes, key).is_nil()
            };
            if let Some(table) = object.to::<Table>().filter(ends_here) {
                return self.raw_stain(table, key);
            }
            let handler = self.metamethod(object, Event::Index);
            if let Some(closure) = handler.to::<Closure>() {
                return closure.taint.into();
            } else if handler.is_nil() || handler.is_function() {
                return object.to().map_or(Stain::default(), |table| self.raw_stain(table, key));
            }
            object = handler;
        }
        Stain::default()
    }

    /// Clean code is about to evaluate `object[key]`.
    #[inline(never)]
    pub(crate) fn note_index(&mut self, object: Val, key: Val) {
        let stain = self.stain_of(object, key);
        self.absorb_field(stain, key);
    }

    /// The running code reads a field without metamethods.
    #[inline(never)]
    pub(crate) fn note_read(&mut self, table: Gc<Table>, key: Val) {
        if self.taint.is_clean() {
            let stain = self.raw_stain(table, key);
            self.absorb_field(stain, key);
        }
    }

    pub(crate) fn note_reads(&mut self, table: Gc<Table>, keys: RangeInclusive<i64>) {
        if self.taint.is_clean() && table.is(HAS_TAINT) && self.running_script().is_some() {
            keys.for_each(|key| self.note_read(table, self.integer(key)));
        }
    }

    /// `taint`, with the place that the innermost script has reached.
    #[inline]
    fn stain_here(&mut self, taint: Taint) -> Stain {
        if taint.is_clean() {
            return Stain::default();
        }
        let (mut frames, tracker) = (self.lua_frames(), self.tracker());
        let site = frames.find_map(|(proto, frame)| {
            let is_script = tracker.sites.is_cached(frame.pc) || !tracker.is_host(proto);
            is_script.then(|| tracker.sites.of(proto, frame.pc))
        });
        Stain { taint, site: site.unwrap_or_default() }
    }

    /// The running code is about to assign to `object[key]` a value that has `taint`.
    #[inline(never)]
    pub(crate) fn note_assignment(&mut self, mut object: Val, key: Val, taint: Taint) -> Result<()> {
        for _ in 0..self.rules.runtime.index_chain_limit {
            let handler = self.metamethod(object, Event::NewIndex);
            match object.to::<Table>() {
                Some(table) if handler.is_nil() || table.can_overwrite(self, key) => {
                    return self.note_write(table, key, taint);
                }
                _ => {}
            }
            if let Some(metatable) = self.metatable(object) {
                self.note_read(metatable, self.event_name(Event::NewIndex).into());
            }
            if handler.is_nil() || handler.is_function() {
                break;
            }
            object = handler;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn note_write(&mut self, table: Gc<Table>, key: Val, taint: Taint) -> Result<()> {
        self.stain_fields(table, taint, |fields, heap, stain| fields.set(heap, table, key, stain))
    }

    #[inline(never)]
    pub(crate) fn note_writes(&mut self, table: Gc<Table>, first: i64, last: i64) -> Result<()> {
        self.stain_fields(table, self.taint, |fields, heap, stain| {
            fields.set_range(heap, table, first..=last, stain)
        })
    }

    #[inline(always)]
    fn stain_fields(
        &mut self,
        table: Gc<Table>,
        taint: Taint,
        set: impl FnOnce(&mut Fields, &mut crate::heap::Heap, Stain) -> Result<()>,
    ) -> Result<()> {
        if taint.is_clean() && !table.is(HAS_TAINT) || table.is_frozen() || self.tracker.is_none() {
            return Ok(());
        }
        let stain = self.stain_here(taint);
        self.tracker.as_mut().map_or(Ok(()), |tracker| set(&mut tracker.fields, &mut self.heap, stain))
    }

    /// Forgets what a collection is about to free.
    pub(crate) fn sweep_taint(&mut self, major: bool) {
        if let Some(tracker) = &mut self.tracker {
            tracker.fields.sweep(&mut self.heap, &self.shapes, major);
            tracker.sites.forget_instructions();
        }
    }
}

/// The fast path of a function on tables whose body has been replaced. It takes only calls that move no taint.
pub fn fast_path_unless_tainted(vm: &mut Vm, function: SlotRef, count: usize) -> Option<usize> {
    use Intrinsic::*;
    let intrinsic = function.to::<Native>()?.intrinsic?;
    let has_taint = (count > 0).then(|| (function + 1).to::<Table>())??.is(HAS_TAINT);
    let is_idle = match intrinsic {
        Next | IPairsStep | RawGet | TableUnpack => !vm.taint.is_clean() || !has_taint,
        _ => vm.taint.is_clean() && !has_taint,
    };
    is_idle.then(|| intrinsic.fast_path()(vm, function, count))?
}
