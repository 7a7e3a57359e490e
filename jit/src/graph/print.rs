//! A graph as text. It has no addresses, and numbers nodes and blocks in their order, so it is the same in every run.

use std::fmt::{Display, Formatter, Result, Write};

use vm::tier::{Closure, Gc, Proto, ShapeId, Str, Tag, Val, View};

use super::{Field, Graph, Location, Math, Node, Op, Range, SnapshotId, Test, Type};
use crate::flow::{Block, Flow};

const TYPE_NAMES: [(Type, &str); 32] = [
    (Type::VALUE, "any"),
    (Type::TRUTHY, "truthy"),
    (Type::NIL, "nil"),
    (Type::BOOLEAN, "boolean"),
    (Type::of(Tag::False), "false"),
    (Type::of(Tag::True), "true"),
    (Type::OBJECT, "object"),
    (Type::INTEGER, "integer"),
    (Type::FLOAT, "float"),
    (Type::of(Tag::LightUserdata), "light"),
    (Type::STRING, "string"),
    (Type::SHORT_STRING, "short"),
    (Type::TABLE, "table"),
    (Type::CLOSURE, "closure"),
    (Type::KNOWN_CLOSURE, "known"),
    (Type::of(Tag::Native), "native"),
    (Type::of(Tag::Userdata), "userdata"),
    (Type::of(Tag::Thread), "thread"),
    (Type::CDATA, "cdata"),
    (Type::CELL, "cell"),
    (Type::PAIR, "pair"),
    (Type::CONDITION, "condition"),
    (Type::ADDRESS, "address"),
    (Type::BYTE, "byte"),
    (Type::POINTER, "pointer"),
    (Type::RECORD, "record"),
    (Type::DICTIONARY, "dictionary"),
    (Type::ENTRY.or(Type::OPEN_ENTRY), "entry"),
    (Type::ARRAY, "array"),
    (Type::SPAN, "span"),
    (Type::ELEMENT, "element"),
    (Type::VARIABLE, "variable"),
];

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let missing = Type::VALUE - *self;
        if self.tags().count() > missing.tags().count() + 1 && missing != Type::NONE && *self != Type::TRUTHY
        {
            return write!(out, "not {missing}");
        }
        let mut rest = *self;
        for (part, name) in TYPE_NAMES {
            if part.is_within(rest) || rest.overlaps(Type::PERISHABLE & part) {
                write!(out, "{}{name}", if rest == *self { "" } else { "|" })?;
                rest = rest - part;
            }
        }
        Ok(())
    }
}

impl Display for Range {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let end = |n: i64| match n {
            i64::MIN | i64::MAX => String::new(),
            _ if n.abs() > 1 << 16 && n.unsigned_abs().is_power_of_two() => {
                format!("{}2^{}", if n < 0 { "-" } else { "" }, n.trailing_zeros())
            }
            _ => n.to_string(),
        };
        write!(out, "{}..{}", end(self.low), end(self.high))
    }
}

fn text(name: Gc<Str>) -> String {
    name.bytes().escape_ascii().to_string()
}

fn function(proto: Gc<Proto>) -> String {
    format!("function:{}", proto.compiled().line_defined)
}

fn constant(value: Val) -> String {
    match value.tag() {
        Tag::Int => (value.bits() as i64).to_string(),
        Tag::Float => format!("{:?}", f64::from_bits(value.bits())),
        _ if let Some(string) = value.to::<Str>() => format!("\"{:.40}\"", text(string)),
        _ if let Some(closure) = value.to::<Closure>() => format!("<{}>", function(closure.proto)),
        tag if tag <= Tag::True => Type::of(tag).to_string(),
        tag => format!("<{}>", Type::of(tag)),
    }
}

/// `FloatAdd` as `float_add`.
fn snake(name: impl std::fmt::Debug) -> String {
    let mut words = String::new();
    for letter in format!("{name:?}").chars() {
        words.extend((letter.is_uppercase() && words.ends_with(char::is_alphanumeric)).then_some('_'));
        words.push(letter.to_ascii_lowercase());
    }
    words
}

fn location(location: Location) -> String {
    match location {
        Location::Slot(index) => format!("slot {index}"),
        Location::Shared(index, _) => format!("shared {index}"),
        Location::Variable(_) => "variable".into(),
        Location::Field(Field { name, .. }) | Location::Named(Some(name)) => format!(".{}", text(name)),
        Location::Named(None) | Location::Keyed => "entry".into(),
        Location::Element => "element".into(),
    }
}

pub struct Printer<'a> {
    graph: &'a Graph,
    vm: &'a View<'a>,
    flow: Flow,
    numbers: Vec<usize>,
}

