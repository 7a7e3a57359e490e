//! What to write in place of a name that the new version lacks.

use foldhash::HashMap;
use frontends::tree::{Binding, ExprId, ExprKind, Span, StatementKind};

use super::{Editor, Fix};
use crate::check::{File, Role};
use crate::known::Known;
use crate::pair::{NEW, NameId};

/// Each has another name on every version.
const RENAMED: &[(&str, &str)] = &[("math.mod", "fmod"), ("string.gfind", "gmatch")];

/// Each has another name on the versions that lack it: an expression for either, and a declaration of that.
const MOVED: &[(&str, &str, Option<&str>)] = &[
    ("unpack", "table.unpack or unpack", Some("local unpack = table.unpack or unpack")),
    ("table.unpack", "table.unpack or unpack", None),
    ("loadstring", "loadstring or load", Some("local loadstring = loadstring or load")),
    ("math.atan2", "math.atan2 or math.atan", None),
    ("package.loaders", "package.searchers or package.loaders", None),
    ("package.searchers", "package.searchers or package.loaders", None),
];

/// The helper that stands for the name at `path`.
fn helper_for(path: &str) -> &str {
    match path.split_once('.') {
        _ if path == "package.loaders" => "searchers",
        Some(("bit32" | "utf8", _)) | None => path,
        // These share their names with helpers that do something else.
        Some(("string", "pack" | "unpack")) | Some(("math", "mod")) => "",
        Some((_, key)) => key,
    }
}

impl<'a> File<'a> {
    /// `origin` reads the name. `uses` leads from an expression to the call or the index that it starts.
    pub(crate) fn replace_removed(
        &self,
        origin: ExprId,
        name: NameId,
        uses: &HashMap<ExprId, ExprId>,
    ) -> Option<Fix> {
        let (path, kind) = (&*self.pair[name].path, &self.tree[origin].kind);
        let call = uses.get(&origin).and_then(|&user| match &self.tree[user].kind {
            ExprKind::Call { arguments, .. } => Some((user, &arguments[..])),
            _ => None,
        });
        if let (Some(&(_, renamed)), &ExprKind::Index { key, .. } | &ExprKind::Method { key, .. }) =
            (RENAMED.iter().find(|(old, _)| *old == path), kind)
            && matches!(self.tree[key].kind, ExprKind::Key(_))
        {
            return self.edit().replace(self.span(key), renamed).done();
        }
        if let Some(&(_, choice, declaration)) = MOVED.iter().find(|(old, ..)| *old == path) {
            let is_global = matches!(kind, ExprKind::Variable(_, Binding::Global))
                && self.place(origin).role != Role::Alias;
            if let Some(declaration) = declaration.filter(|_| is_global) {
                return self.edit().with_preamble(declaration).done();
            }
            let is_plain = choice
                .split(" or ")
                .all(|path| self.is_visible_at(path.split('.').next().unwrap_or(path), origin));
            if let Some(edit) = self.edit().alternative(origin, choice).filter(|_| is_plain) {
                return edit.done();
            }
        }
        if let Some(fix) = call.and_then(|(call, arguments)| self.inline_call(path, origin, call, arguments))
        {
            return Some(fix);
        }
        let (helper, first) = (
            helper_for(path),
            call.and_then(|(_, arguments)| arguments.first()).map(|&first| self.known(first)),
        );
        let mut edit = self.edit().replace(self.span(origin), self.helper(helper));
        match helper {
            // The globals of a thread have no equivalent, and a table is no userdata.
            "setfenv" if first.is_some_and(|level| level.whole() == Some(0)) => return None,
            "newproxy" if memchr::memmem::find(self.text, b"\"userdata\"").is_some() => return None,
            "bit32" | "utf8" => {
                return self
                    .members_used(name, uses)
                    .iter()
                    .fold(edit, |edit, path| edit.needing(path))
                    .done();
            }
            // A tail call would lose the level that they count from.
            "getfenv" | "setfenv"
                if let Some((call, _)) = call
                    && self.tree[call].first > 0
                    && self.spelling(self.tree[call].first - 1) == b"return" =>
            {
                edit = edit.rewrite(self.span(call), "(", ")");
            }
            _ => {}
        }
        edit.needing(helper).done()
    }

    /// Whether the global `name` can be written at `place`, as it can if `place` starts with it.
    fn is_visible_at(&self, name: &str, place: ExprId) -> bool {
        self.has_plain_global(name) || self.spelling(self.tree[place].first) == name.as_bytes()
    }

