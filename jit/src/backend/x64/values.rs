//! The instructions that compute, load and store.

use std::num::NonZeroU8;

use cranelift_assembler_x64::{Fixed, TrapCode};

use super::assembler::{Memory, Operand, at, emit, indexed};
use super::{RAX, RCX, RDX, Register, RegisterSet, VM, XMM15};
use crate::backend::Emitter;
use crate::backend::moves::Location;
use crate::machine::{Address, Binary, Class, Op, Unary, V, Width};

/// The modes of `roundsd`, with the bit that keeps it from raising a flag.
const ROUND_DOWN: u8 = 9;
const ROUND_UP: u8 = 10;
const SIGN_BIT: u64 = 1 << 63;

impl Emitter<'_> {
    pub(in crate::backend) fn binary(&mut self, value: V, op: Binary, a: V, b: V) {
        match op {
            Binary::MulHigh | Binary::Div => self.double_width(value, op, a, b),
            _ if op.class() == Class::Float => self.float_binary(value, op, a, b),
            _ if op.is_commutative() || op == Binary::Sub => self.arithmetic(value, op, a, b),
            _ => self.shift(value, op, a, b),
        }
    }

    /// Puts `address` in the register that `choose` gives once the parts of that are locked.
    pub(in crate::backend) fn compute_address(
        &mut self,
        address: Address,
        choose: impl FnOnce(&mut Self) -> Register,
    ) {
        let memory = self.memory(address);
        let result = choose(self);
        emit!(self.asm, leaq_rm(result, memory));
    }

    /// The value, if an instruction can hold it.
    pub(super) fn immediate(&self, value: V) -> Option<i32> {
        if let Op::Int(n) = self.graph[value] { n.try_into().ok() } else { None }
    }

    pub(super) fn folded_load(&self, value: V) -> Option<(Width, Address)> {
        match self.graph[value] {
            Op::Load(width, address) if !self.liveness.is_placed(value) => Some((width, address)),
            _ => None,
        }
    }

    /// A constant base may take the scratch register. The index is no constant.
    pub(super) fn memory(&mut self, address: Address) -> Memory {
        self.prepare_address(address);
        let near_vm = match self.graph[address.base] {
            Op::Int(n) => i32::try_from(n + i64::from(address.offset) - self.linkage.anchors.vm as i64).ok(),
            _ => None,
        };
        let (base, offset) =
            near_vm.map_or_else(|| (self.in_register(address.base), address.offset), |near| (VM, near));
        match address.index {
            Some((index, shift)) => indexed(base, self.in_register(index), shift, offset),
            None => at(base, offset),
        }
    }

    fn operand(&mut self, value: V) -> Operand {
        if let Some((_, address)) = self.folded_load(value) {
            return Operand::Memory(self.memory(address));
        }
        let location = self.anywhere(value);
        self.asm.operand(location)
    }

    /// The register of `value`, with a copy of `first` in it. It is none that the operation has locked for
    /// anything else.
    fn define_as_copy(&mut self, value: V, first: V) -> Register {
        let others = self.locked;
        let source = self.location_of(first);
        self.locked = others | source.registers();
        let result = self.define(value, source.registers() - others);
        self.asm.copy(self.class_of(value), Location::Register(result), source);
        result
    }

    fn arithmetic(&mut self, value: V, op: Binary, a: V, b: V) {
        let can_overwrite = |operand: V| self.register_of(operand).is_some() && self.dies_here(operand);
        let swaps =
            op.is_commutative() && self.liveness.is_placed(b) && can_overwrite(b) && !can_overwrite(a);
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        if op == Binary::And && self.graph[b] == Op::Int(u32::MAX.into()) {
            let source = self.operand(a);
            let result = self.define(value, self.locked);
            return emit!(self.asm, movl_rm(result, source));
        }
        if let Some(n) = self.immediate(b) {
            return self.arithmetic_with_immediate(value, op, a, n);
        }
        let second = self.operand(b);
        if let (Binary::Add, Some(first), Operand::Register(second)) = (op, self.register_of(a), second) {
            self.lock(first);
            let result = self.define(value, self.locked);
            return match result {
                _ if result == first => emit!(self.asm, addq_rm(result, second)),
                _ if result == second => emit!(self.asm, addq_rm(result, first)),
                _ => emit!(self.asm, leaq_rm(result, indexed(first, second, 0, 0))),
            };
        }
        let result = self.define_as_copy(value, a);
        match op {
            Binary::Add => emit!(self.asm, addq_rm(result, second)),
            Binary::Sub => emit!(self.asm, subq_rm(result, second)),
            Binary::Mul => emit!(self.asm, imulq_rm(result, second)),
            Binary::And => emit!(self.asm, andq_rm(result, second)),
            Binary::Or => emit!(self.asm, orq_rm(result, second)),
            _ => emit!(self.asm, xorq_rm(result, second)),
        }
    }

    fn arithmetic_with_immediate(&mut self, value: V, op: Binary, a: V, n: i32) {
        if matches!(op, Binary::Add | Binary::Mul) {
            let source = self.in_register(a);
            let result = self.define(value, self.locked);
            return match op {
                Binary::Add => emit!(self.asm, leaq_rm(result, at(source, n))),
                _ => emit!(self.asm, imulq_rmi_sxl(result, source, n)),
            };
        }
        let result = self.define_as_copy(value, a);
        macro_rules! either {
            ($short:ident, $long:ident) => {
                match i8::try_from(n) {
                    Ok(small) => emit!(self.asm, $short(result, small)),
                    Err(_) => emit!(self.asm, $long(result, n)),
                }
            };
        }
        match op {
            Binary::Sub => either!(subq_mi_sxb, subq_mi_sxl),
            Binary::And => either!(andq_mi_sxb, andq_mi_sxl),
            Binary::Or => either!(orq_mi_sxb, orq_mi_sxl),
            _ => either!(xorq_mi_sxb, xorq_mi_sxl),
        }
    }

    fn shift(&mut self, value: V, op: Binary, a: V, count: V) {
        let known = if let Op::Int(n) = self.graph[count] { Some(n as u8 % 64) } else { None };
        if known.is_none() {
            let source = self.location_of(count);
            self.asm.copy(Class::Word, Location::Register(RCX), source);
        }
        let result = self.define_as_copy(value, a);
        macro_rules! either {
            ($by_constant:ident, $by_register:ident) => {
                match known {
                    Some(n) => emit!(self.asm, $by_constant(result, n)),
                    None => emit!(self.asm, $by_register(result, Fixed(RCX))),
                }
            };
        }
        match op {
            Binary::ShiftLeft => either!(shlq_mi, shlq_mc),
            Binary::ShiftRight => either!(shrq_mi, shrq_mc),
            Binary::ShiftRightSigned => either!(sarq_mi, sarq_mc),
            Binary::RotateLeft => either!(rolq_mi, rolq_mc),
            _ => either!(roll_mi, roll_mc),
        }
    }

    /// The instructions that work on rdx and rax.
    fn double_width(&mut self, value: V, op: Binary, a: V, b: V) {
        let first = self.location_of(a);
        let second = self.location_of(b);
        self.asm.copy(Class::Word, Location::Register(RCX), second);
        self.locked = first.registers();
        self.release_dead(self.graph[value]);
        self.vacate(RegisterSet::NONE.with(RAX).with(RDX), RegisterSet::ALL);
        self.asm.copy(Class::Word, Location::Register(RAX), first);
        if op == Binary::MulHigh {
            emit!(self.asm, mulq_m(Fixed(RAX), Fixed(RDX), RCX));
            return self.hold(RDX, value, false);
        }
        emit!(self.asm, xorl_rm(RDX, RDX));
        emit!(self.asm, divq_m(Fixed(RAX), Fixed(RDX), RCX, TrapCode(NonZeroU8::MIN)));
        self.hold(RAX, value, false);
    }

    /// As `define_as_copy`, for an operation on `first` and `second`, which is locked.
    fn define_for_pair(&mut self, value: V, first: V, second: V) -> Register {
        if first == second {
            self.locked = RegisterSet::NONE;
        }
        self.define_as_copy(value, first)
    }

    fn float_binary(&mut self, value: V, op: Binary, a: V, b: V) {
        let second = self.operand(b);
        let result = self.define_for_pair(value, a, b);
        match op {
            Binary::FloatAdd => emit!(self.asm, addsd_a(result, second)),
            Binary::FloatSub => emit!(self.asm, subsd_a(result, second)),
            Binary::FloatMul => emit!(self.asm, mulsd_a(result, second)),
            Binary::FloatDiv => emit!(self.asm, divsd_a(result, second)),
            Binary::FloatMin => emit!(self.asm, minsd_a(result, second)),
            _ => emit!(self.asm, maxsd_a(result, second)),
        }
    }

    /// Both operands are in registers, as one in memory would have to be aligned.
    pub(in crate::backend) fn lanes(&mut self, value: V, op: Binary, a: V, b: V) {
        let second = self.in_register(b);
        let result = self.define_for_pair(value, a, b);
        match op {
            Binary::Add => emit!(self.asm, paddq_a(result, second)),
            Binary::Sub => emit!(self.asm, psubq_a(result, second)),
            Binary::And => emit!(self.asm, pand_a(result, second)),
            Binary::Or => emit!(self.asm, por_a(result, second)),
            Binary::Xor => emit!(self.asm, pxor_a(result, second)),
            Binary::FloatAdd => emit!(self.asm, addpd_a(result, second)),
            Binary::FloatSub => emit!(self.asm, subpd_a(result, second)),
            Binary::FloatMul => emit!(self.asm, mulpd_a(result, second)),
            Binary::FloatDiv => emit!(self.asm, divpd_a(result, second)),
            other => unreachable!("{other:?} has no form for vectors"),
        }
    }

    pub(in crate::backend) fn unary(&mut self, value: V, op: Unary, a: V) {
        if matches!(op, Unary::ToFloat | Unary::Truncate | Unary::FromBits | Unary::ToBits | Unary::Extend32)
        {
            return self.convert(value, op, a);
        }
        if op == Unary::Splat {
            let source = self.in_register(a);
            let result = self.define(value, self.locked);
            return emit!(self.asm, movddup_a(result, source));
        }
        // An instruction that writes part of a register waits for what was in the rest, so these work in place.
        let result = self.define_as_copy(value, a);
        match op {
            Unary::SwapBytes => emit!(self.asm, bswapq_o(result)),
            Unary::FloatNegate => {
                self.asm.copy(Class::Float, Location::Register(XMM15), Location::Constant(SIGN_BIT));
                emit!(self.asm, xorps_a(result, XMM15));
            }
            Unary::FloatAbs => {
                self.asm.copy(Class::Float, Location::Register(XMM15), Location::Constant(!SIGN_BIT));
                emit!(self.asm, andps_a(result, XMM15));
            }
            Unary::Sqrt => emit!(self.asm, sqrtsd_a(result, result)),
            Unary::Floor => emit!(self.asm, roundsd_rmi(result, result, ROUND_DOWN)),
            Unary::Ceil => emit!(self.asm, roundsd_rmi(result, result, ROUND_UP)),
            Unary::ToSingle => emit!(self.asm, cvtsd2ss_a(result, result)),
            Unary::RoundToSingle => {
                emit!(self.asm, cvtsd2ss_a(result, result));
                emit!(self.asm, cvtss2sd_a(result, result));
            }
            _ => emit!(self.asm, cvtss2sd_a(result, result)),
        }
    }

    fn convert(&mut self, value: V, op: Unary, a: V) {
        let source = self.operand(a);
        let result = self.define(value, self.locked);
        match (op, source) {
            (Unary::ToFloat, _) => {
                emit!(self.asm, xorps_a(result, result));
                emit!(self.asm, cvtsi2sdq_a(result, source));
            }
            (Unary::Truncate, _) => emit!(self.asm, cvttsd2si_aq(result, source)),
            (Unary::Extend32, _) => emit!(self.asm, movslq_rm(result, source)),
            (Unary::FromBits, Operand::Register(word)) => emit!(self.asm, movq_a(result, word)),
            (Unary::ToBits, Operand::Register(float)) => emit!(self.asm, movq_b(result, float)),
            _ => self.asm.load(self.class_of(value), result, source),
        }
    }

    pub(in crate::backend) fn load(&mut self, value: V, width: Width, address: Address) {
        let memory = self.memory(address);
        let result = self.define(value, self.locked);
        match width {
            Width::Byte => emit!(self.asm, movzbl_rm(result, memory)),
            Width::Quarter => emit!(self.asm, movzwl_rm(result, memory)),
            Width::Half => emit!(self.asm, movl_rm(result, memory)),
            Width::SignedByte => emit!(self.asm, movsbq_rm(result, memory)),
            Width::SignedQuarter => emit!(self.asm, movswq_rm(result, memory)),
            Width::SignedHalf => emit!(self.asm, movslq_rm(result, memory)),
            Width::Single => {
                emit!(self.asm, movss_a_m(result, memory));
                emit!(self.asm, cvtss2sd_a(result, result));
            }
            _ => self.asm.load(self.class_of(value), result, Operand::Memory(memory)),
        }
    }

    pub(in crate::backend) fn store(&mut self, width: Width, address: Address, stored: V) {
        let constant = if let Location::Constant(bits) = self.anywhere(stored) { Some(bits) } else { None };
        let source = constant.is_none().then(|| self.in_register(stored));
        let memory = self.memory(address);
        match (width, source, constant.unwrap_or(0)) {
            (Width::Byte | Width::SignedByte, Some(source), _) => emit!(self.asm, movb_mr(memory, source)),
            (Width::Byte | Width::SignedByte, None, bits) => emit!(self.asm, movb_mi(memory, bits as u8)),
            (Width::Quarter | Width::SignedQuarter, Some(source), _) => {
                emit!(self.asm, movw_mr(memory, source))
            }
            (Width::Quarter | Width::SignedQuarter, None, bits) => {
                emit!(self.asm, movw_mi(memory, bits as u16))
            }
            (Width::Half | Width::SignedHalf, Some(source), _) => emit!(self.asm, movl_mr(memory, source)),
            (Width::Half | Width::SignedHalf, None, bits) => emit!(self.asm, movl_mi(memory, bits as u32)),
            (Width::Single, Some(source), _) => {
                self.asm.load(Class::Float, XMM15, Operand::Register(source));
                emit!(self.asm, cvtsd2ss_a(XMM15, XMM15));
                emit!(self.asm, movss_c_m(memory, XMM15));
            }
            (Width::Single, None, bits) => {
                emit!(self.asm, movl_mi(memory, (f64::from_bits(bits) as f32).to_bits()))
            }
            (_, Some(source), _) => self.asm.store(self.class_of(stored), memory, source),
            (_, None, bits) if let Ok(n) = i32::try_from(bits as i64) => {
                emit!(self.asm, movq_mi_sxl(memory, n))
            }
            (_, None, bits) => {
                // A constant address has taken the scratch register for words.
                let class =
                    if matches!(self.graph[address.base], Op::Int(_)) { Class::Float } else { Class::Word };
                self.asm.copy(class, Location::Register(Register::scratch(class)), Location::Constant(bits));
                self.asm.store(class, memory, Register::scratch(class));
            }
        }
    }
}
