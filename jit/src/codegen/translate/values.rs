//! The operations that only give a value.

use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use vm::tier::{layout, runtime};

use super::Translator;
use crate::codegen::TRUSTED;
use crate::ir::{Binary, IntCC, Op, Unary, V, Width};

impl Translator<'_> {
    pub(super) fn computation(&mut self, op: Op) -> Value {
        let operands: Vec<_> = op.operands().map(|operand| self.get(operand)).collect();
        let ins = self.cursor.ins();
        match (op, &operands[..]) {
            (Op::Binary(binary, ..), &[a, b]) => match binary {
                Binary::Add => ins.iadd(a, b),
                Binary::Sub => ins.isub(a, b),
                Binary::Mul => ins.imul(a, b),
                Binary::MulHigh => ins.umulhi(a, b),
                Binary::Div => ins.udiv(a, b),
                Binary::And => ins.band(a, b),
                Binary::Or => ins.bor(a, b),
                Binary::Xor => ins.bxor(a, b),
                Binary::ShiftLeft => ins.ishl(a, b),
                Binary::ShiftRight => ins.ushr(a, b),
                Binary::ShiftRightSigned => ins.sshr(a, b),
                Binary::FloatAdd => ins.fadd(a, b),
                Binary::FloatSub => ins.fsub(a, b),
                Binary::FloatMul => ins.fmul(a, b),
                Binary::FloatDiv => ins.fdiv(a, b),
            },
            (Op::Unary(unary, _), &[a]) => match unary {
                Unary::ToFloat => ins.fcvt_from_sint(F64, a),
                Unary::ToInt => ins.fcvt_to_sint_sat(I64, a),
                Unary::FromBits => ins.bitcast(F64, MemFlagsData::new(), a),
                Unary::ToBits => ins.bitcast(I64, MemFlagsData::new(), a),
                Unary::Extend32 => {
                    let half = ins.ireduce(I32, a);
                    self.cursor.ins().sextend(I64, half)
                }
                Unary::FloatNegate => ins.fneg(a),
                Unary::FloatAbs => ins.fabs(a),
                Unary::Sqrt => ins.sqrt(a),
                Unary::Floor => ins.floor(a),
                Unary::Ceil => ins.ceil(a),
            },
            (Op::Compare(condition, ..), &[a, b]) => ins.icmp(condition, a, b),
            (Op::FloatCompare(condition, ..), &[a, b]) => ins.fcmp(condition, a, b),
            (Op::Not(_), &[condition]) => ins.bxor_imm_u(condition, 1),
            (Op::Checked(_), &[value]) => value,
            (Op::Select(..), &[condition, a, b]) => ins.select(condition, a, b),
            (Op::Load(width, _, offset), &[address]) => match width {
                Width::Byte => ins.uload8(I64, TRUSTED, address, offset),
                Width::Quarter => ins.uload16(I64, TRUSTED, address, offset),
                Width::Single => {
                    let single = ins.load(F32, TRUSTED, address, offset);
                    self.cursor.ins().fpromote(F64, single)
                }
                Width::Half => ins.uload32(TRUSTED, address, offset),
                Width::Word => ins.load(I64, TRUSTED, address, offset),
                Width::Float => ins.load(F64, TRUSTED, address, offset),
            },
            (Op::StackPointer, _) => ins.get_stack_pointer(I64),
            (Op::Second(_), &[first]) => {
                let dfg = &self.cursor.func.dfg;
                dfg.inst_results(dfg.value_def(first).unwrap_inst())[1]
            }
            _ => unreachable!("{op:?} is not in a block"),
        }
    }

    /// Walks the chain of a dictionary's bucket.
    pub(super) fn find(&mut self, operands: [V; 3], tag: u8, is_cold: bool) -> Value {
        let [entries, hash, key] = operands.map(|operand| self.get(operand));
        let ((follow, [link]), (done, [slot])) = (self.new_block(), self.new_block());
        let mask = self.cursor.ins().uload32(TRUSTED, entries, layout::DICTIONARY_MASK);
        let (bucket, two) = (self.cursor.ins().band(hash, mask), self.word(2));
        let bucket = self.cursor.ins().ishl(bucket, two);
        let bucket = self.cursor.ins().isub(entries, bucket);
        let first = self.cursor.ins().uload32(TRUSTED, bucket, layout::DICTIONARY_FIRST_BUCKET);
        self.cursor.ins().jump(follow, &[first.into()]);

        self.start(follow, is_cold);
        let (absent, (differs, [])) = (self.word(&raw const runtime::NIL_SLOT as usize), self.new_block());
        self.go_on_if(link, true, done, &[absent.into()], is_cold);
        let (three, before) = (self.word(3), self.word(layout::ENTRY_SIZE as usize));
        let offset = self.cursor.ins().ishl(link, three);
        let end = self.cursor.ins().iadd(entries, offset);
        let entry = self.cursor.ins().isub(end, before);
        let bits = self.cursor.ins().load(I64, TRUSTED, entry, layout::ENTRY_KEY_BITS);
        let has_bits = self.cursor.ins().icmp(IntCC::Equal, bits, key);
        self.go_on_if(has_bits, true, differs, &[], is_cold);
        let (actual, tag) =
            (self.cursor.ins().uload8(I64, TRUSTED, entry, layout::ENTRY_KEY_TAG), self.word(tag.into()));
        let has_tag = self.cursor.ins().icmp(IntCC::Equal, actual, tag);
        self.cursor.ins().brif(has_tag, done, &[entry.into()], differs, &[]);

        self.start(differs, is_cold);
        let next = self.cursor.ins().uload32(TRUSTED, entry, layout::ENTRY_NEXT);
        self.cursor.ins().jump(follow, &[next.into()]);
        self.start(done, is_cold);
        slot
    }
}
