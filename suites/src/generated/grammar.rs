//! Reads the grammars in `generators/`, from which random Lua is written.
//!
//! A line such as `int:` starts a rule. Each of its alternatives is indented by two spaces, and has a weight,
//! optional conditions and a template, whose further lines are indented by four spaces or more.
//!
//! ```text
//! statement:
//!   3 [goto !deep +looping] for @>index = 1, `2 5 9` do
//!       $statement*3
//!     end
//! ```
//!
//! | Notation | Meaning |
//! |---|---|
//! | `$rule`, `$rule*3` | An expansion of the rule; one to three of them, each on a line |
//! | `` `a b c` `` | One of these words, each of which is a template |
//! | `@kind` | A visible variable of that kind. Without one, the alternative is not taken |
//! | `@+kind` | A new variable, visible from the next statement to the end of the block |
//! | `@>kind` | A new variable, visible in the indented block that follows |
//! | `@2` | The second variable of this alternative again |
//! | `[flag !flag]` | Taken only if the first is set and the second is not |
//! | `[+flag -flag]` | Sets and clears flags while the alternative is written |
//!
//! Each version rule that is true is a flag, and `deep` is set in deeply nested blocks.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;

/// A set of flags and of kinds of variable, which share one range of bits.
pub type Flags = u128;

pub enum Piece {
    Text(String),
    Choice(Vec<Vec<Piece>>),
    /// The start of a line, indented by this much more than the template's first.
    Line(usize),
    Rule {
        rule: usize,
        most: usize,
    },
    Variable(Flags),
    Declaration {
        kind: Flags,
        is_inner: bool,
    },
    Again(usize),
}

#[derive(Default)]
pub struct Alternative {
    pub weight: usize,
    pub needs: Flags,
    pub shuns: Flags,
    pub sets: Flags,
    pub clears: Flags,
    pub pieces: Vec<Piece>,
    /// It expands no rule.
    pub is_terminal: bool,
}

#[derive(Default)]
pub struct Rule {
    pub name: String,
    pub alternatives: Vec<Alternative>,
}

/// Rules, of which the first is the start.
#[derive(Default)]
pub struct Grammar {
    pub rules: Vec<Rule>,
    flags: Vec<String>,
}

impl Grammar {
    pub fn parse(text: &str) -> Result<Self> {
        let mut grammar = Self::default();
        let mut rule = 0;
        for (line, number) in text.lines().zip(1..) {
            grammar.read_line(line, &mut rule).with_context(|| format!("line {number}"))?;
        }
        for rule in &grammar.rules {
            ensure!(!rule.alternatives.is_empty(), "the rule {} is not defined", rule.name);
        }
        Ok(grammar)
    }

    /// The bit of a flag, or none if the grammar does not mention it.
    pub fn flag(&self, name: &str) -> Flags {
        self.flags.iter().position(|known| known == name).map_or(0, |bit| 1 << bit)
    }

    /// The name of a kind of variable.
    pub fn kind_name(&self, kind: Flags) -> &str {
        &self.flags[kind.ilog2() as usize][1..]
    }

    fn read_line(&mut self, line: &str, rule: &mut usize) -> Result<()> {
        let text = line.trim_start();
        match line.len() - text.len() {
            _ if text.is_empty() || text.starts_with("--") => {}
            0 => *rule = self.rule(text.strip_suffix(':').context("a rule's name ends in a colon")?),
            2 => {
                let alternative = self.read_alternative(text)?;
                self.rules.get_mut(*rule).context("no rule has started")?.alternatives.push(alternative);
            }
            indent => {
                let last = self.rules.get_mut(*rule).and_then(|rule| rule.alternatives.pop());
                let mut alternative = last.context("no alternative has started")?;
                alternative.pieces.push(Piece::Line(indent.checked_sub(4).context("odd indentation")?));
                let pieces = self.read_template(text, &mut alternative)?;
                alternative.pieces.extend(pieces);
                self.rules[*rule].alternatives.push(alternative);
            }
        }
        Ok(())
    }

    fn read_alternative(&mut self, text: &str) -> Result<Alternative> {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(\d+) ?(?:\[([-+!a-z_ ]+)\](?: |$))?(.*)").unwrap());
        let head = HEAD.captures(text).context("an alternative starts with its weight")?;
        let mut alternative =
            Alternative { weight: head[1].parse()?, is_terminal: true, ..Default::default() };
        for condition in head.get(2).iter().flat_map(|conditions| conditions.as_str().split(' ')) {
            let flag = self.add_flag(condition.trim_start_matches(['!', '+', '-']))?;
            *match condition.chars().next() {
                Some('!') => &mut alternative.shuns,
                Some('+') => &mut alternative.sets,
                Some('-') => &mut alternative.clears,
                _ => &mut alternative.needs,
            } |= flag;
        }
        alternative.pieces = self.read_template(&head[3], &mut alternative)?;
        Ok(alternative)
    }

    fn read_template(&mut self, text: &str, alternative: &mut Alternative) -> Result<Vec<Piece>> {
        static PIECE: LazyLock<Regex> = LazyLock::new(|| {
            let rule = r"\$(?<rule>[a-z_]+)(?:\*(?<most>\d+))?";
            let variable = r"@(?<new>[+>])?(?<kind>[a-z]+)|@(?<again>[1-9])";
            Regex::new(&format!("{rule}|{variable}|`(?<words>[^`]+)`|.[^$@`]*")).unwrap()
        });
        let mut pieces = Vec::new();
        for found in PIECE.captures_iter(text) {
            let part = |name| found.name(name).map(|part| part.as_str());
            let piece = if let Some(name) = part("rule") {
                alternative.is_terminal = false;
                Piece::Rule { rule: self.rule(name), most: part("most").map_or(Ok(1), str::parse)? }
            } else if let Some(name) = part("kind") {
                let kind = self.add_flag(&format!("@{name}"))?;
                alternative.needs |= if part("new").is_none() { kind } else { 0 };
                part("new")
                    .map_or(Piece::Variable(kind), |new| Piece::Declaration { kind, is_inner: new == ">" })
            } else if let Some(number) = part("again") {
                Piece::Again(number.parse::<usize>()? - 1)
            } else if let Some(words) = part("words") {
                let words = words.split(' ').map(|word| self.read_template(word, alternative));
                Piece::Choice(words.collect::<Result<_>>()?)
            } else {
                Piece::Text(found[0].to_owned())
            };
            pieces.push(piece);
        }
        Ok(pieces)
    }

    fn rule(&mut self, name: &str) -> usize {
        self.rules.iter().position(|rule| rule.name == name).unwrap_or_else(|| {
            self.rules.push(Rule { name: name.to_owned(), alternatives: Vec::new() });
            self.rules.len() - 1
        })
    }

    fn add_flag(&mut self, name: &str) -> Result<Flags> {
        if self.flag(name) == 0 {
            ensure!(self.flags.len() < Flags::BITS as usize, "too many flags");
            self.flags.push(name.to_owned());
        }
        Ok(self.flag(name))
    }
}
