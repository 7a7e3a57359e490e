//! Loops. Each ends after a few turns, whatever its variables hold.
//!
//! What bounds a loop stands on its first line, where the shrinker cannot take it out alone.

use super::Writer;
use super::kinds::{Kinds, Value};
use super::scope::Role;

impl Writer {
    /// Writes a loop. Half of them make no call, which leaves a compiler the most freedom to move code.
    pub(super) fn any_loop(&mut self, depth: usize) {
        let may_call = self.may_call;
        self.loop_depth += 1;
        self.scoped(|writer| match writer.random.below(12) {
            0..3 => writer.counted_loop(depth),
            3 | 4 => writer.loop_if(depth),
            5..9 => writer.list_loop(depth),
            9 => writer.chain_loop(depth),
            10 => writer.copy_loop(),
            _ => writer.pairs_loop(),
        });
        self.loop_depth -= 1;
        self.may_call = may_call;
    }

    fn body(&mut self, depth: usize) {
        self.may_call &= self.random.one_in(2);
        self.statements(depth);
    }

    fn new_counter(&mut self) -> String {
        let name = self.name("i");
        self.declare(&name, Kinds::INTEGER, Role::Counter);
        name
    }

    fn limit(&mut self) -> String {
        if self.random.one_in(3) { (2 + self.random.below(5)).to_string() } else { self.counter() }
    }

    /// A table to walk, by preference a list.
    fn table(&mut self) -> Value {
        let kinds = if self.random.one_in(4) { Kinds::TABLE } else { Kinds::VECTOR | Kinds::LIST };
        self.atom(kinds)
    }

    fn counted_loop(&mut self, depth: usize) {
        let limit = self.limit();
        let index = self.new_counter();
        let (header, footer) = match self.random.below(7) {
            0 => (format!("for {index} = {limit}, 1, -1 do"), "end".into()),
            1 => (format!("for {index} = 1.0, {limit} do"), "end".into()),
            2 => {
                (format!("local {index} = 0 while {index} < {limit} do {index} = {index} + 1"), "end".into())
            }
            3 => (
                format!("local {index} = 0 repeat {index} = {index} + 1"),
                format!("until {index} >= {limit}"),
            ),
            _ => (format!("for {index} = 1, {limit} do"), "end".into()),
        };
        self.source.open(header);
        self.body(depth);
        self.source.close(footer);
    }

    /// A loop that makes no turn unless a test holds, and whose body relies on that test.
    fn loop_if(&mut self, depth: usize) {
        let test = self.test();
        let limit = self.limit();
        let index = self.new_counter();
        self.source.open(format!("for {index} = 1, {} and {limit} or 0 do", test.text));
        self.assuming(test.narrowing, true, |writer| writer.body(depth));
        self.source.close("end");
    }

    fn list_loop(&mut self, depth: usize) {
        let list = self.table();
        let limit = if self.measures_tables { format!("#{list}") } else { self.limit() };
        let index = self.new_counter();
        let item = self.name("item");
        if self.random.one_in(4) {
            self.source.open(format!("for {index}, {item} in ipairs({list}) do"));
        } else {
            self.source.open(format!("for {index} = 1, {limit} do"));
            self.source.line(format!("local {item} = {list}[{index}]"));
        }
        let kinds = match list.kinds {
            Kinds::VECTOR if self.measures_tables => Kinds::NUMBER,
            Kinds::VECTOR => Kinds::NUMBER | Kinds::NIL,
            _ => Kinds::ANY,
        };
        self.focus = Some(self.variables.len());
        self.declare(&item, kinds, Role::Fixed);
        self.body(depth);
        self.source.close("end");
    }

    /// Follows the links from a record.
    fn chain_loop(&mut self, depth: usize) {
        let start = self.atom(Kinds::RECORD | Kinds::OBJECT | Kinds::FALSY);
        let node = self.name("node");
        let index = self.new_counter();
        self.source.line(format!("local {node}, {index} = {start}, 0"));
        self.source.open(format!("while {node} and {index} < 5 do {index} = {index} + 1"));
        self.focus = Some(self.variables.len());
        self.declare(&node, Kinds::RECORD | Kinds::OBJECT, Role::Fixed);
        self.body(depth);
        self.source.line(format!("{node} = {node}.link"));
        self.source.close("end");
    }

    /// Fills the start of a list from another, which may be the same one.
    fn copy_loop(&mut self) {
        let target = self.atom(Kinds::LIST);
        let origin = self.table();
        let limit = self.limit();
        let index = self.new_counter();
        let offset = self.random.pick(&["", "", " + 1", " - 1"]);
        let filler = if self.measures_tables { " or false" } else { "" };
        let copy = format!("{target}[{index}] = {origin}[{index}{offset}]{filler}");
        self.source.block(format!("for {index} = 1, {limit} do"), &[copy]);
    }

    /// Counts the entries that equal a value, which no order of traversal changes.
    fn pairs_loop(&mut self) {
        let table = self.atom(Kinds::TABLE);
        let wanted = self.atom(Kinds::ANY);
        let part = self.random.pick(&["key", "item"]);
        let count = format!("if {part} == {wanted} then matches = matches + 1 end");
        self.source.block(format!("for key, item in pairs({table}) do"), &[count]);
    }
}
