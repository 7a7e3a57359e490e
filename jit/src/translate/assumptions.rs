//! What a graph takes for granted. The state hears of it only when the graph is about to become code.

use std::rc::Rc;

use vm::tier::{Closure, Details, Gc, Proto, SiteRef, Str, Table, Unit, Upvalue, View, Watched};

use crate::Refusal;

/// What the code does with a field of a constant table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reliance {
    /// It takes it to be absent.
    Absent,
    /// It takes its value for a constant.
    Constant,
    Loads,
    /// It stores in it, and does not announce that.
    Stores,
}

#[derive(Default)]
pub struct Assumptions {
    /// The tables whose fields stay where they are, each with whether its metatable stays too.
    tables: Vec<(Gc<Table>, bool)>,
    fields: foldhash::HashSet<(Gc<Table>, Gc<Str>, Reliance)>,
    /// The closures whose environments stay.
    pub(super) environments: Vec<Gc<Closure>>,
    /// The upvalues that only Lua code changes.
    pub(super) cells: Vec<Gc<Upvalue>>,
    pub(super) inlined: Vec<Gc<Proto>>,
    pub(super) general_sites: Vec<SiteRef>,
    /// How many slots the unit uses.
    pub(super) slots: usize,
}

/// Adds `item` unless it is there.
pub(super) fn include<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Assumptions {
    pub(super) fn watches(&self, table: Gc<Table>) -> bool {
        self.tables.iter().any(|known| known.0 == table)
    }

    pub(super) fn watch(&mut self, table: Gc<Table>, with_metatable: bool) {
        match self.tables.iter_mut().find(|known| known.0 == table) {
            Some(known) => known.1 |= with_metatable,
            None => self.tables.push((table, with_metatable)),
        }
    }

    pub(super) fn rely(&mut self, table: Gc<Table>, name: Gc<Str>, reliance: Reliance) {
        self.watch(table, false);
        self.fields.insert((table, name, reliance));
    }

    pub(super) fn takes_for_constant(&self, table: Gc<Table>, name: Gc<Str>) -> bool {
        self.fields.contains(&(table, name, Reliance::Constant))
    }

    /// Has the state discard `unit` when any of them stops being true, and gives the details that they make up.
    pub fn commit(self, vm: &mut View<'_>, unit: &Rc<Unit>) -> Result<Details, Refusal> {
        let mut details = Details {
            slots: self.slots,
            inlined: self.inlined,
            general_sites: self.general_sites,
            ..Details::default()
        };
        for (table, with_metatable) in self.tables {
            if !vm.make_watchable(table) {
                return Err(Refusal("memory is short"));
            }
            vm.watch(table, if with_metatable { Watched::Metatable } else { Watched::Layout }, unit);
            details.objects.push(table.into());
            details.shapes.push(table.shape);
        }
        for (table, name, reliance) in self.fields {
            match (reliance, table.field(vm.shapes(), name)) {
                (Reliance::Absent, None) => vm.watch(table, Watched::Field(name), unit),
                (Reliance::Constant, Some(entry)) if !entry.is_volatile() => {
                    vm.watch(table, Watched::Field(name), unit)
                }
                (Reliance::Stores, Some(entry)) if !entry.is_volatile() => {
                    vm.make_volatile(table, name, entry)
                }
                (Reliance::Loads | Reliance::Stores, Some(_)) => {}
                _ => return Err(Refusal("a table has changed as it was watched")),
            }
        }
        for closure in self.environments {
            vm.rely_on_environment(closure);
            details.objects.push(closure.into());
        }
        for cell in self.cells {
            vm.rely_on_variable(cell);
            details.objects.push(cell.into());
        }
        details.objects.extend(details.inlined.iter().map(|proto| vm::tier::Val::from(proto.chunk)));
        Ok(details)
    }
}
