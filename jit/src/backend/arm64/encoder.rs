//! The word for each instruction. `tests/arm64_encoder.rs` compares them with GNU's assembler.
//!
//! A function that gives an `Option` gives none for a constant that the instruction cannot hold. The others panic.

use super::Register;

pub const RETURN: u32 = 0xd65f_03c0;
pub const NOTHING: u32 = 0xd503_201f;

fn field(register: Register) -> u32 {
    u32::from(register.0 % 32)
}

fn operands(to: Register, from: Register) -> u32 {
    field(from) << 5 | field(to)
}

/// `n` as a signed field of so many bits.
fn signed(n: i64, bits: u32) -> Option<u32> {
    (-(1 << (bits - 1))..1 << (bits - 1)).contains(&n).then_some(n as u32 & ((1 << bits) - 1))
}

/// An instruction with a result and one operand.
#[derive(Clone, Copy)]
pub struct Single(u32);

impl Single {
    pub const SCVTF: Single = Single(0x9e62_0000);
    pub const FCVTZS: Single = Single(0x9e78_0000);
    pub const FMOV_FROM_WORD: Single = Single(0x9e67_0000);
    pub const FMOV_TO_WORD: Single = Single(0x9e66_0000);
    pub const SXTW: Single = Single(0x9340_7c00);
    pub const REV: Single = Single(0xdac0_0c00);
    pub const FNEG: Single = Single(0x1e61_4000);
    pub const FABS: Single = Single(0x1e60_c000);
    pub const FSQRT: Single = Single(0x1e61_c000);
    pub const FRINTM: Single = Single(0x1e65_4000);
    pub const FRINTP: Single = Single(0x1e64_c000);
    pub const FCVT_TO_SINGLE: Single = Single(0x1e62_4000);
    pub const FCVT_FROM_SINGLE: Single = Single(0x1e22_c000);
    pub const DUP: Single = Single(0x4e08_0400);

    pub fn of(self, to: Register, from: Register) -> u32 {
        self.0 | operands(to, from)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
}

/// An instruction with a result and two operands.
#[derive(Clone, Copy)]
pub struct Double(u32);

impl Double {
    pub const ADD: Double = Double(0x8b00_0000);
    pub const SUB: Double = Double(0xcb00_0000);
    pub const SUBS: Double = Double(0xeb00_0000);
    pub const AND: Double = Double(0x8a00_0000);
    pub const ANDS: Double = Double(0xea00_0000);
    pub const ORR: Double = Double(0xaa00_0000);
    pub const EOR: Double = Double(0xca00_0000);
    /// In these two the first operand may be the stack pointer.
    pub const ADD_EXTENDED: Double = Double(0x8b20_6000);
    pub const SUBS_EXTENDED: Double = Double(0xeb20_6000);
    pub const MUL: Double = Double(0x9b00_7c00);
    pub const UMULH: Double = Double(0x9bc0_7c00);
    pub const UDIV: Double = Double(0x9ac0_0800);
    pub const LSL: Double = Double(0x9ac0_2000);
    pub const LSR: Double = Double(0x9ac0_2400);
    pub const ASR: Double = Double(0x9ac0_2800);
    pub const ROR: Double = Double(0x9ac0_2c00);
    pub const ROR_HALF: Double = Double(0x1ac0_2c00);
    pub const FADD: Double = Double(0x1e60_2800);
    pub const FSUB: Double = Double(0x1e60_3800);
    pub const FMUL: Double = Double(0x1e60_0800);
    pub const FDIV: Double = Double(0x1e60_1800);
    pub const ADD_LANES: Double = Double(0x4ee0_8400);
    pub const SUB_LANES: Double = Double(0x6ee0_8400);
    pub const AND_LANES: Double = Double(0x4e20_1c00);
    pub const ORR_LANES: Double = Double(0x4ea0_1c00);
    pub const EOR_LANES: Double = Double(0x6e20_1c00);
    pub const FADD_LANES: Double = Double(0x4e60_d400);
    pub const FSUB_LANES: Double = Double(0x4ee0_d400);
    pub const FMUL_LANES: Double = Double(0x6e60_dc00);
    pub const FDIV_LANES: Double = Double(0x6e60_fc00);

    pub fn of(self, to: Register, a: Register, b: Register) -> u32 {
        self.0 | field(b) << 16 | operands(to, a)
    }

    /// The same with its second operand shifted. It is one from `ADD` to `EOR`.
    pub fn shifting(self, shift: Shift, count: u32) -> Double {
        Double(self.0 | (shift as u32) << 22 | (count % 64) << 10)
    }

