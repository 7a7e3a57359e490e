//! The objects that have not been allocated yet on a path, and allocating them.

use smallvec::{SmallVec, smallvec};
use vm::cdata::Scalar;
use vm::tier::Blueprint;

use super::Walk;
use crate::graph::{Args, Field, Node, Op};

/// What an object is made of while it is removed.
#[derive(Clone, PartialEq)]
pub struct Contents {
    /// The operation that would make it.
    pub op: Op,
    /// The operands of that; for a struct, the values of its members.
    pub parts: Args,
    /// Where those are.
    pub members: SmallVec<[(Scalar, u32); 2]>,
}

impl Contents {
    pub fn table(&self) -> Option<(Blueprint, u8)> {
        if let Op::NewTable(blueprint, initialised) = self.op { Some((blueprint, initialised)) } else { None }
    }

    /// Whether they differ in no more than the values of their parts.
    pub fn is_like(&self, other: &Contents) -> bool {
        self.op == other.op && self.parts.len() == other.parts.len() && self.members == other.members
    }
}

#[derive(Clone, PartialEq)]
pub enum Object {
    Removed(Contents),
    Allocated(Node),
}

/// By the node that stands in for each. That is in no block.
#[derive(Clone, Default)]
pub struct Objects(pub Vec<(Node, Object)>);

impl Objects {
    pub fn get(&self, stand_in: Node) -> Option<&Object> {
        self.0.iter().find(|known| known.0 == stand_in).map(|known| &known.1)
    }

    pub fn get_mut(&mut self, stand_in: Node) -> Option<&mut Object> {
        self.0.iter_mut().find(|known| known.0 == stand_in).map(|known| &mut known.1)
    }

    pub fn contents(&self, stand_in: Node) -> Option<&Contents> {
        if let Object::Removed(contents) = self.get(stand_in)? { Some(contents) } else { None }
    }

    pub fn contents_mut(&mut self, stand_in: Node) -> &mut Contents {
        match self.get_mut(stand_in) {
            Some(Object::Removed(contents)) => contents,
            _ => unreachable!("it is removed"),
        }
    }

    /// In how many ways `inner` is `outer`, or is kept in it by way of removed objects.
    pub fn ways(&self, outer: Node, inner: Node) -> usize {
        let within = |contents: &Contents| contents.parts.iter().map(|&part| self.ways(part, inner)).sum();
        if outer == inner { 1 } else { self.contents(outer).map_or(0, within) }
    }

    /// How many removed objects there are on the ways down from `value`, counted once for each way.
    pub fn weight(&self, value: Node) -> usize {
        self.contents(value)
            .map_or(0, |contents| 1 + contents.parts.iter().map(|&part| self.weight(part)).sum::<usize>())
    }
}

impl Walk<'_, '_> {
    /// `value`, allocated if it is a removed object.
    pub(super) fn real(&mut self, value: Node) -> Node {
        let contents = match self.state.get(value) {
            None => return value,
            Some(&Object::Allocated(object)) => return object,
            Some(Object::Removed(contents)) => contents.clone(),
        };
        let parts: Args = contents.parts.iter().map(|&part| self.real(part)).collect();
        let object = self.reducer.add(contents.op, if contents.members.is_empty() { &parts } else { &[] });
        for (&(scalar, offset), &part) in contents.members.iter().zip(&parts) {
            let args = [self.reducer.add(Op::Storage, &[object]), self.reducer.int(offset.into()), part];
            self.reducer.add(Op::StoreC(scalar), &args);
        }
        if let Some((blueprint, _)) = contents.table() {
            let record = self.reducer.add(Op::Fields(Some(blueprint.shape)), &[object]);
            for ((&name, &part), index) in
                self.pass.vm.shapes()[blueprint.shape].keys.iter().zip(&parts[1..]).zip(0..)
            {
                self.reducer.note_field(record, Field { name, index: Some(index) }, part);
            }
        }
        *self.state.get_mut(value).expect("it was there") = Object::Allocated(object);
        object
    }

    /// What an exit is to make of `value`. Those that it makes already are in `made`.
    pub(super) fn for_exit(&mut self, value: Node, made: &mut Vec<(Node, Node)>) -> Node {
        let contents = match self.state.get(value) {
            None => return value,
            Some(&Object::Allocated(object)) => return object,
            Some(_) if let Some(&(_, removed)) = made.iter().find(|known| known.0 == value) => {
                return removed;
            }
            Some(Object::Removed(contents)) => contents.clone(),
        };
        self.pass.work += contents.parts.len();
        let mut args: Args = smallvec![self.reducer.graph.define(contents.op, &[])];
        args.extend(contents.parts.iter().map(|&part| self.for_exit(part, made)));
        for (arg, &(scalar, offset)) in args[1..].iter_mut().zip(&contents.members) {
            *arg = self.reducer.graph.define(Op::Member(scalar, offset), &[*arg]);
        }
        let removed = self.reducer.graph.define(Op::Removed, &args);
        made.push((value, removed));
        removed
    }
}
