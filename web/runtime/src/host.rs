//! The functions that JavaScript supplies. None of them throws.

use std::fmt;

use moonphase::Error;

#[link(wasm_import_module = "host")]
// SAFETY: the package defines each with this signature. It only reads through the pointers, within the call.
unsafe extern "C" {
    pub safe fn give_nil();
    pub safe fn give_boolean(value: bool);
    pub safe fn give_integer(value: i64);
    pub safe fn give_number(value: f64);
    safe fn give_string(start: *const u8, len: usize);
    pub safe fn give_reference(kind: Kind, id: f64);
    pub safe fn give_object(id: u32);
    /// Drops the last `count` values.
    pub safe fn take_back(count: usize);
    /// The last five values are the kind, message, traceback, value and cause of an error.
    pub safe fn fail();
    /// Calls a function with the last `count` values. See [`crate::callbacks::reply`] for the result.
    pub safe fn invoke(function: u32, count: usize) -> i32;
    /// As `invoke`, but the reply comes later, through `settle`.
    pub safe fn begin(function: u32, count: usize, wait: u32);
    /// Asks for a call of `poll`, once the running code has returned.
    pub safe fn wake(task: u32);
    safe fn forget(object: u32);
}

/// Which class stands for a value that stays in Lua.
#[repr(u32)]
pub enum Kind {
    Table,
    Function,
    Thread,
    UserData,
}

pub fn give_bytes(bytes: impl AsRef<[u8]>) {
    give_string(bytes.as_ref().as_ptr(), bytes.as_ref().len());
}

/// A JavaScript value, which lasts as long as this does.
#[derive(Debug)]
pub struct Object(pub u32);

impl Drop for Object {
    fn drop(&mut self) {
        forget(self.0);
    }
}

/// What a JavaScript function has thrown.
#[derive(Debug)]
pub struct Thrown {
    pub message: String,
    pub object: Object,
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Thrown {}

/// Hands over an error, and between its traceback and its cause whatever `give_value` does.
pub fn give_error(error: &Error, give_value: impl FnOnce()) {
    give_bytes(format!("{:?}", error.kind()));
    give_bytes(error.message());
    give_bytes(error.traceback().unwrap_or_default());
    give_value();
    match error.downcast_ref::<Thrown>() {
        Some(thrown) => give_object(thrown.object.0),
        None => give_nil(),
    }
    fail();
}

/// States share C's standard output, and JavaScript sends what comes out of it to the state that is running.
pub fn flush_output() {
    // The package's streams take all that they are given.
    let _ = stdlib::sys::File::stdout().flush();
}
