//! What a chunk does with globals, and with their fields.

use frontends::tree::{
    BinaryOp, Binding, Block, ExprId, ExprKind, LoopKind, Span, StatementKind, Tree, UnaryOp,
};
use frontends::{Constant, LoadOptions, StringId};
use semantics::{Dialect, Rules};

/// `Enum.Quality.Poor` has as many parts as any name that the game defines.
const MAX_PARTS: usize = 3;

/// The methods whose first argument is an event.
const EVENT_METHODS: [&[u8]; 3] = [b"RegisterEvent", b"RegisterUnitEvent", b"UnregisterEvent"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Its value is used.
    Read,
    Called,
    /// A field or a method of it is used.
    Indexed,
    /// The code asks whether it exists.
    Tested,
    /// It is the last operand of an `or`.
    Fallback,
    /// A local starts with its value. If the local keeps that, its uses count as uses of the global.
    Copied,
    Written,
    /// It is set to nil.
    Removed,
    /// It is the start of a global's name, as in `_G["PREFIX" .. number]`.
    Prefix,
    /// It is an event, which is registered.
    Event,
    /// It is called, and its result at this index is used so.
    Result(u8, Demand),
}

/// What code needs a value to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Demand {
    /// It asks whether there is one.
    Optional,
    Table,
    Number,
    Text,
}

/// A global and its fields. With no parts it is `_G`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path([Option<StringId>; MAX_PARTS]);

impl Path {
    fn with(mut self, part: StringId) -> Option<Path> {
        *self.0.iter_mut().find(|own| own.is_none())? = Some(part);
        Some(self)
    }

    pub fn text(self, tree: &Tree) -> String {
        let parts = Vec::from_iter(self.0.into_iter().flatten().map(|part| tree.string(part)));
        String::from_utf8_lossy(&parts.join(&b'.')).into_owned()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub path: Path,
    pub role: Role,
    pub span: Span,
}

/// None if it does not compile.
pub fn parse(code: &[u8]) -> Option<Tree> {
    Tree::parse(code, 0, &LoadOptions::new(&Rules::of_dialect(Dialect::Wow), b"=code")).ok()
}

struct Walk<'a> {
    tree: &'a Tree,
    roles: Vec<Role>,
    /// For each local, the expression that it starts as.
    starts: Vec<Option<ExprId>>,
    /// For each local that starts as a result, the call and the result's index.
    results: Vec<Option<(ExprId, u8)>>,
    demands: Vec<(ExprId, Demand)>,
}

pub fn uses(tree: &Tree) -> Vec<Use> {
    let mut walk = Walk {
        tree,
        roles: vec![Role::Read; tree.expressions.len()],
        starts: vec![None; tree.locals.len()],
        results: vec![None; tree.locals.len()],
        demands: Vec::new(),
    };
    walk.statements();
    // A part comes before its whole, so this has each role before it is passed down.
    (0..tree.expressions.len() as u32).rev().for_each(|id| walk.pass_down(ExprId(id)));

    let mut paths: Vec<Option<Path>> = Vec::with_capacity(tree.expressions.len());
    let mut uses = Vec::new();
    for (expression, &role) in tree.expressions.iter().zip(&walk.roles) {
        let path = walk.path(&expression.kind, &paths);
        let span = tree.span(expression.first, expression.last);
        uses.extend(path.filter(|path| *path != Path::default()).map(|path| Use { path, role, span }));
        uses.extend(walk.named_by_text(&expression.kind, role, &paths));
        paths.push(path);
    }
    uses.extend(walk.demands.iter().filter_map(|&(id, demand)| walk.result_use(id, demand, &paths)));
    uses
}

