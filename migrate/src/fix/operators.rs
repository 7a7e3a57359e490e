//! The edits for arithmetic that the new version lacks, or does on other kinds of number.

use frontends::tree::{ExprId, ExprKind};
use semantics::number::ArithOp;

use super::{Editor, Fix};
use crate::check::{File, Operation};
use crate::known::Extent;

/// A function that is there to show an error is short.
const MOST_EXPRESSIONS_IN_A_TRIAL: usize = 100;

impl<'a> File<'a> {
    /// `//` or a bitwise operator, for a version without them.
    pub(crate) fn replace_operator(&self, operation: &Operation, op: ArithOp) -> Option<Fix> {
        let helper = format!("{op:?}").to_lowercase();
        let may_meet_objects = self.has_metamethod(&format!("__{helper}"));
        let in_place = match op {
            ArithOp::IDiv => self.floor_quotient(operation, may_meet_objects),
            _ if may_meet_objects => None,
            _ => self.call_bit_library(operation, op),
        };
        let helper = match op {
            ArithOp::Shl if self.is_masked(operation.whole) => "shl32",
            ArithOp::Shr
                if self.is_masked(operation.whole)
                    && !self.known(operation.operands[0]).extent().is_natural =>
            {
                "shr32"
            }
            ArithOp::IDiv if may_meet_objects => "idiv_any",
            _ => &helper,
        };
        in_place
            .or_else(|| self.call_helper(operation, helper))
            .filter(|_| !self.may_show_its_error(operation, op))
    }

    /// Whether the operator may fail where the program prints the message, which a helper would word otherwise.
    fn may_show_its_error(&self, operation: &Operation, op: ArithOp) -> bool {
        let is_safe = |(index, &operand): (usize, &ExprId)| match self.known(operand) {
            divisor if op == ArithOp::IDiv && index == 1 => {
                divisor.number().is_some_and(|number| number.to_float() != 0.0)
            }
            value => value.extent().is_sure && (op == ArithOp::IDiv || value.is_whole()),
        };
        if !self.layout().keeps_lines || operation.operands.iter().enumerate().all(is_safe) {
            return false;
        }
        // A function comes right after the expressions of its body.
        let token = self.tree[operation.whole].first;
        let mut later = self.expressions().skip(operation.whole.0 as usize).take(MOST_EXPRESSIONS_IN_A_TRIAL);
        let function =
            later.find(|&(id, kind)| matches!(kind, ExprKind::Function(_)) && self.tree[id].first < token);
        let is_call_of = |id: ExprId, path| matches!(self.tree[id].kind, ExprKind::Call { callee, .. } if self.path(callee) == path);
        let protected =
            function.and_then(|(id, _)| self.parent(id)).filter(|&call| is_call_of(call, "pcall"));
        protected.and_then(|call| self.parent(call)).is_some_and(|call| is_call_of(call, "print"))
    }

    /// It is the same on both versions only for integers that a float holds, with no sign and no divisor of zero.
    fn floor_quotient(&self, operation: &Operation, may_meet_objects: bool) -> Option<Fix> {
        let [dividend, divisor] = [0, 1].map(|index| self.known(operation.operands[index]));
        let is_exact = dividend.is_integer()
            && dividend.extent().is_sure
            && dividend.extent().fits(Extent::EXACT - 1)
            && divisor.is_integer()
            && divisor.whole().is_some_and(|divisor| divisor > 0);
        (self.has_plain_global("math.floor") && (is_exact || !may_meet_objects)).then_some(())?;
        let operator = self.token(self.tree[operation.operands[0]].last + 1);
        let edit = self.edit().replace(operator, "/").rewrite(self.span(operation.whole), "math.floor(", ")");
        if is_exact { edit } else { edit.dropping_old() }.done()
    }

