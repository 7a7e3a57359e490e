//! Building a graph by running bytecode on symbolic values.
//!
//! The builder walks each function's blocks in order, carrying a `State`: what each stack slot holds, whether
//! memory has it yet, and which facts hold. An instruction becomes the few operations that its profile calls for,
//! behind guards; where the profile shows nothing to gain it becomes a call to the runtime (`general`). A call
//! that is inlined puts its frame where the interpreter would, so leaving never has to move anything.
//!
//! What a loop does to its variables and to memory is known only after its body, so the builder guesses, notes
//! what it finds in `Hints`, and starts again until nothing new turns up.

mod access;
mod allocation;
mod arith;
mod calls;
mod cdata;
mod choice;
mod compare;
mod constants;
mod control;
mod elements;
mod entry;
mod exits;
mod facts;
mod fields;
mod fold;
mod for_loops;
mod fuel;
mod general;
mod inline;
mod instruction;
mod intrinsics;
mod iteration;
mod lookup;
mod loops;
mod memory;
mod merge;
mod metamethods;
mod narrowing;
mod numbers;
mod order;
mod removal;
mod slots;
mod stores;
mod upvalues;
mod value;
mod varargs;
mod wide;

use std::rc::Rc;

use control::Walk;
use facts::Facts;
use foldhash::{HashMap, HashSet};
use frontends::{Count, Register};
use loops::{Loop, LoopHints, LoopId};
use semantics::Rules;
use slots::State;
use vm::host::JitMode;
use vm::tier::{Closure, Details, Gc, Site, Table, Unit, View, Watched};

use crate::analysis::Function;
use crate::footprint;
use crate::ir::{Graph, Op, V};

/// The address of a function of the runtime.
macro_rules! runtime {
    ($name:ident) => {
        vm::tier::runtime::$name as *const () as usize
    };
}
use runtime;

/// Why a unit stays with the interpreter.
pub struct Refusal(pub &'static str);

/// The path that was being built has ended: in a jump, a return or an exit.
struct Ended;
type Built<T = ()> = Result<T, Ended>;

const MAX_PASSES: usize = 24;
const MAX_OPS: usize = 40_000;
const TOO_LARGE: Refusal = Refusal("it is too large");
/// The VM keeps this many slots above the top when it shrinks a stack.
const MAX_SLOTS: usize = 1000;
/// From this generation on, a unit takes only functions for constants, and from the next it also compiles code
/// that has never run.
const WARY_OF_CONSTANTS: u8 = 6;
const WARY_OF_COLD_CODE: u8 = 12;

/// What earlier passes have found out.
#[derive(Default)]
struct Hints {
    loops: HashMap<u64, LoopHints>,
    /// The paths of frames that cannot be inlined after all.
    refused: HashSet<u64>,
}

/// How a frame has come about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Called,
    Metamethod,
    /// `pcall` has called it.
    Protected,
}

/// The unit's own function, or one that is inlined. Slots count from that of the unit's function.
#[derive(Clone)]
struct BuiltFrame {
    function: Rc<Function>,
    /// A closure of the function that has been seen, and is likely to be like the one that runs.
    sample: Gc<Closure>,
    base: usize,
    /// The slot that has the link to the caller, and gets the results.
    home: usize,
    /// That link, if the function is inlined.
    link: u64,
    /// How many results the caller wants; none in the unit's own frame.
    wanted: Option<Count>,
    /// The first extra argument of an inlined function, and their count.
    varargs: Option<(usize, usize)>,
    role: Role,
    /// Identifies the chain of calls that leads here, from one pass to the next.
    path: u64,
    /// The instruction being built.
    number: usize,
}

impl BuiltFrame {
    fn slot(&self, register: Register) -> usize {
        self.base + register as usize
    }

    fn end(&self) -> usize {
        self.slot(self.function.proto.compiled().frame_size)
    }
}

struct Builder<'a> {
    vm: View<'a>,
    rules: Rules,
    unit: &'a Rc<Unit>,
    mode: JitMode,
    hints: &'a mut Hints,
    must_retry: bool,
    graph: Graph,
    /// The innermost loop around each operation.
    op_loops: Vec<Option<LoopId>>,
    facts: Facts,
    loops: Vec<Loop>,
    details: Details,
    watches: Vec<(Gc<Table>, Watched)>,
    state: State,
    frame: BuiltFrame,
    /// The frames that wait for `frame`, and the functions that have tail-called it.
    callers: Vec<BuiltFrame>,
    walks: Vec<Walk>,
    /// The states in which the innermost inlined call has returned.
    returned: Vec<State>,
    inlined_size: usize,
    /// How many tables have been removed, each of which has a number.
    removal_count: u32,
    /// How many more bytes its exits and its waiting states may take.
    bytes_left: isize,
    entry_checks: entry::EntryChecks,
    vm_pointer: V,
}