    /// The same with a constant for its second operand. It is one from `AND` to `EOR`.
    pub fn with_mask(self, to: Register, from: Register, mask: u64) -> Option<u32> {
        const OPERATION: u32 = 0xe000_0000;
        Some(self.0 & OPERATION | 0x1200_0000 | mask_field(mask)? << 10 | operands(to, from))
    }
}

/// A mask can be an operand if it repeats one pattern of 2 to 64 bits, which is one run of ones, rotated.
fn mask_field(mask: u64) -> Option<u32> {
    if mask == 0 || mask == u64::MAX {
        return None;
    }
    let run_starts = mask & !mask.rotate_left(1);
    let start = run_starts.trailing_zeros();
    let aligned = mask.rotate_right(start);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    if mask.rotate_right(period) != mask {
        return None;
    }
    let rotation = start.wrapping_neg() % period;
    // The period is in the leading ones of the field for the length, and in one more bit if it is 64.
    let length = ((period * 2).wrapping_neg() | (ones - 1)) % 64;
    Some((period / 64) << 12 | rotation << 6 | length)
}

/// `to = from + n`. Either may be the stack pointer.
pub fn add_immediate(to: Register, from: Register, n: i64) -> Option<u32> {
    let operation = if n < 0 { 0xd100_0000 } else { 0x9100_0000 };
    Some(operation | sum_field(n.unsigned_abs())? | operands(to, from))
}

pub fn compare_immediate(register: Register, n: i64) -> Option<u32> {
    let operation = if n < 0 { 0xb100_001f } else { 0xf100_001f };
    Some(operation | sum_field(n.unsigned_abs())? | field(register) << 5)
}

/// Twelve bits, which may be shifted by twelve.
fn sum_field(n: u64) -> Option<u32> {
    match n {
        ..0x1000 => Some((n as u32) << 10),
        _ if n & !0xff_f000 == 0 => Some(1 << 22 | (n as u32 >> 12) << 10),
        _ => None,
    }
}

/// `to = sum + a * b`, or `sum - a * b`.
pub fn multiply_add(to: Register, [sum, a, b]: [Register; 3], subtracts: bool) -> u32 {
    Double(0x9b00_0000 | u32::from(subtracts) << 15 | field(sum) << 10).of(to, a, b)
}

pub fn shift_immediate(shift: Shift, to: Register, from: Register, count: u32) -> u32 {
    let count = count % 64;
    let (operation, rotation, top) = match shift {
        Shift::Left => (0xd340_0000, (64 - count) % 64, 63 - count),
        Shift::Right => (0xd340_0000, count, 63),
        Shift::RightSigned => (0x9340_0000, count, 63),
    };
    operation | rotation << 16 | top << 10 | operands(to, from)
}

pub fn rotate_right(to: Register, from: Register, count: u32, is_half: bool) -> u32 {
    let (operation, width) = if is_half { (0x1380_0000, 32) } else { (0x93c0_0000, 64) };
    Double(operation | (count % width) << 10).of(to, from, from)
}

/// What a move of 16 bits does with the rest of the register.
#[derive(Clone, Copy)]
pub enum Rest {
    Zeros,
    Ones,
    Kept,
}

/// Puts `bits` in one of the four quarters of `to`.
pub fn move_quarter(to: Register, quarter: u32, bits: u16, rest: Rest) -> u32 {
    let (operation, bits) = match rest {
        Rest::Zeros => (0xd280_0000, bits),
        Rest::Ones => (0x9280_0000, !bits),
        Rest::Kept => (0xf280_0000, bits),
    };
    operation | quarter << 21 | u32::from(bits) << 5 | field(to)
}

/// It can hold zero, and a float with four bits of fraction and an exponent from -3 to 4.
pub fn move_float(to: Register, bits: u64) -> Option<u32> {
    if bits == 0 {
        return Some(0x2f00_e400 | field(to));
    }
    let is_short = bits.trailing_zeros() >= 48 && matches!(bits >> 54 & 0x1ff, 0x100 | 0xff);
    let short = (bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u32;
    is_short.then(|| 0x1e60_1000 | short << 13 | field(to))
}

/// Without a second operand it compares with zero.
pub fn compare_floats(a: Register, b: Option<Register>) -> u32 {
    0x1e60_2000 | b.map_or(8, |b| field(b) << 16) | field(a) << 5
}

/// A state of the flags, by the processor's number for it.
#[derive(Clone, Copy)]
pub struct Condition(u32);

impl Condition {
    pub const EQ: Condition = Condition(0);
    pub const HS: Condition = Condition(2);
    pub const VS: Condition = Condition(6);
    pub const HI: Condition = Condition(8);
    pub const GE: Condition = Condition(10);
    pub const GT: Condition = Condition(12);

    pub fn negated(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    pub fn select(self, to: Register, if_so: Register, if_not: Register) -> u32 {
        Double(0x9a80_0000 | self.0 << 12).of(to, if_so, if_not)
    }

    pub fn select_float(self, to: Register, if_so: Register, if_not: Register) -> u32 {
        Double(0x1e60_0c00 | self.0 << 12).of(to, if_so, if_not)
    }

    /// Adds one to `register` if it holds.
    pub fn increment(self, register: Register) -> u32 {
        Double(0x9a80_0400 | self.negated().0 << 12).of(register, register, register)
    }
}

/// What a jump can depend on.
#[derive(Clone, Copy)]
pub enum Test {
    Flags(Condition),
    /// Whether the register has any bit set.
    Any(Register, bool),
    /// Whether it has this one.
    Bit(Register, u8, bool),
}

impl Test {
    pub fn negated(self) -> Test {
        match self {
            Test::Flags(condition) => Test::Flags(condition.negated()),
            Test::Any(register, is_set) => Test::Any(register, !is_set),
            Test::Bit(register, bit, is_set) => Test::Bit(register, bit, !is_set),
        }
    }

    /// A jump by so many bytes if it holds.
    pub fn jump(self, distance: i64) -> Option<u32> {
        let (word, bits) = match self {
            Test::Flags(condition) => (0x5400_0000 | condition.0, 19),
            Test::Any(register, is_set) => (0xb400_0000 | u32::from(is_set) << 24 | field(register), 19),
            Test::Bit(register, bit, is_set) => {
                let bit = u32::from(bit / 32) << 31 | u32::from(bit % 32) << 19;
                (0x3600_0000 | u32::from(is_set) << 24 | bit | field(register), 14)
            }
        };
        Some(word | signed(distance / 4, bits)? << 5)
    }
}

pub fn jump(distance: i64) -> u32 {
    0x1400_0000 | signed(distance / 4, 26).expect("no code is so large")
}

pub fn jump_to(register: Register) -> u32 {
    0xd61f_0000 | field(register) << 5
}

pub fn call(register: Register) -> u32 {
    0xd63f_0000 | field(register) << 5
}

/// Loads a word or a float from near the instruction, once `with_distance` has said where.
pub fn load_literal(to: Register, is_float: bool) -> u32 {
    0x5800_0000 | u32::from(is_float) << 26 | field(to)
}

pub fn with_distance(load_literal: u32, distance: i64) -> Option<u32> {
    Some(load_literal | signed(distance / 4, 19)? << 5)
}

/// A load or a store, and the logarithm of its size.
#[derive(Clone, Copy)]
pub struct Access(u32, pub u8);

impl Access {
    pub const LDRB: Access = Access(0x3840_0000, 0);
    pub const LDRSB: Access = Access(0x3880_0000, 0);
    pub const LDRH: Access = Access(0x7840_0000, 1);
    pub const LDRSH: Access = Access(0x7880_0000, 1);
    pub const LDR_HALF: Access = Access(0xb840_0000, 2);
    pub const LDRSW: Access = Access(0xb880_0000, 2);
    pub const LDR: Access = Access(0xf840_0000, 3);
    pub const LDR_SINGLE: Access = Access(0xbc40_0000, 2);
    pub const LDR_FLOAT: Access = Access(0xfc40_0000, 3);
    pub const LDR_VECTOR: Access = Access(0x3cc0_0000, 4);

    /// The store of what this loads.
    pub fn store(self) -> Access {
        let direction = if self.1 == 4 { 1 << 22 } else { 3 << 22 };
        Access(self.0 & !direction, self.1)
    }

    /// The offset is a small one, or a positive multiple of the size.
    pub fn at(self, register: Register, base: Register, offset: i64) -> Option<u32> {
        let count = offset >> self.1;
        let is_scaled = count << self.1 == offset && (0..0x1000).contains(&count);
        let offset = if is_scaled { 1 << 24 | (count as u32) << 10 } else { signed(offset, 9)? << 12 };
        Some(self.0 | offset | operands(register, base))
    }

    /// The index counts bytes, or items of the size.
    pub fn indexed(self, register: Register, base: Register, index: Register, shift: u8) -> Option<u32> {
        let word = Double(self.0 | 0x20_6800 | u32::from(shift != 0) << 12).of(register, base, index);
        (shift == 0 || shift == self.1).then_some(word)
    }

    /// It moves `base`: down before the access, or up after it.
    pub fn moving(self, register: Register, base: Register, change: i64) -> Option<u32> {
        let order = if change < 0 { 0xc00 } else { 0x400 };
        Some(self.0 | signed(change, 9)? << 12 | order | operands(register, base))
    }
}

/// Loads or stores two words or two floats, which are so many words from `base`.
pub fn pair(
    [first, second]: [Register; 2],
    is_float: bool,
    is_load: bool,
    base: Register,
    words: i64,
) -> u32 {
    let operation = if is_float { 0x6d00_0000 } else { 0xa900_0000 };
    let offset = signed(words, 7).expect("the pair is near");
    operation | u32::from(is_load) << 22 | offset << 15 | field(second) << 10 | operands(first, base)
}
