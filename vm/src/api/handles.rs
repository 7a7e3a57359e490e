//! Handles to heap objects.
//!
//! Invariant: a handle borrows its state, which so can neither collect nor be dropped while the handle lasts.

use std::marker::PhantomData;
use std::num::NonZeroU64;

use super::{Lua, Value};
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::{self, ThreadStatus};
use crate::table::{self, KeyOrigin};
use crate::value::{Tag, Val};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident($object:ty),)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name<'a>(pub(super) Gc<$object>, PhantomData<&'a Lua>);

        impl $name<'_> {
            #[inline(always)]
            pub(super) fn new(object: Gc<$object>) -> Self {
                Self(object, PhantomData)
            }
        }
    )*};
}

handles! {
    /// A string.
    Str(object::Str),
    /// A table. All its methods are raw.
    Table(table::Table),
    /// A full userdata.
    Userdata(object::Userdata),
    /// A coroutine, or the main thread.
    Thread(object::Thread),
    /// C data.
    CData(crate::cdata::CData),
}

/// A Lua function or a native one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function<'a>(NonZeroU64, PhantomData<&'a Lua>);

impl Function<'_> {
    /// Whether it is written in C.
    pub fn is_foreign(self) -> bool {
        self.raw().to::<object::Native>().is_some_and(|native| native.is_foreign)
    }

    /// The lowest bit of the address marks a native function, so that a `Value` stays two words.
    #[inline(always)]
    pub(super) fn new(raw: Val) -> Self {
        let marked = NonZeroU64::new(raw.bits | u64::from(raw.tag == Tag::Native));
        Function(marked.unwrap_or(NonZeroU64::MIN), PhantomData)
    }

    #[inline(always)]
    pub(super) fn raw(self) -> Val {
        Val { bits: self.0.get() & !1, tag: if self.0.get() & 1 == 0 { Tag::Closure } else { Tag::Native } }
    }
}

impl<'a> Str<'a> {
    /// Its bytes.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0.bytes()
    }

    /// A hash of its bytes. A string of up to 40 bytes has it ready.
    #[inline]
    pub fn hash(self) -> u32 {
        self.0.key_hash()
    }
}

impl<'a> Table<'a> {
    /// `t[key]`.
    #[inline]
    pub fn get(self, key: impl Into<Value<'a>>) -> Value<'a> {
        let key = key.into();
        let vm = super::ownership::state_of(self.0);
        Value::new(self.0.get(&vm.shapes, vm.accept(key)))
    }

    /// `t[key]`.
    #[inline]
    pub fn get_int(self, key: i64) -> Value<'a> {
        Value::new(self.0.get_int(key))
    }

    /// `t.name`.
    #[inline]
    pub fn get_field(self, lua: &'a Lua, name: &str) -> Value<'a> {
        // A short string that does not exist is no key.
        let is_short = name.len() <= object::MAX_SHORT;
        let key = if is_short {
            lua.vm().strings.find(name.as_bytes()).map(Str::new)
        } else {
            lua.string(name).ok()
        };
        self.get(key)
    }

    /// `t[key] = value`. A nil or NaN key is an error.
    #[inline]
    pub fn set(self, lua: &'a Lua, key: impl Into<Value<'a>>, value: impl Into<Value<'a>>) -> Result<()> {
        let key = lua.accept(key);
        let value = lua.accept(value);
        self.0.set(lua.vm_of(self.0), key, value)
    }

    /// `t[key] = value`.
    #[inline]
    pub fn set_int(self, lua: &'a Lua, key: i64, value: impl Into<Value<'a>>) -> Result<()> {
        let value = lua.accept(value);
        self.0.set_int(lua.vm_of(self.0), key, value)
    }

    /// `t.name = value`.
    pub fn set_field(self, lua: &'a Lua, name: &str, value: impl Into<Value<'a>>) -> Result<()> {
        self.set_named(lua, name, value.into())
    }

    fn set_named(self, lua: &'a Lua, name: &str, value: Value<'a>) -> Result<()> {
        let key = lua.string(name)?;
        match key.0.is_short() {
            true => self.0.set_field(lua.vm_of(self.0), key.0, lua.accept(value), KeyOrigin::Constant),
            false => self.set(lua, key, value),
        }
    }

    /// Gives a module the order that it would have if it had been made with `room`, and had got `names` first.
    pub fn order_as_if_inserted<'n>(
        self,
        lua: &'a Lua,
        room: usize,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<()> {
        let short_names = names.filter(|name| name.len() <= crate::object::MAX_SHORT);
        let names: Vec<_> = short_names.filter_map(|name| lua.vm().strings.find(name.as_bytes())).collect();
        self.0.rewrite_history(lua.vm_of(self.0), room, &names)
    }

    /// Has it refuse every change from now on, where the rules allow that.
    pub fn freeze(self, lua: &'a Lua) -> Result<()> {
        assert!(lua.rules().runtime.frozen_tables, "native code would not notice");
        self.0.freeze(lua.vm_of(self.0))
    }

    /// Whether it has been frozen.
    #[inline]
    pub fn is_frozen(self) -> bool {
        self.0.is_frozen()
    }

    /// The border that the version's `#` finds.
    #[inline]
    pub fn border(self, lua: &'a Lua) -> i64 {
        self.0.border(lua.vm_of(self.0).rules.runtime.border_search)
    }

    /// The key and value after `key`. A key that the table never had is an error.
    pub fn next(self, lua: &'a Lua, key: Value<'a>) -> Result<Option<(Value<'a>, Value<'a>)>> {
        self.0.prepare_traversal(lua.vm_of(self.0))?;
        let Some(position) = self.0.position_after(lua.vm_of(self.0), lua.accept(key)) else {
            return Err(lua.vm().runtime_error("invalid key to 'next'"));
        };
        Ok(self.0.next_from(lua.vm(), position).map(|(_, key, value)| (Value::new(key), Value::new(value))))
    }

    /// Whether `function` is the value of a key that is not in the array. It is far faster than a traversal.
    pub fn has_function(self, lua: &'a Lua, function: Function<'a>) -> bool {
        self.0.has_field_with(&lua.vm_of(self.0).shapes, lua.accept(Value::from(function)))
    }

    /// Every key and value, in the order of `next`.
    #[inline]
    pub fn entries(self, lua: &'a Lua) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        // Without the memory to work that order out, they come as they were inserted.
        _ = self.0.prepare_traversal(lua.vm_of(self.0));
        let mut step = self.0.stepper(lua.vm());
        // The caller may use the state between two steps.
        std::iter::from_fn(move || step(lua.vm())).map(|(key, value)| (Value::new(key), Value::new(value)))
    }

    /// The values of the keys from `first` to `last`, if all are within `dense_len`.
    #[inline]
    pub fn elements(self, first: i64, last: i64) -> Option<Elements<'a>> {
        let is_inside = 1 <= first && first <= last && last <= self.dense_len() as i64;
        is_inside.then(|| Elements { table: self, start: first as usize - 1, end: last as usize })
    }

