//! Lua 5.1, 5.2, 5.3, 5.4 and 5.5 for Rust programs. The version is picked at run time.
//!
//! ```
//! use moonphase::{Lua, LuaVersion};
//!
//! let lua = Lua::new(LuaVersion::V54);
//! let greet = lua.create_function(|_, name: String| Ok(format!("Hello, {name}!")))?;
//! lua.globals().set("greet", greet)?;
//! assert_eq!(lua.load("greet('moon')").eval::<String>()?, "Hello, moon!");
//! # Ok::<(), moonphase::Error>(())
//! ```
//!
//! A script that is not trusted gets a [sandbox](Builder::sandbox) and [`Limits`]:
//!
//! ```
//! use std::time::Duration;
//! use moonphase::{ErrorKind, Lua, LuaVersion};
//!
//! let lua = Lua::builder(LuaVersion::V51)
//!     .sandbox()
//!     .memory_limit(16 << 20)
//!     .timeout(Duration::from_millis(20))
//!     .build()?;
//! let error = lua.load("while true do pcall(function() while true do end end) end").exec().unwrap_err();
//! assert_eq!(error.kind(), ErrorKind::Timeout);
//! # Ok::<(), moonphase::Error>(())
//! ```
//!
//! A state and its handles stay on the thread that made them. An [`Error`] and a [`Canceller`] may go anywhere.
//!
//! ```compile_fail,E0277
//! let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
//! std::thread::spawn(move || lua.load("").exec());
//! ```
#![forbid(unsafe_code)]

mod builder;
mod callback;
mod chunk;
mod closing;
mod context;
mod convert;
mod debug;
mod error;
mod function;
mod limits;
mod raised;
mod scope;
#[cfg(feature = "serde")]
mod serde;
mod stack;
mod state;
mod string;
mod table;
mod task;
mod thread;
mod userdata;
mod value;

pub use builder::Builder;
pub use chunk::{AsChunk, Chunk, ChunkMode, Script};
pub use convert::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, MultiValue, Variadic};
pub use debug::{Frame, HookTriggers};
pub use error::{Error, ErrorKind, Result};
pub use function::Function;
pub use limits::Canceller;
pub use profiles::Profile;
pub use profiles::wow::{Character, GameType, Wow};
pub use scope::Scope;
pub use semantics::LuaVersion;
pub use setup::JitMode as Jit;
pub use state::Lua;
pub use stdlib::Libraries;
pub use string::{BorrowedBytes, LuaString};
pub use table::Table;
pub use task::AsyncCall;
pub use thread::Thread;
pub use userdata::{
    AnyUserData, MetaMethod, UserData, UserDataFields, UserDataMethods, UserDataRef, UserDataRefMut,
};
pub use value::Value::Nil;
pub use value::{CData, Value};
pub use vm::{HookEvent, Limits, ThreadStatus};

/// The guide's examples are tests.
#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../../docs/embedding.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/security.md")]
struct SecurityGuide;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
