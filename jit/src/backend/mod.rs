//! From a machine-level graph to machine code, in one walk that gives out registers as it goes.
//!
//! A value stays in its register until another needs that, and then goes to a slot of the native frame (`registers`).
//! Where paths meet, the usual one decides where values are, and the others move theirs (`edges`). An exit moves
//! nothing: it has a list of where its values are, and a shared stub saves all registers for the runtime to read.
//!
//! `target` is the processor's module. It names the registers, and adds to `Assembler` and `Emitter` the methods that
//! choose instructions. Everything else here serves both processors.

mod assembler;
mod calls;
mod conditions;
mod edges;
mod exits;
mod frame;
mod layout;
mod liveness;
mod memory;
mod moves;
mod operations;
mod register_set;
mod registers;
mod stubs;
#[cfg_attr(target_arch = "aarch64", path = "arm64/mod.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "x64/mod.rs")]
mod target;
#[cfg(test)]
mod tests;

use assembler::Assembler;
use frame::Linkage;
use layout::{Label, Section};
use liveness::{Liveness, Position};
pub use memory::Arena;
use register_set::{Register, RegisterSet};
use registers::{Assignment, Slots};
use stubs::Stubs;
pub use target::{TRUNCATES_NAN_TO_ZERO, is_supported};
use vm::tier::{ExitSites, MachineCode};

use crate::Refusal;
use crate::flow::{Block, Flow};
use crate::machine::{End, Graph, V};

/// The addresses that the code of a unit refers to, beside those in its graph.
#[derive(Clone, Copy)]
pub struct Anchors {
    pub vm: usize,
    pub unit: usize,
}

/// The code of `graph`, in memory from `arena`.
pub fn compile(graph: &Graph, anchors: Anchors, arena: &mut Arena) -> Result<MachineCode, Refusal> {
    const NO_MEMORY: Refusal = Refusal("the system gives no executable memory");
    let stubs = Stubs::get().ok_or(NO_MEMORY)?;
    let flow = graph.flow();
    let liveness = Liveness::new(graph, &flow);
    let mut emitter = Emitter::new(graph, &flow, &liveness, Linkage::new(anchors, stubs));
    flow.order.iter().for_each(|&block| emitter.block(block));
    emitter.finish_frame()?;
    let bytes = emitter.asm.lay_out().ok_or(Refusal("its code is too large"))?;
    let (entry, memory) = arena.install(&bytes).map_err(|_| NO_MEMORY)?;
    Ok(MachineCode { entry, size: bytes.len(), trampoline: stubs.trampoline(), sites: emitter.sites, memory })
}

struct Emitter<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    liveness: &'a Liveness<'a>,
    asm: Assembler,
    linkage: Linkage,
    sites: ExitSites,
    block: Block,
    now: Position,
    assignment: Assignment,
    /// By value: the register that it was last in, or is best put in.
    last_registers: Vec<Option<Register>>,
    /// By value: where the current block last needs it.
    last_uses: Vec<Position>,
    /// Those that the current operation has been promised.
    locked: RegisterSet,
    slots: Slots,
    /// By block: the paths that have led there so far. A loop's header keeps the assignment that it starts with.
    arrivals: Vec<Vec<edges::Arrival>>,
}

/// Blocks have the labels of their own numbers.
fn label_of(block: Block) -> Label {
    Label(block.0)
}

impl<'a> Emitter<'a> {
    fn new(graph: &'a Graph, flow: &'a Flow, liveness: &'a Liveness<'a>, linkage: Linkage) -> Emitter<'a> {
        let mut emitter = Emitter {
            graph,
            flow,
            liveness,
            asm: Assembler::new(graph.blocks.len()),
            linkage,
            sites: ExitSites::default(),
            block: Block::ENTRY,
            now: 0,
            assignment: Assignment::default(),
            last_registers: vec![None; graph.ops.len()],
            last_uses: vec![0; graph.ops.len()],
            locked: RegisterSet::NONE,
            slots: Slots::new(graph.ops.len()),
            arrivals: vec![Vec::new(); graph.blocks.len()],
        };
        emitter.start_frame();
        emitter
    }

    fn section(&self) -> Section {
        if self.graph[self.block].is_cold { Section::Cold } else { Section::Hot }
    }

    fn block(&mut self, block: Block) {
        self.block = block;
        self.now = self.liveness.positions(block).start;
        self.join_arrivals();
        self.asm.start(label_of(block), self.section());
        if self.flow.loop_headed_by(block).is_some() {
            self.asm.align();
        }
        self.find_last_uses();
        for value in self.liveness.placed_ops(block) {
            self.now += 1;
            self.operation(value);
            self.release_dead(self.graph[value]);
            self.release_if_unused(value);
            self.locked = RegisterSet::NONE;
        }
        self.now += 1;
        self.end(self.graph[block].end);
        self.locked = RegisterSet::NONE;
    }

    fn find_last_uses(&mut self) {
        let mut now = self.now;
        for &phi in &self.graph[self.block].phis {
            self.last_uses[phi.index()] = now;
        }
        for value in self.liveness.placed_ops(self.block) {
            now += 1;
            self.liveness.visit_uses(self.graph[value], &mut |used, _| self.last_uses[used.index()] = now);
            self.last_uses[value.index()] = now;
        }
        let mut outlives = |value: V| self.last_uses[value.index()] = Position::MAX;
        self.liveness.visit_uses_at_end(self.graph[self.block].end, &mut |used, _| outlives(used));
        for successor in self.graph.successors(self.block) {
            self.liveness.live_in(successor).iter().copied().for_each(&mut outlives);
        }
    }

    fn end(&mut self, end: End) {
        match end {
            End::Jump(target, _) => self.jump_to(target),
            End::Branch(condition, yes, no) => {
                self.prepare_condition(condition);
                self.branch(condition, label_of(yes), label_of(no));
                self.fall_into(yes);
                self.fall_into(no);
            }
            End::Return(value) => self.return_value(value),
            End::TailCall(entry, count) => self.tail_call(entry, count),
            End::Exit(exit) => self.take_exit(exit),
            End::Open => unreachable!("every block that can be reached is ended"),
        }
    }
}
