//! Lua patterns, compiled once and then matched without recursion. Nothing here knows the VM.
//!
//! A pattern has no alternatives or loops, so it compiles to a straight list of steps. The releases read a pattern
//! as they match it, and so report a flaw only when a match gets that far: here a flaw is a step like any other.

mod cache;
mod compile;
mod matcher;
mod set;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use cache::{Cache, Key};
pub use matcher::{Capture, Matcher, Meter, find_plain};
use semantics::rules::data::DataRules;
use set::{ByteSet, Run};

const MAX_CAPTURES: usize = 32;

const SPECIALS: ByteSet = ByteSet::of(b"^$*+?.([%-");

/// Whether the pattern `text` opens with `^` and plain bytes that `subject` does not start with. Tests for a prefix
/// often build their pattern afresh and mostly fail, and this spares them its compilation.
#[inline]
pub fn prefix_differs(text: &[u8], subject: &[u8]) -> bool {
    let Some(text) = text.strip_prefix(b"^") else { return false };
    let is_plain = |byte: u8| !SPECIALS.contains(byte) && byte != b')' && byte != 0;
    let common = text.iter().zip(subject).take_while(|&(&a, &b)| is_plain(a) && a == b).count();
    matches!(&text[common..], [byte, rest @ ..] if is_plain(*byte) && !matches!(rest, [b'?' | b'*' | b'-', ..]))
}

/// Whether `string.find` must treat `text` as a pattern rather than as plain text.
#[inline]
pub fn has_specials(text: &[u8], rules: &DataRules) -> bool {
    let end = |byte| byte == 0 && rules.pattern_ends_at_nul;
    text.iter().take_while(|&&byte| !end(byte)).any(|&byte| SPECIALS.contains(byte))
}

/// What a `^` at the start of a pattern means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caret {
    /// The match must begin where the search does.
    Anchor,
    /// It stands for itself, as in `string.gmatch`.
    Literal,
}

/// A compiled pattern.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    steps: Vec<Step>,
    /// The text of all `Step::Literal`s.
    literals: Vec<u8>,
    captures: Vec<Group>,
    anchored: bool,
    form: Form,
    /// No step before this one has another length to try.
    first_choice: usize,
    /// The bytes at which no match begins.
    non_starters: Run,
    /// A repetition that opens the pattern. A match that fails at the start of such a run fails all along it.
    leading_run: Option<Run>,
}

impl Pattern {
    /// Whether it can match only where the search begins.
    pub fn is_anchored(&self) -> bool {
        self.anchored
    }

    /// The most memory that compiling and matching `text` can take, unless it is too little to count.
    pub fn bytes_for(text: &[u8]) -> usize {
        if text.len() <= cache::MAX_TEXT_LEN {
            return 0;
        }
        let specials = text.iter().filter(|&&byte| SPECIALS.contains(byte)).count();
        2 * text.len() + (3 * specials + 1) * (size_of::<Step>() + 2 * size_of::<usize>())
    }

    /// How many captures it has.
    pub fn capture_count(&self) -> usize {
        self.captures.len()
    }
}

/// The commonest patterns are found by a scan alone, without running their steps.
#[derive(Clone, Copy, Debug, Default)]
enum Form {
    #[default]
    General,
    /// Any byte that can start a match is one.
    OneByte,
    /// A match is a whole run of the bytes that can start one.
    OneRun(Run),
}

/// A capture. It takes no steps of its own, since the matcher notes where each step begins.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Group {
    /// What these steps match.
    Text(Range<usize>),
    /// Where this step begins.
    Position(usize),
    /// It opens before this step, and has not been closed.
    Unfinished(usize),
}

#[derive(Clone, Debug)]
#[repr(u8)]
enum Step {
    Byte(u8),
    /// Two or more bytes of `Pattern::literals`.
    Literal(Range<usize>),
    /// One byte of a set.
    One(ByteSet),
    /// `?`.
    Optional(ByteSet),
    /// `*` or `+`. The steps after it can only begin at a byte of `next`, or at the end of the subject.
    Longest {
        min: u8,
        run: Run,
        next: ByteSet,
    },
    /// `-`. The steps after it cannot begin at a byte of `skip`.
    Shortest {
        set: ByteSet,
        skip: Run,
    },
    /// A repetition that takes its whole run, because no shorter length could help.
    Whole {
        min: u8,
        run: Run,
    },
    /// `.-` before a run of this set that ends the subject: everything up to the longest such run.
    UpToTrailing(ByteSet),
    /// `%1` to `%9`: the text that these steps matched.
    Again(Range<usize>),
    /// `%b`.
    Balanced(u8, u8),
    /// `%f`.
    Frontier(ByteSet),
    /// `$`.
    End,
    /// The release's recursive matcher is too deep here if more choices than this are open.
    DepthLimit(isize),
    Flaw(PatternError),
}

/// Why matching, or reading a capture, failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the messages describe them")]
pub enum PatternError {
    EndsWithEscape,
    MissingBracket,
    MissingBalanceArguments,
    MissingFrontierSet,
    NothingToClose,
    TooManyCaptures,
    BadBackReference(u8),
    BadReplacementCapture(u8),
    UnfinishedCapture,
    TooComplex,
    OutOfMemory,
    Halted,
}

impl PatternError {
    /// The release's message; `None` if memory has run out or the run is halted.
    pub fn message(self, rules: &DataRules) -> Option<String> {
        let message = match self {
            Self::EndsWithEscape => "malformed pattern (ends with '%')",
            Self::MissingBracket => "malformed pattern (missing ']')",
            Self::MissingBalanceArguments => rules.short_balance_message,
            Self::MissingFrontierSet => "missing '[' after '%f' in pattern",
            Self::NothingToClose => "invalid pattern capture",
            Self::TooManyCaptures => "too many captures",
            Self::BadBackReference(n) if rules.names_bad_back_reference => {
                return Some(format!("invalid capture index %{n}"));
            }
            Self::BadReplacementCapture(n) if rules.names_bad_replacement_capture => {
                return Some(format!("invalid capture index %{n}"));
            }
            Self::BadBackReference(_) | Self::BadReplacementCapture(_) => "invalid capture index",
            Self::UnfinishedCapture => "unfinished capture",
            Self::TooComplex => "pattern too complex",
            Self::OutOfMemory | Self::Halted => return None,
        };
        Some(message.to_owned())
    }
}
