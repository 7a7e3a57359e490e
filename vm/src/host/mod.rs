//! What a safe embedding interface stands on: shared access to a state, values that outlast collections, and Rust
//! data that scripts borrow.

mod anchor;
mod link;
mod loan;

pub use anchor::{Anchor, Bytes};
pub use link::{Link, Owner, Unavailable};
pub use loan::{Held, Loans, Ref, RefMut, Refusal, ScopedFn};
