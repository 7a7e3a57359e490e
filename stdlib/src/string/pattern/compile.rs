//! From the text of a pattern to its steps.

use semantics::rules::data::DataRules;
use vm::locale::Locale;

use super::set::{ByteSet, Run};
use super::{Caret, Form, Group, Key, MAX_CAPTURES, Pattern, PatternError, Step};
use crate::sys::{ctype, until_nul};

/// The sets of `%a`, `%d` and the rest, each worked out for a locale when first needed.
#[derive(Debug, Default)]
pub struct Classes {
    sets: [Option<ByteSet>; 26],
    locale: Locale,
}

impl Classes {
    pub fn of(locale: Locale) -> Self {
        Self { sets: Default::default(), locale }
    }

    /// What `%` followed by `letter` stands for.
    #[inline(always)]
    fn escaped(&mut self, letter: u8, rules: &DataRules) -> ByteSet {
        let name = letter.to_ascii_lowercase();
        let class = match name {
            b'z' => Some(ByteSet::only(0)),
            b'g' if !rules.graph_class => None,
            _ => ctype::Class::named(name).map(|class| {
                *self.sets[usize::from(name - b'a')].get_or_insert_with(|| {
                    self.locale.apply(|| ByteSet::matching(|byte| class.contains(byte)))
                })
            }),
        };
        match class {
            Some(set) if name == letter => set,
            Some(set) => !set,
            None => ByteSet::only(letter),
        }
    }
}

/// How often a pattern is likely to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uses {
    One,
    Many,
}

/// Replaces `pattern`, whose memory is used again.
pub fn compile(
    pattern: &mut Pattern,
    Key { text, caret, .. }: Key,
    uses: Uses,
    classes: &mut Classes,
    rules: &DataRules,
) -> Result<(), PatternError> {
    let text = if rules.pattern_ends_at_nul { until_nul(text) } else { text };
    let anchored = caret == Caret::Anchor && text.starts_with(b"^");
    (pattern.form, pattern.first_choice) = (Form::General, 0);
    pattern.steps.clear();
    pattern.literals.clear();
    pattern.captures.clear();
    pattern.literals.try_reserve(text.len()).map_err(|_| PatternError::OutOfMemory)?;
    (pattern.anchored, pattern.non_starters, pattern.leading_run) = (anchored, Run::default(), None);
    let mut compiler = Compiler {
        rest: &text[usize::from(anchored)..],
        pattern,
        classes,
        rules,
        marks: 0,
        repetitions: 0,
        sealed: 0,
    };
    while !compiler.rest.is_empty() {
        compiler.pattern.steps.try_reserve(2).map_err(|_| PatternError::OutOfMemory)?;
        if let Err(flaw) = compiler.item() {
            compiler.pattern.steps.push(Step::Flaw(flaw));
            break;
        }
    }
    // The depth of a match is read off its open choices, so a pattern that may get too deep keeps them all.
    // A single attempt to match costs less than the analysis.
    if !(compiler.may_be_too_deep() || anchored && uses == Uses::One) {
        prune_choices(compiler.pattern);
        simplify(compiler.pattern);
    }
    Ok(())
}

struct Compiler<'a> {
    rest: &'a [u8],
    pattern: &'a mut Pattern,
    classes: &'a mut Classes,
    rules: &'a DataRules,
    /// Starts and ends of captures so far. Each takes the release's matcher one call deeper.
    marks: usize,
    /// Repetitions so far. Each takes the release's matcher one call deeper while it is an open choice.
    repetitions: usize,
    /// A capture starts or ends after this many steps, so none of them may grow.
    sealed: usize,
}

