//! Declarators: the pointers, arrays and functions around a name.

use super::Parser;
use super::attributes::{Attributes, is_attribute};
use super::tokens::Token;
use crate::types::{Id, Kind, Length, Outcome};

pub struct Declarator<'a> {
    pub name: Option<&'a [u8]>,
    pub id: Id,
    pub attributes: Attributes,
}

impl<'a> Parser<'a> {
    /// A type with no name in it.
    pub(super) fn type_name(&mut self) -> Outcome<Id> {
        let specifiers = self.specifiers()?;
        let Declarator { name, id, attributes } = self.declarator(specifiers.id)?;
        if name.is_some() {
            self.at -= 1;
            return Err(self.near("'<eof>' expected"));
        }
        self.aligned(id, specifiers.attributes.and(attributes).alignment)
    }

    pub(super) fn declarator(&mut self, base: Id) -> Outcome<Declarator<'a>> {
        let mut attributes = Attributes::default();
        let (name, id) = self.derive(base, &mut attributes)?;
        self.attributes(&mut attributes)?;
        Ok(Declarator { name, id: self.with_attributes(id, &attributes)?, attributes })
    }

    fn derive(&mut self, mut id: Id, attributes: &mut Attributes) -> Outcome<(Option<&'a [u8]>, Id)> {
        loop {
            self.attributes(attributes)?;
            id = self.qualified(id, std::mem::take(&mut attributes.qualifiers))?;
            id = match () {
                () if self.accept("*") => self.make(Kind::Pointer(id))?,
                () if self.accept("&") || self.accept("&&") => self.make(Kind::Reference(id))?,
                () => break,
            };
        }
        if !self.opens_declarator() {
            return Ok((self.name(), self.suffixes(id)?));
        }
        // What follows the parentheses applies first.
        self.at += 1;
        let inside = self.at;
        self.skip_past("(", ")")?;
        let outer = self.suffixes(id)?;
        let after = std::mem::replace(&mut self.at, inside);
        let whole = self.nested(|this| this.derive(outer, attributes))?;
        self.expect(")")?;
        self.at = after;
        Ok(whole)
    }

    /// Whether a `(` comes next that is not that of parameters.
    fn opens_declarator(&self) -> bool {
        self.is("(")
            && match *self.peek(1) {
                Token::Mark(b")" | b"...") => false,
                Token::Word(word) if is_attribute(word) => {
                    word.starts_with(b"__") && !word.starts_with(b"__const")
                }
                _ => !self.starts_type(1),
            }
    }

    fn suffixes(&mut self, id: Id) -> Outcome<Id> {
        if self.accept("[") {
            let length = match () {
                () if self.accept("?") => Length::Variable,
                () if self.is("]") => Length::Unknown,
                () => Length::Fixed(self.size()?),
            };
            self.expect("]")?;
            let element = self.nested(|this| this.suffixes(id))?;
            return self.make(Kind::Array(element, length));
        } else if !self.accept("(") {
            return Ok(id);
        }
        let (parameters, is_variadic) = self.nested(Self::parameters)?;
        let result = self.nested(|this| this.suffixes(id))?;
        self.make(Kind::Function { result, parameters: parameters.into(), is_variadic })
    }

    fn parameters(&mut self) -> Outcome<(Vec<Id>, bool)> {
        let mut parameters = Vec::new();
        while !self.is(")") && !self.is("...") {
            let base = self.specifiers()?.id;
            let id = self.declarator(base)?.id;
            match self.types[id].kind {
                Kind::Void => break,
                Kind::Array(element, _) => parameters.push(self.make(Kind::Pointer(element))?),
                Kind::Function { .. } => parameters.push(self.make(Kind::Pointer(id))?),
                _ => parameters.push(self.types[id].plain),
            }
            if !self.accept(",") {
                break;
            }
        }
        let is_variadic = self.accept("...");
        self.expect(")").map(|()| (parameters, is_variadic))
    }
}
