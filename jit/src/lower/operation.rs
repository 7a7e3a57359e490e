//! What each operation becomes.

use vm::tier::{Tag, layout};

use super::Lowerer;
use super::values::{Parts, Place, Value, slot_offset};
use crate::graph::{Node, Op, Type};
use crate::machine::{self, Class, End, Relation, Unary, V, Width};

impl Lowerer<'_, '_> {
    pub(super) fn operation(&mut self, node: Node) -> Parts {
        let graph = self.graph;
        let args = &graph[node].args;
        match graph[node].op {
            Op::Check(test) => {
                self.check(test, node);
                self.proof(test, node)
            }
            Op::Narrow(test) => self.proof(test, node),
            Op::Select => self.choice(node),
            Op::Boolean => {
                let [condition] = self.words(node);
                let [yes, no] = [Tag::True, Tag::False].map(|tag| self.int(tag as u8));
                Parts::Value(Value { tag: Some(self.select(condition, yes, no)), ..Value::default() })
            }
            Op::AsFloat => self.as_float(args[0]),
            Op::Load(location) => {
                let place = self.place(location, args[0]);
                self.load_value(node, place)
            }
            Op::Reload(index, _) | Op::Scratch(index) => self.load_value(node, Place::in_frame(index)),
            Op::Vararg(first) => {
                let [index] = self.words(node);
                let place = self.vararg(first, index);
                self.load_value(node, place)
            }
            Op::Metatable => self.metatable(args[0]),
            Op::Array => {
                let [table] = self.words(node);
                Parts::Array(self.load_array(table))
            }
            Op::ElementAt => Parts::Element(self.array(args[0]), self.word(args[1])),
            Op::LoadC(scalar) => self.load_foreign(node, scalar),
            Op::CallC(result) => self.call_foreign(node, result),
            Op::Runtime(routine) => self.routine(routine, node),
            _ if graph[node].ty == Type::NONE => {
                self.effect(node);
                Parts::None
            }
            _ if graph[node].ty == Type::CONDITION => Parts::word(self.condition(node)),
            _ if graph[node].ty == Type::FLOAT => Parts::float(self.float_result(node)),
            _ => Parts::word(self.word_result(node)),
        }
    }

    fn condition(&mut self, node: Node) -> V {
        let args = &self.graph[node].args;
        let op = match self.graph[node].op {
            Op::Is(test) => return self.test(test, node),
            Op::Compare(relation) => {
                let [a, b] = self.words(node);
                return self.compare(relation, a, b);
            }
            Op::FloatCompare(relation) => {
                machine::Op::FloatCompare(relation, self.float(args[0]), self.float(args[1]))
            }
            Op::SameTag => machine::Op::Compare(Relation::Equal, self.tag(args[0]), self.tag(args[1])),
            Op::SamePayload => machine::Op::Compare(Relation::Equal, self.word(args[0]), self.word(args[1])),
            Op::Not => machine::Op::Not(self.word(args[0])),
            Op::Both => machine::Op::Both(self.word(args[0]), self.word(args[1])),
            Op::Either => machine::Op::Either(self.word(args[0]), self.word(args[1])),
            Op::TopIs(relation, slot) => machine::Op::Compare(relation, self.top(), self.slot_address(slot)),
            Op::Lacks(events) => return self.lacks(args[0], events),
            Op::Inherits(shape, _) => return self.inherits(node, shape),
            Op::HasFlags(flags) => {
                let [table] = self.words(node);
                return self.has_flags(table, flags);
            }
            Op::IsSpanned => {
                let [table, key] = self.words(node);
                machine::Op::Compare(Relation::Below, self.plus(key, -1), self.span_of(table))
            }
            Op::IsInOrder => {
                let [table, index] = self.words(node);
                machine::Op::Compare(
                    Relation::Above,
                    self.load(Width::Half, table, layout::TABLE_ARRAY_SIZE),
                    index,
                )
            }
            Op::MayInsert(field) => return self.may_insert(node, field),
            Op::Execute(base) => return self.execute(base, args[0]),
            op => unreachable!("{op:?} is no condition"),
        };
        self.emit(op)
    }

    fn float_result(&mut self, node: Node) -> V {
        match self.graph[node].op {
            Op::Binary(op) => {
                let [a, b] = self.floats(node);
                self.float_binary(op, a, b)
            }
            Op::Unary(op) => {
                let operand = self.payload(self.graph[node].args[0]);
                self.unary(op, operand)
            }
            Op::FlooredModulo => self.floored_modulo(node),
            Op::Math(function) => self.math(function, node),
            op => unreachable!("{op:?} gives no float"),
        }
    }

