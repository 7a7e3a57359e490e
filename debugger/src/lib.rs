//! A debugger for Lua programs: breakpoints, steps, stacks, variables and evaluation.
//!
//! The program runs in a process of its own, so its output, its input and its crashes stay apart from whoever debugs
//! it. A [`Session`] starts that process and sends it requests. There, [`attach`] has an *agent* answer them.
//!
//! ```no_run
//! use std::process::Command;
//! use std::sync::mpsc;
//!
//! use moonphase_debugger::{Breakpoint, Event, Motion, Session};
//!
//! let (sender, events) = mpsc::channel();
//! let mut command = Command::new("lua");
//! command.arg("game.lua");
//! let session = Session::start(command, None, move |event| drop(sender.send(event)))?;
//! session.set_breakpoints("game.lua".as_ref(), vec![Breakpoint { line: 12, condition: None }])?;
//! session.resume(Motion::Continue, None)?;
//! for event in events {
//!     if let Event::Stopped(_) = event {
//!         println!("{}", session.evaluate("player.score", None)?.value);
//!         session.resume(Motion::Continue, None)?;
//!     }
//! }
//! # Ok::<(), moonphase_debugger::Error>(())
//! ```
#![cfg(unix)]
#![forbid(unsafe_code)]

mod agent;
mod model;
mod relay;
mod session;
mod wire;

pub use agent::attach;
pub use model::*;
pub use session::Session;
