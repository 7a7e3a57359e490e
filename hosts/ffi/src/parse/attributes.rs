//! Qualifiers, and the attributes of GCC and MSVC. Those that change neither layout nor linking are passed over.

use super::Parser;
use super::tokens::Token;
use crate::types::{Id, Outcome, Qualifiers};

/// What `aligned` means without a number.
const LARGEST_ALIGNMENT: usize = 16;
const MAX_ALIGNMENT: usize = 1 << 15;

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub qualifiers: Qualifiers,
    pub is_packed: bool,
    pub alignment: Option<usize>,
    /// The size that `mode` gives an integer.
    pub size: Option<u8>,
    pub linker_name: Option<Box<[u8]>>,
}

impl Attributes {
    pub fn and(&self, more: Attributes) -> Attributes {
        Attributes {
            is_packed: self.is_packed || more.is_packed,
            alignment: self.alignment.max(more.alignment),
            ..more
        }
    }
}

/// A keyword without the underscores that compilers allow around it.
pub fn bare(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"__").map_or(word, |rest| rest.strip_suffix(b"__").unwrap_or(rest))
}

/// Whether `word` starts a qualifier or an attribute.
pub fn is_attribute(word: &[u8]) -> bool {
    matches!(bare(word), b"const" | b"volatile" | b"restrict" | b"inline" | b"asm")
        || word.starts_with(b"__")
            && matches!(
                bare(word),
                b"attribute"
                    | b"declspec"
                    | b"extension"
                    | b"cdecl"
                    | b"stdcall"
                    | b"fastcall"
                    | b"thiscall"
                    | b"ptr64"
            )
}

impl Parser<'_> {
    /// Adds all that come next to `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Outcome<()> {
        while let Token::Word(word) = *self.peek(0)
            && is_attribute(word)
        {
            self.at += 1;
            match bare(word) {
                b"const" => attributes.qualifiers.is_const = true,
                b"volatile" => attributes.qualifiers.is_volatile = true,
                b"asm" => {
                    self.expect("(")?;
                    attributes.linker_name = Some(self.text().into());
                    self.expect(")")?;
                }
                b"declspec" => self.attribute_list(attributes)?,
                b"attribute" => {
                    self.expect("(")?;
                    self.attribute_list(attributes)?;
                    self.expect(")")?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn attribute_list(&mut self, attributes: &mut Attributes) -> Outcome<()> {
        self.expect("(")?;
        while let Some(name) = self.name() {
            let has_arguments = self.accept("(");
            match bare(name) {
                b"packed" => attributes.is_packed = true,
                b"aligned" | b"align" => {
                    let alignment = if has_arguments { self.size()? } else { LARGEST_ALIGNMENT };
                    attributes.alignment = Some(alignment.clamp(1, MAX_ALIGNMENT).next_power_of_two());
                }
                b"mode" => {
                    let sizes = [
                        ("QI", 1),
                        ("byte", 1),
                        ("HI", 2),
                        ("SI", 4),
                        ("DI", 8),
                        ("word", 8),
                        ("pointer", 8),
                    ];
                    let mode = self.name().map(bare);
                    let size = sizes.iter().find(|size| Some(size.0.as_bytes()) == mode);
                    attributes.size =
                        Some(size.ok_or_else(|| self.placed("only integer modes are supported"))?.1);
                }
                b"vector_size" => return Err(self.placed("vector types are not supported")),
                _ => {}
            }
            if has_arguments {
                self.skip_past("(", ")")?;
            }
            self.accept(",");
        }
        self.expect(")")
    }

    pub(super) fn qualified(&self, id: Id, qualifiers: Qualifiers) -> Outcome<Id> {
        self.types.qualify(id, qualifiers).map_err(|message| self.placed(&message))
    }

    pub(super) fn aligned(&self, id: Id, alignment: Option<usize>) -> Outcome<Id> {
        self.qualified(id, Qualifiers { alignment, ..Qualifiers::default() })
    }
}
