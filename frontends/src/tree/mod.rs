//! A syntax tree, for tools that read and edit source text. Running code builds none.
//!
//! Each node knows its first and last token, and each token its bytes, so an edit can leave all else alone. Names
//! are resolved to their declarations. A chain such as `a + b + c` is as deep as it is long.
#![allow(missing_docs, reason = "the fields are the parts that the grammar names")]

mod build;
mod scopes;

use std::ops::{Index, Range};

use semantics::rules::syntax::FusedJumps;

use crate::input::Input;
use crate::strings::Strings;
pub use crate::syntax::{Attribute, BinaryOp, LoopKind, UnaryOp};
use crate::{Constant, LoadError, LoadOptions, StringId};

/// The bytes from `start` up to `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// An index into [`Tree::tokens`].
pub type TokenId = u32;

/// An index into [`Tree::expressions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub u32);

/// An index into [`Tree::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

#[derive(Debug)]
pub struct Tree {
    /// The last is the end of the text. Between tokens there are only spaces and comments.
    pub tokens: Vec<Span>,
    /// Each comes after its parts.
    pub expressions: Vec<Expr>,
    pub locals: Vec<Local>,
    pub main: Block,
    strings: Strings,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub first: TokenId,
    pub last: TokenId,
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Constant),
    /// A name that stands for a string.
    Key(StringId),
    Varargs,
    Variable(StringId, Binding),
    Parenthesized(ExprId),
    Index {
        table: ExprId,
        key: ExprId,
    },
    /// `object:key`, which is always the callee of a call.
    Method {
        object: ExprId,
        key: ExprId,
    },
    Call {
        callee: ExprId,
        arguments: Box<[ExprId]>,
    },
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Table(Box<[Field]>),
    /// In a statement, its first token is the last of the function's name.
    Function(Box<Function>),
}

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local(LocalId),
    Global,
    /// A field of this local, which is called `_ENV`.
    Environment(LocalId),
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub key: Option<ExprId>,
    pub value: ExprId,
}

#[derive(Debug)]
pub struct Function {
    /// With `self`, if it is a method.
    pub parameters: Vec<LocalId>,
    /// The token `...` among its parameters.
    pub dots: Option<TokenId>,
    /// The local that holds its extra arguments: an implicit `arg`, or the name after `...`.
    pub vararg_table: Option<LocalId>,
    /// Whether its body has the expression `...`.
    pub reads_varargs: bool,
    pub body: Block,
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub name: StringId,
    /// Its name in the declaration; none for `self` and `arg`.
    pub token: Option<TokenId>,
    pub attribute: Option<Attribute>,
    pub is_mentioned: bool,
    /// It is the target of an assignment, beside its declaration.
    pub is_assigned: bool,
    /// One such assignment is in a function within its own.
    pub is_assigned_as_upvalue: bool,
}

#[derive(Debug, Default)]
pub struct Block {
    /// The token after the one that opens it.
    pub start: TokenId,
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub first: TokenId,
    pub last: TokenId,
}

#[derive(Debug)]
pub enum StatementKind {
    Empty,
    Local {
        names: Vec<LocalId>,
        values: Vec<ExprId>,
    },
    LocalFunction {
        name: LocalId,
        function: ExprId,
    },
    /// A `global` statement. It has targets only if it has values, and their token is its `=`.
    Global {
        targets: Vec<ExprId>,
        values: Vec<ExprId>,
    },
    /// `function target() end`, perhaps after `global`.
    Function {
        target: ExprId,
        function: ExprId,
    },
    Assign {
        targets: Vec<ExprId>,
        values: Vec<ExprId>,
    },
    Call(ExprId),
    Return(Vec<ExprId>),
    Do(Block),
    If {
        branches: Vec<(ExprId, Block)>,
        otherwise: Option<Block>,
    },
    While {
        condition: ExprId,
        body: Block,
    },
    Repeat {
        body: Block,
        condition: ExprId,
    },
    For {
        kind: LoopKind,
        names: Vec<LocalId>,
        values: Vec<ExprId>,
        body: Block,
    },
    Break,
    Goto(StringId),
    Label(StringId),
}

impl Tree {
    /// Parses the chunk that starts at offset `start` of `source`. It checks the grammar only: what needs the code
    /// generator, such as limits, labels and constants, is left to [`load`](crate::load).
    pub fn parse(source: &[u8], start: usize, options: &LoadOptions) -> Result<Self, LoadError> {
        u32::try_from(source.len())
            .map_err(|_| LoadError::Runtime("the text is larger than 4 GiB".into()))?;
        let mut rules = *options.rules;
        rules.syntax.fused_jumps = FusedJumps::Never;
        let mut text = &source[start..];
        let (mut input, mut builder) = (Input::new(&mut text), build::Builder::new(&rules.syntax)?);
        crate::syntax::parse(&mut input, &LoadOptions { rules: &rules, ..*options }, &mut builder, |_| ())?;
        let shift = |span: Span| Span { start: span.start + start as u32, end: span.end + start as u32 };
        Ok(builder.finish(input.spans.into_iter().map(shift).collect()))
    }

    /// A name, or the value of a string.
    pub fn string(&self, id: StringId) -> &[u8] {
        self.strings.get(id)
    }

    /// The bytes from the start of token `first` to the end of token `last`.
    pub fn span(&self, first: TokenId, last: TokenId) -> Span {
        Span { start: self.tokens[first as usize].start, end: self.tokens[last as usize].end }
    }
}

impl Index<ExprId> for Tree {
    type Output = Expr;
    fn index(&self, id: ExprId) -> &Expr {
        &self.expressions[id.0 as usize]
    }
}

impl Index<LocalId> for Tree {
    type Output = Local;
    fn index(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }
}
