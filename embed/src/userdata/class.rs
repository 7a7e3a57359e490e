//! The metatable of a Rust type, which a state makes when it first meets the type.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use vm::Results;

use super::{UserData, UserDataRegistry, object};
use crate::stack::Entrance;
use crate::{Error, Function, Lua, Result, Table, Value};

/// The name of a type, without modules and lifetimes.
pub(crate) fn name<T>() -> String {
    let is_in_path = |next: char| next.is_alphanumeric() || next == '_' || next == ':';
    let pieces = type_name::<T>().split_inclusive(|next| !is_in_path(next));
    let name: String = pieces.filter_map(|piece| piece.rsplit("::").next()).collect();
    name.replace("'_, ", "").replace("<'_>", "")
}

impl Lua {
    fn known_metatable(&self, class: TypeId) -> Result<Option<Table>> {
        self.enter(|stack| Ok(stack.context().metatables.borrow().get(&class).cloned()))
    }

    pub(crate) fn metatable_of<T: UserData + 'static>(&self) -> Result<Table> {
        let class = TypeId::of::<T>();
        self.known_metatable(class)?.map_or_else(|| self.define_class(class, T::register), Ok)
    }

    /// That of the type if the state has one, and else one without members.
    pub(crate) fn metatable_of_any<T: 'static>(&self) -> Result<Table> {
        // The type may yet turn out to be `UserData`, so the blank one is kept apart.
        struct Blank<T>(PhantomData<T>);
        let blank = TypeId::of::<Blank<T>>();
        match self.known_metatable(TypeId::of::<T>())? {
            Some(metatable) => Ok(metatable),
            None => self.known_metatable(blank)?.map_or_else(|| self.define_class::<T>(blank, |_| ()), Ok),
        }
    }

    pub(super) fn define_class<T: 'static>(
        &self,
        class: TypeId,
        register: impl FnOnce(&mut UserDataRegistry<T>),
    ) -> Result<Table> {
        let _locked = self.link.lock();
        let metatable = self.create_table_from([("__name", name::<T>())])?;
        if std::mem::needs_drop::<T>() {
            metatable.raw_set("__gc", self.enter(|stack| stack.create_closure(object::finalize, 0))?)?;
        }
        let remember = |metatable: Option<Table>| {
            self.look(|stack| match metatable {
                Some(metatable) => stack.context().metatables.borrow_mut().insert(class, metatable),
                None => stack.context().metatables.borrow_mut().remove(&class),
            })
        };
        // It is known from now on, so that a constant among its members may be of the type itself.
        let before = remember(Some(metatable.clone()));
        let filled = UserDataRegistry::fill(self, &metatable, register, |method| {
            self.create_native(move |stack| {
                stack.guard(|stack| {
                    let this = stack.held(1).map_err(|error| error.in_argument(1))?;
                    method(stack, &this)
                })
            })
        });
        filled.map(|()| metatable).inspect_err(|_| drop(remember(before)))
    }
}

/// Has the metatable lead to the other tables.
pub(super) fn assemble(lua: &Lua, [metatable, members, getters, setters]: [Table; 4]) -> Result<()> {
    let own_index: Value = metatable.raw_get("__index")?;
    let own_assign: Value = metatable.raw_get("__newindex")?;
    for own in [&own_index, &own_assign] {
        if !matches!(own, Value::Nil | Value::Table(_) | Value::Function(_)) {
            return Err(Error::misuse("the __index and __newindex of userdata are tables or functions"));
        }
    }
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
    metatable.raw_set("__metatable", false)
}

fn dispatcher(lua: &Lua, body: vm::NativeFn, upvalues: &[Value]) -> Result<Function> {
    lua.enter(|stack| {
        upvalues.iter().try_for_each(|upvalue| stack.push_value(upvalue))?;
        stack.create_closure(body, upvalues.len())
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
