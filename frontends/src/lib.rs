//! From source text to each release's own bytecode, and between that bytecode and binary chunks.
//!
//! This crate knows nothing of the VM.
#![forbid(unsafe_code)]

mod chunk;
mod instruction;
mod lines;
mod load;
mod strings;

pub use chunk::{Chunk, Constant, Local, Proto, Upvalue, Varargs};
pub use instruction::{Comparison, Count, Instruction, Operand, Register};
pub use load::{LoadError, LoadOptions, ReadFailed, Reader};
pub use strings::StringId;
