//! The grammar of expressions.

use semantics::number::ArithOp;

use super::fault::Parsed;
use super::parser::Parser;
use super::token::Token;
use super::{BinaryOp, Consumer, List, UnaryOp};
use crate::{Comparison, Constant};

/// The outermost form of an expression that can start a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Assignable,
    Call,
    Parenthesized,
}

/// How tightly the unary operators bind.
const UNARY: u8 = 11;

impl BinaryOp {
    /// How tightly it binds: the higher, the tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Equal { .. } | Self::Order { .. } => 3,
            Self::Arith(ArithOp::BOr) => 4,
            Self::Arith(ArithOp::BXor) => 5,
            Self::Arith(ArithOp::BAnd) => 6,
            Self::Arith(ArithOp::Shl | ArithOp::Shr) => 7,
            Self::Concat => 8,
            Self::Arith(ArithOp::Add | ArithOp::Sub) => 9,
            Self::Arith(ArithOp::Pow) => UNARY + 1,
            Self::Arith(_) => 10,
        }
    }

    fn groups_right(self) -> bool {
        matches!(self, Self::Concat | Self::Arith(ArithOp::Pow))
    }
}

impl<C: Consumer> Parser<'_, '_, C> {
    #[inline]
    pub fn expression(&mut self) -> Parsed<C::Expr> {
        let mut value = C::Expr::default();
        self.operation(0, &mut value)?;
        Ok(value)
    }

    pub fn expression_list(&mut self) -> Parsed<List<C::Expr>> {
        let (mut count, mut last) = (1, self.expression()?);
        while self.accept(Token::Comma)? {
            self.out.push(&mut last);
            self.operation(0, &mut last)?;
            count += 1;
        }
        Ok(List { count, last: Some(last) })
    }

    /// Reads an expression whose binary operators all bind more tightly than `floor`.
    ///
    /// Results are built in place: copying one that has just been written stalls the processor.
    fn operation(&mut self, floor: u8, left: &mut C::Expr) -> Parsed {
        self.descend()?;
        match self.unary_operator() {
            Some(op) => {
                let line = self.line();
                self.advance()?;
                self.operation(UNARY, left)?;
                self.out.unary(op, left, line);
            }
            None => self.operand(left)?,
        }
        while !self.token().is_delimiter()
            && let Some(op) = self.binary_operator().filter(|op| op.precedence() > floor)
        {
            let line = self.line();
            self.advance()?;
            self.out.binary_start(op, left);
            let mut right = C::Expr::default();
            self.operation(op.precedence() - u8::from(op.groups_right()), &mut right)?;
            self.out.binary(op, left, right, line);
        }
        self.depth -= 1;
        Ok(())
    }

    fn unary_operator(&self) -> Option<UnaryOp> {
        Some(match self.token() {
            Token::Not => UnaryOp::Not,
            Token::Minus => UnaryOp::Minus,
            Token::Hash => UnaryOp::Len,
            Token::Tilde if self.rules.integer_operators => UnaryOp::BitNot,
            _ => return None,
        })
    }

    fn binary_operator(&self) -> Option<BinaryOp> {
        use BinaryOp::{Arith, Order};
        Some(match self.token() {
            Token::Plus => Arith(ArithOp::Add),
            Token::Minus => Arith(ArithOp::Sub),
            Token::Star => Arith(ArithOp::Mul),
            Token::Slash => Arith(ArithOp::Div),
            Token::Percent => Arith(ArithOp::Mod),
            Token::Caret => Arith(ArithOp::Pow),
            Token::Ampersand if self.rules.integer_operators => Arith(ArithOp::BAnd),
            Token::Pipe if self.rules.integer_operators => Arith(ArithOp::BOr),
            Token::Tilde if self.rules.integer_operators => Arith(ArithOp::BXor),
            Token::FloorDivide => Arith(ArithOp::IDiv),
            Token::ShiftLeft => Arith(ArithOp::Shl),
            Token::ShiftRight => Arith(ArithOp::Shr),
            Token::Concat => BinaryOp::Concat,
            Token::Equal => BinaryOp::Equal { expect: true },
            Token::NotEqual => BinaryOp::Equal { expect: false },
            Token::Less => Order { op: Comparison::Lt, reversed: false },
            Token::Greater => Order { op: Comparison::Lt, reversed: true },
            Token::LessEqual => Order { op: Comparison::Le, reversed: false },
            Token::GreaterEqual => Order { op: Comparison::Le, reversed: true },
            Token::And => BinaryOp::And,
            Token::Or => BinaryOp::Or,
            _ => return None,
        })
    }

