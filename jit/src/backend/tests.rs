//! Small machine graphs, compiled and run. They have the constants, distances and counts that scripts rarely reach.

use vm::tier::{SLOT, SlotRef};

use super::{Anchors, Arena, TRUNCATES_NAN_TO_ZERO, compile};
use crate::flow::Block;
use crate::machine::{
    Address, Binary, BlockData, Class, End, FloatRelation, Graph, Op, Relation, Unary, V, Width,
};

/// Each is at a limit of what some instruction holds.
#[rustfmt::skip]
const INTEGERS: [i64; 24] = [
    0, 1, -1, 31, 64, 127, 128, -256, -257, 0xfff, 0x1000, 0x1001, -0x1001, 0xff_ffff, 0x100_0000, 0x7fff_ffff,
    0x8000_0000, -0x8000_0000, 0xffff_ffff, 0x5555_5555_5555_5555, 0x1234_5678_9abc, -0x1234_0000_5678, i64::MAX, i64::MIN,
];
const TWO_TO_63: f64 = (1u64 << 63) as f64;
const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, -2.5, 0.1, TWO_TO_63, -TWO_TO_63, f64::NEG_INFINITY, f64::NAN];

/// A function of some words, which `V::FRAME` points at.
#[derive(Default)]
struct Program {
    graph: Graph,
    block: Block,
}

impl Program {
    fn add(&mut self, op: Op) -> V {
        let value = V(self.graph.ops.len() as u32);
        self.graph.ops.push(op);
        self.graph[self.block].ops.extend((!op.is_floating()).then_some(value));
        value
    }

    fn input(&mut self, width: Width, index: usize) -> V {
        self.add(Op::Load(width, Address::new(V::FRAME, index as i32 * 8)))
    }

    fn with_constant(&mut self, op: Binary, a: V, n: i64) -> V {
        let b = self.add(Op::Int(n));
        self.add(Op::Binary(op, a, b))
    }

    /// Returns 1 if `condition` holds, and goes on otherwise.
    fn return_if(&mut self, condition: V) {
        let one = self.add(Op::Int(1));
        let [taken, next] = [0, 1].map(|index| Block(self.graph.blocks.len() as u32 + index));
        self.graph.blocks.push(BlockData { end: End::Return(one), is_cold: true, ..BlockData::default() });
        self.graph.blocks.push(BlockData::default());
        self.graph[self.block].end = End::Branch(condition, taken, next);
        self.block = next;
    }

    /// The compiled function, and its size.
    fn returning(mut self, result: V) -> (impl Fn(&mut [i64]) -> i64, usize) {
        self.graph[self.block].end = End::Return(result);
        let code = compile(&self.graph, Anchors { vm: 0, unit: 0 }, &mut Arena::default()).ok().unwrap();
        let size = code.size;
        let run = move |words: &mut [i64]| {
            let code = &code;
            // SAFETY: the graph has no exit and does not use the state. Each test passes the words that it uses.
            unsafe {
                let base =
                    std::mem::transmute::<*mut i64, SlotRef>(words.as_mut_ptr().wrapping_byte_add(SLOT));
                (code.trampoline)(std::ptr::null_mut(), base, 0, code.entry) as i64
            }
        };
        (run, size)
    }
}

fn function(build: impl FnOnce(&mut Program) -> V) -> impl Fn(&mut [i64]) -> i64 {
    let mut program = Program::default();
    let result = build(&mut program);
    program.returning(result).0
}

/// `condition` as 1 or 0, once by a jump and once by a choice.
fn truths(condition: impl Fn(&mut Program) -> V) -> [impl Fn(&mut [i64]) -> i64; 2] {
    [true, false].map(|jumps| {
        let mut program = Program::default();
        let condition = condition(&mut program);
        let [one, zero] = [1, 0].map(|n| program.add(Op::Int(n)));
        if jumps {
            program.return_if(condition);
            return program.returning(zero).0;
        }
        let chosen = program.add(Op::Select(Class::Word, condition, one, zero));
        program.returning(chosen).0
    })
}

