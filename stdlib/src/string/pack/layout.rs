//! The format of `string.pack`, read as a series of fields.

use crate::prelude::*;
use crate::string::show_option;
use crate::sys::platform::{LONG_SIZE, SIZE_T_SIZE};

pub const MAX_INTEGER_SIZE: usize = 16;

/// The strictest alignment of a C type that Lua uses.
const NATIVE_ALIGNMENT: u64 = 8;

const NATIVE_IS_LITTLE_ENDIAN: bool = cfg!(target_endian = "little");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    /// A string that fills the field.
    FixedString,
    /// The field holds a length, and the string follows it.
    CountedString,
    /// A string and a NUL; the field itself is empty.
    TerminatedString,
    /// Holds no value: padding, or an option that changes later fields.
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub kind: Kind,
    /// The bytes before it that align it.
    pub padding: usize,
    /// What the format says. `size` is the same, unless no string on this machine could be that long.
    pub stated_size: u64,
    pub size: usize,
    pub little_endian: bool,
}

pub struct Layout<'a> {
    lua: &'a Lua,
    rest: &'a [u8],
    little_endian: bool,
    max_alignment: usize,
}

impl<'a> Layout<'a> {
    #[inline(always)]
    pub fn new(lua: &'a Lua, format: &'a [u8]) -> Self {
        // Most formats open with their byte order, which need not take a turn as a field.
        let (little_endian, rest) = match format {
            [order @ (b'<' | b'>'), rest @ ..] => (*order == b'<', rest),
            _ => (NATIVE_IS_LITTLE_ENDIAN, format),
        };
        Self { lua, rest, little_endian, max_alignment: 1 }
    }

    /// The next field, aligned for data that has reached `offset`.
    #[inline(always)]
    pub fn next(&mut self, offset: usize) -> Result<Option<Field>> {
        let Some(letter) = self.letter() else { return Ok(None) };
        self.lua.spend(1)?;
        let (kind, stated_size, alignment) = if letter == b'X' {
            (Kind::Gap, 0, self.borrowed_alignment()?)
        } else {
            let (kind, size) = self.option(letter)?;
            (kind, size, if kind == Kind::FixedString { 1 } else { size as usize })
        };
        let alignment = alignment.min(self.max_alignment).max(1);
        self.lua.check(alignment.is_power_of_two(), 1, "format asks for alignment not power of 2")?;
        let padding = offset.wrapping_neg() & (alignment - 1);
        let size = usize::try_from(stated_size).unwrap_or(usize::MAX);
        Ok(Some(Field { kind, padding, stated_size, size, little_endian: self.little_endian }))
    }

    /// The format is a C string, so a NUL ends it too.
    #[inline(always)]
    fn letter(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied().filter(|&letter| letter != 0)
    }

    /// `X` aligns as the option after it would.
    #[inline(never)]
    fn borrowed_alignment(&mut self) -> Result<usize> {
        match self.letter().map(|letter| self.option(letter)).transpose()? {
            Some((kind, size @ 1..)) if kind != Kind::FixedString => Ok(size as usize),
            _ => Err(self.lua.arg_error(1, "invalid next option for option 'X'")),
        }
    }

    #[inline(always)]
    fn option(&mut self, letter: u8) -> Result<(Kind, u64)> {
        let integer = if letter.is_ascii_lowercase() { Kind::Signed } else { Kind::Unsigned };
        Ok(match letter {
            b'b' | b'B' => (integer, 1),
            b'h' | b'H' => (integer, 2),
            b'i' | b'I' => (integer, self.integer_size(4)?),
            b'l' | b'L' => (integer, LONG_SIZE),
            b'j' | b'J' => (integer, 8),
            b'T' => (integer, SIZE_T_SIZE),
            b'f' => (Kind::Float, 4),
            b'd' | b'n' => (Kind::Float, 8),
            b's' => (Kind::CountedString, self.integer_size(SIZE_T_SIZE)?),
            b'z' => (Kind::TerminatedString, 0),
            b'c' => {
                let size =
                    self.number().ok_or_else(|| self.lua.error("missing size for format option 'c'"))?;
                (Kind::FixedString, size)
            }
            b'x' => (Kind::Gap, 1),
            _ => {
                match letter {
                    b' ' | b'X' => {}
                    b'<' => self.little_endian = true,
                    b'>' => self.little_endian = false,
                    b'=' => self.little_endian = NATIVE_IS_LITTLE_ENDIAN,
                    b'!' => self.max_alignment = self.integer_size(NATIVE_ALIGNMENT)? as usize,
                    _ => {
                        return Err(self.lua.error(bytes![
                            "invalid format option '",
                            show_option(self.lua, letter),
                            "'"
                        ]));
                    }
                }
                (Kind::Gap, 0)
            }
        })
    }

    /// Reads digits for as long as one more could not pass the largest size.
    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let mut number = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest
            && number.is_none_or(|number| number <= (max_size(self.lua) - 9) / 10)
        {
            number = Some(number.unwrap_or(0) * 10 + u64::from(digit - b'0'));
            self.rest = rest;
        }
        number
    }

    #[inline(always)]
    fn integer_size(&mut self, default: u64) -> Result<u64> {
        match self.number().unwrap_or(default) {
            size if (1..=MAX_INTEGER_SIZE as u64).contains(&size) => Ok(size),
            size => Err(self
                .lua
                .error(format!("integral size ({}) out of limits [1,{MAX_INTEGER_SIZE}]", size as i32))),
        }
    }
}

pub fn max_size(lua: &Lua) -> u64 {
    lua.rules().data.max_string_size
}
