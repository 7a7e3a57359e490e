//! Files as Lua values.

use crate::argument::Argument;
use crate::prelude::*;
use crate::sys::{Closed, File, SharedFile, Stream};
use crate::{linker, outcome};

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
pub(super) fn file_in<'a>(lua: &'a Lua, value: Value<'a>) -> Option<SharedFile<'a>> {
    let Value::Userdata(userdata) = value else { return None };
    userdata.downcast().map(File::shared).or_else(|| foreign_file(lua, userdata))
}

/// C code makes a file by giving a userdata the metatable of files.
#[cold]
fn foreign_file<'a>(lua: &'a Lua, userdata: vm::Userdata<'a>) -> Option<SharedFile<'a>> {
    has_metatable_of_files(lua, userdata.into()).then(|| SharedFile::foreign(lua, userdata)).flatten()
}

pub(super) fn has_metatable_of_files<'a>(lua: &'a Lua, value: Value<'a>) -> bool {
    lua.metatable(value)
        .is_some_and(|metatable| lua.registry().get_field(lua, TYPE_NAME).raw_equals(metatable.into()))
}

/// Closes the open file that is the first argument, and gives the results of `close`.
pub(super) fn close_first(lua: &mut Lua) -> Result<usize> {
    let Some(closer) = foreign_closer(lua)? else { return Ok(lua.arg::<Handle>(1)?.close(lua)?.0) };
    let top = lua.top();
    (closer, lua.get(1)).push_all(lua)?;
    lua.call(1, Results::All)?;
    Ok(lua.top() - top)
}

/// The function that C code has chosen to close the open file that is the first argument.
fn foreign_closer(lua: &Lua) -> Result<Option<Function<'_>>> {
    let Handle { value, file, .. } = lua.arg(1)?;
    if lua.rules().abi.streams_have_closer {
        return file.take_foreign_closer().map(|address| linker::function_at(lua, address)).transpose();
    }
    Ok(match lua.environment(value).map(|environment| environment.get_field(lua, "__close")) {
        Some(Value::Function(closer)) if closer.is_foreign() => Some(closer),
        _ => None,
    })
}

/// Closes the first argument for C code that calls `closer`, which is one of our own.
pub(crate) fn close_by(lua: &Lua, closer: usize) -> Result<usize> {
    lua.arg::<SharedFile>(1)?.restore_closer(closer);
    Ok(lua.arg::<Handle>(1)?.close(lua)?.0)
}

/// A file, open or closed.
impl<'a> Argument<'a> for SharedFile<'a> {
    #[inline]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        file_in(lua, lua.get(slot)).ok_or_else(|| lua.type_error(slot, TYPE_NAME))
    }
}

/// An open file, locked for the running function.
pub(super) struct Handle<'a> {
    pub value: Value<'a>,
    pub stream: Stream<'a>,
    file: SharedFile<'a>,
}

impl<'a> Handle<'a> {
    /// `None` unless `value` is an open file.
    #[inline]
    pub fn new(lua: &'a Lua, value: Value<'a>) -> Option<Self> {
        let file = file_in(lua, value)?;
        Some(Self { value, stream: file.lock()?, file })
    }

    /// Closes a file of our own, and gives the results of `close`.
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
        if let Some(handle) = Self::new(lua, lua.get(slot)) {
            return Ok(handle);
        }
        lua.arg::<SharedFile>(slot)?;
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
        Handle::new(lua, self.get(lua)).ok_or_else(|| {
            let adjective = lua.rules().system.default_file_adjective;
            if !lua.rules().system.names_closed_default_file {
                return lua.error(format!("{adjective} file is closed"));
            }
            lua.error(format!(
                "{adjective} {} file is closed",
                &self.registry_key()[Self::KEY_PREFIX.len()..]
            ))
        })
    }
}
