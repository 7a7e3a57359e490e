//! Rust closures as Lua functions.

use std::any::Any;
use std::cell::{RefCell, RefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use vm::{Halt, Unwind};

use crate::convert::Account;
use crate::error::Origin;
use crate::stack::{Entrance, Stack};
use crate::{Error, ErrorKind, FromLuaMulti, Function, IntoLuaMulti, Lua, MaybeSend, Result};

/// A closure with the state that it gets. A call holds a share, since the debug library can replace an upvalue.
struct Callback<F> {
    lua: Lua,
    body: F,
}

impl Lua {
    /// A function whose `body` finds its arguments on the stack. All that it owns is `MaybeSend`, or an `Rc` that is
    /// used only under the state's lock.
    pub(crate) fn create_native<F>(&self, body: F) -> Result<Function>
    where
        F: Fn(&mut Stack) -> vm::Result<usize> + 'static,
    {
        let _locked = self.link.lock();
        let callback = Rc::new(Callback { lua: Lua::of(&self.link), body });
        self.enter(|stack| {
            stack.allocate(|vm| vm.userdata(callback.clone(), 0).map(|upvalue| vm.push(upvalue)))?;
            stack.create_closure(run_callback::<F>, 1)
        })
    }

    /// A Lua function of a Rust closure. Arguments that do not convert raise Lua's usual `bad argument` error.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// let divide = lua.create_function(|_, (a, b): (i64, Option<i64>)| {
    ///     let b = b.unwrap_or(2);
    ///     a.checked_div(b).map(|whole| (whole, a % b)).ok_or_else(|| moonphase::Error::runtime("no quotient"))
    /// })?;
    /// assert_eq!(divide.call::<(i64, i64)>(7)?, (3, 1));
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn create_function<A, R>(
        &self,
        function: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.create_native(move |stack| stack.guard(|stack| stack.apply(1, &function)))
    }

    /// As [`create_function`](Lua::create_function), for a closure that changes its captures. A call of it from
    /// within itself is an error.
    pub fn create_function_mut<A, R>(
        &self,
        function: impl FnMut(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let function = RefCell::new(function);
        self.create_function(move |lua, arguments| exclusively(&function)?(lua, arguments))
    }
}

fn run_callback<F: Fn(&mut Stack) -> vm::Result<usize> + 'static>(vm: &mut vm::Lua) -> vm::Result<usize> {
    let vm::Value::Userdata(upvalue) = vm.upvalue(1) else { return Err(tampered(vm)) };
    let Some(callback) = upvalue.downcast::<Rc<Callback<F>>>().cloned() else { return Err(tampered(vm)) };
    let count = (callback.body)(&mut Stack::new(vm, &callback.lua));
    release(callback);
    count
}

/// Drops something of the user's, whose destructor must not unwind into the interpreter.
#[inline(always)]
pub(crate) fn release<T>(owned: T) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(owned))) {
        release_panic(panic);
    }
}

/// The payload of a panic is the user's too. If dropping it panics, the next one is leaked.
#[cold]
fn release_panic(panic: Box<dyn Any + Send>) {
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(panic))));
}

#[cold]
pub(crate) fn tampered(vm: &vm::Lua) -> Unwind {
    vm.error("the upvalue of a Rust function has been replaced")
}

impl Stack<'_> {
    /// Runs the user's code for a native function or a hook, and raises its error or its panic.
    #[inline(always)]
    pub(crate) fn guard<T>(&mut self, work: impl FnOnce(&mut Stack) -> Result<T>) -> vm::Result<T> {
        match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(error)) => Err(self.raise(error)),
            Err(panic) => Err(self.raise_panic(panic)),
        }
    }

    /// Converts the arguments from slot `first` on, calls `function`, and pushes its results.
    #[inline(always)]
    pub(crate) fn apply<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        first: usize,
        function: impl FnOnce(&Lua, A) -> Result<R>,
    ) -> Result<usize> {
        // What owns nothing has copied nothing.
        let account = if std::mem::needs_drop::<A>() { self.open_account(0) } else { None };
        let arguments = A::read_all(self, first)?;
        account.iter().for_each(Account::stop_counting);
        self.lend(|lua| function(lua, arguments))?.push_all(self)
    }

    #[cold]
    #[inline(never)]
    fn raise(&mut self, mut error: Error) -> Unwind {
        let value =
            if let Origin::Value(ticket) = &error.0.origin { self.context().redeem(ticket) } else { None };
        let object = value.as_ref().filter(|value| value.as_string().is_none());
        let object = object.and_then(|object| self.identify_object(object).ok());
        if let Some(reason) = self.vm.halted() {
            release(error);
            return self.vm.halt(reason);
        }
        let argument = error.0.argument.take();
        let is_memory = error.kind() == ErrorKind::Memory;
        let has_value =
            !is_memory && argument.is_none() && value.is_some_and(|value| self.push_value(&value).is_ok());
        let vm = &*self.vm;
        let unwind = match (&error.0.origin, argument) {
            _ if is_memory => vm.out_of_memory(),
            (_, Some(slot)) => stdlib::argument_error(vm, slot, error.message()),
            _ if has_value => vm.raise(vm.pop()),
            (Origin::Host, _) => vm.error(error.message()),
            _ => vm.string(error.message()).map_or_else(|unwind| unwind, |text| vm.raise(text.into())),
        };
        self.record(error, object);
        unwind
    }

    #[cold]
    #[inline(never)]
    fn raise_panic(&mut self, panic: Box<dyn Any + Send>) -> Unwind {
        if self.context().panics_are_errors.get() {
            return self.raise(error_of_panic(panic));
        }
        release(self.context().panic.replace(Some(panic)));
        self.vm.halt(Halt::Panic)
    }
}

fn error_of_panic(panic: Box<dyn Any + Send>) -> Error {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let error = Error::new(ErrorKind::Panic, format_args!("panic: {}", message.unwrap_or("no message")));
    release_panic(panic);
    error
}

/// Lets a closure that changes its captures be called through a shared reference, though not within itself.
#[inline(always)]
pub(crate) fn exclusively<F>(function: &RefCell<F>) -> Result<RefMut<'_, F>> {
    function
        .try_borrow_mut()
        .map_err(|_| Error::misuse("a mutable Rust function has been called from within itself"))
}
