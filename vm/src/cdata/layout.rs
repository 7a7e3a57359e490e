//! The fields and elements that the VM reads and writes by itself. It declines all else, errors above all.
//!
//! Invariant: what has been described stays true, and each string or table that it names is in `roots`. Only the
//! library that describes a member vouches for its address: no index is checked against a bound.

use super::{CData, Class, Nature, to_integer};
use crate::api::{Lua, Value};
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::table::Table;
use crate::value::{Tag, Val};

/// How a field or an element becomes a Lua value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// A byte.
    Bool,
    /// One that a Lua number holds.
    Integer {
        /// 1, 2 or 4.
        size: u8,
        /// Whether it is extended with its sign.
        is_signed: bool,
    },
    /// A `float`.
    Float,
    /// A `double`.
    Double,
    /// Eight bytes that become the payload of new C data: a pointer, or a 64-bit integer.
    Boxed(Class),
    /// An array or a struct, whose address becomes that.
    Reference(Class),
}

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

/// What a name means for a struct.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Entry {
    Field(Member),
    /// It is to be looked up in this table.
    Method(Gc<Table>),
}

#[derive(Default)]
struct Layout {
    names: Vec<(Gc<Str>, Entry)>,
    element: Option<Member>,
    /// That of its values, if they keep all 64 bits of what is cast to it.
    wide_class: Option<Class>,
    /// That of a pointer to it, and its size.
    step: Option<(Class, u32)>,
    metatype: Option<Gc<Table>>,
}

/// By the numbers of types. What is in it stays, and stays true.
#[doc(hidden)]
#[derive(Default)]
pub struct Layouts {
    types: Vec<Layout>,
    /// The types that casts have named by a text, by the address of that string.
    spellings: foldhash::HashMap<u64, u16>,
    /// The objects that those refer to.
    pub(crate) roots: Vec<Val>,
}

impl Layouts {
    fn layout(&mut self, id: u16) -> &mut Layout {
        self.types.resize_with(self.types.len().max(usize::from(id) + 1), Layout::default);
        &mut self.types[usize::from(id)]
    }

    pub(crate) fn add_name(&mut self, record: u16, name: Gc<Str>, entry: Entry) {
        /// A script may ask for any number of methods, and the search is linear.
        const MAX_NAMES: usize = 64;
        if record != 0
            && name.is_short()
            && self.entry(record, name).is_none()
            && self.layout(record).names.len() < MAX_NAMES
        {
            self.layout(record).names.push((name, entry));
            self.roots.push(name.into());
            self.roots.extend(if let Entry::Method(table) = entry { Some(Val::from(table)) } else { None });
        }
    }

    pub(crate) fn add_element(&mut self, element: u16, member: Member) {
        self.layout(element).element = Some(member).filter(|_| element != 0);
    }

    pub(crate) fn add_cast(&mut self, class: Class) {
        self.layout(class.ctype).wide_class = Some(class);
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

    pub(crate) fn add_metatype(&mut self, record: u16, metatype: Gc<Table>) {
        self.layout(record).metatype = Some(metatype);
        self.roots.push(metatype.into());
    }

    #[inline]
    pub(crate) fn metatype(&self, record: u16) -> Option<Gc<Table>> {
        self.types.get(usize::from(record))?.metatype
    }

    pub(crate) fn add_step(&mut self, pointer: Class, stride: u32) {
        self.layout(pointer.element).step = Some((pointer, stride)).filter(|_| pointer.element != 0);
    }

    /// The class of a pointer to `element`, and how far adding 1 moves it.
    pub fn step(&self, element: u16) -> Option<(Class, u32)> {
        self.types.get(usize::from(element))?.step
    }

    /// The class of what a cast to `ctype` gives, if that keeps the payload of an address or an integer.
    #[inline]
    pub fn cast(&self, ctype: Val) -> Option<Class> {
        let ctype = match ctype.to::<Str>() {
            Some(text) => (*self.spellings.get(&text.address())?).into(),
            None => ctype.to::<CData>().filter(|ctype| ctype.ctype == Class::OF_TYPES)?.payload,
        };
        self.types.get(ctype as usize)?.wide_class
    }

    #[inline]
    pub fn entry(&self, record: u16, name: Gc<Str>) -> Option<Entry> {
        self.types.get(usize::from(record))?.names.iter().find(|known| known.0 == name).map(|known| known.1)
    }

    #[inline]
    pub fn element(&self, element: u16) -> Option<Member> {
        self.types.get(usize::from(element))?.element
    }

    /// The member that `key` leads to, and where it is.
    #[inline(always)]
    fn locate(&self, object: Gc<CData>, key: Val) -> Option<(Member, *mut u8)> {
        let (member, offset) = match key.to::<Str>().map(|name| self.entry(object.record, name)) {
            Some(Some(Entry::Field(member))) => (member, member.offset.into()),
            Some(_) => return None,
            None => {
                let member = self.element(object.element)?;
                (member, (key.as_index()? as u64).wrapping_mul(member.offset.into()))
            }
        };
        (object.payload != 0).then_some((member, object.payload.wrapping_add(offset) as *mut u8))
    }
}

impl Scalar {
    /// The value at `place`.
    ///
    /// # Safety
    /// One of this kind is there, at any alignment.
    pub unsafe fn load(self, lua: &Lua, place: *const u8) -> Result<Value<'_>> {
        // SAFETY: the caller's promise.
        unsafe { self.read(lua.vm(), place) }.map(Value::new)
    }

