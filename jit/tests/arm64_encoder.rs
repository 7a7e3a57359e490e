//! The encoder for ARM64 gives the words that GNU's assembler does. This runs on any processor.

#[macro_use]
extern crate suites;

#[path = "../src/backend/arm64/encoder.rs"]
mod encoder;

use std::fs;
use std::process::Command;

use encoder::{Access, Condition, Double, Rest, Shift, Single, Test};
use suites::harness::OrIgnore;
use suites::needs;

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

#[derive(Clone, Copy)]
struct Register(u8);

/// The texts below name these by their numbers.
const A: Register = Register(3);
const B: Register = Register(20);
const C: Register = Register(29);
const LAST: Register = Register(31);

/// Words, each with the text that it should be of.
#[derive(Default)]
struct Listing(Vec<(u32, String)>);

impl Listing {
    fn add(&mut self, word: impl Into<Option<u32>>, text: impl Into<String>) {
        let text = text.into();
        self.0.push((word.into().unwrap_or_else(|| panic!("`{text}` is refused")), text));
    }

    fn check(self) {
        let folder = tempfile::tempdir().unwrap();
        let source: String = self.0.iter().map(|(_, text)| format!("{text}\n")).collect();
        fs::write(folder.path().join("a.s"), source).unwrap();
        for (tool, arguments) in [("as", "a.s -o a.o"), ("objcopy", "--output-target binary a.o a.bin")] {
            let mut tool = Command::new(needs::program(format!("aarch64-linux-gnu-{tool}")).or_ignore());
            assert!(tool.args(arguments.split(' ')).current_dir(&folder).status().unwrap().success());
        }
        let bytes = fs::read(folder.path().join("a.bin")).unwrap();
        assert_eq!(bytes.len(), self.0.len() * 4);
        for ((word, text), expected) in self.0.iter().zip(bytes.as_chunks().0) {
            assert_eq!(format!("{word:08x}"), format!("{:08x}", u32::from_le_bytes(*expected)), "{text}");
        }
    }
}

#[test]
fn operations_on_registers() {
    let mut listing = Listing::default();
    for (single, text) in [
        (Single::SCVTF, "scvtf d3, x20"),
        (Single::FCVTZS, "fcvtzs x3, d20"),
        (Single::FMOV_FROM_WORD, "fmov d3, x20"),
        (Single::FMOV_TO_WORD, "fmov x3, d20"),
        (Single::SXTW, "sxtw x3, w20"),
        (Single::REV, "rev x3, x20"),
        (Single::FNEG, "fneg d3, d20"),
        (Single::FABS, "fabs d3, d20"),
        (Single::FSQRT, "fsqrt d3, d20"),
        (Single::FRINTM, "frintm d3, d20"),
        (Single::FRINTP, "frintp d3, d20"),
        (Single::FCVT_TO_SINGLE, "fcvt s3, d20"),
        (Single::FCVT_FROM_SINGLE, "fcvt d3, s20"),
        (Single::DUP, "dup v3.2d, v20.d[0]"),
    ] {
        listing.add(single.of(A, B), text);
    }
    use Double as D;
    let words = [D::ADD, D::SUB, D::SUBS, D::AND, D::ANDS, D::ORR, D::EOR];
    let more = [D::MUL, D::UMULH, D::UDIV, D::LSL, D::LSR, D::ASR, D::ROR];
    let float_lanes = [D::FADD_LANES, D::FSUB_LANES, D::FMUL_LANES, D::FDIV_LANES];
    for (doubles, names, operands) in [
        (&words[..], "add sub subs and ands orr eor", "x3, x20, x29"),
        (&more, "mul umulh udiv lsl lsr asr ror", "x3, x20, x29"),
        (&[D::ADD_EXTENDED, D::SUBS_EXTENDED], "add subs", "x3, x20, x29, uxtx"),
        (&[D::ROR_HALF], "ror", "w3, w20, w29"),
        (&[D::FADD, D::FSUB, D::FMUL, D::FDIV], "fadd fsub fmul fdiv", "d3, d20, d29"),
        (&[D::ADD_LANES, D::SUB_LANES], "add sub", "v3.2d, v20.2d, v29.2d"),
        (&float_lanes, "fadd fsub fmul fdiv", "v3.2d, v20.2d, v29.2d"),
        (&[D::AND_LANES, D::ORR_LANES, D::EOR_LANES], "and orr eor", "v3.16b, v20.16b, v29.16b"),
    ] {
        for (double, name) in doubles.iter().zip(names.split(' ')) {
            listing.add(double.of(A, B, C), format!("{name} {operands}"));
        }
    }
    listing.add(encoder::multiply_add(A, [B, C, LAST], false), "madd x3, x29, xzr, x20");
    listing.add(encoder::multiply_add(A, [B, C, LAST], true), "msub x3, x29, xzr, x20");
    listing.add(encoder::compare_floats(A, Some(B)), "fcmp d3, d20");
    listing.add(encoder::compare_floats(A, None), "fcmp d3, #0.0");
    listing.check();
}

