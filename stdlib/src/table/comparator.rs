//! Sees through order functions such as `function(a, b) return a.age < b.age end`, so that a sort need not call them.
//!
//! The function is run on two unknown elements, from which it may read *keys*. Where it compares a key of the one
//! with the same key of the other, it is run again for each outcome. If "less" and "greater" settle it with opposite
//! results, that key is the next criterion, and "equal" leads on to the others.

use std::cmp::Ordering;

use frontends::{Comparison, Count, Instruction, Operand};
use vm::Bytecode;

use crate::prelude::*;

/// Longer or wider functions are not worth the attempt.
const MAX_INSTRUCTIONS: usize = 64;
const MAX_REGISTERS: usize = 16;

/// What a function orders by. It holds until Lua code runs or a table other than the list changes.
pub(super) struct Comparator<'a> {
    /// A sort changes it as it goes, so no key may come from it.
    list: Table<'a>,
    /// Key `n + 1` is this step from an earlier key. Key 0 is the element.
    steps: Vec<(usize, Step<'a>)>,
    /// From the most significant.
    pub criteria: Vec<Criterion>,
}

/// A key that elements are ordered by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Criterion {
    key: usize,
    /// Whether greater keys come first.
    pub is_descending: bool,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    /// `key[constant]`.
    Field(Value<'a>),
    /// `table[key]`.
    LookUp(Table<'a>),
    /// `#key`, of a string.
    Length,
}

#[derive(Clone, Copy)]
enum Symbol<'a> {
    Known(Value<'a>),
    Key { key: usize, of_second: bool },
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Returns(bool),
    /// It compares this key, about which nothing is assumed.
    Asks(usize),
}

impl<'a> Comparator<'a> {
    /// The order of `<` on the elements of `list`.
    pub fn ascending(list: Table<'a>) -> Self {
        Self { list, steps: Vec::new(), criteria: vec![Criterion { key: 0, is_descending: false }] }
    }

    /// The order of `function` on the elements of `list`, if it does nothing but compare keys and nobody watches.
    pub fn of(lua: &'a Lua, list: Table<'a>, function: Function<'a>) -> Option<Self> {
        let code = function.unwatched_bytecode(lua)?;
        let info = function.info();
        let is_small = code.instruction_count() <= MAX_INSTRUCTIONS && code.register_count() <= MAX_REGISTERS;
        if !is_small || info.params != 2 || info.is_vararg {
            return None;
        }
        let mut comparator = Self { list, steps: Vec::new(), criteria: Vec::new() };
        loop {
            let key = match comparator.run(code, None)? {
                Outcome::Asks(key) => key,
                // Reading a key can fail, so each must lead to one that the sort reads too.
                Outcome::Returns(false) => {
                    return (1..=comparator.steps.len())
                        .all(|key| comparator.is_used(key))
                        .then_some(comparator);
                }
                Outcome::Returns(true) => return None,
            };
            let Outcome::Returns(if_less) = comparator.run(code, Some((key, Ordering::Less)))? else {
                return None;
            };
            if comparator.run(code, Some((key, Ordering::Greater)))? != Outcome::Returns(!if_less) {
                return None;
            }
            comparator.criteria.push(Criterion { key, is_descending: !if_less });
        }
    }

    /// The key of an element, unless reading it would fail or take a metamethod. The function orders as the
    /// criteria do if, for each, the keys are all numbers other than NaN, or all strings.
    #[inline]
    pub fn key(&self, criterion: Criterion, element: Value<'a>) -> Option<Value<'a>> {
        if criterion.key == 0 { Some(element) } else { self.read(criterion.key, element) }
    }

    fn read(&self, key: usize, element: Value<'a>) -> Option<Value<'a>> {
        let (earlier, step) = self.steps[key - 1];
        let value = if earlier == 0 { element } else { self.read(earlier, element)? };
        match (step, value) {
            (Step::Field(name), Value::Table(table)) => self.get(table, name),
            (Step::LookUp(table), key) => self.get(table, key),
            (Step::Length, Value::Str(text)) => Some(Value::Int(text.as_bytes().len() as i64)),
            _ => None,
        }
    }

    #[inline(always)]
    fn get(&self, table: Table<'a>, key: Value<'a>) -> Option<Value<'a>> {
        Some(table.get(key)).filter(|value| !value.is_nil() && table != self.list)
    }

    fn is_used(&self, key: usize) -> bool {
        self.criteria.iter().any(|criterion| criterion.key == key)
            || self.steps.iter().any(|step| step.0 == key)
    }

    /// Runs the function on elements that tie in the criteria so far, and differ in one more key as `assumed`.
    fn run(&mut self, code: Bytecode<'a>, assumed: Option<(usize, Ordering)>) -> Option<Outcome> {
        let upvalue = |index: u8| Symbol::Known(code.upvalue(index));
        let mut registers = [Symbol::Known(Value::Nil); MAX_REGISTERS];
        registers[..2].copy_from_slice(&[false, true].map(|of_second| Symbol::Key { key: 0, of_second }));
        let mut next = 0;
        loop {
            let instruction = code.instruction(next);
            next += 1;
            let operand = |operand| match operand {
                Operand::Register(register) => Some(registers[usize::from(register)]),
                constant => code.constant(constant).map(Symbol::Known),
            };
            let register = |register| operand(Operand::Register(register));
            let truth =
                |src| if let Symbol::Known(value) = register(src)? { Some(value.is_truthy()) } else { None };
            let (dst, symbol) = match instruction {
                Instruction::Load { dst, value } => (dst, operand(value)?),
                Instruction::LoadBool { dst, value, skip } => {
                    next += usize::from(skip);
                    (dst, Symbol::Known(Value::Bool(value)))
                }
                Instruction::Not { dst, src } => (dst, Symbol::Known(Value::Bool(!truth(src)?))),
                Instruction::GetUpvalue { dst, upvalue: index } => (dst, upvalue(index)),
                Instruction::GetGlobal { dst, name } => {
                    (dst, self.index(Symbol::Known(code.environment()), operand(Operand::Constant(name))?)?)
                }
                Instruction::GetUpvalueIndex { dst, upvalue: index, key } => {
                    (dst, self.index(upvalue(index), operand(key)?)?)
                }
                Instruction::GetIndex { dst, table, key } => {
                    (dst, self.index(register(table)?, operand(key)?)?)
                }
                Instruction::Len { dst, src } => (dst, self.step(register(src)?, Step::Length)?),
                Instruction::Jump { target, .. } if target as usize >= next => {
                    next = target as usize;
                    continue;
                }
                Instruction::Test { src, expect } => {
                    next += usize::from(truth(src)? != expect);
                    continue;
                }
                Instruction::Compare { op, lhs, rhs, expect } => {
                    match self.compare(op, operand(lhs)?, operand(rhs)?, assumed)? {
                        Outcome::Returns(holds) => {
                            next += usize::from(holds != expect);
                            continue;
                        }
                        question => return Some(question),
                    }
                }
                Instruction::Return { count: Count::Fixed(0), .. } => return Some(Outcome::Returns(false)),
                Instruction::Return { first, count: Count::Fixed(_) } => {
                    return truth(first).map(Outcome::Returns);
                }
                _ => return None,
            };
            registers[usize::from(dst)] = symbol;
        }
    }

    fn compare(
        &self,
        op: Comparison,
        lhs: Symbol,
        rhs: Symbol,
        assumed: Option<(usize, Ordering)>,
    ) -> Option<Outcome> {
        let (Symbol::Key { key, of_second }, Symbol::Key { key: other, of_second: other_side }) = (lhs, rhs)
        else {
            return None;
        };
        if key != other || of_second == other_side {
            return None;
        }
        let ordering = match assumed {
            Some((known, ordering)) if known == key && of_second => ordering.reverse(),
            Some((known, ordering)) if known == key => ordering,
            _ if self.criteria.iter().any(|criterion| criterion.key == key) => Ordering::Equal,
            _ => return Some(Outcome::Asks(key)),
        };
        Some(Outcome::Returns(match op {
            Comparison::Eq => ordering.is_eq(),
            Comparison::Lt => ordering.is_lt(),
            Comparison::Le => ordering.is_le(),
        }))
    }

    fn index(&mut self, object: Symbol<'a>, key: Symbol<'a>) -> Option<Symbol<'a>> {
        match (object, key) {
            (Symbol::Known(Value::Table(table)), Symbol::Known(key)) => {
                self.get(table, key).map(Symbol::Known)
            }
            (Symbol::Known(Value::Table(table)), key) => self.step(key, Step::LookUp(table)),
            (object, Symbol::Known(name)) => self.step(object, Step::Field(name)),
            _ => None,
        }
    }

    /// The key that `step` leads to, which has one number however often it is read.
    fn step(&mut self, from: Symbol<'a>, step: Step<'a>) -> Option<Symbol<'a>> {
        let Symbol::Key { key, of_second } = from else { return None };
        let is_same = |&(earlier, known): &(usize, Step)| {
            earlier == key
                && match (known, step) {
                    (Step::Field(a), Step::Field(b)) => a.raw_equals(b),
                    (Step::LookUp(a), Step::LookUp(b)) => a == b,
                    (a, b) => matches!((a, b), (Step::Length, Step::Length)),
                }
        };
        let index = self.steps.iter().position(is_same).unwrap_or_else(|| {
            self.steps.push((key, step));
            self.steps.len() - 1
        });
        Some(Symbol::Key { key: index + 1, of_second })
    }
}
