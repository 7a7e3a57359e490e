//! Writes the program that a grammar, a version and a seed stand for.

use std::fmt::Write;

use compat_matrix::Language;
use semantics::Rules;

use super::grammar::{Alternative, Flags, Grammar, Piece};
use crate::random::Random;

/// The indentation from which the flag `deep` is set.
const DEEP: usize = 8;
/// At this depth of expansions within a line, a rule that can end does. Above it, it ever more often does.
const MAX_DEPTH: usize = 5;
/// Each program scales each weight by one of these. Leaving features out reaches states that an even mix
/// never does, such as a long loop with no call in it.
const EMPHASES: [usize; 8] = [0, 0, 0, 1, 1, 1, 2, 5];

/// A grammar, set to a version or a dialect.
pub struct Generator {
    grammar: Grammar,
    flags: Flags,
    deep: Flags,
}

impl Generator {
    pub fn new(grammar: Grammar, language: impl Into<Language>) -> Self {
        let rules = language.into().rules();
        let holding = Rules::rows().into_iter().filter(|(_, row)| {
            let of_dialect = row.dialects.iter().find(|&&(dialect, _)| Some(dialect) == rules.dialect);
            of_dialect.map_or(&row.values[rules.version as usize], |(_, value)| value) == "true"
        });
        let flags = holding.fold(0, |flags, (_, row)| flags | grammar.flag(row.name));
        Self { flags, deep: grammar.flag("deep"), grammar }
    }

    pub fn program(&self, seed: u64) -> String {
        let mut writer = Writer {
            generator: self,
            random: Random::new(seed),
            weights: vec![Vec::new(); self.grammar.rules.len()],
            text: String::new(),
            indent: 0,
            scope: Vec::new(),
            declared: 0,
        };
        writer.expand(0, self.flags, 0);
        writer.text + "\n"
    }
}

#[derive(Clone, Copy)]
struct Variable {
    kind: Flags,
    number: usize,
    /// The indentation of its block.
    indent: usize,
}

/// An alternative that is being written.
#[derive(Default)]
struct Expansion {
    flags: Flags,
    depth: usize,
    /// The indentation of its first line.
    indent: usize,
    mentioned: Vec<Variable>,
    /// Variables that become visible on the next line, and after their own statement.
    inner: Vec<Variable>,
    outer: Vec<Variable>,
}

struct Writer<'a> {
    generator: &'a Generator,
    random: Random,
    /// This program's weights, for each rule that it has used.
    weights: Vec<Vec<usize>>,
    text: String,
    indent: usize,
    scope: Vec<Variable>,
    declared: usize,
}

impl<'a> Writer<'a> {
    fn choose(&mut self, index: usize, flags: Flags, depth: usize) -> &'a Alternative {
        let rule = &self.generator.grammar.rules[index];
        if self.weights[index].is_empty() {
            let scale = |choice: &Alternative| choice.weight * self.random.pick(&EMPHASES);
            self.weights[index] = rule.alternatives.iter().map(scale).collect();
        }
        let deep = if self.indent >= DEEP { self.generator.deep } else { 0 };
        let flags = self.scope.iter().fold(flags | deep, |flags, variable| flags | variable.kind);
        let should_end = self.random.below(MAX_DEPTH) < depth;

