//! Faults that a pass might have, put into the graphs of real functions.

use std::cell::Cell;
use std::rc::Rc;

use semantics::{LuaVersion, Rules};
use vm::host::JitMode;
use vm::tier::{Compiler, ExitRecord, MachineCode, Unit, Val, View};
use vm::{Lua, Results, Status};

use super::{Graph, Location, Node, Op, Test, Type, verify};
use crate::{passes, thresholds, translate};

/// Damages the last graph of the function on the first line, and notes what the verifier says of it.
struct Vandal {
    damage: fn(&mut Graph),
    verdict: Rc<Cell<Option<&'static str>>>,
}

// SAFETY: it makes no code, and keeps no pointer.
unsafe impl Compiler for Vandal {
    fn is_ready(&self, _: u32) -> bool {
        true
    }

    fn compile(&mut self, vm: &mut View<'_>, unit: &Rc<Unit>) -> Option<MachineCode> {
        if unit.start.is_none() && unit.proto.compiled().line_defined == 1 {
            let (graph, _) = translate::translate(vm, unit, JitMode::Hot, usize::MAX).ok()?;
            let mut graph = passes::optimise(graph, vm, |_, graph| assert_eq!(verify(graph), Ok(())));
            (self.damage)(&mut graph);
            self.verdict.set(verify(&graph).err().map(|violation| violation.1));
        }
        None
    }

    fn left_often(&mut self, _: &View<'_>, _: &Unit, _: &ExitRecord) {}
}

/// The rule that the graph of `script` breaks after `damage`.
fn broken_rule(script: &str, damage: fn(&mut Graph)) -> Option<&'static str> {
    let verdict = Rc::default();
    let mut lua = Lua::new(Rules::new(LuaVersion::V54, false));
    let thresholds = thresholds(JitMode::Hot).expect("it is not off");
    lua.set_compiler(Box::new(Vandal { damage, verdict: Rc::clone(&verdict) }), thresholds);
    assert!(stdlib::open(&mut lua, &stdlib::Options::default()).is_ok());
    assert_eq!(lua.load_bytes(script.as_bytes(), b"script", None), Status::Ok);
    assert_eq!(lua.pcall(0, Results::Exactly(0), None), Status::Ok);
    verdict.get()
}

fn find(graph: &Graph, is_wanted: impl Fn(Op) -> bool) -> Node {
    let mut nodes = graph.blocks.iter().flat_map(|block| block.nodes.iter().copied());
    nodes.find(|&node| is_wanted(graph[node].op)).expect("the graph has such a node")
}

/// Moves `node` to before the first loop.
fn hoist(graph: &mut Graph, node: Node) {
    let header = graph.blocks.iter().find(|block| block.loop_start.is_some()).expect("there is a loop");
    let (preheader, entry) = (header.predecessors[0], header.loop_start.expect("it is a header").entry);
    graph.blocks.iter_mut().for_each(|block| block.nodes.retain(|&other| other != node));
    graph.move_to_end(preheader, node, entry);
}

const SEARCH: &str = "local function find(list, wanted)
  for i = 1, #list do
    if list[i] == wanted then return i end
  end
end
local list = { 1, 'a', 2, 'b' }
for i = 1, 20000 do find(list, list[i % 4 + 1]) end";

/// The test of whether `wanted` is short reads its length, and is safe only where it is known to be a string.
fn length_test(graph: &Graph) -> Node {
    let test = find(graph, |op| op == Op::Check(Test::Short));
    assert_eq!(graph[graph[test].args[0]].ty, Type::STRING);
    test
}

#[test]
fn a_load_cannot_leave_a_loop_without_the_test_of_its_tag() {
    let rule = broken_rule(SEARCH, |graph| {
        let test = length_test(graph);
        hoist(graph, test);
    });
    assert_eq!(rule, Some("an operand is made before it is used"));
}

#[test]
fn nor_can_it_take_the_value_as_it_was_before_that_test() {
    let rule = broken_rule(SEARCH, |graph| {
        let test = length_test(graph);
        graph[test].args[0] = graph.origin(test);
    });
    assert_eq!(rule, Some("an operand has the type that is wanted"));
}

#[test]
fn nor_can_that_test_be_taken_for_granted() {
    let rule = broken_rule(SEARCH, |graph| {
        let test = length_test(graph);
        let string = graph[test].args[0];
        graph[test].args[0] = graph.define(Op::Narrow(Test::Type(Type::STRING)), &[graph.origin(string)]);
        let first = &mut graph.blocks[0].nodes;
        first.insert(first.len() - 1, Node(graph.nodes.len() as u32 - 1));
    });
    assert!(
        matches!(rule, Some("a branch has made the test" | "an operand is made before it is used")),
        "{rule:?}"
    );
}

const SIZE: &str = "local function size(v)
  if type(v) == 'table' then return v.n end
  return 1
end
local t = { n = 2 }
for i = 1, 20000 do size(t) size(i % 2 == 0) end";

#[test]
fn a_boolean_cannot_be_indexed() {
    let rule = broken_rule(SIZE, |graph| {
        let check = find(graph, |op| matches!(op, Op::Check(Test::Shapes(_))));
        graph[check].args[0] = graph.constant(Val::bool(false));
    });
    assert_eq!(rule, Some("an operand has the type that is wanted"));
}

#[test]
fn a_path_on_which_a_boolean_is_a_table_cannot_go_on() {
    let rule = broken_rule(SIZE, |graph| {
        let narrowed = find(graph, |op| op == Op::Narrow(Test::Type(Type::TABLE)));
        graph[narrowed].args[0] = graph.constant(Val::bool(false));
        graph[narrowed].ty = graph.infer_type(graph[narrowed].op, &graph[narrowed].args);
    });
    assert_eq!(rule, Some("a check that must fail ends its path"));
}

#[test]
fn the_place_of_a_field_is_not_used_after_a_call() {
    let script = "local function twice(p) local x = p.x os.clock() return x + p.x end
for i = 1, 20000 do twice({ x = i }) end";
    let rule = broken_rule(script, |graph| {
        let is_load = |op| matches!(op, Op::Load(Location::Field(field)) if field.index.is_some());
        let record = graph[find(graph, is_load)].args[0];
        graph.nodes.iter_mut().filter(|data| is_load(data.op)).for_each(|load| load.args[0] = record);
    });
    assert_eq!(rule, Some("a proof is used before it perishes"));
}
