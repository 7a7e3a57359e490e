//! Sorting without running Lua code, where the order is known to compare numbers or strings.
//!
//! Each key becomes one or more integers that order as it does, and the elements are sorted by one integer after
//! another. The result is the releases' unless different elements tie. Where those end up depends on the releases'
//! quicksort, which then runs on the ranks found.

use std::ops::Range;

use semantics::number::Number;
use vm::Reservation;

use super::comparator::Comparator;
use super::quicksort::{self, Hand, Sequence};
use super::unstable::sort_unstable;
use crate::prelude::*;

/// The bytes of a string that go into one integer. Its last byte tells how many there were, or that more follow.
const CHUNK: usize = 7;

/// An element, by its place in the unsorted list.
#[derive(Clone, Copy, Default)]
struct Item {
    /// What it is being sorted by.
    key: u64,
    place: usize,
}

/// The keys of all the elements for one criterion.
enum Column<'a> {
    Numbers(Vec<u64>),
    Strings(Vec<&'a [u8]>),
}

/// Sorts the first `len` elements. Returns false, having done nothing, if they do not have fit keys.
pub(super) fn sort<'a>(lua: &'a Lua, list: Table<'a>, len: i64, order: &Comparator<'a>) -> Result<bool> {
    // For each element: itself, two items, its share of the runs, and its keys.
    let (each, mut memory) =
        (4 * size_of::<Item>() + order.criteria.len() * size_of::<&[u8]>(), Reservation::default());
    if !lua.try_reserve_memory(&mut memory, (len.max(0) as usize).saturating_mul(each)) {
        return Ok(false);
    }
    let Some((elements, items)) = sorted(lua, list, len, order) else { return lua.spend(0).map(|()| false) };
    items.iter().zip(1..).try_for_each(|(item, index)| list.set_int(lua, index, elements[item.place]))?;
    Ok(true)
}

fn sorted<'a>(
    lua: &'a Lua,
    list: Table<'a>,
    len: i64,
    order: &Comparator<'a>,
) -> Option<(Vec<Value<'a>>, Vec<Item>)> {
    let elements = collect(list.elements(1, len)?.values().map(Some))?;
    let columns = order.criteria.iter().map(|&criterion| {
        lua.spend(elements.len()).ok()?;
        let column = Column::new(lua, || elements.iter().map(|&element| order.key(criterion, element)))?;
        Some((column, if criterion.is_descending { u64::MAX } else { 0 }))
    });
    let columns: Vec<_> = columns.collect::<Option<_>>()?;
    let mut items = collect((0..elements.len()).map(|place| Some(Item { key: 0, place })))?;
    let ties = refine(lua, &mut items, &columns)?;

    let shows = |tie: &Range<usize>| {
        items[tie.clone()].windows(2).any(|pair| !is_same(elements[pair[0].place], elements[pair[1].place]))
    };
    if ties.iter().any(shows) {
        items.iter_mut().zip(0..).for_each(|(item, rank)| item.key = rank);
        ties.into_iter()
            .for_each(|tie| items[tie.clone()].iter_mut().for_each(|item| item.key = tie.start as u64));
        let mut unsorted = collect(items.iter().copied().map(Some))?;
        items.iter().for_each(|&item| unsorted[item.place] = item);
        items = unsorted;
        quicksort::sort(Ranks { lua, items: &mut items, hands: Default::default() }, len, &lua.rules().data)
            .ok()?;
    }
    Some((elements, items))
}

/// Sorts by each column, whose integers are flipped by the mask beside it. Returns the runs that tie in all.
fn refine(lua: &Lua, items: &mut [Item], columns: &[(Column, u64)]) -> Option<Vec<Range<usize>>> {
    let (mut ties, mut pending) = (Vec::new(), Vec::new());
    let mut next = Some((0..items.len(), 0, 0));
    while let Some((run, criterion, offset)) = next.take().or_else(|| pending.pop()) {
        let Some((column, mask)) = columns.get(criterion) else {
            ties.try_reserve(1).ok()?;
            ties.push(run);
            continue;
        };
        let (mut start, items) = (run.start, &mut items[run]);
        items.iter_mut().for_each(|item| item.key = column.integer(item.place, offset) ^ mask);
        sort_unstable(lua, items, |a, b| a.key.cmp(&b.key)).ok()?;
        for equal in items.chunk_by(|a, b| a.key == b.key) {
            let run = start..start + equal.len();
            start = run.end;
            if equal.len() > 1 {
                let goes_on =
                    matches!(column, Column::Strings(_)) && usize::from((equal[0].key ^ mask) as u8) > CHUNK;
                pending.try_reserve(1).ok()?;
                pending.push(if goes_on {
                    (run, criterion, offset + CHUNK)
                } else {
                    (run, criterion + 1, 0)
                });
            }
        }
    }
    Some(ties)
}

