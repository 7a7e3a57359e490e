//! The lexer and the parser. They stream: the parser keeps no tree, and tells a [`Consumer`] what it reads.

mod consumer;
mod declarations;
mod expressions;
mod fault;
mod lexer;
mod parser;
mod statements;
mod string_literals;
mod token;

pub use consumer::{Attribute, BinaryOp, LoopKind, UnaryOp};
pub(crate) use consumer::{Consumer, List};
pub(crate) use fault::Fault;
pub(crate) use parser::{MAX_DEPTH, parse};
