//! What native code calls. A value is passed as its payload and its tag, each a word.
//!
//! The first group may run Lua code and collect, so the caller has stored its frames. The rest do neither, and
//! *decline* what they cannot do without that, having changed nothing.

use std::sync::atomic::Ordering::Relaxed;

use semantics::number::{self, ArithOp, Number};

use super::{ExitKind, Unit};
use crate::code::Pc;
use crate::exec::{Exit, Link, LinkKind, Result};
use crate::heap::Gc;
use crate::object::{Native, Proto, Str};
use crate::ops::Event;
use crate::state::Vm;
use crate::table::{KeyOrigin, Position, Table};
use crate::value::{SlotRef, Tag, Val};

/// Why native code returns without having finished its frame. No slot has such an address.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(usize)]
pub enum Outcome {
    /// An error or a yield.
    Unwind = 1,
    /// The interpreter goes on at the state's `base` and `pc`.
    Exited,
    /// The innermost frame is pending: it needs a poll, more stack, or has no native code.
    Pending,
    /// The same, and all native frames return, since the native stack is deep.
    TooDeep,
}

pub const LAST_OUTCOME: usize = Outcome::TooDeep as usize;
/// In place of a value.
pub const DECLINED: Val = Val { bits: 0, tag: Tag::DeadKey };

#[inline(always)]
fn value(bits: u64, tag: u64) -> Val {
    // SAFETY: native code passes the tags of values.
    Val { bits, tag: unsafe { std::mem::transmute::<u8, Tag>(tag as u8) } }
}

/// A value as two whole words, for returning in registers.
#[repr(C)]
pub struct Pair(u64, u64);

impl From<Val> for Pair {
    #[inline(always)]
    fn from(value: Val) -> Pair {
        Pair(value.bits, value.tag as u64)
    }
}

/// Takes exit `number` of `unit`, whose function is in `function`.
pub extern "C" fn leave(vm: &mut Vm, function: SlotRef, unit: &Unit, number: usize) -> usize {
    let exit = &unit.details.get().expect("the unit is compiled").exits[number];
    let restored = vm.restore(function, exit);
    vm.learn(unit, exit);
    let polled = restored.and_then(|()| if exit.kind == ExitKind::Poll { vm.poll() } else { Ok(()) });
    (if polled.is_ok() { Outcome::Exited } else { Outcome::Unwind }) as usize
}

/// Polls at exit `number`, which has no removed tables. Returns 0 if native code can go on as it was.
pub extern "C" fn poll(vm: &mut Vm, function: SlotRef, unit: &Unit, number: usize) -> usize {
    let exit = &unit.details.get().expect("the unit is compiled").exits[number];
    if vm.restore(function, exit).is_ok() && vm.poll_quietly() && unit.is_valid.get() {
        return 0;
    }
    (if vm.poll().is_ok() { Outcome::Exited } else { Outcome::Unwind }) as usize
}

impl Vm {
    /// Interprets until the frame whose function is at position `boundary` is finished.
    #[inline(always)]
    fn finish_for_native(&mut self, exit: Exit, boundary: usize) -> usize {
        if self.run(exit, boundary).is_ok() { (self.base - 1).0 as usize } else { Outcome::Unwind as usize }
    }
}

/// Finishes the call whose native code gave `outcome`.
pub extern "C" fn finish_call(vm: &mut Vm, outcome: usize) -> usize {
    if !matches!(Outcome::from_repr(outcome), Some(Outcome::Exited | Outcome::Pending)) {
        return outcome;
    }
    let callee = vm.frame().and_callers().find(|frame| frame.link().kind() == LinkKind::Compiled);
    let boundary = vm.position_of(callee.expect("native code made a call").base().callee_slot());
    let exit = if outcome == Outcome::Pending as usize { vm.enter() } else { Exit::Continue };
    vm.finish_for_native(exit, boundary)
}

/// Runs the frame at `base`, whose function has no native code.
pub extern "C" fn call_interpreted(vm: &mut Vm, base: SlotRef, args: usize) -> usize {
    (vm.base, vm.top) = (base, base + args);
    let (boundary, exit) = (vm.position_of(base - 1), vm.enter());
    vm.finish_for_native(exit, boundary)
}

/// Calls the metamethod that follows a free slot after the frame at `base`. Returns the frame's base.
pub extern "C" fn call_handler(vm: &mut Vm, base: SlotRef, pc: Pc, args: usize) -> usize {
    vm.store_frame(pc, base);
    let at = vm.top;
    vm.top = at + 2 + args;
    vm.call_metamethod_at(at, 0).map_or(Outcome::Unwind as usize, |_| vm.base.0 as usize)
}

