//! A file under check: what the rules may ask of it, and where they put their findings.

use std::cell::{OnceCell, RefCell};

use foldhash::HashSet;
use frontends::tree::{
    Binding, Block, ExprId, ExprKind, LocalId, Span, Statement, StatementKind, TokenId, Tree,
};

use super::infer::{Fact, Facts, Place};
use super::{Checked, suppression};
use crate::Rule;
use crate::finding::{Certainty, Difference, Finding};
use crate::fix::{Fix, Layout};
use crate::known::Known;
use crate::pair::{NEW, OLD, Pair};

pub(crate) struct File<'a> {
    pub pair: &'a Pair,
    pub text: &'a [u8],
    pub tree: &'a Tree,
    pub facts: Facts<'a>,
    pub(super) findings: RefCell<Vec<Finding>>,
    names: OnceCell<Names<'a>>,
    layout: OnceCell<Layout>,
}

/// What only a fix needs to know, so that a clean file never works it out.
#[derive(Default)]
pub(crate) struct Names<'a> {
    pub globals: HashSet<&'a [u8]>,
    pub locals: HashSet<&'a [u8]>,
    /// The locals that are not merely the global of the same name.
    shadows: HashSet<&'a [u8]>,
    /// The keys that start with two underscores.
    pub metamethods: HashSet<&'a [u8]>,
    /// The tokens at which a call or an assignment starts.
    pub statement_starts: HashSet<TokenId>,
}

impl<'a> File<'a> {
    pub(super) fn new(pair: &'a Pair, text: &'a [u8], tree: &'a Tree, facts: Facts<'a>) -> Self {
        Self {
            pair,
            text,
            tree,
            facts,
            findings: RefCell::default(),
            names: OnceCell::new(),
            layout: OnceCell::new(),
        }
    }

    pub fn expressions(
        &self,
    ) -> impl DoubleEndedIterator<Item = (ExprId, &'a ExprKind)> + ExactSizeIterator + use<'a> {
        self.tree
            .expressions
            .iter()
            .enumerate()
            .map(|(index, expression)| (ExprId(index as u32), &expression.kind))
    }

    /// Whether the expression is the variable `local`.
    pub fn is_local(&self, id: ExprId, local: LocalId) -> bool {
        matches!(self.tree[id].kind, ExprKind::Variable(_, binding) if binding == Binding::Local(local))
    }

    pub fn fact(&self, id: ExprId) -> Fact<'a> {
        self.facts.values[id.0 as usize]
    }

