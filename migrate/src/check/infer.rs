//! One walk over a tree, which notes what is known of each expression, how it is used, and which versions reach it.
//!
//! Everything is worked out for both versions at once. So a guard needs no pattern of its own: `unpack` is nil on
//! one of them, `_VERSION` is a constant on each, and a branch that a version cannot take is not reached there.

use bumpalo::Bump;
use frontends::tree::{Binding, Block, ExprId, ExprKind, LocalId, LoopKind, StatementKind, TokenId, Tree};

use crate::known::Known;
use crate::library::{Results, Twins};
use crate::pair::{NEW, NameId, OLD, Pair};

/// What is known of a value on each version.
pub(crate) type Fact<'a> = [Known<'a>; 2];

pub(super) const UNKNOWN: Fact = [Known::Unknown; 2];

/// Deeper expressions are refused, so that a thread of [`super::STACK_SIZE`] is enough.
pub(super) const MAX_DEPTH: u32 = 20_000;

/// What becomes of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Value,
    /// Only its truth, its type or its identity is looked at.
    Test,
    /// A new local takes it.
    Alias,
    /// It is not read, but assigned.
    Target,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub versions: [bool; 2],
    /// It is under a test that seems to be about the version, but whose outcome is not known.
    pub is_doubtful: bool,
}

impl Reach {
    /// Where `condition` has this truth.
    pub(super) fn when(self, condition: Fact, truth: bool) -> Self {
        Self {
            versions: [OLD, NEW].map(|side| self.versions[side] && condition[side].truth() != Some(!truth)),
            is_doubtful: self.is_doubtful || condition.contains(&Known::VersionHint),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub role: Role,
    pub results: Results,
    pub reach: Reach,
}

#[derive(Default)]
pub(crate) struct Facts<'a> {
    pub values: Vec<Fact<'a>>,
    pub places: Vec<Place>,
    /// The names of the libraries that the file gives a value on the new version.
    pub defined: Vec<NameId>,
    /// Where the tests of the version are.
    pub guards: Vec<TokenId>,
    pub is_too_deep: bool,
}

pub(super) struct Inference<'a, 'b> {
    pub pair: &'a Pair,
    pub tree: &'a Tree,
    pub arena: &'a Bump,
    pub twins: &'b mut Twins,
    pub facts: Facts<'a>,
    pub reach: Reach,
    /// Each with the stretch of code in which it was set.
    locals: Vec<(Fact<'a>, u32)>,
    /// Counts the places where paths join. What is known of an assigned local lasts until the next.
    stretch: u32,
    depth: u32,
}

const ONE: Results = Results::Count(1);

pub(super) fn infer<'a>(pair: &'a Pair, tree: &'a Tree, arena: &'a Bump, twins: &mut Twins) -> Facts<'a> {
    let (count, reach) = (tree.expressions.len(), Reach { versions: [true; 2], is_doubtful: false });
    let places = vec![Place { role: Role::Value, results: ONE, reach }; count];
    let facts = Facts { values: vec![UNKNOWN; count], places, ..Facts::default() };
    let locals = vec![(UNKNOWN, 0); tree.locals.len()];
    let mut inference = Inference { pair, tree, arena, twins, facts, reach, locals, stretch: 0, depth: 0 };
    inference.block(&tree.main, reach);
    inference.facts
}