#[test]
fn integer_operations_take_any_constant() {
    use Binary::*;
    let all = [Add, Sub, Mul, MulHigh, Div, And, Or, Xor];
    for op in all.into_iter().chain([ShiftLeft, ShiftRight, ShiftRightSigned, RotateLeft, RotateLeftHalf]) {
        for b in INTEGERS.into_iter().filter(|&b| op.evaluate(1, b).is_some()) {
            for second in [Op::Int(b), Op::Load(Width::Word, Address::new(V::FRAME, 8))] {
                // A result that only a difference uses may be worked out by that.
                let run = function(|program| {
                    let a = program.input(Width::Word, 0);
                    let b = program.add(second);
                    let result = program.add(Op::Binary(op, a, b));
                    program.add(Op::Binary(Sub, a, result))
                });
                for a in INTEGERS {
                    assert_eq!(
                        Some(a.wrapping_sub(run(&mut [a, b]))),
                        op.evaluate(a, b),
                        "{a} {op:?} {second:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn integers_compare_with_any_constant() {
    use Relation::*;
    for relation in [Equal, Less, Greater, Below, Above].into_iter().flat_map(|each| [each, each.negated()]) {
        for b in INTEGERS {
            for run in truths(|program| {
                let test = Op::Compare(relation, program.input(Width::Word, 0), program.add(Op::Int(b)));
                program.add(test)
            }) {
                for a in INTEGERS {
                    assert_eq!(run(&mut [a]) == 1, relation.holds(a, b), "{a} {relation:?} {b}");
                }
            }
        }
    }
}

#[test]
fn no_relation_holds_for_a_nan() {
    for relation in [FloatRelation::Equal, FloatRelation::Less, FloatRelation::LessOrEqual] {
        for b in FLOATS {
            for run in truths(|program| {
                let operands = [program.input(Width::Float, 0), program.add(Op::Float(b.to_bits()))];
                let test = program.add(Op::FloatCompare(relation, operands[0], operands[1]));
                program.add(Op::Not(test))
            }) {
                for a in FLOATS {
                    let holds = [a == b, a < b, a <= b][relation as usize];
                    assert_eq!(run(&mut [a.to_bits() as i64]) == 0, holds, "{a} {relation:?} {b}");
                }
            }
        }
    }
}

#[test]
fn a_float_beyond_the_integers_gives_the_least() {
    let run = function(|program| {
        let float = program.input(Width::Float, 0);
        program.add(Op::Unary(Unary::Truncate, float))
    });
    for float in FLOATS.into_iter().chain([TWO_TO_63.next_down(), f64::INFINITY]) {
        let fits = float.abs() < TWO_TO_63 || float.is_nan() && TRUNCATES_NAN_TO_ZERO;
        assert_eq!(run(&mut [float.to_bits() as i64]), if fits { float as i64 } else { i64::MIN }, "{float}");
    }
}

#[test]
fn memory_is_reached_at_any_offset() {
    const INDEX: i64 = 3;
    const STORED: i64 = -0x0123_4567_89ab_cdf0;
    let offsets = [0, 1, -8, 255, 257, -256, -257, 0xfff, 0x1000, 0x8000, 0x8001, -0x12_3457, 0x1234_5678];
    for (width, bytes) in
        [(Width::SignedByte, 1), (Width::SignedQuarter, 2), (Width::SignedHalf, 4), (Width::Word, 8)]
    {
        for (offset, shift) in
            offsets.into_iter().flat_map(|offset| [None, Some(0), Some(3)].map(|shift| (offset, shift)))
        {
            for is_constant in [false, true] {
                let mut cell = 0i64;
                let start = (&raw mut cell).expose_provenance() as i64;
                let base = start - i64::from(offset) - shift.map_or(0, |shift| INDEX << shift);
                let run = function(|program| {
                    let base =
                        if is_constant { program.add(Op::Int(base)) } else { program.input(Width::Word, 0) };
                    let index = shift.map(|shift| (program.input(Width::Word, 1), shift));
                    let stored = program.add(Op::Int(STORED));
                    program.add(Op::Store(width, Address { base, index, offset }, stored));
                    program.add(Op::Load(width, Address { base, index, offset }))
                });
                let unused = 64 - bytes * 8;
                assert_eq!(run(&mut [base, INDEX]), STORED << unused >> unused);
                assert_eq!(cell as u64, (STORED << unused) as u64 >> unused, "{width:?} {offset} {shift:?}");
            }
        }
    }
}

#[test]
fn jumps_and_constants_reach_across_megabytes() {
    const STEPS: i64 = 120_000;
    let constant = |step: i64| (step % 1000 + 1).wrapping_mul(0x0123_4567_89ab_cdef);
    let mut program = Program::default();
    let input = program.input(Width::Word, 0);
    let [zero, large] = [0, 1000].map(|n| program.add(Op::Int(n)));
    for test in [
        Op::AnyBits(input, 1),
        Op::Compare(Relation::Equal, input, zero),
        Op::Compare(Relation::Above, input, large),
    ] {
        let condition = program.add(test);
        program.return_if(condition);
    }
    let result = (0..STEPS).fold(input, |sum, step| {
        let mixed = program.with_constant(Binary::Xor, sum, constant(step));
        program.with_constant(Binary::RotateLeft, mixed, 5)
    });
    let (run, size) = program.returning(result);
    assert!(size > 1 << 20);
    assert_eq!([1, 0, 1002].map(|input| run(&mut [input])), [1; 3]);
    assert_eq!(run(&mut [2]), (0..STEPS).fold(2, |sum, step| (sum ^ constant(step)).rotate_left(5)));
}

/// More than a page of slots. Some are arguments on the stack, and all outlive the call.
#[test]
fn values_in_a_large_frame_outlive_a_call() {
    const COUNT: usize = 1500;
    macro_rules! callee {
        ($abi:literal) => {
            #[rustfmt::skip]
            extern $abi fn callee(a: i64, b: i64, c: i64, d: i64, e: i64, f: i64, g: i64, h: i64, i: i64, j: i64, k: i64) -> i64 {
                weigh([a, b, c, d, e, f, g, h, i, j, k])
            }
        };
    }
    cfg_select! {
        target_arch = "x86_64" => { callee!("sysv64"); }
        _ => { callee!("C"); }
    }
    fn weigh(words: impl IntoIterator<Item = i64>) -> i64 {
        words.into_iter().fold(0, |sum, word| sum.wrapping_mul(31).wrapping_add(word))
    }
    let passed = || (0..11).map(|index| index * (COUNT - 1) / 10);
    let run = function(|program| {
        let inputs: Vec<_> = (0..COUNT).map(|index| program.input(Width::Word, index)).collect();
        let function = program.add(Op::Int(callee as *const () as i64));
        let args = program.graph.list(&passed().map(|index| inputs[index]).collect::<Vec<_>>());
        let returned = program.add(Op::Call(Class::Word, function, args));
        inputs.into_iter().fold(returned, |sum, input| {
            let product = program.with_constant(Binary::Mul, sum, 31);
            program.add(Op::Binary(Binary::Add, product, input))
        })
    });
    let mut words: Vec<_> = (0..COUNT as i64).map(|n| n * n - 7).collect();
    let returned = weigh(passed().map(|index| words[index]));
    assert_eq!(run(&mut words), weigh([returned].into_iter().chain(words)));
}
