//! The kinds of C's values that the VM reads and writes by itself.

use super::Class;
use crate::api::{Lua, Value};
use crate::exec::Result;
use crate::state::Vm;
use crate::value::Val;

/// How a field or an element becomes a Lua value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

impl Scalar {
    /// How many bytes it takes; for a reference, those of the address.
    #[inline(always)]
    pub fn size(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Integer { size, .. } => size.into(),
            Scalar::Float => 4,
            Scalar::Double | Scalar::Boxed(_) | Scalar::Reference(_) => 8,
        }
    }

    /// What is left of an integer that is converted to it.
    #[inline(always)]
    pub(super) fn cut(self, bits: u64) -> u64 {
        let unused = u64::BITS - self.size() * 8;
        match self {
            Scalar::Integer { is_signed: true, .. } => ((bits << unused) as i64 >> unused) as u64,
            _ => bits << unused >> unused,
        }
    }

    /// Stores an integer, an address or the bits of a `double` at `place`.
    ///
    /// # Safety
    /// There is room for one of this kind, at any alignment.
    #[inline(always)]
    pub(crate) unsafe fn write(self, place: *mut u8, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            match (self, self.size()) {
                (Scalar::Float, _) => place.cast::<f32>().write_unaligned(f64::from_bits(bits) as f32),
                (_, 1) => place.write(bits as u8),
                (_, 2) => place.cast::<u16>().write_unaligned(bits as u16),
                (_, 4) => place.cast::<u32>().write_unaligned(bits as u32),
                _ => place.cast::<u64>().write_unaligned(bits),
            }
        }
    }

    /// The value at `place`.
    ///
    /// # Safety
    /// One of this kind is there, at any alignment.
    pub unsafe fn load(self, lua: &Lua, place: *const u8) -> Result<Value<'_>> {
        // SAFETY: the caller's promise.
        unsafe { self.read(lua.vm(), place) }.map(Value::new)
    }

    #[inline(always)]
    pub(super) unsafe fn read(self, vm: &mut Vm, place: *const u8) -> Result<Val> {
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
}