    /// The members of a library that the file uses: all, if it passes the library on.
    fn members_used(&self, library: NameId, uses: &HashMap<ExprId, ExprId>) -> Vec<&str> {
        let mut members = Vec::new();
        for (id, _) in self.expressions().filter(|&(id, _)| {
            self.known(id) == Known::Library(library) && self.place(id).role == Role::Value
        }) {
            match uses
                .get(&id)
                .map(|&user| self.tree[user].last)
                .and_then(|key| self.pair.member(library, self.spelling(key)))
            {
                Some(member) => members.push(member),
                None => members.extend(self.pair[library].members.values()),
            }
        }
        let mut paths: Vec<_> = members.into_iter().map(|member| &*self.pair[member].path).collect();
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// A call that is better written without a function.
    fn inline_call(&self, path: &str, callee: ExprId, call: ExprId, arguments: &[ExprId]) -> Option<Fix> {
        let (opener, closer) = (self.tree[callee].last + 1, self.tree[call].last);
        (self.spelling(opener) == b"(").then_some(())?;
        let head = Span { start: self.span(callee).start, end: self.token(opener).end };
        let is_operand = !self.starts_statement(call)
            && !matches!(self.spelling(closer + 1), b"^" | b"." | b":" | b"[" | b"(");
        match (path, arguments) {
            ("table.getn", &[list]) if is_operand => {
                self.grouped(self.edit().replace(head, "#"), list).replace(self.token(closer), "").done()
            }
            ("math.pow", &[base, exponent]) if is_operand => {
                let edit = self.edit().replace(head, "").replace(self.token(self.tree[base].last + 1), " ^");
                self.grouped(self.grouped(edit, base), exponent).replace(self.token(closer), "").done()
            }
            ("math.log10", &[number])
                if self.pair.old.data.log_base
                    && self.pair.new.data.log_base
                    && self.spelling(opener - 1) == b"log10"
                    && self.tree[callee].first < opener - 1 =>
            {
                self.edit()
                    .replace(self.token(opener - 1), "log")
                    .insert(self.span(number).end, ", 10")
                    .done()
            }
            ("setfenv", &[_, environment]) if self.sets_only_own_environment() => {
                let before = Span { start: head.start, end: self.span(environment).start };
                self.edit()
                    .replace(before, "local _ENV = ")
                    .replace(self.token(closer), "; if setfenv then setfenv(1, _ENV) end")
                    .done()
            }
            _ => None,
        }
    }

    /// Puts an operand in parentheses, unless it is and stays a single term.
    fn grouped<'e>(&self, edit: Editor<'e, 'a>, operand: ExprId) -> Editor<'e, 'a> {
        let is_compound = match self.tree[operand].kind {
            ExprKind::Call { callee, .. } => self.fact(callee)[NEW].is_nil(),
            ref kind => matches!(kind, ExprKind::Binary(..) | ExprKind::Unary(..)),
        };
        if is_compound { edit.wrap(self.span(operand), "(", ")") } else { edit }
    }

    /// Whether each use of environments is a statement `setfenv(1, ...)` of the main block, which a local can replace.
    fn sets_only_own_environment(&self) -> bool {
        let is_simple = |kind: &StatementKind| {
            let &StatementKind::Call(call) = kind else { return false };
            let ExprKind::Call { callee, arguments } = &self.tree[call].kind else { return false };
            self.bytes(self.span(*callee)) == b"setfenv"
                && arguments.len() == 2
                && self.known(arguments[0]).whole() == Some(1)
        };
        let uses =
            self.expressions().filter(|&(id, _)| matches!(self.path(id), "setfenv" | "getfenv" | "module"));
        uses.count()
            == self.tree.main.statements.iter().filter(|statement| is_simple(&statement.kind)).count()
    }

    /// The trace saw `id` read the removed name at `path` from its library.
    pub(crate) fn fall_back_on_helper(&self, id: ExprId, path: &str) -> Option<Fix> {
        let ExprKind::Index { table, key } = self.tree[id].kind else { return None };
        let (helper, dot) = (helper_for(path), self.tree[table].last + 1);
        let edit = self.edit().needing("field").needing(helper).replace(self.token(dot), ", ");
        let (edit, closing) = match self.tree[key].kind {
            ExprKind::Key(_) => (edit.wrap(self.span(key), "\"", "\""), ")"),
            _ => (edit.replace(self.token(self.tree[id].last), ")"), ""),
        };
        edit.rewrite(self.span(id), &(self.helper("field") + "("), closing)
            .done()
            .filter(|_| path.ends_with(helper))
    }
}
