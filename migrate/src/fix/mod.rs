//! Fixes: edits of a file's bytes, and putting many of them together.
//!
//! Every fix runs on the old version too. So a project keeps working while it moves, and can be traced again.

mod blocks;
mod editor;
mod helpers;
mod layout;
mod literals;
mod remedies;
mod removed;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use editor::Editor;
use foldhash::HashSet;
use frontends::tree::Span;
pub(crate) use helpers::is_helper_module;
pub(crate) use layout::Layout;

/// Edits that stand or fall together. Several findings may share them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fix(Arc<Edits>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Edits {
    edits: Vec<Edit>,
    /// The sections of the helper module that they call.
    helpers: Vec<String>,
    /// A statement that they need at the top of the file.
    preamble: Option<&'static str>,
    /// No other fix with a claim may touch these bytes in the same round.
    claim: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Edit {
    span: Span,
    order: Order,
    text: Vec<u8>,
}

/// Settles which of the edits at one offset comes first. Brackets nest by the width of what they enclose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Order {
    Closes(u64),
    Preamble,
    Inserts,
    Opens(std::cmp::Reverse<u64>),
    Replaces,
}

/// The fixes that go into one round of edits.
#[derive(Default)]
pub(crate) struct Patch {
    taken: HashSet<Fix>,
    /// Each with the number of its fix.
    edits: Vec<(Edit, usize)>,
    /// The ends of the spans that are replaced or claimed, by their starts.
    replaced: BTreeMap<u32, u32>,
    claimed: BTreeMap<u32, u32>,
    starts: BTreeSet<u32>,
    preamble: BTreeSet<&'static str>,
    pub helpers: BTreeSet<String>,
    /// Once it is applied: offsets of the old text that follow an edit, and where they have moved to.
    moves: Vec<(u32, u32)>,
}

impl Fix {
    pub fn suits(&self, pair: &crate::Pair) -> bool {
        !self.uses_helpers() || pair.has_require()
    }

    pub fn uses_helpers(&self) -> bool {
        !self.0.helpers.is_empty()
    }
}

/// Keeps words apart: `return#t` must not become `returncompat.len(t)`.
fn append(text: &mut Vec<u8>, more: &[u8]) {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    if is_word(text.last()) && is_word(more.first()) {
        text.push(b' ');
    }
    text.extend(more);
}

fn overlaps(spans: &BTreeMap<u32, u32>, span: Span) -> bool {
    spans.range(..span.end).next_back().is_some_and(|(_, &end)| end > span.start)
}

impl Patch {
    /// Takes `fix`, unless it gets in the way of one taken before.
    pub fn take(&mut self, fix: &Fix) -> bool {
        if self.taken.contains(fix) {
            return true;
        }
        let Edits { edits, helpers, preamble, claim } = &*fix.0;
        let covers_edit = |span: Span| {
            span.start < span.end && self.starts.range(span.start + 1..span.end).next().is_some()
        };
        if edits.iter().any(|edit| overlaps(&self.replaced, edit.span) || covers_edit(edit.span))
            || claim.is_some_and(|claim| overlaps(&self.claimed, claim))
        {
            return false;
        }
        for edit in edits {
            self.starts.insert(edit.span.start);
            self.replaced.extend((edit.order == Order::Replaces).then_some((edit.span.start, edit.span.end)));
            self.edits.push((edit.clone(), self.taken.len()));
        }
        self.claimed.extend(claim.map(|claim| (claim.start, claim.end)));
        self.helpers.extend(helpers.iter().cloned());
        self.preamble.extend(preamble);
        self.taken.insert(fix.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.taken.is_empty()
    }

    /// The edited text. `import` is the expression that loads the helper module.
    pub fn apply(&mut self, text: &[u8], layout: &Layout, import: &str) -> Vec<u8> {
        let import = (!self.helpers.is_empty() && !layout.has_import)
            .then(|| format!("local {} = {import}", layout.helper_name));
        let statements: Vec<_> = import.as_deref().into_iter().chain(self.preamble.iter().copied()).collect();
        if !statements.is_empty() {
            let span = Span { start: layout.top, end: layout.top };
            self.edits.push((Edit { span, order: Order::Preamble, text: layout.preamble(&statements) }, 0));
        }
        let nesting =
            |order, fix: usize| if matches!(order, Order::Closes(_)) { usize::MAX - fix } else { fix };
        self.edits.sort_by_key(|(edit, fix)| (edit.span.start, edit.order, nesting(edit.order, *fix)));
        let (mut edited, mut done) = (Vec::with_capacity(text.len() + 256), 0);
        for (edit, _) in &self.edits {
            append(&mut edited, &text[done..edit.span.start as usize]);
            append(&mut edited, &edit.text);
            done = edit.span.end as usize;
            self.moves.push((edit.span.end, edited.len() as u32));
        }
        append(&mut edited, &text[done..]);
        edited
    }

    /// Where the bytes of `span` are in the edited text, which has `len` bytes.
    pub fn follow(&self, span: Span, len: usize) -> Span {
        let moved = |offset: u32, is_start: bool| {
            let passed = self.moves.partition_point(|&(from, _)| from < offset + u32::from(is_start));
            self.moves[..passed].last().map_or(offset, |&(from, to)| to + offset - from).min(len as u32)
        };
        let start = moved(span.start, true);
        Span { start, end: moved(span.end, false).max(start) }
    }
}
