//! Native code for hot Lua functions and loops.
//!
//! ```text
//! bytecode + profile --build--> ir::Graph --codegen--> Cranelift --> machine code
//!   (the state's thread)                    (one worker thread for the process)
//! ```
//!
//! `build` runs the bytecode on symbolic values. That is where types are specialised, calls inlined, and
//! guards, loads and tables removed or moved out of loops. What it leaves is a graph of machine operations that
//! refers to the heap only by address, so another thread can compile it.

mod analysis;
mod build;
mod codegen;
mod footprint;
mod ir;
mod log;
mod worker;

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::{Duration, Instant};

use vm::Lua;
use vm::host::JitMode;
use vm::tier::{Compiler, Finished, Thresholds, Unit, View};

/// How a state's code is compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// When.
    pub mode: JitMode,
    /// Report on standard error what is compiled and why it is left, and name the code for `perf`.
    pub log: bool,
}

/// Has hot code of `lua` run as native code. Where the machine or its system does not allow that, the
/// interpreter runs it as before.
pub fn enable(lua: &mut Lua, options: Options) {
    let thresholds = match options.mode {
        JitMode::Off => return,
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
    };
    let jit = Jit { options, outbox: Default::default(), start: Instant::now(), spent: Duration::ZERO };
    lua.set_compiler(Box::new(jit), thresholds);
}

/// Building graphs holds the script up, so it gets one part in this many of the time, after a head start.
const TIME_SHARE: u32 = 12;
const HEAD_START: Duration = Duration::from_millis(2);

/// The working memory that one unit may take. Under a memory limit it is a share of that, within this range.
const WORKING_MEMORY: RangeInclusive<usize> = 4 << 20..=64 << 20;
const LIMIT_SHARE: usize = 4;
/// The C library sets aside up to half of this for a thread that allocates, in one piece.
const ADDRESSES_FOR_THREAD: usize = 256 << 20;

struct Jit {
    options: Options,
    outbox: worker::Outbox,
    start: Instant,
    /// The time that building graphs has taken.
    spent: Duration,
}

// SAFETY: this crate stands by the promise. The graph holds addresses only, and `Builder` lists each in the details.
unsafe impl Compiler for Jit {
    /// Code that has to wait asks again while it is hot, so the hottest gets its turn first. Much of it is
    /// inlined meanwhile, and never needs a unit.
    fn is_ready(&self) -> bool {
        self.options.mode == JitMode::Eager
            || (self.outbox.len() < 2 && self.spent < HEAD_START + self.start.elapsed() / TIME_SHARE)
    }

    fn compile(&mut self, vm: &mut View<'_>, unit: &Rc<Unit>) -> bool {
        let start = Instant::now();
        let addresses_left = vm.addresses_left();
        let share = (vm.memory_limit() / LIMIT_SHARE).clamp(*WORKING_MEMORY.start(), *WORKING_MEMORY.end());
        let built = build::build(vm, unit, self.options.mode, share.min(addresses_left / 2));
        self.spent += start.elapsed();
        let name = self.options.log.then(|| log::built(vm, unit, &built, start.elapsed()));
        let Ok(graph) = built else { return false };
        let job = worker::Job { graph, name };
        if self.options.mode == JitMode::Eager || addresses_left < ADDRESSES_FOR_THREAD {
            let start = Instant::now();
            self.outbox.compile_now(unit.clone(), job);
            self.spent += start.elapsed();
        } else {
            self.outbox.submit(unit.clone(), job, vm.poll_flag());
        }
        true
    }

    fn take_finished(&mut self) -> Option<(Rc<Unit>, Finished)> {
        self.outbox.take()
    }

    fn left_often(&mut self, vm: &View<'_>, unit: &Unit, exit: &vm::tier::ExitRecord) {
        if self.options.log {
            log::left_often(vm, unit, exit);
        }
    }
}
