//! Fixes that hand a loop, or the rest of a block, to a helper.

use frontends::tree::{Block, ExprId, Span, Statement, StatementKind};

use super::Fix;
use crate::check::{File, inner_blocks};

/// Whether any of the statements, or one within them but not in a function, passes `test`. That is told whether
/// a loop of theirs is around it.
fn has(statements: &[Statement], is_in_loop: bool, test: fn(&StatementKind, bool) -> bool) -> bool {
    statements.iter().any(|statement| {
        let is_loop = !matches!(statement.kind, StatementKind::Do(_) | StatementKind::If { .. });
        test(&statement.kind, is_in_loop)
            || inner_blocks(statement).any(|block| has(&block.statements, is_in_loop || is_loop, test))
    })
}

impl File<'_> {
    /// Turns the numeric loop with these values into a generic one.
    pub(crate) fn loop_over_helper(&self, values: &[ExprId]) -> Option<Fix> {
        let (first, last) = (self.tree[values[0]].first, self.tree[*values.last()?].last);
        // A call at the end would pass on all its results.
        (values.len() == 3 || !self.is_open(*values.last()?)).then_some(())?;
        let keyword = if self.token(first - 1).end == self.token(first).start { "in " } else { "in" };
        self.edit()
            .replace(self.token(first - 1), keyword)
            .wrap_in_helper(self.tree.span(first, last), "range", ")")
            .done()
    }

    /// Has what follows the `<close>` local of statement `index` run in a function, after which a helper closes it.
    pub(crate) fn close_by_helper(&self, block: &Block, index: usize, is_function: bool) -> Option<Fix> {
        let (statement, rest) = (&block.statements[index], &block.statements[index + 1..]);
        let StatementKind::Local { names, .. } = &statement.kind else { return None };
        let (&[name], last) = (&names[..], rest.last().unwrap_or(statement).last) else { return None };
        let returns = has(rest, false, |kind, _| matches!(kind, StatementKind::Return(_)));
        let jumps = has(rest, false, |kind, is_in_loop| match kind {
            StatementKind::Break => !is_in_loop,
            _ => matches!(kind, StatementKind::Goto(_) | StatementKind::Label(_)),
        });
        let may_yield = !self.pair.new.runtime.yield_crosses_calls && self.mentions("coroutine");
        let has_varargs = (statement.last..=last).any(|token| self.spelling(token) == b"...");
        if jumps
            || (returns && !is_function)
            || may_yield
            || has_varargs
            || self.spelling(last + 1) == b"until"
        {
            return None;
        }
        let name = self.tree[name].token?;
        let call = format!(
            "{}{}({}, function()",
            if returns { "return " } else { "" },
            self.helper("closing"),
            String::from_utf8_lossy(self.spelling(name))
        );
        let edit = self.edit().needing("closing").claiming(self.tree.span(statement.first, last));
        let edit = edit.replace(Span { start: self.token(name).end, end: self.token(name + 3).end }, "");
        match rest.iter().find(|next| !matches!(next.kind, StatementKind::Empty)) {
            Some(next) => edit.before_statement(next.first, call).insert(self.token(last).end, " end)"),
            None => edit.insert(self.token(statement.last).end, format!(" {call} end)")),
        }
        .done()
    }
}
