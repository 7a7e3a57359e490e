//! The interface, as a program that depends on the crate sees it.

mod callbacks;
mod chunks;
mod conversions;
mod copies;
mod coroutines;
mod errors;
#[cfg(any(feature = "ffi", feature = "c-modules"))]
mod foreign;
mod handles;
mod hardening;
mod limits;
mod locales;
#[cfg(feature = "macros")]
mod macros;
mod objects;
mod sandbox;
#[cfg(feature = "serde")]
mod serde;
mod stacks;
mod storage;
mod tasks;
#[cfg(feature = "send")]
mod threads;
mod userdata;

use moonphase::{Builder, Error, Jit, Lua, LuaVersion, Result};
use strum::IntoEnumIterator;

const MODES: [Jit; 3] = [Jit::Off, Jit::Hot, Jit::Eager];

/// Runs `test` on a state of each version, which `configure` describes.
#[track_caller]
fn on_each(configure: impl Fn(Builder) -> Builder, test: impl Fn(&Lua) -> Result<()>) {
    for version in LuaVersion::iter() {
        if let Err(error) = configure(Lua::builder(version)).build().and_then(|lua| test(&lua)) {
            panic!("{version}: {error:?}");
        }
    }
}

#[track_caller]
fn on_each_version(test: impl Fn(&Lua) -> Result<()>) {
    on_each(|builder| builder, test);
}

#[track_caller]
fn failure(lua: &Lua, code: &str) -> Error {
    lua.load(code).exec().expect_err(code)
}

#[track_caller]
fn assert_mentions(error: &Error, text: &str) {
    assert!(error.message().contains(text), "{error:?} does not mention {text:?}");
}
