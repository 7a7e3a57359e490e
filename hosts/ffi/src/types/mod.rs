//! C types. Equal ones have one number, and all last as long as their state.

mod name;
mod record;

use std::cell::{OnceCell, RefCell};

use elsa::FrozenVec;
use foldhash::HashMap;
pub use record::{Bits, Body, Field, Member, Record};
use vm::cdata::{Class, Nature};

/// The number of a type.
pub type Id = u16;

/// Why a type cannot be made or used.
pub type Outcome<T> = Result<T, String>;

pub const BAD_SIZE: &str = "size of C type is unknown or too large";
pub const BAD_TYPE: &str = "invalid C type";
pub const MAX_SIZE: usize = i32::MAX as usize;
/// Work on a type recurses into its parts.
const MAX_DEPTH: u8 = 100;
/// The most alignment that a type has for its size alone.
pub const LARGEST_ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(usize),
    /// `[?]`: each object has its own.
    Variable,
    /// `[]`.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    /// What `ffi.typeof` gives: its payload is a type.
    Type,
    Bool {
        size: u8,
    },
    /// One of more than 8 bytes can be declared and measured, but has no values.
    Integer {
        size: u8,
        is_signed: bool,
    },
    Float {
        size: u8,
    },
    /// These two are made of *lanes*: a fixed count of numbers, which are read one by one and written only together.
    Complex(Id),
    Vector(Id, usize),
    /// These two have the index of their definition.
    Enum(usize),
    Record(usize),
    Pointer(Id),
    Reference(Id),
    Array(Id, Length),
    Function {
        result: Id,
        parameters: Box<[Id]>,
        is_variadic: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    /// What an attribute asks for.
    pub alignment: Option<usize>,
    /// A pointer is stored in 32 bits.
    pub is_narrow: bool,
}

impl Qualifiers {
    pub const CONST: Qualifiers =
        Qualifiers { is_const: true, is_volatile: false, alignment: None, is_narrow: false };

    pub fn and(self, more: Qualifiers) -> Qualifiers {
        Qualifiers {
            is_const: self.is_const || more.is_const,
            is_volatile: self.is_volatile || more.is_volatile,
            alignment: more.alignment.or(self.alignment),
            is_narrow: self.is_narrow || more.is_narrow,
        }
    }
}

pub struct Type {
    pub kind: Kind,
    pub qualifiers: Qualifiers,
    /// The same without qualifiers.
    pub plain: Id,
    /// That of its cdata.
    pub class: Class,
    depth: u8,
    /// For a function, once it has been called: see `registers`.
    pub takes_words: OnceCell<bool>,
}

/// Names, with their values.
pub type Constants = Vec<(Box<[u8]>, i64)>;

#[derive(Default)]
pub struct Enumeration {
    pub tag: Option<Box<[u8]>>,
    pub constants: OnceCell<Constants>,
}

/// What a name has been declared as.
#[derive(Clone, Debug)]
pub enum Symbol {
    Typedef(Id),
    Constant(i64),
    /// A function or a variable, with its name for the linker.
    External(Id, Box<[u8]>),
}

type Names<T> = RefCell<HashMap<Box<[u8]>, T>>;

pub struct Types {
    all: FrozenVec<Box<Type>>,
    ids: RefCell<HashMap<(Kind, Qualifiers), Id>>,
    pub records: FrozenVec<Box<Record>>,
    pub enumerations: FrozenVec<Box<Enumeration>>,
    pub tags: Names<Id>,
    pub symbols: Names<Symbol>,
    /// The type that each text has been found to name.
    pub spellings: Names<Id>,
}

macro_rules! builtin {
    ($($name:ident = $id:expr => $kind:expr,)*) => {
        $(pub const $name: Id = $id;)*
        const BUILTIN: &[(Id, Kind)] = &[$(($name, $kind)),*];
    };
}

builtin! {
    VOID = 0 => Kind::Void,
    INT64 = Class::INT64.ctype => Kind::Integer { size: 8, is_signed: true },
    UINT64 = Class::UINT64.ctype => Kind::Integer { size: 8, is_signed: false },
    TYPE = Class::OF_TYPES => Kind::Type,
    INT = 4 => Kind::Integer { size: 4, is_signed: true },
    UNSIGNED = 5 => Kind::Integer { size: 4, is_signed: false },
    SIGNED_BYTE = 6 => Kind::Integer { size: 1, is_signed: true },
    BYTE = 7 => Kind::Integer { size: 1, is_signed: false },
    DOUBLE = 8 => Kind::Float { size: 8 },
    VOID_POINTER = Class::VOID_POINTER => Kind::Pointer(VOID),
    BYTE_POINTER = 10 => Kind::Pointer(BYTE),
    FLOAT = 11 => Kind::Float { size: 4 },
}

