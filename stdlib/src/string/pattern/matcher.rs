//! Runs a compiled pattern over a subject, by backtracking over an explicit stack of choices.

use std::ops::Range;

use super::{CaptureKind, Form, MAX_CAPTURES, Pattern, PatternError, Step};

/// A repetition that has other lengths to try.
#[derive(Clone, Copy, Debug)]
struct Choice {
    step: usize,
    /// Where the length being tried ends.
    at: usize,
    /// Where the shortest length ends.
    floor: usize,
}

/// What a capture holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capture {
    /// A part of the subject.
    Text(Range<usize>),
    /// A position in it, counted from 1.
    Position(usize),
}

/// The working memory of matching, and the captures of the last match.
#[derive(Debug, Default)]
pub struct Matcher {
    choices: Vec<Choice>,
    /// Backtracking need not restore these: going forward again passes every later mark.
    spans: [Range<usize>; MAX_CAPTURES],
}

impl Matcher {
    /// The first match that begins at `start` or later. `start` is at most the subject's length.
    #[inline(always)]
    pub fn find(
        &mut self,
        pattern: &Pattern,
        subject: &[u8],
        start: usize,
    ) -> Result<Option<Range<usize>>, PatternError> {
        let run = match &pattern.form {
            Form::General => return self.search(pattern, subject, start),
            Form::OneByte => None,
            Form::OneRun(run) => Some(run),
        };
        let start = pattern.non_starters.end(subject, start);
        Ok((start < subject.len()).then(|| start..run.map_or(start + 1, |run| run.end(subject, start + 1))))
    }

    fn search(
        &mut self,
        pattern: &Pattern,
        subject: &[u8],
        mut start: usize,
    ) -> Result<Option<Range<usize>>, PatternError> {
        loop {
            if !pattern.anchored {
                start = pattern.non_starters.end(subject, start);
            }
            if let Some(end) = self.attempt(pattern, subject, start)? {
                return Ok(Some(start..end));
            }
            if pattern.anchored {
                return Ok(None);
            }
            start = pattern.leading_run.as_ref().map_or(start, |run| run.end(subject, start)) + 1;
            if start > subject.len() {
                return Ok(None);
            }
        }
    }

    /// A capture of the last match, which was `whole`. That is also the first capture of a pattern with none.
    #[inline]
    pub fn capture(
        &self,
        pattern: &Pattern,
        index: usize,
        whole: &Range<usize>,
    ) -> Result<Capture, PatternError> {
        match pattern.captures.get(index) {
            Some(CaptureKind::Text) => Ok(Capture::Text(self.spans[index].clone())),
            Some(CaptureKind::Whole) => Ok(Capture::Text(whole.clone())),
            Some(CaptureKind::Position) => Ok(Capture::Position(self.spans[index].start + 1)),
            Some(CaptureKind::Unfinished) => Err(PatternError::UnfinishedCapture),
            None if index == 0 => Ok(Capture::Text(whole.clone())),
            None => Err(PatternError::BadReplacementCapture(index as u8 + 1)),
        }
    }

