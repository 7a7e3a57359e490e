//! Native code for hot Lua functions and loops.
//!
//! ```text
//! bytecode + profile --translate--> graph --passes--> graph --lower--> machine graph --backend--> machine code
//! ```
//!
//! `graph` knows Lua: its checks give the proofs that its loads need, and `graph::verify` rejects any graph in which a
//! load has lost one. `lower` alone knows how objects are laid out, `backend` the processor, and `platform` the
//! system.

mod analysis;
mod backend;
mod flow;
mod graph;
mod log;
mod lower;
mod machine;
mod passes;
mod platform;
mod reduce;
mod translate;

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::{Duration, Instant};

use graph::{Graph, Printer, Violation};
use vm::Lua;
use vm::host::JitMode;
use vm::tier::{Compiler, MachineCode, Thresholds, Unit, View};

/// How a state's code is compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// When.
    pub mode: JitMode,
    /// Report on standard error what is compiled and why it is left, and name the code for `perf`.
    pub log: bool,
    /// Print there the graph of each unit, after each pass that changes it.
    pub dump: bool,
}

/// Has hot code of `lua` run as native code. Where the machine or its system does not allow that, the
/// interpreter runs it as before.
pub fn enable(lua: &mut Lua, options: Options) {
    let Some(thresholds) =
        thresholds(options.mode).filter(|_| platform::RUNS_CODE && backend::is_supported())
    else {
        return;
    };
    let jit = Jit { options, arena: Default::default(), start: Instant::now(), spent: Duration::ZERO };
    lua.set_compiler(Box::new(jit), thresholds);
}

fn thresholds(mode: JitMode) -> Option<Thresholds> {
    Some(match mode {
        JitMode::Off => return None,
        JitMode::Hot => Thresholds {
            warm_calls: 100,
            calls_per_check: 600,
            turns_per_check: 200,
            profiled_checks: 3,
            exits: 100,
            pause: 2,
        },
        JitMode::Eager => Thresholds {
            warm_calls: 0,
            calls_per_check: 0,
            turns_per_check: 1,
            profiled_checks: 1,
            exits: 1,
            pause: 0,
        },
    })
}

/// Compiling holds the script up. Code that has been interpreted this often has taken a few times as long as that will.
const EARNED_RUNS: u32 = 10_000;
/// Other code may have one part in this many of the time, after a head start.
const TIME_SHARE: u32 = 40;
const HEAD_START: Duration = Duration::from_millis(3);

/// The working memory that one unit may take. Under a memory limit it is a share of that, within this range.
const WORKING_MEMORY: RangeInclusive<usize> = 4 << 20..=64 << 20;
const LIMIT_SHARE: usize = 4;

/// Why a unit stays with the interpreter.
struct Refusal(&'static str);

struct Jit {
    options: Options,
    arena: backend::Arena,
    start: Instant,
    /// The time that compiling has taken.
    spent: Duration,
}

impl Jit {
    fn make_code(&mut self, vm: &mut View<'_>, unit: &Rc<Unit>) -> Result<MachineCode, Refusal> {
        let share = (vm.memory_limit() / LIMIT_SHARE).clamp(*WORKING_MEMORY.start(), *WORKING_MEMORY.end());
        let (graph, assumptions) =
            translate::translate(vm, unit, self.options.mode, share.min(vm.addresses_left() / 2))?;
        let graph = passes::optimise(graph, vm, |pass, graph| self.inspect(vm, unit, pass, graph));
        let details = assumptions.commit(vm, unit)?;
        let (operations, details) = lower::lower(&graph, vm, unit, details);
        drop(graph);
        _ = unit.details.set(details);
        let anchors = backend::Anchors { vm: vm.address(), unit: Rc::as_ptr(unit) as usize };
        backend::compile(&operations, anchors, &mut self.arena)
    }

    /// Shows and verifies what `pass` has made.
    fn inspect(&self, vm: &View<'_>, unit: &Unit, pass: &str, graph: &Graph) {
        if self.options.dump {
            log::dump(vm, unit, pass, graph);
        }
        if vm::tier::IS_CHECKED
            && let Err(Violation(node, rule)) = graph::verify(graph)
        {
            let printer = Printer::new(graph, vm);
            panic!("after {pass}, `{}` breaks the rule that {rule}:\n{printer}", printer.line(node));
        }
    }
}

// SAFETY: this crate stands by the promise. `Assumptions` and `lower` list in the details all that the code names.
unsafe impl Compiler for Jit {
    /// Code that has to wait asks again while it is hot, so the hottest gets its turn first. Much of it is
    /// inlined meanwhile, and never needs a unit.
    fn is_ready(&self, times: u32) -> bool {
        self.options.mode == JitMode::Eager
            || times >= EARNED_RUNS
            || self.spent < HEAD_START + self.start.elapsed() / TIME_SHARE
    }

    fn compile(&mut self, vm: &mut View<'_>, unit: &Rc<Unit>) -> Option<MachineCode> {
        let start = Instant::now();
        let code = self.make_code(vm, unit);
        self.spent += start.elapsed();
        if self.options.log {
            log::compiled(vm, unit, &code, start.elapsed());
        }
        code.ok()
    }

    fn left_often(&mut self, vm: &View<'_>, unit: &Unit, exit: &vm::tier::ExitRecord) {
        if self.options.log {
            log::left_often(vm, unit, exit);
        }
    }
}
