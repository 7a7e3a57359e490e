//! x86-64, with the System V convention for the runtime on every system.

mod assembler;
mod conditions;
mod folding;
mod jumps;
mod stack;
mod values;

pub use folding::visit_foldable;
pub use jumps::{LOOP_ALIGNMENT, Test, link_constant, pad};
pub use stack::{SAVED_AT, STACK_UNIT};

use super::register_set::{Register, RegisterSet};

/// Whether this processor can run the code.
pub fn is_supported() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("sse4.1"),
        _ => false,
    }
}

/// What `Unary::Truncate` makes of a NaN is zero, or else the least integer.
pub const TRUNCATES_NAN_TO_ZERO: bool = false;

/// One for each register.
pub type Bits = u32;

const RAX: Register = Register(0);
const RCX: Register = Register(1);
const RDX: Register = Register(2);
const RBX: Register = Register(3);
const RSP: Register = Register(4);
const RBP: Register = Register(5);
const RSI: Register = Register(6);
const RDI: Register = Register(7);
const R8: Register = Register(8);
const R9: Register = Register(9);
const R11: Register = Register(11);
const R12: Register = Register(12);
const R13: Register = Register(13);
const XMM15: Register = Register(31);

pub const FRAME: Register = Register(14);
pub const VM: Register = Register(15);
pub const STACK_POINTER: Register = RSP;
pub const SCRATCH: Register = RCX;
pub const FLOAT_SCRATCH: Register = XMM15;

pub const WORDS: RegisterSet = RegisterSet(0xffff).without(RCX).without(RSP).without(FRAME).without(VM);
pub const FLOATS: RegisterSet = RegisterSet(0xffff << 16).without(XMM15);
pub const KEPT_BY_C: RegisterSet = RegisterSet::NONE.with(RBX).with(RBP).with(R12).with(R13);

pub const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const RESULTS: [Register; 2] = [RAX, RDX];
/// C takes floats from here on, and returns one here.
pub const FIRST_FLOAT: Register = Register(16);
/// Two that C neither keeps nor takes arguments in.
pub const CALL_SPARE: Register = RAX;
pub const CALLEE: Register = R11;
pub const LUA_CALLEE: Register = RAX;
