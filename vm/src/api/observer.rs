//! Watching instructions before they run, with their operands.
//!
//! An observer chooses probes for each function as it is lowered, so a state without one pays nothing.
//!
//! Invariant: native code is off in a state with an observer, since it has no probes. An observer skips only
//! arithmetic, and no probe goes before an instruction that must stay first or next to the one before it.

use frontends::{Chunk, Instruction};
use semantics::number::{ArithOp, Number};
use semantics::rules::number::NumberRules;

use super::{Lua, Table};
use crate::code::Pc;
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Proto;
use crate::state::Vm;
use crate::value::{SlotRef, Val};

/// The functions that watch a state. They keep what they need in an extension, run no Lua code, and cannot push.
#[derive(Clone, Copy)]
pub struct Observer {
    /// The probes for the function of `chunk` that has this index, in the order of their instructions. It sees no
    /// frames.
    pub choose: fn(&Lua, &Chunk, u32) -> Vec<Probe>,
    /// The probe with this number has been triggered. Register `r` is slot `r + 1`.
    pub fire: fn(&Lua, u32) -> Result<Flow>,
    /// What an `Unusual` probe of arithmetic does about two numbers. The last argument says that it has retired.
    pub judge: fn(&NumberRules, ArithOp, [Number; 2], bool) -> Verdict,
    /// The VM or a library function is raising an error with this message, which lacks its position.
    pub error: fn(&Lua, &[u8]),
    /// The running C function has asked for an integer in this slot, where there is a float.
    pub float_for_integer: fn(&Lua, usize),
}

/// A place at which to watch.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// The number of the release's instruction. It must be one that runs by itself: not the jump after a test. A
    /// probe of an `Extra`, a `VarargPrepare` or an `IterLoop` is ignored.
    pub instruction: usize,
    /// When to fire.
    pub trigger: Trigger,
    /// What `fire` is told.
    pub number: u32,
}

/// When a probe fires. It may fire at other times too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Each time.
    Always,
    /// When the frame is at least so many slots up its stack.
    DeepFrame(u32),
    /// When the instruction does something out of the ordinary:
    ///
    /// - arithmetic: it has a string or two constants, or `judge` says so. That is not asked about small integers
    ///   with a small result, nor about floats other than -0 outside `%`;
    /// - a comparison: it may call a metamethod, or has two closures of one function;
    /// - `#`: its table has `__len`, or more than one border;
    /// - indexing by a register: the key is a string;
    /// - a call: the callee is not a Lua function. The top is then at its last argument.
    Unusual,
}

/// What a probe of arithmetic does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It lets the instruction run.
    Run,
    /// It fires, unless it has retired.
    Fire,
    /// It skips the instruction, whose result this is.
    Give(Number),
}

/// What happens after a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The instruction runs.
    Run,
    /// The instruction runs, and the probe need not fire again. Arithmetic may retire only when it has two numbers,
    /// not both constants, and still fires for a string.
    Retire,
    /// The observer has done the work of the instruction, which is arithmetic.
    Skip,
}

impl Lua {
    /// Sets the observer of the functions that have not run yet. Native code must be off, and stay so.
    pub fn observe(&self, observer: Observer) {
        assert!(self.vm().tier.thresholds.is_none(), "native code has no probes");
        self.vm().observer = Some(observer);
    }

    /// Tells any observer that a C function takes the float in `slot` for an integer.
    #[inline]
    pub fn note_float_for_integer(&self, slot: usize) {
        if let Some(observer) = self.vm().observer {
            (observer.float_for_integer)(self, slot);
        }
    }
}

impl Vm {
    /// The probes that the observer wants in `proto`, last first.
    pub(crate) fn choose_probes(&mut self, proto: Gc<Proto>) -> Vec<Probe> {
        let Some(observer) = self.observer else { return Vec::new() };
        let mut probes =
            self.show_without_frames(|lua| (observer.choose)(lua, &proto.chunk.compiled, proto.index));
        // These must stay next to the instruction before them, or first.
        let is_bound = |instruction| {
            matches!(
                instruction,
                Instruction::Extra | Instruction::VarargPrepare | Instruction::IterLoop { .. }
            )
        };
        probes.retain(|probe| !is_bound(proto.decode(probe.instruction)));
        probes.reverse();
        probes
    }

    /// Asks the observer about arithmetic whose result goes to `target`. Gives how far on from the probe the frame goes,
    /// or none if the probe is to fire. It is out of line, since the verdict's memory would keep a handler from jumping.
    #[inline(never)]
    pub(crate) fn judge_arithmetic(
        &self,
        op: ArithOp,
        left: Val,
        right: Val,
        is_retired: bool,
        target: SlotRef,
    ) -> Option<usize> {
        let operands = [left.as_number()?, right.as_number()?];
        match (self.observer?.judge)(&self.rules.number, op, operands, is_retired) {
            Verdict::Fire if !is_retired => None,
            Verdict::Fire | Verdict::Run => Some(1),
            Verdict::Give(result) => {
                target.set(result);
                Some(2)
            }
        }
    }

    /// What follows the instruction of the probe at `pc`. Only arithmetic is sure to have a successor that can do
    /// without it.
    #[inline(never)]
    pub(crate) fn after_skipped(&self, pc: Pc) -> Pc {
        let proto = self.base.closure().proto;
        let instruction = proto.decode(proto.origin(pc));
        let is_arithmetic = matches!(instruction, Instruction::Arith { .. } | Instruction::Unary { .. });
        assert!(is_arithmetic, "an observer skips only arithmetic");
        proto.lowered().after(pc)
    }
}

impl Table<'_> {
    /// The size that the reference's array part would have, if the table has more than one border.
    pub fn array_size_with_holes(self) -> Option<usize> {
        (!self.0.has_sole_border()).then_some(self.0.size as usize)
    }
}