/// Leaves the frame at `base` pending, for the interpreter to start.
pub extern "C" fn hold_pending(vm: &mut Vm, base: SlotRef, args: usize) -> usize {
    (vm.base, vm.top) = (base, base + args);
    Outcome::Pending as usize
}

/// Sets aside the extra arguments of the frame at `base` in a table. Returns the frame's new base.
pub extern "C" fn prepare_varargs(vm: &mut Vm, base: SlotRef, args: usize) -> usize {
    (vm.base, vm.top, vm.pc) = (base, base + args, base.closure().proto.start);
    vm.prepare_varargs().map_or(Outcome::Unwind as usize, |()| vm.base.0 as usize)
}

/// Calls any value. `link` lacks only a tag.
pub extern "C" fn call(vm: &mut Vm, function: SlotRef, args: usize, link: Link) -> usize {
    vm.top = function + 1 + args;
    if let Some(native) = function.to::<Native>() {
        if let Some(count) = vm.try_fast_path(native, function, args) {
            vm.top = function + count;
            vm.top.clear_until(function + 1);
            return function.0 as usize;
        }
        return call_native(vm, function, args, link);
    }
    (vm.base, vm.pc) = (function.minus_bytes(link.call().a), link.call());
    let (boundary, exit) = (vm.position_of(function), vm.start_call(function, link));
    vm.finish_for_native(exit, boundary)
}

/// Calls a native function.
pub extern "C" fn call_native(vm: &mut Vm, function: SlotRef, args: usize, link: Link) -> usize {
    function.set_link(Link(link.0 | Tag::Native as u64));
    (vm.base, vm.top) = (function + 1, function + 1 + args);
    if vm.run_native(Gc::at(function.read(0))).is_ok() {
        (vm.base - 1).0 as usize
    } else {
        Outcome::Unwind as usize
    }
}

/// Executes the instruction at `pc` on the frame at `base`. Returns the frame's base, which may have moved, and
/// the outcome of a test.
pub extern "C" fn execute(vm: &mut Vm, base: SlotRef, pc: Pc) -> Pair {
    let top = vm.top;
    vm.store_frame(pc, base);
    match vm.execute_generally(top) {
        Ok(outcome) => Pair(vm.base.0 as u64, outcome.into()),
        Err(_) => Pair(Outcome::Unwind as u64, 0),
    }
}

/// Starts a run of `class`. If memory is short it comes from the reserve, and the next poll raises the error.
pub extern "C" fn refill(vm: &mut Vm, class: usize) {
    vm.heap.refill_for_native_code(class);
}

/// Tells the collector of allocations that were removed, as if they had been made.
pub extern "C" fn charge_removed(vm: &mut Vm) {
    const TURNS: i64 = 1 << 14;
    vm.tier.removed_countdown = TURNS;
    vm.add_pressure(TURNS as usize * 4);
}

pub extern "C" fn barrier(vm: &mut Vm, object: u64, object_tag: u64, bits: u64, tag: u64) {
    if value(bits, tag).is_object() {
        vm.record_store(value(object, object_tag), value(bits, tag));
    }
}

/// `object[name]`, through tables only.
pub extern "C" fn get_field(vm: &mut Vm, bits: u64, tag: u64, name: Gc<Str>) -> Pair {
    let object = value(bits, tag);
    let own = object.to::<Table>().map(|table| table.get_field(&vm.shapes, name));
    if let Some(own) = own.filter(|own| !own.is_nil()) {
        return own.into();
    }
    let metatable = vm.metatable(object);
    let can_index = own.is_some() || vm.index_table(metatable).is_some();
    vm.inherited_field(metatable, name).filter(|_| can_index).unwrap_or(DECLINED).into()
}

/// Stands for the slot of a key that a table lacks.
pub static NIL_SLOT: [u64; 2] = [0; 2];

/// The slot of `name` in a table that has a shared shape.
pub extern "C" fn find_field(vm: &mut Vm, table: Gc<Table>, name: Gc<Str>) -> *const u8 {
    vm.shapes[table.shape].find(name).map_or(NIL_SLOT.as_ptr().cast(), |index| (table.fields + index).0)
}

pub extern "C" fn raw_get(vm: &mut Vm, table: Gc<Table>, bits: u64, tag: u64) -> Pair {
    table.get(&vm.shapes, value(bits, tag)).into()
}

/// `table[key]`, through tables only.
pub extern "C" fn get(vm: &mut Vm, table: Gc<Table>, bits: u64, tag: u64) -> Pair {
    let found = table.get(&vm.shapes, value(bits, tag));
    if !found.is_nil() || vm.lacks(table.metatable, Event::Index) {
        return found.into();
    }
    let name = value(bits, tag).to::<Str>().filter(|name| name.is_short());
    name.and_then(|name| vm.inherited_field(table.metatable, name)).unwrap_or(DECLINED).into()
}