#[test]
fn shifts_and_sums() {
    let mut listing = Listing::default();
    for count in 0..64 {
        for (shift, name) in [(Shift::Left, "lsl"), (Shift::Right, "lsr"), (Shift::RightSigned, "asr")] {
            listing.add(encoder::shift_immediate(shift, A, B, count), format!("{name} x3, x20, #{count}"));
            let shifting = Double::EOR.shifting(shift, count);
            listing.add(shifting.of(A, B, C), format!("eor x3, x20, x29, {name} #{count}"));
        }
        listing.add(encoder::rotate_right(A, B, count, false), format!("ror x3, x20, #{count}"));
        listing.add(encoder::rotate_right(A, B, count, true), format!("ror w3, w20, #{}", count % 32));
    }
    for n in [1, 0xfff, 0x1000, 0xff_f000] {
        listing.add(encoder::add_immediate(A, LAST, n), format!("add x3, sp, #{n}"));
        listing.add(encoder::add_immediate(LAST, B, -n), format!("sub sp, x20, #{n}"));
        listing.add(encoder::compare_immediate(A, n), format!("cmp x3, #{n}"));
        listing.add(encoder::compare_immediate(A, -n), format!("cmn x3, #{n}"));
    }
    for n in [0x1001, -0x1001, 0x100_0000, i64::MIN] {
        assert_eq!(encoder::add_immediate(A, B, n), None);
    }
    listing.check();
}

#[test]
fn every_mask() {
    let mut listing = Listing::default();
    let mut masks = std::collections::BTreeSet::new();
    for period in [2, 4, 8, 16, 32, 64] {
        for ones in 1..period {
            let mask = (0..64).step_by(period).fold(0u64, |mask, start| mask | ((1 << ones) - 1) << start);
            masks.extend((0..64).map(|rotation| mask.rotate_left(rotation)));
        }
    }
    for &mask in &masks {
        listing.add(Double::AND.with_mask(A, B, mask), format!("and x3, x20, #{mask:#x}"));
        for near in (0..64).map(|bit| mask ^ 1 << bit) {
            assert_eq!(Double::AND.with_mask(A, B, near).is_some(), masks.contains(&near), "{near:#x}");
        }
    }
    for (double, name) in [(Double::ANDS, "ands"), (Double::ORR, "orr"), (Double::EOR, "eor")] {
        listing.add(double.with_mask(A, B, 6), format!("{name} x3, x20, #6"));
    }
    listing.check();
}

#[test]
fn constants() {
    let mut listing = Listing::default();
    for (quarter, shift) in (0..4).zip([0, 16, 32, 48]) {
        listing.add(
            encoder::move_quarter(A, quarter, 0x8001, Rest::Zeros),
            format!("movz x3, #0x8001, lsl #{shift}"),
        );
        listing.add(
            encoder::move_quarter(A, quarter, 0x8001, Rest::Ones),
            format!("movn x3, #0x7ffe, lsl #{shift}"),
        );
        listing.add(
            encoder::move_quarter(A, quarter, 0x8001, Rest::Kept),
            format!("movk x3, #0x8001, lsl #{shift}"),
        );
    }
    let before = listing.0.len();
    for bits in (1..1 << 17).map(|top: u64| top << 47) {
        if let Some(word) = encoder::move_float(A, bits) {
            listing.add(word, format!("fmov d3, #{:?}", f64::from_bits(bits)));
        }
    }
    assert_eq!(listing.0.len() - before, 256);
    listing.add(encoder::move_float(A, 0), "movi d3, #0");
    listing.add(encoder::with_distance(encoder::load_literal(A, false), 0xf_fffc), "ldr x3, .+0xffffc");
    listing.add(encoder::with_distance(encoder::load_literal(A, true), 8), "ldr d3, .+8");
    assert_eq!(encoder::with_distance(encoder::load_literal(A, true), 0x10_0000), None);
    listing.check();
}

