//! The grammar of blocks, control structures and assignments.

use semantics::rules::syntax::{FusedJumps, Nesting};

use super::expressions::Form;
use super::fault::Parsed;
use super::parser::Parser;
use super::token::Token;
use super::{Consumer, List, LoopKind};

impl<C: Consumer> Parser<'_, '_, C> {
    /// Whether the scope of the block's locals ends here. It does not at `until`.
    fn at_scope_end(&self) -> bool {
        matches!(self.token(), Token::End | Token::Else | Token::ElseIf | Token::Eof)
    }

    fn at_block_end(&self) -> bool {
        self.at_scope_end() || self.at(Token::Until)
    }

    pub fn statements(&mut self) -> Parsed {
        let depth = self.depth;
        if self.rules.nesting == Nesting::SyntaxLevels {
            self.descend()?;
        }
        while !self.at_block_end() {
            let is_last = self.at(Token::Return) || (self.at(Token::Break) && self.rules.break_ends_block);
            self.statement()?;
            if is_last || !self.rules.empty_statement {
                self.accept(Token::Semicolon)?;
            }
            if is_last {
                break;
            }
        }
        self.depth = depth;
        Ok(())
    }

    fn block(&mut self) -> Parsed {
        self.out.block_start();
        self.statements()?;
        self.out.block_end();
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        let (line, depth) = (self.line(), self.depth);
        if self.rules.nesting != Nesting::SyntaxLevels {
            self.descend()?;
        }
        self.out.statement_start();
        match self.token() {
            Token::Semicolon if self.rules.empty_statement => self.advance(),
            Token::If => self.if_statement(line),
            Token::While => self.while_statement(line),
            Token::Repeat => self.repeat_statement(line),
            Token::For => self.for_statement(line),
            Token::Do => {
                self.advance()?;
                self.block()?;
                self.close(Token::End, Token::Do, line)
            }
            Token::Function => self.function_statement(line),
            Token::Local => self.local_statement(),
            Token::Global => self.global_statement(line),
            Token::Name if self.at_contextual_global()? => self.global_statement(line),
            Token::Name if self.at_contextual_goto()? => {
                let jump = self.out.jump_start(false);
                self.jump(jump)
            }
            Token::Return => self.return_statement(),
            Token::DoubleColon => self.label(line),
            Token::Break | Token::Goto => {
                let jump = self.out.jump_start(self.at(Token::Break));
                self.jump(jump)
            }
            _ => self.expression_statement(),
        }?;
        self.out.statement_end();
        self.depth = depth;
        Ok(())
    }

    fn at_contextual_goto(&mut self) -> Parsed<bool> {
        Ok(self.rules.goto_is_contextual
            && self.out.strings().get(self.lexer.payload.text) == b"goto"
            && self.peek()? == Token::Name)
    }

    fn expression_statement(&mut self) -> Parsed {
        let mut first = C::Expr::default();
        let form = self.suffixed(&mut first)?;
        let is_assignment = match self.rules.call_ends_statement {
            true => form != Form::Call,
            false => matches!(self.token(), Token::Assign | Token::Comma),
        };
        if is_assignment {
            return self.assignment(first, form);
        }
        if form != Form::Call {
            return self.error("syntax error");
        }
        self.out.call_statement(first);
        Ok(())
    }

    fn assignment(&mut self, mut target: C::Expr, mut form: Form) -> Parsed {
        let mut earlier = Vec::new();
        loop {
            if form != Form::Assignable {
                return self.error("syntax error");
            }
            self.out.target(&mut target);
            if !self.accept(Token::Comma)? {
                break;
            }
            earlier.push(std::mem::take(&mut target));
            form = self.suffixed(&mut target)?;
            self.out.next_target(&mut earlier, &target);
            self.count_target(earlier.len())?;
        }
        self.expect(Token::Assign)?;
        let values = self.expression_list()?;
        self.out.assign(earlier, target, values);
        Ok(())
    }

    fn return_statement(&mut self) -> Parsed {
        self.advance()?;
        let values = if self.at_block_end() || self.at(Token::Semicolon) {
            List::EMPTY
        } else {
            self.expression_list()?
        };
        self.out.return_statement(values);
        Ok(())
    }

    fn if_statement(&mut self, line: u32) -> Parsed {
        let mut state = self.out.if_start();
        self.branch(&mut state)?;
        while self.at(Token::ElseIf) {
            self.branch(&mut state)?;
        }
        if self.accept(Token::Else)? {
            self.block()?;
        }
        self.close(Token::End, Token::If, line)?;
        self.out.if_end(state);
        Ok(())
    }

