//! The consumer that builds a tree. It knows where it is by counting the tokens that the parser passes.

use std::mem::take;

use semantics::rules::syntax::SyntaxRules;

use super::scopes::Scopes;
use super::*;
use crate::strings::Interner;
use crate::syntax::{Consumer, Fault, List};

pub(super) struct Builder {
    strings: Interner,
    scopes: Scopes,
    expressions: Vec<Expr>,
    passed: u32,
    /// The items of the lists being read, and the callees before them.
    values: Vec<ExprId>,
    /// Those of the `for` whose body is about to start.
    loop_values: Vec<ExprId>,
    functions: Vec<OpenFunction>,
    /// Each with the depth of the scopes at its start.
    blocks: Vec<(Block, usize)>,
    /// The first token of each statement being read.
    starts: Vec<TokenId>,
    /// What the statement that is about to end has turned out to be.
    ending: Ending,
    /// These names, where they are special.
    environment: Option<StringId>,
    arg: Option<StringId>,
    self_name: StringId,
}

#[derive(Default)]
enum Ending {
    #[default]
    Nothing,
    Block(Block),
    Statement(StatementKind),
    /// A label, which is in its block already because other statements end before it does.
    Label,
}

#[derive(Default)]
struct OpenFunction {
    first: TokenId,
    /// Locals from this one on are its own.
    first_local: u32,
    parameters: Vec<LocalId>,
    dots: Option<TokenId>,
    vararg_table: Option<LocalId>,
    reads_varargs: bool,
    /// Declared, and not yet in scope.
    declared: Vec<LocalId>,
    globals: Vec<StringId>,
}

#[derive(Default)]
pub(super) struct OpenIf {
    condition: ExprId,
    branches: Vec<(ExprId, Block)>,
}

#[derive(Default)]
pub(super) struct OpenLoop {
    condition: ExprId,
    names: Vec<LocalId>,
    values: Vec<ExprId>,
    depth: usize,
}

impl Builder {
    pub fn new(rules: &SyntaxRules) -> Result<Self, LoadError> {
        let mut strings = Interner::default();
        let mut name = |text: &[u8]| strings.intern(text).ok_or(LoadError::Memory);
        Ok(Self {
            environment: rules.env_variable.then_some(name(b"_ENV")?),
            arg: rules.arg_local.then_some(name(b"arg")?),
            self_name: name(b"self")?,
            strings,
            scopes: Scopes::default(),
            expressions: Vec::new(),
            passed: 0,
            values: Vec::new(),
            loop_values: Vec::new(),
            functions: vec![OpenFunction::default()],
            blocks: vec![Default::default()],
            starts: Vec::new(),
            ending: Ending::Nothing,
        })
    }

    pub fn finish(mut self, tokens: Vec<Span>) -> Tree {
        let main = self.close_block();
        let (expressions, locals) = (self.expressions, self.scopes.locals);
        Tree { tokens, expressions, locals, main, strings: self.strings.finish() }
    }

    fn current(&self) -> TokenId {
        self.passed - 1
    }

    fn previous(&self) -> TokenId {
        self.passed - 2
    }

    fn function(&mut self) -> &mut OpenFunction {
        self.functions.last_mut().expect("the main function stays open")
    }

    fn first(&self, id: ExprId) -> TokenId {
        self.expressions[id.0 as usize].first
    }

    fn add(&mut self, kind: ExprKind, first: TokenId, last: TokenId) -> ExprId {
        self.expressions.push(Expr { kind, first, last });
        ExprId(self.expressions.len() as u32 - 1)
    }

    /// An expression that has just ended.
    fn ended(&mut self, kind: ExprKind, first: TokenId) -> ExprId {
        self.add(kind, first, self.previous())
    }

    fn list(&mut self, list: List<ExprId>) -> Vec<ExprId> {
        self.values.extend(list.last);
        self.values.split_off(self.values.len() - list.count as usize)
    }

    fn close_block(&mut self) -> Block {
        let (block, depth) = self.blocks.pop().expect("a block is open");
        self.scopes.leave(depth);
        block
    }

    fn ended_block(&mut self) -> Option<Block> {
        if let Ending::Block(block) = take(&mut self.ending) { Some(block) } else { None }
    }