impl<'a> Column<'a> {
    fn new<Keys: ExactSizeIterator<Item = Option<Value<'a>>>>(
        lua: &Lua,
        keys: impl Fn() -> Keys,
    ) -> Option<Self> {
        if let Value::Str(_) = keys().next()?? {
            let text = |key| if let Some(Value::Str(text)) = key { Some(text.as_bytes()) } else { None };
            return lua.has_c_locale().then(|| collect(keys().map(text)))?.map(Self::Strings);
        }
        let integer = |key| if let Some(Value::Int(n)) = key { Some((n ^ i64::MIN) as u64) } else { None };
        let float = |key: Option<Value>| match key?.as_number()? {
            Number::Int(n) => (n.unsigned_abs() <= 1 << 53).then(|| float_key(n as f64)),
            // Adding zero makes the two zeros one.
            Number::Float(x) => (!x.is_nan()).then(|| float_key(x + 0.0)),
        };
        collect(keys().map(integer)).or_else(|| collect(keys().map(float))).map(Self::Numbers)
    }

    /// The integer for the key at `place`; of a string, for the chunk at `offset`.
    #[inline(always)]
    fn integer(&self, place: usize, offset: usize) -> u64 {
        match self {
            Self::Numbers(keys) => keys[place],
            Self::Strings(texts) => chunk(&texts[place][offset..]),
        }
    }
}

/// An integer that orders as the start of `text` does.
#[inline(always)]
pub(super) fn chunk(text: &[u8]) -> u64 {
    let start = match text.first_chunk() {
        Some(&word) => u64::from_be_bytes(word),
        None => text.iter().zip((0..8).rev()).fold(0, |word, (&byte, at)| word | u64::from(byte) << (8 * at)),
    };
    start & !0xff | text.len().min(CHUNK + 1) as u64
}

/// An integer that orders as the float does.
fn float_key(x: f64) -> u64 {
    if x.is_sign_negative() { !x.to_bits() } else { x.to_bits() | 1 << 63 }
}

/// Whether no script could tell the two apart.
fn is_same(a: Value<'_>, b: Value<'_>) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Float(_), _) | (_, Value::Float(_)) => false,
        _ => a.raw_equals(b),
    }
}

/// `None` if any item is, or if there is no memory.
fn collect<T>(items: impl ExactSizeIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let (mut all, len) = (Vec::new(), items.len());
    all.try_reserve_exact(len).ok()?;
    all.extend(items.map_while(|item| item));
    (all.len() == len).then_some(all)
}

/// Items whose keys are their ranks.
struct Ranks<'a> {
    lua: &'a Lua,
    items: &'a mut [Item],
    hands: [Item; 3],
}

impl Sequence for Ranks<'_> {
    type Error = ();

    #[inline(always)]
    fn read(&mut self, hand: Hand, index: i64) -> std::result::Result<(), ()> {
        self.hands[hand as usize] = self.items[index as usize - 1];
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, index: i64, hand: Hand) -> std::result::Result<(), ()> {
        self.items[index as usize - 1] = self.hands[hand as usize];
        Ok(())
    }

    #[inline(always)]
    fn less(&mut self, a: Hand, b: Hand) -> std::result::Result<bool, ()> {
        Ok(self.hands[a as usize].key < self.hands[b as usize].key)
    }

    fn start_partition(&mut self, len: usize) -> std::result::Result<(), ()> {
        self.lua.spend(len).map_err(drop)
    }

    fn invalid_order(&mut self) {}
}
