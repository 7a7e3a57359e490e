//! `string.pack`, `string.packsize` and `string.unpack`.

mod layout;

use layout::{Field, Kind, Layout, MAX_INTEGER_SIZE, max_size};

use super::absolute;
use crate::argument::until_nul;
use crate::buffer::Buffer;
use crate::prelude::*;

impl Field {
    /// Its size with its padding.
    #[inline(always)]
    fn extent(self) -> u64 {
        self.padding as u64 + self.stated_size
    }

    /// Appends the field's share of the low bits of `bits`.
    #[inline(always)]
    fn write(self, lua: &Lua, bits: u128, out: &mut Buffer) -> Result<()> {
        let bytes =
            if self.little_endian { bits.to_le_bytes() } else { (bits << self.spare_bits()).to_be_bytes() };
        // A copy of constant size needs no call.
        out.write(lua, MAX_INTEGER_SIZE, |out| {
            out.extend(&bytes);
            out.truncate(self.size);
        })
    }

    #[inline(always)]
    fn read(self, bytes: &[u8]) -> u128 {
        let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        match (bytes, self.little_endian) {
            (&[a, b, c, d], true) => u32::from_le_bytes([a, b, c, d]).into(),
            (&[a, b, c, d], false) => u32::from_be_bytes([a, b, c, d]).into(),
            (_, true) => bytes
                .try_into()
                .map_or_else(|_| bytes.iter().rfold(0, append), |word| u64::from_le_bytes(word).into()),
            (_, false) => bytes
                .try_into()
                .map_or_else(|_| bytes.iter().fold(0, append), |word| u64::from_be_bytes(word).into()),
        }
    }

    #[inline(always)]
    fn read_integer(self, lua: &Lua, bytes: &[u8]) -> Result<i64> {
        let bits = self.read(bytes);
        let n = if self.kind == Kind::Signed {
            i64::try_from((bits << self.spare_bits()) as i128 >> self.spare_bits())
        } else {
            u64::try_from(bits).map(|n| n as i64)
        };
        n.map_err(|_| lua.error(format!("{}-byte integer does not fit into Lua Integer", self.size)))
    }

    #[inline(always)]
    fn spare_bits(self) -> usize {
        8 * (MAX_INTEGER_SIZE - self.size)
    }

    #[inline(always)]
    fn holds(self, n: u64) -> bool {
        self.size >= 8 || n >> (8 * self.size) == 0
    }
}

/// `string.pack(format, ...)`: the values in binary form.
#[lua_fn("string.pack", versions = V53.., retried)]
pub(super) fn pack<'a>(lua: &'a Lua, format: &[u8]) -> Result<Str<'a>> {
    // The releases report a missing value as a nil one.
    lua.push(Value::Nil);
    let mut layout = Layout::new(lua, format);
    let mut out = Buffer::new();
    let mut slot = 1;
    while let Some(field) = layout.next(out.len())? {
        if lua.rules().data.pack_checks_size {
            lua.check(field.extent() <= max_size(lua) - out.len() as u64, slot, "result too long")?;
        }
        if field.padding > 0 {
            out.zeros(lua, field.padding)?;
        }
        slot += usize::from(field.kind != Kind::Gap);
        pack_field(lua, field, slot, &mut out)?;
    }
    out.to_str(lua)
}

