//! A call of `module` becomes a local table that the file returns.

use foldhash::HashMap;
use frontends::tree::{Binding, ExprId, ExprKind, Statement, StatementKind, TokenId};

use crate::check::{File, Role, inner_blocks};
use crate::fix::Fix;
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
                None => !sees_all || name == b"_NAME",
            };
            if is_field {
                edit = edit.wrap(self.span(id), &format!("{table}."), "");
            }
        }
        let (layout, name_text) = (self.layout(), String::from_utf8_lossy(self.bytes(self.span(name))));
        let mut head = vec![format!(
            "local {table} = {}",
            if has(b"_NAME") { format!("{{ _NAME = {name_text} }}") } else { "{}".into() }
        )];
        if self.setting.is_in_cycle {
            head.push(format!("package.loaded[{name_text}] = {table}"));
        }
        let own_name =
            self.known(name).text().or(self.setting.module_name.map(str::as_bytes)).unwrap_or_default();
        let package = own_name.split(|&byte| byte == b'.').next()?;
        if self.setting.view.is_read(package) {
            // A nested name shares its tables with other modules.
            (package == own_name && !self.setting.view.modules.has_submodules(own_name)).then_some(())?;
            head.push(format!("_G.{} = {table}", str::from_utf8(own_name).ok()?));
        }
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
        let statement = around(token).filter(|_| is_unconditional)?;
        let is_in_function = (statement.first..token).any(|before| self.spelling(before) == b"function");
        Some(is_in_function || token > assignment.last)
    }
}
