//! From source text to each release's own bytecode, and between that bytecode and binary chunks.
//!
//! This crate knows nothing of the VM.
#![forbid(unsafe_code)]

mod binary;
mod chunk;
mod codegen;
mod input;
mod instruction;
mod lines;
mod load;
mod names;
mod opcodes;
mod source_name;
mod strings;
mod syntax;

pub use binary::{binary_version, dump};
pub use chunk::{Chunk, Constant, Local, Proto, Upvalue, Varargs};
pub use instruction::{Comparison, Count, Instruction, Operand, Register};
pub use load::{LoadError, LoadOptions, ReadFailed, Reader, load};
pub use names::Name;
pub use source_name::short_source;
pub use strings::StringId;
