//! The values that JavaScript has pushed, and has not yet had taken.

use std::cell::RefCell;

use moonphase::{FromLuaMulti, IntoLua, IntoLuaMulti, MultiValue, Result, Value};

use crate::host::Object;
use crate::state::{MAX_SAFE_INTEGER, State, act};

thread_local! {
    static OPERANDS: RefCell<Vec<Value>> = RefCell::default();
    /// Where JavaScript writes the bytes of a string.
    static TEXT: RefCell<Vec<u8>> = RefCell::default();
}

fn push(value: Value) {
    OPERANDS.with_borrow_mut(|operands| operands.push(value));
}

/// Pushes what `make` gives, unless that fails.
pub fn push_new<V: IntoLua>(state: u32, make: impl FnOnce(&State) -> Result<V>) {
    act(state, |state| make(state)?.into_lua(&state.lua).map(push));
}

pub fn take_values(count: usize) -> MultiValue {
    OPERANDS.with_borrow_mut(|operands| operands.drain(operands.len() - count..).collect())
}

/// As [`act`], with the last `count` operands.
pub fn act_on<A: FromLuaMulti, R: IntoLuaMulti>(
    state: u32,
    count: usize,
    work: impl FnOnce(&State, A) -> Result<R>,
) {
    let operands = take_values(count);
    act(state, |state| work(state, A::from_lua_multi(operands, &state.lua)?));
}

/// Uses up the text, so that one long string does not hold memory for ever.
pub fn with_text<R>(work: impl FnOnce(&[u8]) -> R) -> R {
    work(&TEXT.take())
}

/// Where to write a text of `len` bytes. Null if there is no memory for it.
#[unsafe(no_mangle)]
extern "C" fn moonphase_text_room(len: usize) -> *mut u8 {
    TEXT.with_borrow_mut(|text| match text.try_reserve_exact(len) {
        Ok(()) => {
            text.resize(len, 0);
            text.as_mut_ptr()
        }
        Err(_) => std::ptr::null_mut(),
    })
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_operand_count() -> usize {
    OPERANDS.with_borrow(Vec::len)
}

/// Drops what a conversion that has failed has left.
#[unsafe(no_mangle)]
extern "C" fn moonphase_keep_operands(count: usize) {
    drop(take_values(moonphase_operand_count().saturating_sub(count)));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_nil() {
    push(Value::Nil);
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_boolean(value: bool) {
    push(Value::Boolean(value));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_float(value: f64) {
    push(Value::Number(value));
}

/// A whole number is an integer, if it cannot be what another has been rounded to.
#[unsafe(no_mangle)]
extern "C" fn moonphase_push_number(value: f64) {
    let whole = value as i64;
    let is_exact = (whole as f64).to_bits() == value.to_bits() && whole.unsigned_abs() <= MAX_SAFE_INTEGER;
    push(if is_exact { Value::Integer(whole) } else { Value::Number(value) });
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_integer(state: u32, value: i64) {
    push_new(state, |_| Ok(value));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_text(state: u32) {
    with_text(|text| push_new(state, |state| state.lua.create_string(text)));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_reference(state: u32, id: f64) {
    push_new(state, |state| state.referent(id));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_object(state: u32, object: u32) {
    let object = Object(object);
    push_new(state, |state| state.lua.create_userdata(object));
}

/// Replaces `count` operands with a sequence of them.
#[unsafe(no_mangle)]
extern "C" fn moonphase_push_sequence(state: u32, count: usize) {
    let elements = take_values(count);
    push_new(state, |state| state.lua.create_sequence_from(elements));
}

/// Replaces `count` pairs of a key and a value with a table of them.
#[unsafe(no_mangle)]
extern "C" fn moonphase_push_table(state: u32, count: usize) {
    let mut operands = take_values(2 * count).into_iter();
    let pairs = std::iter::from_fn(|| operands.next().zip(operands.next()));
    push_new(state, |state| state.lua.create_table_from(pairs));
}
