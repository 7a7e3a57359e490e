//! Names of the libraries that only one version has, or that hold another string.

use frontends::tree::{Binding, ExprId, ExprKind};

use super::{File, Role};
use crate::Rule;
use crate::finding::{Difference, quoted};
use crate::known::Known;
use crate::pair::{NEW, NameId, OLD};
use crate::view::Claim;

impl File<'_> {
    pub(super) fn check_names(&self) {
        // Each expression that reads a removed name, with an expression that needs the value.
        let mut needs = Vec::new();
        for (id, kind) in self.expressions() {
            let (fact, place) = (self.fact(id), self.place(id));
            let is_read =
                matches!(kind, ExprKind::Variable(..) | ExprKind::Index { .. } | ExprKind::Method { .. });
            let is_module = matches!(kind, ExprKind::Call { callee, .. } if self.path(*callee) == "require");
            match fact {
                _ if !(is_read || is_module) || place.role == Role::Target => {}
                [old, Known::Missing(name, origin)]
                    if !old.is_nil() && !self.facts.defined.contains(&name) =>
                {
                    if place.reach.versions[NEW] && (place.role == Role::Value || is_module) {
                        needs.push((ExprId(origin), id, name));
                    } else if place.role == Role::Alias {
                        self.report_unused_alias(id, name);
                    }
                }
                // A number that stands in for one that is missing is rarely the same.
                _ if place.role != Role::Value && !matches!(fact, [Known::Missing(..), Known::Number(_)]) => {
                }
                [Known::Missing(name, _), new] if !new.is_nil() && !self.is_guessed_method(id) => {
                    let difference = Difference::possible(
                        Rule::AddedName,
                        format!("has no `{}`", self.pair[name].path),
                        "has it",
                    );
                    self.report(id, difference, || None);
                }
                [Known::Str(old), Known::Str(new)]
                    if old != new && !matches!(kind, ExprKind::Variable(_, Binding::Local(_))) =>
                {
                    let [old, new] = [old, new].map(|text| format!("has {}", quoted(text)));
                    self.report(id, Difference::possible(Rule::LibraryConstant, old, new), || None);
                }
                _ => {}
            }
        }
        needs.sort_unstable_by_key(|&(origin, id, _)| (origin, id));
        for group in needs.chunk_by(|a, b| a.0 == b.0) {
            let (origin, _, name) = group[0];
            let is_guess = self.is_guessed_method(origin) && !self.pair[name].path.ends_with("gfind");
            let uses: Vec<_> = group.iter().map(|&(_, id, _)| id).collect();
            let fix = (!is_guess && self.is_undisputed(name))
                .then(|| self.replace_removed(origin, name, &uses))
                .flatten();
            let is_supplied = self.setting.claim(name) == Some(Claim::Supplied);
            let is_certain = |id| !is_guess && !is_supplied && !self.place(id).reach.is_doubtful;
            group.iter().for_each(|&(_, id, _)| self.report_removed(id, name, is_certain(id), fix.clone()));
            self.report_removed(origin, name, group.iter().any(|&(_, id, _)| is_certain(id)), fix);
        }
        if self.pair.old.abi.openers_publish && !self.pair.new.abi.openers_publish {
            self.setting.published.iter().for_each(|name| self.check_module_global(name));
        }
    }

    /// The file reads the global `name`, which nothing sets but a module of that name.
    fn check_module_global(&self, name: &[u8]) {
        // LuaFileSystem sets its global on every version.
        if name == b"lfs" {
            return;
        }
        let is_read = |&(_, kind): &(ExprId, &ExprKind)| matches!(*kind, ExprKind::Variable(other, Binding::Global) if self.tree.string(other) == name);
        // Code that starts with a test of it can do without.
        let Some((first, _)) =
            self.expressions().find(is_read).filter(|&(id, _)| self.place(id).role != Role::Test)
        else {
            return;
        };
        let difference = Difference::likely(
            Rule::ModuleGlobal,
            "has a module set this global",
            "has it return its table only",
        );
        self.report(first, difference, || self.keep_required(name, first));
    }

    /// A local takes a removed name. Unless it is used for more than a test, that is harmless.
    fn report_unused_alias(&self, id: ExprId, name: NameId) {
        let removal = self.pair.drops_old.then(|| self.remove_unused_aliases(id)).flatten();
        self.report_removed(id, name, removal.is_some(), removal);
    }

    fn report_removed(&self, id: ExprId, name: NameId, is_certain: bool, fix: Option<crate::fix::Fix>) {
        let reach = self.place(id).reach;
        if reach.versions[NEW] && (reach.versions[OLD] || is_certain) {
            let difference =
                self.pair.removed_name_difference(name).certain_if(is_certain && !reach.is_doubtful);
            let span = if let ExprKind::Method { key, .. } = self.tree[id].kind {
                self.span(key)
            } else {
                self.span(id)
            };
            self.report_span(span, difference, fix);
            self.amend(|finding| finding.missing = Some(name));
        }
    }

    /// A method of an object that is only taken for a string or a file.
    pub(super) fn is_guessed_method(&self, id: ExprId) -> bool {
        let ExprKind::Method { object, .. } = self.tree[id].kind else { return false };
        self.known(object).type_name().is_none()
    }
}

impl crate::Pair {
    pub(crate) fn removed_name_difference(&self, name: NameId) -> Difference {
        Difference::certain(Rule::RemovedName, format!("has `{}`", self[name].path), "does not, so it is nil")
    }
}
