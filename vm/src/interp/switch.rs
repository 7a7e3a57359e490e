//! Dispatch in WebAssembly: one loop with a `switch`, into which the commonest handlers are inlined.
//!
//! The compiler makes no jumps between functions there, and an indirect call costs more than most handlers do. So an
//! instruction also has the number of its handler's *case*, and a handler without one is called as usual.
//!
//! Invariant: an instruction's case is 0, or does what its handler does. A handler that has another address in each
//! unit of code generation may so lose its case, which costs only speed.

use std::sync::LazyLock;

use semantics::number::ArithOp;

use super::arith::{binary, unary};
use super::calls::{ANY, call, leave};
use super::compare::{EQ, LE, LT, equal, has_tag, is_string, numbers, test, test_set};
use super::loops::{COMPARED, COUNTED, IN_PLACE, for_loop, for_prepare};
use super::{FLOAT, FLOAT_REGISTER, IN_ENVIRONMENT, IN_REGISTER, IN_UPVALUE, INT, REGISTER};
use super::{fields, index, loops, moves, objects};
use crate::code::Handler;
use crate::exec::Exit;
use crate::state::Vm;

const ADD: u8 = ArithOp::Add as u8;
const SUB: u8 = ArithOp::Sub as u8;
const MUL: u8 = ArithOp::Mul as u8;
const DIV: u8 = ArithOp::Div as u8;
const MOD: u8 = ArithOp::Mod as u8;
const IDIV: u8 = ArithOp::IDiv as u8;
const BAND: u8 = ArithOp::BAnd as u8;
const BOR: u8 = ArithOp::BOr as u8;
const BXOR: u8 = ArithOp::BXor as u8;
const SHL: u8 = ArithOp::Shl as u8;
const SHR: u8 = ArithOp::Shr as u8;
const UNM: u8 = ArithOp::Unm as u8;

/// An engine optimises a function while it runs, but only a new call gets the better code. So `run` returns after
/// this many turns of loops and calls.
const TURNS: u32 = 1000;

/// The index of a function in the module's table. It is hidden from the optimiser, which would fold a known one into
/// the offset of a load, where the linker takes it for an address in memory.
fn address(handler: Handler) -> usize {
    std::hint::black_box(handler as usize)
}

/// The case of `handler`.
pub fn case_of(handler: Handler) -> u8 {
    /// By address.
    static CASES: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let addresses = || INLINED.iter().map(|&handler| address(handler));
        let mut cases = vec![0; addresses().max().map_or(0, |last| last + 1)];
        addresses().zip(1..).for_each(|(address, case)| cases[address] = case);
        cases
    });
    CASES.get(address(handler)).copied().unwrap_or(0)
}

macro_rules! switch {
    (plain: [$($plain:expr,)*] turning: [$($turning:expr,)*]) => {
        const INLINED: &[Handler] = &[$($plain,)* $($turning,)*];
        const _: () = assert!(INLINED.len() < u8::MAX as usize);

        /// Executes instructions from the stored `pc` on, as a handler does.
        #[inline(never)]
        pub fn run(vm: &mut Vm) -> Exit {
            let (mut pc, mut base, mut turns) = (vm.pc, vm.base, TURNS);
            loop {
                // Where a handler has just stored these two, the optimiser keeps them in registers.
                macro_rules! execute {
                    ($handler:expr) => {
                        let exit = $handler(vm, pc, base);
                        if exit != Exit::Continue {
                            return exit;
                        }
                        (pc, base) = (vm.pc, vm.base);
                    };
                }
                // The optimiser makes a table of these tests.
                let (wanted, mut case) = (pc.case, 0);
                $(
                    case += 1;
                    if wanted == case {
                        execute!($plain);
                        continue;
                    }
                )*
                $(
                    case += 1;
                    if wanted == case {
                        execute!($turning);
                        turns -= 1;
                        if turns == 0 {
                            return Exit::Continue;
                        }
                        continue;
                    }
                )*
                execute!(pc.handler);
            }
        }
    };
}

