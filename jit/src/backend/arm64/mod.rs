//! ARM64, with the convention of Linux and macOS for C.
//!
//! x18 belongs to the system, and is never touched. x29 stays at the frame record of the stub that C has called, so
//! that walking the stack passes over native frames. Since no instruction takes an operand from memory, there are two
//! scratch registers of each class. The second, x17, is also where addresses are worked out.

mod assembler;
mod conditions;
mod encoder;
mod folding;
mod jumps;
mod memory;
mod stack;
mod values;

pub use folding::visit_foldable;
pub use jumps::{LOOP_ALIGNMENT, Test, link_constant, pad};
pub use stack::{SAVED_AT, STACK_UNIT};

use super::register_set::{Register, RegisterSet};

/// Whether this processor can run the code.
pub fn is_supported() -> bool {
    cfg!(all(target_endian = "little", target_pointer_width = "64", target_feature = "neon"))
}

/// What `Unary::Truncate` makes of a NaN is zero, or else the least integer.
pub const TRUNCATES_NAN_TO_ZERO: bool = true;

/// One for each register.
pub type Bits = u64;

const fn x(number: u8) -> Register {
    Register(number)
}

const fn v(number: u8) -> Register {
    Register(32 + number)
}

/// From `first` to `last`.
const fn range(first: Register, last: Register) -> Bits {
    Bits::MAX >> (63 - last.0 + first.0) << first.0
}

pub const SCRATCH: Register = x(16);
const SECOND_SCRATCH: Register = x(17);
pub const FRAME: Register = x(27);
pub const VM: Register = x(28);
const FRAME_RECORD: Register = x(29);
const LINK: Register = x(30);
/// These two have one number. The instruction decides which is meant.
pub const STACK_POINTER: Register = x(31);
const ZERO: Register = x(31);
const SECOND_FLOAT_SCRATCH: Register = v(30);
pub const FLOAT_SCRATCH: Register = v(31);

pub const WORDS: RegisterSet = RegisterSet(range(x(0), x(15)) | range(x(19), x(26)));
pub const FLOATS: RegisterSet = RegisterSet(range(v(0), v(29)));
pub const KEPT_BY_C: RegisterSet = RegisterSet(range(x(19), x(26)) | range(v(8), v(15)));

pub const ARGUMENTS: [Register; 8] = [x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)];
pub const RESULTS: [Register; 2] = [x(0), x(1)];
/// C takes floats from here on, and returns one here.
pub const FIRST_FLOAT: Register = v(0);
/// Two that C neither keeps nor takes arguments in.
pub const CALL_SPARE: Register = SCRATCH;
pub const CALLEE: Register = x(9);
pub const LUA_CALLEE: Register = CALLEE;
