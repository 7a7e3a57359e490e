//! What a userdata of the host has in it.

use std::any::TypeId;
use std::cell::RefCell;

use vm::host::{AnyHeld, Held, Link, Refusal};

use super::{AnyUserData, class};
use crate::callback::release;
use crate::error::refused;
use crate::stack::{Entrance, Stack};
use crate::{Error, Lua, Result, Table};

/// Where a userdata has the table of its user values. The first is the environment, on the version that has those.
pub(super) const USER_VALUES: usize = 2;

/// It is made, used and dropped only under its state's lock.
#[derive(Clone)]
pub(crate) struct Object {
    /// None once it has been destroyed.
    data: RefCell<Option<AnyHeld>>,
    #[cfg(feature = "serde")]
    pub lend_serializable: Option<crate::serde::LendSerializable>,
}

impl Object {
    pub fn new<T: 'static>(data: Held<T>) -> Object {
        Object {
            data: RefCell::new(Some(data.into())),
            #[cfg(feature = "serde")]
            lend_serializable: None,
        }
    }

    #[inline(always)]
    pub fn of(userdata: vm::Userdata<'_>) -> Option<&Object> {
        userdata.downcast()
    }

    /// Its data, if that is a `T` and has not been destroyed.
    #[inline(always)]
    pub fn held<T: 'static>(&self) -> Option<Held<T>> {
        self.data.borrow().as_ref()?.downcast()
    }

    /// The type of its data, unless that is gone.
    pub fn data_type(&self) -> Option<TypeId> {
        self.data.borrow().as_ref().filter(|data| !data.is_gone()).map(AnyHeld::data_type)
    }

    pub fn check_is_present(&self) -> Result<()> {
        self.data_type().map(drop).ok_or_else(|| refused(Refusal::Gone))
    }

    /// Gives up its share of the data, which goes when the last guard does.
    pub(super) fn destroy(&self) -> Result<Option<AnyHeld>> {
        if self.data.borrow().as_ref().is_some_and(AnyHeld::is_in_call) {
            return Err(refused(Refusal::InUse));
        }
        Ok(self.data.take())
    }
}

/// The `__gc` of a type that needs dropping. Unlike the sweep, a finalizer has an order and can use the state.
pub(super) fn finalize(vm: &mut vm::Lua) -> vm::Result<usize> {
    if let vm::Value::Userdata(userdata) = vm.get(1) {
        let data = Object::of(userdata).and_then(|object| object.data.take());
        Link::of(vm).lend(vm, || release(data));
    }
    Ok(0)
}

impl Lua {
    /// The caller has had the state's lock since it made `object`.
    pub(crate) fn create_object(&self, object: Object, metatable: &Table) -> Result<AnyUserData> {
        self.enter(|stack| {
            stack.push_anchor(&metatable.0)?;
            stack.allocate(|vm| {
                let vm::Value::Table(metatable) = vm.peek(0) else { unreachable!("a handle keeps its type") };
                vm.push(vm.userdata(object.clone(), USER_VALUES)?);
                vm.set_metatable(vm.peek(0), Some(metatable));
                Ok(())
            })?;
            Ok(AnyUserData(stack.pop_anchor()))
        })
    }
}

impl Stack<'_> {
    #[inline(always)]
    fn object(&self, slot: usize) -> Option<&Object> {
        if let vm::Value::Userdata(userdata) = self.vm.get(slot) { Object::of(userdata) } else { None }
    }

    /// The data of the userdata in `slot`.
    #[inline(always)]
    pub(super) fn held<T: 'static>(&self, slot: usize) -> Result<Held<T>> {
        self.object(slot).and_then(Object::held).ok_or_else(|| self.is_not::<T>(slot))
    }

    /// Fails if `slot` has a userdata whose data is gone.
    pub(crate) fn check_is_present(&self, slot: usize) -> Result<()> {
        self.object(slot).map_or(Ok(()), Object::check_is_present)
    }

    #[cold]
    pub(crate) fn is_not<T>(&self, slot: usize) -> Error {
        if let Err(gone) = self.check_is_present(slot) {
            return gone;
        }
        let value = self.vm.get(slot);
        let actual = self.name_in_metatable(value).unwrap_or_else(|| value.type_name().into());
        Error::conversion(format_args!("{} expected, got {actual}", class::name::<T>()))
    }

    pub(super) fn name_in_metatable(&self, value: vm::Value<'_>) -> Option<String> {
        let vm::Value::Str(name) = self.vm.metamethod(value, vm::Event::Name) else { return None };
        Some(String::from_utf8_lossy(name.as_bytes()).into_owned())
    }
}