impl<'a> Compiler<'a> {
    fn item(&mut self) -> Result<(), PatternError> {
        let (step, rest) = match self.rest {
            [b'(', b')', rest @ ..] => return self.open(Group::Position, rest),
            [b'(', rest @ ..] => return self.open(Group::Unfinished, rest),
            [b')', rest @ ..] => return self.close(rest),
            [b'$'] => (Step::End, &[][..]),
            [b'%', b'b', open, close, rest @ ..] => (Step::Balanced(*open, *close), rest),
            [b'%', b'b', ..] => return Err(PatternError::MissingBalanceArguments),
            [b'%', b'f', b'[', ..] => {
                self.rest = &self.rest[2..];
                (Step::Frontier(self.set()?), self.rest)
            }
            [b'%', b'f', ..] => return Err(PatternError::MissingFrontierSet),
            [b'%', digit @ b'0'..=b'9', rest @ ..] => (self.back_reference(digit - b'0')?, rest),
            [byte, rest @ ..]
                if !matches!(byte, b'.' | b'%' | b'[')
                    && !matches!(rest, [b'?' | b'*' | b'+' | b'-', ..]) =>
            {
                // Fresh patterns are mostly plain text, which is taken a run at a time.
                let plain = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                let (text, rest) = self.rest.split_at(plain.max(1));
                self.literal(text);
                self.rest = rest;
                return Ok(());
            }
            _ => {
                let set = self.set()?;
                let Some(step) = self.rest.first().and_then(|&suffix| repetition(set, suffix)) else {
                    self.single(set);
                    return Ok(());
                };
                self.repetitions += 1;
                (step, &self.rest[1..])
            }
        };
        self.pattern.steps.push(step);
        self.go_on(rest);
        Ok(())
    }

    fn go_on(&mut self, rest: &'a [u8]) {
        self.rest = rest;
        if let Some(limit) = self.rules.pattern_depth
            && self.may_be_too_deep()
        {
            self.pattern.steps.push(Step::DepthLimit(limit as isize - 1 - self.marks as isize));
        }
    }

    fn may_be_too_deep(&self) -> bool {
        self.rules.pattern_depth.is_some_and(|limit| self.marks + self.repetitions >= limit)
    }

    fn open(&mut self, group: fn(usize) -> Group, rest: &'a [u8]) -> Result<(), PatternError> {
        if self.pattern.captures.len() == MAX_CAPTURES {
            return Err(PatternError::TooManyCaptures);
        }
        self.pattern.captures.push(group(self.pattern.steps.len()));
        self.mark(rest);
        Ok(())
    }

    fn close(&mut self, rest: &'a [u8]) -> Result<(), PatternError> {
        let Pattern { captures, steps, .. } = &mut self.pattern;
        let open = captures.iter_mut().rev().find_map(|group| match *group {
            Group::Unfinished(start) => Some((group, start)),
            _ => None,
        });
        let (group, start) = open.ok_or(PatternError::NothingToClose)?;
        *group = Group::Text(start..steps.len());
        self.mark(rest);
        Ok(())
    }

    fn mark(&mut self, rest: &'a [u8]) {
        (self.marks, self.sealed) = (self.marks + 1, self.pattern.steps.len());
        self.go_on(rest);
    }

    fn back_reference(&self, number: u8) -> Result<Step, PatternError> {
        match self.pattern.captures.get(usize::from(number).wrapping_sub(1)) {
            Some(Group::Text(steps)) => Ok(Step::Again(steps.clone())),
            // No text equals a position.
            Some(Group::Position(_)) => Ok(Step::One(ByteSet::EMPTY)),
            Some(Group::Unfinished(_)) | None => Err(PatternError::BadBackReference(number)),
        }
    }

    fn single(&mut self, set: ByteSet) {
        match set.only_member() {
            Some(byte) => self.literal(&[byte]),
            None => self.pattern.steps.push(Step::One(set)),
        }
    }

    /// Adds plain text, to the last step if that is plain text too.
    fn literal(&mut self, text: &[u8]) {
        let Pattern { steps, literals, .. } = &mut self.pattern;
        let joined = match &steps[self.sealed..] {
            [.., Step::Byte(_)] => 1,
            [.., Step::Literal(last)] => last.len(),
            _ => 0,
        };
        steps.truncate(steps.len() - usize::from(joined > 0));
        let start = literals.len() - joined;
        literals.extend_from_slice(text);
        steps.push(match literals[start..] {
            [byte] => Step::Byte(byte),
            _ => Step::Literal(start..literals.len()),
        });
    }

    /// Reads something that stands for one byte.
    #[inline(always)]
    fn set(&mut self) -> Result<ByteSet, PatternError> {
        let (set, rest) = match self.rest {
            [b'.', rest @ ..] => (ByteSet::ALL, rest),
            [b'%', letter, rest @ ..] => (self.classes.escaped(*letter, self.rules), rest),
            [b'%'] | [] => return Err(PatternError::EndsWithEscape),
            [b'[', rest @ ..] => {
                let negated = rest.starts_with(b"^");
                let (members, rest) = split_brackets(&rest[usize::from(negated)..])?;
                let set = self.members(members);
                (if negated { !set } else { set }, rest)
            }
            [byte, rest @ ..] => (ByteSet::only(*byte), rest),
        };
        self.rest = rest;
        Ok(set)
    }

