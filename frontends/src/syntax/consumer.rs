//! What the parser tells the one who listens to it.

use semantics::number::ArithOp;

use super::Fault;
use crate::strings::Interner;
use crate::{Comparison, Constant, StringId};

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Lua's own operators")]
pub enum UnaryOp {
    Minus,
    BitNot,
    Not,
    Len,
}

/// An operator between its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Lua's own operators")]
pub enum BinaryOp {
    Arith(ArithOp),
    Concat,
    /// `==` or, if not `expect`, `~=`.
    Equal {
        expect: bool,
    },
    /// `<` or `<=`, or if `reversed`, `>` or `>=`.
    Order {
        op: Comparison,
        reversed: bool,
    },
    And,
    Or,
}

/// What may follow a name in a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Lua's own names")]
pub enum Attribute {
    Const,
    Close,
}

/// The two forms of `for`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the manual's names")]
pub enum LoopKind {
    Numeric,
    Generic,
}

/// A list of expressions. All but the last have gone to [`Consumer::push`].
pub(crate) struct List<E> {
    pub count: u32,
    pub last: Option<E>,
}

impl<E> List<E> {
    pub const EMPTY: Self = Self { count: 0, last: None };
}

/// Receives a program piece by piece, in the order of the text.
///
/// Where a call falls among the tokens matters, as it decides the lines of instructions and the token that
/// an error names. No call fails: a consumer that objects keeps its first [`Fault`], which the parser
/// collects before it reads on.
pub(crate) trait Consumer {
    type Expr: Default;
    /// A table constructor being read.
    type Table;
    /// An `if` statement being read.
    type If;
    /// A loop being read.
    type Loop;
    /// A `goto` or `break` being read.
    type Jump;
    /// A label being read.
    type Label;
    /// Whether the input is to record where each token lies.
    const KEEPS_SPANS: bool = false;

    /// Where the lexer puts names and strings.
    fn strings(&mut self) -> &mut Interner;
    /// A token has been passed, with the input at `line`.
    fn passed(&mut self, line: u32);
    fn take_fault(&mut self) -> Option<Box<Fault>>;
    /// About how much memory it holds.
    fn bytes_held(&self) -> usize;

    fn literal(&mut self, value: Constant) -> Self::Expr;
    /// A name that stands for a string, after `.` or before the `=` of a field.
    fn name_key(&mut self, name: StringId) -> Self::Expr {
        self.literal(Constant::Str(name))
    }
    fn varargs(&mut self) -> Self::Expr;
    fn variable(&mut self, name: StringId) -> Self::Expr;
    fn parenthesized(&mut self, inner: &mut Self::Expr);
    /// `value` is an item of a list other than the last, or a function before its arguments.
    fn push(&mut self, value: &mut Self::Expr);
    /// `table` is followed by `.` or `[`.
    fn index_start(&mut self, table: &mut Self::Expr);
    /// `key` is followed by `]`.
    fn key_end(&mut self, key: &mut Self::Expr);
    fn index(&mut self, table: &mut Self::Expr, key: Self::Expr);
    fn method(&mut self, object: &mut Self::Expr, name: StringId);
    /// `argument` is followed by `)`.
    fn last_argument(&mut self, argument: &mut Self::Expr);
    fn call(&mut self, callee: &mut Self::Expr, last_argument: Option<Self::Expr>, line: u32);
    fn unary(&mut self, op: UnaryOp, operand: &mut Self::Expr, line: u32);
    /// `left` and `op` have been read.
    fn binary_start(&mut self, op: BinaryOp, left: &mut Self::Expr);
    fn binary(&mut self, op: BinaryOp, left: &mut Self::Expr, right: Self::Expr, line: u32);

    fn table_start(&mut self) -> Self::Table;
    /// `item` is followed by another item or a field.
    fn table_item(&mut self, table: &mut Self::Table, item: &mut Self::Expr);
    /// `key =` has been read. The result comes back to `table_field`.
    fn table_key(&mut self, table: &mut Self::Table, key: Self::Expr) -> Self::Expr;
    fn table_field(&mut self, table: &mut Self::Table, field: Self::Expr, value: &mut Self::Expr);
    fn table_end(&mut self, table: Self::Table, last_item: Option<&mut Self::Expr>) -> Self::Expr;

