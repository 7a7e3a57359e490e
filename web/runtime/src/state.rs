//! The states, and the values of theirs that JavaScript holds.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use foldhash::HashMap;
use moonphase::{Error, IntoLuaMulti, Limits, Lua, LuaVersion, MultiValue, Result, Table, Value};

use crate::host::{self, Kind, Object};
use crate::operands;
use crate::tasks::Tasks;

/// A JavaScript number holds each integer up to this one, and no other rounds to any of them.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub struct State {
    pub tasks: Tasks,
    /// Each value that JavaScript holds under its id, and each such id under its value. They count as the state's memory.
    references: Table,
    last_reference: Cell<f64>,
    pub lua: Lua,
}

thread_local! {
    static STATES: RefCell<HashMap<u32, Rc<State>>> = RefCell::default();
}

impl State {
    pub fn find(id: u32) -> Result<Rc<State>> {
        STATES
            .with_borrow(|states| states.get(&id).cloned())
            .ok_or_else(|| Error::runtime("the state is closed"))
    }

    pub fn referent(&self, id: f64) -> Result<Value> {
        self.references.raw_get(id)
    }

    pub fn release(&self, id: f64) -> Result<()> {
        self.references.raw_set(self.referent(id)?, Value::Nil)?;
        self.references.raw_set(id, Value::Nil)
    }

    fn give_reference(&self, kind: Kind, value: &Value) -> Result<()> {
        let id = match self.references.raw_get(value.clone())? {
            Some(id) => id,
            None => {
                self.last_reference.update(|last| last + 1.0);
                let id = self.last_reference.get();
                self.references.raw_set(id, value.clone())?;
                self.references.raw_set(value.clone(), id)?;
                id
            }
        };
        host::give_reference(kind, id);
        Ok(())
    }

    pub fn give(&self, value: &Value) -> Result<()> {
        match value {
            Value::Nil => host::give_nil(),
            Value::Boolean(truth) => host::give_boolean(*truth),
            Value::Integer(small) if small.unsigned_abs() <= MAX_SAFE_INTEGER => {
                host::give_number(*small as f64)
            }
            Value::Integer(large) => host::give_integer(*large),
            Value::Number(number) => host::give_number(*number),
            Value::String(text) => host::give_bytes(&*text.as_bytes()),
            Value::Table(_) => self.give_reference(Kind::Table, value)?,
            Value::Function(_) => self.give_reference(Kind::Function, value)?,
            Value::Thread(_) => self.give_reference(Kind::Thread, value)?,
            Value::UserData(data) if let Ok(object) = data.borrow::<Object>() => host::give_object(object.0),
            _ => self.give_reference(Kind::UserData, value)?,
        }
        Ok(())
    }

    fn give_error(&self, error: &Error) {
        host::give_error(error, || {
            let given = error.value(&self.lua).and_then(|value| self.give(&value));
            given.unwrap_or_else(|_| host::give_nil());
        });
    }
}

/// Does `work` in a state, and hands over its results or its error.
pub fn act<R: IntoLuaMulti>(state: u32, work: impl FnOnce(&State) -> Result<R>) {
    let state = match State::find(state) {
        Ok(state) => state,
        Err(error) => return host::give_error(&error, || host::give_nil()),
    };
    let results = work(&state).and_then(|results| results.into_lua_multi(&state.lua));
    host::flush_output();
    let given =
        results.and_then(|results: MultiValue| results.iter().try_for_each(|value| state.give(value)));
    given.unwrap_or_else(|error| state.give_error(&error));
}

/// Makes a state of the version that the text names. A negative limit is none.
#[unsafe(no_mangle)]
extern "C" fn moonphase_open(
    id: u32,
    is_sandbox: bool,
    is_strict: bool,
    memory: f64,
    instructions: f64,
    milliseconds: f64,
) {
    let given = |limit: f64| Some(limit).filter(|limit| *limit >= 0.0);
    let limits = Limits {
        memory: given(memory).map(|bytes| bytes as usize),
        instructions: given(instructions).map(|count| count as u64),
        timeout: given(milliseconds).and_then(|time| Duration::try_from_secs_f64(time / 1e3).ok()),
        ..Limits::default()
    };
    match open(is_sandbox, is_strict, limits) {
        Ok(state) => drop(STATES.with_borrow_mut(|states| states.insert(id, Rc::new(state)))),
        Err(error) => host::give_error(&error, || host::give_nil()),
    }
}

fn open(is_sandbox: bool, is_strict: bool, limits: Limits) -> Result<State> {
    let name = operands::with_text(|text| String::from_utf8_lossy(text).into_owned());
    let version: LuaVersion =
        name.parse().map_err(|_| Error::conversion(format!("'{name}' is not a version from 5.1 to 5.5")))?;
    let mut builder = Lua::builder(version).limits(limits);
    if is_sandbox {
        builder = builder.sandbox();
    }
    if is_strict {
        builder = builder.strict();
    }
    let lua = builder.build()?;
    if !is_sandbox {
        // It would end all the states.
        let refuse =
            lua.create_function(|_, ()| Err::<(), _>(Error::runtime("there is no process to exit")))?;
        lua.globals().get::<Table>("os")?.set("exit", refuse)?;
    }
    Ok(State {
        tasks: Tasks::default(),
        references: lua.create_table()?,
        last_reference: Cell::new(0.0),
        lua,
    })
}

/// A call that is running keeps the state until it returns.
#[unsafe(no_mangle)]
extern "C" fn moonphase_close(id: u32) {
    let state = STATES.with_borrow_mut(|states| states.remove(&id));
    drop(state);
    host::flush_output();
}