    /// Where the match that begins at `at` ends.
    #[inline(always)]
    fn attempt(
        &mut self,
        pattern: &Pattern,
        subject: &[u8],
        mut at: usize,
    ) -> Result<Option<usize>, PatternError> {
        self.choices.clear();
        let mut index = 0;
        while let Some(step) = pattern.steps.get(index) {
            let rest = &subject[at..];
            let reached = match step {
                Step::Literal(text) => {
                    starts_with(rest, &pattern.literals[text.clone()]).then_some(at + text.len())
                }
                Step::Exactly(count, set) => {
                    let taken = rest.get(..*count);
                    taken
                        .is_some_and(|bytes| bytes.iter().all(|&byte| set.contains(byte)))
                        .then_some(at + count)
                }
                Step::Optional(set) => match rest.first() {
                    Some(&byte) if set.contains(byte) => Some(self.choose(index, at + 1, at)?),
                    _ => Some(at),
                },
                Step::Longest { min, run, .. } => match run.end(subject, at) {
                    end if end > at => Some(self.choose(index, end, at + usize::from(*min))?),
                    _ => (*min == 0).then_some(at),
                },
                Step::Shortest { set, skip } => match rest.first() {
                    Some(&byte) if set.contains(byte) => {
                        Some(self.choose(index, skip.end(subject, at), at)?)
                    }
                    _ => Some(at),
                },
                Step::Whole { min, run } => {
                    Some(run.end(subject, at)).filter(|&end| end >= at + usize::from(*min))
                }
                Step::Open(capture) => {
                    self.spans[usize::from(*capture)].start = at;
                    Some(at)
                }
                Step::Close(capture) => {
                    self.spans[usize::from(*capture)].end = at;
                    Some(at)
                }
                Step::Again(capture) => {
                    let text = &subject[self.spans[usize::from(*capture)].clone()];
                    rest.starts_with(text).then_some(at + text.len())
                }
                Step::Balanced(open, close) => balanced_len(rest, *open, *close).map(|len| at + len),
                Step::Frontier(set) => {
                    let is_inside = |at: usize| set.contains(subject.get(at).copied().unwrap_or(0));
                    (!is_inside(at.wrapping_sub(1)) && is_inside(at)).then_some(at)
                }
                Step::End => rest.is_empty().then_some(at),
                Step::DepthLimit(limit) if self.choices.len() as isize > *limit => {
                    return Err(PatternError::TooComplex);
                }
                Step::DepthLimit(_) => Some(at),
                Step::Flaw(flaw) => return Err(*flaw),
            };
            (index, at) = match reached {
                Some(reached) => (index + 1, reached),
                None => match self.backtrack(pattern, subject) {
                    Some(choice) => (choice.step + 1, choice.at),
                    None => return Ok(None),
                },
            };
        }
        Ok(Some(at))
    }

    #[inline(always)]
    fn choose(&mut self, step: usize, at: usize, floor: usize) -> Result<usize, PatternError> {
        self.choices.try_reserve(1).map_err(|_| PatternError::OutOfMemory)?;
        self.choices.push(Choice { step, at, floor });
        Ok(at)
    }

    /// Moves the latest choice that has another length on to it.
    #[inline(always)]
    fn backtrack(&mut self, pattern: &Pattern, subject: &[u8]) -> Option<Choice> {
        loop {
            let choice = self.choices.last_mut()?;
            let other_end = match &pattern.steps[choice.step] {
                Step::Longest { next, .. } => {
                    let shorter =
                        subject[choice.floor..choice.at].iter().rposition(|&byte| next.contains(byte));
                    shorter.map(|len| choice.floor + len)
                }
                Step::Shortest { set, skip } => subject
                    .get(choice.at)
                    .filter(|&&byte| set.contains(byte))
                    .map(|_| skip.end(subject, choice.at + 1)),
                // Leaving out an optional byte is its last alternative, and closes the choice.
                _ => return self.choices.pop().map(|choice| Choice { at: choice.floor, ..choice }),
            };
            if let Some(at) = other_end {
                choice.at = at;
                return Some(*choice);
            }
            self.choices.pop();
        }
    }
}

/// Literals are short and mostly differ at once, so a loop beats a call of `memcmp`.
#[inline(always)]
pub(super) fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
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

/// `memchr`, after a look at the first word, where the byte often is.
#[inline(always)]
pub(super) fn find_byte(byte: u8, text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let Some((word, rest)) = text.split_first_chunk() else {
        return text.iter().position(|&other| other == byte);
    };
    let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
    match differences.wrapping_sub(ONES) & !differences & (ONES << 7) {
        0 => memchr::memchr(byte, rest).map(|at| word.len() + at),
        zero_bytes => Some(zero_bytes.trailing_zeros() as usize / 8),
    }
}

/// Where `needle` first occurs in `text`, in linear time.
#[inline]
pub fn find_plain(text: &[u8], needle: &[u8]) -> Option<usize> {
    /// About as many false starts as cost the same as building a searcher.
    const PATIENCE: usize = 8;
    let Some((&first, tail)) = needle.split_first() else { return Some(0) };
    let mut from = 0;
    for _ in 0..PATIENCE {
        from += find_byte(first, &text[from..])? + 1;
        if starts_with(&text[from..], tail) {
            return Some(from - 1);
        }
    }
    memchr::memmem::find(&text[from..], needle).map(|at| from + at)
}