/// A plain `char` has no sign on Linux for ARM64.
pub const CHAR_IS_SIGNED: bool = std::ffi::c_char::MIN != 0;
pub const CHAR: Id = if CHAR_IS_SIGNED { SIGNED_BYTE } else { BYTE };

/// These follow the plain ones.
pub const CONST_CHAR: Id = 12;
const CONST_VOID: Id = 13;
pub const CONST_VOID_POINTER: Id = Class::CONST_VOID_POINTER;

impl Default for Types {
    fn default() -> Types {
        let (all, ids, records, enumerations, tags, symbols, spellings) = Default::default();
        let types = Types { all, ids, records, enumerations, tags, symbols, spellings };
        for (id, kind) in BUILTIN {
            assert_eq!(types.plain(kind.clone()), Ok(*id));
        }
        let more = [CHAR, VOID].map(|id| types.qualify(id, Qualifiers::CONST));
        assert_eq!(more, [Ok(CONST_CHAR), Ok(CONST_VOID)]);
        assert_eq!(types.plain(Kind::Pointer(CONST_VOID)), Ok(CONST_VOID_POINTER));
        assert_eq!(types.plain(Kind::Complex(DOUBLE)), Ok(Class::COMPLEX.ctype));
        assert_eq!(types.plain(Kind::Complex(FLOAT)), Ok(Class::COMPLEX_FLOAT.ctype));
        types
    }
}

impl std::ops::Index<Id> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: Id) -> &Type {
        &self.all[id.into()]
    }
}

impl Types {
    pub fn has(&self, id: Id) -> bool {
        usize::from(id) < self.all.len()
    }

    pub fn plain(&self, kind: Kind) -> Outcome<Id> {
        self.intern(kind, Qualifiers::default())
    }

    /// `id` with more qualifiers. Those of an array are those of its elements.
    pub fn qualify(&self, id: Id, more: Qualifiers) -> Outcome<Id> {
        let Type { kind, qualifiers, .. } = &self[id];
        match *kind {
            _ if more == Qualifiers::default() => Ok(id),
            Kind::Function { .. } | Kind::Reference(_) => Ok(id),
            Kind::Array(element, length) => {
                let element = self.qualify(element, Qualifiers { alignment: None, ..more })?;
                self.intern(
                    Kind::Array(element, length),
                    qualifiers.and(Qualifiers { alignment: more.alignment, ..Qualifiers::default() }),
                )
            }
            _ => self.intern(kind.clone(), qualifiers.and(more)),
        }
    }

    fn intern(&self, kind: Kind, qualifiers: Qualifiers) -> Outcome<Id> {
        let key = (kind, qualifiers);
        if let Some(&id) = self.ids.borrow().get(&key) {
            return Ok(id);
        }
        let kind = key.0.clone();
        let plain = (qualifiers != Qualifiers::default()).then(|| self.plain(kind.clone())).transpose()?;
        let (id, depth) = (Id::try_from(self.all.len()).map_err(|_| "table overflow")?, self.check(&kind)?);
        let plain = plain.unwrap_or(id);
        let class = self.class(id, plain, &kind);
        self.all.push(Box::new(Type { kind, qualifiers, plain, class, depth, takes_words: OnceCell::new() }));
        self.ids.borrow_mut().insert(key, id);
        Ok(id)
    }

    /// The depth of a new type, if C allows it.
    fn check(&self, kind: &Kind) -> Outcome<u8> {
        let is = |id: Id, test: fn(&Kind) -> bool| test(&self[id].kind);
        let (part, is_valid) = match *kind {
            Kind::Pointer(target) | Kind::Reference(target) => {
                (target, !is(target, |kind| matches!(kind, Kind::Reference(_))))
            }
            Kind::Function { result, .. } => {
                (result, !is(result, |kind| matches!(kind, Kind::Function { .. } | Kind::Array(..))))
            }
            Kind::Array(element, length) => {
                let count = if let Length::Fixed(count) = length { count } else { 0 };
                let is_valid =
                    !is(element, |kind| matches!(kind, Kind::Reference(_) | Kind::Function { .. }));
                self.size(element)
                    .filter(|size| !is_valid || size.saturating_mul(count) <= MAX_SIZE)
                    .ok_or(BAD_SIZE)?;
                (element, is_valid)
            }
            _ => return Ok(0),
        };
        if is_valid { self.deeper_than(part) } else { Err(BAD_TYPE.into()) }
    }

    fn deeper_than(&self, part: Id) -> Outcome<u8> {
        let depth = self.body(part).map_or(self[part].depth, |body| body.depth) + 1;
        if depth <= MAX_DEPTH { Ok(depth) } else { Err("C type is nested too deeply".into()) }
    }

