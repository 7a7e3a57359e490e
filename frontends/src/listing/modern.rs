//! How 5.4 and 5.5 list an instruction.

use super::{Entry, Listing, spaced};
use crate::names::ARITHMETIC_EVENTS;
use crate::opcodes::Op::{self, *};
use crate::opcodes::modern::{A, AX, B, BX, C, FIRST_ARITHMETIC_EVENT, K};

/// A count that is stored plus one, as in "2 out".
fn flow(field: u32, direction: &str) -> String {
    field.checked_sub(1).map_or(format!("all {direction}"), |count| format!("{count} {direction}"))
}

impl Listing<'_> {
    pub(super) fn modern_entry(&self, pc: usize) -> Entry {
        let word = self.proto.code[pc];
        let op = self.set.op(word);
        let shows_flag = match op {
            SetTabUp | SetTable | SetI | SetField | Method | TailCall | Return => true,
            NewTable | SetList | Vararg => self.set.is_latest(),
            _ => false,
        };
        let flag = if shows_flag && K.get(word) != 0 { "k" } else { "" };
        Entry { operands: self.modern_operands(op, word) + flag, remarks: self.modern_remarks(op, pc) }
    }

    fn modern_operands(&self, op: Op, word: u32) -> String {
        let (small, large) = self.set.size_fields();
        let [a, b, c, k, bx] = [A, B, C, K, BX].map(|field| field.get(word) as i32);
        match op {
            Return0 => String::new(),
            LoadKx | LoadFalse | LFalseSkip | LoadTrue | Close | Tbc | Return1 | VarargPrep => spaced([a]),
            Jmp => spaced([AX.get_signed(word)]),
            ExtraArg => spaced([AX.get(word)]),
            Move | LoadNil | GetUpval | SetUpval | Unm | BNot | Not | Len | Concat => spaced([a, b]),
            LoadI | LoadF => spaced([a, BX.get_signed(word)]),
            LoadK | ForLoop | ForPrep | TForPrep | TForLoop | Closure | ErrNNil => spaced([a, bx]),
            Test => spaced([a, k]),
            TForCall => spaced([a, c]),
            Vararg if !self.set.is_latest() => spaced([a, c]),
            Eq | Lt | Le | EqK | TestSet => spaced([a, b, k]),
            EqI | LtI | LeI | GtI | GeI => spaced([a, B.get_signed(word), k]),
            AddI | ShrI | ShlI => spaced([a, b, C.get_signed(word)]),
            MmBinI => spaced([a, B.get_signed(word), c, k]),
            MmBinK => spaced([a, b, c, k]),
            NewTable | SetList => spaced([A, small, large].map(|field| field.get(word))),
            _ => spaced([a, b, c]),
        }
    }

    fn modern_remarks(&self, op: Op, pc: usize) -> Vec<String> {
        let word = self.proto.code[pc];
        let [a, b, c, bx] = [A, B, C, BX].map(|field| field.get(word));
        let k = K.get(word) != 0;
        let value = k.then(|| self.constant(c));
        let extra = || AX.get(self.proto.code[pc + 1]);
        let size = |large: u32| (u64::from(large) + u64::from(extra()) * u64::from(C.max + 1)).to_string();
        let to = |offset: i32| format!("to {}", pc as i32 + 2 + offset);
        let event = || format!("__{}", ARITHMETIC_EVENTS[(c - FIRST_ARITHMETIC_EVENT) as usize]);
        let flip = k.then(|| "flip".to_owned());
        let (remarks, last) = match op {
            LoadK => (vec![self.constant(bx)], None),
            LoadKx => (vec![self.constant(extra())], None),
            LoadNil => (vec![format!("{} out", b + 1)], None),
            GetUpval | SetUpval => (vec![self.upvalue(b)], None),
            GetTabUp => (vec![self.upvalue(b), self.constant(c)], None),
            GetField | AddK | SubK | MulK | ModK | PowK | DivK | IDivK | BAndK | BOrK | BXorK => {
                (vec![self.constant(c)], None)
            }
            SetTabUp => (vec![self.upvalue(a), self.constant(b)], value),
            SetField => (vec![self.constant(b)], value),
            SetTable | SetI | Method => (vec![], value),
            NewTable => (vec![size(self.set.size_fields().1.get(word))], None),
            SetList => (vec![], k.then(|| size(c))),
            MmBin => (vec![event()], None),
            MmBinI => (vec![event()], flip),
            MmBinK => (vec![event(), self.constant(b)], flip),
            EqK => (vec![self.constant(b)], None),
            Jmp => (vec![to(AX.get_signed(word))], None),
            Call => (vec![flow(b, "in"), flow(c, "out")], None),
            TailCall => (vec![format!("{} in", b as i32 - 1)], None),
            Return => (vec![flow(b, "out")], None),
            Vararg => (vec![flow(c, "out")], None),
            ForLoop | TForLoop => (vec![to(-(bx as i32))], None),
            ForPrep => (vec!["exit".into(), to(bx as i32 + 1)], None),
            TForPrep => (vec![to(bx as i32)], None),
            Closure => (vec![self.child(bx)], None),
            ErrNNil => (vec![self.constant(bx.wrapping_sub(1))], None),
            _ => (vec![], None),
        };
        remarks.into_iter().chain(last).collect()
    }
}