        // The wishes are given up one by one, until some alternative is left.
        for (must_end, is_scaled) in [(should_end, true), (should_end, false), (false, true), (false, false)]
        {
            let open = rule.alternatives.iter().zip(&self.weights[index]).filter_map(|(choice, &scaled)| {
                let fits = flags & (choice.needs | choice.shuns) == choice.needs;
                let weight = if is_scaled { scaled } else { choice.weight };
                (fits && (choice.is_terminal || !must_end)).then_some((choice, weight))
            });
            if let total @ 1.. = open.clone().map(|(_, weight)| weight).sum() {
                let mut left = self.random.below(total);
                for (choice, weight) in open {
                    let Some(rest) = left.checked_sub(weight) else { return choice };
                    left = rest;
                }
            }
        }
        panic!("no alternative of {} fits after\n{}", rule.name, self.text)
    }

    fn expand(&mut self, rule: usize, flags: Flags, depth: usize) {
        let alternative = self.choose(rule, flags, depth);
        let flags = flags & !alternative.clears | alternative.sets;
        let mut expansion = Expansion { flags, depth, indent: self.indent, ..Expansion::default() };
        self.write(&alternative.pieces, &mut expansion);
        self.scope.extend(expansion.outer);
    }

    fn write(&mut self, pieces: &[Piece], expansion: &mut Expansion) {
        for piece in pieces {
            match *piece {
                Piece::Text(ref text) => self.text += text,
                Piece::Choice(ref words) => {
                    let word = self.random.pick(words);
                    self.write(word, expansion);
                }
                Piece::Line(more) => {
                    let indent = expansion.indent + more;
                    self.scope.extend(expansion.outer.extract_if(.., |variable| variable.indent >= indent));
                    self.start_line(indent);
                    self.scope.append(&mut expansion.inner);
                    expansion.depth = 0;
                }
                Piece::Rule { rule, most } => self.repeat(rule, most, expansion.flags, expansion.depth),
                Piece::Again(index) => _ = self.name(expansion.mentioned[index]),
                Piece::Variable(kind) => {
                    let variable = self.visible(kind);
                    expansion.mentioned.push(self.name(variable));
                }
                Piece::Declaration { kind, is_inner } => {
                    self.declared += 1;
                    let indent = self.indent + if is_inner { 2 } else { 0 };
                    let variable = self.name(Variable { kind, number: self.declared, indent });
                    if is_inner { &mut expansion.inner } else { &mut expansion.outer }.push(variable);
                    expansion.mentioned.push(variable);
                }
            }
        }
    }

    fn repeat(&mut self, rule: usize, most: usize, flags: Flags, depth: usize) {
        let indent = self.indent;
        let starts_line = self.text.is_empty() || self.text.trim_end_matches(' ').ends_with('\n');
        for turn in 0..=self.random.below(most) {
            if turn > 0 {
                self.start_line(indent);
            }
            self.expand(rule, flags, if starts_line { 0 } else { depth + 1 });
        }
    }

    fn start_line(&mut self, indent: usize) {
        self.indent = indent;
        self.scope.retain(|variable| variable.indent <= indent);
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', indent));
    }

    /// The nearer a variable, the likelier it is taken.
    fn visible(&mut self, kind: Flags) -> Variable {
        let mut candidates = self.scope.iter().rev().filter(|variable| variable.kind == kind);
        let count = candidates.clone().count();
        *candidates.nth(self.random.below(count).min(self.random.below(count))).expect("its kind is visible")
    }

    fn name(&mut self, variable: Variable) -> Variable {
        let kind = self.generator.grammar.kind_name(variable.kind);
        write!(self.text, "{kind}{}", variable.number).expect("a string takes any text");
        variable
    }
}

#[cfg(test)]
mod tests {
    use semantics::LuaVersion;

    use super::*;

    fn program(grammar: &str, version: LuaVersion) -> String {
        Generator::new(Grammar::parse(grammar).unwrap(), version).program(1)
    }

    #[test]
    fn a_variable_ends_with_its_block() {
        let grammar = "start:\n  1 for @>i do\n      $use\n    end\n    $use\nuse:\n  1 [-x] @i @1\n  1 $none\n\
                       none:\n  1 none";
        for seed in 0..20 {
            let text = Generator::new(Grammar::parse(grammar).unwrap(), LuaVersion::V54).program(seed);
            assert!(matches!(&*text, "for i1 do\n  i1 i1\nend\nnone\n" | "for i1 do\n  none\nend\nnone\n"));
        }
    }

    #[test]
    fn version_rules_are_flags() {
        let grammar = "start:\n  1 [goto] with\n  1 [!goto] without";
        assert_eq!(program(grammar, LuaVersion::V51), "without\n");
        assert_eq!(program(grammar, LuaVersion::V52), "with\n");
    }
}
