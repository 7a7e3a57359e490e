//! Doing an operation on a removed object without allocating it.

use semantics::rules::runtime::BorderSearch;
use vm::cdata::Scalar;
use vm::tier::{Blueprint, NOTED_FIELDS, Val};

use super::Walk;
use crate::graph::{Location, Node, Op, Test, Type, Unary, type_of_scalar};
use crate::reduce::Built;

/// No removed object holds more of them than this, so that exits and walks through them stay small.
const MAX_WEIGHT: usize = 16;

impl Walk<'_, '_> {
    /// What the old `node` gives for the removed `object` that its first operand leads into; none if that takes a real one.
    pub(super) fn access(&mut self, node: Node, object: Node) -> Option<Built<Node>> {
        let data = &self.old[node];
        let test = data.op.any_test();
        if let Some(test) = test.filter(|test| !test.narrows()) {
            let holds = self.decide(test, node, object)?;
            return Some(match (data.op, holds) {
                (Op::Is(_), _) => Ok(self.reducer.truth(holds)),
                (_, true) => Ok(object),
                _ => self.replace(node, Op::Exit, &[]),
            });
        }
        match self.state.contents(object)?.op {
            // The reducer knows the type of what it allocates, and the class and the payload of C data.
            op if test.is_some()
                || matches!((op, data.op), (Op::NewCData(_) | Op::Rebox(_), Op::Payload)) =>
            {
                let args: Vec<_> = data.args.iter().map(|&arg| self.copy_of(arg)).collect();
                Some(self.replace(node, data.op, &args))
            }
            Op::NewTable(blueprint, initialised) => {
                self.access_table(node, object, blueprint, initialised).map(Ok)
            }
            Op::NewStruct(_, size) => self.access_struct(node, object, size).map(Ok),
            _ if data.op == Op::Environment => {
                let parent = self.state.contents(object)?.parts[0];
                Some(Ok(self.reducer.add(Op::Environment, &[parent])))
            }
            _ => None,
        }
    }

    fn arg(&mut self, node: Node, index: usize) -> Node {
        let copy = self.copy_of(self.old[node].args[index]);
        self.reducer.refined(copy)
    }

    fn int_arg(&mut self, node: Node, index: usize) -> Option<i64> {
        let arg = self.arg(node, index);
        self.reducer.graph.int_of(arg)
    }

    fn length(&self, table: Node) -> Option<usize> {
        let contents = self.state.contents(table)?;
        Some(contents.parts.len() - 1 - usize::from(contents.table()?.0.field_count))
    }

    fn decide(&mut self, test: Test, node: Node, table: Node) -> Option<bool> {
        let (blueprint, _) = self.state.contents(table)?.table()?;
        match test {
            Test::Shapes(set) => Some(self.old[set].contains(&blueprint.shape)),
            Test::Dictionary => Some(false),
            Test::InBounds => Some((1..=self.length(table)? as i64).contains(&self.int_arg(node, 1)?)),
            _ => None,
        }
    }

    /// `value` as it can be kept in `object`, if that is still removed then.
    fn storable(&mut self, object: Node, value: Node) -> Option<Node> {
        let (objects, added) = (&self.state, self.state.weight(value));
        let overloads =
            |outer: Node| objects.weight(outer) + objects.ways(outer, object) * added > MAX_WEIGHT;
        let is_too_much = added > 0
            && (objects.ways(value, object) > 0 || objects.0.iter().any(|known| overloads(known.0)));
        let value = if is_too_much { self.real(value) } else { value };
        self.state.contents(object).map(|_| value)
    }

    fn store(&mut self, object: Node, part: usize, value: Node) -> Option<Node> {
        let value = self.storable(object, value)?;
        let parts = &mut self.state.contents_mut(object).parts;
        if part == parts.len() {
            parts.push(value)
        } else {
            parts[part] = value
        }
        Some(object)
    }

    fn part(&mut self, object: Node, part: usize) -> Option<Node> {
        Some(self.state.contents(object)?.parts[part])
    }

