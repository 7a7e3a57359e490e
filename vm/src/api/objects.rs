//! Making values, and reaching the well-known ones.
//!
//! Invariant: nothing here collects, so a new object needs no root while its handle lasts.

use semantics::number::Number;

use super::{Function, Lua, Str, Table, Thread, Userdata, Value};
use crate::exec::Result;
use crate::object::{Closure, Native, NativeFn};
use crate::ops::{Event, Intrinsic};

impl Lua {
    /// A whole number: an integer, or a float on versions without them.
    #[inline(always)]
    pub fn integer(&self, n: i64) -> Value<'static> {
        if self.rules().number.integers { Value::Int(n) } else { Value::Float(n as f64) }
    }

    /// A string.
    #[inline]
    pub fn string(&self, bytes: impl AsRef<[u8]>) -> Result<Str<'_>> {
        let bytes = bytes.as_ref();
        self.vm().new_string(bytes).map(Str::new)
    }

    /// A table. Give the sizes that the reference would: they show in `#` on a table with holes.
    #[inline]
    pub fn table(&self, array: usize, hash: usize) -> Result<Table<'_>> {
        self.vm().new_table(array, hash).map(Table::new)
    }

    /// A table for a module's functions. Code caches where its fields are, however many there are.
    pub fn module(&self, fields: usize) -> Result<Table<'_>> {
        let table = self.vm().new_dictionary(0, fields)?;
        table.take_own_shape(self.vm())?;
        Ok(Table::new(table))
    }

    /// A native function.
    pub fn function(&self, body: NativeFn, upvalues: &[Value<'_>]) -> Result<Function<'_>> {
        self.native(body, None, upvalues)
    }

    /// A native function with a fast path. `Pairs` and `IPairs` have their iterator as upvalue 1.
    pub fn intrinsic(
        &self,
        intrinsic: Intrinsic,
        body: NativeFn,
        upvalues: &[Value<'_>],
    ) -> Result<Function<'_>> {
        // Loops that know `next` go through an array in its own order.
        let is_shuffled = intrinsic == Intrinsic::Next && self.vm().shuffle_seed.is_some();
        self.native(body, (!is_shuffled).then_some(intrinsic), upvalues)
    }

    /// Has every table traversed in an order that `seed` picks. Call it before the libraries are opened.
    pub fn shuffle_traversals(&self, seed: u64) {
        self.vm().shuffle_seed = Some(seed);
    }

    fn native(
        &self,
        body: NativeFn,
        intrinsic: Option<Intrinsic>,
        upvalues: &[Value<'_>],
    ) -> Result<Function<'_>> {
        // All are checked first, so that no panic leaves a function half made.
        upvalues.iter().for_each(|&value| _ = self.accept(value));
        let native = self.vm().new_native(body, intrinsic, upvalues.iter().map(|value| value.raw()))?;
        Ok(Function::new(native.into()))
    }

    /// Another closure of a chunk's main function, with its own globals. None for any other function.
    pub fn rebind<'a>(&'a self, main: Function<'a>, globals: Table<'a>) -> Result<Option<Function<'a>>> {
        let proto = self.accept(main).to::<Closure>().map(|closure| closure.proto);
        let Some(proto) = proto.filter(|proto| proto.index == proto.chunk.compiled.main) else {
            return Ok(None);
        };
        let closure = self.vm_of(globals.0).main_closure(proto, globals.0, globals.0.into())?;
        Ok(Some(Function::new(closure.into())))
    }

    /// A userdata. `data` is dropped when it is freed. Where userdata have an environment, that is user value 1.
    pub fn userdata<T: 'static>(&self, data: T, user_values: usize) -> Result<Userdata<'_>> {
        let least = usize::from(self.rules().runtime.environments);
        self.vm().new_userdata(data, user_values.clamp(least, u16::MAX.into()) as u16).map(Userdata::new)
    }

    /// A coroutine that will run `body`.
    pub fn thread(&self, body: Function<'_>) -> Result<Thread<'_>> {
        self.vm().new_thread(self.accept(body)).map(Thread::new)
    }

    /// The table of globals.
    pub fn globals(&self) -> Table<'_> {
        Table::new(self.vm().globals())
    }

    /// The registry.
    pub fn registry(&self) -> Table<'_> {
        Table::new(self.vm().registry)
    }

    /// The main thread.
    pub fn main_thread(&self) -> Thread<'_> {
        Thread::new(self.vm().main_thread)
    }

    /// The running thread.
    pub fn running(&self) -> Thread<'_> {
        Thread::new(self.vm().thread)
    }

    /// The metatable of any value.
    #[inline]
    pub fn metatable<'a>(&'a self, value: Value<'a>) -> Option<Table<'a>> {
        self.vm().metatable(self.accept(value)).map(Table::new)
    }

    /// Sets the metatable of a table or userdata, or of all values of another type.
    pub fn set_metatable<'a>(&'a self, value: Value<'a>, metatable: Option<Table<'a>>) {
        self.vm().set_metatable(self.accept(value), self.accept(metatable).to());
    }

    /// The raw field `name` of the value's metatable, or nil.
    #[inline]
    pub fn metafield<'a>(&'a self, value: Value<'a>, name: &str) -> Value<'a> {
        self.metatable(value).map_or(Value::Nil, |metatable| metatable.get_field(self, name))
    }

    /// As `metafield`, and quicker, for the fields that the VM keeps track of.
    #[inline(always)]
    pub fn metamethod<'a>(&'a self, value: Value<'a>, event: Event) -> Value<'a> {
        Value::new(self.vm().metamethod(self.accept(value), event))
    }

    /// The environment of a function, userdata or thread, on versions that have them.
    pub fn environment<'a>(&'a self, value: Value<'a>) -> Option<Table<'a>> {
        let raw = self.accept(value);
        let environment = match value {
            Value::Userdata(userdata) => userdata.0.user_value(0)?.to(),
            Value::Thread(thread) => Some(thread.0.globals),
            _ => raw.to::<Closure>().map(|f| f.environment).or(raw.to::<Native>().map(|f| f.environment)),
        };
        environment.map(Table::new)
    }

    /// Sets the environment of a value, if it has one.
    pub fn set_environment<'a>(&'a self, value: Value<'a>, table: Table<'a>) -> bool {
        let raw = self.accept(value);
        let vm = self.vm_of(table.0);
        if let Some(mut closure) = raw.to::<Closure>() {
            closure.environment = table.0;
            vm.touch(closure);
            vm.environment_changed(closure);
        } else if let Some(mut native) = raw.to::<Native>() {
            native.environment = table.0;
            vm.touch(native);
        } else if let Value::Thread(mut thread) = value {
            thread.0.globals = table.0;
            vm.touch(thread.0);
        } else {
            return matches!(value, Value::Userdata(userdata) if userdata.set_user_value(self, 1, table.into()));
        }
        true
    }

    /// A number, or a string that reads as one.
    #[inline]
    pub fn to_number(&self, value: Value<'_>) -> Option<Number> {
        value.as_number().or_else(|| self.vm().to_number(self.accept(value)))
    }

    /// A string, or a number as text.
    #[inline]
    pub fn to_str<'a>(&'a self, value: Value<'a>) -> Result<Option<Str<'a>>> {
        Ok(self.vm().coerce_to_string(self.accept(value))?.map(Str::new))
    }
}
