//! Exits: records from which the runtime rebuilds the interpreter's frames.

use std::cell::Cell;

use vm::cdata::Class;
use vm::tier::{ExitKind, ExitRecord, RemovedTable, SiteRef, Top, ValueSource, layout};

use super::slots::Content;
use super::value::{Value, constant_of};
use super::{Builder, Built, Ended, Role};
use crate::ir::{End, ExitId, IntCC, SideExit, V, Width};

/// The values that an exit passes on, and the removed objects among them.
#[derive(Default)]
struct Snapshot {
    spills: Vec<V>,
    tables: Vec<(u32, RemovedTable)>,
    cdata: Vec<(u32, (Class, u16))>,
}

impl Snapshot {
    fn spill(&mut self, value: V) -> u16 {
        let index = self.spills.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.spills.push(value);
            self.spills.len() - 1
        });
        index as u16
    }
}

impl Builder<'_> {
    fn source(&self, value: Value, snapshot: &mut Snapshot) -> ValueSource {
        match value {
            Value::Const(tag, bits) => ValueSource::Constant(constant_of(tag, bits)),
            Value::Typed(tag, payload) => ValueSource::Tagged(tag, snapshot.spill(payload)),
            Value::Whole(n, _) => ValueSource::Whole(snapshot.spill(n)),
            Value::Dynamic { tag, bits } => {
                ValueSource::Dynamic { tag: snapshot.spill(tag), bits: snapshot.spill(bits) }
            }
            Value::Removed(tag, number) if let Some(object) = self.allocated(number) => {
                ValueSource::Tagged(tag, snapshot.spill(object))
            }
            Value::Removed(_, number) if let Some((class, payload)) = self.removed_cdata(value) => {
                let index = snapshot.cdata.iter().position(|known| known.0 == number).unwrap_or_else(|| {
                    let payload = snapshot.spill(payload);
                    snapshot.cdata.push((number, (class, payload)));
                    snapshot.cdata.len() - 1
                });
                ValueSource::CData(index as u16)
            }
            Value::Removed(_, number) => {
                let index = snapshot.tables.iter().position(|known| known.0 == number).unwrap_or_else(|| {
                    let table = self.removed(value).expect("it is not allocated");
                    let mut sources =
                        |values: &[Value]| values.iter().map(|&value| self.source(value, snapshot)).collect();
                    let (fields, elements) = (sources(&table.fields), sources(&table.elements));
                    let metatable = self.source(table.metatable, snapshot);
                    snapshot.tables.push((
                        number,
                        RemovedTable {
                            blueprint: table.blueprint,
                            metatable,
                            fields,
                            initialised: table.initialised,
                            elements,
                        },
                    ));
                    snapshot.tables.len() - 1
                });
                ValueSource::Table(index as u16)
            }
        }
    }

    /// An exit to the start of the current instruction.
    pub(super) fn new_exit(&mut self, kind: ExitKind) -> ExitId {
        let mut snapshot = Snapshot::default();
        let dirty = self.state.slots.iter().zip(0..).filter_map(|(slot, index)| match slot.content {
            Content::Dirty(value) => Some((index, self.source(value, &mut snapshot), slot.link)),
            _ => None,
        });
        let slots = dirty.collect();
        let mut pcalls: Vec<_> = self
            .frames()
            .filter(|frame| frame.role == Role::Protected)
            .map(|frame| frame.home as u16 - 1)
            .collect();
        // A frame that has made a tail call is listed with the one that has replaced it.
        pcalls.dedup();
        let (frame, number) = (&self.frame, self.frame.number);
        let end =
            if kind == ExitKind::Poll { frame.base + frame.function.live(number).end() } else { frame.end() };
        let record = ExitRecord {
            slots,
            tables: snapshot.tables.into_iter().map(|(_, table)| table).collect(),
            cdata: snapshot.cdata.into_iter().map(|(_, cdata)| cdata).collect(),
            pcalls,
            base: frame.base as u16,
            pc: frame.function.proto.lowered().pc_of(number),
            top: self.state.top.unwrap_or(Top::At(end as u16)),
            kind,
            sites: vec![(frame.function.proto, number)],
            revision: 0,
            count: Cell::new(0),
        };
        self.bytes_left -= record.bytes() as isize;
        self.details.exits.push(record);
        self.graph.exits.push(SideExit { function: self.state.origin, spills: snapshot.spills });
        ExitId(self.graph.exits.len() as u32 - 1)
    }

    /// The exit that guards share until something is written. Take it before an instruction changes a register
    /// that it reads.
    pub(super) fn checkpoint(&mut self) -> ExitId {
        let exit = self.state.checkpoint.unwrap_or_else(|| self.new_exit(ExitKind::Guard));
        *self.state.checkpoint.insert(exit)
    }

    /// Has the instruction profiled again when `exit` is taken.
    pub(super) fn blame(&mut self, exit: ExitId, site: SiteRef) {
        let sites = &mut self.details.exits[exit.0 as usize].sites;
        if !sites.contains(&site) {
            sites.push(site);
        }
    }

    pub(super) fn exit_for_guard(&mut self, own_exit: Option<ExitKind>) -> ExitId {
        if let Some(kind) = own_exit {
            return self.new_exit(kind);
        }
        let exit = self.checkpoint();
        self.blame(exit, (self.frame.function.proto, self.frame.number));
        exit
    }

    /// Ends the path with an exit.
    pub(super) fn leave<T>(&mut self, own_exit: Option<ExitKind>) -> Built<T> {
        let exit = self.exit_for_guard(own_exit);
        self.end_block(End::SideExit(exit))
    }

    pub(super) fn end_block<T>(&mut self, end: End) -> Built<T> {
        self.graph.block(self.state.block).end = end;
        Err(Ended)
    }

    /// After other code has run, leaves if the unit has been discarded meanwhile.
    pub(super) fn recheck(&mut self) -> Built {
        if !std::mem::take(&mut self.state.must_recheck) {
            return Ok(());
        }
        let unit = self.address(self.graph.unit as u64);
        let is_valid = self.load_afresh(Width::Byte, unit, layout::UNIT_MAY_RUN);
        let is_valid = self.compare_imm(IntCC::NotEqual, is_valid, 0);
        self.guard(is_valid, true, Some(ExitKind::Expected))
    }
}
