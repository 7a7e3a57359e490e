//! The debugger on standard input and output: [`dap`] for editors, and [`mcp`] for agents.
//!
//! Each only translates between its protocol and a [`debugger::Session`].
#![cfg(unix)]
#![forbid(unsafe_code)]

pub mod dap;
mod launch;
pub mod mcp;

pub use launch::Commands;