impl<'a> Inference<'a, '_> {
    pub fn value(&mut self, id: ExprId, role: Role) -> Fact<'a> {
        self.expression(id, role, ONE)
    }

    pub fn expression(&mut self, id: ExprId, role: Role, results: Results) -> Fact<'a> {
        self.facts.is_too_deep |= self.depth == MAX_DEPTH;
        if self.facts.is_too_deep {
            return UNKNOWN;
        }
        self.depth += 1;
        self.facts.places[id.0 as usize] = Place { role, results, reach: self.reach };
        let fact = self.evaluate(id, role);
        self.facts.values[id.0 as usize] = fact;
        self.depth -= 1;
        fact
    }

    /// The last of `values` is asked for `results`.
    pub fn list(&mut self, values: &[ExprId], role: Role, results: Results) {
        for (index, &value) in values.iter().enumerate() {
            self.expression(value, role, if index + 1 == values.len() { results } else { ONE });
        }
    }

    /// The value for the variable at `index`, out of `values`.
    fn assigned(&self, values: &[ExprId], index: usize) -> Fact<'a> {
        values.get(index).map_or(UNKNOWN, |value| self.facts.values[value.0 as usize])
    }

    pub fn local(&self, id: LocalId) -> Fact<'a> {
        let ((fact, stretch), local) = (self.locals[id.0 as usize], &self.tree[id]);
        let holds = !local.is_assigned || (stretch == self.stretch && !local.is_assigned_as_upvalue);
        if holds { fact } else { UNKNOWN }
    }

    fn set_local(&mut self, id: LocalId, fact: Fact<'a>) {
        self.locals[id.0 as usize] = (fact, self.stretch);
    }

    pub fn condition(&mut self, id: ExprId) -> Fact<'a> {
        let fact = self.value(id, Role::Test);
        if fact[OLD].truth() != fact[NEW].truth() || fact.contains(&Known::VersionHint) {
            self.facts.guards.push(self.tree[id].first);
        }
        fact
    }

    /// Walks a block that `reach` leads into, and says what reaches its end.
    pub fn block(&mut self, block: &Block, reach: Reach) -> Reach {
        let outer = std::mem::replace(&mut self.reach, reach);
        block.statements.iter().for_each(|statement| self.statement(&statement.kind, reach));
        self.stretch += 1;
        std::mem::replace(&mut self.reach, outer)
    }

    /// Walks a block that may run any number of times, at any time.
    pub fn body(&mut self, block: &Block) {
        self.stretch += 1;
        self.block(block, self.reach);
    }

    fn assign(&mut self, targets: &[ExprId], values: &[ExprId]) {
        self.list(values, Role::Value, surplus(targets.len(), values));
        self.list(targets, Role::Target, ONE);
        for (index, &target) in targets.iter().enumerate() {
            let value = self.assigned(values, index);
            match (&self.tree[target].kind, self.facts.values[target.0 as usize][NEW]) {
                (&ExprKind::Variable(_, Binding::Local(id)), _) => self.set_local(id, value),
                (_, Known::Library(name) | Known::Missing(name, _))
                    if self.reach.versions[NEW] && !value[NEW].is_nil() =>
                {
                    self.facts.defined.push(name);
                }
                _ => {}
            }
        }
    }

    /// `start` is what reaches the start of its block.
    fn statement(&mut self, statement: &StatementKind, start: Reach) {
        match statement {
            StatementKind::Empty => {}
            StatementKind::Local { names, values } => {
                self.list(values, Role::Alias, surplus(names.len(), values));
                names
                    .iter()
                    .enumerate()
                    .for_each(|(index, &name)| self.set_local(name, self.assigned(values, index)));
            }
            &StatementKind::LocalFunction { name, function } => {
                self.set_local(name, [Known::Function; 2]);
                self.value(function, Role::Value);
            }
            StatementKind::Global { targets, values } | StatementKind::Assign { targets, values } => {
                self.assign(targets, values)
            }
            &StatementKind::Function { target, function } => self.assign(&[target], &[function]),
            &StatementKind::Call(call) => {
                self.expression(call, Role::Value, Results::Count(0));
                if let ExprKind::Call { callee, .. } = self.tree[call].kind
                    && let Known::Library(name) = self.facts.values[callee.0 as usize][OLD]
                    && ["error", "os.exit"].contains(&&*self.pair[name].path)
                {
                    self.reach.versions = [false; 2];
                }
            }
            StatementKind::Return(values) => {
                self.list(values, Role::Value, Results::All { are_seen: false });
                self.reach.versions = [false; 2];
            }
            StatementKind::Break | StatementKind::Goto(_) => self.reach.versions = [false; 2],
            StatementKind::Label(_) => (self.reach, self.stretch) = (start, self.stretch + 1),
            StatementKind::Do(block) => _ = self.block(block, self.reach),
            StatementKind::If { branches, otherwise } => self.branches(branches, otherwise.as_ref()),
            StatementKind::While { condition, body } => {
                self.stretch += 1;
                let fact = self.condition(*condition);
                self.block(body, self.reach.when(fact, true));
            }
            StatementKind::Repeat { body, condition } => {
                self.body(body);
                self.condition(*condition);
            }
            StatementKind::For { kind, names, values, body } => {
                let wanted = if *kind == LoopKind::Generic { surplus(3, values) } else { ONE };
                self.list(values, Role::Value, wanted);
                let [start, limit, step] = [0, 1, 2].map(|index| self.assigned(values, index)[OLD]);
                let step = if values.len() < 3 { Known::NATURAL } else { step };
                let is_natural = start.is_natural() && (step.is_natural() || limit.is_natural());
                let variable = match kind {
                    LoopKind::Numeric if start.is_integer() && step.is_integer() => {
                        Known::Integer { is_natural }
                    }
                    LoopKind::Numeric if start.is_float() || step.is_float() => {
                        Known::Float { is_whole: start.is_whole() && step.is_whole(), is_natural }
                    }
                    _ => Known::Unknown,
                };
                self.set_local(names[0], [variable; 2]);
                self.body(body);
            }
        }
    }

    fn branches(&mut self, branches: &[(ExprId, Block)], otherwise: Option<&Block>) {
        let (mut ends, mut doubt) = (Vec::new(), self.reach.is_doubtful);
        for (condition, block) in branches {
            let fact = self.condition(*condition);
            let end = self.block(block, self.reach.when(fact, true));
            // What follows a branch that leaves is as good as its `else`.
            doubt |= end.is_doubtful && end.versions == [false; 2];
            ends.push(end.versions);
            self.reach = self.reach.when(fact, false);
        }
        ends.push(otherwise.map_or(self.reach, |block| self.block(block, self.reach)).versions);
        self.reach =
            Reach { versions: [OLD, NEW].map(|side| ends.iter().any(|end| end[side])), is_doubtful: doubt };
    }
}

/// What the last of `values` is asked for, when they go to `count` variables.
fn surplus(count: usize, values: &[ExprId]) -> Results {
    Results::Count((count + 1).saturating_sub(values.len()).min(u8::MAX.into()) as u8)
}
