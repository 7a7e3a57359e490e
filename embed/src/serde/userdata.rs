//! Userdata that serde can read.

use serde::Serialize;
use vm::host::Held;

use crate::convert::Deferred;
use crate::userdata::Object;
use crate::{AnyUserData, Error, IntoLua, Lua, MaybeSend, Result, Table, UserData, Value};

/// Gives the closure the data of the userdata, whose type only this function knows.
pub(crate) type LendSerializable =
    fn(&AnyUserData, &mut dyn FnMut(&dyn erased_serde::Serialize)) -> Result<()>;

impl Lua {
    /// As [`create_userdata`](Lua::create_userdata), for userdata that is serialized as its data is.
    pub fn create_ser_userdata<T: UserData + Serialize + MaybeSend + 'static>(
        &self,
        data: T,
    ) -> Result<AnyUserData> {
        self.create_serializable(data, &self.metatable_of::<T>()?)
    }

    /// As [`create_any_userdata`](Lua::create_any_userdata), for userdata that is serialized as its data is.
    pub fn create_ser_any_userdata<T: Serialize + MaybeSend + 'static>(
        &self,
        data: T,
    ) -> Result<AnyUserData> {
        self.create_serializable(data, &self.metatable_of_any::<T>()?)
    }

    fn create_serializable<T: Serialize + MaybeSend + 'static>(
        &self,
        data: T,
        metatable: &Table,
    ) -> Result<AnyUserData> {
        let _locked = self.link.lock();
        let mut object = Object::new(Held::new(data));
        object.lend_serializable = Some(|userdata, read| userdata.with(|data: &T| read(data)));
        self.create_object(object, metatable)
    }
}

impl AnyUserData {
    /// As [`wrap`](AnyUserData::wrap), for userdata that is serialized as its data is.
    pub fn wrap_ser<T: Serialize + MaybeSend + 'static>(data: T) -> impl IntoLua {
        Deferred(move |lua: &Lua| lua.create_ser_any_userdata(data).map(Value::UserData))
    }

    fn lender(&self) -> Result<LendSerializable> {
        self.on_stack(|_, userdata| {
            let object = Object::of(userdata);
            object.map(Object::check_is_present).transpose()?;
            let lend = object.and_then(|object| object.lend_serializable);
            lend.ok_or_else(|| Error::conversion("a userdata cannot be serialized"))
        })
    }

    pub(super) fn is_serializable(&self) -> bool {
        self.lender().is_ok()
    }

    pub(super) fn with_serializable<R>(
        &self,
        read: impl FnOnce(&dyn erased_serde::Serialize) -> R,
    ) -> Result<R> {
        let mut read = Some(read);
        let mut result = None;
        self.lender()?(self, &mut |data| result = read.take().map(|read| read(data)))?;
        Ok(result.expect("the data has been lent once"))
    }
}
