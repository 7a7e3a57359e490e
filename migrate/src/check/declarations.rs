//! Names that become reserved, attributes, and the tables of extra arguments.

use frontends::tree::{
    Attribute, Binding, ExprId, ExprKind, Function, LocalId, Span, StatementKind, TokenId,
};

use super::{File, Role};
use crate::Rule;
use crate::finding::Difference;
use crate::fix::Fix;

impl File<'_> {
    pub(super) fn check_declarations(&self) {
        let reserved = |rules: &semantics::Rules| {
            [
                ("goto", rules.syntax.goto && !rules.syntax.goto_is_contextual),
                ("global", rules.syntax.global_declarations && rules.syntax.global_is_reserved),
            ]
        };
        for ((word, was_reserved), (_, is_reserved)) in
            reserved(&self.pair.old).into_iter().zip(reserved(&self.pair.new))
        {
            if is_reserved && !was_reserved && memchr::memmem::find(self.text, word.as_bytes()).is_some() {
                self.check_reserved(word);
            }
        }
        for (id, kind) in self.expressions() {
            if let ExprKind::Function(function) = kind
                && let Some(dots) = function.dots
            {
                self.check_varargs(id, function, dots);
            }
        }
    }

    /// The locals of this name that have one in the text.
    pub(super) fn locals_called(&self, name: &str) -> impl Iterator<Item = (LocalId, TokenId)> {
        let locals = self
            .tree
            .locals
            .iter()
            .zip(0..)
            .filter(move |(local, _)| self.tree.string(local.name) == name.as_bytes());
        locals.filter_map(|(local, index)| Some((LocalId(index), local.token?)))
    }

    /// Gives every local called `name` another name.
    pub(super) fn rename_locals(&self, name: &str) -> Option<Fix> {
        let new_name = self.fresh_name(&format!("{name}_"));
        let uses = self.expressions().filter_map(|(id, kind)| match *kind {
            ExprKind::Variable(other, Binding::Local(_)) if self.tree.string(other) == name.as_bytes() => {
                Some(self.tree[id].first)
            }
            _ => None,
        });
        let tokens = self.locals_called(name).map(|(_, token)| token).chain(uses);
        tokens.fold(self.edit(), |edit, token| edit.replace(self.token(token), &new_name)).done()
    }

    fn check_reserved(&self, word: &str) {
        let report = |token, fix| {
            let difference = Difference::certain(
                Rule::ReservedWord,
                format!("takes `{word}` as a name"),
                "refuses it: the word is reserved",
            );
            self.report_span(self.token(token), difference, fix);
        };
        let renaming = self.rename_locals(word);
        self.locals_called(word).for_each(|(_, token)| report(token, renaming.clone()));

        let mut definitions = Vec::new();
        self.for_each_block(|block, _| {
            definitions.extend(block.statements.iter().filter_map(|statement| match statement.kind {
                StatementKind::Function { target, function } => {
                    Some((statement.first, self.tree[target].last, function))
                }
                _ => None,
            }));
        });
        definitions.sort_unstable();
        let bracketed = format!("[\"{word}\"]");
        for (id, kind) in self.expressions() {
            let token = self.tree[id].last;
            let is_name = matches!(
                kind,
                ExprKind::Key(_)
                    | ExprKind::Variable(_, Binding::Global | Binding::Environment(_))
                    | ExprKind::Method { .. }
            );
            let before = if token > 0 { self.spelling(token - 1) } else { b"" };
            let definition = definitions[..definitions.partition_point(|&(first, ..)| first < token)]
                .last()
                .filter(|&&(_, last, _)| token <= last);
            let is_in_call = matches!(kind, ExprKind::Key(_)) && before == b":" && definition.is_none();
            if !is_name || is_in_call || self.spelling(token) != word.as_bytes() {
                continue;
            }
            let mut edit = match *kind {
                ExprKind::Method { object, .. } => {
                    report(token, self.call_by_index(object, token, &bracketed));
                    continue;
                }
                ExprKind::Key(_) if matches!(before, b"." | b":") => {
                    self.edit().replace(self.token(token - 1), "").replace(self.token(token), &bracketed)
                }
                ExprKind::Key(_) => self.edit().replace(self.token(token), &bracketed),
                _ if self.has_plain_global("_G") => {
                    self.edit().replace(self.token(token), format!("_G{bracketed}"))
                }
                _ => {
                    report(token, None);
                    continue;
                }
            };
            // The name in a `function` statement can have no brackets, so it becomes an assignment.
            if let Some(&(first, last, _)) = definition {
                let keyword = Span { end: self.token(first + 1).start, ..self.token(first) };
                edit = edit.replace(keyword, "").insert(self.token(last + 1).start, " = function");
                if self.spelling(last - 1) == b":" {
                    let comma = if self.spelling(last + 2) == b")" { "" } else { ", " };
                    edit = edit.insert(self.token(last + 1).end, format!("self{comma}"));
                    edit = if last == token { edit } else { edit.replace(self.token(last - 1), ".") };
                }
            }
            report(token, edit.done());
        }
    }

    /// `object:name(...)` without the name as a word.
    fn call_by_index(&self, object: ExprId, name: TokenId, bracketed: &str) -> Option<Fix> {
        let (edit, colon) = (self.edit().replace(self.token(name), ""), self.token(name - 1));
        if matches!(self.tree[object].kind, ExprKind::Variable(..)) && self.spelling(name + 1) == b"(" {
            let comma: &[u8] = if self.spelling(name + 2) == b")" { b"" } else { b", " };
            let first_argument = [self.bytes(self.span(object)), comma].concat();
            return edit.replace(colon, bracketed).insert(self.token(name + 1).end, first_argument).done();
        }
        let key = bracketed.trim_matches(['[', ']']);
        edit.replace(colon, "").wrap_in_helper(self.span(object), "method", &format!(", {key})")).done()
    }

    /// The attributes in the `local` statement from token `first` to its last name. `close` fixes a `<close>`.
    pub(super) fn check_attributes(
        &self,
        first: TokenId,
        names: &[LocalId],
        close: impl Fn() -> Option<Fix>,
    ) {
        let (new, is_leading) = (&self.pair.new.syntax, self.spelling(first + 1) == b"<");
        let attribute_after =
            |token: TokenId| Span { start: self.token(token).end, end: self.token(token + 3).end };
        if is_leading && !new.leading_attribute {
            let mut edit = self.edit().replace(attribute_after(first), "");
            for token in names
                .iter()
                .filter_map(|&name| self.tree[name].token)
                .filter(|&token| self.spelling(token + 1) != b"<")
            {
                edit = edit.insert(self.token(token).end, self.bytes(attribute_after(first)));
            }
            let difference = Difference::certain(
                Rule::Attribute,
                "applies it to each name",
                "refuses an attribute before the names",
            );
            self.report_span(self.tree.span(first + 1, first + 3), difference, edit.done());
        }
        for local in names.iter().map(|&name| self.tree[name]).filter(|_| !new.attributes) {
            let Some(token) =
                local.token.filter(|&token| local.attribute.is_some() && self.spelling(token + 1) == b"<")
            else {
                continue;
            };
            let (old, fix) = match local.attribute {
                Some(Attribute::Close) => ("closes the value when the block ends", close()),
                _ => ("makes the local read-only", self.edit().replace(attribute_after(token), "").done()),
            };
            self.report_span(
                self.tree.span(token + 1, token + 3),
                Difference::certain(Rule::Attribute, old, "refuses attributes"),
                fix,
            );
        }
    }

    fn check_varargs(&self, id: ExprId, function: &Function, dots: TokenId) {
        let (old, new) = (&self.pair.old.syntax, &self.pair.new.syntax);
        // The expressions of a function's body come right before it.
        let inside = || {
            let before = (0..id.0).rev().map(|index| (ExprId(index), &self.tree[ExprId(index)].kind));
            before.take_while(move |&(inner, _)| self.tree[inner].first > dots)
        };
        let declaration = |name: &str, edit: crate::fix::Editor| match self.has_plain_global("select") {
            true => edit
                .start_block(&function.body, format!("local {name} = {{ n = select(\"#\", ...), ... }}"))
                .done(),
            false => edit
                .needing("pack")
                .start_block(&function.body, format!("local {name} = {}(...)", self.helper("pack")))
                .done(),
        };
        match function.vararg_table.map(|table| (table, self.tree[table])) {
            Some((_, local)) if local.token.is_some() && !new.named_varargs => {
                let (name, edit) = (
                    self.token(dots + 1),
                    self.edit()
                        .replace(Span { start: self.token(dots).end, end: self.token(dots + 1).end }, ""),
                );
                // Where both are used, `...` shows what is stored in the table.
                let fix = declaration(&String::from_utf8_lossy(self.bytes(name)), edit)
                    .filter(|_| !function.reads_varargs || !self.stores_in(inside(), name));
                self.report_span(
                    name,
                    Difference::certain(
                        Rule::VarargTable,
                        "names the table of the extra arguments",
                        "refuses a name after `...`",
                    ),
                    fix,
                );
            }
            Some((table, local)) if local.token.is_none() && local.is_mentioned && !new.arg_local => {
                let (old, fix) = match function.reads_varargs {
                    true => (
                        "has a local `arg` here, which is nil",
                        self.edit().start_block(&function.body, "local arg".into()).done(),
                    ),
                    false => ("has the function's extra arguments in `arg`", declaration("arg", self.edit())),
                };
                let difference = Difference::certain(
                    Rule::VarargTable,
                    old,
                    "has no such local, and finds the script's arguments",
                );
                for (mention, _) in inside().filter(|&(inner, _)| self.is_local(inner, table)) {
                    self.report(mention, difference.clone(), || fix.clone());
                }
            }
            _ => {}
        }
        if new.arg_local && !old.arg_local {
            for (mention, kind) in inside() {
                let &ExprKind::Variable(name, binding) = kind else { continue };
                let is_outer = match binding {
                    Binding::Local(local) => self.tree[local].token.is_some_and(|token| token < dots),
                    _ => true,
                };
                if is_outer && self.tree.string(name) == b"arg" {
                    self.report(
                        mention,
                        Difference::certain(
                            Rule::VarargTable,
                            "finds the `arg` outside the function",
                            "hides it with a local of the function's own",
                        ),
                        || match binding {
                            Binding::Local(_) => self.rename_locals("arg"),
                            _ => self
                                .edit()
                                .replace(self.span(mention), "_G.arg")
                                .done()
                                .filter(|_| self.has_plain_global("_G")),
                        },
                    );
                }
            }
        }
    }

    /// Whether any of the expressions is a field of the variable `name` that is assigned.
    fn stores_in<'k>(
        &self,
        mut expressions: impl Iterator<Item = (ExprId, &'k ExprKind)>,
        name: Span,
    ) -> bool {
        expressions.any(|(id, _)| {
            self.place(id).role == Role::Target && self.spelling(self.tree[id].first) == self.bytes(name)
        })
    }
}
