//! Leaving native code in the middle: rebuilding the frames from a record, and learning from it.
//!
//! Invariant: `restore` never collects, and leaves whole frames even if memory runs out: nil then stands for each
//! removed table or C data that could not be made.

use std::cell::Cell;

use super::{Site, Unit};
use crate::cdata::{Class, Scalar};
use crate::code::Pc;
use crate::exec::{FrameLink, Result};
use crate::heap::Gc;
use crate::object::{Closure, Proto, Upvalue};
use crate::state::Vm;
use crate::table::{Blueprint, Table};
use crate::value::{SlotRef, Tag, Val};

/// How many times an exit has its instructions profiled again.
const PROFILED_EXITS: u32 = 24;

/// Where an exit finds a value. The numbers index the spilled words, except those of removed objects.
#[derive(Clone, Copy, Debug)]
pub enum ValueSource {
    Constant(Val),
    Tagged(Tag, u16),
    /// A float that is held as an integer.
    Whole(u16),
    Dynamic {
        tag: u16,
        bits: u16,
    },
    /// How many more turns a loop makes whose counter goes by `step` to `last`.
    Turns {
        counter: u16,
        last: u16,
        step: i32,
    },
    /// One of the record's `objects`.
    Removed(u16),
}

/// An object that native code has not needed to allocate.
#[derive(Debug)]
pub enum Removed {
    Table(RemovedTable),
    /// One that the frame at `base` has made, whose variables are still in their slots.
    Closure {
        proto: Gc<Proto>,
        base: u16,
        parent: ValueSource,
    },
    /// With the word that is its payload, and where it is if it may have been made after all.
    CData(Class, u16, Option<ValueSource>),
    /// C data that owns `size` bytes. They are zero but for the members, each with its offset and its word.
    Struct {
        class: Class,
        size: u32,
        members: Box<[(Scalar, u32, u16)]>,
    },
}

#[derive(Debug)]
pub struct RemovedTable {
    pub blueprint: Blueprint,
    pub metatable: ValueSource,
    pub fields: Box<[ValueSource]>,
    /// How many of the fields have been stored in, each once, where that matters to their order.
    pub initialised: usize,
    /// None of them is nil.
    pub elements: Box<[ValueSource]>,
}

/// Where the top is after an exit. Slots count from that of the unit's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Top {
    At(u16),
    /// Where the last call left it.
    Kept,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// An instruction met something that its profile had not shown.
    Guard,
    /// A guard that was moved out of a loop failed.
    Hoisted,
    /// A variable did not have the type that a loop expects at its start.
    LoopEntry,
    /// A whole float outgrew the integer that a loop keeps it in.
    Range,
    /// A numeric loop does not go between small whole numbers.
    Counter,
    /// Not all keys of a loop are within an array, or not all its elements are alike.
    Bounds,
    /// A loop that does not poll has too many turns for that.
    Long,
    /// Something that is expected to change seldom has changed.
    Pinned,
    /// A closure has other variables than the one that the code was made for.
    Closure,
    /// A call has been made often enough to be worth inlining.
    Frequent,
    /// Nothing went wrong: the loop is over, or the unit has been discarded.
    Expected,
    Poll,
}

/// The kinds of exits that a loop has taken often. New code makes no such guess about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lessons(u16);

impl Lessons {
    pub fn has(self, kind: ExitKind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }

    fn add(&mut self, kind: ExitKind) {
        self.0 |= 1 << kind as u8;
    }
}

/// An instruction, by its function and number.
pub type SiteRef = (Gc<Proto>, usize);

#[derive(Debug)]
pub struct ExitRecord {
    /// The slots that differ from memory. One with a second word gets that in place of a tag: a link or a header.
    pub slots: Box<[(u16, ValueSource, Option<u64>)]>,
    /// Each comes after those in it.
    pub objects: Box<[Removed]>,
    /// The headers of the inlined calls of `pcall`, outermost first.
    pub pcalls: Box<[u16]>,
    pub base: u16,
    pub pc: Pc,
    pub top: Top,
    pub kind: ExitKind,
    /// The instructions whose guards lead here.
    pub sites: Box<[SiteRef]>,
    /// The sum of their profiles' revisions when the code was made.
    pub revision: u32,
    pub count: Cell<u32>,
}

