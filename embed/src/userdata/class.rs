//! The metatable of a Rust type, which a state makes when it first meets the type.

use std::any::TypeId;
use std::marker::PhantomData;

use vm::Results;

use super::UserData;
use crate::{Error, Function, IntoLua, Lua, Result, Table, Value};

/// The tables that a type's members go in. It is public only for the traits that fill it.
pub struct Class<T> {
    lua: Lua,
    tables: [Table; 4],
    /// Declarations return nothing, so the first failure waits here.
    outcome: Result<()>,
    data: PhantomData<fn(T)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Metatable,
    /// Methods and constants.
    Members,
    Getters,
    Setters,
}

impl<T> Class<T> {
    pub(super) fn add<V: IntoLua>(&mut self, place: Place, name: &str, make: impl FnOnce(&Lua) -> Result<V>) {
        if place == Place::Metatable && matches!(name, "__gc" | "__metatable") {
            self.outcome = Err(Error::misuse(format_args!("userdata cannot have its own {name}")));
        } else if self.outcome.is_ok() {
            self.outcome = make(&self.lua).and_then(|value| self.tables[place as usize].raw_set(name, value));
        }
    }
}

/// The name of a type, without its module.
pub(super) fn name<T>() -> &'static str {
    let path = std::any::type_name::<T>();
    path.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(path)
}

pub(super) fn metatable<T: UserData>(lua: &Lua) -> Result<Table> {
    if let Some(known) =
        lua.enter(|stack| Ok(stack.context().metatables.borrow().get(&TypeId::of::<T>()).cloned()))?
    {
        return Ok(known);
    }
    let table = || lua.create_table();
    let tables = [lua.create_table_from([("__name", name::<T>())])?, table()?, table()?, table()?];
    // It is known from now on, so that a constant among its members may be of the type itself.
    let remember = |metatable: Option<Table>| {
        lua.look(|stack| match metatable {
            Some(metatable) => stack.context().metatables.borrow_mut().insert(TypeId::of::<T>(), metatable),
            None => stack.context().metatables.borrow_mut().remove(&TypeId::of::<T>()),
        })
    };
    remember(Some(tables[0].clone()));
    let mut class = Class::<T> { lua: lua.clone(), tables, outcome: Ok(()), data: PhantomData };
    T::add_fields(&mut class);
    T::add_methods(&mut class);
    class.outcome.and_then(|()| assemble(lua, class.tables)).inspect_err(|_| drop(remember(None)))
}

fn assemble(lua: &Lua, [metatable, members, getters, setters]: [Table; 4]) -> Result<Table> {
    let (own_index, own_assign): (Value, Value) =
        (metatable.raw_get("__index")?, metatable.raw_get("__newindex")?);
    if getters.is_empty() && own_index.is_nil() {
        metatable.raw_set("__index", members)?;
    } else {
        metatable.raw_set(
            "__index",
            dispatcher(lua, index, &[own_index, Value::Table(getters), Value::Table(members)])?,
        )?;
    }
    if !setters.is_empty() {
        metatable.raw_set("__newindex", dispatcher(lua, assign, &[own_assign, Value::Table(setters)])?)?;
    }
    // All values of the type share it, so one script must not change it for the others.
    metatable.raw_set("__metatable", false)?;
    Ok(metatable)
}

fn dispatcher(lua: &Lua, body: vm::NativeFn, upvalues: &[Value]) -> Result<Function> {
    lua.enter(|stack| {
        upvalues.iter().try_for_each(|upvalue| stack.push_value(upvalue))?;
        stack.allocate(|vm| {
            let upvalues: Vec<_> = (0..upvalues.len()).rev().map(|depth| vm.peek(depth)).collect();
            vm.function(body, &upvalues).map(|function| vm.push(function))
        })?;
        Ok(Function(stack.pop_anchor()))
    })
}

/// The upvalues of the two dispatchers.
const FALLBACK: usize = 1;
const ACCESSORS: usize = 2;
const MEMBERS: usize = 3;

/// What the table in `upvalue` has for the key, which is the second argument.
#[inline]
fn look_up(vm: &vm::Lua, upvalue: usize) -> vm::Value<'_> {
    if let vm::Value::Table(table) = vm.upvalue(upvalue) { table.get(vm.get(2)) } else { vm::Value::Nil }
}

/// Ends the running function with a call of what is on top, on the arguments in `slots`.
fn pass_on(vm: &mut vm::Lua, slots: &[usize]) -> vm::Result<usize> {
    slots.iter().for_each(|&slot| vm.push(vm.get(slot)));
    // A getter is an ordinary function, but the type's own handler may be an async one.
    vm.call_yieldable(slots.len(), Results::Exactly(1), |_, _, _| Ok(1), 0).map(|()| 1)
}

fn index(vm: &mut vm::Lua) -> vm::Result<usize> {
    vm.set_top(2);
    let (member, fallback) = (look_up(vm, MEMBERS), vm.upvalue(FALLBACK));
    if !member.is_nil() {
        vm.push(member);
        return Ok(1);
    }
    match (look_up(vm, ACCESSORS), fallback) {
        (vm::Value::Nil, vm::Value::Function(_)) => vm.push(fallback),
        (vm::Value::Nil, _) => {
            vm.push(look_up(vm, FALLBACK));
            return Ok(1);
        }
        (getter, _) => vm.push(getter),
    }
    pass_on(vm, &[1, 2])
}

fn assign(vm: &mut vm::Lua) -> vm::Result<usize> {
    vm.set_top(3);
    match (look_up(vm, ACCESSORS), vm.upvalue(FALLBACK)) {
        (vm::Value::Nil, vm::Value::Nil) => {
            let key = vm.to_str(vm.get(2))?.map_or(&b"?"[..], vm::Str::as_bytes);
            Err(vm.error(format!(
                "attempt to set field '{:.200}', which has no setter",
                String::from_utf8_lossy(key)
            )))
        }
        (vm::Value::Nil, vm::Value::Table(store)) => store.set(vm, vm.get(2), vm.get(3)).map(|()| 0),
        (vm::Value::Nil, fallback) => {
            vm.push(fallback);
            pass_on(vm, &[1, 2, 3])
        }
        (setter, _) => {
            vm.push(setter);
            pass_on(vm, &[1, 3])
        }
    }
}