    #[inline(always)]
    unsafe fn read(self, vm: &mut Vm, place: *const u8) -> Result<Val> {
        // SAFETY: as for `load`.
        Ok(Val::float(unsafe {
            match self {
                Scalar::Bool => return Ok(Val::bool(place.read() != 0)),
                Scalar::Integer { size: 1, is_signed: true } => place.cast::<i8>().read().into(),
                Scalar::Integer { size: 1, .. } => place.read().into(),
                Scalar::Integer { size: 2, is_signed: true } => place.cast::<i16>().read_unaligned().into(),
                Scalar::Integer { size: 2, .. } => place.cast::<u16>().read_unaligned().into(),
                Scalar::Integer { is_signed: true, .. } => place.cast::<i32>().read_unaligned().into(),
                Scalar::Integer { .. } => place.cast::<u32>().read_unaligned().into(),
                Scalar::Float => place.cast::<f32>().read_unaligned().into(),
                Scalar::Double => place.cast::<f64>().read_unaligned(),
                Scalar::Boxed(class) => {
                    return vm.new_cdata(class, place.cast::<u64>().read_unaligned()).map(Val::from);
                }
                Scalar::Reference(class) => return vm.new_cdata(class, place as u64).map(Val::from),
            }
        }))
    }

    /// The bits that stand for `value`, and how many bytes of them count.
    #[inline(always)]
    fn encode(self, value: Val) -> Option<(u64, u8)> {
        let number = (value.tag == Tag::Float).then(|| f64::from_bits(value.bits));
        Some(match self {
            Scalar::Bool if matches!(value.tag, Tag::False | Tag::True) => (value.is_truthy().into(), 1),
            Scalar::Integer { size, .. } => (to_integer(number?), size),
            Scalar::Float => ((number? as f32).to_bits().into(), 4),
            Scalar::Double => (number?.to_bits(), 8),
            Scalar::Boxed(class) => {
                let bits = match (class.nature, value.to::<CData>()) {
                    (Nature::Address, None) => value.is_nil().then_some(0),
                    (Nature::Address, Some(given)) => class.accepts(given.class()).then_some(given.payload),
                    (_, None) => number.map(to_integer),
                    (_, Some(given)) => {
                        matches!(given.nature, Nature::Signed | Nature::Unsigned).then_some(given.payload)
                    }
                };
                (bits?, 8)
            }
            _ => return None,
        })
    }
}

impl Class {
    /// Whether it is plain that a pointer of this class may take the address that one of `other` has.
    #[inline(always)]
    fn accepts(self, other: Class) -> bool {
        self.element != 0 && [other.record, other.element].contains(&self.element)
    }
}

impl Vm {
    /// `ffi.cast(ctype, value)`.
    #[inline]
    pub(crate) fn cdata_cast(&mut self, ctype: Val, value: Val) -> Option<Gc<CData>> {
        let class = self.layouts.cast(ctype)?;
        let payload = match value.to::<Str>() {
            Some(text) if class.nature == Nature::Address => text.c_text(self).ok()? as u64,
            None if value.tag == Tag::Float => to_integer(f64::from_bits(value.bits)),
            _ => value.to::<CData>().filter(|value| Nature::WIDE.contains(&(value.nature as u8)))?.payload,
        };
        self.new_cdata(class, payload).ok()
    }

    /// `object[key]`.
    #[inline]
    pub(crate) fn cdata_index(&mut self, object: Gc<CData>, key: Val) -> Option<Val> {
        if let Some((member, place)) = self.layouts.locate(object, key) {
            // SAFETY: whoever has described the member vouches for the pointers to its type.
            return unsafe { member.scalar.read(self, place) }.ok();
        }
        let Entry::Method(methods) = self.layouts.entry(object.record, key.to()?)? else { return None };
        Some(methods.get(&self.shapes, key)).filter(|method| !method.is_nil())
    }

    /// `object[key] = value`.
    #[inline]
    pub(crate) fn cdata_assign(&self, object: Gc<CData>, key: Val, value: Val) -> Option<()> {
        let (member, place) = self.layouts.locate(object, key).filter(|(member, _)| member.is_writable)?;
        let (bits, size) = member.scalar.encode(value)?;
        // SAFETY: as above.
        unsafe {
            match size {
                1 => place.write(bits as u8),
                2 => place.cast::<u16>().write_unaligned(bits as u16),
                4 => place.cast::<u32>().write_unaligned(bits as u32),
                _ => place.cast::<u64>().write_unaligned(bits),
            }
        }
        Some(())
    }
}
