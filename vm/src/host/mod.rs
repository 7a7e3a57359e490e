//! What hosts stand on: shared access to a state, values that outlast collections, Rust data that scripts borrow,
//! and tasks that wait for futures.
//!
//! Invariant: what a host holds may outlive its state or its scope. Using it then is refused, as is entering a state
//! that is busy, so safe code reaches no freed memory and gets no second `&mut Lua`.

mod anchor;
mod driver;
mod held;
mod jit_mode;
mod link;
mod loan;
mod sharing;

pub use anchor::{Anchor, Bytes, Text};
pub use driver::Driver;
pub use held::{AnyHeld, Held, Ref, RefMut, Refusal};
pub use jit_mode::JitMode;
pub use link::{Link, Locked, Owner, Unavailable};
pub use loan::{Loans, ScopedFn};
pub use sharing::{MaybeSend, MaybeSync, Shared, WeakShared};
