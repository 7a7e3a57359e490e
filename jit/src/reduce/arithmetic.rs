//! Arithmetic, done at once where the operands are known, and on integers where floats are known to be whole.
//!
//! A *whole* float is a constant or a conversion of an integer in `Range::EXACT`. It is never minus zero.

use vm::tier::Val;

use super::Reducer;
use crate::graph::{Binary, FloatRelation, Node, Op, Range, Relation, Type, Unary, range_of};

const TO_FLOAT: Op = Op::Unary(Unary::ToFloat);

/// The integer that `float` is, if it counts as whole.
pub fn whole_constant(float: f64) -> Option<i64> {
    Some(float as i64).filter(|&n| (n as f64).to_bits() == float.to_bits() && Range::EXACT.contains(n))
}

/// The operation on integers that gives the same as `op` on whole floats in these ranges, and its range.
pub fn whole_operation(op: Op, a: Range, b: Range) -> Option<(Op, Range)> {
    let may_give_minus_zero = |zero: Range, negative: Range| zero.contains(0) && negative.low < 0;
    let on_integers = match op {
        Op::Binary(Binary::FloatAdd) => Op::Binary(Binary::Add),
        Op::Binary(Binary::FloatSub) => Op::Binary(Binary::Sub),
        Op::Binary(Binary::FloatMul) if !may_give_minus_zero(a, b) && !may_give_minus_zero(b, a) => {
            Op::Binary(Binary::Mul)
        }
        // The multiple that is taken away is then exact too.
        Op::FlooredModulo if b.low > 0 && a.hull(b).is_within(Range::magnitude(51)) => Op::Modulo,
        _ => return None,
    };
    Some((on_integers, range_of(on_integers, a, b))).filter(|(_, range)| range.is_within(Range::EXACT))
}

impl Reducer {
    /// The integer that `node` is, if it is a whole float.
    pub fn as_whole(&mut self, node: Node) -> Option<Node> {
        if let Some(float) = self.graph.float_of(node) {
            return whole_constant(float).map(|n| self.int(n));
        }
        let [integer] = self.graph.operands_of(TO_FLOAT, node)?;
        Some(self.refined(integer)).filter(|&integer| self.graph[integer].range.is_within(Range::EXACT))
    }

