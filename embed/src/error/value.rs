//! Errors as Lua values.

use super::Origin;
use crate::stack::Stack;
use crate::userdata::Object;
use crate::{Error, FromLua, IntoLua, Lua, MetaMethod, Result, UserData, UserDataFields, UserDataMethods};
use crate::{UserDataRegistry, Value};

/// What a [`Value::Error`] is within a state.
struct ErrorObject(Error);

impl UserData for ErrorObject {
    fn register(registry: &mut UserDataRegistry<Self>) {
        registry.add_meta_field(MetaMethod::Type, "error");
        registry.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(this.0.to_string()));
        registry.add_meta_function(MetaMethod::Concat, |lua, (left, right): (Value, Value)| {
            let bytes = |value: Value| match value {
                Value::Error(error) => Ok(error.to_string().into()),
                other => lua.unpack::<crate::BString>(other),
            };
            lua.create_string([bytes(left)?, bytes(right)?].map(Vec::from).concat())
        });
    }
}

impl Error {
    /// The error that `userdata` stands for, if it does.
    #[inline]
    pub(crate) fn in_userdata(userdata: vm::Userdata<'_>) -> Option<Error> {
        Object::of(userdata)?.held::<ErrorObject>()?.with(|object| object.0.clone()).ok()
    }
}

impl Stack<'_> {
    /// An error that a script has raised with a value other than text is that value again.
    #[cold]
    pub(crate) fn push_error(&mut self, error: &Error) -> Result<()> {
        match &error.0.origin {
            Origin::Value(ticket) if let Some(value) = self.context().redeem(ticket) => {
                self.push_value(&value)
            }
            _ => ErrorObject(error.clone().in_no_argument()).push_onto(self),
        }
    }
}

impl IntoLua for Error {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Error(Box::new(self)))
    }
}

#[cfg(feature = "anyhow")]
impl IntoLua for anyhow::Error {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        Error::from(self).into_lua(lua)
    }
}

/// Any value converts, to the error that raising it would give. Its message is what `tostring` makes of it.
impl FromLua for Error {
    fn from_lua(value: Value, lua: &Lua) -> Result<Error> {
        if let Value::Error(error) = value {
            return Ok(*error);
        }
        let message = lua.display(&value)?;
        let mut error = Error::with_value(lua, value);
        error.0.message = message;
        Ok(error)
    }
}
