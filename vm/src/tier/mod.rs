//! The way from the interpreter to native code and back, and all that a compiler may know of the VM.
//!
//! A function that gets warm is profiled (`sample`), and one that gets hot is handed to the `Compiler`, whole
//! or one loop at a time (`heat`). Native code keeps the interpreter's frames: before anything that can look at
//! them it stores what they would hold. So whatever it cannot go on with, it returns, and the interpreter takes
//! over (`exit`). What it takes for granted is watched (`watch`), and what it does not do inline it asks of
//! `runtime`.
//!
//! This is the unchecked interface for the `jit` crate. Its pointers are reached only through a `View`, and so only by
//! who has made the promises of `Compiler`.
//!
//! Invariant: a unit may run only while all that it takes for granted holds, and wherever it can be left it has a
//! record from which the interpreter's frames can be made.

mod convention;
mod exit;
mod heat;
pub mod layout;
mod pipeline;
mod profile;
mod report;
pub mod runtime;
mod sample;
mod sites;
mod view;
mod watch;

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub(crate) use convention::for_native_code;
pub use convention::{FloatFunction, Trampoline};
pub use exit::{ExitKind, ExitRecord, Lessons, Removed, RemovedTable, SiteRef, Top, ValueSource};
pub(crate) use heat::Heat;
pub use profile::{Parent, Seen, Site, Types};
pub use report::Compilation;
pub use sites::{ExitSites, ExitWord};
pub use view::View;
pub use watch::Watched;

pub use crate::code::costs;
pub use crate::code::flow::{self, Registers};
pub use crate::exec::{FrameLink, Header, LinkKind, Purpose};
pub use crate::heap::{BLACK, Gc, Object, class_of};
pub use crate::object::{Closure, MAX_SHORT, Native, Proto, Str, Upvalue};
pub use crate::ops::Event;
pub use crate::table::dictionary::{KEY_MULTIPLIER, RUN_BITS};
pub use crate::table::{
    Blueprint, DICTIONARY, FROZEN, HOLEY, History, INT_KEYS, MAX_FIELDS, NOTED_FIELDS, PLACES_AT_ONCE,
    ShapeId, Table,
};
pub use crate::value::{SLOT, SlotRef, TYPE_NAMES, Tag, Val, small_whole};

/// Whether the build checks invariants that are costly to check.
pub const IS_CHECKED: bool = cfg!(any(debug_assertions, feature = "checked"));

/// Turns hot code into machine code.
///
/// # Safety
/// The code does what the interpreter would, and the unit's `Details` are true of it. No pointer or value that a
/// `View` or a `Unit` leads to is used after the call that gave it, except as those details list it, or with another
/// state.
pub unsafe trait Compiler {
    /// Whether it would take on code that has been interpreted about so many `times` since it could have.
    fn is_ready(&self, times: u32) -> bool;

