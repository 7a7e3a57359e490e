//! The macros, with what their expansions call.

/// Implements `FromLua` for a type that is `Clone`, as a copy of userdata of that type.
pub use moonphase_macros::FromLua;
/// Implements `UserData`. Scripts can read and assign each named field, and reading clones it.
///
/// On a field, `#[lua(get)]` and `#[lua(set)]` allow only that, `#[lua(skip)]` hides it, and `#[lua(name = "...")]`
/// renames it. [`userdata_impl`] adds methods.
pub use moonphase_macros::UserData;
/// Lua source among Rust's tokens, in which `$name` stands for a Rust variable. The variable is moved into the chunk.
///
/// ```
/// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
/// let names = vec!["Io", "Europa"];
/// assert_eq!(lua.load(moonphase::chunk! { return table.concat($names, "+") }).eval::<String>()?, "Io+Europa");
/// # Ok::<(), moonphase::Error>(())
/// ```
///
/// Rust reads the text first. So strings take double quotes, `//` starts a comment, and there are no long brackets.
pub use moonphase_macros::chunk;
/// Turns the functions and constants of an `impl` block into members of a type that [derives `UserData`](derive@UserData).
/// A type has at most one such block.
///
/// A function that takes `self` in any way is a method. It may be async, and may take the `Lua` first. An argument
/// may be `&str`, `&[u8]` or a reference to userdata. It returns a [`Result`](crate::Result).
///
/// | In `#[lua(...)]` | Meaning |
/// |---|---|
/// | `name = "..."` | What scripts call it |
/// | `infallible` | It returns no `Result` |
/// | `getter`, `setter` | It reads or assigns a field |
/// | `meta` | It goes in the metatable |
/// | `skip` | Scripts do not see it |
///
/// ```
/// use moonphase::{Lua, LuaVersion, UserData, userdata_impl};
///
/// #[derive(UserData)]
/// struct Moon { name: String, #[lua(get)] radius: f64 }
///
/// #[userdata_impl]
/// impl Moon {
///     #[lua(infallible)]
///     fn new(name: String, radius: f64) -> Moon { Moon { name, radius } }
///
///     #[lua(getter, infallible)]
///     fn diameter(&self) -> f64 { 2.0 * self.radius }
/// }
///
/// let lua = Lua::new(LuaVersion::V54);
/// lua.globals().set("Moon", lua.create_proxy::<Moon>()?)?;
/// assert_eq!(lua.load("Moon.new('Io', 1821).diameter").eval::<f64>()?, 3642.0);
/// # Ok::<(), moonphase::Error>(())
/// ```
pub use moonphase_macros::userdata_impl;

#[doc(hidden)]
pub mod support {
    use std::borrow::Cow;
    use std::panic::Location;

    use crate::{AnyUserData, AsChunk, Error, Lua, Result, Table, UserDataRegistry, Value};

    pub fn copy_of_userdata<T: Clone + 'static>(value: Value) -> Result<T> {
        let expected = |value: &Value| Error::expected(&crate::userdata::name::<T>(), value);
        value.as_userdata().ok_or_else(|| expected(&value)).and_then(|any: &AnyUserData| any.with(T::clone))
    }

    pub trait WithoutMethods: Sized {
        fn __moonphase_declare_methods(_: &mut UserDataRegistry<Self>) {}
    }

    impl<T> WithoutMethods for T {}

    pub struct Capturing<F> {
        source: &'static str,
        place: &'static Location<'static>,
        captures: Option<F>,
    }

    impl<F: FnOnce(&Lua) -> Result<Vec<(&'static str, Value)>>> Capturing<F> {
        #[track_caller]
        pub fn new(source: &'static str, captures: F) -> Self {
            Capturing { source, place: Location::caller(), captures: Some(captures) }
        }
    }

    impl<'a, F: FnOnce(&Lua) -> Result<Vec<(&'static str, Value)>>> AsChunk<'a> for Capturing<F> {
        /// Its lines have the numbers that they have in the Rust file.
        fn source(self) -> std::io::Result<Cow<'a, [u8]>> {
            Ok(("\n".repeat(self.place.line() as usize - 1) + self.source).into_bytes().into())
        }

        fn name(&self) -> String {
            format!("@{}", self.place.file())
        }

        fn environment(&mut self, lua: &Lua) -> Result<Option<Table>> {
            let captures = self.captures.take().map_or(Ok(Vec::new()), |captures| captures(lua))?;
            if captures.is_empty() {
                return Ok(None);
            }
            let environment = lua.create_table_from(captures)?;
            let globals = lua.globals();
            environment.set_metatable(Some(
                lua.create_table_from([("__index", &globals), ("__newindex", &globals)])?,
            ))?;
            Ok(Some(environment))
        }
    }
}