    /// Its metatable.
    #[inline]
    pub fn metatable(self) -> Option<Table<'a>> {
        self.0.metatable.map(Table::new)
    }

    /// The keys from 1 to this are all in the array part and non-nil. It is 0 if the array part has holes.
    #[inline]
    pub fn dense_len(self) -> usize {
        self.0.dense_len()
    }

    /// Moves `count` values from key `from` on to key `to` on, if all are within `dense_len`.
    #[inline]
    pub fn move_dense(self, lua: &Lua, from: usize, to: usize, count: usize) -> bool {
        self.0.move_dense(lua.vm_of(self.0), from.wrapping_sub(1), to.wrapping_sub(1), count)
    }
}

/// A run of a table's elements, for reading without a look-up of each.
#[derive(Clone, Copy, Debug)]
pub struct Elements<'a> {
    pub(super) table: Table<'a>,
    start: usize,
    end: usize,
}

impl<'a> Elements<'a> {
    /// Each in turn. Any that the table has lost in the meantime is nil.
    #[inline(always)]
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.raw().map(Value::new)
    }

    #[inline(always)]
    pub(super) fn raw(self) -> impl ExactSizeIterator<Item = Val> {
        let table = self.table.0;
        (self.start..self.end)
            .map(move |index| if index < table.bound as usize { table.element(index) } else { Val::NIL })
    }
}

impl<'a> Userdata<'a> {
    /// Its data, if that is a `T`.
    #[inline]
    pub fn downcast<T: 'static>(self) -> Option<&'a T> {
        self.0.downcast()
    }

    /// User value `n`, counted from 1.
    pub fn user_value(self, n: usize) -> Option<Value<'a>> {
        self.0.user_value(n.wrapping_sub(1)).map(|slot| Value::new(slot.get()))
    }

    /// Sets user value `n`, if there is one.
    pub fn set_user_value(self, lua: &'a Lua, n: usize, value: Value<'a>) -> bool {
        let value = lua.accept(value);
        lua.vm_of(self.0).barrier(self.0, value);
        self.0.user_value(n.wrapping_sub(1)).map(|slot| slot.set(value)).is_some()
    }

    /// Where its bytes are, and how many, if C code has made it.
    pub fn foreign_bytes(self) -> Option<(*mut u8, usize)> {
        self.0.downcast::<object::ForeignBytes>().map(|_| (self.0.data_address(), self.0.data_size()))
    }
}

impl<'a> Thread<'a> {
    /// As `coroutine.status` tells it.
    #[inline]
    pub fn status(self, _: &'a Lua) -> ThreadStatus {
        self.0.status
    }

    /// Whether it is the main thread.
    pub fn is_main(self, lua: &'a Lua) -> bool {
        self.0 == lua.vm_of(self.0).main_thread
    }

    /// Whether it could yield from where it is.
    pub fn is_yieldable(self, lua: &'a Lua) -> bool {
        !self.is_main(lua) && self.0.barriers == 0
    }
}
