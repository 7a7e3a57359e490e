//! Exits: records from which the runtime rebuilds the interpreter's frames.

use std::cell::Cell;

use smallvec::SmallVec;
use vm::tier::{ExitRecord, Removed, RemovedTable, Val, ValueSource};

use super::Lowerer;
use crate::graph::{Node, Op, Range, SnapshotId, Unary};
use crate::machine::{ExitId, V};

/// What an exit hands to the runtime, and the objects that this is to make.
#[derive(Default)]
struct Handover {
    words: SmallVec<[V; 16]>,
    objects: Vec<Removed>,
    /// The node of each of those.
    nodes: SmallVec<[Node; 4]>,
}

impl Handover {
    fn pass(&mut self, word: V) -> u16 {
        let index = self.words.iter().position(|&known| known == word).unwrap_or_else(|| {
            self.words.push(word);
            self.words.len() - 1
        });
        index as u16
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn exit_of(&mut self, node: Node) -> ExitId {
        let id = self.graph[node].exit.expect("what may leave has an exit");
        let exit = self.exits[id.0 as usize].unwrap_or_else(|| self.new_exit(id));
        *self.exits[id.0 as usize].insert(exit)
    }

    /// It adds no operation, since any guard with this snapshot may use the exit.
    fn new_exit(&mut self, id: SnapshotId) -> ExitId {
        let snapshot = &self.graph[id];
        let mut handover = Handover::default();
        let slots = snapshot
            .slots
            .iter()
            .map(|pending| (pending.slot, self.source(pending.value, &mut handover), pending.link));
        let slots = slots.collect();
        let (proto, number) = snapshot.resumes_at;
        let pc = proto.lowered().pc_of(number);
        let mut record = ExitRecord {
            slots,
            objects: handover.objects.into(),
            pcalls: snapshot.pcalls[..].into(),
            base: snapshot.base,
            pc: if snapshot.is_unpaid { pc.previous() } else { pc },
            top: snapshot.top,
            kind: snapshot.kind,
            sites: snapshot.blamed[..].into(),
            revision: 0,
            count: Cell::new(0),
        };
        record.revision = record.current_revision();
        self.details.exits.push(record);
        let words = self.out.list(&handover.words);
        self.out.exits.push(words);
        ExitId(self.out.exits.len() as u32 - 1)
    }

    /// The payload of `node`, in whichever form is the more likely to be at hand.
    fn pass_payload(&mut self, node: Node, handover: &mut Handover) -> u16 {
        let value = self.value(node);
        handover.pass(value.float.or(value.word).unwrap_or_else(|| self.int(0)))
    }

    fn source(&mut self, node: Node, handover: &mut Handover) -> ValueSource {
        let data = &self.graph[node];
        match (data.op, data.ty.tag()) {
            (Op::Constant(constant), _) => ValueSource::Constant(self.keep(constant.value())),
            (Op::Removed, _) => ValueSource::Removed(self.removed(node, handover)),
            (Op::Unary(Unary::ToFloat), _) => ValueSource::Whole(self.pass_payload(data.args[0], handover)),
            (Op::TurnsLeft(step), _) if self.graph[data.args[0]].range.is_within(Range::EXACT) => {
                let [counter, last] = [0, 1].map(|index| self.pass_payload(data.args[index], handover));
                ValueSource::Turns { counter, last, step }
            }
            (_, Some(tag)) if !data.ty.has_payload() => ValueSource::Constant(Val::unit(tag)),
            (_, Some(tag)) => ValueSource::Tagged(tag, self.pass_payload(node, handover)),
            _ => ValueSource::Dynamic {
                tag: handover.pass(self.tag(node)),
                bits: self.pass_payload(node, handover),
            },
        }
    }

    fn sources(&mut self, nodes: &[Node], handover: &mut Handover) -> Box<[ValueSource]> {
        nodes.iter().map(|&node| self.source(node, handover)).collect()
    }

    /// The index of a removed object, which comes after those in it.
    fn removed(&mut self, node: Node, handover: &mut Handover) -> u16 {
        if let Some(index) = handover.nodes.iter().position(|&known| known == node) {
            return index as u16;
        }
        let graph = self.graph;
        let parts = &graph[node].args[1..];
        let object = match graph[graph[node].args[0]].op {
            Op::NewTable(blueprint, initialised) => {
                self.details.shapes.push(blueprint.shape);
                let (fields, elements) = parts[1..].split_at(blueprint.field_count.into());
                Removed::Table(RemovedTable {
                    blueprint,
                    metatable: self.source(parts[0], handover),
                    fields: self.sources(fields, handover),
                    initialised: initialised.into(),
                    elements: self.sources(elements, handover),
                })
            }
            Op::NewClosure(proto, base) => {
                Removed::Closure { proto, base, parent: self.source(parts[0], handover) }
            }
            Op::NewCData(class) => Removed::CData(class, self.pass_payload(parts[0], handover), None),
            Op::Rebox(class) => Removed::CData(
                class,
                self.pass_payload(parts[0], handover),
                Some(self.source(parts[1], handover)),
            ),
            Op::NewStruct(class, size) => {
                let member = |&part: &Node| match graph[part].op {
                    Op::Member(scalar, offset) => {
                        (scalar, offset, self.pass_payload(graph[part].args[0], handover))
                    }
                    op => unreachable!("{op:?} is no part of a struct"),
                };
                Removed::Struct { class, size, members: parts.iter().map(member).collect() }
            }
            op => unreachable!("{op:?} allocates nothing"),
        };
        handover.objects.push(object);
        handover.nodes.push(node);
        handover.nodes.len() as u16 - 1
    }
}
