//! What hosts stand on: shared access to a state, values that outlast collections, Rust data that scripts borrow,
//! and tasks that wait for futures.

mod anchor;
mod driver;
mod jit_mode;
mod link;
mod loan;

pub use anchor::{Anchor, Bytes};
pub use driver::Driver;
pub use jit_mode::JitMode;
pub use link::{Link, Owner, Unavailable};
pub use loan::{Held, Loans, Ref, RefMut, Refusal, ScopedFn};