    /// Calls `bit` or `bit32`, where the result is too small for their 32 bits to show.
    fn call_bit_library(&self, operation: &Operation, op: ArithOp) -> Option<Fix> {
        let library = self.pair.bit_library()?;
        let &[left, right] = &operation.operands[..] else { return None };
        let has_short_count = self.known(right).whole().is_some_and(|count| (0..32).contains(&count));
        let function = match op {
            ArithOp::BAnd => "band",
            ArithOp::BOr => "bor",
            ArithOp::BXor => "bxor",
            ArithOp::Shl if has_short_count => "lshift",
            ArithOp::Shr if has_short_count && self.known(left).extent().fits(32) => "rshift",
            _ => return None,
        };
        // A mask drops the bits that differ. So does a remainder, where only the sign does.
        let (extent, whole) = (self.known(operation.whole).extent(), self.span(operation.whole));
        let is_same = extent.fits(if library == "bit" { 31 } else { 32 }) || self.is_masked(operation.whole);
        (is_same || extent.fits(32)).then_some(())?;
        let helper = format!("operators.{function}");
        let (edit, name) = match self.pair.drops_old && self.has_plain_global(library) {
            true => (self.edit().dropping_old(), format!("{library}.{function}")),
            false => (self.edit().needing(&helper), self.helper(&helper)),
        };
        let edit = self.truncating(edit, right).replace(self.operator_after(left), ",");
        edit.rewrite(whole, &(name + "("), if is_same { ")" } else { ") % 0x100000000" }).done()
    }

    /// Has the arithmetic around `id` done on floats, by making the large constant of each product one, and then has
    /// its result be an integer again. None unless `id` is such a product, or works on one.
    pub(super) fn compute_as_floats(&self, id: ExprId) -> Option<Fix> {
        (self.pair.has_stand_ins() && self.as_arithmetic(id).is_some()).then_some(())?;
        let root = self.without_parentheses(self.enclosing_arithmetic(id).last().unwrap_or(id));
        // The parts of an expression come right before it.
        let mut parts =
            (0..=id.0).rev().map(ExprId).take_while(|&part| self.tree[part].first >= self.tree[id].first);
        let is_product = |part| matches!(self.as_arithmetic(part), Some((ArithOp::Mul, operands)) if self.large_factor(operands).is_some());
        parts
            .any(|part| {
                is_product(part) && (part == id || self.enclosing_arithmetic(part).any(|step| step == id))
            })
            .then_some(())?;
        self.shared_fix(("floats", root.0), || self.compute_all_as_floats(root))
    }

    /// Has a constant number be a float, which on a version without integers changes nothing.
    pub(crate) fn as_float<'e>(&self, edit: Editor<'e, 'a>, constant: ExprId) -> Editor<'e, 'a> {
        let span = self.span(constant);
        match self.tree[constant].kind {
            ExprKind::Literal(_) if self.bytes(span).iter().all(u8::is_ascii_digit) => {
                edit.wrap(span, "", ".0")
            }
            _ => edit.wrap(span, "(", " + 0.0)"),
        }
    }

    fn compute_all_as_floats(&self, root: ExprId) -> Option<Fix> {
        let (mut edit, mut floats, mut pending) =
            (self.edit(), std::collections::BTreeSet::new(), vec![root]);
        while let Some(step) = pending.pop() {
            let Some((
                op @ (ArithOp::Add | ArithOp::Sub | ArithOp::Mul | ArithOp::Mod | ArithOp::Unm),
                operands,
            )) = self.as_arithmetic(step)
            else {
                continue;
            };
            pending.extend(
                operands[usize::from(op == ArithOp::Unm)..]
                    .iter()
                    .map(|&operand| self.without_parentheses(operand)),
            );
            let Some(factor) = self.large_factor(operands).filter(|_| op == ArithOp::Mul) else { continue };
            edit = self.as_float(edit, factor);
            for whole in [step].into_iter().chain(self.enclosing_arithmetic(step)) {
                if !floats.insert(whole) {
                    break;
                }
            }
        }

        // The two formulas for `%` agree on a huge dividend only if the divisor is a power of two.
        let is_inexact_modulo = |step: ExprId| matches!(self.as_arithmetic(step), Some((ArithOp::Mod, [_, divisor])) if self.known(divisor).whole().is_none_or(|divisor| divisor.count_ones() != 1));
        for &step in
            floats.iter().filter(|&&step| self.pair.old.number.floored_modulo && is_inexact_modulo(step))
        {
            let (_, [dividend, _]) = self.as_arithmetic(step)?;
            let call = self.helper("mod") + "(";
            edit = edit.needing("mod").replace(self.operator_after(dividend), ",").rewrite(
                self.span(step),
                &call,
                ")",
            );
        }
        edit.wrap_in_helper(self.span(root), "whole", ")").done()
    }
}
