//! Values that the host keeps in a state, by a name or by a key.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use vm::host::Anchor;

use crate::stack::{Entrance, Stack};
use crate::{Error, FromLua, IntoLua, Lua, Nil, Result, Table, Value};

/// Stands for a value in one state. Unlike a handle it is `Send` and `Sync` whatever the features.
///
/// Dropping it lets go of the value when the state next makes a key, or at [`Lua::expire_registry_values`] or
/// [`Lua::gc_collect`].
pub struct RegistryKey {
    /// None for `nil`, which needs no place.
    place: Option<usize>,
    dropped: Arc<Dropped>,
}

/// The places of one state's keys that have been dropped. Its address tells that state from others.
#[derive(Default)]
struct Dropped(Mutex<Vec<usize>>);

impl Dropped {
    fn lock(&self) -> MutexGuard<'_, Vec<usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Keys {
    values: Vec<Value>,
    free: Vec<usize>,
    /// A state that makes no key allocates nothing for them.
    dropped: Option<Arc<Dropped>>,
}

impl Keys {
    pub fn expire(&mut self) {
        for place in self.dropped.iter().flat_map(|dropped| std::mem::take(&mut *dropped.lock())) {
            self.values[place] = Nil;
            self.free.push(place);
        }
    }

    fn add(&mut self, value: Value) -> RegistryKey {
        self.expire();
        let place = (!value.is_nil()).then(|| {
            let place = self.free.pop().unwrap_or(self.values.len());
            self.values.resize(self.values.len().max(place + 1), Nil);
            self.values[place] = value;
            place
        });
        RegistryKey { place, dropped: self.dropped.get_or_insert_default().clone() }
    }

    fn owns(&self, key: &RegistryKey) -> bool {
        self.dropped.as_ref().is_some_and(|dropped| Arc::ptr_eq(dropped, &key.dropped))
    }
}

impl Stack<'_> {
    fn value_of(&self, key: &RegistryKey) -> Result<Value> {
        let keys = self.context().keys.borrow();
        if !keys.owns(key) {
            return Err(Error::misuse("the registry key is of another Lua state"));
        }
        Ok(key.place.map_or(Nil, |place| keys.values[place].clone()))
    }
}

impl Lua {
    /// The registry: a table for the host, which scripts reach only through the debug library.
    pub fn registry(&self) -> Table {
        self.look(|stack| Table(Anchor::new(stack.vm, stack.vm.registry())))
    }

    fn open_registry(&self) -> Result<Table> {
        self.enter(|stack| Ok(Table(Anchor::new(stack.vm, stack.vm.registry()))))
    }

    /// `registry[name]`.
    pub fn named_registry_value<T: FromLua>(&self, name: &str) -> Result<T> {
        self.open_registry()?.raw_get(name)
    }

    /// `registry[name] = value`.
    pub fn set_named_registry_value(&self, name: &str, value: impl IntoLua) -> Result<()> {
        self.open_registry()?.raw_set(name, value)
    }

    /// `registry[name] = nil`.
    pub fn unset_named_registry_value(&self, name: &str) -> Result<()> {
        self.set_named_registry_value(name, Nil)
    }

    /// Keeps `value` for as long as the key lives.
    pub fn create_registry_value(&self, value: impl IntoLua) -> Result<RegistryKey> {
        self.enter(|stack| {
            value.push_onto(stack)?;
            let value = stack.hold_itself(stack.vm.peek(0));
            Ok(stack.context().keys.borrow_mut().add(value))
        })
    }

    /// The value of a key.
    pub fn registry_value<T: FromLua>(&self, key: &RegistryKey) -> Result<T> {
        self.enter(|stack| key.push_onto(stack).and_then(|()| T::read(stack, stack.vm.top())))
    }

    /// Has `key` stand for another value.
    pub fn replace_registry_value(&self, key: &mut RegistryKey, value: impl IntoLua) -> Result<()> {
        self.enter(|stack| stack.value_of(key))?;
        self.remove_registry_value(std::mem::replace(key, self.create_registry_value(value)?))
    }

    /// Lets go of the value of a key at once.
    pub fn remove_registry_value(&self, key: RegistryKey) -> Result<()> {
        self.enter(|stack| {
            stack.value_of(&key)?;
            drop(key);
            stack.context().keys.borrow_mut().expire();
            Ok(())
        })
    }

    /// Whether this state has made the key.
    pub fn owns_registry_value(&self, key: &RegistryKey) -> bool {
        self.look(|stack| stack.context().keys.borrow().owns(key))
    }

    /// Lets go of the values whose keys have been dropped.
    pub fn expire_registry_values(&self) {
        self.look(|stack| stack.context().keys.borrow_mut().expire());
    }
}

impl IntoLua for &RegistryKey {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.registry_value(self)
    }

    fn push_onto(self, stack: &mut Stack) -> Result<()> {
        stack.value_of(self)?.push_onto(stack)
    }
}

impl IntoLua for RegistryKey {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        (&self).into_lua(lua)
    }
}

impl FromLua for RegistryKey {
    fn from_lua(value: Value, lua: &Lua) -> Result<RegistryKey> {
        lua.create_registry_value(value)
    }
}

impl Drop for RegistryKey {
    fn drop(&mut self) {
        self.dropped.lock().extend(self.place);
    }
}

impl PartialEq for RegistryKey {
    fn eq(&self, other: &RegistryKey) -> bool {
        self.place == other.place && Arc::ptr_eq(&self.dropped, &other.dropped)
    }
}

impl Eq for RegistryKey {}

impl std::hash::Hash for RegistryKey {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.place.hash(state);
    }
}

impl fmt::Debug for RegistryKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some(place) => write!(f, "RegistryKey({place})"),
            None => f.write_str("RegistryKey(nil)"),
        }
    }
}
