//! Short runs of instructions that do not depend on where values are. None changes the flags unless it is a test, and
//! any may change `SECOND_SCRATCH`.

use vm::tier::layout;

use super::conditions::condition_of;
use super::encoder::{self, Access, Condition, Double, Rest, Shift, Test};
use super::{Register, SCRATCH, SECOND_FLOAT_SCRATCH, SECOND_SCRATCH, STACK_POINTER, ZERO};
use crate::backend::assembler::Assembler;
use crate::backend::moves::Location;
use crate::machine::{Class, Relation};

/// A constant that takes more moves than this is loaded instead.
const MAX_MOVES: usize = 2;

pub fn load_of(class: Class) -> Access {
    match class {
        Class::Word => Access::LDR,
        Class::Float => Access::LDR_FLOAT,
        Class::Vector => Access::LDR_VECTOR,
    }
}

impl Assembler {
    pub(super) fn put(&mut self, instruction: u32) {
        self.code.bytes.extend(instruction.to_le_bytes());
    }

    fn load_constant(&mut self, to: Register, bits: u64) {
        self.code.references.push((self.code.bytes.len() as u32, self.pool.place_of(bits)));
        self.put(encoder::load_literal(to, to.class() == Class::Float));
    }

    fn set(&mut self, to: Register, bits: u64) {
        if to.class() == Class::Float {
            return match encoder::move_float(to, bits) {
                Some(instruction) => self.put(instruction),
                None => self.load_constant(to, bits),
            };
        }
        let quarter = |index: u32| (bits >> (index * 16)) as u16;
        let (filler, mut rest) = if (bits as i64) < 0 { (u16::MAX, Rest::Ones) } else { (0, Rest::Zeros) };
        let needed = (0..4).filter(|&index| quarter(index) != filler);
        let count = needed.clone().count();
        if count > 1
            && let Some(instruction) = Double::ORR.with_mask(to, ZERO, bits)
        {
            return self.put(instruction);
        }
        if count > MAX_MOVES {
            return self.load_constant(to, bits);
        }
        for index in needed.chain((count == 0).then_some(0)) {
            self.put(encoder::move_quarter(to, index, quarter(index), rest));
            rest = Rest::Kept;
        }
    }

    /// `to = from + n`. Either may be the stack pointer. `from` is `SECOND_SCRATCH` only if `n` is small.
    pub(super) fn add(&mut self, to: Register, from: Register, n: i64) {
        if n == 0 && to == from {
            return;
        }
        let low = n % 0x1000;
        if let Some(instruction) = encoder::add_immediate(to, from, n) {
            self.put(instruction);
        } else if let Some(instruction) = encoder::add_immediate(to, from, n - low) {
            self.put(instruction);
            self.add(to, to, low);
        } else {
            self.set(SECOND_SCRATCH, n as u64);
            self.put(Double::ADD_EXTENDED.of(to, from, SECOND_SCRATCH));
        }
    }

    /// A base and an offset that `access` can take, with the same sum.
    pub(super) fn within_reach(&mut self, access: Access, base: Register, offset: i64) -> (Register, i64) {
        let reaches = |offset| access.at(ZERO, base, offset).is_some();
        if reaches(offset) {
            return (base, offset);
        }
        let rest = Some(offset & 0xfff).filter(|&low| reaches(low)).unwrap_or(0);
        self.add(SECOND_SCRATCH, base, offset.wrapping_sub(rest));
        (SECOND_SCRATCH, rest)
    }

    pub(super) fn access(&mut self, access: Access, register: Register, base: Register, offset: i64) {
        let (base, offset) = self.within_reach(access, base, offset);
        self.put(access.at(register, base, offset).expect("it is within reach"));
    }

    /// Any slot of a frame that is not refused is within reach. So a copy between a register and a slot changes no
    /// other register.
    pub fn copy(&mut self, class: Class, to: Location, from: Location) {
        let offset = |slot: u32| i64::from(slot) * 8;
        match (to, from) {
            _ if to == from => {}
            (Location::Register(to), Location::Constant(bits)) => self.set(to, bits),
            (Location::Register(to), Location::Register(STACK_POINTER)) => self.add(to, STACK_POINTER, 0),
            (Location::Register(to), Location::Register(from)) => self.put(match class {
                Class::Word => Double::ORR.of(to, ZERO, from),
                _ => Double::ORR_LANES.of(to, from, from),
            }),
            (Location::Register(to), Location::Slot(from)) => {
                self.access(load_of(class), to, STACK_POINTER, offset(from))
            }
            (Location::Slot(to), Location::Register(from)) => {
                self.access(load_of(class).store(), from, STACK_POINTER, offset(to))
            }
            (Location::Slot(_), _) if class == Class::Vector => {
                self.copy(class, Location::Register(SECOND_FLOAT_SCRATCH), from);
                self.copy(class, to, Location::Register(SECOND_FLOAT_SCRATCH));
            }
            (Location::Slot(_), _) => {
                let between = self.fetch_or_zero(from, SECOND_SCRATCH);
                self.copy(Class::Word, to, Location::Register(between));
            }
            (Location::Constant(_), _) => unreachable!("nothing is moved to a constant"),
        }
    }

