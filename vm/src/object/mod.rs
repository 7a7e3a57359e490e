//! The heap objects other than tables.

mod chunk;
mod function;
mod string;
mod thread;
mod userdata;

pub use chunk::{Chunk, Proto};
pub use function::{Closure, Native, NativeFn, Upvalue};
pub use string::{Interner, MAX_SHORT, Str};
pub use thread::{Thread, ThreadStatus};
pub use userdata::Userdata;
