//! The grammar of functions and of `local` and `global` statements.

use super::fault::{Fault, Parsed};
use super::parser::{Enclosing, Parser};
use super::token::Token;
use super::{Attribute, Consumer, List};

impl<C: Consumer> Parser<'_, '_, C> {
    /// Reads a function from its parameters to its `end`.
    pub fn function_body(&mut self, is_method: bool, line: u32) -> Parsed<C::Expr> {
        let outer = std::mem::replace(&mut self.function, Enclosing { line, is_vararg: false });
        self.out.function_start(line);
        self.expect(Token::LeftParen)?;
        if is_method {
            self.out.self_parameter();
        }
        if !self.at(Token::RightParen) {
            self.parameters()?;
        }
        self.out.parameters_end();
        self.expect(Token::RightParen)?;
        self.statements()?;
        let last_line = self.line();
        self.close(Token::End, Token::Function, line)?;
        self.function = outer;
        Ok(self.out.function_end(last_line))
    }

    fn parameters(&mut self) -> Parsed {
        while self.at(Token::Name) {
            let name = self.name()?;
            self.out.declare(name);
            if !self.accept(Token::Comma)? {
                return Ok(());
            }
        }
        if !self.accept(Token::Dots)? {
            return self.error("<name> or '...' expected");
        }
        let name = if self.rules.named_varargs && self.at(Token::Name) { Some(self.name()?) } else { None };
        self.out.vararg_parameter(name);
        self.function.is_vararg = true;
        Ok(())
    }

    pub fn function_statement(&mut self, line: u32) -> Parsed {
        self.advance()?;
        let name = self.name()?;
        let mut target = self.out.variable(name);
        while self.at(Token::Dot) {
            self.field(&mut target)?;
        }
        let is_method = self.at(Token::Colon);
        if is_method {
            self.field(&mut target)?;
        }
        if self.rules.function_name_checked_first {
            self.out.target(&mut target);
        }
        let function = self.function_body(is_method, line)?;
        if !self.rules.function_name_checked_first {
            self.out.target(&mut target);
        }
        self.out.function_statement(target, function, line);
        Ok(())
    }

    pub fn local_statement(&mut self) -> Parsed {
        self.advance()?;
        if self.accept(Token::Function)? {
            let name = self.name()?;
            self.out.local_function_start(name);
            let function = self.function_body(false, self.line())?;
            self.out.local_function(function);
            return Ok(());
        }
        let shared = if self.rules.leading_attribute { self.attribute()? } else { None };
        let mut closes = false;
        loop {
            let name = self.name()?;
            self.out.declare(name);
            if let Some(attribute) = self.attribute()?.or(shared) {
                if attribute == Attribute::Close && std::mem::replace(&mut closes, true) {
                    return Err(
                        Fault::Semantic("multiple to-be-closed variables in local list".into()).into()
                    );
                }
                self.out.attribute(attribute);
            }
            if !self.accept(Token::Comma)? {
                break;
            }
        }
        let values = if self.accept(Token::Assign)? { self.expression_list()? } else { List::EMPTY };
        self.out.locals(values);
        Ok(())
    }

    fn attribute(&mut self) -> Parsed<Option<Attribute>> {
        if !(self.rules.attributes && self.accept(Token::Less)?) {
            return Ok(None);
        }
        let name = self.name()?;
        self.expect(Token::Greater)?;
        match self.out.strings().get(name) {
            b"const" => Ok(Some(Attribute::Const)),
            b"close" => Ok(Some(Attribute::Close)),
            other => Err(Fault::Semantic(format!("unknown attribute '{}'", other.escape_ascii())).into()),
        }
    }

    /// Whether the current name is a `global` that starts a declaration.
    pub fn at_contextual_global(&mut self) -> Parsed<bool> {
        Ok(self.rules.global_declarations
            && self.out.strings().get(self.lexer.payload.text) == b"global"
            && matches!(self.peek()?, Token::Name | Token::Function | Token::Less | Token::Star))
    }

    pub fn global_statement(&mut self, line: u32) -> Parsed {
        self.advance()?;
        if self.accept(Token::Function)? {
            let name = self.name()?;
            self.out.declare_global(Some(name), false);
            self.out.globals();
            let target = self.out.global_target(name);
            let function = self.function_body(false, self.line())?;
            self.out.global_function(name, target, function, line);
            return Ok(());
        }
        let all_const = self.global_attribute()?;
        if self.accept(Token::Star)? {
            self.out.declare_global(None, all_const);
        } else {
            self.global_names(all_const)?;
        }
        self.out.globals();
        Ok(())
    }

    fn global_names(&mut self, all_const: bool) -> Parsed {
        let mut names = Vec::new();
        while names.is_empty() || self.accept(Token::Comma)? {
            let name = self.name()?;
            let is_const = self.global_attribute()? || all_const;
            self.out.declare_global(Some(name), is_const);
            names.push(name);
        }
        if self.accept(Token::Assign)? {
            let (line, depth) = (self.line(), self.depth);
            let mut targets = Vec::new();
            for name in names {
                targets.push((name, self.out.global_target(name)));
                self.descend()?;
            }
            let values = self.expression_list()?;
            self.out.define_globals(targets, values, line);
            self.depth = depth;
        }
        Ok(())
    }

    /// Reads an optional attribute, and says whether it is `<const>`.
    fn global_attribute(&mut self) -> Parsed<bool> {
        match self.attribute()? {
            Some(Attribute::Close) => {
                Err(Fault::Semantic("global variables cannot be to-be-closed".into()).into())
            }
            attribute => Ok(attribute.is_some()),
        }
    }
}