/// What became of a store. Doing it again is harmless, so native code may leave after any of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    /// It may not have been done, or has had native code discarded.
    Declined,
    /// The table's fields have moved, or it has new ones.
    Reshaped,
    InPlace,
}

impl Vm {
    #[inline(always)]
    fn store_raw(
        &mut self,
        table: Gc<Table>,
        key: Val,
        new: Val,
        store: impl FnOnce(&mut Vm) -> Result<()>,
    ) -> u64 {
        let is_raw = self.lacks(table.metatable, Event::NewIndex)
            || !(new.is_nil() || table.get(&self.shapes, key).is_nil());
        let (layout, invalidations) = ((table.shape, table.fields), self.tier.invalidations);
        (if !is_raw || store(self).is_err() || invalidations != self.tier.invalidations {
            Stored::Declined
        } else if layout == (table.shape, table.fields) {
            Stored::InPlace
        } else {
            Stored::Reshaped
        }) as u64
    }
}

/// `table[key] = value`. `tags` has the key's in its low byte, and the value's in the next.
pub extern "C" fn set(vm: &mut Vm, table: Gc<Table>, key: u64, bits: u64, tags: u64) -> u64 {
    let (key, new) = (value(key, tags), value(bits, tags >> 8));
    if key.is_nil() || (key.tag == Tag::Float && f64::from_bits(key.bits).is_nan()) {
        return Stored::Declined as u64;
    }
    vm.store_raw(table, key, new, |vm| table.set(vm, key, new))
}

/// As `set`, for an integer key.
pub extern "C" fn set_int(vm: &mut Vm, table: Gc<Table>, key: i64, bits: u64, tag: u64) -> u64 {
    let new = value(bits, tag);
    vm.store_raw(table, Val::int(key), new, |vm| table.set_int(vm, key, new))
}

/// As `set`, for a key that is a constant of the code.
pub extern "C" fn set_field(vm: &mut Vm, table: Gc<Table>, name: Gc<Str>, bits: u64, tag: u64) -> u64 {
    let new = value(bits, tag);
    vm.store_raw(table, name.into(), new, |vm| table.set_field(vm, name, new, KeyOrigin::Constant))
}

/// Makes room for one more shaped field after `count`, if memory allows.
pub extern "C" fn grow_fields(vm: &mut Vm, table: Gc<Table>, count: usize) {
    _ = table.grow_fields(vm, count);
}

pub extern "C" fn border(vm: &mut Vm, table: Gc<Table>) -> i64 {
    table.border(vm.rules.runtime.border_search)
}

/// `a == b`, or 2 if that may take a metamethod.
pub extern "C" fn equals(vm: &mut Vm, a: u64, a_tag: u64, b: u64, b_tag: u64) -> u64 {
    let (a, b) = (value(a, a_tag), value(b, b_tag));
    let may_ask = a.tag == b.tag && a.bits != b.bits && matches!(a.tag, Tag::Table | Tag::Userdata);
    let is_plain = |value| vm.lacks(vm.metatable(value), Event::Eq);
    if may_ask && !(is_plain(a) && is_plain(b)) { 2 } else { a.raw_equals(b).into() }
}

/// -1, 0 or 1.
pub extern "C" fn order_strings(_: &mut Vm, a: Gc<Str>, b: Gc<Str>) -> i64 {
    crate::locale::compare(a.bytes(), b.bytes()) as i64
}

/// An operator on two floats, which are passed and returned as their bits.
pub extern "C" fn float_arith(vm: &mut Vm, op: u64, a: u64, b: u64) -> u64 {
    let op = if op == ArithOp::Pow as u64 { ArithOp::Pow } else { ArithOp::Mod };
    let float = |bits| Number::Float(f64::from_bits(bits));
    number::arith(op, float(a), float(b), &vm.rules.number).map_or(0, |result| result.to_float().to_bits())
}

/// The concatenation of `count` slots, or 0.
pub extern "C" fn join(vm: &mut Vm, first: SlotRef, count: usize) -> u64 {
    let can_join =
        first.until(first + count).all(|slot| matches!(slot.tag(), Tag::Str | Tag::Int | Tag::Float));
    can_join.then(|| vm.join(first, first + count).ok()).flatten().map_or(0, Gc::address)
}

/// A closure made by the frame at `base`, or 0.
pub extern "C" fn closure(vm: &mut Vm, proto: Gc<Proto>, base: SlotRef) -> u64 {
    vm.make_closure(proto, base).map_or(0, Gc::address)
}

pub extern "C" fn close_upvalues(vm: &mut Vm, level: SlotRef) {
    vm.close_upvalues(level);
}