    fn enter_declared(&mut self) -> Vec<LocalId> {
        let names = take(&mut self.function().declared);
        names.iter().for_each(|&id| self.scopes.enter(id));
        names
    }

    fn is(&mut self, kind: StatementKind) {
        self.ending = Ending::Statement(kind);
    }

    fn add_statement(&mut self, kind: StatementKind, first: TokenId, last: TokenId) {
        self.blocks.last_mut().expect("a block is open").0.statements.push(Statement { kind, first, last });
    }
}

impl Consumer for Builder {
    type Expr = ExprId;
    type Table = (TokenId, Vec<Field>);
    type If = OpenIf;
    type Loop = OpenLoop;
    type Jump = ();
    type Label = ();
    const KEEPS_SPANS: bool = true;

    fn strings(&mut self) -> &mut Interner {
        &mut self.strings
    }
    fn passed(&mut self, _: u32) {
        self.passed += 1;
    }
    fn take_fault(&mut self) -> Option<Box<Fault>> {
        None
    }
    fn bytes_held(&self) -> usize {
        size_of_val(&self.expressions[..])
    }

    fn literal(&mut self, value: Constant) -> ExprId {
        self.add(ExprKind::Literal(value), self.current(), self.current())
    }
    fn name_key(&mut self, name: StringId) -> ExprId {
        self.ended(ExprKind::Key(name), self.previous())
    }
    fn varargs(&mut self) -> ExprId {
        self.function().reads_varargs = true;
        self.add(ExprKind::Varargs, self.current(), self.current())
    }
    fn variable(&mut self, name: StringId) -> ExprId {
        let binding = self.scopes.resolve(name, self.environment);
        if let Binding::Local(id) = binding {
            self.scopes.local(id).is_mentioned = true;
        }
        self.ended(ExprKind::Variable(name, binding), self.previous())
    }
    fn parenthesized(&mut self, inner: &mut ExprId) {
        *inner = self.ended(ExprKind::Parenthesized(*inner), self.first(*inner) - 1);
    }
    fn push(&mut self, value: &mut ExprId) {
        self.values.push(*value);
    }
    fn index(&mut self, table: &mut ExprId, key: ExprId) {
        *table = self.ended(ExprKind::Index { table: *table, key }, self.first(*table));
    }
    fn method(&mut self, object: &mut ExprId, name: StringId) {
        let key = self.name_key(name);
        *object = self.ended(ExprKind::Method { object: *object, key }, self.first(*object));
        self.push(object);
    }
    fn call(&mut self, callee: &mut ExprId, last_argument: Option<ExprId>, _: u32) {
        let at = self.values.iter().rposition(|value| value == callee).expect("the callee was pushed");
        let arguments = self.values.drain(at..).skip(1).chain(last_argument).collect();
        *callee = self.ended(ExprKind::Call { callee: *callee, arguments }, self.first(*callee));
    }
    fn unary(&mut self, op: UnaryOp, operand: &mut ExprId, _: u32) {
        *operand = self.ended(ExprKind::Unary(op, *operand), self.first(*operand) - 1);
    }
    fn binary(&mut self, op: BinaryOp, left: &mut ExprId, right: ExprId, _: u32) {
        *left = self.ended(ExprKind::Binary(op, *left, right), self.first(*left));
    }

    fn table_start(&mut self) -> Self::Table {
        (self.current(), Vec::new())
    }
    fn table_item(&mut self, table: &mut Self::Table, item: &mut ExprId) {
        table.1.push(Field { key: None, value: *item });
    }
    fn table_key(&mut self, _: &mut Self::Table, key: ExprId) -> ExprId {
        key
    }
    fn table_field(&mut self, table: &mut Self::Table, key: ExprId, value: &mut ExprId) {
        table.1.push(Field { key: Some(key), value: *value });
    }
    fn table_end(&mut self, (first, mut fields): Self::Table, last_item: Option<&mut ExprId>) -> ExprId {
        fields.extend(last_item.map(|item| Field { key: None, value: *item }));
        self.ended(ExprKind::Table(fields.into()), first)
    }