#[test]
fn conditions_and_jumps() {
    let mut listing = Listing::default();
    let conditions =
        [Condition::EQ, Condition::HS, Condition::VS, Condition::HI, Condition::GE, Condition::GT];
    let conditions = conditions.into_iter().flat_map(|condition| [condition, condition.negated()]);
    for (condition, name) in conditions.zip("eq ne hs lo vs vc hi ls ge lt gt le".split(' ')) {
        listing.add(condition.select(A, B, C), format!("csel x3, x20, x29, {name}"));
        listing.add(condition.select_float(A, B, C), format!("fcsel d3, d20, d29, {name}"));
        listing.add(condition.increment(A), format!("cinc x3, x3, {name}"));
        listing.add(Test::Flags(condition).jump(-8), format!("b.{name} .-8"));
    }
    for (test, reach, if_so, if_not) in [
        (Test::Flags(Condition::EQ), 1 << 20, "b.eq", "b.ne"),
        (Test::Any(A, true), 1 << 20, "cbnz x3,", "cbz x3,"),
        (Test::Bit(A, 5, true), 1 << 15, "tbnz x3, #5,", "tbz x3, #5,"),
        (Test::Bit(A, 63, false), 1 << 15, "tbz x3, #63,", "tbnz x3, #63,"),
    ] {
        listing.add(test.jump(reach - 4), format!("{if_so} .+{}", reach - 4));
        listing.add(test.negated().jump(-reach), format!("{if_not} .-{reach}"));
        assert_eq!([test.jump(reach), test.jump(-reach - 4)], [None; 2]);
    }
    listing.add(encoder::jump(-0x123_4568), "b .-0x1234568");
    listing.add(encoder::jump_to(B), "br x20");
    listing.add(encoder::call(B), "blr x20");
    listing.add(encoder::RETURN, "ret");
    listing.add(encoder::NOTHING, "nop");
    listing.check();
}

#[test]
fn loads_and_stores() {
    let mut listing = Listing::default();
    for (load, load_text, store_text) in [
        (Access::LDRB, "ldrb w3", "strb w3"),
        (Access::LDRSB, "ldrsb x3", "strb w3"),
        (Access::LDRH, "ldrh w3", "strh w3"),
        (Access::LDRSH, "ldrsh x3", "strh w3"),
        (Access::LDR_HALF, "ldr w3", "str w3"),
        (Access::LDRSW, "ldrsw x3", "str w3"),
        (Access::LDR, "ldr x3", "str x3"),
        (Access::LDR_SINGLE, "ldr s3", "str s3"),
        (Access::LDR_FLOAT, "ldr d3", "str d3"),
        (Access::LDR_VECTOR, "ldr q3", "str q3"),
    ] {
        let shift = load.1;
        for (access, text) in [(load, load_text), (load.store(), store_text)] {
            for offset in [0, 1, 255, -256, 16, 0xfff << shift] {
                listing.add(access.at(A, LAST, offset), format!("{text}, [sp, #{offset}]"));
            }
            assert_eq!([access.at(A, B, -257), access.at(A, B, 0x1000 << shift)], [None; 2]);
            listing.add(access.indexed(A, B, C, 0), format!("{text}, [x20, x29]"));
            if shift > 0 {
                listing.add(access.indexed(A, B, C, shift), format!("{text}, [x20, x29, lsl #{shift}]"));
                assert_eq!(access.at(A, B, 257), None);
            }
            assert_eq!(access.indexed(A, B, C, shift + 1), None);
            listing.add(access.moving(A, B, -16), format!("{text}, [x20, #-16]!"));
            listing.add(access.moving(A, B, 16), format!("{text}, [x20], #16"));
        }
    }
    listing.add(encoder::pair([A, B], false, false, LAST, 63), "stp x3, x20, [sp, #504]");
    listing.add(encoder::pair([A, B], false, true, C, -64), "ldp x3, x20, [x29, #-512]");
    listing.add(encoder::pair([A, B], true, false, LAST, 1), "stp d3, d20, [sp, #8]");
    listing.add(encoder::pair([A, B], true, true, LAST, 0), "ldp d3, d20, [sp]");
    listing.check();
}
