//! A call of `module` becomes a local table that the file returns.

use foldhash::HashMap;
use frontends::tree::{Binding, ExprId, ExprKind, Statement, StatementKind, TokenId};

use crate::check::{File, Role, inner_blocks};
use crate::fix::{Fix, lua_string};
use crate::pair::NameId;

fn returns(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Return(_))
        || inner_blocks(statement).any(|block| block.statements.iter().any(returns))
}

impl<'a> File<'a> {
    /// The one call of `module`, if it is a plain statement of the main block, with the expression for its name and
    /// whether it sees all globals.
    fn module_statement(&self) -> Option<(&'a Statement, ExprId, bool)> {
        let mut uses =
            self.expressions().filter(|&(id, _)| matches!(self.path(id), "module" | "setfenv" | "getfenv"));
        let (callee, _) =
            uses.next().filter(|&(id, _)| self.path(id) == "module" && uses.next().is_none())?;
        let (call, arguments) = self.call_of(callee)?;
        let statements = &self.tree.main.statements;
        let statement = statements
            .iter()
            .find(|statement| matches!(statement.kind, StatementKind::Call(own) if own == call))?;
        let (&name, options) = arguments.split_first().filter(|_| !statements.iter().any(returns))?;
        let is_own_name = match self.known(name).text() {
            // Under another name it may add to a module that is there already.
            Some(name) => self.setting.module_name.is_none_or(|own| own.as_bytes() == name),
            None => matches!(self.tree[self.without_parentheses(name)].kind, ExprKind::Varargs),
        };
        match options {
            [] if is_own_name => Some((statement, name, false)),
            &[option] if is_own_name && self.path(option) == "package.seeall" => {
                Some((statement, name, true))
            }
            _ => None,
        }
    }

    pub(in crate::fix) fn return_module_table(&self) -> Option<Fix> {
        self.shared_fix(("module", 0), || self.rewrite_module())
    }

    fn rewrite_module(&self) -> Option<Fix> {
        let (statement, name, sees_all) = self.module_statement()?;
        let global = |id: ExprId| match self.tree[id].kind {
            ExprKind::Variable(name, Binding::Global)
                if self.tree[id].first > statement.last && !self.is_placeholder(id) =>
            {
                Some(self.tree.string(name))
            }
            _ => None,
        };
        let globals: Vec<_> = self.expressions().filter_map(|(id, _)| Some((id, global(id)?))).collect();
        // The first token at which each field is assigned.
        let mut fields = HashMap::<&[u8], TokenId>::default();
        for (id, kind) in self.expressions().filter(|&(id, _)| self.place(id).role == Role::Target) {
            let field = match *kind {
                ExprKind::Index { table, key } if global(table) == Some(b"_M") => {
                    Some(self.known(key).text()?)
                }
                _ => global(id),
            };
            fields.extend(
                field.filter(|field| !fields.contains_key(field)).map(|field| (field, self.tree[id].first)),
            );
        }
        let has = |name: &[u8]| globals.iter().any(|&(_, other)| other == name);
        (!has(b"_PACKAGE") && !self.names().locals.contains(&b"_M"[..])).then_some(())?;
        let table = if has(b"_M") { "_M".into() } else { self.fresh_name("M") };

        let mut edit = self.edit().dropping_old();
        for &(id, name) in globals.iter().filter(|&&(_, name)| name != b"_M") {
            let is_field = match fields.get(name) {
                // Until it is assigned, a read finds the global that it is to hide.
                Some(&assigned)
                    if sees_all && self.place(id).role != Role::Target && self.is_global_too(name) =>
                {
                    self.is_after_assignment(id, assigned)?
                }
                Some(_) => true,
                None if !sees_all || name == b"_NAME" => true,
                // Any other name may be a field that is set from outside, or through `_M`.
                None => {
                    (self.is_global_too(name) || self.setting.view.is_module_global(name)).then_some(false)?
                }
            };
            if is_field {
                edit = edit.wrap(self.span(id), &format!("{table}."), "");
            }
        }
        let layout = self.layout();
        let head = self.declare_module(&table, name, has(b"_NAME"))?;
        let blank_line = if self.text.ends_with(layout.newline.as_bytes()) {
            layout.newline.into()
        } else {
            layout.newline.repeat(2)
        };
        edit.replace(
            self.tree.span(statement.first, statement.last),
            head.join(if layout.keeps_lines { "; " } else { layout.newline }),
        )
        .insert(self.text.len() as u32, format!("{blank_line}return {table}{}", layout.newline))
        .done()
    }

    /// The statements that make the local `table`, for the module called `name`.
    fn declare_module(&self, table: &str, name: ExprId, has_name_field: bool) -> Option<Vec<String>> {
        let (view, known) = (self.setting.view, self.known(name).text());
        let name_text = known.map_or("...".into(), lua_string);
        let own_name = known.or(self.setting.module_name.map(str::as_bytes)).unwrap_or_default();
        let mut head = Vec::new();
        if view.is_read(own_name.split(|&byte| byte == b'.').next()?) {
            // A nested name shares its tables with other modules, which may be loaded in any order.
            let path = format!("_G.{}", str::from_utf8(own_name).ok()?);
            path.split('.')
                .all(|part| {
                    part.starts_with(|c: char| !c.is_ascii_digit())
                        && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                })
                .then_some(())?;
            head.extend(
                path.match_indices('.').skip(1).map(|(end, _)| format!("{0} = {0} or {{}}", &path[..end])),
            );
            let shared =
                if view.modules.has_submodules(own_name) { format!("{path} or ") } else { String::new() };
            head.extend([format!("local {table} = {shared}{{}}"), format!("{path} = {table}")]);
        } else {
            head.push(format!("local {table} = {{}}"));
        }
        head.extend(has_name_field.then(|| format!("{table}._NAME = {name_text}")));
        head.extend(self.setting.is_in_cycle.then(|| format!("package.loaded[{name_text}] = {table}")));
        Some(head)
    }

    fn is_global_too(&self, name: &[u8]) -> bool {
        self.pair.member(NameId::GLOBALS, name).is_some() || self.setting.view.is_assigned(name)
    }

    /// Whether a read comes after the field's assignment at token `assigned`. None if that depends on the run.
    fn is_after_assignment(&self, read: ExprId, assigned: TokenId) -> Option<bool> {
        let around = |token: TokenId| {
            let statements = &self.tree.main.statements;
            statements.get(statements.partition_point(|statement| statement.last < token))
        };
        let (token, assignment) = (self.tree[read].first, around(assigned)?);
        let is_unconditional =
            matches!(assignment.kind, StatementKind::Function { .. } | StatementKind::Assign { .. })
                && assigned <= assignment.first + 1;
        is_unconditional.then(|| self.is_in_function(token) || token > assignment.last)
    }
}
