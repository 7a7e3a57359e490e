//! Borrows of userdata that outlast a call.

use std::fmt;
use std::ops::{Deref, DerefMut};

use vm::host;

use crate::error::refused;
use crate::stack::{Entrance, Stack};
use crate::{FromLua, Lua, MaybeSync, Result, Value};

/// A borrow of userdata, which a callback can take as an argument.
///
/// With the feature `send` it needs data that is `Sync`, since a script may call a method on another thread meanwhile.
pub struct UserDataRef<T>(pub(super) host::Ref<T>);

/// An exclusive borrow of userdata, which a callback can take as an argument.
pub struct UserDataRefMut<T>(pub(super) host::RefMut<T>);

macro_rules! borrows {
    ($($borrow:ident by $method:ident $(if $bound:ident)?),*) => {$(
        impl<T: 'static $(+ $bound)?> FromLua for $borrow<T> {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                lua.enter(|stack| stack.push_value(&value).and_then(|()| Self::read(stack, stack.vm.top())))
            }

            #[inline]
            fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
                stack.held(slot)?.$method().map(Self).map_err(refused)
            }
        }

        impl<T> Deref for $borrow<T> {
            type Target = T;
            #[inline]
            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $borrow<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }

        impl<T: fmt::Display> fmt::Display for $borrow<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }
    )*};
}

borrows!(UserDataRef by borrow if MaybeSync, UserDataRefMut by borrow_mut);

impl<T> DerefMut for UserDataRefMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
