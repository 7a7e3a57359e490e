//! Strings, numerals and comments that the new version reads otherwise.

use frontends::tree::{BinaryOp, ExprId, ExprKind, Span, Tree};
use frontends::{Constant, LoadOptions};
use memchr::memmem;
use semantics::number::{self, Number};
use semantics::rules::syntax::{Escapes, NumeralExtent};

use super::File;
use crate::Rule;
use crate::finding::{Difference, quoted};
use crate::operators::is_same;
use crate::pair::{differs, number_text};
use crate::text::{closing_bracket, comments};

/// The value that `rules` give a literal, in a tree of its own.
fn read(spelling: &[u8], rules: &semantics::Rules) -> Option<(Constant, Tree)> {
    let tree = Tree::parse(&[b"return ", spelling].concat(), 0, &LoadOptions::new(rules, b"=")).ok()?;
    let [frontends::tree::Expr { kind: ExprKind::Literal(value), .. }] = tree.expressions[..] else {
        return None;
    };
    Some((value, tree))
}

fn read_string(spelling: &[u8], rules: &semantics::Rules) -> Option<Vec<u8>> {
    let (Constant::Str(id), tree) = read(spelling, rules)? else { return None };
    Some(tree.string(id).into())
}

impl File<'_> {
    /// Each comment, after the gap between tokens that it is in.
    pub fn comments(&self) -> impl Iterator<Item = (Span, Span)> {
        let ends = [0].into_iter().chain(self.tree.tokens.iter().map(|token| token.end));
        let gaps = ends.zip(&self.tree.tokens).map(|(start, next)| Span { start, end: next.start });
        gaps.filter(|gap| gap.end - gap.start > 2)
            .flat_map(|gap| comments(self.text, gap).map(move |comment| (gap, comment)))
    }

    pub(super) fn check_literals(&self) {
        let (old, new) = (&self.pair.old.syntax, &self.pair.new.syntax);
        let escapes_differ = (old.escapes == Escapes::Lenient) != (new.escapes == Escapes::Lenient)
            || old.max_code_point > new.max_code_point;
        let refuses_nesting = new.nested_brackets_are_error && !old.nested_brackets_are_error;
        for (id, kind) in self.expressions() {
            match *kind {
                ExprKind::Literal(Constant::Str(text)) => {
                    let (span, value) = (self.span(id), self.tree.string(text));
                    match self.bytes(span) {
                        [b'[', ..] if refuses_nesting => self.check_brackets(span),
                        spelling @ [b'"' | b'\'', ..] if escapes_differ && spelling.contains(&b'\\') => {
                            self.check_escapes(span, value)
                        }
                        _ => {}
                    }
                    if let Some(difference) =
                        self.pair.expected_wording_difference(value).filter(|_| !self.is_raised(id))
                    {
                        self.report(id, difference, || None);
                    }
                }
                ExprKind::Literal(Constant::Int(_) | Constant::Float(_)) => self.check_numeral(id),
                _ => {}
            }
        }
        if refuses_nesting {
            self.comments()
                .for_each(|(_, comment)| self.check_brackets(Span { start: comment.start + 2, ..comment }));
        }
    }

    /// Whether a string is part of the program's own message.
    fn is_raised(&self, id: ExprId) -> bool {
        let mut around = std::iter::successors(self.parent(id), |&whole| self.parent(whole));
        let call =
            around.find(|&whole| !matches!(self.tree[whole].kind, ExprKind::Binary(BinaryOp::Concat, ..)));
        call.is_some_and(|call| matches!(self.tree[call].kind, ExprKind::Call { callee, .. } if self.path(callee) == "error"))
    }

    fn check_brackets(&self, span: Span) {
        let Some(inside) = self.bytes(span).strip_prefix(b"[[") else { return };
        let Some(at) = memmem::find(inside, b"[[") else { return };
        let level =
            (1..).find(|&level| memmem::find(inside, &closing_bracket(level).as_bytes()[..=level]).is_none());
        let signs = "=".repeat(level.expect("the text is finite"));
        let fix = self.edit().insert(span.start + 1, &signs).insert(span.end - 1, &signs).done();
        let start = span.start + 2 + at as u32;
        let difference =
            Difference::certain(Rule::NestedBrackets, "takes it as text", "refuses `[[` inside `[[`");
        self.report_span(Span { start, end: start + 2 }, difference, fix);
    }

    fn check_escapes(&self, span: Span, value: &[u8]) {
        let (spelling, new) = (self.bytes(span), &self.pair.new);
        let is_plain = |letter: &u8| b"abfnrtv\\\"'\n\r0123456789".contains(letter);
        if spelling.windows(2).all(|pair| pair[0] != b'\\' || is_plain(&pair[1])) {
            return;
        }
        let on_new = read_string(spelling, new);
        if on_new.as_deref() == Some(value) {
            return;
        }
        let (mut respelled, mut rest, mut first) = (Vec::new(), spelling, None);
        while let Some(at) = memchr::memchr(b'\\', rest) {
            let escape = &rest[at..at + self.escape_length(&rest[at..])];
            respelled.extend(&rest[..at]);
            if is_plain(&escape[1]) {
                respelled.extend(escape);
            } else {
                first.get_or_insert(spelling.len() - rest.len() + at);
                let bytes = read_string(&[b"'", escape, b"'"].concat(), &self.pair.old).unwrap_or_default();
                let is_letter = self.pair.old.syntax.escapes == Escapes::Lenient;
                bytes.iter().for_each(|byte| {
                    if is_letter {
                        respelled.push(*byte)
                    } else {
                        respelled.extend(format!("\\{byte:03}").bytes())
                    }
                });
            }
            rest = &rest[at + escape.len()..];
        }
        respelled.extend(rest);
        let is_right = read_string(&respelled, new).as_deref() == Some(value);
        let outcome = on_new.map_or("refuses the escape".into(), |other| format!("reads {}", quoted(&other)));
        let difference = Difference::certain(Rule::StringEscape, format!("reads {}", quoted(value)), outcome);
        let start = span.start + first.unwrap_or(0) as u32;
        let fix = self.edit().replace(span, respelled).done().filter(|_| is_right);
        self.report_span(Span { start, end: start + 2 }, difference, fix);
    }

    /// Of the escape that starts `text`, on the old version. A decimal one counts only its first digit.
    fn escape_length(&self, text: &[u8]) -> usize {
        match text[1] {
            _ if self.pair.old.syntax.escapes == Escapes::Lenient => 2,
            b'x' => 4,
            b'z' => 2 + text[2..].iter().take_while(|&&byte| number::is_space(byte)).count(),
            b'u' => memchr::memchr(b'}', text).map_or(2, |end| end + 1),
            _ => 2,
        }
    }

    fn check_numeral(&self, id: ExprId) {
        let (span, pair) = (self.span(id), self.pair);
        let spelling = self.bytes(span);
        let touches_word = self.text.get(span.end as usize).is_some_and(u8::is_ascii_alphabetic);
        if touches_word && pair.new.syntax.numeral_extent != NumeralExtent::Digits {
            let difference = Difference::certain(
                Rule::Numeral,
                "ends the numeral before the word",
                "refuses it as malformed",
            );
            self.report_span(span, difference, self.edit().insert(span.end, " ").done());
        }
        let is_hexadecimal = matches!(spelling, [b'0', b'x' | b'X', ..]);
        let is_hexadecimal_float = is_hexadecimal && spelling.iter().any(|byte| b".pP".contains(byte));
        if !(is_hexadecimal_float && differs!(pair, syntax.numeral_extent))
            && (spelling.len() < 16 || !differs!(pair, number.integers))
        {
            return;
        }
        let Some(old) = number::parse(spelling, &pair.old.number, b'.') else { return };
        let new = read(spelling, &pair.new).and_then(|(value, _)| value.number());
        if new.is_some_and(|new| is_same(old, new)) {
            return;
        }
        let reads = |number: Number, rules| match number {
            Number::Float(float) if float.abs() < 1e22 && float.fract() == 0.0 => format!("reads {float:.0}"),
            _ => format!("reads {}", number_text(number, rules)),
        };
        let outcome = new.map_or("refuses it as malformed".into(), |new| reads(new, &pair.new));
        let respelled = match old {
            Number::Float(float) if float.is_finite() => Some(format!("{float:?}")),
            Number::Int(integer) if is_same(old, Number::Float(integer as f64)) => {
                Some(format!("({integer})"))
            }
            _ => None,
        };
        let fix = respelled.and_then(|text| self.edit().replace(span, text).done());
        let difference = Difference::certain(Rule::Numeral, reads(old, &pair.old), outcome);
        match new {
            Some(_) => _ = self.report(id, difference, || fix),
            None => self.report_span(span, difference, fix),
        }
    }
}
