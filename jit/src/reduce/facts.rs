//! What has been worked out so far, and on which paths it holds.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::graph::{Graph, Memory, Node, Op};

/// Operands are named by their origins, so that narrowing one does not hide what is known of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// The operation gives the fact's value.
    Gives(Op, [Option<Node>; 3]),
    /// The fact's value is this node with more known of it; for a condition, its outcome.
    Narrowed(Node),
    /// The fact's value is the record of this table.
    Record(Node),
    /// The collector has not seen the object yet.
    IsNew(Node),
}

type FactId = u32;

struct Fact {
    value: Node,
    /// Writing any of this ends it, unless that is in another table than the one that it is about.
    reads: Memory,
    table: Option<Node>,
    /// The one before with the same key.
    previous: Option<FactId>,
}

/// The facts that hold on a path. None is older than the last call, since no value is kept across one.
#[derive(Clone, Default)]
pub struct Known {
    first_word: usize,
    words: SmallVec<[u64; 4]>,
}

impl Known {
    fn insert(&mut self, fact: FactId) {
        if self.words.is_empty() {
            self.first_word = fact as usize / 64;
        }
        self.words.resize(fact as usize / 64 + 1 - self.first_word, 0);
        *self.words.last_mut().expect("it has grown") |= 1 << (fact % 64);
    }

    fn word(&self, index: usize) -> u64 {
        self.words.get(index.wrapping_sub(self.first_word)).copied().unwrap_or(0)
    }

    fn contains(&self, fact: FactId) -> bool {
        self.word(fact as usize / 64) >> (fact % 64) & 1 != 0
    }

    pub fn intersect(&mut self, other: &Known) {
        self.words.iter_mut().zip(self.first_word..).for_each(|(word, index)| *word &= other.word(index));
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

#[derive(Default)]
pub struct Facts {
    all: Vec<Fact>,
    latest: HashMap<Key, FactId>,
    /// `Key::Narrowed` is asked of every operand, so it has a table by node.
    narrowings: Vec<Option<FactId>>,
    /// One bit for each fact that a store can end.
    fragile: Vec<u64>,
}

impl Facts {
    pub fn recall(&self, known: &Known, key: Key) -> Option<Node> {
        let latest = match key {
            Key::Narrowed(node) => *self.narrowings.get(node.index())?,
            _ => self.latest.get(&key).copied(),
        };
        let mut candidates = std::iter::successors(latest, |&id| self.all[id as usize].previous)
            .take_while(|&id| id as usize >= known.first_word * 64);
        candidates.find(|&id| known.contains(id)).map(|id| self.all[id as usize].value)
    }

    pub fn note(&mut self, known: &mut Known, key: Key, value: Node, reads: Memory, table: Option<Node>) {
        let id = self.all.len() as FactId;
        let previous = if let Key::Narrowed(node) = key {
            self.narrowings.resize(self.narrowings.len().max(node.index() + 1), None);
            self.narrowings[node.index()].replace(id)
        } else {
            self.latest.insert(key, id)
        };
        self.all.push(Fact { value, reads, table, previous });
        self.fragile.resize(self.all.len().div_ceil(64), 0);
        self.fragile[id as usize / 64] |= u64::from(reads != Memory::NONE) << (id % 64);
        known.insert(id);
    }

    /// Ends the facts that depend on `writes`, which may be known to be in one `table`.
    pub fn forget(&self, known: &mut Known, graph: &Graph, writes: Memory, table: Option<Node>) {
        for (word, index) in known.words.iter_mut().zip(known.first_word..) {
            let mut rest = *word & self.fragile[index];
            while rest != 0 {
                let bit = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                let fact = &self.all[index * 64 + bit];
                if fact.reads.overlaps(writes)
                    && table.zip(fact.table).is_none_or(|(a, b)| graph.may_alias(a, b))
                {
                    *word &= !(1 << bit);
                }
            }
        }
    }
}
