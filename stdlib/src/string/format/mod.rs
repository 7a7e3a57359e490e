//! `string.format`.

mod quote;
mod spec;

use semantics::bytes;
use semantics::number::Number;
use semantics::rules::data::{FormatCheck, FormatInteger};
use spec::Flags;
pub use spec::{MAX_DIGITS, Spec};
use vm::Unwind;
use vm::cdata::Nature;

use crate::argument::{truncate, until_nul};
use crate::buffer::Buffer;
use crate::prelude::*;

const TWO_TO_63: f64 = -(i64::MIN as f64);

/// From this length on, no width can pad a string, so the releases do not hand it to C.
const UNPADDED_LEN: usize = 100;

/// `string.format(format, ...)`: the arguments, written as the conversions in `format` say.
#[lua_fn("string.format", versions = V51.., retried)]
pub(super) fn format(lua: &mut Lua) -> Result<usize> {
    let mut out = Buffer::new();
    let (mut offset, mut slot, last_slot) = (0, 1, lua.top());
    loop {
        // A conversion may run Lua code, so the format is fetched anew.
        let rest = lua.arg::<&[u8]>(1)?.get(offset..).unwrap_or_default();
        let (literal, rest) = rest.split_at(bytes::find(b'%', rest).unwrap_or(rest.len()));
        out.extend(lua, literal)?;
        offset += literal.len() + 1;
        match rest {
            [] => return out.to_str(lua).push_all(lua),
            [_, b'%', ..] => out.push(lua, b'%')?,
            [_, text @ ..] => {
                slot += 1;
                let rules = &lua.rules().data;
                let position = if rules.format_positions { spec::position(text) } else { None };
                let text = position.map_or(text, |(position, rest)| {
                    (slot, offset) = (position + 1, offset + text.len() - rest.len());
                    rest
                });
                lua.check(slot <= last_slot || rules.format_defaults_to_zero, slot, "no value")?;
                if !write_plainly(lua, text.first(), slot, &mut out)? {
                    offset += convert(lua, offset, slot, &mut out)?;
                }
            }
        }
        offset += 1;
    }
}

/// Writes the commonest conversions, where they have no modifiers and all versions agree. Else returns false.
#[inline(always)]
fn write_plainly(lua: &Lua, letter: Option<&u8>, slot: usize, out: &mut Buffer) -> Result<bool> {
    if letter == Some(&b's')
        && let Value::Str(string) = lua.get(slot)
        && lua.metamethod(string.into(), Event::ToString).is_nil()
        && let text = string.as_bytes()
        && (lua.rules().data.format_keeps_nul || text.len() >= UNPADDED_LEN || bytes::find(0, text).is_none())
    {
        return out.extend(lua, text).map(|()| true);
    }
    if letter == Some(&b'd')
        && let Some(n) = lua.get(slot).as_number().and_then(Number::to_int)
        && (i32::try_from(n).is_ok() || !lua.rules().data.format_refuses_wide_integers)
        && !lua.rules().number.integers_stand_in
    {
        return out.number(lua, Number::Int(n)).map(|()| true);
    }
    Ok(false)
}

/// Writes the conversion whose `%` is before `offset` in the format, and returns the length of its modifiers.
#[inline(never)]
fn convert(lua: &mut Lua, offset: usize, slot: usize, out: &mut Buffer) -> Result<usize> {
    let conversion = Conversion::parse(lua, &lua.arg::<&[u8]>(1)?[offset..], offset, slot)?;
    if !conversion.write(lua, out)? {
        if conversion.letter == b'q' {
            quote::quote(lua, slot, out)?;
        } else {
            crate::to_display(lua, slot)?;
            conversion.string(lua, lua.to_str(lua.pop())?.map(Str::as_bytes), out)?;
        }
    }
    Ok(conversion.modifiers_len)
}

/// A conversion, and the argument that it takes.
#[derive(Clone, Copy)]
struct Conversion {
    spec: Spec,
    letter: u8,
    /// Where it starts in the format, after the `%`.
    offset: usize,
    modifiers_len: usize,
    /// All its modifiers went into `spec`.
    is_well_formed: bool,
    slot: usize,
}