    fn members(&mut self, mut text: &[u8]) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        loop {
            let (more, rest) = match text {
                [] => return set,
                [b'%', letter, rest @ ..] => (self.classes.escaped(*letter, self.rules), rest),
                // Left over when a range ends in `%`; it escapes the closing bracket.
                [b'%'] => (ByteSet::only(b']'), &[][..]),
                [first, b'-', last, rest @ ..] => (ByteSet::range(*first, *last), rest),
                [byte, rest @ ..] => (ByteSet::only(*byte), rest),
            };
            (set, text) = (set | more, rest);
        }
    }
}

/// Splits at the `]` that ends a set, which is neither its first member nor escaped.
fn split_brackets(text: &[u8]) -> Result<(&[u8], &[u8]), PatternError> {
    let mut at = 0;
    loop {
        match text.get(at).ok_or(PatternError::MissingBracket)? {
            b']' if at > 0 => return Ok((&text[..at], &text[at + 1..])),
            b'%' => at += 2,
            _ => at += 1,
        }
    }
}

#[inline(always)]
fn repetition(set: ByteSet, suffix: u8) -> Option<Step> {
    match suffix {
        b'?' => Some(Step::Optional(set)),
        b'*' | b'+' => {
            Some(Step::Longest { min: u8::from(suffix == b'+'), run: Run::bytewise(set), next: ByteSet::ALL })
        }
        b'-' => Some(Step::Shortest { set, skip: Run::default() }),
        _ => None,
    }
}

fn simplify(pattern: &mut Pattern) {
    if let [.., lazy, Step::Whole { min: 0, run }, Step::End] = &mut pattern.steps[..]
        && let Step::Shortest { set: ByteSet::ALL, .. } = lazy
    {
        *lazy = Step::UpToTrailing(run.set);
    }
    let is_choice =
        |step: &Step| matches!(step, Step::Optional(_) | Step::Longest { .. } | Step::Shortest { .. });
    pattern.first_choice = pattern.steps.iter().position(is_choice).unwrap_or(pattern.steps.len());
    pattern.form = match &pattern.steps[..] {
        _ if pattern.anchored => Form::General,
        [Step::One(_) | Step::Byte(_)] => Form::OneByte,
        [Step::Whole { min: 1, run }] => Form::OneRun(*run),
        _ => Form::General,
    };
}

/// Works out, from last to first, at which bytes the rest of the pattern can begin. Repetitions then try only
/// those lengths, and the search only those starts.
fn prune_choices(pattern: &mut Pattern) {
    let mut starters = ByteSet::ALL;
    // The rest of the pattern matches anywhere.
    let mut cannot_fail = true;
    let mut leading_run = None;
    for step in pattern.steps.iter_mut().rev() {
        let next = starters;
        (starters, cannot_fail, leading_run) = match *step {
            Step::Literal(ref text) => (ByteSet::only(pattern.literals[text.start]), false, None),
            Step::One(set) => (set, false, None),
            Step::Optional(set) => (set | next, cannot_fail, None),
            Step::Longest { min, run, .. } | Step::Whole { min, run } => {
                let run = Run::new(run.set);
                let has_no_choice = cannot_fail || run.set & next == ByteSet::EMPTY;
                *step =
                    if has_no_choice { Step::Whole { min, run } } else { Step::Longest { min, run, next } };
                (if min == 0 { run.set | next } else { run.set }, cannot_fail && min == 0, Some(run))
            }
            Step::Shortest { set, .. } => {
                let skip = Run::new(set & !next);
                *step = if skip.set == set {
                    Step::Whole { min: 0, run: skip }
                } else {
                    Step::Shortest { set, skip }
                };
                (set | next, cannot_fail, Some(Run::new(set)))
            }
            Step::Byte(first) | Step::Balanced(first, _) => (ByteSet::only(first), false, None),
            Step::Frontier(set) => (set & next, false, None),
            Step::End => (ByteSet::EMPTY, false, None),
            Step::UpToTrailing(_) | Step::Again(_) | Step::DepthLimit(_) | Step::Flaw(_) => {
                (ByteSet::ALL, false, None)
            }
        };
    }
    pattern.non_starters = Run::new(!starters);
    // With a back-reference, success depends on where the match began.
    pattern.leading_run =
        leading_run.filter(|_| !pattern.steps.iter().any(|step| matches!(step, Step::Again(_))));
}