    #[inline(always)]
    fn operand(&mut self, value: &mut C::Expr) -> Parsed {
        match self.token() {
            Token::Nil => *value = self.out.literal(Constant::Nil),
            Token::True => *value = self.out.literal(Constant::Bool(true)),
            Token::False => *value = self.out.literal(Constant::Bool(false)),
            Token::Numeral => *value = self.out.literal(self.lexer.payload.number),
            Token::String => *value = self.out.literal(Constant::Str(self.lexer.payload.text)),
            Token::Dots if self.function.is_vararg => *value = self.out.varargs(),
            Token::Dots => return self.error("cannot use '...' outside a vararg function"),
            Token::LeftBrace => return self.constructor(value),
            Token::Function => {
                self.advance()?;
                return self.function_body(false, self.line()).map(|function| *value = function);
            }
            _ => return self.suffixed(value).map(drop),
        }
        self.advance()
    }

    /// Reads a name or an expression in parentheses, with the indexing and calls that follow.
    pub fn suffixed(&mut self, value: &mut C::Expr) -> Parsed<Form> {
        let first_line = self.line();
        let mut form = match self.token() {
            Token::Name => {
                let name = self.name()?;
                *value = self.out.variable(name);
                Form::Assignable
            }
            Token::LeftParen => {
                self.advance()?;
                self.operation(0, value)?;
                self.close(Token::RightParen, Token::LeftParen, first_line)?;
                self.out.parenthesized(value);
                Form::Parenthesized
            }
            _ => return self.error("unexpected symbol"),
        };
        loop {
            form = match self.token() {
                Token::Dot => {
                    self.field(value)?;
                    Form::Assignable
                }
                Token::LeftBracket => {
                    self.out.index_start(value);
                    let key = self.bracketed_key()?;
                    self.out.index(value, key);
                    Form::Assignable
                }
                Token::Colon => {
                    self.advance()?;
                    let name = self.name()?;
                    self.out.method(value, name);
                    self.call(value, first_line)?;
                    Form::Call
                }
                Token::LeftParen | Token::LeftBrace | Token::String => {
                    self.out.push(value);
                    self.call(value, first_line)?;
                    Form::Call
                }
                _ => return Ok(form),
            };
        }
    }

    /// Reads `.name` or `:name` as an index into `table`.
    pub fn field(&mut self, table: &mut C::Expr) -> Parsed {
        self.out.index_start(table);
        self.advance()?;
        let key = self.name_key()?;
        self.out.index(table, key);
        Ok(())
    }

    fn name_key(&mut self) -> Parsed<C::Expr> {
        let name = self.name()?;
        Ok(self.out.name_key(name))
    }

    fn bracketed_key(&mut self) -> Parsed<C::Expr> {
        self.advance()?;
        let mut key = self.expression()?;
        self.out.key_end(&mut key);
        self.expect(Token::RightBracket)?;
        Ok(key)
    }

    fn call(&mut self, callee: &mut C::Expr, first_line: u32) -> Parsed {
        let line = if self.rules.call_line_is_start { first_line } else { self.line() };
        let last_argument = match self.token() {
            Token::LeftParen if self.rules.ambiguous_call_is_error && line != self.lexer.last_line => {
                return self.error("ambiguous syntax (function call x new statement)");
            }
            Token::LeftParen => {
                self.advance()?;
                let mut last = if self.at(Token::RightParen) { None } else { self.expression_list()?.last };
                if let Some(last) = &mut last {
                    self.out.last_argument(last);
                }
                self.close(Token::RightParen, Token::LeftParen, line)?;
                last
            }
            Token::LeftBrace | Token::String => {
                let mut only = C::Expr::default();
                self.operand(&mut only)?;
                Some(only)
            }
            _ => return self.error("function arguments expected"),
        };
        self.out.call(callee, last_argument, line);
        Ok(())
    }

    /// Reads a constructor into `item`, which holds each of its values meanwhile.
    #[inline(never)]
    fn constructor(&mut self, item: &mut C::Expr) -> Parsed {
        let line = self.line();
        let mut table = self.out.table_start();
        self.advance()?;
        let mut has_item = false;
        while !self.at(Token::RightBrace) {
            if has_item {
                self.out.table_item(&mut table, item);
            }
            let key = match self.token() {
                Token::Name if self.peek()? == Token::Assign => Some(self.name_key()?),
                Token::LeftBracket => Some(self.bracketed_key()?),
                _ => None,
            };
            has_item = key.is_none();
            if let Some(key) = key {
                self.expect(Token::Assign)?;
                let field = self.out.table_key(&mut table, key);
                self.operation(0, item)?;
                self.out.table_field(&mut table, field, item);
            } else {
                self.operation(0, item)?;
            }
            if !matches!(self.token(), Token::Comma | Token::Semicolon) {
                break;
            }
            self.advance()?;
        }
        self.close(Token::RightBrace, Token::LeftBrace, line)?;
        *item = self.out.table_end(table, has_item.then_some(item));
        Ok(())
    }
}