    fn access_table(
        &mut self,
        node: Node,
        table: Node,
        blueprint: Blueprint,
        initialised: u8,
    ) -> Option<Node> {
        let old = self.old;
        let length = self.length(table)?;
        let first_element = 1 + usize::from(blueprint.field_count);
        let may_be_nil = |this: &mut Self, index: usize| {
            let value = this.arg(node, index);
            this.reducer.type_of(value).overlaps(Type::NIL)
        };
        // Where the order of fields is followed, a table notes which were born nil, and that any has been removed.
        let follows_order = self.pass.vm.rules().runtime.strings_have_fixed_hashes;
        let can_note =
            |index: Option<u8>| index == Some(initialised) && usize::from(initialised) < NOTED_FIELDS;
        match old[node].op {
            Op::Fields(_) | Op::Array | Op::Barrier => Some(table),
            Op::HasFlags(_) => Some(self.reducer.truth(false)),
            Op::Metatable => self.part(table, 0).map(|metatable| self.real(metatable)),
            Op::SetMetatable => {
                let metatable = self.arg(node, 1);
                let metatable = self.real(metatable);
                self.store(table, 0, metatable)
            }
            Op::Load(Location::Field(field)) => self.part(table, 1 + usize::from(field.index?)),
            Op::MayInsert(field) => {
                let is_plain = !may_be_nil(self, 1)
                    || can_note(field.index)
                    || field.index == Some(initialised) && !may_be_nil(self, 2);
                is_plain.then(|| self.reducer.truth(false))
            }
            Op::NoteStore(field) => (!may_be_nil(self, 1) || can_note(field?.index)).then_some(table),
            Op::Store(Location::Field(field)) => {
                let value = self.arg(node, 1);
                self.store(table, 1 + usize::from(field.index?), value)?;
                let initialised = initialised + u8::from(follows_order && field.index == Some(initialised));
                self.state.contents_mut(table).op = Op::NewTable(blueprint, initialised);
                Some(table)
            }
            Op::AddField(field, shape) if blueprint.array_size == 0 => {
                let is_noted =
                    field.index == Some(initialised) && (can_note(field.index) || !may_be_nil(self, 2));
                let value = (!follows_order || is_noted).then(|| self.arg(node, 2))?;
                self.store(table, first_element, value)?;
                let field_count = blueprint.field_count + 1;
                let blueprint = Blueprint {
                    shape,
                    field_count,
                    field_capacity: blueprint.field_capacity.max(field_count),
                    ..blueprint
                };
                self.state.contents_mut(table).op =
                    Op::NewTable(blueprint, initialised + u8::from(follows_order));
                Some(table)
            }
            Op::FillList(offset, _)
                if offset as usize == length
                    && length + old[node].args.len() - 1 <= blueprint.array_size as usize =>
            {
                let values: Vec<_> = (1..old[node].args.len()).map(|index| self.arg(node, index)).collect();
                let values = values
                    .into_iter()
                    .map(|value| self.storable(table, value))
                    .collect::<Option<Vec<_>>>()?;
                self.state.contents_mut(table).parts.extend(values);
                Some(table)
            }
            Op::Bound => Some(self.reducer.int(length as i64)),
            Op::KeyOf => Some(self.arg(old[node].args[0], 1)),
            Op::Load(Location::Element) => {
                let key = self.int_arg(old[node].args[0], 1)?;
                self.part(table, first_element + key as usize - 1)
            }
            Op::Store(Location::Element) if !may_be_nil(self, 1) => {
                let key = self.int_arg(old[node].args[0], 1)?;
                let value = self.arg(node, 1);
                self.store(table, first_element + key as usize - 1, value)
            }
            // The hint of a table that is full is its length already.
            Op::NoteBorder => {
                let is_moot = length == blueprint.array_size as usize
                    && self.pass.vm.rules().runtime.border_search != BorderSearch::NearHint;
                is_moot.then_some(table)
            }
            _ => None,
        }
    }

    fn access_struct(&mut self, node: Node, object: Node, size: u32) -> Option<Node> {
        let (Op::LoadC(scalar) | Op::StoreC(scalar)) = self.old[node].op else {
            return (self.old[node].op == Op::Storage).then_some(object);
        };
        let offset = u32::try_from(self.int_arg(node, 1)?)
            .ok()
            .filter(|&offset| offset < size && offset + scalar.size() <= size)?;
        let members = &self.state.contents(object)?.members;
        let overlaps =
            |&(other, at): &(Scalar, u32)| at < offset + scalar.size() && offset < at + other.size();
        let index = members.iter().position(overlaps);
        if let Some(index) = index.filter(|&index| members[index] != (scalar, offset)) {
            let (stored, at) = members[index];
            let is_whole_load = at == offset && self.old[node].op == Op::LoadC(scalar);
            let part = self.part(object, index).filter(|_| is_whole_load)?;
            return self.reinterpret(part, stored, scalar);
        }
        let count = members.len();
        if let Op::LoadC(_) = self.old[node].op {
            let zero = if type_of_scalar(scalar) == Type::FLOAT { Val::float(0.0) } else { Val::int(0) };
            return index.map_or(Some(self.reducer.graph.constant(zero)), |index| self.part(object, index));
        }
        let value = self.arg(node, 2);
        let value = self.reducer.as_stored(scalar, value);
        self.state.contents_mut(object).members.extend(index.is_none().then_some((scalar, offset)));
        self.store(object, index.unwrap_or(count), value)
    }

    /// What a load of `wanted` gives where `part` is stored as another scalar, in the cases that a struct's copy has.
    fn reinterpret(&mut self, part: Node, stored: Scalar, wanted: Scalar) -> Option<Node> {
        const WORD: Scalar = Scalar::Integer { size: 4, is_signed: false };
        let steps = match (stored, wanted) {
            (Scalar::Float, WORD) => [Unary::ToSingle, Unary::ToBits],
            (WORD, Scalar::Float) => [Unary::FromBits, Unary::FromSingle],
            _ => return None,
        };
        let value = steps.into_iter().fold(part, |value, step| self.reducer.add(Op::Unary(step), &[value]));
        Some(if wanted == WORD { self.reducer.as_stored(WORD, value) } else { value })
    }
}