/// Builds the graph of `unit`, whose function is the one that is running, and fills in its details. Neither that nor
/// making code of the graph takes much over `memory` bytes.
pub fn build(vm: &mut View<'_>, unit: &Rc<Unit>, mode: JitMode, memory: usize) -> Result<Graph, Refusal> {
    let mut hints = Hints::default();
    for _ in 0..MAX_PASSES {
        let mut builder = Builder::new(vm.reborrow(), unit, mode, &mut hints, memory);
        _ = builder.build_unit();
        if builder.is_too_large() {
            return Err(TOO_LARGE);
        }
        if builder.vm.is_halting() {
            return Err(Refusal("the run has been halted"));
        }
        builder.review_loops();
        if !builder.must_retry {
            return builder.finish(memory);
        }
    }
    Err(Refusal("the types in its loops do not settle"))
}

impl<'a> Builder<'a> {
    fn new(
        vm: View<'a>,
        unit: &'a Rc<Unit>,
        mode: JitMode,
        hints: &'a mut Hints,
        memory: usize,
    ) -> Builder<'a> {
        let frame = BuiltFrame {
            function: Function::of(unit.proto, &vm.rules().runtime),
            sample: vm.running_closure(),
            base: 1,
            home: 0,
            link: 0,
            wanted: None,
            varargs: None,
            role: Role::Called,
            path: 0,
            number: unit.loop_start.unwrap_or(0),
        };
        let (unit_address, spill_area) = (Rc::as_ptr(unit) as usize, vm.spill_address());
        Builder {
            rules: *vm.rules(),
            vm,
            unit,
            mode,
            hints,
            must_retry: false,
            graph: Graph {
                ops: vec![Op::Param(0)],
                blocks: vec![Default::default()],
                unit: unit_address,
                spill_area,
                ..Graph::default()
            },
            op_loops: vec![None],
            facts: Facts::default(),
            loops: Vec::new(),
            details: Details::default(),
            watches: Vec::new(),
            state: State::default(),
            frame,
            callers: Vec::new(),
            walks: Vec::new(),
            returned: Vec::new(),
            inlined_size: 0,
            removal_count: 0,
            bytes_left: (memory / 2) as isize,
            entry_checks: Default::default(),
            vm_pointer: V(0),
        }
    }

    /// Once this is so it stays so, as nothing more is built.
    fn is_too_large(&self) -> bool {
        self.graph.ops.len() > MAX_OPS || self.bytes_left < 0
    }

    fn finish(mut self, memory: usize) -> Result<Graph, Refusal> {
        if self.graph.exits.iter().any(|exit| exit.spills.len() > vm::tier::SPILL_WORDS) {
            return Err(Refusal("it has too many values in flight"));
        }
        if footprint::of(&self.graph) > memory {
            return Err(TOO_LARGE);
        }
        self.settle_entry_checks();
        for (table, fact) in self.watches {
            self.vm.watch(table, fact, self.unit);
        }
        self.details.exits.iter_mut().for_each(|exit| exit.revision = exit.current_revision());
        self.details.shapes.iter().for_each(|&shape| self.vm.keep_shape(shape));
        _ = self.unit.details.set(self.details);
        Ok(self.graph)
    }

    fn site_at(&self, number: usize) -> &'a Site {
        &self.frame.function.proto.lowered().heat.sites[number]
    }

    /// The profile of the instruction being built.
    fn site(&self) -> &'a Site {
        self.site_at(self.frame.number)
    }

    fn pc_address(&self) -> u64 {
        self.frame.function.proto.lowered().pc_of(self.frame.number).address() as u64
    }

    /// A name for the current instruction of the current frame, which is the same in each pass.
    fn path_here(&self) -> u64 {
        use std::hash::BuildHasher;
        let place = (self.frame.path, self.frame.function.proto.address(), self.frame.number);
        foldhash::quality::FixedState::default().hash_one(place)
    }
}
