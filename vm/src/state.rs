//! The state: the registers of the running thread, and what all its threads share.
//!
//! Invariant: a `Vm` stays at the address that `Vm::new` gives it, since its pages and its native code hold that. Its
//! fields are the crate's own: `api`, `tier::View` and `foreign` say what others may do with them.

use std::hash::BuildHasher;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use semantics::Rules;
use semantics::rules::runtime::BorderSearch;
use strum::{EnumCount, IntoEnumIterator};

use crate::api::{Access, Extensions};
use crate::code::Pc;
use crate::exec::{Debugging, DeferredError, Result, SLACK, Tasks, Unwinding};
use crate::foreign::Foreign;
use crate::gc::Collector;
use crate::heap::{Gc, Heap};
use crate::host::Link;
use crate::limits::Governor;
use crate::locale::Locale;
use crate::object::{Interner, LongStrings, Str, Thread, ThreadStatus};
use crate::ops::Event;
use crate::table::{Blueprint, Placements, Shapes, Table};
use crate::taint::{Taint, Tracker};
use crate::tier::Tier;
use crate::value::{SlotRef, TYPE_NAMES, Val};

/// In the poll flag: the collector has work to do.
pub const POLL_COLLECT: u8 = 1;
/// In the poll flag: the user pressed Ctrl-C.
pub const POLL_INTERRUPT: u8 = 2;
/// In the poll flag: C code has asked for a hook, a debugger has news, or an error waits.
pub const POLL_REQUEST: u8 = 4;
/// In the poll flag: a collection has ended whose finalizers have not run.
pub const POLL_FINALIZE: u8 = 8;
/// In the poll flag: memory is short, or is due to be measured against its limit.
pub const POLL_MEMORY: u8 = 16;
/// In the poll flag: the host has cancelled the run.
pub const POLL_CANCEL: u8 = 32;
/// In the poll flag: the run's time is over.
pub const POLL_DEADLINE: u8 = 64;
/// In the poll flag: the run has been halted. No poll clears it.
pub const POLL_HALTED: u8 = 128;

/// By their byte.
pub type Characters = [Option<Gc<Str>>; 256];

pub type WarningHandler = Box<dyn FnMut(&[u8], bool) -> Result<()>>;

/// The interpreter keeps `base` and `pc` in machine registers, and stores them before anything that may look.
#[repr(C)]
pub struct Vm {
    /// The first register of the innermost frame. Its function is in the slot before.
    pub(crate) base: SlotRef,
    /// The end of the innermost frame's values. In a Lua frame it is set only when needed.
    pub(crate) top: SlotRef,
    /// No frame reaches past this slot; `SLACK` more follow it.
    pub(crate) limit: SlotRef,
    /// The instruction that the innermost Lua frame is executing.
    pub(crate) pc: Pc,
    pub(crate) thread: Gc<Thread>,
    /// The running thread has a hook.
    pub(crate) hooked: bool,
    /// How many calls are nested on the native stack.
    pub(crate) depth: u32,
    pub(crate) access: Access,
    pub(crate) governor: Governor,
    pub(crate) shapes: Shapes,
    pub(crate) placements: Placements,
    /// Tables are traversed in an order that this picks.
    pub(crate) shuffle_seed: Option<u64>,
    pub(crate) tier: Tier,
    pub(crate) heap: Heap,
    pub(crate) rules: Rules,
    pub(crate) gc: Collector,
    pub(crate) strings: Interner,
    pub(crate) long_strings: LongStrings,
    /// Why the current `Unwind` was made; none means that the run is halted, or that memory ran out.
    pub(crate) unwinding: Option<Unwinding>,
    pub(crate) deferred_error: Option<DeferredError>,
    pub(crate) hooked_threads: usize,
    pub(crate) tasks: Tasks,
    /// Binary chunks do not load.
    pub(crate) loads_only_text: bool,
    /// A function of the C API has been made.
    pub(crate) has_c_functions: bool,
    /// What the host holds on to.
    pub(crate) link: Option<Link>,
    pub(crate) main_thread: Gc<Thread>,
    pub(crate) registry: Gc<Table>,
    pub(crate) layouts: crate::cdata::Layouts,
    /// By `Tag::basic_type`, for the types whose values share a metatable.
    pub(crate) type_metatables: [Option<Gc<Table>>; TYPE_NAMES.len()],
    pub(crate) names: Names,
    /// The strings of one byte that have been needed. Once it is made it stays where it is, for native code.
    pub(crate) characters: Option<Box<Characters>>,
    /// For hashing keys other than strings.
    pub(crate) seed: u64,
    /// Working space for `..`.
    pub(crate) scratch: Vec<u8>,
    pub(crate) warning_handler: Option<WarningHandler>,
    pub(crate) extensions: Extensions,
    pub(crate) observer: Option<crate::Observer>,
    pub(crate) debugging: Debugging,
    pub(crate) foreign: Foreign,
    pub(crate) locale: Locale,
    /// That of the running code, which passes from one thread to the next.
    pub(crate) taint: Taint,
    pub(crate) tracker: Option<Box<Tracker>>,
}

/// Strings that the VM needs without allocating.
pub struct Names {
    pub events: [Gc<Str>; Event::COUNT],
    pub types: [Gc<Str>; TYPE_NAMES.len()],
    pub out_of_memory: Gc<Str>,
}

impl Names {
    pub fn all(&self) -> impl Iterator<Item = Gc<Str>> {
        self.events.iter().chain(&self.types).chain([&self.out_of_memory]).copied()
    }
}

