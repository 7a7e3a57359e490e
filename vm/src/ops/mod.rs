//! Lua's operators in full, on any values. Every fast path falls back on these.
//!
//! They may raise errors and call metamethods, so the frame's state is stored, and all it needs is below the top.
//!
//! Invariant: a fast path gives the result that these give, or declines before it has had any effect.

mod arith;
mod compare;
mod concat;
mod index;
mod intrinsic;
mod messages;
mod meta;
mod numeric_loop;

pub use intrinsic::{FastPath, Intrinsic};
pub use messages::abridged;
pub use meta::Event;
pub use numeric_loop::counted_iterations;
