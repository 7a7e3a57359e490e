//! Plain Rust functions as Lua values: they take their arguments one by one, and no `Lua`.

use crate::convert::Deferred;
use crate::{FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MaybeSend, Result, Value};

/// A Rust function whose parameters are the elements of the tuple `A`.
pub trait NativeFn<A> {
    /// What it returns.
    type Output;

    /// Calls it.
    fn call(&self, arguments: A) -> Self::Output;
}

/// As [`NativeFn`], for a closure that changes its captures.
pub trait NativeFnMut<A> {
    /// What it returns.
    type Output;

    /// Calls it.
    fn call(&mut self, arguments: A) -> Self::Output;
}

macro_rules! native_functions {
    (@one $($type:ident $name:ident)*) => {
        impl<Body: Fn($($type),*) -> Output, Output, $($type),*> NativeFn<($($type,)*)> for Body {
            type Output = Output;
            fn call(&self, ($($name,)*): ($($type,)*)) -> Output {
                self($($name),*)
            }
        }

        impl<Body: FnMut($($type),*) -> Output, Output, $($type),*> NativeFnMut<($($type,)*)> for Body {
            type Output = Output;
            fn call(&mut self, ($($name,)*): ($($type,)*)) -> Output {
                self($($name),*)
            }
        }
    };
    () => { native_functions!(@one); };
    ($first:ident $first_name:ident $($type:ident $name:ident)*) => {
        native_functions!(@one $first $first_name $($type $name)*);
        native_functions!($($type $name)*);
    };
}

native_functions!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);

fn deferred(create: impl FnOnce(&Lua) -> Result<Function>) -> impl IntoLua {
    Deferred(move |lua: &Lua| create(lua).map(Value::Function))
}

impl Function {
    /// A value that becomes a function in whatever state it is given to.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// lua.globals().set("hypot", moonphase::Function::wrap(|a: f64, b: f64| Ok(a.hypot(b))))?;
    /// assert_eq!(lua.load("hypot(3, 4)").eval::<f64>()?, 5.0);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn wrap<F, A, R>(body: F) -> impl IntoLua
    where
        F: NativeFn<A, Output = Result<R>> + MaybeSend + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        deferred(move |lua| lua.create_function(move |_, arguments| body.call(arguments)))
    }

    /// As [`wrap`](Function::wrap), for a closure that changes its captures.
    pub fn wrap_mut<F, A, R>(mut body: F) -> impl IntoLua
    where
        F: NativeFnMut<A, Output = Result<R>> + MaybeSend + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        deferred(move |lua| lua.create_function_mut(move |_, arguments| body.call(arguments)))
    }

    /// As [`wrap`](Function::wrap), for a function that raises no error. An `Err` is returned, after `nil`.
    pub fn wrap_raw<F, A>(body: F) -> impl IntoLua
    where
        F: NativeFn<A, Output: IntoLuaMulti> + MaybeSend + 'static,
        A: FromLuaMulti,
    {
        deferred(move |lua| lua.create_function(move |_, arguments| Ok(body.call(arguments))))
    }

    /// As [`wrap_raw`](Function::wrap_raw), for a closure that changes its captures.
    pub fn wrap_raw_mut<F, A>(mut body: F) -> impl IntoLua
    where
        F: NativeFnMut<A, Output: IntoLuaMulti> + MaybeSend + 'static,
        A: FromLuaMulti,
    {
        deferred(move |lua| lua.create_function_mut(move |_, arguments| Ok(body.call(arguments))))
    }

    /// As [`wrap`](Function::wrap), for an [async function](Lua::create_async_function).
    pub fn wrap_async<F, A, R>(body: F) -> impl IntoLua
    where
        F: NativeFn<A, Output: Future<Output = Result<R>> + MaybeSend + 'static> + MaybeSend + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        deferred(move |lua| lua.create_async_function(move |_, arguments| body.call(arguments)))
    }

    /// As [`wrap_raw`](Function::wrap_raw), for an [async function](Lua::create_async_function).
    pub fn wrap_raw_async<F, A>(body: F) -> impl IntoLua
    where
        F: NativeFn<A, Output: Future<Output: IntoLuaMulti> + MaybeSend + 'static> + MaybeSend + 'static,
        A: FromLuaMulti,
    {
        deferred(move |lua| {
            lua.create_async_function(move |_, arguments| {
                let future = body.call(arguments);
                async move { Ok(future.await) }
            })
        })
    }
}
