//! `setfenv` and `getfenv` become `_ENV`, or an argument of `load`.

use frontends::tree::{Block, ExprId, ExprKind, Span, StatementKind};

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
                self.statement_of(call).filter(|&(_, _, is_function)| is_function)?;
                let head = Span { start: self.span(call).start, end: self.span(table).start };
                edit.replace(head, "local _ENV = ").replace(self.token(self.tree[call].last), "").done()
            }
            ("setfenv", None, &[chunk, table]) => self.load_with_environment(edit, call, chunk, table),
            _ => None,
        }
    }

    /// The block in which `call` is a statement, its place there, and whether that block is a function's body.
    fn statement_of(&self, call: ExprId) -> Option<(&'a Block, usize, bool)> {
        let mut found = None;
        self.for_each_block(|block, is_function| {
            let index = block.statements.partition_point(|statement| statement.last < self.tree[call].last);
            if matches!(block.statements.get(index), Some(statement) if matches!(statement.kind, StatementKind::Call(own) if own == call)) {
                found = Some((block, index, is_function));
            }
        });
        found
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
        let (load, padding) = self.loading(self.origin(chunk))?;
        let table_text = self.bytes(self.span(table));
        // Its text moves, so no other fix may be within it.
        let is_plain = !(self.tree[table].first..=self.tree[table].last).any(|token| {
            self.pair
                .named(&String::from_utf8_lossy(self.spelling(token)))
                .is_some_and(|name| self.pair[name].exists != [true; 2])
        });
        is_plain.then_some(())?;
        let edit =
            edit.insert(self.token(self.tree[load].last).start, [padding.as_bytes(), table_text].concat());
        let Some(local) = self.as_local(chunk) else {
            let head = Span { start: self.span(call).start, end: self.span(chunk).start };
            return edit
                .replace(head, "")
                .replace(Span { start: self.span(chunk).end, end: self.span(call).end }, "")
                .done();
        };
        let (block, index, _) = self.statement_of(call)?;
        let declaration = self.tree[local].token.filter(|_| !self.tree[local].is_assigned)?;
        let start = block.statements[..index]
            .iter()
            .rposition(|statement| statement.first < declaration && declaration <= statement.last)?;
        let mentions_chunk = |statement: usize| {
            let tokens = block.statements[statement].first..=block.statements[statement].last;
            tokens.filter(|&token| self.spelling(token) == self.spelling(declaration)).count()
        };
        // The table must be there by then, and the chunk must not run in between.
        let is_earlier = self.as_local(table).is_some_and(|table| {
            !self.tree[table].is_assigned
                && self.tree[table].token.is_some_and(|token| token < block.statements[start].first)
        });
        let is_only_tested = |statement: usize| {
            matches!(block.statements[statement].kind, StatementKind::If { .. })
                && mentions_chunk(statement) == 1
                && self.spelling(block.statements[statement].first + 1) == b"not"
                || mentions_chunk(statement) == 0
        };
        let is_movable = if start + 1 == index {
            mentions_chunk(index) == 1
        } else {
            is_earlier && (start + 1..index).all(is_only_tested)
        };
        edit.remove_statement(self.span(call)).done().filter(|_| is_movable)
    }
}
