//! The parser's state, and its dealings with tokens and nesting.

use semantics::rules::syntax::{Nesting, SyntaxRules};

use super::Consumer;
use super::fault::{Fault, Parsed, describe};
use super::lexer::Lexer;
use super::token::Token;
use crate::input::Input;
use crate::{LoadError, LoadOptions, StringId};

/// The limit on nested C calls and syntax levels together. It also bounds the parser's own recursion.
pub(crate) const MAX_DEPTH: u32 = 200;

/// What the grammar needs to know of the function being read.
#[derive(Clone, Copy)]
pub(super) struct Enclosing {
    pub line: u32,
    pub is_vararg: bool,
}

pub(super) struct Parser<'a, 'r, C> {
    pub lexer: Lexer<'a, 'r>,
    pub rules: &'a SyntaxRules,
    pub out: &'a mut C,
    pub depth: u32,
    pub function: Enclosing,
    /// Wraps round each time that the reader is due an account.
    tokens: u8,
}

/// Reads a whole chunk into `out`, as the body of its main function, and then calls `finish`.
pub(crate) fn parse<C: Consumer>(
    input: &mut Input,
    options: &LoadOptions,
    out: &mut C,
    finish: impl FnOnce(&mut C),
) -> Result<(), LoadError> {
    let mut parser = Parser {
        lexer: Lexer::new(input, options.rules),
        rules: &options.rules.syntax,
        out,
        depth: options.depth,
        function: Enclosing { line: 0, is_vararg: true },
        tokens: 0,
    };
    let outcome = parser.chunk().map(|()| finish(parser.out));
    // The consumer's fault, if it has one, came first.
    match parser.out.take_fault().or(outcome.err()) {
        Some(fault) => Err(fault.into_error(&parser.lexer, options.chunk_name, options.rules)),
        None => Ok(()),
    }
}

impl<C: Consumer> Parser<'_, '_, C> {
    fn chunk(&mut self) -> Parsed {
        self.advance()?;
        self.statements()?;
        if self.at(Token::Eof) { Ok(()) } else { Err(self.expected(Token::Eof)) }
    }

    #[inline]
    pub fn token(&self) -> Token {
        self.lexer.token
    }

    #[inline]
    pub fn at(&self, token: Token) -> bool {
        self.lexer.token == token
    }

    #[inline]
    pub fn line(&self) -> u32 {
        self.lexer.line
    }

    pub fn advance(&mut self) -> Parsed {
        self.out.take_fault().map_or(Ok(()), Err)?;
        self.out.passed(self.lexer.line);
        self.tokens = self.tokens.wrapping_add(1);
        if self.tokens == 0 {
            self.account();
        }
        self.lexer.advance::<C>(self.out.strings())
    }

    #[cold]
    fn account(&mut self) {
        self.lexer.input.bytes_held = self.out.bytes_held();
        self.lexer.input.account(1 << u8::BITS);
    }

    pub fn peek(&mut self) -> Parsed<Token> {
        self.out.take_fault().map_or(Ok(()), Err)?;
        self.lexer.peek::<C>(self.out.strings())
    }

    #[inline]
    pub fn accept(&mut self, token: Token) -> Parsed<bool> {
        if self.at(token) { self.advance().map(|()| true) } else { Ok(false) }
    }

    #[inline]
    pub fn expect(&mut self, token: Token) -> Parsed {
        if self.at(token) { self.advance() } else { Err(self.expected(token)) }
    }

    /// Expects the token that closes `opener`, which stands at `line`.
    #[inline]
    pub fn close(&mut self, token: Token, opener: Token, line: u32) -> Parsed {
        if self.at(token) { self.advance() } else { Err(self.unclosed(token, opener, line)) }
    }

    #[inline]
    pub fn name(&mut self) -> Parsed<StringId> {
        let name = self.lexer.payload.text;
        self.expect(Token::Name).map(|()| name)
    }

    #[cold]
    pub fn error<T>(&self, message: &str) -> Parsed<T> {
        Err(Fault::Syntax(message.into()).into())
    }

    #[cold]
    fn expected(&self, token: Token) -> Box<Fault> {
        Fault::Syntax(format!("{} expected", describe(token, self.rules))).into()
    }

    #[cold]
    fn unclosed(&self, token: Token, opener: Token, line: u32) -> Box<Fault> {
        if line == self.line() {
            return self.expected(token);
        }
        let (token, opener) = (describe(token, self.rules), describe(opener, self.rules));
        Fault::Syntax(format!("{token} expected (to close {opener} at line {line})")).into()
    }

    /// Goes one level deeper. The caller restores `depth`.
    #[inline]
    pub fn descend(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth < MAX_DEPTH { Ok(()) } else { self.check_depth() }
    }

    #[cold]
    fn check_depth(&self) -> Parsed {
        Err(match self.rules.nesting {
            // A message handler, which starts beyond the limit, has a tenth more.
            Nesting::CStack if self.depth == MAX_DEPTH || self.depth >= MAX_DEPTH / 10 * 11 => {
                Fault::Runtime("C stack overflow".into()).into()
            }
            Nesting::SyntaxLevels if self.depth > MAX_DEPTH => {
                Fault::Bare("chunk has too many syntax levels".into()).into()
            }
            Nesting::CLevels if self.depth > MAX_DEPTH => self.too_many("C levels", MAX_DEPTH),
            _ => return Ok(()),
        })
    }

    /// Charges one more target of an assignment, which has `earlier` of them already, to the depth.
    pub fn count_target(&mut self, earlier: usize) -> Parsed {
        let room = MAX_DEPTH.saturating_sub(self.depth);
        match self.rules.nesting {
            Nesting::CStack => self.descend(),
            _ if earlier <= room as usize => Ok(()),
            Nesting::SyntaxLevels => Err(self.too_many("variables in assignment", room)),
            Nesting::CLevels => Err(self.too_many("C levels", MAX_DEPTH)),
        }
    }

    fn too_many(&self, what: &'static str, limit: u32) -> Box<Fault> {
        Fault::Limit { what, limit, function_line: self.function.line }.into()
    }
}