    fn branch(&mut self, state: &mut C::If) -> Parsed {
        self.advance()?;
        let mut condition = self.expression()?;
        self.out.condition_end(state, &mut condition);
        self.expect(Token::Then)?;
        let starts_with_fused_jump = match self.rules.fused_jumps {
            FusedJumps::Never => false,
            FusedJumps::Break => self.at(Token::Break),
            FusedJumps::BreakAndGoto => self.at(Token::Break) || self.at(Token::Goto),
        };
        if starts_with_fused_jump {
            let jump = self.out.branch_start_jumping(condition);
            self.jump(jump)?;
            if self.rules.fused_jump_skips_labels {
                self.idle_statements()?;
            }
            while self.accept(Token::Semicolon)? {}
            if self.at_scope_end() {
                self.out.block_end();
                return Ok(());
            }
            self.out.branch_continues(state);
        } else {
            self.out.branch_start(state, condition);
        }
        self.statements()?;
        self.out.branch_end(state, matches!(self.token(), Token::Else | Token::ElseIf));
        Ok(())
    }

    fn while_statement(&mut self, line: u32) -> Parsed {
        self.advance()?;
        let mut state = self.out.while_start();
        let condition = self.expression()?;
        self.out.while_condition(&mut state, condition);
        self.expect(Token::Do)?;
        self.block()?;
        self.out.while_body_end(&mut state);
        self.close(Token::End, Token::While, line)?;
        self.out.while_end(state);
        Ok(())
    }

    fn repeat_statement(&mut self, line: u32) -> Parsed {
        let state = self.out.repeat_start();
        self.advance()?;
        self.statements()?;
        self.close(Token::Until, Token::Repeat, line)?;
        let condition = self.expression()?;
        self.out.repeat_end(state, condition);
        Ok(())
    }

    fn for_statement(&mut self, line: u32) -> Parsed {
        self.advance()?;
        let name = self.name()?;
        let kind = match self.token() {
            Token::Assign => LoopKind::Numeric,
            Token::Comma | Token::In => LoopKind::Generic,
            _ => return self.error("'=' or 'in' expected"),
        };
        let mut state = self.out.for_start(kind, name);
        let (values, step_line) = match kind {
            LoopKind::Numeric => (self.loop_bounds()?, line),
            LoopKind::Generic => {
                while self.accept(Token::Comma)? {
                    let name = self.name()?;
                    self.out.declare(name);
                }
                self.expect(Token::In)?;
                let values_line = self.line();
                (self.expression_list()?, values_line)
            }
        };
        self.out.for_values(kind, values);
        self.expect(Token::Do)?;
        self.out.for_body_start(kind, &mut state);
        self.block()?;
        self.out.for_body_end(kind, &mut state, step_line);
        self.close(Token::End, Token::For, line)?;
        self.out.for_end(state);
        Ok(())
    }

    fn loop_bounds(&mut self) -> Parsed<List<C::Expr>> {
        let mut count = 0;
        for separator in [Token::Assign, Token::Comma, Token::Comma] {
            if count == 2 && !self.at(separator) {
                break;
            }
            self.expect(separator)?;
            let mut bound = self.expression()?;
            self.out.push(&mut bound);
            count += 1;
        }
        Ok(List { count, last: None })
    }

    fn jump(&mut self, state: C::Jump) -> Parsed {
        let (is_break, mut line) = (self.at(Token::Break), self.line());
        self.advance()?;
        if !is_break && self.rules.goto_line_is_label {
            line = self.line();
        }
        let label = if is_break { None } else { Some(self.name()?) };
        self.out.jump(state, label, line);
        Ok(())
    }

    fn label(&mut self, line: u32) -> Parsed {
        self.advance()?;
        let name = self.name()?;
        let state = self.out.label_start(name, line);
        self.expect(Token::DoubleColon)?;
        self.idle_statements()?;
        self.out.label_end(state, self.at_scope_end());
        Ok(())
    }

    /// Reads the statements that do nothing: labels and semicolons.
    fn idle_statements(&mut self) -> Parsed {
        while self.at(Token::DoubleColon) || self.rules.empty_statement && self.at(Token::Semicolon) {
            self.statement()?;
        }
        Ok(())
    }
}
