//! The kinds of tables that an access to a field has met.

use vm::tier::{Gc, Parent, Seen, ShapeId, Str, Table};

use super::Translator;
use crate::graph::{Node, Op, Shapes, Test};

/// Receivers that the same code serves.
#[derive(Clone, PartialEq)]
pub enum Receivers {
    /// One with a shape of its own.
    Only(Gc<Table>),
    Dictionaries,
    /// Those with these shapes, which have the field at this index, or all lack it.
    Shaped(Shapes, Option<usize>),
}

/// The parents of the receivers of a kind that had no value.
pub type Misses = Vec<Parent>;

fn add_miss(misses: &mut Misses, seen: &Seen) {
    misses.extend(seen.parent.filter(|parent| !misses.contains(parent)));
}

impl Translator<'_> {
    /// The kinds of receivers that `table` is likely to be among; none if the runtime had better look.
    pub(super) fn receivers(
        &self,
        table: Node,
        name: Gc<Str>,
        groups_absent: bool,
    ) -> Option<Vec<(Receivers, Misses)>> {
        let site = self.site();
        let known = self.reducer.record_of(table).map(|(_, shapes)| shapes);
        let is_possible = |seen: &&Seen| {
            seen.shape != ShapeId::NONE && known.as_ref().is_none_or(|all| all.contains(&seen.shape))
        };
        let is_dictionary = |seen: &Seen| !seen.has_shared_shape();
        let has_one_dictionary = site.seen.iter().filter(|seen| is_dictionary(seen)).count() == 1;
        let mut kinds: Vec<(Receivers, Misses)> = Vec::new();
        for seen in site.seen.iter().filter(is_possible) {
            let index = self.vm.shapes()[seen.shape].find(name);
            let new = match seen.object.to::<Table>().filter(|only| only.has_own_shape()) {
                Some(only) if has_one_dictionary || !is_dictionary(seen) => Receivers::Only(only),
                _ if is_dictionary(seen) => Receivers::Dictionaries,
                _ => Receivers::Shaped(Shapes::from_slice(&[seen.shape]), index),
            };
            let is_alike = |kind: &Receivers| match (kind, &new) {
                (Receivers::Shaped(shapes, known), Receivers::Shaped(..)) => {
                    shapes.contains(&seen.shape) || (*known == index && (groups_absent || index.is_some()))
                }
                _ => *kind == new,
            };
            let position = kinds.iter().position(|kind| is_alike(&kind.0)).unwrap_or(kinds.len());
            if position == kinds.len() {
                kinds.push((new, Misses::new()));
            } else if let Receivers::Shaped(shapes, _) = &mut kinds[position].0
                && !shapes.contains(&seen.shape)
            {
                shapes.push(seen.shape);
            }
            add_miss(&mut kinds[position].1, seen);
        }
        // The graph knows better than a profile that other callers have made.
        if let Some(&[shape]) = known.as_deref().filter(|_| kinds.is_empty()) {
            let index = self.vm.shapes()[shape].find(name);
            let mut misses = Misses::new();
            site.seen.iter().for_each(|seen| add_miss(&mut misses, seen));
            let is_told = !site.is_megamorphic || self.known_metatable(table).is_some();
            return is_told.then(|| vec![(Receivers::Shaped(Shapes::from_slice(&[shape]), index), misses)]);
        }
        (!site.is_megamorphic).then_some(kinds)
    }

    pub(super) fn shape_test(&mut self, shapes: &[ShapeId]) -> Test {
        Test::Shapes(self.reducer.graph.shape_set(shapes))
    }

    pub(super) fn is_among(&mut self, table: Node, receivers: &Receivers) -> Node {
        let test = match receivers {
            Receivers::Only(only) => return self.is_same(table, *only),
            Receivers::Dictionaries => Test::Dictionary,
            Receivers::Shaped(shapes, _) => self.shape_test(shapes),
        };
        self.add(Op::Is(test), &[table])
    }

    /// `table`, if it is a constant that is worth watching: a module or a class rather than one of many objects.
    pub(super) fn module(&self, table: Node, name: Gc<Str>) -> Option<Gc<Table>> {
        let table = self.known_object::<Table>(table)?;
        let is_module = table.metatable.is_none() || table.get_field(self.vm.shapes(), name).is_function();
        (table.has_own_shape() || self.assumptions.watches(table) || table.is_settled() && is_module)
            .then_some(table)
    }
}
