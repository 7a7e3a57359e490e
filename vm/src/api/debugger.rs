//! What a debugger needs beyond the debug library: stops that cost other code nothing, and a list of threads.
//!
//! None of it uses a hook, so a script's own hooks work as ever.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use super::{Lua, Thread};
use crate::exec::CallFrame;
use crate::state::POLL_REQUEST;

/// The functions that debug a state. They keep what they need in an extension.
#[derive(Clone, Copy)]
pub struct Debugger {
    /// The lines with breakpoints in the chunk that has this name. It sees no frames, and cannot push.
    pub lines: fn(&Lua, &[u8]) -> Vec<u32>,
    /// The program has come to a stop. This runs without a frame of its own, as a hook does, and may make protected
    /// calls. Those reach no stop, and the thread's hook does not hear of them.
    pub stop: fn(&mut Lua, Stop),
    /// The [`Notifier`] may have been rung. It cannot push.
    pub poll: fn(&Lua),
}

/// Where the innermost function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// About to start this line, or another turn of a loop on it. Stripped code has only line 0.
    Line(u32),
    /// Within a line.
    Instruction,
    /// It has raised the error on top of the stack, which no message handler has seen yet.
    Error {
        /// Lua code will get it as a result, as from `pcall` or `coroutine.resume`.
        is_caught: bool,
    },
}

/// What has stops besides the breakpoints.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach<'a> {
    /// Every line of every function.
    pub all_lines: bool,
    /// Every instruction of the functions that are active in this thread, or in those that wait for it. Deeper
    /// calls of those functions stop only at lines.
    pub callers: Option<Thread<'a>>,
}

/// Has a state call [`Debugger::poll`] soon. Any thread may use it.
#[derive(Clone)]
pub struct Notifier(Arc<AtomicU8>);

impl Notifier {
    /// Asks for the call.
    pub fn ring(&self) {
        self.0.fetch_or(POLL_REQUEST, SeqCst);
    }
}

impl Lua {
    /// Sets the debugger. Coroutines that exist already may be missing from `threads`.
    pub fn set_debugger(&self, debugger: Debugger) -> Notifier {
        self.vm().debugging.debugger = Some(debugger);
        Notifier(self.vm().heap.poll.clone())
    }

    /// Replaces the reach, and places all stops anew.
    pub fn set_reach(&self, reach: Reach<'_>) {
        self.accept(reach.callers);
        let vm = self.vm();
        vm.debugging.stops_on_all_lines = reach.all_lines;
        let innermost = reach.callers.and_then(|thread| vm.frames_of(thread.0).next());
        vm.debugging.step_start = innermost.map(|frame| (frame.thread, frame.base() - frame.thread.stack));
        vm.lowered_protos().for_each(|proto| proto.lowered().stops.is_stepped = false);
        for thread in std::iter::successors(reach.callers.map(|thread| thread.0), |thread| thread.resumer) {
            let protos = vm.frames_of(thread).filter_map(CallFrame::proto);
            protos.for_each(|proto| proto.lowered().stops.is_stepped = true);
        }
        self.place_stops();
    }

    /// Places all stops anew, since the breakpoints have changed.
    pub fn place_stops(&self) {
        self.vm().lowered_protos().for_each(|proto| self.vm().place_stops(proto));
    }

    /// The main thread, then each coroutine that has not been collected, in a state with a debugger.
    pub fn threads(&self) -> impl DoubleEndedIterator<Item = Thread<'_>> {
        let main = self.vm().main_thread;
        let others = self.vm().gc.threads.all().to_vec().into_iter().filter(move |&thread| thread != main);
        std::iter::once(main).chain(others).map(Thread::new)
    }
}
