//! The errors that callbacks have raised in a run.
//!
//! Lua carries only an error's value. If that very value reaches the host, it gets back the rest: the kind, the Rust
//! error and the first traceback.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use crate::callback::release;
use crate::stack::Stack;
use crate::{Error, ErrorKind, Lua, Result, Value};

/// A script may catch any number of errors, so only the latest are kept: so many, and of so many bytes.
const MAX_ERRORS: usize = 256;
const MAX_BYTES: usize = 1 << 20;

/// What tells a value from others, without keeping it alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Text {
        len: usize,
        hash: u64,
    },
    /// Its number in `Context::error_objects`.
    Object(i64),
}

impl Identity {
    fn of_text(text: &[u8]) -> Identity {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Identity::Text { len: text.len(), hash: HASHER.hash_one(text) }
    }

    /// Whether `message` is this text, after any positions. `error` and `coroutine.wrap` put those before it.
    fn ends(self, message: &[u8]) -> bool {
        let Identity::Text { len, .. } = self else { return false };
        let Some(start) = message.len().checked_sub(len) else { return false };
        (start == 0 || ends_in_position(&message[..start])) && Identity::of_text(&message[start..]) == self
    }
}

/// Whether it ends as `file:12: ` does.
fn ends_in_position(text: &[u8]) -> bool {
    let Some(text) = text.strip_suffix(b": ") else { return false };
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && text[..text.len() - digits].ends_with(b":")
}

/// What Lua cannot carry of one error.
pub(crate) struct Record {
    identity: Identity,
    kind: ErrorKind,
    traceback: Option<String>,
    external: Option<Arc<dyn std::error::Error + Send + Sync>>,
    parent: Option<Arc<Error>>,
    /// About what it holds on to.
    bytes: usize,
}

impl Record {
    pub fn restore(mut self, error: &mut Error) {
        error.0.external = self.external.take();
        error.0.parent = self.parent.take();
        error.0.traceback = self.traceback.take();
        if error.kind() == ErrorKind::Runtime {
            error.0.kind = self.kind;
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        release((self.external.take(), self.parent.take()));
    }
}

/// The oldest comes first.
#[derive(Default)]
pub(crate) struct Raised {
    records: VecDeque<Record>,
    bytes: usize,
}

impl Raised {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Adds the errors of a later time.
    pub fn append(&mut self, later: Raised) {
        later.records.into_iter().for_each(|record| self.add(record));
    }

    fn add(&mut self, record: Record) {
        self.take(|identity| identity == record.identity);
        while !self.is_empty() && (self.records.len() == MAX_ERRORS || self.bytes + record.bytes > MAX_BYTES)
        {
            self.remove(0);
        }
        self.bytes += record.bytes;
        self.records.push_back(record);
    }

    fn remove(&mut self, index: usize) -> Option<Record> {
        self.records.remove(index).inspect(|record| self.bytes -= record.bytes)
    }

    fn take(&mut self, is_wanted: impl Fn(Identity) -> bool) -> Option<Record> {
        self.remove(self.records.iter().rposition(|record| is_wanted(record.identity))?)
    }
}

impl Stack<'_> {
    /// What `value` will be known by, if it is an object: a number in a table whose keys are weak.
    pub(crate) fn identify_object(&mut self, value: &Value) -> Result<Identity> {
        let objects = match self.context().error_objects.get().cloned() {
            Some(objects) => objects,
            None => {
                let objects = self.lend(Lua::create_weak_keyed_table)?;
                self.context().error_objects.get_or_init(|| objects).clone()
            }
        };
        let number = self.context().error_count.get() + 1;
        self.context().error_count.set(number);
        self.lend(|_| objects.raw_set(value, number))?;
        Ok(Identity::Object(number))
    }

    /// Keeps the rest of `error`, whose value has just been raised.
    pub(crate) fn record(&self, mut error: Error, object: Option<Identity>) {
        let identity = match self.vm.raised_value() {
            Some(vm::Value::Str(text)) => Some(Identity::of_text(text.as_bytes())),
            _ => object,
        };
        if let Some(identity) = identity {
            let record = Record {
                identity,
                kind: error.kind(),
                bytes: error.message().len() + error.traceback().map_or(0, str::len),
                traceback: error.0.traceback.take(),
                external: error.0.external.take(),
                parent: error.0.parent.take(),
            };
            self.context().raised.borrow_mut().add(record);
            self.link.set_has_chores(true);
        }
        release(error);
    }

    /// The record of the error on top, if a callback has raised it in this run.
    pub(crate) fn take_record(&self) -> Option<Record> {
        let value = self.vm.peek(0);
        let mut raised = self.context().raised.borrow_mut();
        if let vm::Value::Str(text) = value {
            // The whole text is a better match than its end.
            let whole = (!raised.is_empty()).then(|| Identity::of_text(text.as_bytes()))?;
            return raised
                .take(|identity| identity == whole)
                .or_else(|| raised.take(|identity| identity.ends(text.as_bytes())));
        }
        let vm::Value::Table(objects) = self.context().error_objects.get()?.0.get(self.vm)? else {
            return None;
        };
        let number = objects.get(value).as_number()?.to_int()?;
        raised.take(|identity| identity == Identity::Object(number))
    }
}