    /// Fills in `unit` for the function that is running, and gives its code if it can make any.
    fn compile(&mut self, vm: &mut View<'_>, unit: &Rc<Unit>) -> Option<MachineCode>;

    /// `exit` has been taken so often that the unit will be replaced.
    fn left_often(&mut self, vm: &View<'_>, unit: &Unit, exit: &ExitRecord);
}

pub struct MachineCode {
    pub entry: usize,
    pub size: usize,
    pub trampoline: Trampoline,
    pub sites: ExitSites,
    /// Keeps the code mapped.
    pub memory: Rc<dyn Any>,
}

/// When code counts as warm, and as hot.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// Calls before a function is first checked, and calls between the later checks.
    pub warm_calls: i32,
    pub calls_per_check: i32,
    pub turns_per_check: u32,
    /// How many checks of a function, or of a loop, add to its profile before it is compiled.
    pub profiled_checks: u8,
    /// How often an exit is taken before its code is compiled anew.
    pub exits: u32,
    /// How many checks pass after the first unit of some code has been discarded. 0 for no pauses at all.
    pub pause: u32,
}

/// The native code of a function, of one of its loops, or of the rest of it after a yield.
pub struct Unit {
    /// Cleared when something it takes for granted stops being true.
    pub is_valid: Cell<bool>,
    /// It is valid, and has been entered since a hook was last set. It checks this after each call.
    pub may_run: Cell<bool>,
    pub proto: Gc<Proto>,
    /// The number of its first instruction, if that starts a loop or follows a call that a yield has interrupted.
    pub start: Option<usize>,
    /// How many units there have been for the same code.
    pub generation: u8,
    born: std::time::Instant,
    pub details: OnceCell<Details>,
    code: OnceCell<MachineCode>,
}

/// What the compiler tells of a unit.
#[derive(Default)]
pub struct Details {
    pub exits: Vec<ExitRecord>,
    /// How many slots from its base it may use.
    pub slots: usize,
    /// The objects whose addresses are in the code. It does not keep them alive, but dies with any of them.
    pub objects: Vec<Val>,
    pub shapes: Vec<ShapeId>,
    /// The functions that it has inlined.
    pub inlined: Vec<Gc<Proto>>,
    /// The instructions that it has no fast path for.
    pub general_sites: Vec<SiteRef>,
}

#[repr(C)]
pub(crate) struct Tier {
    /// Native code does not call when the native stack is below this address.
    pub stack_floor: usize,
    /// Nor does it below this one, once the end of the stack is known.
    pub lowest_floor: usize,
    /// About how much memory the units take.
    pub bytes: usize,
    /// The second word that a call which preserves all registers has returned.
    pub second_result: u64,
    /// Counts down the turns of loops whose allocations were removed. The collector still hears of those.
    pub removed_countdown: i64,
    /// The name of each tag's type.
    pub type_names: [Option<Gc<Str>>; Tag::Chunk as usize + 1],
    /// `debug.upvaluejoin` has been used, so any two upvalues may be one variable.
    pub has_joined_upvalues: bool,
    pub thresholds: Option<Thresholds>,
    compiler: Option<Box<dyn Compiler>>,
    /// A script has asked that nothing more be compiled.
    is_paused: bool,
    listener: Option<report::Listener>,
    trampoline: Option<Trampoline>,
    pipeline: pipeline::Pipeline,
    /// How many entries to native code are on the native stack.
    nesting: u32,
    units: Vec<Rc<Unit>>,
    /// Those that may run.
    running: Vec<std::rc::Weak<Unit>>,
    /// How many of the first units are known to be invalid.
    discarded: usize,
    backoff: heat::Backoff,
    /// How often a change to a table has made a unit invalid.
    invalidations: u64,
    watchers: watch::Watchers,
}

impl Tier {
    pub(crate) fn new() -> Tier {
        Tier {
            stack_floor: 0,
            lowest_floor: 0,
            bytes: 0,
            second_result: 0,
            removed_countdown: 0,
            type_names: [None; _],
            has_joined_upvalues: false,
            thresholds: None,
            compiler: None,
            is_paused: false,
            listener: None,
            trampoline: None,
            pipeline: Default::default(),
            nesting: 0,
            units: Vec::new(),
            running: Vec::new(),
            discarded: 0,
            backoff: Default::default(),
            invalidations: 0,
            watchers: Default::default(),
        }
    }
}

impl crate::Lua {
    /// Has code that gets hot from now on compiled.
    ///
    /// # Panics
    /// If the state has a compiler already, or an observer, or tracks taint.
    #[doc(hidden)]
    pub fn set_compiler(&mut self, compiler: Box<dyn Compiler>, thresholds: Thresholds) {
        let vm = self.vm();
        assert!(vm.tier.thresholds.is_none(), "a state has one compiler");
        assert!(vm.observer.is_none() && vm.tracker.is_none(), "native code has no probes");
        for tag in (0..16).filter_map(Tag::from_repr) {
            vm.tier.type_names[tag as usize] = Some(vm.names.types[tag.basic_type()]);
        }
        (vm.tier.compiler, vm.tier.thresholds) = (Some(compiler), Some(thresholds));
    }

    /// Stops the compiling of more code, or lets it go on. Native code that exists stays in use.
    pub fn pause_compiler(&self, is_paused: bool) {
        self.vm().tier.is_paused = is_paused;
    }

    /// Whether code that gets hot is compiled.
    pub fn compiles(&self) -> bool {
        let tier = &self.vm().tier;
        tier.thresholds.is_some() && !tier.is_paused
    }
}
