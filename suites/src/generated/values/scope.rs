//! The variables and functions in sight, and the tests that narrow what a variable may hold.

use super::Writer;
use super::kinds::{Kinds, Value};

#[derive(Clone)]
pub struct Variable {
    pub value: Value,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Is never assigned.
    Fixed,
    Assignable,
    /// Stays small, so it can bound a loop or be a new key.
    Counter,
    /// Holds the outcome of an earlier test, so a loop can branch on a type without a call.
    Witness(Narrowing),
}

/// What a test tells of the variable at `place` in the scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Narrowing {
    pub place: usize,
    pub if_true: Kinds,
    pub if_false: Kinds,
}

pub struct Test {
    pub text: String,
    pub narrowing: Narrowing,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Kinds>,
    /// If it has a further parameter, that is true only when the first has one of these kinds.
    pub flag: Option<Kinds>,
    pub result: Kinds,
}

impl Writer {
    pub(super) fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub(super) fn declare(&mut self, name: &str, kinds: Kinds, role: Role) {
        self.variables.push(Variable { value: Value::new(name, kinds), role });
    }

    /// Runs `write`, then forgets what it has declared or narrowed.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let variables = self.variables.clone();
        let function_count = self.functions.len();
        let focus = self.focus;
        let written = write(self);
        self.variables = variables;
        self.functions.truncate(function_count);
        self.focus = focus;
        written
    }

    /// Runs `write` where the test behind `narrowing` has had this outcome.
    pub(super) fn assuming<T>(
        &mut self,
        narrowing: Narrowing,
        outcome: bool,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(|writer| {
            writer.narrow(narrowing, outcome);
            write(writer)
        })
    }

    /// Records for the rest of the scope that the test behind `narrowing` has had this outcome.
    pub(super) fn narrow(&mut self, narrowing: Narrowing, outcome: bool) {
        let kinds = &mut self.variables[narrowing.place].value.kinds;
        let left = *kinds & if outcome { narrowing.if_true } else { narrowing.if_false };
        // A branch that the usual arguments never take is written as if nothing were known.
        if !left.is_empty() {
            *kinds = left;
        }
        self.focus = Some(narrowing.place);
    }

    /// The place of a variable that `fits`. The one last tested and the innermost ones are the likeliest.
    pub(super) fn find(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<usize> {
        let places: Vec<_> =
            (0..self.variables.len()).filter(|&place| fits(&self.variables[place])).collect();
        if self.focus.is_some_and(|focus| places.contains(&focus)) && !self.random.one_in(3) {
            return self.focus;
        }
        let outermost = if self.random.one_in(5) { 0 } else { self.first_local };
        let inner = &places[places.partition_point(|&place| place < outermost)..];
        let choices = if inner.is_empty() { &places } else { inner };
        (!choices.is_empty()).then(|| *self.random.pick(choices))
    }

    pub(super) fn variable_within(&mut self, kinds: Kinds) -> Option<Value> {
        let place = self.find(|variable| variable.value.kinds.is_within(kinds))?;
        Some(self.variables[place].value.clone())
    }

    /// A variable or constant that is not `value` itself.
    pub(super) fn other_than(&mut self, value: &Value) -> Value {
        match self.find(|variable| variable.value.text != value.text) {
            Some(place) if !self.random.one_in(4) => self.variables[place].value.clone(),
            _ => self.constant(Kinds::ANY),
        }
    }

    /// A counter in sight, or a small number.
    pub(super) fn counter(&mut self) -> String {
        match self.variables.iter().rfind(|variable| variable.role == Role::Counter) {
            Some(innermost) if !self.random.one_in(3) => innermost.value.text.clone(),
            _ => match self.find(|variable| variable.role == Role::Counter) {
                Some(place) if self.random.one_in(2) => self.variables[place].value.text.clone(),
                _ => (1 + self.random.below(4)).to_string(),
            },
        }
    }

    /// A test of some variable, by preference one that may have several types.
    pub(super) fn test(&mut self) -> Test {
        if let Some(place) = self.find(|variable| matches!(variable.role, Role::Witness(_)))
            && let Role::Witness(narrowing) = self.variables[place].role
            && self.random.one_in(2)
        {
            return Test { text: self.variables[place].value.text.clone(), narrowing };
        }
        let is_mixed = |kinds: Kinds| !Kinds::TYPES.iter().any(|&(_, of_type)| kinds.is_within(of_type));
        let takes_any = self.random.one_in(5);
        let place = self.find(|variable| takes_any || is_mixed(variable.value.kinds)).unwrap_or(0);
        let Test { text, narrowing } = self.test_of(place);
        if !self.random.one_in(4) {
            return Test { text, narrowing };
        }
        let narrowing = Narrowing { place, if_true: narrowing.if_false, if_false: narrowing.if_true };
        Test { text: format!("(not {text})"), narrowing }
    }

    /// The type of one of `kinds`, by preference one that has operations of its own.
    pub(super) fn one_type(&mut self, kinds: Kinds) -> (&'static str, Kinds) {
        let operable = kinds & (Kinds::NUMBER | Kinds::STRING | Kinds::TABLE | Kinds::FUNCTION);
        let choices = if operable.is_empty() || self.random.one_in(6) { kinds } else { operable };
        let kind = self.one_kind(choices);
        Kinds::TYPES.into_iter().find(|&(_, of_type)| kind.is_within(of_type)).expect("each kind has a type")
    }

    fn test_of(&mut self, place: usize) -> Test {
        let subject = self.variables[place].value.clone();
        let test = |text, if_true, if_false| Test { text, narrowing: Narrowing { place, if_true, if_false } };
        match self.random.below(if self.may_call { 10 } else { 4 }) {
            0 => test(subject.text, !Kinds::FALSY, Kinds::FALSY),
            1 => test(format!("({subject} ~= nil)"), !Kinds::NIL, Kinds::NIL),
            2 | 3 => {
                let other = self.other_than(&subject);
                let is_number = other.kinds.intersects(Kinds::NUMBER);
                let equals = if is_number { other.kinds | Kinds::NUMBER } else { other.kinds };
                test(format!("({subject} == {other})"), equals, Kinds::ANY)
            }
            4 if self.rules.number.integers => {
                let (name, kinds) =
                    *self.random.pick(&[("integer", Kinds::INTEGER), ("float", Kinds::FLOAT)]);
                test(format!("(math.type({subject}) == '{name}')"), kinds, !kinds)
            }
            _ => {
                let (name, kinds) = self.one_type(subject.kinds);
                test(format!("(type({subject}) == '{name}')"), kinds, !kinds)
            }
        }
    }
}
