//! How 5.1, 5.2 and 5.3 list an instruction.

use super::{Entry, Listing, spaced};
use crate::Constant;
use crate::opcodes::Op::{self, *};
use crate::opcodes::classic::{A, AX, B, BX, C, FIRST_CONSTANT};

/// Constants show as negative numbers.
fn constant_number(index: u32) -> i32 {
    -1 - index as i32
}

impl Listing<'_> {
    /// The entry of the word at `pc`, unless that is shown with the one before.
    pub(super) fn classic_entry(&self, pc: usize) -> Option<Entry> {
        let has_batch_word = pc.checked_sub(1).is_some_and(|before| {
            let word = self.proto.code[before];
            self.set.op(word) == SetList && C.get(word) == 0 && !self.proto.untagged.contains(before)
        });
        let word = self.proto.code[pc];
        let op = self.set.op(word);
        (!has_batch_word).then(|| Entry {
            operands: self.classic_operands(op, word),
            remarks: self.classic_remarks(op, pc),
        })
    }

    fn classic_operands(&self, op: Op, word: u32) -> String {
        let a = A.get(word) as i32;
        let [b, c] = [B, C]
            .map(|field| field.get(word))
            .map(|operand| operand.checked_sub(FIRST_CONSTANT).map_or(operand as i32, constant_number));
        let is_original = self.set.is_original();
        match op {
            LoadKx | Close => spaced([a]),
            ExtraArg => spaced([constant_number(AX.get(word))]),
            LoadK | GetGlobal | SetGlobal => spaced([a, constant_number(BX.get(word))]),
            Closure => spaced([a, BX.get(word) as i32]),
            Jmp if is_original => spaced([BX.get_signed(word)]),
            TForLoop if is_original => spaced([a, c]),
            Jmp | ForLoop | ForPrep | TForLoop => spaced([a, BX.get_signed(word)]),
            Test | TForCall if !is_original => spaced([a, c]),
            Move | LoadNil | GetUpval | SetUpval | Unm | BNot | Not | Len | Return | Vararg => spaced([a, b]),
            _ => spaced([a, b, c]),
        }
    }

    fn classic_remarks(&self, op: Op, pc: usize) -> Vec<String> {
        let word = self.proto.code[pc];
        let [b, c] = [B, C].map(|field| Some(self.constant(field.get(word).checked_sub(FIRST_CONSTANT)?)));
        let shows_both = match op {
            Mod => self.set.has(IDiv),
            SetTable | Eq | Lt | Le => true,
            _ => op.arithmetic().is_some(),
        };
        match op {
            LoadK => vec![self.constant(BX.get(word))],
            ExtraArg => vec![self.constant(AX.get(word))],
            GetGlobal | SetGlobal => match self.proto.constants[BX.get(word) as usize] {
                Constant::Str(name) => vec![self.name(Some(name))],
                _ => vec![],
            },
            GetUpval | SetUpval => vec![self.upvalue(B.get(word))],
            GetTabUp => [self.upvalue(B.get(word))].into_iter().chain(c).collect(),
            SetTabUp => [self.upvalue(A.get(word))].into_iter().chain(b).chain(c).collect(),
            GetTable | Method => c.into_iter().collect(),
            TForLoop if self.set.is_original() => vec![],
            Jmp | ForLoop | ForPrep | TForLoop => vec![format!("to {}", pc as i32 + 2 + BX.get_signed(word))],
            Closure => vec![self.child(BX.get(word))],
            SetList if C.get(word) == 0 => vec![(self.proto.code[pc + 1] as i32).to_string()],
            SetList => vec![C.get(word).to_string()],
            _ if shows_both && (b.is_some() || c.is_some()) => {
                [b, c].map(|side| side.unwrap_or("-".into())).into()
            }
            _ => vec![],
        }
    }
}
