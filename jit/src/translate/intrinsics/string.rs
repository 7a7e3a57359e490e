//! `string`.

use frontends::Count;
use vm::Intrinsic;
use vm::tier::{ExitKind, Types};

use super::{Results, one};
use crate::graph::{Binary, Node, Op, Range, Relation, Routine, Test, Type};
use crate::translate::{Built, Translator};

/// `string.byte` has inline code for up to so many results.
const MAX_BYTES: i64 = 16;

impl Translator<'_> {
    /// The string of the one byte `code`.
    pub(super) fn character(&mut self, code: Node) -> Built<Node> {
        self.attempt(Op::Character, &[code], Some(ExitKind::Guard))
    }

    fn has_position(&mut self, text: Node, position: Node) -> Node {
        let index = self.plus(position, -1);
        self.add(Op::Is(Test::InString), &[text, index])
    }

    /// The byte at `position`, which is checked to be one of the string's.
    fn byte_at(&mut self, text: Node, position: Node) -> Built<Node> {
        let index = self.plus(position, -1);
        let place = self.check(Test::InString, &[text, index])?;
        Ok(self.add(Op::Byte, &[place]))
    }

    /// `string.byte` or `string.sub`.
    pub(super) fn part_of_string(
        &mut self,
        intrinsic: Intrinsic,
        text: Node,
        positions: &[Node],
        types: &[Types],
        wanted: Count,
    ) -> Results {
        let mut ends = Vec::new();
        for (&position, &types) in positions.iter().zip(types) {
            let Some(position) = self.key_operand(position, types)? else { return Ok(None) };
            ends.push(position);
        }
        let text = self.expect(text, Type::STRING)?;
        let [start, end] = [1, -1].map(|n| self.int(n));
        match (intrinsic, &ends[..]) {
            (Intrinsic::StringByte, &[]) => self.one_byte(text, start, wanted),
            (Intrinsic::StringByte, &[first]) => self.one_byte(text, first, wanted),
            (Intrinsic::StringByte, &[first, last]) if first == last => self.one_byte(text, first, wanted),
            (Intrinsic::StringByte, &[first, last]) => self.bytes(text, first, last, wanted),
            (_, &[first]) => one(self.ask(Routine::Substring, &[text, first, end])?),
            (_, &[first, last]) => one(self.substring(text, first, last)?),
            _ => Ok(None),
        }
    }

    fn one_byte(&mut self, text: Node, position: Node, wanted: Count) -> Results {
        let inside = |this: &mut Self| this.byte_at(text, position).map(|byte| this.number(byte));
        if self.site().failed_guards == 0 || wanted == Count::Open {
            return one(inside(self)?);
        }
        let is_inside = self.has_position(text, position);
        one(self.choose(is_inside, inside, |this| {
            this.check(Test::Range(Range::new(1, i32::MAX.into())), &[position]).map(|_| this.nil())
        })?)
    }

    /// The bytes that are wanted of those from `first` to `last`, which are checked to be enough and within the string.
    fn bytes(&mut self, text: Node, first: Node, last: Node, wanted: Count) -> Results {
        let count = match wanted {
            Count::Fixed(count) => Some(count.into()),
            Count::Open => self.open_result_count(),
        };
        let Some(count @ 1..) = count.map(|count| count as i64).filter(|&count| count <= MAX_BYTES) else {
            return Ok(None);
        };
        self.check(Test::Range(Range::SIGNED_HALF), &[last])?;
        let distance = self.binary(Binary::Sub, last, first);
        let relation = if wanted == Count::Open { Relation::Equal } else { Relation::GreaterOrEqual };
        let are_enough = self.compare_to(relation, distance, count - 1);
        self.require(are_enough)?;
        let byte = |offset: i64| {
            let position = self.plus(first, offset);
            self.byte_at(text, position).map(|byte| self.number(byte))
        };
        (0..count).map(byte).collect::<Built<_>>().map(Some)
    }

    fn substring(&mut self, text: Node, first: Node, last: Node) -> Built<Node> {
        let by_runtime = |this: &mut Self| this.ask(Routine::Substring, &[text, first, last]);
        if first != last {
            return by_runtime(self);
        }
        let is_inside = self.has_position(text, first);
        let single = |this: &mut Self| this.byte_at(text, first).and_then(|code| this.character(code));
        self.choose(is_inside, single, |this| {
            this.mark_cold();
            by_runtime(this)
        })
    }
}