    fn function_start(&mut self, _: u32) {
        let (first, first_local) = (self.previous(), self.scopes.locals.len() as u32);
        self.functions.push(OpenFunction { first, first_local, ..Default::default() });
    }
    fn self_parameter(&mut self) {
        let id = self.scopes.declare(self.self_name, None);
        self.function().declared.push(id);
    }
    fn vararg_parameter(&mut self, name: Option<StringId>) {
        let (dots, token) = (self.previous() - u32::from(name.is_some()), name.map(|_| self.previous()));
        let table = name.or(self.arg).map(|name| self.scopes.declare(name, token));
        (self.function().dots, self.function().vararg_table) = (Some(dots), table);
    }
    fn parameters_end(&mut self) {
        self.blocks.push((Block { start: self.current() + 1, statements: Vec::new() }, self.scopes.depth()));
        self.function().parameters = self.enter_declared();
        self.function().vararg_table.inspect(|&id| self.scopes.enter(id));
    }
    fn function_end(&mut self, _: u32) -> ExprId {
        let OpenFunction { first, parameters, dots, vararg_table, reads_varargs, .. } =
            self.functions.pop().expect("a function is open");
        let function = Function { parameters, dots, vararg_table, reads_varargs, body: self.close_block() };
        self.ended(ExprKind::Function(Box::new(function)), first)
    }

    fn declare(&mut self, name: StringId) {
        let id = self.scopes.declare(name, Some(self.previous()));
        self.function().declared.push(id);
    }
    fn attribute(&mut self, attribute: Attribute) {
        let id = *self.function().declared.last().expect("a name was declared");
        self.scopes.local(id).attribute = Some(attribute);
    }
    fn locals(&mut self, values: List<ExprId>) {
        let (names, values) = (self.enter_declared(), self.list(values));
        self.is(StatementKind::Local { names, values });
    }
    fn local_function_start(&mut self, name: StringId) {
        self.declare(name);
        let id = self.function().declared[0];
        self.scopes.enter(id);
    }
    fn local_function(&mut self, function: ExprId) {
        let name = take(&mut self.function().declared)[0];
        self.is(StatementKind::LocalFunction { name, function });
    }
    fn declare_global(&mut self, name: Option<StringId>, _: bool) {
        self.function().globals.extend(name);
    }
    fn globals(&mut self) {
        take(&mut self.function().globals).into_iter().for_each(|name| self.scopes.bind(name, None));
        if !matches!(self.ending, Ending::Statement(_)) {
            self.is(StatementKind::Global { targets: Vec::new(), values: Vec::new() });
        }
    }
    fn global_target(&mut self, name: StringId) -> ExprId {
        self.ending = Ending::Nothing;
        self.ended(ExprKind::Variable(name, Binding::Global), self.previous())
    }
    fn define_globals(&mut self, targets: Vec<(StringId, ExprId)>, values: List<ExprId>, _: u32) {
        let (targets, values) = (targets.into_iter().map(|(_, target)| target).collect(), self.list(values));
        self.is(StatementKind::Global { targets, values });
    }
    fn global_function(&mut self, _: StringId, target: ExprId, function: ExprId, _: u32) {
        self.is(StatementKind::Function { target, function });
    }

    fn target(&mut self, target: &mut ExprId) {
        if let ExprKind::Variable(_, Binding::Local(id)) = self.expressions[target.0 as usize].kind {
            let is_upvalue = id.0 < self.function().first_local;
            self.scopes.local(id).is_assigned = true;
            self.scopes.local(id).is_assigned_as_upvalue |= is_upvalue;
        }
    }
    fn assign(&mut self, mut targets: Vec<ExprId>, last: ExprId, values: List<ExprId>) {
        targets.push(last);
        let values = self.list(values);
        self.is(StatementKind::Assign { targets, values });
    }
    fn function_statement(&mut self, target: ExprId, function: ExprId, _: u32) {
        self.is(StatementKind::Function { target, function });
    }
    fn call_statement(&mut self, call: ExprId) {
        self.is(StatementKind::Call(call));
    }
    fn return_statement(&mut self, values: List<ExprId>) {
        let values = self.list(values);
        self.is(StatementKind::Return(values));
    }
    fn statement_start(&mut self) {
        self.starts.push(self.current());
    }
    fn statement_end(&mut self) {
        let first = self.starts.pop().expect("a statement has started");
        let kind = match take(&mut self.ending) {
            Ending::Nothing => StatementKind::Empty,
            Ending::Block(block) => StatementKind::Do(block),
            Ending::Statement(kind) => kind,
            Ending::Label => return,
        };
        self.add_statement(kind, first, self.previous());
    }

