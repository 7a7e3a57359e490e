//! The directives that run in their order, before any handler: `set`, `rewrite`, `return`, `if` and `break`.

use bytes::Bytes;

use super::syntax::{Directive, Parsed};
use super::{Code, Loader, Template, values};
use crate::foreign::regex::Regex;

pub enum Step {
    Set(Bytes, Template),
    SetByLua(Bytes, &'static Code, Vec<Template>),
    Rewrite(Rewrite),
    Return(u16, Option<Template>),
    If(Condition, Vec<Step>),
    Break,
}

pub struct Rewrite {
    pub pattern: Regex,
    pub path: Template,
    pub query: Option<Template>,
    pub keeps_query: bool,
    pub then: AfterRewrite,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AfterRewrite {
    GoOn,
    Last,
    Break,
    Redirect(u16),
}

pub struct Condition {
    /// The name of a variable, in lower case.
    pub subject: Bytes,
    pub test: Test,
    pub is_negated: bool,
}

pub enum Test {
    IsSet,
    Equals(Template),
    Matches(Regex),
}

pub fn is_url(text: &[u8]) -> bool {
    ["http://", "https://", "$scheme"].iter().any(|start| text.starts_with(start.as_bytes()))
}

impl Loader {
    pub(super) fn step(&mut self, it: &Directive) -> Parsed<Option<Step>> {
        Ok(Some(match (super::handler_name(it).unwrap_or(&it.name), &it.args[..]) {
            ("set", [name, value]) => Step::Set(self.declare(it, name)?, self.template(it, value)?),
            ("set_by_lua", [name, code, args @ ..]) => {
                let args = args.iter().map(|arg| self.template(it, arg)).collect::<Parsed<_>>()?;
                Step::SetByLua(self.declare(it, name)?, self.code(it, code)?, args)
            }
            ("rewrite", [pattern, target]) => Step::Rewrite(self.rewrite(it, pattern, target, b"")?),
            ("rewrite", [pattern, target, flag]) => Step::Rewrite(self.rewrite(it, pattern, target, flag)?),
            ("return", [url]) if is_url(url) => Step::Return(302, Some(self.template(it, url)?)),
            ("return", [status, text @ ..]) if text.len() < 2 => {
                let code = values::parse(status).filter(|code| (100..1000).contains(code));
                let text = text.first().map(|text| self.template(it, text)).transpose()?;
                Step::Return(code.ok_or_else(|| it.invalid(status))?, text)
            }
            ("break", []) => Step::Break,
            ("if", _) => {
                let condition = self.condition(it)?;
                let step = |inner| self.step(inner)?.ok_or_else(|| Directive::unsupported(inner));
                Step::If(condition, it.children()?.iter().map(step).collect::<Parsed<_>>()?)
            }
            ("set" | "set_by_lua" | "rewrite" | "return" | "break", _) => return Err(it.miscounted()),
            _ => return Ok(None),
        }))
    }

    fn rewrite(&mut self, it: &Directive, pattern: &[u8], target: &Bytes, flag: &[u8]) -> Parsed<Rewrite> {
        if target.is_empty() {
            return Err(it.error("empty replacement"));
        }
        let then = match flag {
            b"permanent" => AfterRewrite::Redirect(301),
            b"redirect" => AfterRewrite::Redirect(302),
            b"" | b"last" | b"break" if is_url(target) => AfterRewrite::Redirect(302),
            b"" => AfterRewrite::GoOn,
            b"last" => AfterRewrite::Last,
            b"break" => AfterRewrite::Break,
            other => return Err(it.invalid(other)),
        };
        let (path, query) = crate::uri::split(target.strip_suffix(b"?").unwrap_or(target), b'?');
        Ok(Rewrite {
            pattern: self.regex(it, pattern, false)?,
            path: self.template(it, &target.slice_ref(path))?,
            query: query.map(|query| self.template(it, &target.slice_ref(query))).transpose()?,
            keeps_query: !target.ends_with(b"?"),
            then,
        })
    }

    fn condition(&mut self, it: &Directive) -> Parsed<Condition> {
        let invalid = || it.error("this condition is invalid or not supported");
        let mut words = it.args.clone();
        words
            .first_mut()
            .filter(|word| word.starts_with(b"("))
            .ok_or_else(invalid)
            .map(|word| *word = word.slice(1..))?;
        words
            .last_mut()
            .filter(|word| word.ends_with(b")"))
            .ok_or_else(invalid)
            .map(|word| word.truncate(word.len() - 1))?;
        let words = &words[usize::from(words[0].is_empty())..];
        let words = words.split_last().filter(|(last, _)| last.is_empty()).map_or(words, |(_, rest)| rest);
        let (subject, test, is_negated) = match words {
            [subject] => (subject, Test::IsSet, false),
            [subject, operator, operand] => {
                let test = match operator.strip_prefix(b"!").unwrap_or(operator) {
                    b"=" => Test::Equals(self.template(it, operand)?),
                    b"~" => Test::Matches(self.regex(it, operand, false)?),
                    b"~*" => Test::Matches(self.regex(it, operand, true)?),
                    _ => return Err(invalid()),
                };
                (subject, test, operator.starts_with(b"!"))
            }
            _ => return Err(invalid()),
        };
        // All that follows the dollar is the name, whatever its letters.
        let name =
            subject.strip_prefix(b"$").filter(|name| values::digits(name).is_none()).ok_or_else(invalid)?;
        let subject = Bytes::from(name.to_ascii_lowercase());
        self.uses.push((subject.clone(), it.place.clone()));
        Ok(Condition { subject, test, is_negated })
    }
}