switch! {
    plain: [
        // Moves
        moves::copy, moves::load, moves::load_and_jump, moves::load_nil, moves::not, moves::get_upvalue,
        moves::set_upvalue,
        // Arithmetic
        binary::<ADD, REGISTER, REGISTER>, binary::<ADD, REGISTER, INT>, binary::<ADD, INT, REGISTER>,
        binary::<ADD, REGISTER, FLOAT>, binary::<ADD, FLOAT, REGISTER>,
        binary::<ADD, FLOAT_REGISTER, FLOAT_REGISTER>, binary::<SUB, REGISTER, REGISTER>,
        binary::<SUB, REGISTER, INT>, binary::<SUB, INT, REGISTER>, binary::<SUB, REGISTER, FLOAT>,
        binary::<SUB, FLOAT, REGISTER>, binary::<SUB, FLOAT_REGISTER, FLOAT_REGISTER>,
        binary::<MUL, REGISTER, REGISTER>, binary::<MUL, REGISTER, INT>, binary::<MUL, INT, REGISTER>,
        binary::<MUL, REGISTER, FLOAT>, binary::<MUL, FLOAT, REGISTER>,
        binary::<MUL, FLOAT_REGISTER, FLOAT_REGISTER>, binary::<DIV, REGISTER, REGISTER>,
        binary::<DIV, REGISTER, INT>, binary::<DIV, REGISTER, FLOAT>,
        binary::<DIV, FLOAT_REGISTER, FLOAT_REGISTER>, binary::<MOD, REGISTER, REGISTER>,
        binary::<MOD, REGISTER, INT>, binary::<IDIV, REGISTER, REGISTER>, binary::<IDIV, REGISTER, INT>,
        binary::<BAND, REGISTER, REGISTER>, binary::<BAND, REGISTER, INT>, binary::<BOR, REGISTER, REGISTER>,
        binary::<BOR, REGISTER, INT>, binary::<BXOR, REGISTER, REGISTER>, binary::<BXOR, REGISTER, INT>,
        binary::<SHL, REGISTER, REGISTER>, binary::<SHL, REGISTER, INT>, binary::<SHR, REGISTER, REGISTER>,
        binary::<SHR, REGISTER, INT>, unary::<UNM>,
        // Comparisons
        numbers::<LT, REGISTER, REGISTER, true>, numbers::<LT, REGISTER, REGISTER, false>,
        numbers::<LT, REGISTER, INT, true>, numbers::<LT, REGISTER, INT, false>,
        numbers::<LT, INT, REGISTER, true>, numbers::<LT, INT, REGISTER, false>,
        numbers::<LT, REGISTER, FLOAT, true>, numbers::<LT, REGISTER, FLOAT, false>,
        numbers::<LT, FLOAT, REGISTER, true>, numbers::<LT, FLOAT, REGISTER, false>,
        numbers::<LT, FLOAT_REGISTER, FLOAT_REGISTER, true>,
        numbers::<LT, FLOAT_REGISTER, FLOAT_REGISTER, false>, numbers::<LE, REGISTER, REGISTER, true>,
        numbers::<LE, REGISTER, REGISTER, false>, numbers::<LE, REGISTER, INT, true>,
        numbers::<LE, REGISTER, INT, false>, numbers::<LE, INT, REGISTER, true>,
        numbers::<LE, INT, REGISTER, false>, numbers::<LE, REGISTER, FLOAT, true>,
        numbers::<LE, REGISTER, FLOAT, false>, numbers::<LE, FLOAT, REGISTER, true>,
        numbers::<LE, FLOAT, REGISTER, false>, numbers::<LE, FLOAT_REGISTER, FLOAT_REGISTER, true>,
        numbers::<LE, FLOAT_REGISTER, FLOAT_REGISTER, false>, numbers::<EQ, REGISTER, INT, true>,
        numbers::<EQ, REGISTER, INT, false>, numbers::<EQ, REGISTER, FLOAT, true>,
        numbers::<EQ, REGISTER, FLOAT, false>, equal::<true>, equal::<false>, is_string::<true>,
        is_string::<false>, has_tag::<true>, has_tag::<false>, test::<true>, test::<false>, test_set::<true>,
        test_set::<false>,
        // Tables
        index::get::<IN_REGISTER, REGISTER>, index::get::<IN_REGISTER, FLOAT_REGISTER>,
        index::get::<IN_REGISTER, INT>, index::get::<IN_UPVALUE, REGISTER>,
        index::set::<IN_REGISTER, REGISTER, false>, index::set::<IN_REGISTER, REGISTER, true>,
        index::set::<IN_REGISTER, FLOAT_REGISTER, false>, index::set::<IN_REGISTER, FLOAT_REGISTER, true>,
        index::set::<IN_REGISTER, INT, false>, index::set::<IN_REGISTER, INT, true>,
        fields::get::<IN_REGISTER>, fields::get::<IN_UPVALUE>, fields::get::<IN_ENVIRONMENT>, fields::method,
        fields::set::<IN_REGISTER, false, false>, fields::set::<IN_REGISTER, false, true>,
        fields::set::<IN_REGISTER, true, false>, fields::set::<IN_REGISTER, true, true>, objects::length,
        // Control
        loops::jump, loops::pay, for_prepare::<COMPARED>, for_prepare::<COUNTED>, for_prepare::<IN_PLACE>,
        leave::<0, false, false>, leave::<1, false, false>, leave::<ANY, false, false>,
    ]
    turning: [
        loops::jump_back, for_loop::<COMPARED, false>, for_loop::<COMPARED, true>, for_loop::<COUNTED, true>,
        for_loop::<IN_PLACE, true>, loops::iter_call, loops::iter_loop, call::<false>, call::<true>,
    ]
}
