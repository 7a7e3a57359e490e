//! Loads that give what has been stored, and stores and barriers that would change nothing.

use vm::cdata::{CData, Scalar};
use vm::tier::{DICTIONARY, ShapeId, Str, Val};

use super::{Key, Reducer};
use crate::graph::{Binary, Field, Location, Memory, Node, Op, Type, Unary};

impl Reducer {
    pub(super) fn simplify_access(&mut self, op: Op, args: &[Node]) -> Option<Node> {
        let graph = &self.graph;
        let cannot_be_nil = |node: Node| !graph[node].ty.overlaps(Type::NIL);
        match (op, args) {
            (Op::Reload(_, known), &[origin]) => {
                let is_at_hand = graph[origin].op.is_floating() || self.is_recent(graph.origin(origin));
                // Converting the integer again would cost more than keeping it.
                (is_at_hand && graph[origin].ty.is_within(known) || self.as_whole(origin).is_some())
                    .then_some(origin)
            }
            (Op::Barrier, &[object, value]) => {
                let is_new = self.recall(Key::IsNew(graph.origin(object))).is_some();
                (is_new || !graph[value].ty.overlaps(Type::OBJECT)).then_some(object)
            }
            (Op::NoteStore(_), &[table, value]) => cannot_be_nil(value).then_some(table),
            (Op::MayInsert(_), &[_, old, _]) => cannot_be_nil(old).then(|| self.truth(false)),
            (Op::Lacks(_), &[metatable]) => (graph[metatable].ty == Type::NIL).then(|| self.truth(true)),
            (Op::Inherits(..), &[metatable, _]) => {
                (graph[metatable].ty == Type::NIL).then(|| self.truth(false))
            }
            (Op::HasFlags(DICTIONARY), &[table]) => self.record_of(table).map(|_| self.truth(false)),
            (Op::Length, &[text]) if graph[graph.origin(text)].op == Op::Character => Some(self.int(1)),
            (Op::Length, &[text]) => graph.object_of::<Str>(text).map(|text| self.int(text.len as i64)),
            (Op::Payload, &[cdata]) => match graph[graph.origin(cdata)].op {
                Op::NewCData(_) | Op::Rebox(_) => Some(graph[graph.origin(cdata)].args[0]),
                _ => graph.object_of::<CData>(cdata).map(|cdata| self.int(cdata.payload as i64)),
            },
            _ => None,
        }
    }

    pub(super) fn store(&mut self, location: Location, place: Node, value: Node) -> Node {
        let load = Op::Load(location);
        let tag = self.graph[value].ty.tag();
        // A poll clears the slots that are dead, so what one has held is no guide.
        let may_keep_tag = tag.is_some() && !matches!(location, Location::Slot(_));
        let old = may_keep_tag.then(|| self.available(load, &[place])).flatten();
        let store = match old.filter(|&old| self.graph[old].ty.tag() == tag) {
            Some(old) => self.append(Op::Store(location), &[place, value, old]),
            None => self.append(Op::Store(location), &[place, value]),
        };
        self.remember(load, &[place], value);
        store
    }

    /// Notes what `node`, which has just been added, has put in memory.
    pub(super) fn learn_from(&mut self, node: Node) {
        let args = self.graph[node].args.clone();
        let arg = |index: usize| args[index];
        match self.graph[node].op {
            Op::NewTable(blueprint, _) => {
                self.remember(Op::Metatable, &[node], arg(0));
                self.note(Key::IsNew(node), node, Memory::COLOUR, None);
                self.note_record(node, blueprint.shape);
            }
            Op::AddField(field, _) => {
                let (table, value) = (self.graph.origin(arg(0)), arg(2));
                self.note(Key::Record(table), node, Memory::SHAPE, Some(table));
                self.note_field(node, field, value);
            }
            Op::StoreC(scalar) => {
                let place = [arg(0), arg(1)];
                let stored = self.as_stored(scalar, arg(2));
                self.remember(Op::LoadC(scalar), &place, stored);
            }
            Op::SetMetatable => self.remember(Op::Metatable, &[arg(0)], arg(1)),
            _ => {}
        }
    }

    /// What is read back after `value` has been stored as `scalar`.
    pub fn as_stored(&mut self, scalar: Scalar, value: Node) -> Node {
        match scalar {
            Scalar::Float => self.add(Op::Unary(Unary::RoundToSingle), &[value]),
            Scalar::Integer { size, is_signed: false } => {
                self.with_constant(Binary::And, value, (1 << (size * 8)) - 1)
            }
            Scalar::Integer { size: 4, .. } => self.add(Op::Unary(Unary::Extend32), &[value]),
            Scalar::Integer { size, .. } => {
                let unused = 64 - i64::from(size) * 8;
                let high = self.with_constant(Binary::ShiftLeft, value, unused);
                self.with_constant(Binary::ShiftRightSigned, high, unused)
            }
            _ => value,
        }
    }

    fn note_record(&mut self, table: Node, shape: ShapeId) {
        let record = self.add(Op::Fields(Some(shape)), &[table]);
        self.note(Key::Record(table), record, Memory::SHAPE, Some(table));
    }

    /// Notes that a field of the `record` that has just been made holds `value`.
    pub fn note_field(&mut self, record: Node, field: Field, value: Node) {
        self.remember(Op::Load(Location::Field(field)), &[record], value);
    }

    pub fn nil(&mut self) -> Node {
        self.graph.constant(Val::NIL)
    }
}