impl Walk<'_> {
    fn set(&mut self, id: ExprId, role: Role) {
        self.roles[id.0 as usize] = role;
        match role {
            Role::Tested => self.demands.push((id, Demand::Optional)),
            Role::Indexed => self.demands.push((id, Demand::Table)),
            _ => {}
        }
    }

    fn demand(&mut self, operands: &[ExprId], demand: Demand) {
        self.demands.extend(operands.iter().map(|&operand| (operand, demand)));
    }

    /// The use of a function's result, if expression `id` is one.
    fn result_use(&self, id: ExprId, demand: Demand, paths: &[Option<Path>]) -> Option<Use> {
        let (call, index) = match self.tree[id].kind {
            ExprKind::Variable(_, Binding::Local(local)) => self.results[local.0 as usize]?,
            _ => (id, 0),
        };
        let ExprKind::Call { callee, .. } = self.tree[call].kind else { return None };
        let span = self.tree.span(self.tree[id].first, self.tree[id].last);
        Some(Use { path: paths[callee.0 as usize]?, role: Role::Result(index, demand), span })
    }

    fn statements(&mut self) {
        let bodies = self.tree.expressions.iter().filter_map(|expression| match &expression.kind {
            ExprKind::Function(function) => Some(&function.body),
            _ => None,
        });
        let mut blocks: Vec<&Block> = bodies.chain([&self.tree.main]).collect();
        while let Some(block) = blocks.pop() {
            for statement in &block.statements {
                match &statement.kind {
                    StatementKind::Local { names, values } => {
                        let rest = names.iter().skip(values.len().saturating_sub(1));
                        for (name, index) in rest.zip(0..=u8::MAX) {
                            self.results[name.0 as usize] = values.last().map(|&call| (call, index));
                        }
                        for (name, &value) in names.iter().zip(values) {
                            self.starts[name.0 as usize] =
                                Some(value).filter(|_| !self.tree[*name].is_assigned);
                            self.set(value, Role::Copied);
                        }
                    }
                    StatementKind::Function { target, .. } => self.set(*target, Role::Written),
                    StatementKind::Assign { targets, values } => {
                        let removes = values
                            .iter()
                            .all(|&value| matches!(self.tree[value].kind, ExprKind::Literal(Constant::Nil)));
                        targets.iter().for_each(|&target| {
                            self.set(target, if removes { Role::Removed } else { Role::Written })
                        });
                    }
                    StatementKind::If { branches, otherwise } => {
                        branches.iter().for_each(|(condition, _)| self.set(*condition, Role::Tested));
                        blocks.extend(branches.iter().map(|(_, body)| body).chain(otherwise));
                    }
                    StatementKind::While { condition, body } | StatementKind::Repeat { body, condition } => {
                        self.set(*condition, Role::Tested);
                        blocks.push(body);
                    }
                    StatementKind::For { kind: LoopKind::Numeric, values, body, .. } => {
                        self.demand(values, Demand::Number);
                        blocks.push(body);
                    }
                    StatementKind::Do(body) | StatementKind::For { body, .. } => blocks.push(body),
                    _ => {}
                }
            }
        }
    }

    fn pass_down(&mut self, id: ExprId) {
        let role = self.roles[id.0 as usize];
        match self.tree[id].kind {
            ExprKind::Parenthesized(inner) => self.set(inner, role),
            ExprKind::Index { table, .. } | ExprKind::Method { object: table, .. } => {
                self.set(table, Role::Indexed)
            }
            ExprKind::Unary(UnaryOp::Not, operand) => self.set(operand, Role::Tested),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.set(left, Role::Tested);
                self.set(
                    right,
                    if op == BinaryOp::Or && role != Role::Tested { Role::Fallback } else { role },
                );
            }
            ExprKind::Unary(UnaryOp::Len, operand) => self.demand(&[operand], Demand::Table),
            ExprKind::Binary(BinaryOp::Arith(_) | BinaryOp::Order { .. }, left, right) => {
                self.demand(&[left, right], Demand::Number)
            }
            ExprKind::Binary(BinaryOp::Concat, left, right) => self.demand(&[left, right], Demand::Text),
            ExprKind::Binary(BinaryOp::Equal { .. }, left, right) => {
                for (own, other) in [(left, right), (right, left)] {
                    if matches!(self.tree[other].kind, ExprKind::Literal(Constant::Nil)) {
                        self.set(own, Role::Tested);
                    }
                }
            }
            ExprKind::Call { callee, ref arguments } => {
                self.set(callee, Role::Called);
                let ExprKind::Variable(name, _) = self.tree[callee].kind else { return };
                match self.tree.string(name) {
                    b"type" => arguments.iter().for_each(|&argument| self.set(argument, Role::Tested)),
                    b"pairs" | b"ipairs" | b"unpack" => {
                        self.demand(&arguments[..arguments.len().min(1)], Demand::Table)
                    }
                    b"max" | b"min" | b"floor" | b"ceil" | b"abs" => self.demand(arguments, Demand::Number),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// The string that an expression is, or that a local which it names starts as and keeps.
    fn text(&self, id: ExprId) -> Option<StringId> {
        let id = match self.tree[id].kind {
            ExprKind::Variable(_, Binding::Local(local)) => self.starts[local.0 as usize]?,
            _ => id,
        };
        match self.tree[id].kind {
            ExprKind::Key(text) | ExprKind::Literal(Constant::Str(text)) => Some(text),
            _ => None,
        }
    }

    /// `paths` has those of the expressions before this one.
    fn path(&self, kind: &ExprKind, paths: &[Option<Path>]) -> Option<Path> {
        match *kind {
            ExprKind::Variable(name, Binding::Global) if self.tree.string(name) == b"_G" => {
                Some(Path::default())
            }
            ExprKind::Variable(name, Binding::Global) => Path::default().with(name),
            ExprKind::Variable(_, Binding::Local(local)) => {
                *paths.get(self.starts[local.0 as usize]?.0 as usize)?
            }
            ExprKind::Index { table, key } => paths[table.0 as usize]?.with(self.text(key)?),
            _ => None,
        }
    }

    /// The prefix, the event or the new frame that an expression names in a string.
    fn named_by_text(&self, kind: &ExprKind, role: Role, paths: &[Option<Path>]) -> Option<Use> {
        let (text, role) = match *kind {
            ExprKind::Index { table, key }
                if paths[table.0 as usize] == Some(Path::default())
                    && !matches!(role, Role::Tested | Role::Written | Role::Removed)
                    && let ExprKind::Binary(BinaryOp::Concat, first, _) = self.tree[key].kind =>
            {
                (first, Role::Prefix)
            }
            ExprKind::Call { callee, ref arguments }
                if let ExprKind::Method { key, .. } = self.tree[callee].kind
                    && EVENT_METHODS.contains(&self.tree.string(self.text(key)?)) =>
            {
                (*arguments.first()?, Role::Event)
            }
            ExprKind::Call { callee, ref arguments }
                if paths[callee.0 as usize].is_some_and(|path| {
                    path.0[0].is_some_and(|name| self.tree.string(name) == b"CreateFrame")
                }) =>
            {
                (*arguments.get(1)?, Role::Written)
            }
            _ => return None,
        };
        let span = self.tree.span(self.tree[text].first, self.tree[text].last);
        Some(Use { path: Path::default().with(self.text(text)?)?, role, span })
    }
}
