//! One walk over a tree, which notes what is known of each expression, how it is used, and which versions reach it.
//!
//! Everything is worked out for both versions at once. So a guard needs no pattern of its own: `unpack` is nil on
//! one of them, `_VERSION` is a constant on each, and a branch that a version cannot take is not reached there.

use bumpalo::Bump;
use foldhash::HashMap;
use frontends::tree::{Binding, Block, ExprId, ExprKind, LocalId, LoopKind, StatementKind, TokenId, Tree};
use semantics::number::Number;

use crate::known::{Extent, Gives, Known};
use crate::library::{Results, Twins};
use crate::pair::{NEW, NameId, OLD, Pair};
use crate::view::Setting;

/// What is known of a value on each version.
pub(crate) type Fact<'a> = [Known<'a>; 2];

pub(crate) const UNKNOWN: Fact = [Known::Unknown; 2];

/// Deeper expressions are refused, so that a thread of [`super::STACK_SIZE`] is enough. Without threads, the
/// stack at hand must be.
pub(super) const MAX_DEPTH: u32 = if vm::HAS_THREADS { 20_000 } else { 500 };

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
    /// The names of the libraries that the file gives a value on the new version, each with the token after which it
    /// first has that.
    pub defined: HashMap<NameId, TokenId>,
    /// Those that it gives another value than the library's on the old version.
    pub redefined: Vec<NameId>,
    /// The removed globals under whose names it stores a function in another table.
    pub stubs: Vec<NameId>,
    /// The fields of local tables that are worth following into other functions and files.
    pub fields: HashMap<(LocalId, &'a [u8]), Fact<'a>>,
    /// Where the tests of the version are.
    pub guards: Vec<TokenId>,
    pub is_too_deep: bool,
}

pub(super) struct Inference<'a, 'b> {
    pub pair: &'a Pair,
    pub tree: &'a Tree,
    pub setting: &'a Setting<'a>,
    pub arena: &'a Bump,
    pub twins: &'b mut Twins,
    pub facts: Facts<'a>,
    pub reach: Reach,
    /// Each with the stretch of code in which it was set.
    locals: Vec<(Fact<'a>, u32)>,
    /// Counts the places where paths join. What is known of an assigned local lasts until the next.
    stretch: u32,
    depth: u32,
    /// What the function at hand has returned so far, and whether any of that is something else.
    pub returned: (Gives, bool),
}

const ONE: Results = Results::Count(1);

pub(super) fn infer<'a>(
    pair: &'a Pair,
    tree: &'a Tree,
    setting: &'a Setting,
    arena: &'a Bump,
    twins: &mut Twins,
) -> Facts<'a> {
    let (count, reach) = (tree.expressions.len(), Reach { versions: [true; 2], is_doubtful: false });
    let places = vec![Place { role: Role::Value, results: ONE, reach }; count];
    let facts = Facts { values: vec![UNKNOWN; count], places, ..Facts::default() };
    let locals = vec![(UNKNOWN, 0); tree.locals.len()];
    let mut inference = Inference {
        pair,
        tree,
        setting,
        arena,
        twins,
        facts,
        reach,
        locals,
        stretch: 0,
        depth: 0,
        returned: Default::default(),
    };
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
            if let ExprKind::Index { key, .. } = self.tree[target].kind
                && value[OLD].is_function()
                && let Some(key) = self.facts.values[key.0 as usize][OLD].text()
            {
                self.facts.stubs.extend(
                    self.pair.member(NameId::GLOBALS, key).filter(|&name| !self.pair[name].exists[NEW]),
                );
            }
            match self.tree[target].kind {
                ExprKind::Variable(_, Binding::Local(id)) => self.set_local(id, value),
                ExprKind::Index { table, key }
                    if let ExprKind::Variable(_, Binding::Local(owner)) = self.tree[table].kind
                        && !matches!(self.facts.values[table.0 as usize][OLD], Known::Library(_)) =>
                {
                    self.set_field(owner, self.facts.values[key.0 as usize][OLD], value)
                }
                _ => {
                    let end = self.tree[*values.last().unwrap_or(&target)].last;
                    self.define(self.facts.values[target.0 as usize], value, end)
                }
            }
        }
    }

    /// `value` is stored in a place that holds `target`, which may be a name of the libraries, by code that ends at
    /// the token `end`.
    pub fn define(&mut self, target: Fact, value: Fact, end: TokenId) {
        for side in [OLD, NEW].into_iter().filter(|&side| self.reach.versions[side] && !value[side].is_nil())
        {
            let (Known::Library(name) | Known::Missing(name, _)) = target[side] else { continue };
            if side == NEW {
                self.facts.defined.entry(name).or_insert(end);
            } else if !matches!(value[OLD], Known::Library(other) if self.pair.is_same_function(name, other))
            {
                self.facts.redefined.push(name);
            }
        }
    }

    /// A field that is set twice is not known.
    fn set_field(&mut self, owner: LocalId, key: Known<'a>, value: Fact<'a>) {
        let Known::Str(key) = key else { return };
        if let Some(known) = self.facts.fields.get_mut(&(owner, key)) {
            *known = UNKNOWN;
        } else if is_telling(value) && self.reach.versions == [true; 2] && !self.tree[owner].is_assigned {
            self.facts.fields.insert((owner, key), value);
        }
    }

    fn note_return(&mut self, value: Known) {
        let (gives, is_mixed) = &mut self.returned;
        *is_mixed |= !value.is_float() || !value.is_whole();
        if value.is_float() {
            *gives = Gives::Float { is_whole: false };
        }
    }

    /// Walks the body of a function.
    pub fn function(&mut self, body: &Block) -> Gives {
        let outer = std::mem::take(&mut self.returned);
        self.body(body);
        match std::mem::replace(&mut self.returned, outer) {
            (Gives::Float { .. }, is_mixed) => Gives::Float { is_whole: !is_mixed },
            _ => Gives::Unknown,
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
                self.set_local(name, [Known::FUNCTION; 2]);
                let fact = self.value(function, Role::Value);
                self.set_local(name, fact);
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
                self.note_return(self.assigned(values, 0)[OLD]);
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
                let step = if values.len() < 3 { Known::Number(Number::Int(1)) } else { step };
                let [first, last, stride] = [start, limit, step].map(Known::extent);
                let is_natural = first.is_natural && (stride.is_natural || last.is_natural);
                // No loop lives to take 2^40 steps.
                let bits = first.bits.max(last.bits.min(stride.bits.saturating_add(40))).saturating_add(1);
                let extent = Extent { is_natural, bits, is_sure: true };
                let variable = match kind {
                    LoopKind::Numeric if start.is_integer() && step.is_integer() => Known::Integer(extent),
                    LoopKind::Numeric if start.is_float() || step.is_float() => {
                        Known::Float { is_whole: start.is_whole() && step.is_whole(), extent }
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

/// Whether a value that is kept in a table bears on a migration: a function that gives floats, or a test of the version.
pub(crate) fn is_telling(value: Fact) -> bool {
    matches!(
        value,
        [Known::Function(Gives::Float { .. }), _]
            | [Known::Bool(true), Known::Bool(false)]
            | [Known::Bool(false), Known::Bool(true)]
    )
}