impl ExitRecord {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let contents = |object: &Removed| match object {
            Removed::Table(table) => size_of_val(&*table.fields) + size_of_val(&*table.elements),
            _ => 0,
        };
        let lists = size_of_val(&*self.slots) + size_of_val(&*self.objects) + size_of_val(&*self.sites);
        size_of::<ExitRecord>() + lists + self.objects.iter().map(contents).sum::<usize>()
    }

    pub fn current_revision(&self) -> u32 {
        self.sites.iter().map(|&(proto, number)| proto.lowered().heat.sites[number].revision).sum()
    }
}

/// What native code has handed over at an exit, and the objects that have been made of it so far.
struct Handover<W> {
    word: W,
    objects: Vec<Val>,
}

impl<W: Fn(u16) -> u64> Handover<W> {
    fn value(&self, source: ValueSource) -> Val {
        let word = &self.word;
        match source {
            ValueSource::Constant(value) => value,
            ValueSource::Tagged(tag, bits) => Val { tag, bits: word(bits) },
            ValueSource::Whole(index) => Val::float(word(index) as i64 as f64),
            ValueSource::Dynamic { tag, bits } => {
                Val { tag: Tag::from_repr(word(tag) as u8).expect("a tag"), bits: word(bits) }
            }
            ValueSource::Turns { counter, last, step } => {
                Val::int((word(last) as i64 - word(counter) as i64) / i64::from(step))
            }
            ValueSource::Removed(index) => self.objects[usize::from(index)],
        }
    }

    fn make(&self, vm: &mut Vm, function: SlotRef, object: &Removed) -> Result<Val> {
        Ok(match *object {
            Removed::Table(ref table) => self.make_table(vm, table)?.into(),
            Removed::Closure { proto, base, parent } => {
                let parent = self.value(parent).to().expect("a closure has made it");
                vm.make_closure_regardless(proto, function + base.into(), parent).into()
            }
            Removed::CData(_, _, Some(made)) if !self.value(made).is_nil() => self.value(made),
            Removed::CData(class, payload, _) => vm.new_cdata(class, (self.word)(payload))?.into(),
            Removed::Struct { class, size, ref members } => {
                let cdata = vm.new_cdata_with_storage(class, size as usize, 1)?;
                for &(scalar, offset, word) in members {
                    // SAFETY: the compiler lists only members that are within the struct.
                    unsafe {
                        scalar.write((cdata.payload + u64::from(offset)) as *mut u8, (self.word)(word))
                    };
                }
                cdata.into()
            }
        })
    }

    fn make_table(&self, vm: &mut Vm, removed: &RemovedTable) -> Result<Gc<Table>> {
        let mut table = vm.new_table_from(removed.blueprint)?;
        table.metatable = self.value(removed.metatable).to();
        for (&field, index) in removed.fields.iter().zip(0..) {
            (table.fields + index).set(self.value(field));
        }
        for index in (0..removed.initialised).filter(|&index| self.value(removed.fields[index]).is_nil()) {
            table.try_note_born_nil(index);
        }
        for (&element, key) in removed.elements.iter().zip(1..) {
            table.try_append(key, self.value(element));
        }
        Ok(table)
    }
}

impl Vm {
    /// Makes the frames above `function` what the interpreter would have at the exit.
    pub(super) fn restore(
        &mut self,
        function: SlotRef,
        exit: &ExitRecord,
        word: impl Fn(u16) -> u64,
    ) -> Result<()> {
        let mut handover = Handover { word, objects: Vec::new() };
        let mut outcome = Ok(());
        for object in &exit.objects {
            let made = handover.make(self, function, object).map_err(|failure| outcome = Err(failure));
            handover.objects.push(made.unwrap_or(Val::NIL));
        }
        for &(slot, source, second_word) in &exit.slots {
            (function + slot.into()).set(handover.value(source));
            second_word.inspect(|&word| (function + slot.into()).set_link(FrameLink(word)));
        }
        (self.base, self.pc) = (function + exit.base.into(), exit.pc);
        self.thread.may_be_barred |= exit.base > 1;
        if let Top::At(top) = exit.top {
            self.top = function + top.into();
        }
        outcome
    }

