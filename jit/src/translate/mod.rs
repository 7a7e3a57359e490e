//! From bytecode and its profile to a graph, by running the bytecode on symbolic values.
//!
//! The translator walks each function's blocks in order, carrying a `State`: what each stack slot holds, and whether
//! memory has it yet. An instruction becomes the few operations that its profile calls for, behind checks; where the
//! profile shows nothing to gain it becomes a call to the runtime (`general`). A call that is inlined puts its frame
//! where the interpreter would, so leaving never has to move anything.
//!
//! It takes it that a loop may change anything, and leaves the rest to the passes. It only reads the state: what the
//! code takes for granted is listed in `Assumptions`.

mod access;
mod allocation;
mod arith;
mod assumptions;
mod calls;
mod choice;
mod compare;
mod constants;
mod control;
mod elements;
mod entry;
mod exits;
mod fields;
mod for_loops;
mod foreign;
mod general;
mod inline;
mod instruction;
mod intrinsics;
mod iteration;
mod loops;
mod merge;
mod metamethods;
mod numbers;
mod receivers;
mod slots;
mod stores;
mod upvalues;
mod values;
mod varargs;

use std::rc::Rc;

pub use assumptions::Assumptions;
use control::Walk;
use frontends::{Count, Register};
use merge::Arrival;
use semantics::Rules;
use slots::State;
use vm::host::JitMode;
use vm::tier::{Closure, Gc, Site, SiteRef, Str, Table, Unit, View};

use crate::Refusal;
use crate::analysis::Function;
use crate::graph::Graph;
use crate::reduce::{Built, Ended, Reducer};

const MAX_ATTEMPTS: usize = 24;
const MAX_NODES: usize = 20_000;
/// The VM keeps this many slots above the top when it shrinks a stack.
const MAX_SLOTS: usize = 1000;
/// From this generation on, a unit takes only functions for constants, and from the next it also compiles code
/// that has never run.
const WARY_OF_CONSTANTS: u8 = 6;
const WARY_OF_COLD_CODE: u8 = 12;

/// What earlier attempts have found to be impossible.
#[derive(Default)]
struct Hints {
    /// The paths of frames that cannot be inlined after all.
    refused: Vec<u64>,
    /// The fields of constant tables that the unit itself stores in.
    stored: Vec<(Gc<Table>, Gc<Str>)>,
    must_retry: bool,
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
struct Frame {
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
    /// Identifies the chain of calls that leads here, from one attempt to the next.
    path: u64,
    /// The instruction being translated.
    number: usize,
}

impl Frame {
    fn slot(&self, register: Register) -> usize {
        self.base + register as usize
    }

    fn end(&self) -> usize {
        self.slot(self.function.proto.compiled().frame_size)
    }
}

struct Translator<'a> {
    vm: &'a View<'a>,
    rules: &'a Rules,
    unit: &'a Unit,
    mode: JitMode,
    hints: &'a mut Hints,
    reducer: Reducer,
    assumptions: Assumptions,
    state: State,
    frame: Frame,
    /// The frames that wait for `frame`, and the functions that have tail-called it.
    callers: Vec<Frame>,
    walks: Vec<Walk>,
    /// The paths on which the innermost inlined call has returned.
    returned: Vec<Arrival>,
    inlined_size: usize,
    /// How many more bytes its snapshots and its waiting paths may take.
    bytes_left: isize,
}

/// The graph of `unit`, whose function is the one that is running. Making code of it takes not much over `memory` bytes.
pub fn translate(
    vm: &View<'_>,
    unit: &Unit,
    mode: JitMode,
    memory: usize,
) -> Result<(Graph, Assumptions), Refusal> {
    let mut hints = Hints::default();
    for _ in 0..MAX_ATTEMPTS {
        let mut translator = Translator::new(vm, unit, mode, &mut hints, memory);
        _ = translator.translate_unit();
        if translator.is_too_large() {
            return Err(Refusal("it is too large"));
        } else if vm.is_halting() {
            return Err(Refusal("the run has been halted"));
        } else if !std::mem::take(&mut translator.hints.must_retry) {
            return Ok((translator.reducer.graph, translator.assumptions));
        }
    }
    Err(Refusal("too much of it cannot be inlined after all"))
}

impl<'a> Translator<'a> {
    fn new(
        vm: &'a View<'a>,
        unit: &'a Unit,
        mode: JitMode,
        hints: &'a mut Hints,
        memory: usize,
    ) -> Translator<'a> {
        let frame = Frame {
            function: Function::of(unit.proto, &vm.rules().runtime),
            sample: vm.running_closure(),
            base: 1,
            home: 0,
            link: 0,
            wanted: None,
            varargs: None,
            role: Role::Called,
            path: 0,
            number: unit.start.unwrap_or(0),
        };
        Translator {
            vm,
            rules: vm.rules(),
            unit,
            mode,
            hints,
            reducer: Reducer::new(Graph::default()),
            assumptions: Assumptions::default(),
            state: State::default(),
            frame,
            callers: Vec::new(),
            walks: Vec::new(),
            returned: Vec::new(),
            inlined_size: 0,
            bytes_left: (memory / 8) as isize,
        }
    }

    fn graph(&self) -> &Graph {
        &self.reducer.graph
    }

    /// Once this is so it stays so, as nothing more is translated.
    fn is_too_large(&self) -> bool {
        self.graph().nodes.len() > MAX_NODES || self.bytes_left < 0
    }

    fn site_at(&self, number: usize) -> &'a Site {
        &self.frame.function.proto.lowered().heat.sites[number]
    }

    /// The profile of the instruction being translated.
    fn site(&self) -> &'a Site {
        self.site_at(self.frame.number)
    }

    fn here(&self) -> SiteRef {
        (self.frame.function.proto, self.frame.number)
    }

    fn pc_address(&self) -> u64 {
        self.frame.function.proto.lowered().pc_of(self.frame.number).address() as u64
    }

    /// A name for the current instruction of the current frame, which is the same in each attempt.
    fn path_here(&self) -> u64 {
        use std::hash::BuildHasher;
        foldhash::quality::FixedState::default().hash_one((self.frame.path, self.here()))
    }
}
