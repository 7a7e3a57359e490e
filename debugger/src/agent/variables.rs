//! The variables of a frame and the parts of a value, each as a place that can be read and assigned.

use vm::{Frame, Function, Lua, Table, Userdata, Value};

use super::show;
use crate::Result;

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Local(Frame<'a>, i64),
    Upvalue(Function<'a>, usize),
    Field(Table<'a>, Value<'a>),
    UserValue(Userdata<'a>, usize),
    /// A vararg or a metatable.
    Fixed,
}

#[derive(Clone, Copy)]
enum Label<'a> {
    Name(&'a [u8]),
    /// A local that so many later ones of its name hide.
    Shadowed(&'a [u8], usize),
    Key(Value<'a>),
    Numbered(&'static str, usize),
    Metatable,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    label: Label<'a>,
    pub place: Place<'a>,
    pub value: Value<'a>,
}

pub type Entries<'a> = Box<dyn Iterator<Item = Entry<'a>> + 'a>;

impl<'a> Entry<'a> {
    pub fn name(self, lua: &'a Lua) -> String {
        match self.label {
            Label::Name(name) => String::from_utf8_lossy(name).into(),
            Label::Shadowed(name, depth) => format!("{} (shadowed {depth})", String::from_utf8_lossy(name)),
            Label::Key(key) => show::key(lua, key),
            Label::Numbered(kind, number) => format!("({kind} {number})"),
            Label::Metatable => "(metatable)".into(),
        }
    }
}

impl<'a> Place<'a> {
    pub fn assign(self, lua: &'a Lua, value: Value<'a>) -> Result<()> {
        let is_assigned = match self {
            Place::Local(frame, number) => frame.set_local(number, value).is_some(),
            Place::Upvalue(function, number) => function.set_upvalue(lua, number, value),
            Place::Field(table, key) if !table.is_frozen() => table.set(lua, key, value).map(|()| true)?,
            Place::UserValue(userdata, number) => userdata.set_user_value(lua, number, value),
            Place::Field(..) | Place::Fixed => false,
        };
        if is_assigned { Ok(()) } else { Err("that cannot be changed".into()) }
    }
}

/// The locals that the source declares, without temporaries and the state of loops.
fn declared(frame: Frame<'_>) -> impl Iterator<Item = (&[u8], Entry<'_>)> {
    let slots = (1..).map_while(move |number| Some((number, frame.local(number)?)));
    slots.filter(|(_, (name, _))| !name.starts_with(b"(")).map(move |(number, (name, value))| {
        (name, Entry { label: Label::Name(name), place: Place::Local(frame, number), value })
    })
}

pub fn locals(frame: Frame<'_>) -> Entries<'_> {
    let all: Vec<_> = declared(frame).collect();
    let locals = (0..all.len()).map(move |index| {
        let (name, entry) = all[index];
        match all[index + 1..].iter().filter(|later| later.0 == name).count() {
            0 => entry,
            depth => Entry { label: Label::Shadowed(name, depth), ..entry },
        }
    });
    let varargs = frame.varargs().zip(1..);
    Box::new(locals.chain(varargs.map(|(value, number)| Entry {
        label: Label::Numbered("vararg", number),
        place: Place::Fixed,
        value,
    })))
}

/// Those of a native function are left out, as it relies on them.
pub fn upvalues(function: Function<'_>) -> Entries<'_> {
    Box::new((1..).map_while(move |number| {
        let (name, value) = function.upvalue(number).filter(|(name, _)| *name != Some(b""))?;
        let label = name.map_or(Label::Numbered("upvalue", number), Label::Name);
        Some(Entry { label, place: Place::Upvalue(function, number), value })
    }))
}

pub fn parts<'a>(lua: &'a Lua, whole: Value<'a>) -> Entries<'a> {
    let metatable = lua.metatable(whole).into_iter();
    let metatable =
        metatable.map(|table| Entry { label: Label::Metatable, place: Place::Fixed, value: table.into() });
    match whole {
        Value::Function(function) => upvalues(function),
        Value::Table(table) => Box::new(metatable.chain(table.entries(lua).map(move |(key, value)| Entry {
            label: Label::Key(key),
            place: Place::Field(table, key),
            value,
        }))),
        // Where userdata have an environment, it has to stay a table.
        Value::Userdata(_) if lua.rules().runtime.environments => Box::new(metatable),
        Value::Userdata(userdata) => Box::new(metatable.chain((1..).map_while(move |number| {
            let (label, value) = (Label::Numbered("user value", number), userdata.user_value(number)?);
            Some(Entry { label, place: Place::UserValue(userdata, number), value })
        }))),
        _ => Box::new(std::iter::empty()),
    }
}

/// The local or upvalue that `name` means in `frame`.
pub fn named<'a>(frame: Frame<'a>, name: &[u8]) -> Option<Entry<'a>> {
    let local = declared(frame).filter(|local| local.0 == name).last().map(|local| local.1);
    local.or_else(|| {
        upvalues(frame.function()?).find(|entry| matches!(entry.label, Label::Name(own) if own == name))
    })
}

/// What other names are looked up in.
pub fn environment<'a>(lua: &'a Lua, frame: Option<Frame<'a>>) -> Value<'a> {
    let own = match lua.rules().runtime.environments {
        true => frame.and_then(|frame| lua.environment(frame.function()?.into())).map(Value::from),
        false => frame.and_then(|frame| named(frame, b"_ENV")).map(|entry| entry.value),
    };
    own.unwrap_or(lua.globals().into())
}