    fn word_result(&mut self, node: Node) -> V {
        let args = &self.graph[node].args;
        let field = |this: &mut Self, offset: i32| {
            let [object] = this.words(node);
            this.load(Width::Word, object, offset)
        };
        match self.graph[node].op {
            Op::Counter(_) | Op::AddressOf => self.word(args[0]),
            Op::TurnsLeft(step) => self.turns_left(node, step),
            Op::Binary(op) => {
                let [a, b] = self.words(node);
                self.binary(op, a, b)
            }
            Op::Unary(op) => {
                let operand = self.payload(args[0]);
                self.unary(op, operand)
            }
            Op::FloorDivide => self.floor_divide(node),
            Op::Modulo => self.modulo(node),
            Op::ToInteger { keeps_sign } => self.exact_integer(node, keeps_sign),

            Op::NewTable(blueprint, initialised) => self.new_table(node, blueprint, initialised),
            Op::Fields(Some(_)) => {
                let [table] = self.words(node);
                self.plus(table, layout::TABLE_SIZE)
            }
            Op::Fields(None) => field(self, layout::TABLE_FIELDS),
            Op::AddField(field, shape) => self.add_field(node, field, shape),
            Op::Bound => self.array(args[0]).bound,
            Op::KeyOf => self.element(args[0]).1,
            Op::Find => {
                let [entries] = self.words(node);
                self.find(entries, args[1])
            }
            Op::FindAnywhere => {
                let [table] = self.words(node);
                self.find_anywhere(table, args[1])
            }

            Op::Length => self.length(args[0]),
            Op::Byte => {
                let Parts::Byte(bytes, index) = self.parts[args[0].index()] else {
                    unreachable!("it is such a place")
                };
                let address = self.indexed(bytes, index, 0, 0);
                self.emit(machine::Op::Load(Width::Byte, address))
            }
            Op::Character => self.character(node),
            Op::TypeName => {
                let tag = self.tag(args[0]);
                let address = self.indexed(V::VM, tag, 3, layout::VM_TYPE_NAMES);
                self.emit(machine::Op::Load(Width::Word, address))
            }

            Op::NewClosure(proto, base) => self.new_closure(node, proto, base),
            Op::Environment => field(self, layout::CLOSURE_ENVIRONMENT),
            Op::Cell(index) => field(self, layout::CLOSURE_UPVALUES + i32::from(index) * 8),
            Op::Variable => field(self, layout::UPVALUE_SLOT),

            Op::NewCData(class) => {
                let [payload] = self.words(node);
                self.new_cdata(class, payload)
            }
            Op::Rebox(class) => {
                let [payload, tag, made] = [self.word(args[0]), self.tag(args[1]), self.payload(args[1])];
                let is_missing = self.equals(tag, vm::tier::Tag::Nil as u8);
                let missing = self.fork(is_missing, false);
                let other = self.within(missing, |this| [this.new_cdata(class, payload)]);
                self.join([made], other)[0]
            }
            Op::NewStruct(class, size) => self.new_struct(class, size),
            Op::Storage | Op::Payload => field(self, layout::CDATA_PAYLOAD),

            Op::Splat => {
                let float = self.float(args[0]);
                self.unary(Unary::Splat, float)
            }
            Op::Lanes(op) => {
                let [a, b] = self.words(node);
                debug_assert_eq!(self.out[a].class(), Class::Vector);
                self.emit(machine::Op::Lanes(op, a, b))
            }
            Op::LoadPair => self.load_pair(node),

            Op::SlotAddress(index) => self.slot_address(index),
            Op::CountFrom(first) => self.count_from(first),
            Op::VarargCount => self.vararg_count(),
            op => unreachable!("{op:?} gives no word"),
        }
    }

    fn effect(&mut self, node: Node) {
        let args = &self.graph[node].args;
        match self.graph[node].op {
            Op::Guard => {
                let [condition] = self.words(node);
                self.require(condition, node);
            }
            Op::Store(location) => {
                let place = self.place(location, args[0]);
                let keeps_tag = args.len() > 2;
                if keeps_tag {
                    self.store_payload(place.payload, args[1])
                } else {
                    self.store_value(place, args[1])
                }
            }
            Op::StoreLink(index, link) => {
                self.store_payload(Place::in_frame(index).payload, args[0]);
                self.store_constant(Width::Word, V::FRAME, slot_offset(index) + layout::TAG, link as i64);
            }
            Op::Barrier => self.barrier(args[0], args[1]),
            Op::FillList(offset, slot) => self.fill_list(node, offset, slot),
            Op::Append { may_reshape } => self.append(node, may_reshape),
            Op::NoteStore(_) => {
                let [table] = self.words(node);
                self.note_store(table, args[1]);
            }
            op @ (Op::SetMetatable | Op::Pop | Op::NoteBorder | Op::NoteMiss) => {
                let [table, operand] = self.words(node);
                match op {
                    Op::SetMetatable => self.store(Width::Word, table, layout::TABLE_METATABLE, operand),
                    Op::Pop => self.pop(table, operand),
                    Op::NoteBorder => self.note_border(table, operand),
                    _ => self.note_miss(table, operand),
                }
            }
            Op::Close(first) => self.close(first),
            Op::StoreC(scalar) => self.store_foreign(node, scalar),
            Op::StorePair => self.store_pair(node),

            Op::Enter => self.enter(),
            Op::SetTop(first) => {
                let [count] = self.words(node);
                let top = self.slot_after(V::FRAME, slot_offset(first), count);
                self.set_top(top);
            }
            Op::Call(slot) => self.call_closure(node, slot),
            Op::CallValue { slot, link, is_native } => {
                let [count] = self.words(node);
                self.call_value(slot, count, link, is_native);
            }
            Op::CallHandler(base) => {
                let operands = self.words(node);
                self.call_handler(base, operands);
            }
            Op::BarYields => self.bar_yields(),
            Op::Recheck => self.recheck(node),
            Op::Pay(cost) => self.pay(node, cost),
            Op::CountRun(period) => self.count_run(node, period),
            Op::Poll => self.poll(node),
            Op::ChargeRemoved => self.charge_removed(),

            Op::Exit => {
                let exit = self.exit_of(node);
                self.end(End::Exit(exit));
            }
            Op::Return => self.return_values(args),
            Op::ReturnFrom(first) => self.return_from(first),
            Op::TailCall => self.tail_call(args, None),
            Op::TailCallFrom(first) => self.tail_call(args, Some(first)),
            op => unreachable!("{op:?} gives a value"),
        }
    }
}