    fn class(&self, id: Id, plain: Id, kind: &Kind) -> Class {
        let record = |target: Id| if matches!(self[target].kind, Kind::Record(_)) { target } else { 0 };
        let (nature, record, element) = match *kind {
            Kind::Integer { size: 8, is_signed: false } => (Nature::Unsigned, 0, 0),
            Kind::Type | Kind::Bool { .. } | Kind::Integer { .. } | Kind::Enum(_) => (Nature::Signed, 0, 0),
            Kind::Float { .. } => (Nature::Float, 0, 0),
            Kind::Pointer(target) => (Nature::Address, record(target), target),
            Kind::Array(element, _) => (Nature::Address, 0, element),
            Kind::Function { .. } => (Nature::Address, 0, 0),
            Kind::Record(_) => (Nature::Other, id, 0),
            Kind::Complex(_) | Kind::Vector(..) => (Nature::Other, plain, 0),
            Kind::Reference(target) if self.is_aggregate(target) => {
                return Class { ctype: id, ..self[target].class };
            }
            Kind::Reference(_) | Kind::Void => (Nature::Other, 0, 0),
        };
        Class { nature, ctype: id, record, element }
    }

    pub fn is_aggregate(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Record(_) | Kind::Array(..))
    }

    /// The type and the count of the lanes of a complex number or a vector.
    #[inline]
    pub fn lanes(&self, id: Id) -> Option<(Id, usize)> {
        match self[id].kind {
            Kind::Complex(part) => Some((part, 2)),
            Kind::Vector(lane, count) => Some((lane, count)),
            _ => None,
        }
    }

    /// Whether the payload of its values is their address.
    pub fn is_in_memory(&self, id: Id) -> bool {
        self.is_aggregate(id) || self.lanes(id).is_some()
    }

    /// What a reference refers to, or else the type itself.
    #[inline]
    pub fn referent(&self, id: Id) -> Id {
        if let Kind::Reference(target) = self[id].kind { target } else { id }
    }

    /// The members of a struct or union that has been defined.
    pub fn body(&self, id: Id) -> Option<&Body> {
        if let Kind::Record(index) = self[id].kind { self.records[index].body.get() } else { None }
    }

    pub fn is_const(&self, id: Id) -> bool {
        if let Kind::Array(element, _) = self[id].kind {
            self.is_const(element)
        } else {
            self[id].qualifiers.is_const
        }
    }

    /// The size and the signedness of what is stored as an integer.
    pub fn integer(&self, id: Id) -> Option<(u8, bool)> {
        match self[id].kind {
            Kind::Bool { size } => Some((size, false)),
            Kind::Integer { size: size @ ..=8, is_signed } => Some((size, is_signed)),
            Kind::Enum(index) => {
                Some((4, self.enumerations[index].constants.get()?.iter().any(|constant| constant.1 < 0)))
            }
            _ => None,
        }
    }

    /// None for a type that is incomplete, or whose objects differ in size.
    pub fn size(&self, id: Id) -> Option<usize> {
        match self[id].kind {
            Kind::Float { size } | Kind::Integer { size, .. } => Some(size.into()),
            Kind::Pointer(_) if self[id].qualifiers.is_narrow => Some(size_of::<u32>()),
            _ if let Some((lane, count)) = self.lanes(id) => Some(self.size(lane)? * count),
            Kind::Pointer(_) | Kind::Reference(_) => Some(size_of::<usize>()),
            Kind::Array(element, Length::Fixed(count)) => Some(self.size(element)? * count),
            Kind::Record(_) => {
                self.body(id).filter(|_| self.variable_element(id).is_none()).map(|body| body.size)
            }
            _ => self.integer(id).map(|(size, _)| size.into()),
        }
    }

    /// The element of the `[?]` that it is, or ends with.
    pub fn variable_element(&self, id: Id) -> Option<Id> {
        let array = self.body(id).map_or(Some(id), |body| Some(body.fields.last()?.id))?;
        if let Kind::Array(element, Length::Variable) = self[array].kind { Some(element) } else { None }
    }

    /// The size of an object whose `[?]` has `count` elements.
    pub fn size_with(&self, id: Id, count: usize) -> Option<usize> {
        let elements = self.size(self.variable_element(id)?)?.checked_mul(count)?;
        elements.checked_add(self.body(id).map_or(0, |body| body.size)).filter(|&size| size <= MAX_SIZE)
    }

    pub fn alignment(&self, id: Id) -> usize {
        self[id].qualifiers.alignment.unwrap_or_else(|| match self[id].kind {
            Kind::Array(element, _) | Kind::Complex(element) => self.alignment(element),
            _ if let Some(body) = self.body(id) => body.alignment,
            _ => self.size(id).unwrap_or(1).min(LARGEST_ALIGNMENT),
        })
    }
}