    fn block_start(&mut self) {
        self.blocks.push((Block { start: self.current(), statements: Vec::new() }, self.scopes.depth()));
    }
    fn block_end(&mut self) {
        self.ending = Ending::Block(self.close_block());
    }

    fn if_start(&mut self) -> OpenIf {
        OpenIf::default()
    }
    fn branch_start(&mut self, state: &mut OpenIf, condition: ExprId) {
        state.condition = condition;
        self.block_start();
    }
    fn branch_end(&mut self, state: &mut OpenIf, _: bool) {
        state.branches.push((state.condition, self.close_block()));
    }
    fn if_end(&mut self, state: OpenIf) {
        let otherwise = self.ended_block();
        self.is(StatementKind::If { branches: state.branches, otherwise });
    }

    fn while_start(&mut self) -> OpenLoop {
        OpenLoop::default()
    }
    fn while_condition(&mut self, state: &mut OpenLoop, condition: ExprId) {
        state.condition = condition;
    }
    fn while_end(&mut self, state: OpenLoop) {
        let body = self.ended_block().expect("the body has ended");
        self.is(StatementKind::While { condition: state.condition, body });
    }
    fn repeat_start(&mut self) -> OpenLoop {
        self.blocks.push((Block { start: self.current() + 1, statements: Vec::new() }, self.scopes.depth()));
        OpenLoop::default()
    }
    fn repeat_end(&mut self, _: OpenLoop, condition: ExprId) {
        let body = self.close_block();
        self.is(StatementKind::Repeat { body, condition });
    }
    fn for_start(&mut self, _: LoopKind, name: StringId) -> OpenLoop {
        self.declare(name);
        OpenLoop { depth: self.scopes.depth(), ..Default::default() }
    }
    fn for_values(&mut self, _: LoopKind, values: List<ExprId>) {
        self.loop_values = self.list(values);
    }
    fn for_body_start(&mut self, _: LoopKind, state: &mut OpenLoop) {
        (state.names, state.values) = (self.enter_declared(), take(&mut self.loop_values));
    }
    fn for_body_end(&mut self, kind: LoopKind, state: &mut OpenLoop, _: u32) {
        let body = self.ended_block().expect("the body has ended");
        self.is(StatementKind::For {
            kind,
            names: take(&mut state.names),
            values: take(&mut state.values),
            body,
        });
    }
    fn for_end(&mut self, state: OpenLoop) {
        self.scopes.leave(state.depth);
    }

    fn jump(&mut self, (): (), label: Option<StringId>, _: u32) {
        self.is(label.map_or(StatementKind::Break, StatementKind::Goto));
    }
    fn label_start(&mut self, name: StringId, _: u32) {
        self.add_statement(StatementKind::Label(name), self.previous() - 1, self.current());
    }
    fn label_end(&mut self, (): (), _: bool) {
        self.ending = Ending::Label;
    }

    // These steps matter only to generated code. No jump is fused in a tree.
    fn index_start(&mut self, _: &mut ExprId) {}
    fn key_end(&mut self, _: &mut ExprId) {}
    fn last_argument(&mut self, _: &mut ExprId) {}
    fn binary_start(&mut self, _: BinaryOp, _: &mut ExprId) {}
    fn next_target(&mut self, _: &mut [ExprId], _: &ExprId) {}
    fn condition_end(&mut self, _: &mut OpenIf, _: &mut ExprId) {}
    fn branch_start_jumping(&mut self, _: ExprId) {}
    fn branch_continues(&mut self, _: &mut OpenIf) {}
    fn while_body_end(&mut self, _: &mut OpenLoop) {}
    fn jump_start(&mut self, _: bool) {}
}
