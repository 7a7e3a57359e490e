//! The host's own values in a state, one of each type.

use std::any::{TypeId, type_name};
use std::fmt;
use std::ops::{Deref, DerefMut};

use vm::host::{self, Held, Locked, Refusal};

use crate::stack::Entrance;
use crate::{Error, Lua, MaybeSend, MaybeSync, Result};

/// A borrow of [app data](Lua::set_app_data). Other threads wait for the state while it lasts.
pub struct AppDataRef<'a, T> {
    data: host::Ref<T>,
    _locked: Locked<'a>,
}

/// An exclusive borrow of [app data](Lua::set_app_data). Other threads wait for the state while it lasts.
pub struct AppDataRefMut<'a, T> {
    data: host::RefMut<T>,
    _locked: Locked<'a>,
}

fn borrowed<T>(_: Refusal) -> Error {
    Error::misuse(format_args!("the app data {} is already borrowed", type_name::<T>()))
}

#[track_caller]
fn or_panic<T>(outcome: Result<T>) -> T {
    match outcome {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

impl Lua {
    /// Gives the state its one value of type `T`, which every callback can reach, and returns the one before.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// lua.set_app_data(Vec::<String>::new());
    /// let log = lua.create_function(|lua, line: String| {
    ///     lua.app_data_mut::<Vec<String>>().unwrap().push(line);
    ///     Ok(())
    /// })?;
    /// log.call::<()>("started")?;
    /// assert_eq!(lua.remove_app_data::<Vec<String>>().unwrap(), ["started"]);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the one before is borrowed.
    #[track_caller]
    pub fn set_app_data<T: MaybeSend + 'static>(&self, data: T) -> Option<T> {
        let _locked = self.link.lock();
        let before = self.remove_app_data();
        self.look(|stack| {
            stack.context().app_data.borrow_mut().insert(TypeId::of::<T>(), Held::new(data).into())
        });
        before
    }

    /// As [`set_app_data`](Lua::set_app_data), but gives `data` back where that would panic.
    pub fn try_set_app_data<T: MaybeSend + 'static>(&self, data: T) -> Result<Option<T>, T> {
        let _locked = self.link.lock();
        if self.try_app_data_mut::<T>().is_ok() { Ok(self.set_app_data(data)) } else { Err(data) }
    }

    /// Takes out the value of type `T`.
    ///
    /// # Panics
    /// If it is borrowed.
    #[track_caller]
    pub fn remove_app_data<T: 'static>(&self) -> Option<T> {
        let _locked = self.link.lock();
        let data = or_panic(self.with_app_data(Held::take))?;
        self.look(|stack| stack.context().app_data.borrow_mut().remove(&TypeId::of::<T>()));
        Some(data)
    }

    /// Borrows the value of type `T`.
    ///
    /// # Panics
    /// If it is borrowed exclusively.
    #[track_caller]
    pub fn app_data_ref<T: MaybeSync + 'static>(&self) -> Option<AppDataRef<'_, T>> {
        or_panic(self.try_app_data_ref())
    }

    /// As [`app_data_ref`](Lua::app_data_ref), with an error in place of a panic.
    pub fn try_app_data_ref<T: MaybeSync + 'static>(&self) -> Result<Option<AppDataRef<'_, T>>> {
        let _locked = self.link.lock();
        Ok(self.with_app_data(Held::borrow)?.map(|data| AppDataRef { data, _locked }))
    }

    /// Borrows the value of type `T` exclusively.
    ///
    /// # Panics
    /// If it is borrowed.
    #[track_caller]
    pub fn app_data_mut<T: 'static>(&self) -> Option<AppDataRefMut<'_, T>> {
        or_panic(self.try_app_data_mut())
    }

    /// As [`app_data_mut`](Lua::app_data_mut), with an error in place of a panic.
    pub fn try_app_data_mut<T: 'static>(&self) -> Result<Option<AppDataRefMut<'_, T>>> {
        let _locked = self.link.lock();
        Ok(self.with_app_data(Held::borrow_mut)?.map(|data| AppDataRefMut { data, _locked }))
    }

    fn with_app_data<T: 'static, R>(
        &self,
        work: impl FnOnce(&Held<T>) -> Result<R, Refusal>,
    ) -> Result<Option<R>> {
        self.enter(|stack| {
            let held =
                stack.context().app_data.borrow().get(&TypeId::of::<T>()).and_then(|any| any.downcast());
            held.as_ref().map(work).transpose().map_err(borrowed::<T>)
        })
    }
}

macro_rules! borrows {
    ($($borrow:ident),*) => {$(
        impl<T> Deref for $borrow<'_, T> {
            type Target = T;
            fn deref(&self) -> &T {
                &self.data
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $borrow<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }

        impl<T: fmt::Display> fmt::Display for $borrow<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }
    )*};
}

borrows!(AppDataRef, AppDataRefMut);

impl<T> DerefMut for AppDataRefMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.data
    }
}