    /// The register that has a word or a float, which is `spare` unless it is in one already.
    pub(super) fn fetch(&mut self, source: Location, spare: Register) -> Register {
        if let Location::Register(register) = source {
            return register;
        }
        self.copy(spare.class(), Location::Register(spare), source);
        spare
    }

    /// The same, for an instruction that can read `ZERO`.
    pub(super) fn fetch_or_zero(&mut self, source: Location, spare: Register) -> Register {
        let is_zero = source == Location::Constant(0) && spare.class() == Class::Word;
        if is_zero { ZERO } else { self.fetch(source, spare) }
    }

    /// `to = base + offset`.
    pub fn point(&mut self, to: Register, base: Register, offset: i32) {
        self.add(to, base, offset.into());
    }

    pub fn load_word(&mut self, to: Register, base: Register, offset: i32) {
        self.access(Access::LDR, to, base, offset.into());
    }

    pub fn load_half(&mut self, to: Register, base: Register, offset: i32) {
        self.access(Access::LDR_HALF, to, base, offset.into());
    }

    pub fn store_word(&mut self, base: Register, offset: i32, from: Register) {
        self.access(Access::LDR.store(), from, base, offset.into());
    }

    /// It changes the flags.
    pub fn replace_zero(&mut self, register: Register, bits: u64) {
        self.set(SECOND_SCRATCH, bits);
        self.compare(register, Location::Constant(0));
        self.put(Condition::EQ.select(register, SECOND_SCRATCH, register));
    }

    /// Sets the flags. `first` may be the stack pointer, but is `SECOND_SCRATCH` only if `second` is small or in a
    /// register.
    pub(super) fn compare(&mut self, first: Register, second: Location) {
        if let Location::Constant(bits) = second
            && let Some(instruction) = encoder::compare_immediate(first, bits as i64)
        {
            return self.put(instruction);
        }
        let second = self.fetch(second, SECOND_SCRATCH);
        let subtraction = if first == STACK_POINTER { Double::SUBS_EXTENDED } else { Double::SUBS };
        self.put(subtraction.of(ZERO, first, second));
    }

    /// The jump itself can tell zero, and the sign.
    pub(super) fn test(&mut self, relation: Relation, first: Register, second: Location) -> Test {
        if second == Location::Constant(0) {
            match relation {
                Relation::Equal | Relation::BelowOrEqual => return Test::Any(first, false),
                Relation::NotEqual | Relation::Above => return Test::Any(first, true),
                Relation::Less => return Test::Bit(first, 63, true),
                Relation::GreaterOrEqual => return Test::Bit(first, 63, false),
                _ => {}
            }
        }
        self.compare(first, second);
        Test::Flags(condition_of(relation))
    }

    pub fn test_small(&mut self, relation: Relation, register: Register, n: i8) -> Test {
        self.test(relation, register, Location::Constant(n as u64))
    }

    /// Whether memory has the word that is in `register`.
    pub fn test_word_at(&mut self, base: Register, offset: i32, register: Register) -> Test {
        self.load_word(SECOND_SCRATCH, base, offset);
        self.test(Relation::Equal, SECOND_SCRATCH, Location::Register(register))
    }

    pub fn test_byte_at(&mut self, base: Register, offset: i32, byte: u8) -> Test {
        self.access(Access::LDRB, SECOND_SCRATCH, base, offset.into());
        self.test(Relation::Equal, SECOND_SCRATCH, Location::Constant(byte.into()))
    }

    /// The link in the bucket for `hash` of the dictionary that has these `entries`.
    pub fn load_bucket(&mut self, link: Register, entries: Register, hash: Location) {
        self.load_half(SCRATCH, entries, layout::DICTIONARY_MASK);
        let hash = self.fetch(hash, SECOND_SCRATCH);
        self.put(Double::AND.of(SCRATCH, SCRATCH, hash));
        self.put(Double::SUB.shifting(Shift::Left, 2).of(SCRATCH, entries, SCRATCH));
        self.load_half(link, SCRATCH, layout::DICTIONARY_FIRST_BUCKET);
    }

    /// `count = base + count * 8 + offset`.
    pub fn point_by_words(&mut self, count: Register, base: Register, offset: i32) {
        self.put(Double::ADD.shifting(Shift::Left, 3).of(count, base, count));
        self.point(count, count, offset);
    }

    /// On Linux a variadic function takes its arguments as any other does. On macOS it takes them on the stack, and no
    /// call of one that is declared otherwise can work.
    pub fn prepare_variadic_call(&mut self) {}

    pub fn call(&mut self, function: Location) {
        let function = self.fetch(function, SECOND_SCRATCH);
        self.put(encoder::call(function));
    }

    /// Where a library's pages check the targets of jumps, a function may be jumped to only through x16 or x17.
    pub fn jump_away(&mut self, function: Location) {
        let function = self.fetch(function, SECOND_SCRATCH);
        self.put(encoder::jump_to(function));
        self.stop();
    }

    pub fn ret(&mut self) {
        self.put(encoder::RETURN);
        self.stop();
    }
}
