//! Tables against a sorted map. The references settle the order of keys, so here it need only be complete and stable.

use std::collections::BTreeMap;

use super::{Random, collect_somehow, for_each_seed};
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::table::{KeyOrigin, Table};
use crate::value::{Tag, Val};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Integer(i64),
    /// This plus a half.
    Fraction(i64),
    Boolean(bool),
    Text(Vec<u8>),
}

impl Key {
    fn random(random: &mut Random, kinds: usize) -> Key {
        let number = random.below(24);
        match random.below(kinds) {
            0 => Key::Integer(number as i64),
            1 => Key::Integer(number as i64 * 37 - 100),
            2 => Key::Fraction(number as i64),
            3 => Key::Boolean(number < 12),
            4 => Key::Text(vec![b'a' + number as u8; 50]),
            _ => Key::Text(vec![b'a' + number as u8]),
        }
    }

    fn of(value: Val) -> Key {
        match (value.as_index(), value.tag) {
            (Some(integer), _) => Key::Integer(integer),
            (_, Tag::Float) => Key::Fraction(f64::from_bits(value.bits) as i64),
            (_, Tag::Str) => Key::Text(value.to::<Str>().unwrap().bytes().to_vec()),
            _ => Key::Boolean(value.is_truthy()),
        }
    }

    fn value(&self, vm: &mut Vm) -> Val {
        match self {
            Key::Integer(integer) => vm.integer(*integer),
            Key::Fraction(whole) => Val::float(*whole as f64 + 0.5),
            Key::Boolean(truth) => Val::bool(*truth),
            Key::Text(text) => vm.new_string(text).unwrap().into(),
        }
    }
}

struct Twins {
    table: Gc<Table>,
    model: BTreeMap<Key, i64>,
}

impl Twins {
    fn new(vm: &mut Vm, array_size: usize, hash_size: usize) -> Twins {
        let table = vm.new_table(array_size, hash_size).unwrap();
        vm.registry.set_int(vm, 10, table.into()).unwrap();
        Twins { table, model: BTreeMap::new() }
    }

    fn store(&mut self, vm: &mut Vm, key: Key, value: Option<i64>) {
        let (raw_key, raw_value) = (key.value(vm), value.map_or(Val::NIL, Val::int));
        match raw_key.to::<Str>().filter(|name| name.is_short()) {
            Some(name) => self.table.set_field(vm, name, raw_value, KeyOrigin::Constant).unwrap(),
            None => self.table.set(vm, raw_key, raw_value).unwrap(),
        }
        self.model.remove(&key);
        self.model.extend(value.map(|value| (key, value)));
    }

    fn next(&self, vm: &mut Vm, key: Val) -> Option<(Val, Val)> {
        let position = self.table.position_after(vm, key).expect("the key is one that `next` has given");
        self.table.next_from(vm, position).map(|(_, key, value)| (key, value))
    }

    /// Goes through the table as `next` does, and removes the keys that `removes` picks on the way.
    fn traverse(&mut self, vm: &mut Vm, mut removes: impl FnMut() -> bool) -> Vec<Key> {
        let (mut unvisited, mut visited, mut key) = (self.model.clone(), Vec::new(), Val::NIL);
        while let Some((next, value)) = self.next(vm, key) {
            key = next;
            assert_eq!(unvisited.remove(&Key::of(key)), value.as_index());
            if removes() {
                self.store(vm, Key::of(key), None);
            } else {
                visited.push(Key::of(key));
            }
        }
        assert_eq!(unvisited, BTreeMap::new());
        visited
    }

    fn check_border(&self, vm: &Vm) {
        let border = self.table.border(vm.rules.runtime.border_search);
        assert!(border == 0 || self.model.contains_key(&Key::Integer(border)));
        assert!(!self.model.contains_key(&Key::Integer(border + 1)));
    }
}

fn live_a_history(vm: &mut Vm, random: &mut Random) {
    let mut twins = Twins::new(vm, random.below(3) * 4, random.below(4) * 3);
    let kinds = [1, 2, 4, 6, 40][random.below(5)];
    for step in 0..random.below(200) as i64 {
        match random.below(16) {
            0 => twins.check_border(vm),
            1 => {
                let remaining = twins.traverse(vm, || random.one_in(4));
                assert_eq!(twins.traverse(vm, || false), remaining);
            }
            2 if random.one_in(4) => collect_somehow(vm, random),
            2 | 3 => {
                let key = Key::random(random, kinds);
                let raw = key.value(vm);
                assert_eq!(twins.table.get(&vm.shapes, raw).as_index(), twins.model.get(&key).copied());
            }
            4..8 => twins.store(vm, Key::random(random, kinds), None),
            _ => twins.store(vm, Key::random(random, kinds), Some(step)),
        }
    }
    twins.traverse(vm, || false);
}

#[test]
fn a_table_holds_what_was_stored_and_gives_each_key_once() {
    for_each_seed(60, live_a_history);
}

#[test]
fn so_does_a_shuffled_one() {
    for_each_seed(10, |vm, random| {
        vm.shuffle_seed = Some(random.below(1000) as u64);
        live_a_history(vm, random);
    });
}

#[test]
fn a_draining_array_still_finds_a_key_that_comes_back() {
    for_each_seed(2, |vm, random| {
        let mut twins = Twins::new(vm, 0, 0);
        (1..=600).for_each(|key| twins.store(vm, Key::Integer(key), Some(key)));
        while let Some((key, _)) = twins.next(vm, Val::NIL) {
            assert_eq!(Some(&Key::of(key)), twins.model.keys().next());
            twins.store(vm, Key::of(key), None);
            match random.below(40) {
                0 => twins.store(
                    vm,
                    Key::Integer(1 + random.below(2) as i64 * random.below(500) as i64),
                    Some(0),
                ),
                1 => twins.store(vm, Key::Integer(1), None),
                2 => twins.check_border(vm),
                _ => {}
            }
        }
        assert_eq!(twins.model, BTreeMap::new());
    });
}
