//! Runs a compiled pattern over a subject.
//!
//! All that a match remembers is where each step began. Those places give the captures, and when a step fails
//! they tell the repetitions before it which lengths they have tried.

use std::ops::Range;

use semantics::bytes;

use super::set::{ByteSet, Run};
use super::{Form, Group, Pattern, PatternError, Step};

/// What a capture holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capture {
    /// A part of the subject.
    Text(Range<usize>),
    /// A position in it, counted from 1.
    Position(usize),
}

/// Hears of the work of a search, which can take exponential time, and can end it.
pub trait Meter: Copy {
    /// A try has failed after reading about `bytes`.
    fn pay(self, bytes: usize) -> Result<(), PatternError>;
}

/// The working memory of matching, and the captures of the last match.
#[derive(Debug, Default)]
pub struct Matcher {
    /// Where each step began, and then where the last one ended.
    places: Vec<usize>,
    /// How many choices were open at each `Step::DepthLimit`.
    depths: Vec<usize>,
    /// What steps have read beyond where they ended, since the last payment.
    unpaid: usize,
}

impl Matcher {
    /// The first match that begins at `start` or later. `start` is at most the subject's length.
    #[inline(always)]
    pub fn find(
        &mut self,
        pattern: &Pattern,
        subject: &[u8],
        mut start: usize,
        meter: impl Meter,
    ) -> Result<Option<Range<usize>>, PatternError> {
        if self.places.len() <= pattern.steps.len() {
            self.make_room(pattern)?;
        }
        if pattern.anchored {
            if subject.get(start).is_some_and(|&byte| pattern.non_starters.set.contains(byte)) {
                return Ok(None);
            }
            return Ok(self
                .attempt(pattern, subject, start, meter)?
                .then(|| start..self.places[pattern.steps.len()]));
        }
        loop {
            let Some(candidate) = next_candidate(pattern, subject, start) else { return Ok(None) };
            start = candidate;
            let end = match &pattern.form {
                Form::General if self.attempt(pattern, subject, start, meter)? => {
                    self.places[pattern.steps.len()]
                }
                _ if start >= subject.len() => return Ok(None),
                Form::General => {
                    start = pattern.leading_run.as_ref().map_or(start, |run| run.end(subject, start)) + 1;
                    if start > subject.len() {
                        return Ok(None);
                    }
                    continue;
                }
                Form::OneByte => start + 1,
                Form::OneRun(run) => run.end(subject, start + 1),
            };
            if !matches!(pattern.form, Form::General) {
                self.places[..2].copy_from_slice(&[start, end]);
            }
            return Ok(Some(start..end));
        }
    }

    #[cold]
    fn make_room(&mut self, pattern: &Pattern) -> Result<(), PatternError> {
        let len = (pattern.steps.len() + 1).next_multiple_of(32);
        for list in [&mut self.depths, &mut self.places] {
            list.try_reserve(len).map_err(|_| PatternError::OutOfMemory)?;
            list.resize(len, 0);
        }
        Ok(())
    }

    /// A capture of the last match, which was `whole`. That is also the first capture of a pattern with none.
    #[inline(always)]
    pub fn capture(
        &self,
        pattern: &Pattern,
        index: usize,
        whole: &Range<usize>,
    ) -> Result<Capture, PatternError> {
        match pattern.captures.get(index) {
            Some(Group::Text(steps)) => Ok(Capture::Text(self.places[steps.start]..self.places[steps.end])),
            Some(Group::Position(step)) => Ok(Capture::Position(self.places[*step] + 1)),
            Some(Group::Unfinished(_)) => Err(PatternError::UnfinishedCapture),
            None if index == 0 => Ok(Capture::Text(whole.clone())),
            None => Err(PatternError::BadReplacementCapture(index as u8 + 1)),
        }
    }

    /// Whether a match begins at `at`.
    #[inline(never)]
    fn attempt(
        &mut self,
        pattern: &Pattern,
        subject: &[u8],
        mut at: usize,
        meter: impl Meter,
    ) -> Result<bool, PatternError> {
        let (mut index, mut paid_to) = (0, at);
        loop {
            self.places[index] = at;
            let Some(step) = pattern.steps.get(index) else { return Ok(true) };
            let next_is_in = |set: &ByteSet| subject.get(at).is_some_and(|&byte| set.contains(byte));
            let reached = match step {
                Step::Byte(byte) => (subject.get(at) == Some(byte)).then_some(at + 1),
                Step::Literal(text) => {
                    starts_with(&subject[at..], &pattern.literals[text.clone()]).then_some(at + text.len())
                }
                Step::One(set) => next_is_in(set).then_some(at + 1),
                Step::Optional(set) => Some(at + usize::from(next_is_in(set))),
                Step::Longest { min, run, .. } | Step::Whole { min, run } => {
                    Some(run.end(subject, at)).filter(|&end| end >= at + usize::from(*min))
                }
                Step::Shortest { skip, .. } => Some(skip.end(subject, at)),
                Step::End => (at == subject.len()).then_some(at),
                _ => self.rare_step(pattern, index, subject, at)?,
            };
            if let Some(reached) = reached {
                (index, at) = (index + 1, reached);
                continue;
            }
            meter.pay(at - paid_to + std::mem::take(&mut self.unpaid))?;
            let resumption = (index > pattern.first_choice).then(|| self.backtrack(pattern, index, subject));
            let Some(resumption) = resumption.flatten() else { return Ok(false) };
            (index, at, paid_to) = (resumption.0, resumption.1, resumption.1);
        }
    }

