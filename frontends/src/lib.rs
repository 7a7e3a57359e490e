//! From source text to each release's own bytecode, and between that bytecode and binary chunks.
//!
//! This crate knows nothing of the VM.
#![forbid(unsafe_code)]

mod instruction;

pub use instruction::{Comparison, Count, Instruction, Operand, Register};
