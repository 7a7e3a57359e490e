//! Differences, as rules state them, and findings, which are differences at a place in a file.

use std::borrow::Cow;
use std::hash::BuildHasher;

use frontends::tree::Span;
use serde::{Deserialize, Serialize};

use crate::Rule;
use crate::fix::Fix;
use crate::pair::NameId;

/// How sure it is that the code behaves differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Certainty {
    /// It depends on values that are not known.
    Possible,
    /// Code of its kind nearly always does, or the trace saw the same values differ elsewhere.
    Likely,
    /// It does whenever it runs, or it was seen to.
    Certain,
}

/// How to keep the old behaviour of a call or an operator. A string names a section of `helpers.lua`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Remedy {
    None,
    /// Call this helper in place of the function or operator.
    Call(Cow<'static, str>),
    /// Pass the operand through this helper.
    Wrap(Cow<'static, str>),
    /// Write this in place of the operand, which is a string literal.
    Literal(Vec<u8>),
    /// Pass only so many arguments.
    Arguments(usize),
    /// Put the call in parentheses.
    FirstResult,
    /// Define this removed global, for the code that the call loads.
    Global(NameId),
    /// Call this helper in place of the table that holds the call's results and nothing else.
    List(Cow<'static, str>),
}

impl Remedy {
    pub const fn call(helper: &'static str) -> Self {
        Self::Call(Cow::Borrowed(helper))
    }

    pub const fn wrap(helper: &'static str) -> Self {
        Self::Wrap(Cow::Borrowed(helper))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub rule: Rule,
    pub certainty: Certainty,
    /// What each version does.
    pub behaviour: [String; 2],
    /// The argument or operand that it is about, counted from 0.
    pub operand: Option<usize>,
    pub remedy: Remedy,
    pub cause: Option<Cause>,
}

/// Tells apart the ways in which the code that one call loads may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Cause {
    /// The rule within the code.
    rule: Rule,
    pub missing: Option<NameId>,
    /// A hash of the chunk's name. Chunks without names count as one.
    chunk: u64,
}

impl Cause {
    pub fn new(rule: Rule, missing: Option<NameId>, chunk: Option<&[u8]>) -> Self {
        Self { rule, missing, chunk: foldhash::quality::FixedState::default().hash_one(chunk) }
    }
}

/// What a message calls loaded code, which may have a name.
pub(crate) fn chunk_label(name: Option<&[u8]>) -> String {
    name.map_or("the code".into(), quoted)
}

impl Difference {
    pub fn certain(rule: Rule, old: impl Into<String>, new: impl Into<String>) -> Self {
        let behaviour = [old.into(), new.into()];
        Self {
            rule,
            certainty: Certainty::Certain,
            behaviour,
            operand: None,
            remedy: Remedy::None,
            cause: None,
        }
    }

    pub fn possible(rule: Rule, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self::certain(rule, old, new).certain_if(false)
    }

    /// `with` and `without` say what a version does that has some rule or lacks it.
    pub fn by_rule(
        rule: Rule,
        old_has_it: bool,
        with: impl Into<String>,
        without: impl Into<String>,
    ) -> Self {
        if old_has_it { Self::certain(rule, with, without) } else { Self::certain(rule, without, with) }
    }

    pub fn likely(rule: Rule, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { certainty: Certainty::Likely, ..Self::certain(rule, old, new) }
    }

    pub fn certain_if(self, is_certain: bool) -> Self {
        Self { certainty: if is_certain { self.certainty } else { Certainty::Possible }, ..self }
    }

    /// One instruction has one difference of each kind.
    pub fn kind(&self) -> (Rule, Option<usize>, Certainty, Option<Cause>) {
        (self.rule, self.operand, self.certainty, self.cause)
    }

    pub fn at(self, operand: usize) -> Self {
        Self { operand: Some(operand), ..self }
    }

    pub fn cured_by(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }
}

/// A place where the code would not do what it does now.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// How sure it is.
    pub certainty: Certainty,
    /// What the old version does, and what the new one does.
    pub behaviour: [String; 2],
    /// Its bytes in the file.
    pub span: Span,
    /// Whether the trace saw it.
    pub is_traced: bool,
    pub(crate) fix: Option<Fix>,
    /// The name whose absence it is about, which another file may supply.
    pub(crate) missing: Option<NameId>,
    pub(crate) cause: Option<Cause>,
}

impl Finding {
    pub(crate) fn new(span: Span, difference: Difference, fix: Option<Fix>) -> Self {
        let Difference { rule, certainty, behaviour, cause, .. } = difference;
        Self { rule, certainty, behaviour, span, is_traced: false, fix, missing: None, cause }
    }

    /// One of another checker's, for the same reports.
    pub fn without_fix(span: Span, rule: Rule, certainty: Certainty, behaviour: [String; 2]) -> Self {
        Self { rule, certainty, behaviour, span, is_traced: false, fix: None, missing: None, cause: None }
    }

    /// Two findings with the same one say the same.
    pub(crate) fn identity(&self) -> (Span, Rule, Option<Cause>) {
        (self.span, self.rule, self.cause)
    }

    /// Whether `--fix` has an edit for it.
    pub fn has_fix(&self) -> bool {
        self.fix.is_some()
    }
}

/// Bytes as a short Lua string, for a message.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    const LONGEST: usize = 100;
    let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    let escape = |c: char| match c {
        '\n' => "\\n".into(),
        '\t' => "\\t".into(),
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\{}", u32::from(c)),
        _ => c.to_string(),
    };
    format!(
        "\"{}{}\"",
        shown.chars().map(escape).collect::<String>(),
        if bytes.len() > LONGEST { "..." } else { "" }
    )
}
