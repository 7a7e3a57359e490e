//! What is known of a value. The check infers it and the trace sees it, and the same rules judge both.

use semantics::number::Number;

use crate::pair::NameId;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Known<'a> {
    #[default]
    Unknown,
    /// Unknown, but its name suggests that it tells versions apart.
    VersionHint,
    Nil,
    Bool(bool),
    Number(Number),
    Str(&'a [u8]),
    /// Some integer. A natural number is one that is not negative.
    Integer {
        is_natural: bool,
    },
    Float {
        is_whole: bool,
        is_natural: bool,
    },
    /// Some string.
    Text,
    Table(Shape),
    Function,
    File,
    /// What `debug.getinfo` returns, which may be nil.
    Info,
    /// A thread, or a userdata.
    Other,
    /// A table or function of the libraries.
    Library(NameId),
    /// The nil that comes of reading a name that this version lacks, at the expression with that index.
    Missing(NameId, u32),
}

/// What matters of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    /// What it would do as a metatable.
    pub own: Events,
    /// What its metatable does.
    pub meta: Events,
    pub len: Option<u32>,
}

bitflags::bitflags! {
    /// Fields of a metatable that not all versions treat alike.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(crate) struct Events: u16 {
        const LEN = 1;
        const PAIRS = 1 << 1;
        const IPAIRS = 1 << 2;
        /// `__index` may supply the item after the last of the table's own.
        const ITEMS = 1 << 3;
        const NEWINDEX = 1 << 4;
        const GC = 1 << 5;
        const NAME = 1 << 6;
        const CLOSE = 1 << 7;
        const WEAK_KEYS = 1 << 8;
        const WEAK_VALUES = 1 << 9;
    }
}

impl Events {
    /// Those that a `__mode` brings about. Keys count only where the values are strong.
    pub fn of_mode(mode: &[u8]) -> Self {
        match mode {
            b"k" => Self::WEAK_KEYS,
            _ if mode.contains(&b'v') => Self::WEAK_VALUES,
            _ => Self::empty(),
        }
    }

    /// Those that a field brings about whatever its value.
    pub const FIELDS: [(&str, Self); 7] = [
        ("__len", Self::LEN),
        ("__pairs", Self::PAIRS),
        ("__ipairs", Self::IPAIRS),
        ("__newindex", Self::NEWINDEX),
        ("__gc", Self::GC),
        ("__name", Self::NAME),
        ("__close", Self::CLOSE),
    ];

    pub fn of_field(key: &[u8]) -> Self {
        Self::FIELDS
            .iter()
            .find(|(name, _)| name.as_bytes() == key)
            .map_or(Self::empty(), |&(_, event)| event)
    }
}

impl<'a> Known<'a> {
    pub const ANY_FLOAT: Self = Self::Float { is_whole: false, is_natural: false };
    pub const NATURAL: Self = Self::Integer { is_natural: true };

    pub fn truth(self) -> Option<bool> {
        match self {
            Self::Unknown | Self::VersionHint | Self::Info => None,
            _ => Some(!self.is_nil() && self != Self::Bool(false)),
        }
    }

    pub fn is_nil(self) -> bool {
        matches!(self, Self::Nil | Self::Missing(..))
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Nil | Self::Bool(_) | Self::Number(_) | Self::Str(_))
    }

    pub fn number(self) -> Option<Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn whole(self) -> Option<i64> {
        self.number()?.to_int()
    }

    pub fn text(self) -> Option<&'a [u8]> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::Str(_) | Self::Text)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Number(Number::Int(_)) | Self::Integer { .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Number(Number::Float(_)) | Self::Float { .. })
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Float { is_whole: true, .. }) || self.whole().is_some()
    }

    pub fn is_natural(self) -> bool {
        matches!(self, Self::Integer { is_natural: true } | Self::Float { is_natural: true, .. })
            || self.number().is_some_and(|number| number.to_float() >= 0.0)
    }

    /// As `type` would give it. A name of the libraries needs a look at them.
    pub fn type_name(self) -> Option<&'static str> {
        Some(match self {
            Self::Unknown | Self::VersionHint | Self::Info | Self::Library(_) => return None,
            Self::Nil | Self::Missing(..) => "nil",
            Self::Bool(_) => "boolean",
            Self::Number(_) | Self::Integer { .. } | Self::Float { .. } => "number",
            Self::Str(_) | Self::Text => "string",
            Self::Table(_) => "table",
            Self::Function => "function",
            Self::File | Self::Other => "userdata",
        })
    }

    /// Whether it is known to be of none of these types.
    pub fn is_not(self, types: &[&str]) -> bool {
        self.type_name().is_some_and(|name| !types.contains(&name))
    }

    pub fn shape(self) -> Shape {
        if let Self::Table(shape) = self { shape } else { Shape::default() }
    }

    /// Whether its metatable is known to have any of `events`.
    pub fn has(self, events: Events) -> bool {
        self.shape().meta.intersects(events)
    }
}
