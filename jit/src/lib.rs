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
mod ir;
mod log;
mod worker;

use std::collections::VecDeque;
use std::rc::Rc;

use vm::Lua;
use vm::tier::{Compiler, MachineCode, Thresholds, Unit, Vm};

/// When code is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// Once it is hot, while the interpreter goes on.
    #[default]
    Background,
    /// After its first run, while the script waits. This is for tests.
    Eager,
}

/// How a state's code is compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// When.
    pub timing: Timing,
    /// Report on standard error what is compiled and why it is left, and name the code for `perf`.
    pub log: bool,
}

/// Has hot code of `lua` run as native code. Where the machine or its system does not allow that, the
/// interpreter runs it as before.
pub fn enable(lua: &mut Lua, options: Options) {
    let thresholds = match options.timing {
        Timing::Background => {
            Thresholds { warm_calls: 30, hot_calls: 150, turns_per_look: 100, hot_looks: 4, exits: 10 }
        }
        Timing::Eager => {
            Thresholds { warm_calls: 0, hot_calls: 0, turns_per_look: 1, hot_looks: 2, exits: 1 }
        }
    };
    lua.set_compiler(
        Box::new(Jit { options, waiting: VecDeque::new(), outbox: worker::Outbox::new() }),
        thresholds,
    );
}

struct Jit {
    options: Options,
    /// The units being compiled, in the order in which they will be done.
    waiting: VecDeque<Rc<Unit>>,
    outbox: worker::Outbox,
}

impl Compiler for Jit {
    fn compile(&mut self, vm: &mut Vm, unit: &Rc<Unit>) -> bool {
        let built = build::build(vm, unit, self.options.timing);
        let name = self.options.log.then(|| log::built(vm, unit, &built));
        let Ok(graph) = built else { return false };
        self.outbox.submit(worker::Job { graph, name }, self.options.timing, vm.poll_flag());
        self.waiting.push_back(unit.clone());
        true
    }

    fn take_finished(&mut self) -> Option<(Rc<Unit>, Option<MachineCode>)> {
        let code = self.outbox.take()?;
        Some((self.waiting.pop_front()?, code))
    }

    fn left_often(&mut self, vm: &Vm, unit: &Unit, exit: &vm::tier::ExitRecord) {
        if self.options.log {
            log::left_often(vm, unit, exit);
        }
    }
}
