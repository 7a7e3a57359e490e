//! Taint: a label that passes from running code to what it writes, and from what is read to the running code.
//!
//! A state that tracks it has probes in its lowered code (`interp::taint`), so other states pay nothing. A register
//! has its taint in spare bytes of its slot, a closure and an upvalue in their padding, and a field in `fields`.
//!
//! Invariant: only clean code takes taint from what it reads, so tainted code looks nothing up, and a register's taint
//! is that which the code had just after it wrote there. Taint decides nothing that memory safety rests on.

mod fields;
mod sites;

use std::mem::MaybeUninit;
use std::ops::RangeInclusive;

use fields::Fields;
pub use sites::TaintedRead;
use sites::{Site, Sites};

use crate::exec::{CallFrame, Result};
use crate::heap::{FINALIZABLE, Gc};
use crate::object::{Closure, Native, Proto, Str, Upvalue};
use crate::ops::{Event, Intrinsic};
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SlotRef, Tag, Val};

/// In the flags of a table, a closure or an upvalue: it has had taint. In those of a string: so has some field with
/// that key. The bit is free, since taint is tracked only where nothing but userdata has finalizers.
pub const HAS_TAINT: u8 = FINALIZABLE;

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

/// The padding in which a closure or an upvalue has its taint. Making the object does not write it.
///
/// Invariant: it is initialised if the object's flags have `HAS_TAINT`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Label(MaybeUninit<Taint>);

impl Label {
    pub const UNSET: Label = Label(MaybeUninit::uninit());
}

macro_rules! labelled {
    ($($object:ty),*) => {$(
        impl Gc<$object> {
            #[inline(always)]
            pub(crate) fn taint(self) -> Taint {
                // SAFETY: the invariant of `Label`.
                if self.flags & HAS_TAINT != 0 { unsafe { self.label.0.assume_init() } } else { Taint::CLEAN }
            }

            #[inline(always)]
            pub(crate) fn set_taint(mut self, taint: Taint) {
                self.label = Label(MaybeUninit::new(taint));
                self.flags |= HAS_TAINT;
            }
        }
    )*};
}

labelled!(Closure, Upvalue);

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

    #[cold]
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

    /// The table whose field `object[key]` is, or the function that supplies it.
    #[inline]
    fn holder_of(&self, mut object: Val, key: Val) -> Val {
        for _ in 0..self.rules.runtime.index_chain_limit {
            let has_field = object.to::<Table>().is_some_and(|table| !table.get(&self.shapes, key).is_nil());
            let handler = if has_field { Val::NIL } else { self.metamethod(object, Event::Index) };
            if handler.is_nil() {
                return object;
            } else if handler.is_function() {
                return handler;
            }
            object = handler;
        }
        Val::NIL
    }

    /// That of `object[key]`, or of the `__index` function that would supply it.
    pub(crate) fn taint_of(&mut self, object: Val, key: Val) -> Taint {
        let holder = self.holder_of(object, key);
        match holder.to::<Table>() {
            Some(table) => self.raw_stain(table, key).taint,
            None => holder.to::<Closure>().map_or(Taint::CLEAN, Gc::<Closure>::taint),
        }
    }

    /// Clean code is about to evaluate `object[key]`.
    #[inline(never)]
    pub(crate) fn note_index(&mut self, object: Val, key: Val) {
        if let Some(table) = self.holder_of(object, key).to() {
            self.note_read(table, key);
        }
    }

    /// The running code reads a field without metamethods.
    #[inline(never)]
    pub(crate) fn note_read(&mut self, table: Gc<Table>, key: Val) {
        if self.taint.is_clean() {
            let stain = self.raw_stain(table, key);
            if !stain.taint.is_clean() {
                self.absorb_field(stain, key);
            }
        }
    }

    pub(crate) fn note_reads(&mut self, table: Gc<Table>, keys: RangeInclusive<i64>) {
        if self.taint.is_clean() && table.is(HAS_TAINT) && self.running_script().is_some() {
            keys.for_each(|key| self.note_read(table, self.integer(key)));
        }
    }

    /// `taint`, with the place that the innermost script has reached.
    #[inline(always)]
    fn stain_here(&mut self, taint: Taint) -> Stain {
        if taint.is_clean() {
            return Stain::default();
        }
        let pc = Some(self.pc).filter(|_| (self.base - 1).tag() == Tag::Closure);
        let known = pc.and_then(|pc| self.tracker().sites.cached(pc));
        Stain { taint, site: known.unwrap_or_else(|| self.find_site()) }
    }

    #[inline(never)]
    fn find_site(&mut self) -> Site {
        let (mut frames, tracker) = (self.lua_frames(), self.tracker());
        let site = frames.find_map(|(proto, frame)| {
            let known = tracker.sites.cached(frame.pc);
            known.or_else(|| (!tracker.is_host(proto)).then(|| tracker.sites.of(proto, frame.pc)))
        });
        site.unwrap_or_default()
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

    #[inline(never)]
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
