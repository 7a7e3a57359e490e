//! Expressions, built from the inside out: an operand, then an operation that its kinds allow.

use super::Writer;
use super::kinds::{Kinds, Value};
use super::pool::FIELDS;
use super::scope::Function;

const ORDERS: [&str; 4] = ["<", "<=", ">", ">="];

impl Writer {
    /// A variable or a constant.
    pub(super) fn atom(&mut self, kinds: Kinds) -> Value {
        let variable = if self.random.one_in(4) { None } else { self.variable_within(kinds) };
        variable.unwrap_or_else(|| self.constant(kinds))
    }

    /// An expression of at most `depth` nested operations.
    pub(super) fn value(&mut self, depth: usize) -> Value {
        if depth == 0 {
            return self.atom(Kinds::ANY);
        }
        match self.random.below(8) {
            0 => self.choice(depth - 1),
            1 | 2 if self.may_call && !self.functions.is_empty() => self.call(depth - 1),
            _ => {
                let operand = match self.random.below(depth) {
                    0 => self.variable_within(Kinds::ANY).expect("some variable is shared"),
                    inner => self.value(inner),
                };
                self.operation(&operand, depth - 1)
            }
        }
    }

    /// An expression that has one of `kinds`, but for a rare one that is left to chance.
    pub(super) fn value_within(&mut self, kinds: Kinds, depth: usize) -> Value {
        for _ in 0..4 {
            let value = self.value(depth);
            if value.kinds.is_within(kinds) || value.kinds.intersects(kinds) && self.random.one_in(60) {
                return value;
            }
        }
        self.atom(kinds)
    }

    /// `test and a or b`, where each side knows the outcome.
    fn choice(&mut self, depth: usize) -> Value {
        let test = self.test();
        let first = self.assuming(test.narrowing, true, |writer| writer.value(depth.max(1)));
        if self.random.one_in(3) {
            return Value::new(format!("({} and {first})", test.text), first.kinds | Kinds::FALSY);
        }
        // The second is also reached when the first is false.
        let second = self.value(0);
        let kinds = (first.kinds - Kinds::FALSY) | second.kinds;
        Value::new(format!("({} and {first} or {second})", test.text), kinds)
    }

    /// A call of one of the program's functions, often with constants.
    fn call(&mut self, depth: usize) -> Value {
        let function = self.random.pick(&self.functions).clone();
        self.call_of(&function, depth)
    }

    pub(super) fn call_of(&mut self, function: &Function, depth: usize) -> Value {
        let mut arguments = Vec::new();
        for &kinds in &function.parameters {
            let argument = match self.random.below(5) {
                0 | 1 => self.constant(kinds),
                2 => self.value_within(kinds, depth.max(1)),
                _ => self.atom(kinds),
            };
            arguments.push(argument);
        }
        let flag = function.flag.map(|kinds| self.flag(&arguments[0], kinds));
        let mut arguments: Vec<_> = arguments.into_iter().map(|argument| argument.text).chain(flag).collect();
        if arguments.last().is_some_and(|last| last == "nil") {
            arguments.pop();
        }
        Value::new(format!("{}({})", function.name, arguments.join(", ")), function.result)
    }

    /// An expression that is true only if `value` has one of `kinds`, plainly or not.
    fn flag(&mut self, value: &Value, kinds: Kinds) -> String {
        let forms = match value.kinds.is_within(kinds) {
            true => ["true", "1", "(matches >= 0)"],
            false => ["false", "nil", "(matches < 0)"],
        };
        self.random.pick(&forms).to_string()
    }

    fn operation(&mut self, operand: &Value, depth: usize) -> Value {
        match operand.kinds {
            _ if self.random.one_in(4) => self.on_anything(operand, depth),
            kinds if kinds.is_within(Kinds::NUMBER) => self.on_number(operand, depth),
            Kinds::STRING => self.on_string(operand),
            Kinds::FUNCTION if self.may_call => {
                let call = format!("({}({}, {}))", operand.prefix(), self.value(0), self.value(0));
                Value::new(call, Kinds::ANY)
            }
            kinds if kinds.is_within(Kinds::OBJECT | Kinds::NUMBER) && self.random.one_in(2) => {
                self.on_object(operand)
            }
            kinds if kinds.is_within(Kinds::TABLE) => self.on_table(operand),
            // Strings and files can be indexed too.
            kinds if kinds.is_within(Kinds::TABLE | Kinds::STRING | Kinds::USERDATA) => self.field(operand),
            _ => self.on_anything(operand, depth),
        }
    }