impl Conversion {
    #[inline(always)]
    fn parse(lua: &Lua, text: &[u8], offset: usize, slot: usize) -> Result<Self> {
        const MAX_FLAGS: usize = 5;
        const MAX_MODIFIERS: usize = 20;
        const MAX_LENGTH: usize = 16;
        let (spec, rest) = Spec::parse(text);
        let stray = match lua.rules().data.format_check {
            FormatCheck::Letter if spec.flag_count > MAX_FLAGS => {
                return Err(lua.error("invalid format (repeated flags)"));
            }
            check @ (FormatCheck::Letter | FormatCheck::Length) => {
                let is_too_long = check == FormatCheck::Length && text.len() - rest.len() > MAX_LENGTH;
                let has_third_digit = rest.first().is_some_and(u8::is_ascii_digit);
                if has_third_digit && lua.rules().data.long_width_is_bad_option {
                    let shown = &text[..=text.len() - rest.len()];
                    return Err(lua.error(bytes!["invalid option '%", shown, "' to 'format'"]));
                } else if is_too_long || has_third_digit {
                    return Err(lua.error("invalid format (width or precision too long)"));
                }
                0
            }
            FormatCheck::Whole => rest
                .iter()
                .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b' ' | b'#'))
                .count(),
        };
        let modifiers_len = text.len() - rest.len() + stray;
        if modifiers_len > MAX_MODIFIERS {
            return Err(lua.error("invalid format (too long)"));
        }
        let letter = rest.get(stray).copied().unwrap_or(0);
        Ok(Self { spec, letter, offset, modifiers_len, is_well_formed: stray == 0, slot })
    }

    /// Returns false, having written nothing, if that may take running Lua code.
    #[inline(always)]
    fn write(self, lua: &Lua, out: &mut Buffer) -> Result<bool> {
        let Self { spec, letter, slot, .. } = self;
        let rules = &lua.rules().data;
        match letter {
            b's' if !rules.format_any_as_string => self.string(lua, Some(lua.arg(slot)?), out)?,
            b's' => match lua.get(slot) {
                value if !lua.metamethod(value, Event::ToString).is_nil() => return Ok(false),
                Value::Str(string) => self.string(lua, Some(string.as_bytes()), out)?,
                value => return if self.modifiers_len == 0 { out.append(lua, value) } else { Ok(false) },
            },
            b'd' | b'i' => {
                let n = self.signed_argument(lua)?;
                self.allow(lua, const { Flags::of(b"-+ 0") }, true)?;
                out.write(lua, spec.room(MAX_DIGITS), |out| spec.signed(n, out))?;
            }
            b'u' | b'o' | b'x' | b'X' => {
                let n = self.unsigned_argument(lua)?;
                self.allow(
                    lua,
                    if letter == b'u' { const { Flags::of(b"-0") } } else { const { Flags::of(b"-#0") } },
                    true,
                )?;
                out.write(lua, spec.room(MAX_DIGITS), |out| spec.unsigned(n, letter, out))?;
            }
            b'e' | b'E' | b'f' | b'g' | b'G' => self.float(lua, lua.arg(slot)?, out)?,
            b'F' if rules.format_capital_f => {
                Self { letter: b'f', ..self }.float(lua, lua.arg(slot)?, out)?
            }
            b'a' | b'A' if rules.format_hex_floats => {
                self.allow(lua, const { Flags::of(b"-+ #0") }, true)?;
                self.float(lua, lua.arg(slot)?, out)?;
            }
            b'c' => self.character(lua, out)?,
            b'p' if rules.format_pointers => self.pointer(lua, out)?,
            b'q' if self.modifiers_len > 0 && rules.format_check == FormatCheck::Whole => {
                return Err(lua.error("specifier '%q' cannot have modifiers"));
            }
            b'q' => return Ok(false),
            _ if rules.format_check == FormatCheck::Whole => {
                return Err(self.error(lua, "invalid conversion '", "' to 'format'"));
            }
            _ if rules.format_check == FormatCheck::Length => {
                return Err(lua.error("invalid option in `format'"));
            }
            _ => {
                return Err(lua.error(bytes![
                    "invalid option '%",
                    super::show_option(lua, letter),
                    "' to 'format'"
                ]));
            }
        }
        Ok(true)
    }

    /// Refuses modifiers that C does not define for this conversion, on the versions that do.
    #[inline(always)]
    fn allow(self, lua: &Lua, flags: Flags, precision: bool) -> Result<()> {
        let is_defined = self.is_well_formed
            && self.spec.flags.is_within(flags)
            && (precision || self.spec.precision.is_none());
        if is_defined || lua.rules().data.format_check != FormatCheck::Whole {
            return Ok(());
        }
        Err(self.error(lua, "invalid conversion specification: '", "'"))
    }

    /// A message that shows the conversion as it was written.
    #[cold]
    fn error(self, lua: &Lua, before: &str, after: &str) -> Unwind {
        let format: &[u8] = lua.arg(1).unwrap_or_default();
        let modifiers = format.get(self.offset..self.offset + self.modifiers_len).unwrap_or_default();
        lua.error(bytes![before, "%", modifiers, until_nul(&[self.letter]), after])
    }

    /// The bits of an integer that is C data.
    #[inline(always)]
    fn wide_argument(self, lua: &Lua) -> Option<u64> {
        let Value::CData(cdata) = lua.get(self.slot) else { return None };
        matches!(cdata.class().nature, Nature::Signed | Nature::Unsigned).then(|| cdata.payload())
    }

    #[inline(always)]
    fn signed_argument(self, lua: &Lua) -> Result<i64> {
        let rules = &lua.rules().data;
        if let Some(bits) = self.wide_argument(lua) {
            return Ok(bits as i64);
        } else if rules.format_defaults_to_zero {
            let x = lua.to_number(lua.get(self.slot)).map_or(0.0, Number::to_float);
            if rules.format_refuses_wide_integers && !(i32::MIN.into()..=i32::MAX.into()).contains(&x) {
                let number = lua.to_str(x.into())?.map_or(&[][..], Str::as_bytes);
                // The rule's host is built with Microsoft's C library, which writes the result of 0/0 so.
                let number = if x.is_nan() { b"-nan(ind)" } else { number };
                return Err(lua.error(bytes!["integer overflow attempting to store ", number]));
            }
            return Ok(truncate(x));
        }
        if rules.format_integer == FormatInteger::Truncate {
            let x: f64 = lua.arg(self.slot)?;
            lua.check((-TWO_TO_63..TWO_TO_63).contains(&x), self.slot, "not a number in proper range")?;
        }
        lua.arg(self.slot)
    }

    #[inline]
    fn unsigned_argument(self, lua: &Lua) -> Result<u64> {
        let conversion = lua.rules().data.format_integer;
        if let Some(bits) = self.wide_argument(lua) {
            return Ok(bits);
        } else if conversion == FormatInteger::Exact {
            return lua.arg::<i64>(self.slot).map(|n| n as u64);
        }
        let x: f64 = lua.arg(self.slot)?;
        let is_allowed = conversion == FormatInteger::Cast || (x > -1.0 && x < 2.0 * TWO_TO_63);
        lua.check(is_allowed, self.slot, "not a non-negative number in proper range")?;
        // C's cast to an unsigned integer, as compilers for x86-64 make it from the signed one.
        Ok(if x >= TWO_TO_63 { truncate(x - TWO_TO_63) ^ i64::MIN } else { truncate(x) } as u64)
    }

    fn float(self, lua: &Lua, x: f64, out: &mut Buffer) -> Result<()> {
        self.allow(lua, const { Flags::of(b"-+ #0") }, true)?;
        let Self { spec, letter, .. } = self;
        let x = if x.is_nan() && !lua.rules().number.nan_shows_sign { x.abs() } else { x };
        out.write(lua, spec.float_room(x, letter), |out| spec.float(x, letter, lua.decimal_point(), out))
    }

    fn character(self, lua: &Lua, out: &mut Buffer) -> Result<()> {
        self.allow(lua, const { Flags::of(b"-") }, false)?;
        let byte = match lua.rules().data.format_integer {
            FormatInteger::Cast => i32::try_from(lua.arg::<i64>(self.slot)?).unwrap_or(i32::MIN) as u8,
            _ => lua.arg::<i64>(self.slot)? as u8,
        };
        out.write(lua, self.spec.room(1), |out| {
            self.spec.text(&[byte], out);
            if byte == 0 && !lua.rules().data.format_nul_character {
                let visible = until_nul(out.text()).len();
                out.truncate(visible);
            }
        })
    }

    fn pointer(self, lua: &Lua, out: &mut Buffer) -> Result<()> {
        self.allow(lua, const { Flags::of(b"-") }, false)?;
        let text = match lua.get(self.slot).address() {
            None | Some(0) => lua.rules().data.null_pointer_text.to_owned(),
            Some(address) => format!("{address:#x}"),
        };
        out.write(lua, self.spec.room(text.len()), |out| self.spec.text(text.as_bytes(), out))
    }

    /// `text` is `None` when a `__tostring` metamethod gave something else, and shows as C's null pointer.
    #[inline(always)]
    fn string(self, lua: &Lua, text: Option<&[u8]>, out: &mut Buffer) -> Result<()> {
        let keeps_nul = lua.rules().data.format_keeps_nul;
        let precision = self.spec.precision.map_or(usize::MAX, usize::from);
        let text = text.unwrap_or(if precision >= 6 { b"(null)" } else { b"" });
        if keeps_nul && self.modifiers_len == 0 {
            return out.extend(lua, text);
        }
        let visible = if lua.rules().data.format_pads_nul { text } else { until_nul(text) };
        lua.check(!keeps_nul || visible.len() == text.len(), self.slot, "string contains zeros")?;
        self.allow(lua, const { Flags::of(b"-") }, true)?;
        if self.spec.precision.is_none() && text.len() >= UNPADDED_LEN {
            return out.extend(lua, text);
        }
        let shown = &visible[..visible.len().min(precision)];
        out.write(lua, self.spec.room(shown.len()), |out| self.spec.text(shown, out))
    }
}