/// The table of the `NewTable` at `pc`, or 0.
pub extern "C" fn new_table(vm: &mut Vm, pc: Pc) -> u64 {
    vm.new_table_from(pc.blueprint()).map_or(0, Gc::address)
}

/// Stores the `count` values after the table in `list`.
pub extern "C" fn set_list(vm: &mut Vm, list: SlotRef, offset: u64, count: usize) -> u64 {
    let table =
        list.to::<Table>().filter(|&table| !table.has_own_shape() && offset + (count as u64) < 1 << 24);
    table.is_some_and(|table| table.set_list(vm, offset as u32, list + 1, count).is_ok()).into()
}

/// Runs the fast path of the native function in `function`. Returns the count of its results, or -1.
/// There is nil if there are none.
pub extern "C" fn fast_path(vm: &mut Vm, function: SlotRef, args: usize) -> i64 {
    let native = Gc::<Native>::at(function.read(0));
    let count = native.fast_path.and_then(|path| path(vm, function, args));
    if count == Some(0) {
        function.set_nil();
    }
    count.map_or(-1, |count| count as i64)
}

/// Puts the key and value that follow a control value in `table` in two slots from `variables`. `hint` is the
/// slot that keeps the position. Returns 1, or 0 at the end, or 2 if the table never had the key.
pub extern "C" fn next(vm: &mut Vm, hint: SlotRef, variables: SlotRef, bits: u64, tag: u64) -> u64 {
    let table = Gc::<Table>::at(hint.read(0));
    let Some(position) = table.position_from_hint(
        vm,
        hint.read::<Position>(crate::interp::loops::TRAVERSAL_HINT),
        value(bits, tag),
    ) else {
        return 2;
    };
    let Some((position, key, found)) = table.next_from(vm, position) else { return 0 };
    hint.write(crate::interp::loops::TRAVERSAL_HINT, position);
    variables.set(key);
    (variables + 1).set(found);
    1
}

/// Moves the frame at `base`, which has `args` arguments and room, above the extra ones. Returns its new base.
pub extern "C" fn move_above_varargs(_: &mut Vm, base: SlotRef, args: usize) -> SlotRef {
    Vm::move_above_varargs(base, base + args)
}

/// Copies the values from `source` up to the top to `target`, and returns how many. There is nil if none.
pub extern "C" fn move_values(vm: &mut Vm, target: SlotRef, source: SlotRef) -> usize {
    let count = vm.top - source;
    if count == 0 {
        target.set_nil();
    }
    target.copy_down(source, count);
    vm.top = target + count;
    count
}

/// Copies all the varargs of the frame at `base` to `target`, if there is room.
pub extern "C" fn copy_varargs(vm: &mut Vm, base: SlotRef, target: SlotRef) -> u64 {
    let (first, count) = base.varargs();
    let fits = target + count <= vm.limit;
    if fits {
        target.copy_down(first, count);
        vm.top = target + count;
    }
    fits.into()
}

/// Makes room in the link in `slot` to count one more tail call.
pub extern "C" fn carry_tail_calls(vm: &mut Vm, slot: SlotRef) {
    vm.count_tail_call(slot);
    slot.set_link(Link(slot.link().0 - Link::ONE_TAIL_CALL));
}

/// Adds the string of one byte to the state's list of them, if memory allows.
pub extern "C" fn make_character(vm: &mut Vm, byte: u8) {
    _ = vm.character(byte);
}

/// `string.sub`, or 0. The older versions would take wider positions modulo 2^32.
pub extern "C" fn substring(vm: &mut Vm, text: Gc<Str>, first: i64, last: i64) -> u64 {
    let is_plain = vm.rules.number.integers || [first, last].iter().all(|&end| i32::try_from(end).is_ok());
    is_plain.then(|| vm.new_string(text.part(first, last)).ok()).flatten().map_or(0, Gc::address)
}

impl Vm {
    /// The address of the byte that is set when a poll is wanted.
    pub fn poll_flag(&self) -> std::sync::Arc<std::sync::atomic::AtomicU8> {
        self.heap.poll.clone()
    }

    /// Does what a poll asks without running Lua code or moving the stack. False if that is not all, or if native
    /// code may hold a value that a weak table has lost.
    fn poll_quietly(&mut self) -> bool {
        use crate::state::{POLL_COLLECT, POLL_FINALIZE, POLL_INSTALL};
        let requests = self.heap.poll.fetch_and(!(POLL_COLLECT | POLL_INSTALL), Relaxed);
        if requests & POLL_INSTALL != 0 {
            self.install_finished();
        }
        if requests & POLL_COLLECT != 0 && !self.collect_quietly() {
            self.heap.poll.fetch_or(POLL_FINALIZE, Relaxed);
        }
        !self.wants_poll()
    }
}
