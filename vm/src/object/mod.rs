//! The heap objects other than tables.
//!
//! Invariant: an object starts with a byte of flags, and every pointer in it is valid before the next poll.

mod chunk;
mod function;
mod interner;
mod long_strings;
mod string;
mod thread;
mod userdata;

pub use chunk::{Chunk, Proto};
pub use function::{Closure, Native, NativeFn, Upvalue};
pub use interner::{Interner, LongHasher};
pub use long_strings::LongStrings;
pub use string::{MAX_SHORT, Str};
pub use thread::{Extras, Thread, ThreadStatus};
pub use userdata::{ForeignBytes, Userdata};
