//! Memory, operators, strings and closures.
//!
//! Invariant: nothing here runs Lua code, collects or moves the stack, since native code may hold values that no frame
//! has. So an allocation that fails is not retried.

use semantics::number::{self, ArithOp, Number};

use super::value;
use crate::cdata::CData;
use crate::heap::Gc;
use crate::object::{Closure, Proto, Str};
use crate::ops::Event;
use crate::state::Vm;
use crate::tier::for_native_code;
use crate::value::{SlotRef, Tag};

fn float_arith(vm: &Vm, op: ArithOp, a: f64, b: f64) -> f64 {
    number::arith(op, Number::Float(a), Number::Float(b), &vm.rules.number).map_or(0.0, Number::to_float)
}

for_native_code!(
    /// Starts a run of `class`. If memory is short it comes from the reserve, and the next poll raises the error.
    pub fn refill(vm: &mut Vm, class: usize) {
        vm.heap.refill_for_native_code(class);
    }

    /// Tells the collector of allocations that were removed, as if they had been made.
    pub fn charge_removed(vm: &mut Vm) {
        const TURNS: i64 = 1 << 14;
        vm.tier.removed_countdown = TURNS;
        vm.add_pressure(TURNS as usize * 4);
    }

    pub fn barrier(vm: &mut Vm, object: u64, object_tag: u64, bits: u64, tag: u64) {
        if value(bits, tag).is_object() {
            vm.record_store(value(object, object_tag), value(bits, tag));
        }
    }

    /// `a == b`, or 2 if that may take a metamethod.
    pub fn equals(vm: &mut Vm, a: u64, a_tag: u64, b: u64, b_tag: u64) -> u64 {
        let (a, b) = (value(a, a_tag), value(b, b_tag));
        if a.tag == Tag::CData || b.tag == Tag::CData {
            return a.cdata_equals(b).map_or(2, u64::from);
        }
        let may_ask = a.tag == b.tag && a.bits != b.bits && matches!(a.tag, Tag::Table | Tag::Userdata);
        let is_plain = |value| vm.lacks(vm.metatable(value), Event::Eq);
        if may_ask && !(is_plain(a) && is_plain(b)) { 2 } else { a.raw_equals(b).into() }
    }

    /// -1, 0 or 1.
    pub fn order_strings(vm: &mut Vm, a: Gc<Str>, b: Gc<Str>) -> i64 {
        vm.locale.compare(a.bytes(), b.bytes()) as i64
    }

    pub fn power(vm: &mut Vm, a: f64, b: f64) -> f64 {
        float_arith(vm, ArithOp::Pow, a, b)
    }

    pub fn modulo(vm: &mut Vm, a: f64, b: f64) -> f64 {
        float_arith(vm, ArithOp::Mod, a, b)
    }

    /// The concatenation of `count` slots, or 0.
    pub fn join(vm: &mut Vm, first: SlotRef, count: usize) -> u64 {
        let can_join =
            first.until(first + count).all(|slot| matches!(slot.tag(), Tag::Str | Tag::Int | Tag::Float));
        can_join.then(|| vm.join(first, first + count).ok()).flatten().map_or(0, Gc::address)
    }

    /// A closure made by the frame at `base`, which runs `parent`; or 0.
    pub fn closure(vm: &mut Vm, proto: Gc<Proto>, base: SlotRef, parent: Gc<Closure>) -> u64 {
        vm.make_closure(proto, base, parent).map_or(0, Gc::address)
    }

    pub fn close_upvalues(vm: &mut Vm, level: SlotRef) {
        vm.close_upvalues(level);
    }

    /// The string of one byte, which is added to the state's list of them; or 0.
    pub fn make_character(vm: &mut Vm, byte: u8) -> u64 {
        vm.character(byte).map_or(0, Gc::address)
    }

    /// `string.sub`, or 0. The older versions would take wider positions modulo 2^32.
    pub fn substring(vm: &mut Vm, text: Gc<Str>, first: i64, last: i64) -> u64 {
        let is_plain =
            vm.rules.number.integers || [first, last].iter().all(|&end| i32::try_from(end).is_ok());
        is_plain.then(|| vm.new_string(text.part(first, last)).ok()).flatten().map_or(0, Gc::address)
    }

    /// `object[key]`, if the VM knows that member.
    pub fn cdata_index(vm: &mut Vm, object: Gc<CData>, bits: u64, tag: u64) -> super::Pair {
        vm.cdata_index(object, value(bits, tag)).unwrap_or(super::DECLINED).into()
    }

    /// `object[key] = value`, or else 0.
    pub fn cdata_assign(vm: &mut Vm, object: Gc<CData>, key: u64, key_tag: u64, bits: u64, tag: u64) -> u64 {
        vm.cdata_assign(object, value(key, key_tag), value(bits, tag)).is_some().into()
    }

    /// `ffi.new` with `count` arguments from `first`, or 0.
    pub fn cdata_new(vm: &mut Vm, first: SlotRef, count: usize) -> u64 {
        vm.cdata_new(first, count).map_or(0, Gc::address)
    }

    /// The address of the bytes of `text`, which a zero follows; or 0.
    pub fn c_text(vm: &mut Vm, text: Gc<Str>) -> u64 {
        text.c_text(vm).map_or(0, |start| start as u64)
    }

    /// Gives C's `errno` the state's value, and returns its address.
    pub fn lend_errno(vm: &mut Vm) -> *mut i32 {
        let errno = crate::platform::errno_location();
        // SAFETY: the C library gives the address of this thread's own.
        unsafe { errno.write(vm.layouts.errno) };
        errno
    }
);
