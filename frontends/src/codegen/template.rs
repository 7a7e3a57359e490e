//! The sizes of a table whose constructor has a *template*, as in LuaJIT.
//!
//! There the compiler stores a constructor's literals in a table of its own, which the running code copies and then
//! completes. The template is made at the first literal, with room for the entries so far, and grows as any table
//! does. So `{ 1, 2, 3 }` has an array part of 4 and `{ a, b, c }` one of 3, which `#` shows once there are holes.
//!
//! Only the sizes are worked out here, and the code is as on 5.1. What is computed is taken not to be nil, and a
//! computed key not to be an index.

use hashbrown::HashSet;
use semantics::census::Census;
use semantics::rules::runtime::RuntimeRules;

use crate::Constant;

/// A list with no literals starts with an array part of this size if it is about as long, or longer.
const LONG_LIST: u32 = 2048;
/// No array part holds a key from here on.
const INDEX_LIMIT: f64 = (1 << 27) as f64;

/// A key, as far as the compiler knows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKey {
    /// A whole number from 0 that an array part could hold.
    Index(u32),
    /// A string, which the template gets whatever its value is.
    Name,
    OtherLiteral,
    Computed,
}

impl EntryKey {
    pub fn of(literal: Option<Constant>) -> Self {
        match literal {
            Some(Constant::Str(_)) => Self::Name,
            Some(Constant::Float(key)) if (0.0..INDEX_LIMIT).contains(&key) && key.fract() == 0.0 => {
                Self::Index(key as u32)
            }
            Some(Constant::Nil) | None => Self::Computed,
            Some(_) => Self::OtherLiteral,
        }
    }
}

/// Which keys a table has, and where.
#[derive(Default)]
struct Parts {
    /// Whether each element from key 0 on has a value.
    array: Vec<bool>,
    nodes: u32,
    /// The indices in the hash part.
    far_indices: HashSet<u32, foldhash::fast::FixedState>,
    other_keys: u32,
}

impl Parts {
    fn new(last_index: Option<u32>, keys: u32, rules: &RuntimeRules) -> Self {
        // Most lists then grow in place.
        let mut array = Vec::with_capacity(if last_index.is_some() { 24 } else { 0 });
        array.resize(last_index.map_or(0, |last| last as usize + 1), false);
        Self { array, nodes: nodes_for(keys, rules), ..Self::default() }
    }

    fn size(&self) -> u32 {
        (self.array.len() as u32).saturating_sub(1)
    }

    fn hashed_keys(&self) -> u32 {
        self.far_indices.len() as u32 + self.other_keys
    }

    /// A key that gets nil may cause a rehash, but is taken to leave its node to the next one.
    fn store(&mut self, key: EntryKey, has_value: bool, rules: &RuntimeRules) {
        let index = if let EntryKey::Index(index) = key { Some(index) } else { None };
        let is_known = |index| (index as usize) < self.array.len() || self.far_indices.contains(&index);
        if !index.is_some_and(is_known) && self.hashed_keys() == self.nodes {
            self.rehash(index, rules);
        }
        match index {
            Some(index) if (index as usize) < self.array.len() => self.array[index as usize] = has_value,
            Some(index) if has_value => _ = self.far_indices.insert(index),
            Some(index) => _ = self.far_indices.remove(&index),
            None => self.other_keys += u32::from(has_value),
        }
    }

    fn rehash(&mut self, new_index: Option<u32>, rules: &RuntimeRules) {
        let mut census = Census::default();
        let elements = (0..).zip(&self.array).filter_map(|(index, &has_value)| has_value.then_some(index));
        elements
            .chain(self.far_indices.iter().copied())
            .chain(new_index)
            .for_each(|index| census.add(index, 1));
        let (size, held) = census.best_size(rules);
        self.nodes =
            nodes_for(census.total() - held + self.other_keys + u32::from(new_index.is_none()), rules);
        self.resize(if size == 0 { 0 } else { size as usize + 1 });
    }

    fn resize(&mut self, length: usize) {
        let cut_off = (0..).zip(&self.array).skip(length);
        self.far_indices.extend(cut_off.filter_map(|(index, &has_value)| has_value.then_some(index)));
        self.array.resize(length, false);
        for index in self.far_indices.extract_if(|&index| (index as usize) < length) {
            self.array[index as usize] = true;
        }
    }
}

fn nodes_for(keys: u32, rules: &RuntimeRules) -> u32 {
    if keys == 0 { 0 } else { keys.next_power_of_two().max(rules.least_part_size) }
}

/// The entries of a constructor so far.
#[derive(Default)]
pub(super) struct Template {
    /// The key of the last item, or 0 if there is none but an entry has that key.
    last_index: Option<u32>,
    /// The entries with any other key.
    fields: u32,
    /// What the literals have made, if there have been any.
    parts: Option<Parts>,
    /// The keys that are left to the running code.
    later: Vec<EntryKey>,
}

impl Template {
    /// Counts an item of the list, and returns its key.
    pub fn count_item(&mut self) -> EntryKey {
        let index = self.last_index.unwrap_or(0) + 1;
        self.last_index = Some(index);
        EntryKey::Index(index)
    }

    /// Counts an entry that names its key.
    pub fn count_field(&mut self, key: EntryKey) {
        match key {
            EntryKey::Index(0) => _ = self.last_index.get_or_insert(0),
            _ => self.fields += 1,
        }
    }

    /// Stores the value of the entry that was counted last.
    pub fn store(&mut self, key: EntryKey, literal: Option<Constant>, rules: &RuntimeRules) {
        if key == EntryKey::Computed || key != EntryKey::Name && literal.is_none() {
            return self.later.push(key);
        }
        let parts = self.parts.get_or_insert_with(|| Parts::new(self.last_index, self.fields, rules));
        parts.store(key, key == EntryKey::Name || literal != Some(Constant::Nil), rules);
    }

    /// The size of the array part, and a count of keys that stands for that of the hash part.
    pub fn sizes(self, rules: &RuntimeRules) -> (u32, u32) {
        let mut parts = match self.parts {
            Some(mut parts) => {
                let length = self.last_index.map_or(0, |last| last as usize + 1);
                parts.resize(length.max(parts.array.len()));
                parts
            }
            None => {
                let size = |last: u32| {
                    if last + 2 >= LONG_LIST { LONG_LIST } else { last.max(rules.least_part_size) }
                };
                Parts::new(self.last_index.map(size), self.fields, rules)
            }
        };
        self.later.into_iter().for_each(|key| parts.store(key, true, rules));
        // Our array part is never for key 0 alone. Without a hash part, the next key would give it the least size.
        let least = if parts.array.len() == 1 && parts.nodes == 0 { rules.least_part_size } else { 0 };
        let size = parts.size().max(least).max(self.last_index.unwrap_or(0));
        let fewest =
            if parts.nodes <= rules.least_part_size { parts.nodes.min(1) } else { parts.nodes / 2 + 1 };
        (size, self.fields.clamp(fewest, parts.nodes))
    }
}
