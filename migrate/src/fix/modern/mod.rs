//! Fixes for the new version alone, in its own idioms. Where one does not apply, that for both versions does.

mod bits;
mod environments;
mod module;

use frontends::tree::{ExprId, ExprKind, Span, StatementKind, TokenId};

use super::Fix;
use crate::check::File;
use crate::known::Known;
use crate::pair::{NEW, NameId};

impl File<'_> {
    /// `origin` reads a removed name, and `uses` need its value.
    pub(super) fn modernise(&self, origin: ExprId, name: NameId, uses: &[ExprId]) -> Option<Fix> {
        let (syntax, path) = (&self.pair.new.syntax, &*self.pair[name].path);
        let rewritten = match path {
            "module" | "package.seeall" => self.return_module_table(),
            "setfenv" | "getfenv" if syntax.env_variable => self.use_env_variable(origin, path),
            "bit" | "bit32" if syntax.integer_operators => {
                self.shared_fix(("operators", name.number()), || self.use_bit_operators(name))
            }
            "math.log10" if self.call_of(origin).is_some() => self.use_log_base(origin),
            _ => None,
        };
        rewritten.or_else(|| uses.iter().find_map(|&id| self.remove_unused_aliases(id)))
    }

    /// The bytes of a statement, with any `;` after it that the next one does not need.
    fn with_semicolon(&self, first: TokenId, last: TokenId) -> Span {
        self.tree
            .span(first, last + u32::from(self.spelling(last + 1) == b";" && self.spelling(last + 2) != b"("))
    }

    fn use_log_base(&self, callee: ExprId) -> Option<Fix> {
        let (ExprKind::Index { key, .. }, Some((call, &[number]))) =
            (&self.tree[callee].kind, self.call_of(callee))
        else {
            return None;
        };
        (matches!(self.tree[*key].kind, ExprKind::Key(_)) && self.spelling(self.tree[call].last) == b")")
            .then_some(())?;
        self.edit()
            .replace(self.span(*key), "log")
            .insert(self.span(number).end, ", 10")
            .dropping_old()
            .done()
    }

    /// Whether the expression only reads a name that the new version lacks, or a field of one.
    fn reads_removed(&self, id: ExprId) -> bool {
        matches!(self.fact(id)[NEW], Known::Missing(..))
            || matches!(self.tree[id].kind, ExprKind::Index { table, .. } if self.reads_removed(table))
    }

    /// Removes the locals that take such a value and are never used, if `id` is part of one's value.
    pub(crate) fn remove_unused_aliases(&self, id: ExprId) -> Option<Fix> {
        let value = self
            .parent(id)
            .filter(|&whole| matches!(self.tree[whole].kind, ExprKind::Index { .. }))
            .unwrap_or(id);
        self.names()
            .holders
            .get(&value)
            .filter(|&&local| !self.tree[local].is_mentioned && !self.tree[local].is_assigned)?;
        self.reads_removed(value)
            .then(|| self.shared_fix(("aliases", 0), || self.remove_all_unused_aliases()))
            .flatten()
    }

    fn remove_all_unused_aliases(&self) -> Option<Fix> {
        let mut statements = Vec::new();
        self.for_each_block(|block, _| statements.extend(&block.statements));
        let (mut edit, mut removes_any) = (self.edit().dropping_old(), false);
        for statement in statements {
            let StatementKind::Local { names, values } = &statement.kind else { continue };
            let is_unused = |index: usize| {
                let local = self.tree[names[index]];
                !local.is_mentioned
                    && !local.is_assigned
                    && local.attribute.is_none()
                    && self.reads_removed(values[index])
            };
            if names.len() != values.len() || !(0..names.len()).any(is_unused) {
                continue;
            }
            removes_any = true;
            let Some(first_kept) = (0..names.len()).find(|&index| !is_unused(index)) else {
                edit = edit.remove_statement(self.with_semicolon(statement.first, statement.last));
                continue;
            };
            for index in (0..names.len()).filter(|&index| is_unused(index)) {
                let name = self.tree[names[index]].token?;
                for (first, last) in
                    [(name, name), (self.tree[values[index]].first, self.tree[values[index]].last)]
                {
                    // Each takes one comma with it.
                    let span = match index < first_kept {
                        true => Span { start: self.token(first).start, end: self.token(last + 2).start },
                        false => Span { start: self.token(first - 1).start, end: self.token(last).end },
                    };
                    edit = edit.replace(span, "");
                }
            }
        }
        edit.done().filter(|_| removes_any)
    }
}
