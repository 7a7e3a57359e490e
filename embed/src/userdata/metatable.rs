//! The metatable of userdata, as far as the host may see it.

use std::fmt;

use strum::IntoStaticStr;
use vm::host::Anchor;

use crate::{AnyUserData, Error, FromLua, IntoLua, Result, Table, Value};

/// The metamethods. Each works on the versions that have it, and its name as a string works too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase", prefix = "__")]
#[allow(missing_docs, reason = "they are Lua's own names")]
pub enum MetaMethod {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Unm,
    IDiv,
    BAnd,
    BOr,
    BXor,
    BNot,
    Shl,
    Shr,
    Concat,
    Len,
    Eq,
    Lt,
    Le,
    Index,
    NewIndex,
    Call,
    ToString,
    Pairs,
    IPairs,
    Close,
    /// `__name`, which messages and `tostring` show.
    #[strum(serialize = "name")]
    Type,
}

impl MetaMethod {
    /// Its key in a metatable, such as `__add`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl AsRef<str> for MetaMethod {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

impl fmt::Display for MetaMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Refuses the fields that drop the data and that hide the metatable from scripts.
pub(super) fn allowed(name: &str) -> Result<&str> {
    match name {
        "__gc" | "__metatable" => Err(Error::misuse(format_args!("userdata cannot have its own {name}"))),
        _ => Ok(name),
    }
}

/// The metatable that userdata shares with the others of its type, without `__gc` and `__metatable`.
#[derive(Clone, Debug)]
pub struct UserDataMetatable(Table);

impl AnyUserData {
    /// Its metatable. It is an error if it has none, or if its data is gone.
    pub fn metatable(&self) -> Result<UserDataMetatable> {
        self.on_stack(|stack, userdata| {
            super::Object::of(userdata).map(super::Object::check_is_present).transpose()?;
            let metatable = stack.vm.metatable(userdata.into());
            let metatable = metatable.ok_or_else(|| Error::misuse("the userdata has no metatable"))?;
            Ok(UserDataMetatable(Table(Anchor::new(stack.vm, metatable))))
        })
    }
}

impl UserDataMetatable {
    /// The value of a field.
    pub fn get<V: FromLua>(&self, name: impl AsRef<str>) -> Result<V> {
        self.0.raw_get(allowed(name.as_ref())?)
    }

    /// Sets a field other than `__index` and `__newindex`, which lead to the type's members.
    pub fn set(&self, name: impl AsRef<str>, value: impl IntoLua) -> Result<()> {
        match allowed(name.as_ref())? {
            name @ ("__index" | "__newindex") => {
                Err(Error::misuse(format_args!("the {name} of userdata is fixed")))
            }
            name => self.0.raw_set(name, value),
        }
    }

    /// Whether it has a field.
    pub fn contains(&self, name: impl AsRef<str>) -> Result<bool> {
        Ok(!self.get::<Value>(name)?.is_nil())
    }

    /// The name and the value of each field.
    pub fn pairs<V: FromLua>(&self) -> impl Iterator<Item = Result<(String, V)>> + use<V> {
        let table = self.0.clone();
        let names = table.pairs::<String, Value>().map(|pair| pair.map(|(name, _)| name));
        names.filter(|name| !name.as_ref().is_ok_and(|name| allowed(name).is_err())).map(move |name| {
            let name = name?;
            table.raw_get(&name).map(|value| (name, value))
        })
    }
}