    pub fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        self.add(Op::Binary(op), &[a, b])
    }

    pub fn with_constant(&mut self, op: Binary, a: Node, n: i64) -> Node {
        let b = self.int(n);
        self.binary(op, a, b)
    }

    fn float(&mut self, n: f64) -> Node {
        self.graph.constant(Val::float(n))
    }

    pub(super) fn simplify_arithmetic(&mut self, op: Op, args: &[Node]) -> Option<Node> {
        match (op, args) {
            (Op::Binary(binary), &[a, b]) if self.graph[a].ty == Type::INTEGER => {
                self.on_integers(binary, a, b)
            }
            (Op::Binary(_) | Op::FlooredModulo, &[a, b]) => {
                let (a, b) = self.as_whole(a).zip(self.as_whole(b))?;
                let (op, _) = whole_operation(op, self.graph[a].range, self.graph[b].range)?;
                let result = self.add(op, &[a, b]);
                Some(self.add(TO_FLOAT, &[result]))
            }
            (Op::FloatCompare(relation), &[a, b]) => self.compare_floats(relation, a, b),
            (Op::FloorDivide | Op::Modulo, &[a, b]) => self.divide(op, a, self.graph.int_of(b)?),
            (Op::Unary(unary), &[a]) => self.unary(unary, a),
            (Op::ToInteger { .. }, &[float]) => self.as_whole(float),
            (Op::AsFloat, &[number]) if self.graph[number].ty == Type::FLOAT => Some(number),
            (Op::AsFloat, &[number]) if self.graph[number].ty == Type::INTEGER => {
                Some(self.add(TO_FLOAT, &[number]))
            }
            (Op::Select, &[condition, yes, no]) => {
                let (yes, no) = self.as_whole(yes).zip(self.as_whole(no))?;
                let chosen = self.add(Op::Select, &[condition, yes, no]);
                Some(self.add(TO_FLOAT, &[chosen]))
            }
            _ => None,
        }
    }

    fn on_integers(&mut self, op: Binary, a: Node, b: Node) -> Option<Node> {
        use Binary::*;
        let range = self.graph[a].range;
        let Some(n) = self.graph.int_of(b) else {
            return match (op, self.graph.operands_of(Op::Binary(Sub), b)) {
                (Add, Some([end, start])) if start == a => Some(end),
                _ => (op.is_commutative() && self.graph.int_of(a).is_some()).then(|| self.binary(op, b, a)),
            };
        };
        if let Some(m) = self.graph.int_of(a) {
            return op.evaluate(m, n).map(|result| self.int(result));
        }
        let is_mask = n.wrapping_add(1).count_ones() == 1 && n > 0;
        Some(match (op, n, self.graph[a].op) {
            (Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, 0, _)
            | (Mul | Div, 1, _)
            | (And, -1, _) => a,
            (And, ..) if is_mask && range.is_within(Range::new(0, n)) => a,
            (And, 0..=0xffff_ffff, Op::Unary(Unary::Extend32)) => self.binary(And, self.graph[a].args[0], b),
            (Sub, ..) => self.with_constant(Add, a, n.wrapping_neg()),
            (Mul, 1.., _) if n.count_ones() == 1 => self.with_constant(ShiftLeft, a, n.ilog2().into()),
            (Div, 1.., _) if n.count_ones() == 1 => self.with_constant(ShiftRight, a, n.ilog2().into()),
            (Add | And, _, Op::Binary(inner)) if inner == op => {
                let [first, m] = self.graph.operands_of(Op::Binary(op), a)?;
                self.with_constant(op, first, op.evaluate(self.graph.int_of(m)?, n)?)
            }
            _ => return None,
        })
    }

    fn divide(&mut self, op: Op, a: Node, divisor: i64) -> Option<Node> {
        let is_power = divisor.count_ones() == 1;
        Some(match (op, self.graph.int_of(a)) {
            (Op::Modulo, Some(n)) => self.int(n.rem_euclid(divisor)),
            (Op::Modulo, _) if self.graph[a].range.is_within(Range::new(0, divisor - 1)) => a,
            (Op::Modulo, _) if is_power => self.with_constant(Binary::And, a, divisor - 1),
            (_, Some(n)) => self.int(n.div_euclid(divisor)),
            (Op::FloorDivide, _) if is_power => {
                self.with_constant(Binary::ShiftRightSigned, a, divisor.ilog2().into())
            }
            _ => return None,
        })
    }

    fn compare_floats(&mut self, relation: FloatRelation, a: Node, b: Node) -> Option<Node> {
        let (a, b) = self.as_whole(a).zip(self.as_whole(b))?;
        let relation = match relation {
            FloatRelation::Equal => Relation::Equal,
            FloatRelation::Less => Relation::Less,
            FloatRelation::LessOrEqual => Relation::LessOrEqual,
        };
        Some(self.add(Op::Compare(relation), &[a, b]))
    }

    fn unary(&mut self, op: Unary, a: Node) -> Option<Node> {
        let whole = self.as_whole(a);
        match (op, self.graph.int_of(a)) {
            (Unary::ToFloat, Some(n)) => Some(self.float(n as f64)),
            (Unary::Extend32, Some(n)) => Some(self.int((n as i32).into())),
            (Unary::Extend32, _) => self.graph[a].range.is_within(Range::SIGNED_HALF).then_some(a),
            (Unary::Truncate, _) => whole,
            (Unary::Floor | Unary::Ceil, _) if whole.is_some() => Some(a),
            // A quotient that is not whole is too far from an integer to be rounded to one.
            (Unary::Floor, _) => {
                let [dividend, divisor] = self.graph.operands_of(Op::Binary(Binary::FloatDiv), a)?;
                let (dividend, divisor) = self.as_whole(dividend).zip(self.as_whole(divisor))?;
                let is_exact = self.graph[dividend].range.is_within(Range::magnitude(52))
                    && self.graph[divisor].range.low > 0;
                let quotient = is_exact.then(|| self.add(Op::FloorDivide, &[dividend, divisor]))?;
                Some(self.add(TO_FLOAT, &[quotient]))
            }
            (Unary::FloatNegate, _) => self.graph.float_of(a).map(|n| self.float(-n)),
            _ => None,
        }
    }
}
