//! `setfenv` and `getfenv` become `_ENV`, or an argument of `load`.

use frontends::tree::{Binding, ExprId, ExprKind, Span, Statement, StatementKind};

use crate::check::File;
use crate::fix::{Editor, Fix};

impl<'a> File<'a> {
    /// `callee` is the function at `path`.
    pub(super) fn use_env_variable(&self, callee: ExprId, path: &str) -> Option<Fix> {
        let (call, arguments) = self.call_of(callee)?;
        let level = arguments.first().map_or(Some(1), |&level| self.known(level).whole());
        let edit = self.edit().dropping_old();
        match (path, level, arguments) {
            ("getfenv", ..) if self.starts_statement(call) && self.parent(call).is_none() => None,
            ("getfenv", Some(1), _) => edit.replace(self.span(call), "_ENV").done(),
            ("getfenv", Some(0), _) if !self.mentions("setfenv") => {
                edit.replace(self.span(call), "_G").done()
            }
            ("setfenv", Some(1), &[_, table]) => {
                let &(body, ..) =
                    self.names().call_statements.get(&call).filter(|(.., is_function)| *is_function)?;
                // In a function it also holds for the next call, and so for the globals before it.
                let mut earlier =
                    (0..call.0).rev().map(ExprId).take_while(|&id| self.tree[id].first >= body.start);
                let is_global = |id: ExprId| {
                    id != callee && matches!(self.tree[id].kind, ExprKind::Variable(_, Binding::Global))
                };
                (std::ptr::eq(body, &self.tree.main) || !earlier.any(is_global)).then_some(())?;
                let head = Span { start: self.span(call).start, end: self.span(table).start };
                edit.replace(head, "local _ENV = ").replace(self.token(self.tree[call].last), "").done()
            }
            ("setfenv", None, &[chunk, table]) => self.load_with_environment(edit, call, chunk, table),
            _ => None,
        }
    }

    /// The call of `load` or `loadfile` that `id` is, perhaps within `assert`, and the arguments that it lacks.
    fn loading(&self, id: ExprId) -> Option<(ExprId, &'static str)> {
        let ExprKind::Call { callee, ref arguments } = self.tree[id].kind else { return None };
        let is_closed = self.spelling(self.tree[id].last) == b")"
            && arguments.last().is_some_and(|&last| !matches!(self.tree[last].kind, ExprKind::Varargs));
        match (self.path(callee), arguments.len()) {
            ("assert", 1..) => self.loading(arguments[0]),
            ("loadstring" | "load", 1) if is_closed => Some((id, ", nil, \"bt\", ")),
            ("loadstring" | "load", 2) | ("loadfile", 1) if is_closed => Some((id, ", \"bt\", ")),
            _ => None,
        }
    }

    fn load_with_environment(
        &self,
        edit: Editor<'_, 'a>,
        call: ExprId,
        chunk: ExprId,
        table: ExprId,
    ) -> Option<Fix> {
        let loaded = self.origin(chunk);
        let (load, padding) = self.loading(loaded)?;
        // The table stays where it is, with any fixes of its own, and the parentheses close after it.
        let closers = self.tree[load].last..=self.tree[loaded].last;
        let up_to_table = Span { start: self.token(self.tree[load].last).start, end: self.span(table).start };
        let join = |edit: Editor<'_, 'a>| {
            let edit = edit
                .replace(up_to_table, padding)
                .replace(self.token(self.tree[call].last), ")".repeat(closers.clone().count()));
            edit.done()
                .filter(|_| closers.clone().all(|token| self.spelling(token) == b")") && !self.is_open(table))
        };
        let Some(local) = self.as_local(chunk) else {
            return join(
                edit.replace(Span { start: self.span(call).start, end: self.span(chunk).start }, ""),
            )
            .filter(|_| loaded == chunk);
        };
        let &(block, index, _) = self.names().call_statements.get(&call)?;
        let declaration = self.tree[local].token.filter(|_| !self.tree[local].is_assigned)?;
        let start = block.statements.partition_point(|statement| statement.last < declaration);
        let first = block.statements[..index].get(start).filter(|statement| statement.first < declaration)?;
        let is_declared_since = |id: ExprId| {
            self.as_local(id).is_some_and(|local| {
                self.tree[local]
                    .token
                    .is_some_and(|token| token > first.first && token < self.tree[table].first)
            })
        };
        let mut parts =
            (0..=table.0).rev().map(ExprId).take_while(|&id| self.tree[id].first >= self.tree[table].first);
        (!parts.any(is_declared_since)).then_some(())?;
        if start + 1 == index
            && first.last == self.tree[loaded].last
            && memchr::memmem::find(self.bytes(up_to_table), b"--").is_none()
            && !self.layout().keeps_lines
        {
            return join(edit);
        }
        // The table must be there by then, and the chunk must not run in between.
        let is_only_tested = |statement: &Statement| {
            let mentions = (statement.first..=statement.last)
                .filter(|&token| self.spelling(token) == self.spelling(declaration))
                .count();
            let is_test = matches!(statement.kind, StatementKind::If { .. })
                && self.spelling(statement.first + 1) == b"not";
            mentions == 0 || (is_test && mentions == 1)
        };
        self.as_local(table).filter(|&table| !self.tree[table].is_assigned)?;
        let edit =
            edit.insert(up_to_table.start, [padding.as_bytes(), self.bytes(self.span(table))].concat());
        let fix =
            edit.remove_statement(self.with_semicolon(self.tree[call].first, self.tree[call].last)).done();
        fix.filter(|_| block.statements[start + 1..index].iter().all(is_only_tested))
    }
}
