//! What the VM has been told of C's types. It declines all else, errors above all.
//!
//! Invariant: what has been described stays true, and each string or table that it names is in `roots`. Only the
//! library that describes a member vouches for its address: no index is checked against a bound.

use super::{CData, Class, Scalar};
use crate::heap::Gc;
use crate::object::Str;
use crate::table::Table;
use crate::value::Val;

/// A script may bring up any number of names and types, and the searches of them are linear.
const MAX_NAMES: usize = 64;
const MAX_RELATED: usize = 12;

/// A field, or the elements of a type.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Where a field is; for elements, the distance from one to the next.
    pub offset: u32,
    /// What is there.
    pub scalar: Scalar,
    /// False for a `const`.
    pub is_writable: bool,
}

/// A field that is some of the bits of an integer, or an enum. Only native code does without the library for it.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// The unsigned integer that it is in.
    pub unit: Member,
    /// The number of its lowest bit.
    pub first: u8,
    /// How many bits it has, from 1 to 32.
    pub count: u8,
    /// Whether it is extended with its sign.
    pub is_signed: bool,
    /// That of its values, unless they are numbers.
    pub class: Option<Class>,
}

/// How to make an array or a struct that needs no more alignment than a cell has.
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// That of a new one.
    pub class: Class,
    /// The number under which its metatype would be.
    pub plain: u16,
    /// Without any elements whose count is given when it is made.
    pub size: u32,
    /// The size of each of those.
    pub variable_stride: Option<u32>,
    /// The first members that initializers go to, in order.
    pub members: Box<[Member]>,
    /// A lone initializer is for all members.
    pub repeats: bool,
}

/// A function whose arguments and result are each one word. Its floats all travel in registers.
#[derive(Clone, Debug)]
pub struct Signature {
    /// None is a reference.
    pub parameters: Box<[Scalar]>,
    /// None for `void`.
    pub result: Option<Scalar>,
}

impl Signature {
    /// How many integers and pointers it may have.
    pub const MAX_INTEGERS: usize = 16;
}

/// What a name means for a struct.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Entry {
    Field(Member),
    Bits(BitField),
    /// It is to be looked up in this table.
    Method(Gc<Table>),
    /// It is left to a function of the metatype.
    Handled,
}

/// What is known of one type.
#[doc(hidden)]
#[derive(Default)]
pub struct Layout {
    names: Vec<(Gc<Str>, Entry)>,
    pub element: Option<Member>,
    /// For a pointer or an integer: the class of its values, and what they keep of the bits that are cast to it.
    pub boxed: Option<(Class, Scalar)>,
    /// For a reference to a number: what is at the payload.
    pub referent: Option<Scalar>,
    /// That of all its values.
    pub size: Option<u32>,
    /// That of a pointer to it, and its size.
    pub step: Option<(Class, u32)>,
    pub metatype: Option<Gc<Table>>,
    pub aggregate: Option<Aggregate>,
    pub signature: Option<Signature>,
    /// For a pointer: the types whose payload it takes without a cast.
    pub accepted: Vec<u16>,
    /// It takes the address of a string's bytes too.
    pub accepts_text: bool,
    /// What `ffi.istype` says of C data of some types.
    pub instances: Vec<(u16, bool)>,
}

impl Layout {
    pub fn has_instance(&self, ctype: u16) -> Option<bool> {
        self.instances.iter().find(|known| known.0 == ctype).map(|known| known.1)
    }

    #[inline]
    pub fn entry(&self, name: Gc<Str>) -> Option<Entry> {
        self.names.iter().find(|known| known.0 == name).map(|known| known.1)
    }
}

#[doc(hidden)]
#[derive(Default)]
pub struct Layouts {
    /// By the numbers of types.
    types: Vec<Layout>,
    /// The types that have been named by a text, by the address of that string.
    spellings: foldhash::HashMap<u64, u16>,
    /// The objects that those refer to.
    pub(crate) roots: Vec<Val>,
    /// `__new`, once there is a metatype.
    pub constructor_name: Option<Gc<Str>>,
    /// What `errno` was after the last call of a C function, and will be before the next.
    pub(crate) errno: i32,
    /// Counts the relations between types that have been described.
    pub(crate) revision: u16,
    /// C has been given a way to call Lua.
    pub has_callbacks: bool,
}

impl Layouts {
    pub(crate) fn layout(&mut self, id: u16) -> &mut Layout {
        self.types.resize_with(self.types.len().max(usize::from(id) + 1), Layout::default);
        &mut self.types[usize::from(id)]
    }

    /// Nothing is known of the number 0, which stands for no type.
    #[inline]
    pub fn of(&self, id: u16) -> Option<&Layout> {
        self.types.get(usize::from(id)).filter(|_| id != 0)
    }

    pub(crate) fn add_name(&mut self, record: u16, name: Gc<Str>, entry: Entry) {
        let layout = self.layout(record);
        if name.is_short() && layout.entry(name).is_none() && layout.names.len() < MAX_NAMES {
            layout.names.push((name, entry));
            self.roots.push(name.into());
            self.roots.extend(if let Entry::Method(table) = entry { Some(Val::from(table)) } else { None });
        }
    }

    pub(crate) fn add_accepted(&mut self, pointer: u16, ctype: u16) {
        let accepted = &mut self.layout(pointer).accepted;
        if !accepted.contains(&ctype) && accepted.len() < MAX_RELATED {
            accepted.push(ctype);
            self.revision = self.revision.wrapping_add(1);
        }
    }

    pub(crate) fn add_instance(&mut self, wanted: u16, ctype: u16, is_instance: bool) {
        let layout = self.layout(wanted);
        if layout.has_instance(ctype).is_none() && layout.instances.len() < MAX_RELATED {
            layout.instances.push((ctype, is_instance));
            self.revision = self.revision.wrapping_add(1);
        }
    }

    pub(crate) fn add_spelling(&mut self, text: Gc<Str>, ctype: u16) {
        /// Each is kept for ever, and a script may make any number.
        const MAX_SPELLINGS: usize = 1000;
        if text.is_short()
            && self.spellings.len() < MAX_SPELLINGS
            && self.spellings.insert(text.address(), ctype).is_none()
        {
            self.roots.push(text.into());
        }
    }

    /// The type that a ctype or a text stands for.
    #[inline]
    pub fn named_by(&self, ctype: Val) -> Option<&Layout> {
        self.of(match ctype.to::<Str>() {
            Some(text) => *self.spellings.get(&text.address())?,
            None => ctype.to::<CData>().filter(|ctype| ctype.ctype == Class::OF_TYPES)?.payload as u16,
        })
    }
}
