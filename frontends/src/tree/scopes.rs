//! Which declaration each name refers to, while the tree is being built.

use super::{Binding, Local, LocalId, TokenId};
use crate::StringId;

#[derive(Default)]
pub(super) struct Scopes {
    pub locals: Vec<Local>,
    /// For each string, what it means where the parser is, if it has been declared.
    meanings: Vec<Option<LocalId>>,
    /// The names in scope, innermost last, each with the meaning that it hides.
    hidden: Vec<(StringId, Option<LocalId>)>,
}

impl Scopes {
    /// A local that is not yet in scope.
    pub fn declare(&mut self, name: StringId, token: Option<TokenId>) -> LocalId {
        let (is_mentioned, is_assigned, is_assigned_as_upvalue) = (false, false, false);
        self.locals.push(Local {
            name,
            token,
            attribute: None,
            is_mentioned,
            is_assigned,
            is_assigned_as_upvalue,
        });
        LocalId(self.locals.len() as u32 - 1)
    }

    pub fn local(&mut self, id: LocalId) -> &mut Local {
        &mut self.locals[id.0 as usize]
    }

    pub fn enter(&mut self, id: LocalId) {
        self.bind(self.locals[id.0 as usize].name, Some(id));
    }

    /// With no local, `name` is declared a global.
    pub fn bind(&mut self, name: StringId, local: Option<LocalId>) {
        let index = name.0 as usize;
        if self.meanings.len() <= index {
            self.meanings.resize(index + 1, None);
        }
        self.hidden.push((name, std::mem::replace(&mut self.meanings[index], local)));
    }

    /// How many names are in scope.
    pub fn depth(&self) -> usize {
        self.hidden.len()
    }

    pub fn leave(&mut self, depth: usize) {
        for (name, meaning) in self.hidden.drain(depth..).rev() {
            self.meanings[name.0 as usize] = meaning;
        }
    }

    /// `environment` is the name `_ENV`, where that is special.
    pub fn resolve(&self, name: StringId, environment: Option<StringId>) -> Binding {
        let find = |name: StringId| self.meanings.get(name.0 as usize).copied().flatten();
        let in_environment = || environment.and_then(find).map(Binding::Environment);
        find(name).map(Binding::Local).or_else(in_environment).unwrap_or(Binding::Global)
    }
}
