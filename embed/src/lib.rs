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
//! A state and its handles stay on the thread that made them, unless the feature `send` is on. An [`Error`], a
//! [`RegistryKey`] and a [`Canceller`] may go anywhere.
#![cfg_attr(not(any(feature = "ffi", feature = "c-modules")), forbid(unsafe_code))]
#![deny(unsafe_code)]

mod app_data;
mod builder;
mod callback;
mod chunk;
mod collector;
mod context;
mod convert;
mod debug;
mod error;
#[cfg(any(feature = "ffi", feature = "c-modules"))]
#[allow(unsafe_code, reason = "it declares the functions by which a program vouches for C code")]
mod foreign;
mod function;
mod hooks;
mod limits;
#[cfg(feature = "macros")]
mod macros;
mod modules;
mod object;
mod path;
pub mod prelude;
mod pretty;
mod registry;
mod run;
mod scope;
#[cfg(feature = "serde")]
pub mod serde;
mod stack;
mod state;
mod string;
mod table;
mod task;
mod thread;
mod types;
mod userdata;
mod value;
mod warnings;

pub use app_data::{AppDataRef, AppDataRefMut};
pub use bstr::BString;
pub use builder::Builder;
pub use chunk::{AsChunk, Chunk, ChunkMode, Script};
pub use convert::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, MultiValue, Variadic};
pub use debug::{Debug, DebugEvent, DebugNames, DebugSource, DebugStack, Frame};
pub use either::Either;
pub use error::{Error, ErrorContext, ErrorKind, ExternalError, ExternalResult, Result};
pub use function::{Function, FunctionInfo, NativeFn, NativeFnMut};
pub use hooks::{HookTriggers, VmState};
pub use limits::Canceller;
#[cfg(feature = "macros")]
pub use macros::*;
pub use object::ObjectLike;
pub use profiles::Profile;
#[cfg(feature = "wow")]
pub use profiles::wow::{Character, GameType, Wow};
pub use registry::RegistryKey;
pub use scope::Scope;
pub use semantics::LuaVersion;
pub use setup::JitMode as Jit;
pub use state::{Lua, WeakLua};
pub use stdlib::Libraries;
pub use string::{BorrowedBytes, BorrowedStr, LuaString};
pub use table::{Table, TablePairs, TableSequence};
pub use task::{AsyncCall, AsyncThread};
pub use thread::{Thread, ThreadStatus};
pub use types::LuaType;
pub use userdata::{AnyUserData, MetaMethod, UserData, UserDataFields, UserDataMetatable, UserDataMethods};
pub use userdata::{UserDataRef, UserDataRefMut, UserDataRegistry};
pub use value::Value::Nil;
pub use value::{CData, Float as Number, Integer, LightUserData, Value};
pub use vm::host::{MaybeSend, MaybeSync};
pub use vm::{GcMode, Limits};

#[cfg(feature = "serde")]
pub use crate::serde::{DeserializeOptions, SerializableValue, SerializeOptions};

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

#[cfg(doctest)]
#[cfg_attr(feature = "send", doc = include_str!("../tests/misuse/send.md"))]
#[cfg_attr(not(feature = "send"), doc = include_str!("../tests/misuse/local.md"))]
#[doc = include_str!("../tests/misuse/scopes.md")]
struct Misuse;
