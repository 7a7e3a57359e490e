use std::collections::HashMap;

use super::*;

fn value(store: &Store, record: Record) -> Vec<u8> {
    let mut bytes = vec![0; store.len(record)];
    store.copy_value(record, &mut bytes);
    bytes
}

#[test]
fn it_agrees_with_a_map_and_loses_no_space() {
    let (mut model, mut seed) = (HashMap::new(), 7u64);
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((seed >> 33) % below) as usize
    };
    Dictionary::new(32 << 10).unwrap().locked(1, |store| {
        let empty = store.free_bytes();
        for round in 0..20_000 {
            let key = format!("{:width$}", random(40), width = [1, 70, 300][random(3)]).into_bytes();
            let old = store.find(&key);
            assert_eq!(old.map(|entry| value(store, entry)), model.remove(&key));
            let new: Vec<u8> = (round..).take(random(600)).map(|n| n as u8).collect();
            if random(4) == 0 {
                old.inspect(|&entry| store.remove(entry));
            } else if store.put(old, &key, Kind::Text, &new, false).is_some() {
                model.insert(key, new);
            }
        }
        assert_eq!(store.entries().count(), model.len());
        store.entries().collect::<Vec<_>>().into_iter().for_each(|entry| store.remove(entry));
        assert_eq!(store.free_bytes(), empty);
    });
}

#[test]
fn what_was_used_longest_ago_makes_room() {
    Dictionary::new(8 << 10).unwrap().locked(1, |store| {
        for key in [b"a", b"b", b"c"] {
            store.put(None, key, Kind::Text, &[0; 2000], true).unwrap();
        }
        store.find(b"a");
        assert!(store.put(None, b"e", Kind::Text, &[0; 9000], true).is_none() && !store.has_evicted);
        store.put(None, b"d", Kind::Text, &[0; 2000], true).unwrap();
        assert_eq!(store.entries().map(|entry| store.key(entry)).collect::<Vec<_>>(), [b"c", b"a", b"d"]);
    });
}
