//! Metatables and the events in them.
//!
//! Invariant: a shape's `events` has the bit of each event that its tables may handle, so a clear bit proves that there
//! is no handler. There are at most 32 events, and the operators keep the order of `ArithOp`.

use semantics::number::ArithOp;
use strum::{EnumCount, EnumIter, FromRepr, IntoEnumIterator, IntoStaticStr};

use crate::heap::Gc;
use crate::object::{Str, Userdata};
use crate::state::Vm;
use crate::table::{ShapeId, Table};
use crate::value::{Tag, Val};

/// The keys of a metatable that the VM looks for. The operators come first, in the order of `ArithOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "lowercase", prefix = "__")]
#[repr(u8)]
#[allow(missing_docs, reason = "they are Lua's own names")]
pub enum Event {
    Add,
    Sub,
    Mul,
    Mod,
    Pow,
    Div,
    IDiv,
    BAnd,
    BOr,
    BXor,
    Shl,
    Shr,
    Unm,
    BNot,
    Index,
    NewIndex,
    Call,
    Len,
    Eq,
    Lt,
    Le,
    Concat,
    Gc,
    Mode,
    Close,
    Name,
    Metatable,
    Pairs,
    IPairs,
    ToString,
}

impl Event {
    /// The key, such as `__index`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Its bit in a shape's `events`.
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// The event of a comparison.
    pub fn of_comparison(op: frontends::Comparison) -> Event {
        [Event::Eq, Event::Lt, Event::Le][op as usize]
    }

    /// The event of an operator.
    pub fn of(op: ArithOp) -> Event {
        Event::from_repr(op as u8).expect("the operators come first")
    }
}

impl Vm {
    #[inline(always)]
    pub fn event_name(&self, event: Event) -> Gc<Str> {
        self.names.events[event as usize]
    }

    pub fn event_names(&self) -> impl Iterator<Item = (Event, Gc<Str>)> + use<> {
        Event::iter().zip(self.names.events)
    }

    pub fn event_named(&self, key: Gc<Str>) -> Option<Event> {
        key.bytes()
            .starts_with(b"__")
            .then(|| self.event_names().find(|&(_, name)| name == key))?
            .map(|found| found.0)
    }

    #[inline(always)]
    pub fn metatable(&self, value: Val) -> Option<Gc<Table>> {
        match value.tag {
            Tag::Table => Gc::<Table>::at(value.bits).metatable,
            Tag::Userdata => Gc::<Userdata>::at(value.bits).metatable,
            tag => self.type_metatables[tag.basic_type()],
        }
    }

    #[inline(always)]
    pub fn may_have(&self, metatable: Gc<Table>, event: Event) -> bool {
        self.shapes[metatable.shape].events & event.bit() != 0
    }

    /// Whether it is plain from its shape that `metatable`, if there is one, has no handler for `event`.
    #[inline(always)]
    pub fn lacks(&self, metatable: Option<Gc<Table>>, event: Event) -> bool {
        metatable.is_none_or(|metatable| !self.may_have(metatable, event))
    }

    /// The handler that `value` has for `event`, or nil.
    #[inline(always)]
    pub fn metamethod(&self, value: Val, event: Event) -> Val {
        match self.metatable(value) {
            Some(metatable) if self.may_have(metatable, event) => {
                metatable.get_field(&self.shapes, self.event_name(event))
            }
            _ => Val::NIL,
        }
    }

    /// The handler of the first operand that has one, or nil.
    #[inline(always)]
    pub(super) fn either_metamethod(&self, a: Val, b: Val, event: Event) -> Val {
        let handler = self.metamethod(a, event);
        if handler.is_nil() { self.metamethod(b, event) } else { handler }
    }

    #[inline(always)]
    pub fn set_table_metatable(&mut self, mut table: Gc<Table>, metatable: Option<Gc<Table>>) {
        if table.has_own_shape() {
            self.metatable_changed(table.shape);
        }
        table.metatable = metatable;
        metatable.inspect(|&metatable| self.adopt_metatable(table, metatable));
    }

    #[inline(always)]
    fn adopt_metatable<T: crate::heap::Object>(&mut self, object: Gc<T>, metatable: Gc<Table>) {
        self.barrier(object, metatable.into());
        if self.may_have(metatable, Event::Gc) {
            self.examine_metatable(object.into(), metatable);
        }
    }

    #[inline(never)]
    fn examine_metatable(&mut self, object: Val, metatable: Gc<Table>) {
        if metatable.shape == ShapeId::DICTIONARY {
            // Its shape will then tell which events it has. A dictionary needs no memory for that.
            _ = metatable.take_own_shape(self);
        }
        if !self.rules.runtime.finalizers_only_on_userdata && !self.metamethod(object, Event::Gc).is_nil() {
            self.gc.register_finalizer(object);
        }
    }

    pub fn set_metatable(&mut self, value: Val, metatable: Option<Gc<Table>>) {
        if let Some(table) = value.to::<Table>() {
            self.set_table_metatable(table, metatable);
        } else if let Some(mut userdata) = value.to::<Userdata>() {
            userdata.metatable = metatable;
            metatable.inspect(|&metatable| self.adopt_metatable(userdata, metatable));
        } else {
            self.type_metatables[value.tag.basic_type()] = metatable;
            self.discard_native_code();
        }
    }
}
