//! Statements other than loops and functions.

use super::Writer;
use super::kinds::{Kinds, Value};
use super::pool::FIELDS;
use super::scope::Role;

impl Writer {
    /// Writes one to three statements, which nest `depth` blocks at most.
    pub(super) fn statements(&mut self, depth: usize) {
        for _ in 0..*self.random.pick(&[1, 1, 2, 2, 3]) {
            self.statement(depth);
        }
    }

    pub(super) fn statement(&mut self, depth: usize) {
        match self.random.below(if depth == 0 { 8 } else { 14 }) {
            0 | 1 => self.local(),
            2..5 => self.assignment(),
            5 => self.store(),
            6 => self.exit(),
            7 if self.may_call && !self.functions.is_empty() => self.calls(),
            7 => self.assignment(),
            8 if self.loop_depth == 1 => self.any_loop(depth - 1),
            _ => self.branch(depth - 1),
        }
    }

    /// Calls one function from a few sites, whose arguments all go into its one profile.
    pub(super) fn calls(&mut self) {
        let function = self.random.pick(&self.functions).clone();
        for _ in 0..1 + self.random.below(3) {
            let call = self.call_of(&function, 1);
            let name = self.name("v");
            self.source.line(format!("local {name} = {call}"));
            self.declare(&name, call.kinds, Role::Fixed);
        }
    }

    pub(super) fn local(&mut self) {
        let name = self.name("v");
        let value = self.value_of_some_depth();
        self.source.line(format!("local {name} = {value}"));
        match self.random.below(3) {
            0 => self.declare(&name, value.kinds, Role::Fixed),
            1 => self.declare(&name, value.kinds, Role::Assignable),
            _ => self.declare(&name, Kinds::ANY, Role::Assignable),
        }
    }

    /// Keeps the outcome of a test in a variable.
    pub(super) fn witness(&mut self) {
        let name = self.name("is");
        let test = self.test();
        self.source.line(format!("local {name} = {}", test.text));
        self.declare(&name, Kinds::ANY, Role::Witness(test.narrowing));
    }

    fn assignment(&mut self) {
        let Some(place) = self.find(|variable| variable.role == Role::Assignable) else { return self.exit() };
        let target = self.variables[place].value.clone();
        let twin = self.find(|other| other.role == Role::Assignable && other.value.kinds == target.kinds);
        match twin.filter(|&twin| twin != place).map(|twin| &self.variables[twin].value) {
            Some(twin) if self.random.one_in(4) => {
                self.source.line(format!("{target}, {twin} = {twin}, {target}"));
            }
            _ if target.kinds.is_within(Kinds::NUMBER) => {
                let term = self.value_within(target.kinds, 2);
                self.source.line(format!("{target} = ({target} + {term})"));
            }
            _ => {
                let depth = self.random.below(3);
                let value = self.value_within(target.kinds, depth);
                self.source.line(format!("{target} = {value}"));
            }
        }
    }

    /// Changes a table. Where tables are measured, no change leaves a hole, whichever table it meets.
    fn store(&mut self) {
        let Some(table) = self.variable_within(Kinds::TABLE) else { return self.assignment() };
        let items = if table.kinds.intersects(Kinds::VECTOR) { Kinds::NUMBER } else { Kinds::ANY };
        let item = self.value_within(items, 1);
        let key = self.counter();
        let (header, store) = match self.random.below(6) {
            0..3 => {
                let value = self.value_of_some_depth();
                return self.source.line(format!("{table}.{} = {value}", self.random.pick(&FIELDS)));
            }
            _ if !self.measures_tables => return self.source.line(format!("{table}[{key}] = {item}")),
            3 => (format!("{table}[{key}] ~= nil"), format!("{table}[{key}] = {item} or false")),
            4 if self.random.one_in(2) => (format!("#{table} > 2"), format!("{table}[#{table}] = nil")),
            4 => (format!("#{table} < 10"), format!("{table}[#{table} + 1] = {item} or false")),
            _ => (
                format!("{table}[{key}] ~= nil"),
                format!("{table}[1], {table}[{key}] = {table}[{key}], {table}[1]"),
            ),
        };
        self.source.line(format!("if {header} then {store} end"));
    }

    fn branch(&mut self, depth: usize) {
        if self.random.one_in(3) {
            let condition = self.value_within(Kinds::BOOLEAN, 2);
            self.source.open(format!("if {condition} then"));
            self.scoped(|writer| writer.statements(depth));
            return self.source.close("end");
        }
        let test = self.test();
        self.source.open(format!("if {} then", test.text));
        self.assuming(test.narrowing, true, |writer| writer.statements(depth));
        if self.random.one_in(3) {
            self.source.reopen("else");
            self.assuming(test.narrowing, false, |writer| writer.statements(depth));
        }
        self.source.close("end");
    }

    /// Leaves the loop or the function early.
    pub(super) fn exit(&mut self) {
        if self.random.one_in(2) {
            let condition = self.value_within(Kinds::BOOLEAN, 2);
            self.source.open(format!("if {condition} then"));
            self.leave();
            return self.source.close("end");
        }
        self.exit_on_test();
    }

    pub(super) fn exit_on_test(&mut self) {
        let test = self.test();
        self.source.open(format!("if {} then", test.text));
        self.assuming(test.narrowing, true, Self::leave);
        self.source.close("end");
        self.narrow(test.narrowing, false);
    }

    fn leave(&mut self) {
        if self.loop_depth > 0 && self.random.one_in(3) {
            return self.source.line("break");
        }
        self.give_result();
    }

    pub(super) fn give_result(&mut self) {
        let value = self.value_of_some_depth();
        self.result |= value.kinds;
        self.source.line(format!("return {value}"));
    }

    fn value_of_some_depth(&mut self) -> Value {
        let depth = *self.random.pick(&[0, 1, 1, 1, 2]);
        self.value(depth)
    }
}
