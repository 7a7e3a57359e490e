//! `string`.

use frontends::Count;
use vm::Intrinsic;
use vm::tier::{Str, Tag, Types, layout};

use super::{Results, one};
use crate::build::memory::Memory;
use crate::build::value::Value;
use crate::build::{Builder, Built, runtime};
use crate::ir::{IntCC, V, Width};

impl Builder<'_> {
    pub(in crate::build) fn byte_count(&mut self, text: V) -> V {
        match self.known_object::<Str>(text) {
            Some(text) => self.int(text.len as i64),
            None => self.load(Width::Word, text, layout::STRING_LEN, Memory::NONE),
        }
    }

    pub(in crate::build) fn string_length(&mut self, text: V) -> Value {
        const LONGEST: u8 = 48;
        let length = self.byte_count(text);
        if self.rules.number.integers { self.typed(Tag::Int, length) } else { self.whole(length, LONGEST) }
    }

    /// The string of the one byte `code`.
    pub(super) fn character(&mut self, code: V) -> Built<Value> {
        let offset = self.shift_left(code, 3);
        let characters = self.vm.characters();
        let characters = self.address(characters);
        let address = self.add(characters, offset);
        let known = self.load_afresh(Width::Word, address, 0);
        let is_new = self.equals_imm(known, 0);
        self.call_rarely(is_new, runtime!(make_character), &[code]);
        let text = self.load_afresh(Width::Word, address, 0);
        self.require_made(text)?;
        let length = self.int(1);
        self.remember(Width::Word, (text, layout::STRING_LEN), length, Memory::NONE);
        Ok(Value::Typed(Tag::Str, text))
    }

    /// `string.byte` or `string.sub`.
    pub(super) fn part_of_string(
        &mut self,
        intrinsic: Intrinsic,
        text: Value,
        positions: &[Value],
        types: &[Types],
        wanted: Count,
    ) -> Results {
        let mut ends = Vec::new();
        for (&position, &types) in positions.iter().zip(types) {
            let Some(position) = self.integer_operand(position, types)? else { return Ok(None) };
            ends.push(position);
        }
        let (is_byte, text) = (intrinsic == Intrinsic::StringByte, self.unwrap(text, Tag::Str)?);
        let (first, last) = match ends[..] {
            [] if is_byte => (self.int(1), self.int(1)),
            [at] => (at, if is_byte { at } else { self.int(-1) }),
            [first, last] if !is_byte || first == last => (first, last),
            _ => return Ok(None),
        };
        let (length, index) = (self.byte_count(text), self.add_imm(first, -1));
        let is_inside = self.compare(IntCC::UnsignedLessThan, index, length);
        let byte = |this: &mut Self| {
            let data = this.load(Width::Word, text, layout::STRING_DATA, Memory::NONE);
            let address = this.add(data, index);
            this.load(Width::Byte, address, 0, Memory::NONE)
        };
        if is_byte {
            if self.site().failed_guards == 0 || wanted == Count::Open {
                self.require(is_inside)?;
            }
            let inside = |this: &mut Self| {
                let byte = byte(this);
                Ok(if this.rules.number.integers {
                    Value::Typed(Tag::Int, byte)
                } else {
                    Value::Whole(byte, 8)
                })
            };
            return one(self.choose(is_inside, inside, |this| {
                let is_past_end = this.compare_imm(IntCC::UnsignedLessThan, index, i32::MAX.into());
                this.require(is_past_end).map(|()| Value::NIL)
            })?);
        }
        let by_runtime = |this: &mut Self| {
            let part = this.call_runtime(runtime!(substring), &[text, first, last]);
            this.require_made(part)?;
            Ok(Value::Typed(Tag::Str, part))
        };
        let is_single = if first == last { is_inside } else { self.truth(false) };
        let single = |this: &mut Self| {
            let code = byte(this);
            this.character(code)
        };
        one(self.choose(is_single, single, |this| {
            if first == last {
                this.mark_cold();
            }
            by_runtime(this)
        })?)
    }
}
