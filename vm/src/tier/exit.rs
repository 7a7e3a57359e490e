//! Leaving native code in the middle: rebuilding the frames from a record, and learning from it.
//!
//! Invariant: `restore` never collects, and leaves whole frames even if memory runs out: nil then stands for each
//! removed object that could not be made.

use std::cell::Cell;

use super::{Site, Unit};
use crate::cdata::Class;
use crate::code::Pc;
use crate::exec::{FrameLink, Result};
use crate::heap::Gc;
use crate::object::Proto;
use crate::state::Vm;
use crate::table::{Blueprint, Table};
use crate::value::{SlotRef, Tag, Val};

/// How many words an exit can pass.
pub const SPILL_WORDS: usize = 1024;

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
    /// One of the record's `tables`.
    Table(u16),
    /// One of the record's `cdata`.
    CData(u16),
}

/// A table that native code has not needed to allocate.
#[derive(Clone, Debug)]
pub struct RemovedTable {
    pub blueprint: Blueprint,
    pub metatable: ValueSource,
    pub fields: Vec<ValueSource>,
    /// How many of the fields have been stored in, each once, where that matters to their order.
    pub initialised: usize,
    /// None of them is nil.
    pub elements: Vec<ValueSource>,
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
    /// A loop that does not poll has too many turns for that.
    Long,
    /// Something that is expected to change seldom has changed.
    Pinned,
    /// A closure has other variables than the one that the code was made for.
    Closure,
    /// Nothing went wrong: the loop is over, or the unit has been discarded.
    Expected,
    Poll,
}

/// An instruction, by its function and number.
pub type SiteRef = (Gc<Proto>, usize);

#[derive(Debug)]
pub struct ExitRecord {
    /// The slots that differ from memory. One with a second word gets that in place of a tag: a link or a header.
    pub slots: Vec<(u16, ValueSource, Option<u64>)>,
    pub tables: Vec<RemovedTable>,
    /// C data that native code has not needed to allocate, each with the spilled word that is its payload.
    pub cdata: Vec<(Class, u16)>,
    /// The headers of the inlined calls of `pcall`, outermost first.
    pub pcalls: Vec<u16>,
    pub base: u16,
    pub pc: Pc,
    pub top: Top,
    pub kind: ExitKind,
    /// The instructions whose guards lead here.
    pub sites: Vec<SiteRef>,
    /// The sum of their profiles' revisions when the code was made.
    pub revision: u32,
    pub count: Cell<u32>,
}

impl ExitRecord {
    /// About how much memory it takes, with the code that leads to it.
    pub fn bytes(&self) -> usize {
        const CODE: usize = 320;
        let contents = |table: &RemovedTable| {
            size_of::<RemovedTable>() + (table.fields.len() + table.elements.len()) * size_of::<ValueSource>()
        };
        CODE + size_of_val(&self.slots[..]) + self.tables.iter().map(contents).sum::<usize>()
    }

    pub fn current_revision(&self) -> u32 {
        self.sites.iter().map(|&(proto, number)| proto.lowered().heat.sites[number].revision).sum()
    }
}

impl Vm {
    /// Makes the frames above `function` what the interpreter would have at the exit.
    pub(super) fn restore(&mut self, function: SlotRef, exit: &ExitRecord) -> Result<()> {
        let made: Result<Vec<_>> =
            exit.tables.iter().map(|table| self.new_table_from(table.blueprint)).collect();
        let tables = made.as_deref().unwrap_or_default();
        let mut make = |&(class, payload): &(Class, u16)| {
            self.new_cdata(class, self.tier.spill_storage[payload as usize])
        };
        let made_cdata: Result<Vec<_>> = exit.cdata.iter().map(&mut make).collect();
        let cdata = made_cdata.as_deref().unwrap_or_default();
        let word = |index: u16| self.tier.spill_storage[index as usize];
        let value = |source: ValueSource| match source {
            ValueSource::Constant(value) => value,
            ValueSource::Tagged(tag, bits) => Val { tag, bits: word(bits) },
            ValueSource::Whole(index) => Val::float(word(index) as i64 as f64),
            ValueSource::Dynamic { tag, bits } => {
                Val { tag: Tag::from_repr(word(tag) as u8).expect("a tag"), bits: word(bits) }
            }
            ValueSource::Table(index) => tables.get(index as usize).map_or(Val::NIL, |&table| table.into()),
            ValueSource::CData(index) => cdata.get(index as usize).map_or(Val::NIL, |&cdata| cdata.into()),
        };
        for (&(mut table), removed) in tables.iter().zip(&exit.tables) {
            table.metatable = value(removed.metatable).to::<Table>();
            removed
                .fields
                .iter()
                .zip(0..)
                .for_each(|(&field, index)| (table.fields + index).set(value(field)));
            for index in (0..removed.initialised).filter(|&index| value(removed.fields[index]).is_nil()) {
                table.try_note_born_nil(index);
            }
            removed
                .elements
                .iter()
                .zip(1..)
                .for_each(|(&element, key)| _ = table.try_append(key, value(element)));
        }
        for &(slot, source, second_word) in &exit.slots {
            (function + slot.into()).set(value(source));
            second_word.inspect(|&word| (function + slot.into()).set_link(FrameLink(word)));
        }
        (self.base, self.pc) = (function + exit.base.into(), exit.pc);
        self.thread.may_be_barred |= exit.base > 1;
        if let Top::At(top) = exit.top {
            self.top = function + top.into();
        }
        made.and(made_cdata).map(drop)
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
        let patience = if exit.kind == ExitKind::Long { 0 } else { patience };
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
        // The first site of a loop's exit is the loop's own.
        let blamed = if exit.kind == ExitKind::Hoisted { &exit.sites[..1] } else { &exit.sites };
        for &(proto, number) in blamed {
            let heat = &mut proto.lowered().heat;
            let site = &mut heat.sites[number];
            // Other units with the same guard then have nothing more to tell.
            site.revision += u32::from(!has_learned);
            match exit.kind {
                ExitKind::Hoisted => site.forbids_hoisting |= !has_learned,
                ExitKind::LoopEntry => site.forbids_entry_guards = true,
                ExitKind::Range => site.forbids_wide_wholes = true,
                ExitKind::Long => site.runs_long = true,
                ExitKind::Closure => heat.closures_vary = true,
                ExitKind::Guard if has_learned => {}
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
