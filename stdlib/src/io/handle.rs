//! Files as Lua values.

use crate::argument::Argument;
use crate::outcome;
use crate::prelude::*;
use crate::sys::{Closed, File, Stream};

/// The registry's key for the metatable of files, and their name in messages.
pub(super) const TYPE_NAME: &str = "FILE*";

/// What an open file weighs with the collector, so that forgotten files are closed before descriptors run out.
const PRESSURE: usize = 16 << 10;

/// A new Lua value that owns `file`.
pub(super) fn wrap(lua: &Lua, file: File) -> Result<Value<'_>> {
    lua.gc_add_pressure(PRESSURE);
    let value = lua.userdata(file, lua.rules().system.file_user_values)?.into();
    if let Value::Table(metatable) = lua.registry().get_field(lua, TYPE_NAME) {
        lua.set_metatable(value, Some(metatable));
    }
    Ok(value)
}

/// The file, open or closed, that `value` is.
#[inline]
pub(super) fn file_in(value: Value<'_>) -> Option<&File> {
    match value {
        Value::Userdata(userdata) => userdata.downcast(),
        _ => None,
    }
}

/// A file, open or closed.
impl<'a> Argument<'a> for &'a File {
    #[inline]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        file_in(lua.get(slot)).ok_or_else(|| lua.type_error(slot, TYPE_NAME))
    }
}

/// An open file, locked for the running function.
pub(super) struct Handle<'a> {
    pub value: Value<'a>,
    pub stream: Stream<'a>,
    file: &'a File,
}

impl<'a> Handle<'a> {
    /// `None` unless `value` is an open file.
    #[inline]
    pub fn new(value: Value<'a>) -> Option<Self> {
        let file = file_in(value)?;
        Some(Self { value, stream: file.lock()?, file })
    }

    /// Closes the file, and gives the results of `close`.
    pub fn close(self, lua: &Lua) -> Result<Pushed> {
        drop(self.stream);
        match self.file.close() {
            Ok(Closed::Refused) => results(lua, (Value::Nil, "cannot close standard file")),
            Ok(Closed::Command(exit)) if lua.rules().system.describes_exit => outcome::exit(lua, exit),
            result => outcome::done(lua, result.map(drop), None),
        }
    }
}

impl<'a> Argument<'a> for Handle<'a> {
    #[inline]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        if let Some(handle) = Self::new(lua.get(slot)) {
            return Ok(handle);
        }
        lua.arg::<&File>(slot)?;
        Err(lua.error("attempt to use a closed file"))
    }
}

/// The files that the functions of `io` use when given none.
#[derive(Clone, Copy)]
pub(super) enum DefaultFile {
    Input,
    Output,
}

impl DefaultFile {
    const KEY_PREFIX: &str = "_IO_";

    fn registry_key(self) -> &'static str {
        match self {
            Self::Input => "_IO_input",
            Self::Output => "_IO_output",
        }
    }

    #[inline]
    pub fn get(self, lua: &Lua) -> Value<'_> {
        lua.registry().get_field(lua, self.registry_key())
    }

    pub fn set<'a>(self, lua: &'a Lua, file: Value<'a>) -> Result<()> {
        lua.registry().set_field(lua, self.registry_key(), file)
    }

    #[inline]
    pub fn handle(self, lua: &Lua) -> Result<Handle<'_>> {
        Handle::new(self.get(lua)).ok_or_else(|| {
            let adjective = lua.rules().system.default_file_adjective;
            lua.error(format!(
                "{adjective} {} file is closed",
                &self.registry_key()[Self::KEY_PREFIX.len()..]
            ))
        })
    }
}
