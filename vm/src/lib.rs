//! The virtual machine that all Lua versions share: values, heap, tables, interpreter and coroutines.
//!
//! Inside the crate, heap objects, stack slots and instructions are reached through small pointer types
//! (`Gc`, `SlotRef`, `Pc`) that are `Copy` and unchecked. Two invariants make that sound:
//!
//! - Allocation never collects. The collector runs only at polls, where every live value is in a stack
//!   slot or reachable from one, so a `Gc` may sit in a Rust local until the next call that can run Lua code.
//! - A stack moves only when it grows or at a poll, so a `SlotRef` into it is good until then.
//!
//! Three interfaces lead in. The one at the crate's root (`api`) is safe: the borrow checker enforces both invariants,
//! and what it cannot see is checked at run time. `tier` and `foreign` show the pointer types to the compiler and to the
//! C API, but a value of one comes only from an `unsafe fn`, or to an implementation of an `unsafe trait`.

// `tier` and `foreign` show much of these modules, which document only what is not plain from a name.
#![allow(missing_docs)]

#[warn(missing_docs)]
mod api;
#[warn(missing_docs)]
pub mod cdata;
mod code;
mod exec;
#[doc(hidden)]
pub mod foreign;
mod gc;
mod heap;
#[warn(missing_docs)]
pub mod host;
mod interp;
mod limits;
pub mod locale;
#[cfg(test)]
mod model;
mod object;
mod ops;
mod platform;
#[warn(missing_docs)]
pub mod service;
mod state;
mod stress;
mod table;
mod taint;
#[doc(hidden)]
pub mod tier;
mod value;

pub use api::*;
pub use exec::{Continuation, Hook, HookEvent, Result, Results, Resumed, Status, Unwind};
pub use gc::{GcMode, GcParameter};
pub use heap::Reservation;
pub use limits::{Alarm, Allowance, Canceller, Halt, Limits, native_stack};
pub use object::{NativeFn, ThreadStatus};
pub use ops::{Event, Intrinsic, abridged};
pub use platform::{HAS_THREADS, errno_location};
pub use taint::{Taint, TaintedRead};
pub use tier::Compilation;

#[cfg(doctest)]
#[doc = include_str!("../tests/misuse.md")]
struct Misuse;
