//! Calls of `bit32` and `bit` become operators.
//!
//! The operators have 64 bits, so a result is cut to 32 unless it fits, or only its low bits matter to the next one.

use frontends::tree::{Block, ExprId, ExprKind, Function, Span, StatementKind};

use crate::check::{File, inner_blocks};
use crate::fix::{Editor, Fix};
use crate::known::Known;
use crate::pair::NameId;

const MASK: &str = " & 0xFFFFFFFF";

/// A call that an operator can replace.
#[derive(Clone, Copy)]
struct BitCall<'a> {
    callee: ExprId,
    operator: &'static str,
    arguments: &'a [ExprId],
    /// It is of `bit`, whose results are signed and whose counts wrap at 32.
    is_signed: bool,
}

impl<'a> File<'a> {
    fn as_bit_call(&self, id: ExprId) -> Option<BitCall<'a>> {
        let ExprKind::Call { callee, ref arguments } = self.tree[id].kind else { return None };
        let (library, function) =
            self.path(callee).split_once('.').filter(|(library, _)| matches!(*library, "bit" | "bit32"))?;
        let operator = match (function, arguments.len()) {
            ("band", 2..) => "&",
            ("bor", 2..) => "|",
            ("bxor", 2..) | ("bnot", 1) => "~",
            ("lshift", 2) => "<<",
            ("rshift", 2) => ">>",
            _ => return None,
        };
        // The libraries round a fraction and read a string, where an operator raises an error.
        let is_unfit = |&id: &ExprId| {
            self.known(id).is_string() || (self.known(id).is_float() && !self.known(id).is_whole())
        };
        let gives_many =
            operator.len() == 1 && function != "bnot" && !self.has_one_value(*arguments.last()?, true);
        let is_value = !self.starts_statement(id) && self.spelling(self.tree[callee].last + 1) == b"(";
        (is_value && !gives_many && !arguments.iter().any(is_unfit)).then_some(BitCall {
            callee,
            operator,
            arguments,
            is_signed: library == "bit",
        })
    }

    /// Whether an expression is known to be one value. It `may_look` into a local function for that.
    fn has_one_value(&self, id: ExprId, may_look: bool) -> bool {
        let ExprKind::Call { callee, ref arguments } = self.tree[id].kind else { return !self.is_open(id) };
        let count = arguments.len() + usize::from(matches!(self.tree[callee].kind, ExprKind::Method { .. }));
        let returns_one = |function: &Function| self.returns_one_value(&function.body);
        !self.is_open(id)
            || self.path(callee).starts_with("bit")
            || (self.is_called(callee, "byte") && count <= 2)
            || matches!(&self.tree[self.origin(callee)].kind, ExprKind::Function(function) if may_look && returns_one(function))
    }

    fn returns_one_value(&self, block: &Block) -> bool {
        block.statements.iter().all(|statement| match &statement.kind {
            StatementKind::Return(values) => matches!(values[..], [only] if self.has_one_value(only, false)),
            _ => inner_blocks(statement).all(|inner| self.returns_one_value(inner)),
        })
    }

    fn constant_count(&self, call: BitCall) -> Option<u8> {
        self.known(call.arguments[1])
            .whole()
            .and_then(|count| u8::try_from(count).ok())
            .filter(|&count| count < 32)
    }

    /// Whether the call that `id` is an argument of needs only its low 32 bits.
    fn gives_low_bits(&self, id: ExprId) -> bool {
        self.parent(id).and_then(|whole| self.as_bit_call(whole)).is_some_and(|call| match call.operator {
            "<<" | ">>" => call.arguments[0] == id,
            _ => true,
        })
    }

    /// How many bits the operators give for `id` before any cut, if the result is known not to be negative.
    fn natural_bits(&self, id: ExprId) -> Option<u8> {
        let Some(call) = self.as_bit_call(id) else {
            let extent = self.known(id).extent();
            return extent.fits(32).then_some(extent.bits);
        };
        let mut all = call.arguments.iter().map(|&argument| self.natural_bits(argument));
        match (call.operator, call.arguments.len()) {
            ("&", _) => all.flatten().min(),
            ("<<", _) => Some(all.next()?? + self.constant_count(call)?).filter(|&bits| bits <= 32),
            (">>", _) => match self.constant_count(call) {
                Some(count) => Some(all.next()?.unwrap_or(32).saturating_sub(count)),
                None => (call.is_signed || self.known(call.arguments[1]).extent().is_natural).then_some(32),
            },
            (_, 1) => None,
            _ => all.try_fold(0, |widest, bits| Some(bits?.max(widest))),
        }
    }

    /// Rewrites every call of `library` that it can. None if there is none.
    pub(super) fn use_bit_operators(&self, library: NameId) -> Option<Fix> {
        let is_of_library = |call: &BitCall| matches!(self.known(call.callee), Known::Library(name) if self.pair[library].members.values().any(|&member| member == name));
        let calls: Vec<_> = self
            .expressions()
            .filter_map(|(id, _)| Some((id, self.as_bit_call(id).filter(is_of_library)?)))
            .collect();
        (!calls.is_empty()).then_some(())?;
        calls
            .into_iter()
            .fold(self.edit().dropping_old(), |edit, (id, call)| self.write_operator(edit, id, call))
            .done()
    }

    fn write_operator<'e>(&self, mut edit: Editor<'e, 'a>, id: ExprId, call: BitCall) -> Editor<'e, 'a> {
        let BitCall { callee, operator, arguments, is_signed } = call;
        let is_shift = operator.len() == 2;
        let head = Span { start: self.span(callee).start, end: self.span(arguments[0]).start };
        let tail = Span { start: self.span(arguments[arguments.len() - 1]).end, end: self.span(id).end };
        edit = edit.replace(head, if arguments.len() == 1 { operator } else { "" }).replace(tail, "");
        for (index, &argument) in arguments.iter().enumerate() {
            let span = self.span(argument);
            if index > 0 {
                let comma = self.token(self.tree[argument].first - 1);
                edit = edit
                    .replace(comma, format!(" {operator}{}", if comma.end == span.start { " " } else { "" }));
            }
            // A count that is not known may turn a shift to the left around.
            let shifts_right =
                operator == ">>" || (!is_signed && is_shift && !self.known(arguments[1]).extent().is_natural);
            let cut = match index {
                0 if shifts_right && self.natural_bits(argument).is_none() => MASK,
                1 if is_shift && is_signed && self.constant_count(call).is_none() => " & 31",
                _ => "",
            };
            edit = match (matches!(self.tree[argument].kind, ExprKind::Binary(..)), cut) {
                (false, "") => edit,
                (true, "") => edit.wrap(span, "(", ")"),
                (false, _) => edit.wrap(span, "(", &format!("{cut})")),
                (true, _) => edit.wrap(span, "((", &format!("){cut})")),
            };
        }
        let fits = self.natural_bits(id).is_some_and(|bits| bits < 32 || !is_signed);
        let is_operand = self.parent(id).is_some_and(|whole| match self.tree[whole].kind {
            ExprKind::Call { callee, .. } => callee == id || self.as_bit_call(whole).is_some(),
            ExprKind::Index { table, .. } => table == id,
            ExprKind::Parenthesized(_) | ExprKind::Table(_) => false,
            _ => true,
        });
        let (open, close) = if is_operand { ("(", ")") } else { ("", "") };
        let span = self.span(id);
        match () {
            () if fits || self.gives_low_bits(id) => edit.rewrite(span, open, close),
            () if is_signed => edit.needing("tobit").rewrite(span, &(self.helper("tobit") + "("), ")"),
            () if operator == "&" || arguments.len() == 1 => {
                edit.rewrite(span, open, &format!("{MASK}{close}"))
            }
            () => edit.rewrite(span, &format!("{open}("), &format!("){MASK}{close}")),
        }
    }
}
