//! What the code generator asks of a family of opcode sets.

use semantics::number::ArithOp;

use super::Generator;
use super::expr::{Expr, Key, Table, Value};
use super::jumps::Jumps;
use crate::opcodes::Field;
use crate::syntax::{BinaryOp, LoopKind};
use crate::{Comparison, Constant, StringId};

/// The choice of instructions. Functions that return a `u32` give the number of the instruction whose
/// destination is still open.
pub(super) trait Family: Sized {
    const A: Field;
    const B: Field;
    const C: Field;
    const BX: Field;
    const AX: Field;
    /// The offset of `Jmp`.
    const JUMP: Field;
    /// The outcome that `Test` and `TestSet` jump on.
    const TEST_SENSE: Field;
    /// The outcome that a comparison jumps on.
    const COMPARE_SENSE: Field;
    /// The count of `Vararg`.
    const VARARG_COUNT: Field;
    /// Jumps to the next instruction wait for it, and go on to its target if it is a jump itself.
    const DEFERS_JUMPS: bool;

    fn string(g: &mut Generator<Self>, text: StringId) -> Value;
    fn load_nil(g: &mut Generator<Self>, first: u32, count: u32);
    fn load_bool(g: &mut Generator<Self>, dst: u32, value: bool, skip: bool);
    /// Loads a number or a string.
    fn load_literal(g: &mut Generator<Self>, dst: u32, value: Constant);
    fn varargs(g: &mut Generator<Self>) -> u32;

    /// Evaluates a key as far as it must be before its closing bracket.
    fn settle_key(g: &mut Generator<Self>, key: &mut Expr);
    fn index(g: &mut Generator<Self>, table: Table, key: Expr) -> (Table, Key);
    fn get(g: &mut Generator<Self>, table: Table, key: Key) -> u32;
    fn set(g: &mut Generator<Self>, table: Table, key: Key, value: &mut Expr);
    /// Puts a method and its object into two registers that are already taken.
    fn method(g: &mut Generator<Self>, dst: u32, object: u32, name: &mut Expr);

    /// Evaluates the left operand of an arithmetic operator or comparison, before the right one is read.
    fn left_operand(g: &mut Generator<Self>, op: BinaryOp, left: &mut Expr);
    fn arithmetic(g: &mut Generator<Self>, op: ArithOp, left: Expr, right: Expr, line: u32) -> u32;
    fn concat(g: &mut Generator<Self>, left: Expr, right: Expr, line: u32) -> Value;
    /// Emits a comparison for a jump that is taken if its outcome is `expect`.
    fn compare(g: &mut Generator<Self>, op: Comparison, left: Expr, right: Expr, expect: bool);

    fn new_table(g: &mut Generator<Self>, dst: u32);
    fn size_table(g: &mut Generator<Self>, pc: u32, items: u32, fields: u32);
    /// Stores `count` items, or all up to the top if that is zero, after the first `stored`.
    fn set_list(g: &mut Generator<Self>, table: u32, count: u32, stored: u32);

    fn loop_entry(g: &mut Generator<Self>, kind: LoopKind, base: u32) -> Jumps;
    fn loop_step(g: &mut Generator<Self>, kind: LoopKind, entry: Jumps, base: u32, variables: u32, line: u32);

    /// Starts a vararg function.
    fn enter_varargs(g: &mut Generator<Self>);
    /// Makes a closure of the function just finished, which is child number `child`.
    fn closure(g: &mut Generator<Self>, child: u32) -> Expr;
    /// Returns `count` values, or all up to the top.
    fn return_values(g: &mut Generator<Self>, first: u32, count: Option<u32>);
    /// Amends the code once all of the function is known.
    fn finish(g: &mut Generator<Self>);
}
