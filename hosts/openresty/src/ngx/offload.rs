//! `ngx.run_worker_thread`: a module's function, run on another thread in a state of that thread's own.

use std::cell::RefCell;

use setup::Setup;
use stdlib::kit::*;

use super::{encodings, query};
use crate::worker::{Reply, describe, wait, worker};

pub const FUNCTIONS: &[Declaration] = &[RUN];

const MAX_NESTING: usize = 100;

/// Calls a function of a module. Its arguments are `package.path`, the two names, and the function's own.
const CALLER: &[u8] =
    b"local path, module, name = ... package.path = path return require(module)[name](select(4, ...))";

/// A value on its way from one state to another.
enum Parcel {
    Nil,
    Boolean(bool),
    Number(f64),
    Text(Vec<u8>),
    Table(Vec<(Parcel, Parcel)>),
}

/// The values, or a message.
type Packed<T> = std::result::Result<T, Vec<u8>>;

impl Parcel {
    fn pack<'a>(lua: &'a Lua, value: Value<'a>, depth: usize) -> Packed<Parcel> {
        Ok(match value {
            Value::Nil => Parcel::Nil,
            Value::Bool(truth) => Parcel::Boolean(truth),
            Value::Float(x) => Parcel::Number(x),
            Value::Str(text) => Parcel::Text(text.as_bytes().to_vec()),
            Value::Table(_) if depth == MAX_NESTING => return Err("suspicious circular references".into()),
            Value::Table(table) => {
                let inner = |value| Parcel::pack(lua, value, depth + 1);
                Parcel::Table(
                    table
                        .entries(lua)
                        .map(|(key, value)| Ok((inner(key)?, inner(value)?)))
                        .collect::<Packed<_>>()?,
                )
            }
            other => return Err(format!("unsupported Lua type: {}", other.type_name()).into()),
        })
    }

    fn unpack<'a>(&self, lua: &'a Lua) -> Result<Value<'a>> {
        match self {
            Parcel::Nil => Ok(Value::Nil),
            Parcel::Boolean(truth) => truth.into_value(lua),
            Parcel::Number(x) => x.into_value(lua),
            Parcel::Text(text) => text[..].into_value(lua),
            Parcel::Table(entries) => {
                let table = lua.table(0, 0)?;
                entries
                    .iter()
                    .try_for_each(|(key, value)| table.set(lua, key.unpack(lua)?, value.unpack(lua)?))?;
                Ok(table.into())
            }
        }
    }
}

fn pack_stack(lua: &Lua) -> Packed<Vec<Parcel>> {
    (1..=lua.top()).map(|slot| Parcel::pack(lua, lua.get(slot), 0)).collect()
}

fn push_parcels(lua: &Lua, parcels: &[Parcel]) -> Result<usize> {
    lua.check_stack(parcels.len(), "too many values")?;
    parcels.iter().try_for_each(|parcel| parcel.unpack(lua).map(|value| lua.push(value)))?;
    Ok(parcels.len())
}

/// `ngx.run_worker_thread(pool, module, function, ...)`. All pools are one.
#[lua_fn("ngx.run_worker_thread")]
fn run(lua: &mut Lua) -> Result<usize> {
    let reply = |outcome: Packed<Vec<Parcel>>| {
        Reply::with(|lua| match outcome {
            Ok(values) => Ok(true.push_all(lua)? + push_parcels(lua, &values)?),
            Err(problem) => (false, problem).push_all(lua),
        })
    };
    wait(lua, |lua, _| {
        (1..=3).try_for_each(|slot| lua.arg::<Str>(slot).map(drop))?;
        let package = stdlib::loaded_modules(lua)?.get_field(lua, "package");
        lua.set(
            1,
            if let Value::Table(package) = package { package.get_field(lua, "path") } else { Value::Nil },
        );
        Ok(pack_stack(lua).map_err(|problem| reply(Err(problem))).map(|arguments| async move {
            let setup = worker().setup();
            let outcome = tokio::task::spawn_blocking(move || call(setup, &arguments)).await;
            reply(outcome.unwrap_or_else(|_| Err("the thread has failed".into())))
        }))
    })
}

fn call(setup: &Setup, arguments: &[Parcel]) -> Packed<Vec<Parcel>> {
    thread_local!(static STATE: RefCell<Option<vm::OwnedLua>> = const { RefCell::new(None) });
    let work = |lua: &mut Lua| {
        if lua.globals().get_field(lua, "ngx").is_nil() {
            crate::open_language(lua, setup)?;
            let ngx = lua.module(0)?;
            [encodings::FUNCTIONS, query::FUNCTIONS].iter().try_for_each(|list| register(lua, ngx, list))?;
            lua.globals().set_field(lua, "ngx", ngx)?;
        }
        lua.load_bytes(CALLER, b"=ngx.run_worker_thread", None);
        let count = push_parcels(lua, arguments)?;
        lua.call(count, Results::All)
    };
    STATE.with_borrow_mut(|state| {
        let lua = match state {
            Some(lua) => lua,
            None => state.insert(setup.create().ok_or("not enough memory")?),
        };
        lua.set_top(0);
        lua.attempt(0, work, |_| ()).map_err(|_| describe(lua, lua.peek(0)).to_vec())?;
        pack_stack(lua)
    })
}
