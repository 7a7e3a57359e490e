//! The grammar of expressions.

use semantics::number::ArithOp;

use super::fault::Parsed;
use super::parser::Parser;
use super::token::Token::{self, Symbol};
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
    fn precedence(self) -> u8 {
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
        self.operation(0)
    }

    pub fn expression_list(&mut self) -> Parsed<List<C::Expr>> {
        let (mut count, mut last) = (1, self.expression()?);
        while self.accept(Symbol(b','))? {
            self.out.push(&mut last);
            (count, last) = (count + 1, self.expression()?);
        }
        Ok(List { count, last: Some(last) })
    }

    /// Reads an expression whose binary operators all bind more tightly than `floor`.
    fn operation(&mut self, floor: u8) -> Parsed<C::Expr> {
        self.descend()?;
        let mut left = match self.unary_operator() {
            Some(op) => {
                let line = self.line();
                self.advance()?;
                let mut operand = self.operation(UNARY)?;
                self.out.unary(op, &mut operand, line);
                operand
            }
            None => self.operand()?,
        };
        while let Some(op) = self.binary_operator().filter(|op| op.precedence() > floor) {
            let line = self.line();
            self.advance()?;
            self.out.binary_start(op, &mut left);
            let right = self.operation(op.precedence() - u8::from(op.groups_right()))?;
            self.out.binary(op, &mut left, right, line);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn unary_operator(&self) -> Option<UnaryOp> {
        Some(match self.token() {
            Token::Not => UnaryOp::Not,
            Symbol(b'-') => UnaryOp::Minus,
            Symbol(b'#') => UnaryOp::Len,
            Symbol(b'~') if self.rules.integer_operators => UnaryOp::BitNot,
            _ => return None,
        })
    }

    fn binary_operator(&self) -> Option<BinaryOp> {
        use BinaryOp::{Arith, Order};
        Some(match self.token() {
            Symbol(b'+') => Arith(ArithOp::Add),
            Symbol(b'-') => Arith(ArithOp::Sub),
            Symbol(b'*') => Arith(ArithOp::Mul),
            Symbol(b'/') => Arith(ArithOp::Div),
            Symbol(b'%') => Arith(ArithOp::Mod),
            Symbol(b'^') => Arith(ArithOp::Pow),
            Symbol(b'&') if self.rules.integer_operators => Arith(ArithOp::BAnd),
            Symbol(b'|') if self.rules.integer_operators => Arith(ArithOp::BOr),
            Symbol(b'~') if self.rules.integer_operators => Arith(ArithOp::BXor),
            Token::FloorDivide => Arith(ArithOp::IDiv),
            Token::ShiftLeft => Arith(ArithOp::Shl),
            Token::ShiftRight => Arith(ArithOp::Shr),
            Token::Concat => BinaryOp::Concat,
            Token::Equal => BinaryOp::Equal { expect: true },
            Token::NotEqual => BinaryOp::Equal { expect: false },
            Symbol(b'<') => Order { op: Comparison::Lt, reversed: false },
            Symbol(b'>') => Order { op: Comparison::Lt, reversed: true },
            Token::LessEqual => Order { op: Comparison::Le, reversed: false },
            Token::GreaterEqual => Order { op: Comparison::Le, reversed: true },
            Token::And => BinaryOp::And,
            Token::Or => BinaryOp::Or,
            _ => return None,
        })
    }

    #[inline]
    fn operand(&mut self) -> Parsed<C::Expr> {
        let operand = match self.token() {
            Token::Nil => self.out.literal(Constant::Nil),
            Token::True => self.out.literal(Constant::Bool(true)),
            Token::False => self.out.literal(Constant::Bool(false)),
            Token::Numeral => self.out.literal(self.lexer.payload.number.into()),
            Token::String => self.out.literal(Constant::Str(self.lexer.payload.text)),
            Token::Dots if self.function.is_vararg => self.out.varargs(),
            Token::Dots => return self.error("cannot use '...' outside a vararg function"),
            Symbol(b'{') => return self.constructor(),
            Token::Function => {
                self.advance()?;
                return self.function_body(false, self.line());
            }
            _ => return Ok(self.suffixed()?.0),
        };
        self.advance()?;
        Ok(operand)
    }

    /// Reads a name or an expression in parentheses, with the indexing and calls that follow.
    pub fn suffixed(&mut self) -> Parsed<(C::Expr, Form)> {
        let first_line = self.line();
        let (mut value, mut form) = match self.token() {
            Token::Name => {
                let name = self.name()?;
                (self.out.variable(name), Form::Assignable)
            }
            Symbol(b'(') => {
                self.advance()?;
                let mut inner = self.expression()?;
                self.close(Symbol(b')'), Symbol(b'('), first_line)?;
                self.out.parenthesized(&mut inner);
                (inner, Form::Parenthesized)
            }
            _ => return self.error("unexpected symbol"),
        };
        loop {
            form = match self.token() {
                Symbol(b'.') => {
                    self.field(&mut value)?;
                    Form::Assignable
                }
                Symbol(b'[') => {
                    self.out.index_start(&mut value);
                    let key = self.bracketed_key()?;
                    self.out.index(&mut value, key);
                    Form::Assignable
                }
                Symbol(b':') => {
                    self.advance()?;
                    let name = self.name()?;
                    self.out.method(&mut value, name);
                    self.call(&mut value, first_line)?;
                    Form::Call
                }
                Symbol(b'(' | b'{') | Token::String => {
                    self.out.push(&mut value);
                    self.call(&mut value, first_line)?;
                    Form::Call
                }
                _ => return Ok((value, form)),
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
        Ok(self.out.literal(Constant::Str(name)))
    }

    fn bracketed_key(&mut self) -> Parsed<C::Expr> {
        self.advance()?;
        let mut key = self.expression()?;
        self.out.key_end(&mut key);
        self.expect(Symbol(b']'))?;
        Ok(key)
    }

    fn call(&mut self, callee: &mut C::Expr, first_line: u32) -> Parsed {
        let line = if self.rules.call_line_is_start { first_line } else { self.line() };
        let last_argument = match self.token() {
            Symbol(b'(') if self.rules.ambiguous_call_is_error && line != self.lexer.last_line => {
                return self.error("ambiguous syntax (function call x new statement)");
            }
            Symbol(b'(') => {
                self.advance()?;
                let mut last = if self.at(Symbol(b')')) { None } else { self.expression_list()?.last };
                if let Some(last) = &mut last {
                    self.out.last_argument(last);
                }
                self.close(Symbol(b')'), Symbol(b'('), line)?;
                last
            }
            Symbol(b'{') | Token::String => Some(self.operand()?),
            _ => return self.error("function arguments expected"),
        };
        self.out.call(callee, last_argument, line);
        Ok(())
    }

    fn constructor(&mut self) -> Parsed<C::Expr> {
        let line = self.line();
        let mut table = self.out.table_start();
        self.advance()?;
        while !self.at(Symbol(b'}')) {
            self.out.table_next(&mut table);
            let key = match self.token() {
                Token::Name if self.peek()? == Symbol(b'=') => Some(self.name_key()?),
                Symbol(b'[') => Some(self.bracketed_key()?),
                _ => None,
            };
            if let Some(key) = key {
                self.expect(Symbol(b'='))?;
                let field = self.out.table_key(&mut table, key);
                let value = self.expression()?;
                self.out.table_field(&mut table, field, value);
            } else {
                let value = self.expression()?;
                self.out.table_item(&mut table, value);
            }
            if !matches!(self.token(), Symbol(b',' | b';')) {
                break;
            }
            self.advance()?;
        }
        self.close(Symbol(b'}'), Symbol(b'{'), line)?;
        Ok(self.out.table_end(table))
    }
}