    pub fn known(&self, id: ExprId) -> Known<'a> {
        self.fact(id)[OLD]
    }

    pub fn place(&self, id: ExprId) -> Place {
        self.facts.places[id.0 as usize]
    }

    /// The name in the old version's libraries that the expression is, or nothing.
    pub fn path(&self, id: ExprId) -> &'a str {
        if let Known::Library(name) = self.known(id) { &self.pair[name].path } else { "" }
    }

    /// Whether the expression is the function at `path`, or at least goes by its name.
    pub fn is_called(&self, id: ExprId, path: &str) -> bool {
        let key = |path: &'_ str| path.rsplit(['.', ':']).next().unwrap_or_default().as_bytes().to_vec();
        let is_name = matches!(
            self.tree[id].kind,
            ExprKind::Variable(..) | ExprKind::Index { .. } | ExprKind::Method { .. }
        );
        key(self.path(id)) == key(path) || (is_name && self.spelling(self.tree[id].last) == key(path))
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.tree.span(self.tree[id].first, self.tree[id].last)
    }

    pub fn token(&self, token: TokenId) -> Span {
        self.tree.tokens[token as usize]
    }

    pub fn bytes(&self, span: Span) -> &'a [u8] {
        &self.text[span.range()]
    }

    pub fn spelling(&self, token: TokenId) -> &'a [u8] {
        self.bytes(self.token(token))
    }

    pub fn without_parentheses(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Parenthesized(inner) = self.tree[id].kind {
            id = inner;
        }
        id
    }

    /// Shows `visit` every block: those of functions with `true`, and those within them with `false`.
    pub fn for_each_block(&self, mut visit: impl FnMut(&'a Block, bool)) {
        let functions = self.expressions().filter_map(|(_, kind)| match kind {
            ExprKind::Function(function) => Some(&function.body),
            _ => None,
        });
        let mut pending: Vec<_> = functions.chain([&self.tree.main]).map(|block| (block, true)).collect();
        while let Some((block, is_function)) = pending.pop() {
            visit(block, is_function);
            pending.extend(block.statements.iter().flat_map(inner_blocks).map(|inner| (inner, false)));
        }
    }

    pub fn names(&self) -> &Names<'a> {
        self.names.get_or_init(|| {
            let mut names = Names::default();
            let name_of = |local: &frontends::tree::Local| self.tree.string(local.name);
            names.locals.extend(self.tree.locals.iter().map(name_of));
            for (id, kind) in self.expressions() {
                match *kind {
                    ExprKind::Variable(name, Binding::Local(_))
                        if self.path(id).as_bytes() != self.tree.string(name) =>
                    {
                        names.shadows.insert(self.tree.string(name));
                    }
                    ExprKind::Variable(name, Binding::Global) => {
                        _ = names.globals.insert(self.tree.string(name))
                    }
                    ExprKind::Key(key) if self.tree.string(key).starts_with(b"__") => {
                        _ = names.metamethods.insert(self.tree.string(key))
                    }
                    _ => {}
                }
            }
            names.shadows.extend(self.tree.locals.iter().filter(|local| !local.is_mentioned).map(name_of));
            self.for_each_block(|block, _| {
                let is_open = |kind: &StatementKind| {
                    matches!(kind, StatementKind::Call(_) | StatementKind::Assign { .. })
                };
                names
                    .statement_starts
                    .extend(block.statements.iter().filter(|s| is_open(&s.kind)).map(|s| s.first));
            });
            names
        })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names().globals.contains(name.as_bytes()) || self.names().locals.contains(name.as_bytes())
    }

    fn changes_environment(&self) -> bool {
        self.mentions("setfenv")
            || self.names().globals.contains(&b"module"[..])
            || self.names().locals.contains(&b"_ENV"[..])
    }

    /// Whether `name` means the standard global all through the file.
    pub fn has_plain_global(&self, name: &str) -> bool {
        !self.changes_environment() && !self.names().shadows.contains(name.as_bytes())
    }

    /// A name for a new local: `stem`, with as many underscores as make it unused.
    pub fn fresh_name(&self, stem: &str) -> String {
        (0..)
            .map(|count| stem.to_owned() + &"_".repeat(count))
            .find(|name| !self.mentions(name))
            .expect("names are finite")
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self))
    }

    /// A finding that holds wherever the code is.
    pub fn report_span(&self, span: Span, difference: Difference, fix: Option<Fix>) {
        let Difference { rule, certainty, behaviour, .. } = difference;
        self.findings.borrow_mut().push(Finding {
            rule,
            certainty,
            behaviour,
            span,
            is_traced: false,
            fix: fix.filter(|fix| fix.suits(self.pair)),
            missing: None,
        });
    }

    /// A finding that holds if both versions run the expression. Says whether they may.
    pub fn report(&self, id: ExprId, difference: Difference, fix: impl FnOnce() -> Option<Fix>) -> bool {
        let reach = self.place(id).reach;
        let is_reached = reach.versions[OLD] && reach.versions[NEW];
        if is_reached {
            self.report_span(self.span(id), difference.certain_if(!reach.is_doubtful), fix());
        }
        is_reached
    }

    /// Changes the finding that has just been reported.
    pub(super) fn amend(&self, change: impl FnOnce(&mut Finding)) {
        self.findings.borrow_mut().last_mut().map(change);
    }

    /// Whether a finding so far explains why the new version does not compile the file.
    pub(super) fn breaks_syntax(&self) -> bool {
        self.findings
            .borrow()
            .iter()
            .any(|finding| finding.rule < Rule::CompileError && finding.behaviour[NEW].starts_with("refuses"))
    }

    pub(super) fn finish(self) -> Checked {
        let mut findings = self.findings.take();
        // Of two that say the same, the one that the trace saw comes first, and stays.
        findings.sort_by_key(|found| {
            (found.span, found.rule, std::cmp::Reverse((found.certainty, found.is_traced)))
        });
        findings.dedup_by(|later, kept| {
            let is_same = (later.span, later.rule) == (kept.span, kept.rule);
            if is_same
                && kept.fix.is_none()
                && later.certainty == Certainty::Certain
                && later.rule != Rule::NumberText
            {
                kept.fix = later.fix.take();
            }
            is_same
        });
        suppression::apply(&self, &mut findings);
        let requires = self.expressions().filter_map(|(_, kind)| match kind {
            ExprKind::Call { callee, arguments } if self.path(*callee) == "require" => {
                self.known(*arguments.first()?).text()
            }
            _ => None,
        });
        let is_supplier = !self.facts.defined.is_empty() && !self.names().globals.contains(&b"module"[..]);
        Checked {
            requires: requires.map(|name| String::from_utf8_lossy(name).into_owned()).collect(),
            supplies: if is_supplier { self.facts.defined.clone() } else { Vec::new() },
            layout: findings.iter().any(Finding::has_fix).then(|| self.layout().clone()),
            findings,
        }
    }
}

/// The blocks of a statement itself, not those of functions in it.
pub(crate) fn inner_blocks(statement: &Statement) -> impl Iterator<Item = &Block> {
    let (branches, last): (&[_], _) = match &statement.kind {
        StatementKind::If { branches, otherwise } => (branches, otherwise.as_ref()),
        StatementKind::Do(body)
        | StatementKind::While { body, .. }
        | StatementKind::Repeat { body, .. }
        | StatementKind::For { body, .. } => (&[], Some(body)),
        _ => (&[], None),
    };
    branches.iter().map(|(_, block)| block).chain(last)
}