impl<'a> Printer<'a> {
    pub fn new(graph: &'a Graph, vm: &'a View<'a>) -> Printer<'a> {
        let flow = graph.flow();
        let mut numbers = vec![0; graph.nodes.len()];
        let nodes = flow.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
        for (node, number) in nodes.filter(|&&node| graph[node].ty != Type::NONE).zip(1..) {
            numbers[node.index()] = number;
        }
        Printer { graph, vm, flow, numbers }
    }

    fn shape(&self, shape: ShapeId) -> String {
        let keys: Vec<_> = self.vm.shapes()[shape].keys.iter().map(|&key| text(key)).collect();
        format!("{{{}}}", keys.join(","))
    }

    fn test(&self, test: Test) -> String {
        match test {
            Test::Type(tags) => tags.to_string(),
            Test::Range(range) => range.to_string(),
            Test::Code(proto) => function(proto),
            Test::Shapes(set) => {
                self.graph[set].iter().map(|&shape| self.shape(shape)).collect::<Vec<_>>().join("|")
            }
            _ => snake(test),
        }
    }

    fn name(&self, op: Op) -> String {
        match op {
            Op::Constant(value) => constant(value.value()),
            Op::Truth(holds) => if holds { "always" } else { "never" }.into(),
            Op::Instruction((proto, number)) => {
                format!("@{}", proto.compiled().line(number as usize).unwrap_or(0))
            }
            Op::Is(test) => format!("is {}", self.test(test)),
            Op::Check(test) => format!("check {}", self.test(test)),
            Op::Narrow(test) => format!("narrow {}", self.test(test)),
            Op::Compare(relation) => snake(relation),
            Op::FloatCompare(relation) => format!("float_{}", snake(relation)),
            Op::Binary(op) => snake(op),
            Op::Unary(op) => snake(op),
            Op::Math(Math::Function(function)) => snake(function),
            Op::Load(place) => format!("load {}", location(place)),
            Op::Store(place) => format!("store {}", location(place)),
            Op::Reload(index, _) => format!("reload slot {index}"),
            Op::StoreLink(index, _) => format!("link slot {index}"),
            Op::NewTable(blueprint, _) => format!("new_table {}", self.shape(blueprint.shape)),
            Op::AddField(field, _) => format!("add_field .{}", text(field.name)),
            Op::NewClosure(proto, _) => format!("new_closure {}", function(proto)),
            Op::Runtime(routine) => format!("runtime {}", snake(routine)),
            Op::CallValue { slot, .. } => format!("call_value({slot})"),
            Op::Counter(_) | Op::Cell(_) | Op::Call(_) | Op::SlotAddress(_) | Op::Math(_) => snake(op),
            _ => snake(op).split(['(', ' ']).next().unwrap_or_default().into(),
        }
    }

    fn operand(&self, node: Node) -> String {
        let data = &self.graph[node];
        match data.op {
            Op::Removed => {
                format!("[{} {}]", self.name(self.graph[data.args[0]].op), self.operands(&data.args[1..]))
            }
            op if op.is_floating() => self.name(op),
            _ => format!("v{}", self.numbers[node.index()]),
        }
    }

    fn operands(&self, nodes: &[Node]) -> String {
        let shown = nodes.iter().filter(|&&node| self.graph[node].op != Op::Frame);
        shown.map(|&node| self.operand(node)).collect::<Vec<_>>().join(", ")
    }

    fn exit(&self, id: SnapshotId) -> String {
        let snapshot = &self.graph[id];
        let (proto, number) = snapshot.resumes_at;
        let slots = snapshot.slots.iter().map(|slot| format!(" {}={}", slot.slot, self.operand(slot.value)));
        format!("@{}{}", proto.compiled().line(number).unwrap_or(0), slots.collect::<String>())
    }

    /// One node, as a line without its end.
    pub fn line(&self, node: Node) -> String {
        let data = &self.graph[node];
        let mut line = format!("{} {}", self.name(data.op), self.operands(&data.args)).trim_end().to_owned();
        if data.ty != Type::NONE {
            line = format!("v{}: {} = {line}", self.numbers[node.index()], data.ty);
        }
        if let Some(exit) = data.exit {
            _ = write!(line, "  ; {}", self.exit(exit));
        }
        line
    }

    fn block(&self, out: &mut Formatter, block: Block) -> Result {
        let data = &self.graph[block];
        let role = if self.flow.loop_headed_by(block).is_some() { " loop" } else { "" };
        write!(out, "b{}{role}{}:", self.flow.rank(block), if data.is_cold { " cold" } else { "" })?;
        data.phis.iter().chain(&data.nodes).try_for_each(|&node| write!(out, "\n  {}", self.line(node)))?;
        data.successors.iter().try_for_each(|&next| write!(out, " b{}", self.flow.rank(next)))?;
        writeln!(out)
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.flow.order.iter().try_for_each(|&block| self.block(out, block))
    }
}