    /// A frame cannot be without its closure, so that may come from the reserve.
    fn make_closure_regardless(
        &mut self,
        proto: Gc<Proto>,
        base: SlotRef,
        parent: Gc<Closure>,
    ) -> Gc<Closure> {
        for capture in proto.compiled().upvalues.iter().filter(|capture| capture.in_stack) {
            self.heap.ensure_cell(size_of::<Upvalue>());
            _ = self.capture(base + capture.index.into());
        }
        self.heap.ensure_cell(proto.closure_size());
        self.make_closure(proto, base, parent).unwrap_or_else(|_| unreachable!("there is a cell for it"))
    }

    /// Profiles the instructions that led to an exit, and asks for new code when the exit proves common.
    pub(super) fn learn(&mut self, unit: &Unit, exit: &ExitRecord) {
        if matches!(exit.kind, ExitKind::Expected | ExitKind::Poll) || !unit.is_valid.get() {
            return;
        }
        let count = exit.count.get().wrapping_add(1);
        exit.count.set(count);
        // Code that keeps changing is compiled ever more reluctantly.
        let patience = self.tier.thresholds.map_or(0, |thresholds| thresholds.exits) << (unit.generation / 2);
        if count <= patience.min(PROFILED_EXITS) && matches!(exit.kind, ExitKind::Guard | ExitKind::Hoisted) {
            exit.sites.iter().for_each(|&(proto, number)| proto.profile_again(number));
            // What is new here is likely to be new to the code that follows.
            if count.is_multiple_of(PROFILED_EXITS / 3) {
                let inlined = unit.details.get().into_iter().flat_map(|details| &details.inlined);
                inlined.chain([&unit.proto]).for_each(|proto| proto.profile(self));
            }
        }
        let patience = if matches!(exit.kind, ExitKind::Long | ExitKind::Frequent) { 0 } else { patience };
        if count == patience + 1 {
            self.draw_lesson(unit, exit);
        }
        // The unit stays in use until there is a better one, and the compiler may be too busy for that now.
        let entry_point = unit.entry_point();
        if count.is_multiple_of(patience + 1)
            && entry_point.unit.as_deref().is_some_and(|installed| std::ptr::eq(installed, unit))
        {
            entry_point.is_stale = true;
            unit.close_entry();
        }
    }

    /// Notes in the profiles what would keep new code from taking `exit`.
    fn draw_lesson(&mut self, unit: &Unit, exit: &ExitRecord) {
        let has_learned = exit.current_revision() != exit.revision;
        let is_of_loop = !matches!(exit.kind, ExitKind::Guard | ExitKind::Pinned | ExitKind::Closure);
        // The first site of a loop's exit is the loop's own.
        let blamed = if is_of_loop { &exit.sites[..1] } else { &exit.sites };
        for &(proto, number) in blamed {
            let heat = &mut proto.lowered().heat;
            let site = &mut heat.sites[number];
            // Other units with the same guard then have nothing more to tell.
            site.revision += u32::from(!has_learned);
            match exit.kind {
                ExitKind::Guard | ExitKind::Hoisted if has_learned => {}
                ExitKind::Frequent => {}
                kind if is_of_loop => site.lessons.add(kind),
                ExitKind::Closure => heat.closures_vary = true,
                ExitKind::Guard if exit.sites.len() == 1 => {
                    site.failed_guards = site.failed_guards.saturating_add(1).max(Site::UNPREDICTABLE)
                }
                _ => site.failed_guards = site.failed_guards.saturating_add(1),
            }
        }
        if let Some(mut compiler) = self.tier.compiler.take() {
            compiler.left_often(&super::View(self), unit, exit);
            self.tier.compiler = Some(compiler);
        }
    }
}