#[inline(always)]
fn pack_field(lua: &Lua, field: Field, slot: usize, out: &mut Buffer) -> Result<()> {
    match field.kind {
        Kind::Signed => {
            let n: i64 = lua.arg(slot)?;
            let magnitude_and_sign = (if n < 0 { !n } else { n } as u64) << 1;
            lua.check(field.holds(magnitude_and_sign), slot, "integer overflow")?;
            field.write(lua, i128::from(n) as u128, out)
        }
        Kind::Unsigned => {
            let n = lua.arg::<i64>(slot)? as u64;
            lua.check(field.holds(n), slot, "unsigned overflow")?;
            field.write(lua, n.into(), out)
        }
        Kind::Float => {
            let x: f64 = lua.arg(slot)?;
            field.write(
                lua,
                if field.size == 4 { (x as f32).to_bits().into() } else { x.to_bits().into() },
                out,
            )
        }
        Kind::FixedString => {
            let text: &[u8] = lua.arg(slot)?;
            lua.check(text.len() <= field.size, slot, "string longer than given size")?;
            out.extend(lua, text)?;
            out.zeros(lua, field.size - text.len())
        }
        Kind::CountedString => {
            let text: &[u8] = lua.arg(slot)?;
            lua.check(field.holds(text.len() as u64), slot, "string length does not fit in given size")?;
            field.write(lua, text.len() as u128, out)?;
            out.extend(lua, text)
        }
        Kind::TerminatedString => {
            let text: &[u8] = lua.arg(slot)?;
            lua.check(until_nul(text).len() == text.len(), slot, "string contains zeros")?;
            out.extend(lua, text)?;
            out.push(lua, 0)
        }
        Kind::Gap if field.size == 0 => Ok(()),
        Kind::Gap => out.push(lua, 0),
    }
}

/// `string.packsize(format)`: the length of what `string.pack` gives for `format`.
#[lua_fn("string.packsize", versions = V53..)]
pub(super) fn packsize(lua: &Lua, format: &[u8]) -> Result<i64> {
    let mut layout = Layout::new(lua, format);
    let mut total = 0u64;
    while let Some(field) = layout.next(total as usize)? {
        total += field.extent();
        lua.check(total <= max_size(lua), 1, "format result too large")?;
        lua.check(
            !matches!(field.kind, Kind::CountedString | Kind::TerminatedString),
            1,
            "variable-length format",
        )?;
    }
    Ok(total as i64)
}

/// `string.unpack(format, data [, start])`: the values packed in `data`, and the position after them.
#[lua_fn("string.unpack", versions = V53.., retried)]
pub(super) fn unpack(lua: &Lua, format: &[u8], data: &[u8], start: Option<i64>) -> Result<Pushed> {
    let rules = &lua.rules().data;
    let start = absolute(start.unwrap_or(1), data.len()).max(rules.unpack_start_is_clamped.into());
    lua.check((1..=data.len() + 1).contains(&start), 3, "initial position out of string")?;
    let take = |offset: &mut usize, len: usize| {
        let bytes = data.get(*offset..).and_then(|rest| rest.get(..len));
        *offset = offset.saturating_add(len);
        bytes.ok_or_else(|| lua.arg_error(2, "data string too short"))
    };
    let mut layout = Layout::new(lua, format);
    let mut offset = start - 1;
    let mut count = 0;
    while let Some(field) = layout.next(offset)? {
        offset += field.padding;
        let bytes = take(&mut offset, field.size)?;
        lua.check_stack(2, "too many results")?;
        count += match field.kind {
            Kind::Signed | Kind::Unsigned => field.read_integer(lua, bytes).push_all(lua),
            Kind::Float if field.size == 4 => {
                f64::from(f32::from_bits(field.read(bytes) as u32)).push_all(lua)
            }
            Kind::Float => f64::from_bits(field.read(bytes) as u64).push_all(lua),
            Kind::FixedString => bytes.push_all(lua),
            Kind::CountedString => {
                let len = usize::try_from(field.read_integer(lua, bytes)?).unwrap_or(usize::MAX);
                take(&mut offset, len).push_all(lua)
            }
            Kind::TerminatedString => {
                let text = until_nul(&data[offset..]);
                offset += text.len() + 1;
                lua.check(
                    offset <= data.len() || !rules.unpack_needs_nul,
                    2,
                    "unfinished string for format 'z'",
                )?;
                text.push_all(lua)
            }
            Kind::Gap => Ok(0),
        }?;
    }
    Ok(Pushed(count + (offset + 1).push_all(lua)?))
}
