//! `..`.
//!
//! Invariant: what is still to be joined lies on the stack and ends at the top. So a collection sees it, and after a
//! yield in `__concat` the top tells how much is left.

use semantics::bytes::{self, Writer};
use semantics::number::{self, MAX_TEXT_LEN};

use super::Event;
use crate::exec::{Result, Unwind};
use crate::heap::Gc;
use crate::object::{MAX_SHORT, Str};
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

#[inline(always)]
pub(super) fn is_joinable(tag: Tag) -> bool {
    matches!(tag, Tag::Str | Tag::Int | Tag::Float)
}

/// Writes the values from `first` to `end` in `target`. `numbers` has the text of each number, after its length.
#[inline(always)]
fn write_pieces(first: SlotRef, end: SlotRef, mut numbers: &[u8], mut target: &mut [u8]) {
    for slot in first.until(end) {
        let piece = slot.to::<Str>().map_or_else(
            || {
                let text;
                (text, numbers) = numbers[1..].split_at(numbers[0].into());
                text
            },
            Gc::bytes,
        );
        bytes::copy(target.split_off_mut(..piece.len()).expect("the pieces were measured"), piece);
    }
}

impl Vm {
    /// Replaces the `count` values on top, at least one, with their concatenation, working from the right.
    #[inline]
    pub fn concat(&mut self, mut count: usize) -> Result<()> {
        while count > 1 {
            let joinable = (0..count).take_while(|&depth| is_joinable((self.top - 1 - depth).tag())).count();
            let result = if joinable >= 2 {
                self.retrying(|vm| vm.join(vm.top - joinable, vm.top))?.into()
            } else {
                self.concat_by_metamethod()?
            };
            let used = joinable.max(2) - 1;
            (self.top, count) = (self.top - used, count - used);
            (self.top - 1).set(result);
        }
        Ok(())
    }

    #[inline(never)]
    fn concat_by_metamethod(&mut self) -> Result<Val> {
        let (a, b) = ((self.top - 2).get(), (self.top - 1).get());
        let handler = self.either_metamethod(a, b, Event::Concat);
        if handler.is_nil() {
            return Err(self.concat_error());
        }
        self.call_metamethod(handler, [a, b], 0)
    }

    /// Joins the strings and numbers from `first` to `end`. Short pieces, which may follow one long one, are
    /// gathered in a single pass.
    #[inline(never)]
    pub fn join(&mut self, first: SlotRef, end: SlotRef) -> Result<Gc<Str>> {
        const ROOM: usize = 128;
        let left = first.to::<Str>().filter(|left| !left.is_short());
        let mut room = [0; ROOM];
        let mut rest = &mut room[..];
        for slot in (first + usize::from(left.is_some())).until(end) {
            let written = if let Some(piece) =
                slot.to::<Str>().map(Gc::bytes).filter(|piece| piece.len() <= rest.len())
            {
                bytes::copy(rest, piece);
                piece.len()
            } else if let Some(n) = slot.get().as_number().filter(|_| MAX_TEXT_LEN <= rest.len()) {
                let mut text = Writer::new(rest);
                number::write_text(n, &self.rules.number, self.locale.decimal_point(), &mut text);
                text.text().len()
            } else {
                return self.join_long(first, end);
            };
            rest = &mut rest[written..];
        }
        let len = ROOM - rest.len();
        match left {
            None => self.new_string(&room[..len]),
            Some(left) if len == 0 => Ok(left),
            Some(left) => self.append(left, len, |text| bytes::copy(text, &room[..len])),
        }
    }

    /// Measures the pieces first, so that each is copied once.
    #[inline(never)]
    fn join_long(&mut self, first: SlotRef, end: SlotRef) -> Result<Gc<Str>> {
        let mut numbers = std::mem::take(&mut self.scratch);
        numbers.clear();
        let mut total = 0usize;
        for value in first.until(end).map(SlotRef::get) {
            let len = match value.as_number().map(|n| self.number_text(n)) {
                Some(text) => {
                    numbers.push(text.len() as u8);
                    numbers.extend_from_slice(&text);
                    text.len()
                }
                None => Gc::<Str>::at(value.bits).len,
            };
            total = total.checked_add(len).ok_or(Unwind::OUT_OF_MEMORY)?;
        }
        let result = match first.to::<Str>() {
            Some(left) if left.len == total => Ok(left),
            Some(left) if total > MAX_SHORT => {
                self.append(left, total - left.len, |text| write_pieces(first + 1, end, &numbers, text))
            }
            _ => self.new_string_with(total, |text| write_pieces(first, end, &numbers, text)),
        };
        self.scratch = numbers;
        result
    }
}
