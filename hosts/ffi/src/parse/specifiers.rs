//! What comes before the declarators: the basic type, and the storage class.

use super::Parser;
use super::attributes::{Attributes, bare, is_attribute};
use super::tokens::Token;
use crate::types::{BAD_TYPE, CHAR_IS_SIGNED, DOUBLE, FLOAT, Id, Kind, Outcome, Symbol, VOID};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Other,
    Static,
    Typedef,
}

pub struct Specifiers {
    /// With its qualifiers.
    pub id: Id,
    pub storage: Storage,
    pub attributes: Attributes,
}

/// What a keyword of a basic type says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keyword {
    Void,
    Bool,
    Int,
    Char,
    Sized(u8),
    Long,
    Signed,
    Unsigned,
    Float(u8),
    Complex,
    Storage(Storage),
    Tagged,
}

impl Keyword {
    /// Whether it names a type by itself, as only one keyword of a declaration may.
    fn is_noun(&self) -> bool {
        matches!(self, Keyword::Void | Keyword::Int | Keyword::Char | Keyword::Sized(1) | Keyword::Float(_))
    }
}

fn keyword(word: &[u8]) -> Option<Keyword> {
    Some(match word {
        b"void" => Keyword::Void,
        b"bool" | b"_Bool" => Keyword::Bool,
        b"int" => Keyword::Int,
        b"char" => Keyword::Char,
        b"__int8" => Keyword::Sized(1),
        b"short" | b"__int16" => Keyword::Sized(2),
        b"__int32" => Keyword::Sized(4),
        b"__int64" => Keyword::Sized(8),
        b"long" => Keyword::Long,
        b"unsigned" => Keyword::Unsigned,
        b"float" => Keyword::Float(4),
        b"double" => Keyword::Float(8),
        b"typedef" => Keyword::Storage(Storage::Typedef),
        b"static" => Keyword::Storage(Storage::Static),
        b"extern" | b"register" | b"auto" => Keyword::Storage(Storage::Other),
        b"struct" | b"union" | b"enum" => Keyword::Tagged,
        _ if bare(word) == b"signed" => Keyword::Signed,
        _ if bare(word) == b"complex" || word == b"_Complex" => Keyword::Complex,
        _ => return None,
    })
}

/// The types of the standard headers that need no declaration.
fn predefined(name: &[u8]) -> Option<Kind> {
    let (size, is_signed) = match name {
        b"va_list" | b"__builtin_va_list" | b"__gnuc_va_list" => return Some(Kind::Pointer(VOID)),
        b"size_t" => (size_of::<usize>() as u8, false),
        b"ssize_t" | b"ptrdiff_t" => (size_of::<usize>() as u8, true),
        b"wchar_t" => (4, true),
        _ => {
            let unsigned = name.strip_prefix(b"u");
            let size = match unsigned.unwrap_or(name) {
                b"int8_t" => 1,
                b"int16_t" => 2,
                b"int32_t" => 4,
                b"int64_t" => 8,
                b"intptr_t" => size_of::<usize>() as u8,
                _ => return None,
            };
            (size, unsigned.is_none())
        }
    };
    Some(Kind::Integer { size, is_signed })
}

/// The size of a `long double`.
const LONG_DOUBLE: u8 = if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) { 8 } else { 16 };