    fn function_start(&mut self, line: u32);
    fn self_parameter(&mut self);
    /// `...` or `...name` ends the parameters, which have gone to `declare`.
    fn vararg_parameter(&mut self, name: Option<StringId>);
    fn parameters_end(&mut self);
    fn function_end(&mut self, last_line: u32) -> Self::Expr;

    /// A parameter, a loop variable or a name of a `local` statement, not yet in scope.
    fn declare(&mut self, name: StringId);
    /// The attribute of the name just declared.
    fn attribute(&mut self, attribute: Attribute);
    /// Ends a `local` statement.
    fn locals(&mut self, values: List<Self::Expr>);
    fn local_function_start(&mut self, name: StringId);
    fn local_function(&mut self, function: Self::Expr);
    /// A name of a `global` statement, or `None` for `*`. It is not yet in scope.
    fn declare_global(&mut self, name: Option<StringId>, is_const: bool);
    /// The globals just declared come into scope.
    fn globals(&mut self);
    /// A global that its declaration initialises.
    fn global_target(&mut self, name: StringId) -> Self::Expr;
    fn define_globals(&mut self, targets: Vec<(StringId, Self::Expr)>, values: List<Self::Expr>, line: u32);
    fn global_function(&mut self, name: StringId, target: Self::Expr, function: Self::Expr, line: u32);

    /// `target` is to be assigned to.
    fn target(&mut self, target: &mut Self::Expr);
    /// `next` follows `earlier` on the left of an assignment.
    fn next_target(&mut self, earlier: &mut [Self::Expr], next: &Self::Expr);
    fn assign(&mut self, earlier: Vec<Self::Expr>, last: Self::Expr, values: List<Self::Expr>);
    fn function_statement(&mut self, target: Self::Expr, function: Self::Expr, line: u32);
    fn call_statement(&mut self, call: Self::Expr);
    fn return_statement(&mut self, values: List<Self::Expr>);
    fn statement_start(&mut self) {}
    fn statement_end(&mut self);

    fn block_start(&mut self);
    fn block_end(&mut self);

    fn if_start(&mut self) -> Self::If;
    /// `condition` is followed by `then`.
    fn condition_end(&mut self, state: &mut Self::If, condition: &mut Self::Expr);
    fn branch_start(&mut self, state: &mut Self::If, condition: Self::Expr);
    /// Stands for `branch_start` and `jump_start` when the branch begins with a fused jump.
    fn branch_start_jumping(&mut self, condition: Self::Expr) -> Self::Jump;
    /// More statements follow a fused jump.
    fn branch_continues(&mut self, state: &mut Self::If);
    /// Ends a branch with a condition. Not called if a fused jump is all of it: `block_end` is instead.
    fn branch_end(&mut self, state: &mut Self::If, another_follows: bool);
    fn if_end(&mut self, state: Self::If);

    fn while_start(&mut self) -> Self::Loop;
    fn while_condition(&mut self, state: &mut Self::Loop, condition: Self::Expr);
    /// The body is followed by `end`.
    fn while_body_end(&mut self, state: &mut Self::Loop);
    fn while_end(&mut self, state: Self::Loop);
    fn repeat_start(&mut self) -> Self::Loop;
    fn repeat_end(&mut self, state: Self::Loop, condition: Self::Expr);
    /// The first variable has been read. Others go to `declare`.
    fn for_start(&mut self, kind: LoopKind, name: StringId) -> Self::Loop;
    /// The header is followed by `do`. All the values of a numeric loop have been pushed.
    fn for_values(&mut self, kind: LoopKind, values: List<Self::Expr>);
    fn for_body_start(&mut self, kind: LoopKind, state: &mut Self::Loop);
    fn for_body_end(&mut self, kind: LoopKind, state: &mut Self::Loop, line: u32);
    fn for_end(&mut self, state: Self::Loop);

    /// The current token is `break` or `goto`.
    fn jump_start(&mut self, is_break: bool) -> Self::Jump;
    /// A `goto label`, or without a label a `break`.
    fn jump(&mut self, state: Self::Jump, label: Option<StringId>, line: u32);
    /// `::name` has been read.
    fn label_start(&mut self, name: StringId, line: u32) -> Self::Label;
    /// The labels and empty statements that follow have been read too.
    fn label_end(&mut self, state: Self::Label, ends_block: bool);
}
