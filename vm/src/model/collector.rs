//! The collector against a graph whose nodes are numbers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Random, collect_somehow, for_each_seed};
use crate::heap::Gc;
use crate::ops::Event;
use crate::state::Vm;
use crate::table::Table;
use crate::value::Val;

/// For each node, the node that each of its keys leads to. Node 0 is the root.
#[derive(Default)]
struct Graph(Vec<BTreeMap<i64, usize>>);

impl Graph {
    fn reachable(&self) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![0]);
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.0[node].values());
            }
        }
        reached
    }
}

/// The key under which a table has its node's number, as a string.
const LABEL: i64 = -1;

fn label(node: usize) -> Vec<u8> {
    format!("node {node}").repeat(1 + node % 9).into_bytes()
}

fn weak_table(vm: &mut Vm, mode: &[u8], anchor: i64) -> Gc<Table> {
    let [table, metatable] = [(); 2].map(|()| vm.new_table(0, 0).unwrap());
    let mode = vm.new_string(mode).unwrap();
    metatable.set(vm, vm.event_name(Event::Mode).into(), mode.into()).unwrap();
    vm.set_metatable(table.into(), Some(metatable));
    vm.registry.set_int(vm, anchor, table.into()).unwrap();
    table
}

#[test]
fn what_is_reachable_stays_whole_and_the_rest_goes() {
    for_each_seed(2, |vm, random| {
        let all = weak_table(vm, b"v", 10);
        let mut graph = Graph::default();
        let add = |vm: &mut Vm, graph: &mut Graph| {
            let (node, table) = (graph.0.len(), vm.new_table(0, 0).unwrap());
            let text = vm.new_string(&label(node)).unwrap();
            table.set_int(vm, LABEL, text.into()).unwrap();
            all.set_int(vm, node as i64, table.into()).unwrap();
            graph.0.push(BTreeMap::new());
            node
        };
        add(vm, &mut graph);
        vm.registry.set_int(vm, 11, all.get_int(0)).unwrap();
        for _ in 0..40 {
            for _ in 0..random.below(30) {
                let live = Vec::from_iter(graph.reachable());
                let from = live[random.below(live.len())];
                let to = match random.below(5) {
                    0 => None,
                    1 => Some(live[random.below(live.len())]),
                    _ => Some(add(vm, &mut graph)),
                };
                let keys = if random.one_in(10) { 1..600 } else { 1..2 };
                let first = random.below(4) as i64;
                let value = to.map_or(Val::NIL, |to| all.get_int(to as i64));
                for key in keys.map(|key| first + key) {
                    all.get_int(from as i64).to::<Table>().unwrap().set_int(vm, key, value).unwrap();
                    graph.0[from].remove(&key);
                    graph.0[from].extend(to.map(|to| (key, to)));
                }
            }
            collect_somehow(vm, random);
            for node in graph.reachable() {
                let table = all.get_int(node as i64).to::<Table>().expect("it is reachable");
                assert_eq!(table.get_int(LABEL).to::<crate::object::Str>().unwrap().bytes(), label(node));
                assert!(
                    graph.0[node]
                        .iter()
                        .all(|(&key, &to)| table.get_int(key).raw_equals(all.get_int(to as i64)))
                );
            }
        }
        vm.collect_fully().unwrap();
        let survivors = (0..graph.0.len()).filter(|&node| !all.get_int(node as i64).is_nil());
        assert_eq!(BTreeSet::from_iter(survivors), graph.reachable());
    });
}

#[test]
fn a_chain_of_weak_keys_lasts_as_far_as_it_is_reached() {
    for_each_seed(3, |vm, random: &mut Random| {
        const LENGTH: usize = 60;
        let weak = weak_table(vm, b"k", 10);
        let links: Vec<Val> = (0..=LENGTH).map(|_| vm.new_table(0, 0).unwrap().into()).collect();
        let mut order = Vec::from_iter(0..LENGTH);
        (1..LENGTH).for_each(|index| order.swap(index, random.below(index + 1)));
        order.iter().for_each(|&index| weak.set(vm, links[index], links[index + 1]).unwrap());
        let held = random.below(LENGTH);
        vm.registry.set_int(vm, 11, links[held]).unwrap();
        vm.collect_fully().unwrap();
        // Without ephemerons every value is strong, so only the first key can go.
        let lost = if vm.rules.runtime.ephemerons { held } else { held.min(1) };
        assert_eq!(weak.entries(vm).count(), LENGTH - lost);
    });
}