fn basic_kind(keywords: &[Keyword]) -> Result<Kind, &'static str> {
    let has = |keyword| keywords.contains(&keyword);
    let sized = keywords
        .iter()
        .find_map(|keyword| if let Keyword::Sized(size) = keyword { Some(*size) } else { None });
    Ok(match *keywords {
        _ if has(Keyword::Complex) => Kind::Complex(if has(Keyword::Float(4)) { FLOAT } else { DOUBLE }),
        [Keyword::Void] => Kind::Void,
        [Keyword::Bool] => Kind::Bool { size: 1 },
        [Keyword::Bool, Keyword::Int] | [Keyword::Int, Keyword::Bool] => Kind::Bool { size: 4 },
        [Keyword::Float(size)] => Kind::Float { size },
        [Keyword::Long, Keyword::Float(8)] | [Keyword::Float(8), Keyword::Long] => {
            Kind::Float { size: LONG_DOUBLE }
        }
        _ if [Keyword::Void, Keyword::Bool, Keyword::Float(4), Keyword::Float(8)].into_iter().any(has) => {
            return Err(BAD_TYPE);
        }
        _ if has(Keyword::Char) => Kind::Integer {
            size: 1,
            is_signed: !has(Keyword::Unsigned) && (CHAR_IS_SIGNED || has(Keyword::Signed)),
        },
        _ => Kind::Integer {
            size: sized.unwrap_or(if has(Keyword::Long) { 8 } else { 4 }),
            is_signed: !has(Keyword::Unsigned),
        },
    })
}

impl Parser<'_> {
    fn typedef(&self, name: &[u8]) -> Option<Id> {
        match predefined(name) {
            Some(kind) => self.types.plain(kind).ok(),
            None => self
                .symbol(name)
                .and_then(|symbol| if let Symbol::Typedef(id) = symbol { Some(id) } else { None }),
        }
    }

    /// Whether the token so far ahead begins a type.
    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        match *self.peek(ahead) {
            Token::Type(_) => true,
            Token::Word(word) => {
                keyword(word).is_some() || is_attribute(word) || self.typedef(word).is_some()
            }
            _ => false,
        }
    }

    pub(super) fn specifiers(&mut self) -> Outcome<Specifiers> {
        let (mut attributes, mut storage, mut keywords, mut named) =
            (Attributes::default(), Storage::Other, Vec::new(), None);
        loop {
            self.attributes(&mut attributes)?;
            let is_open = named.is_none() && keywords.is_empty();
            match *self.peek(0) {
                Token::Type(id) if is_open => named = Some(id),
                Token::Word(word) => match keyword(word) {
                    Some(Keyword::Storage(class)) => storage = class,
                    Some(Keyword::Tagged) if is_open => {
                        named = Some(self.nested(|this| this.tagged(word))?);
                        continue;
                    }
                    Some(Keyword::Tagged) => break,
                    Some(keyword) if keyword.is_noun() && keywords.iter().any(Keyword::is_noun) => break,
                    Some(keyword) if named.is_none() => keywords.push(keyword),
                    None if is_open && let Some(id) = self.typedef(word) => named = Some(id),
                    _ => break,
                },
                _ => break,
            }
            self.at += 1;
        }
        let id = match named {
            Some(id) => id,
            None if keywords.is_empty() => return Err(self.near("declaration specifier expected")),
            None => self.make(basic_kind(&keywords).map_err(|message| self.placed(message))?)?,
        };
        Ok(Specifiers { id: self.with_attributes(id, &attributes)?, storage, attributes })
    }

    /// `id` with the qualifiers and the size that attributes give it.
    pub(super) fn with_attributes(&self, id: Id, attributes: &Attributes) -> Outcome<Id> {
        let resized = match self.types[id].kind {
            Kind::Integer { size, is_signed } => {
                self.make(Kind::Integer { size: attributes.size.unwrap_or(size), is_signed })?
            }
            Kind::Float { size } => {
                let size = attributes.size.filter(|size| matches!(size, 4 | 8)).unwrap_or(size);
                self.make(Kind::Float { size })?
            }
            _ => return self.qualified(id, attributes.qualifiers),
        };
        let lanes = attributes.vector_size.zip(self.types.size(resized)).map(|(whole, lane)| whole / lane);
        let shaped = match lanes.and_then(usize::checked_ilog2) {
            Some(power) => self.make(Kind::Vector(resized, 1 << power))?,
            None => resized,
        };
        self.qualified(shaped, self.types[id].qualifiers.and(attributes.qualifiers))
    }
}