impl Vm {
    /// None if there is no memory even for an empty state.
    pub(crate) fn new(rules: Rules) -> Option<Box<Vm>> {
        const MAIN_STACK: usize = 48;
        let has_free_hint = rules.runtime.border_search == BorderSearch::Bisect;
        let hint_users =
            [!has_free_hint, rules.runtime.strings_have_fixed_hashes, rules.runtime.array_holds_zero];
        assert!(
            hint_users.iter().filter(|&&uses| uses).count() <= 1,
            "a table's hint cannot serve two rules"
        );
        // Pages record their owner, so the state needs its address before it has contents.
        let mut place = Box::new(MaybeUninit::<Vm>::uninit());
        let mut heap = Heap::new();
        heap.set_owner(place.as_mut_ptr());
        let registry = Table::allocate(&mut heap, Blueprint::new(0, 0), 0).ok()?;
        let globals = Table::allocate(&mut heap, Blueprint::new(0, 0), 0).ok()?;
        let mut thread = Thread::new(&mut heap, globals, MAIN_STACK).ok()?;
        thread.status = ThreadStatus::Running;
        let mut strings = Interner::default();
        let mut name = |text: &str| strings.intern(&mut heap, text.as_bytes()).ok();
        let events = Event::iter().map(|event| name(event.name())).collect::<Option<Vec<_>>>()?;
        let types = TYPE_NAMES.into_iter().map(&mut name).collect::<Option<Vec<_>>>()?;
        let out_of_memory = name("not enough memory")?;
        let vm = Vm {
            base: thread.base,
            top: thread.top,
            limit: thread.stack_end - SLACK,
            pc: Pc::NULL,
            thread,
            hooked: false,
            depth: 0,
            access: Access::new(),
            governor: Governor::default(),
            shapes: Shapes::new(),
            placements: Placements::default(),
            shuffle_seed: None,
            tier: Tier::new(),
            heap,
            gc: Collector::new(&rules),
            rules,
            strings,
            long_strings: LongStrings::default(),
            unwinding: None,
            deferred_error: None,
            hooked_threads: 0,
            tasks: Tasks::default(),
            loads_only_text: false,
            has_c_functions: false,
            link: None,
            main_thread: thread,
            registry,
            layouts: Default::default(),
            type_metatables: Default::default(),
            names: Names { events: events.try_into().ok()?, types: types.try_into().ok()?, out_of_memory },
            characters: None,
            seed: foldhash::fast::RandomState::default().hash_one(0),
            scratch: Vec::new(),
            warning_handler: None,
            extensions: Extensions::default(),
            observer: None,
            debugging: Debugging::default(),
            foreign: Foreign::default(),
            locale: Locale::default(),
            taint: Taint::CLEAN,
            tracker: None,
        };
        let mut vm = Box::write(place, vm);
        // There is room for the standard libraries, so that opening them leaves no garbage.
        globals.start_dictionary(&mut vm, 44).ok()?;
        globals.take_own_shape(&mut vm).ok()?;
        vm.fill_registry().ok()?;
        vm.schedule_collection();
        vm.heap.note_owner_is_made();
        Some(vm)
    }

    fn fill_registry(&mut self) -> Result<()> {
        let Some((main_thread, globals)) = self.rules.runtime.registry_keys else { return Ok(()) };
        if self.rules.runtime.registry_reserves_first_key {
            self.registry.set_int(self, 1, Val::bool(false))?;
        }
        self.registry.set_int(self, globals, self.globals().into())?;
        self.registry.set_int(self, main_thread, self.main_thread.into())
    }

    #[inline]
    pub fn globals(&self) -> Gc<Table> {
        self.thread.globals
    }

    /// A whole number, which is a float on versions without integers.
    #[inline(always)]
    pub fn integer(&self, n: i64) -> Val {
        if self.rules.number.integers { Val::int(n) } else { Val::float(n as f64) }
    }

    #[inline(always)]
    pub fn wants_poll(&self) -> bool {
        self.heap.poll.load(Relaxed) != 0
    }

    #[inline(always)]
    pub fn poll_if_wanted(&mut self) -> Result<()> {
        self.pass_time(1);
        if self.wants_poll() { self.poll() } else { Ok(()) }
    }

    /// Serves the limits, the collector and Ctrl-C. Every live value is below `top`.
    #[inline(never)]
    pub fn poll(&mut self) -> Result<()> {
        self.check_halt()?;
        // Whoever has asked for the poll may have written something first, which serving it has to see.
        let requests = self.heap.poll.fetch_and(POLL_CANCEL | POLL_DEADLINE, Acquire);
        self.move_stack_under_stress();
        if requests & POLL_REQUEST != 0 {
            self.serve_hook_requests();
            self.poll_debugger();
            self.raise_deferred_error()?;
        }
        if requests & POLL_INTERRUPT != 0 {
            return Err(self.error_at_level(1, b"interrupted!"));
        }
        self.serve_memory(requests)
    }

    /// The part of a poll that is about memory.
    pub fn serve_memory(&mut self, requests: u8) -> Result<()> {
        if requests & POLL_MEMORY != 0 {
            self.review_memory()?;
        }
        if requests & POLL_COLLECT != 0 {
            self.collect_automatically()?;
        } else if requests & POLL_FINALIZE != 0 {
            self.run_finalizers()?;
        }
        Ok(())
    }

    pub fn warn(&mut self, piece: &[u8], more: bool) -> Result<()> {
        self.call_out(|lua| lua.warn(piece, more))
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        self.gc.destroy_all();
    }
}