    /// Where a step of the less common kinds ends, if it matches.
    #[inline(never)]
    fn rare_step(
        &mut self,
        pattern: &Pattern,
        index: usize,
        subject: &[u8],
        at: usize,
    ) -> Result<Option<usize>, PatternError> {
        let rest = &subject[at..];
        Ok(match &pattern.steps[index] {
            Step::UpToTrailing(set) => Some(at + trailing_run(set, rest)),
            Step::Again(steps) => {
                let text = &subject[self.places[steps.start]..self.places[steps.end]];
                self.unpaid += text.len();
                rest.starts_with(text).then_some(at + text.len())
            }
            Step::Balanced(open, close) => {
                let len = balanced_len(rest, *open, *close);
                self.unpaid += if len.is_none() && rest.first() == Some(open) { rest.len() } else { 0 };
                len.map(|len| at + len)
            }
            Step::Frontier(set) => {
                let is_inside = |at: usize| set.contains(subject.get(at).copied().unwrap_or(0));
                (!is_inside(at.wrapping_sub(1)) && is_inside(at)).then_some(at)
            }
            Step::DepthLimit(limit) if self.depth(pattern, index, subject) as isize > *limit => {
                return Err(PatternError::TooComplex);
            }
            Step::Flaw(flaw) => return Err(*flaw),
            _ => Some(at),
        })
    }

    /// How many repetitions before step `index` the release's matcher would still be inside.
    fn depth(&mut self, pattern: &Pattern, index: usize, subject: &[u8]) -> usize {
        let mut depth = 0;
        for (earlier, step) in pattern.steps[..index].iter().enumerate().rev() {
            let start = self.places[earlier];
            depth += usize::from(match step {
                Step::Optional(_) => self.places[earlier + 1] > start,
                Step::Longest { run: Run { set, .. }, .. } | Step::Shortest { set, .. } => {
                    subject.get(start).is_some_and(|&byte| set.contains(byte))
                }
                Step::DepthLimit(_) => {
                    depth += self.depths[earlier];
                    break;
                }
                _ => false,
            });
        }
        self.depths[index] = depth;
        depth
    }

    /// Finds the last repetition before step `failed` that has another length. Returns the step after it, and
    /// where that now begins.
    #[inline(never)]
    fn backtrack(&self, pattern: &Pattern, failed: usize, subject: &[u8]) -> Option<(usize, usize)> {
        (pattern.first_choice..failed).rev().find_map(|index| {
            let (start, end) = (self.places[index], self.places[index + 1]);
            let other_end = match &pattern.steps[index] {
                Step::Optional(_) => (end > start).then_some(start),
                Step::Longest { min, next, .. } => {
                    let floor = start + usize::from(*min);
                    subject[floor..end].iter().rposition(|&byte| next.contains(byte)).map(|len| floor + len)
                }
                Step::Shortest { set, skip } => {
                    subject.get(end).filter(|&&byte| set.contains(byte)).map(|_| skip.end(subject, end + 1))
                }
                _ => None,
            };
            Some((index + 1, other_end?))
        })
    }
}

/// The first place from `start` at which a match is not plainly impossible.
#[inline(always)]
fn next_candidate(pattern: &Pattern, subject: &[u8], start: usize) -> Option<usize> {
    match &pattern.steps[..] {
        [Step::Literal(text), ..] => {
            Some(start + find_plain(&subject[start..], &pattern.literals[text.clone()])?)
        }
        [Step::Whole { run, .. }, Step::End] => Some(start + trailing_run(&run.set, &subject[start..])),
        _ => Some(pattern.non_starters.end(subject, start)),
    }
}

/// Where the run of `set` that ends `text` starts.
#[inline(never)]
fn trailing_run(set: &ByteSet, text: &[u8]) -> usize {
    text.iter().rposition(|&byte| !set.contains(byte)).map_or(0, |last| last + 1)
}

/// Literals are short and mostly differ at once, so a loop beats a call of `memcmp`.
#[inline(always)]
fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.len() >= prefix.len() && prefix.iter().zip(text).all(|(a, b)| a == b)
}

fn balanced_len(text: &[u8], open: u8, close: u8) -> Option<usize> {
    let inside = text.strip_prefix(&[open])?;
    let mut depth = 1usize;
    let closing = inside.iter().position(|&byte| {
        if byte == close {
            depth -= 1;
        } else if byte == open {
            depth += 1;
        }
        depth == 0
    });
    closing.map(|at| at + 2)
}

/// Where `needle` first occurs in `text`, in linear time.
#[inline(never)]
pub fn find_plain(text: &[u8], needle: &[u8]) -> Option<usize> {
    /// About as many false starts as cost the same as building a searcher.
    const PATIENCE: usize = 8;
    let Some((&first, tail)) = needle.split_first() else { return Some(0) };
    let mut from = 0;
    for _ in 0..PATIENCE {
        from += bytes::find(first, &text[from..])? + 1;
        if starts_with(&text[from..], tail) {
            return Some(from - 1);
        }
    }
    memchr::memmem::find(&text[from..], needle).map(|at| from + at)
}
