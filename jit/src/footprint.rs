//! About how much memory Cranelift takes for a graph, worked out before it is given one.
//!
//! That is far from proportional to the count of operations. Each exit stores its own copy of what is in flight,
//! and the register allocator cuts the life of a value at every branch that it outlives.

use crate::ir::{End, ExitId, Graph, Op, V};

/// These are fitted to the peak resident memory of units that have much of one and little of the others.
const PER_OPERATION: usize = 1400;
/// For each value that an exit stores or a jump passes on.
const PER_TRANSFER: usize = 300;
/// For each branch that a value lives across.
const PER_CROSSING: usize = 135;

/// A place in the graph, as the number of branches before it.
type Position = usize;

/// The life of each value, with the blocks taken in their order.
struct Lives<'a> {
    graph: &'a Graph,
    born: Vec<Option<Position>>,
    last_used: Vec<Position>,
    now: Position,
    transfers: usize,
}

impl Lives<'_> {
    fn use_value(&mut self, value: V) {
        self.last_used[value.0 as usize] = self.now;
    }

    fn transfer(&mut self, values: &[V]) {
        self.transfers += values.len();
        values.iter().for_each(|&value| self.use_value(value));
    }

    /// Guards that share an exit share its stores.
    fn take_exit(&mut self, exit: ExitId) {
        self.graph.exits[exit.0 as usize].spills.iter().for_each(|&value| self.use_value(value));
    }
}

/// The peak, in bytes.
pub fn of(graph: &Graph) -> usize {
    let count = graph.ops.len();
    let transfers = graph.exits.iter().map(|exit| exit.spills.len()).sum();
    let mut lives = Lives { graph, born: vec![None; count], last_used: vec![0; count], now: 0, transfers };
    let mut starts = Vec::new();
    let mut loops = Vec::new();
    for block in &graph.blocks {
        starts.push(lives.now);
        for &value in block.phis.iter().chain(&block.ops) {
            graph[value].operands().for_each(|operand| lives.use_value(operand));
            lives.born[value.0 as usize] = Some(lives.now);
            if let Op::Guard(_, _, exit) | Op::Poll(_, exit) = graph[value] {
                lives.take_exit(exit);
            }
            lives.now += usize::from(graph[value].branches());
        }
        match &block.end {
            End::Jump(target, values) => {
                lives.transfer(values);
                loops.extend(starts.get(target.0 as usize).map(|&start| (start, lives.now)));
            }
            End::SideExit(exit) => lives.take_exit(*exit),
            _ => {}
        }
        lives.now += 1;
    }
    // What a loop uses from outside lives to the end of that loop.
    let life = |(born, &last_used): (&Option<Position>, &Position)| {
        let born = (*born)?;
        let around = loops.iter().filter(|&&(start, end)| born < start && (start..end).contains(&last_used));
        around.map(|&(_, end)| end).max().unwrap_or(last_used).checked_sub(born)
    };
    let crossings: usize = lives.born.iter().zip(&lives.last_used).filter_map(life).sum();
    graph.len() * PER_OPERATION + lives.transfers * PER_TRANSFER + crossings * PER_CROSSING
}