    fn on_anything(&mut self, operand: &Value, depth: usize) -> Value {
        let other = if self.random.one_in(3) { self.value(depth) } else { self.other_than(operand) };
        let truth = |text| Value::new(text, Kinds::BOOLEAN);
        match self.random.below(if self.may_call { 12 } else { 9 }) {
            0..3 => truth(format!("({operand} == {other})")),
            3 => truth(format!("({other} ~= {operand})")),
            4 => truth(format!("(not {operand})")),
            5 => Value::new(format!("({operand} or {other})"), (operand.kinds - Kinds::FALSY) | other.kinds),
            6 => Value::new(format!("({operand} and {other})"), (operand.kinds & Kinds::FALSY) | other.kinds),
            7 => Value::new(format!("{}[{operand}]", self.atom(Kinds::TABLE).prefix()), Kinds::ANY),
            8 => Value::new(format!("{{ {} = {operand} }}", self.random.pick(&FIELDS)), Kinds::RECORD),
            9 => Value::new(format!("type({operand})"), Kinds::STRING),
            10 => truth(format!("rawequal({operand}, {other})")),
            _ => truth(format!("(getmetatable({operand}) == nil)")),
        }
    }

    fn on_number(&mut self, operand: &Value, depth: usize) -> Value {
        let other = self.value_within(Kinds::NUMBER, depth);
        let kinds = operand.kinds | other.kinds;
        match self.random.below(if self.may_call { 11 } else { 9 }) {
            0..3 => Value::new(format!("({operand} {} {other})", self.random.pick(&["+", "-", "*"])), kinds),
            3 => Value::new(format!("({operand} / {other})"), Kinds::FLOAT),
            4 => {
                let floors = self.rules.syntax.integer_operators && self.random.one_in(2);
                let divisor = self.random.pick(&["2", "3", "(-5)"]);
                Value::new(
                    format!("({operand} {} {divisor})", if floors { "//" } else { "%" }),
                    operand.kinds,
                )
            }
            5 if self.rules.syntax.integer_operators && kinds == Kinds::INTEGER => {
                let operator = self.random.pick(&["&", "|", "~", "<<", ">>"]);
                Value::new(format!("({operand} {operator} {other})"), kinds)
            }
            5 => Value::new(format!("(- {operand})"), operand.kinds),
            6..9 => Value::new(format!("({operand} {} {other})", self.random.pick(&ORDERS)), Kinds::BOOLEAN),
            9 => Value::new(format!("math.{}({operand}, {other})", self.random.pick(&["min", "max"])), kinds),
            _ => {
                let function = self.random.pick(&["abs", "floor", "ceil", "sqrt"]);
                Value::new(format!("math.{function}({operand})"), Kinds::NUMBER)
            }
        }
    }

    fn on_string(&mut self, operand: &Value) -> Value {
        let other = self.atom(Kinds::STRING);
        match self.random.below(if self.may_call { 7 } else { 4 }) {
            0 if self.measures_tables => Value::new(format!("(# {operand})"), Kinds::INTEGER),
            0 | 1 => Value::new(format!("({operand} {} {other})", self.random.pick(&ORDERS)), Kinds::BOOLEAN),
            2 => Value::new(format!("({operand} == {other})"), Kinds::BOOLEAN),
            // The length stops a string from growing for ever, and a NaN from showing its sign.
            3 => Value::new(format!("(#{operand} < 50 and {operand} .. 'x' or 'y')"), Kinds::STRING),
            4 => Value::new(format!("{}:len()", operand.prefix()), Kinds::INTEGER),
            5 => Value::new(format!("({}:byte(2))", operand.prefix()), Kinds::INTEGER | Kinds::NIL),
            _ => Value::new(format!("{}:sub(1, {})", operand.prefix(), self.random.below(3)), Kinds::STRING),
        }
    }

    fn on_object(&mut self, operand: &Value) -> Value {
        let other = self.atom(Kinds::OBJECT | Kinds::NUMBER);
        match self.random.below(4) {
            0 if operand.kinds == Kinds::OBJECT => {
                let other = self.atom(Kinds::OBJECT);
                Value::new(format!("({operand} {} {other})", self.random.pick(&ORDERS)), Kinds::BOOLEAN)
            }
            1 if operand.kinds == Kinds::OBJECT && self.may_call => {
                Value::new(format!("{}({other})", operand.prefix()), other.kinds)
            }
            _ => Value::new(
                format!("({operand} {} {other})", self.random.pick(&["+", "-", "*"])),
                Kinds::NUMBER,
            ),
        }
    }

    fn on_table(&mut self, operand: &Value) -> Value {
        let table = operand.prefix();
        let is_list = operand.kinds.is_within(Kinds::VECTOR | Kinds::LIST);
        match self.random.below(8) {
            0 if self.measures_tables => Value::new(format!("(# {operand})"), Kinds::INTEGER),
            1 if self.may_call => Value::new(format!("rawget({operand}, {})", self.value(0)), Kinds::ANY),
            2 => Value::new(format!("{table}[{}]", self.value(0)), Kinds::ANY),
            _ if operand.kinds == Kinds::VECTOR => {
                Value::new(format!("({table}[{}] or 0)", self.counter()), Kinds::NUMBER)
            }
            _ if is_list || self.random.one_in(4) => {
                Value::new(format!("{table}[{}]", self.counter()), Kinds::ANY)
            }
            _ => self.field(operand),
        }
    }

    fn field(&mut self, operand: &Value) -> Value {
        Value::new(format!("{}.{}", operand.prefix(), self.random.pick(&FIELDS)), Kinds::ANY)
    }
}
