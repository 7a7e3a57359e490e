//! What a safe embedding interface stands on: shared access to a state, values that outlast collections, and Rust
//! data that scripts borrow.

mod anchor;
mod jit_mode;
mod link;
mod loan;

pub use anchor::{Anchor, Bytes};
pub use jit_mode::JitMode;
pub use link::{Link, Owner, Unavailable};
pub use loan::{Held, Loans, Ref, RefMut, Refusal, ScopedFn};
