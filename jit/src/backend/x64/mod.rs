//! x86-64, with the System V convention for the runtime on every system.
//!
//! A native Lua function gets the state in r15, the address of its function's slot in r14 and its count of arguments in
//! rsi. It returns in rax, and keeps no register but r15 and the stack pointer. rcx and xmm15 hold no value from one
//! operation to the next.

mod assembler;
mod calls;
mod conditions;
mod layout;
mod stubs;
mod values;

pub use assembler::Assembler;
pub use calls::Linkage;
pub use layout::{Label, Section};
pub use stubs::Stubs;

use crate::machine::{Class, V};

/// Whether this processor can run the code.
pub fn is_supported() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("sse4.1"),
        _ => false,
    }
}

/// The general registers by their encodings, and then those for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(u8);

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
const FRAME: Register = Register(14);
const VM: Register = Register(15);
const XMM0: Register = Register(16);
const XMM15: Register = Register(31);

/// Where C takes its words.
const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];

impl Register {
    pub const COUNT: usize = 32;

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn scratch(class: Class) -> Register {
        if class == Class::Word { RCX } else { XMM15 }
    }

    pub fn pinned(value: V) -> Register {
        match value {
            V::VM => VM,
            V::FRAME => FRAME,
            _ => RSP,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub const NONE: RegisterSet = RegisterSet(0);
    const WORDS: RegisterSet = RegisterSet(0xffff).without(RCX).without(RSP).without(FRAME).without(VM);
    const FLOATS: RegisterSet = RegisterSet(0xffff << 16).without(XMM15);
    /// Those that can be given to values.
    pub const ALL: RegisterSet = RegisterSet(RegisterSet::WORDS.0 | RegisterSet::FLOATS.0);
    pub const KEPT_BY_C: RegisterSet = RegisterSet::NONE.with(RBX).with(RBP).with(R12).with(R13);

    pub fn of(class: Class) -> RegisterSet {
        if class == Class::Word { RegisterSet::WORDS } else { RegisterSet::FLOATS }
    }

    pub const fn with(self, register: Register) -> RegisterSet {
        RegisterSet(self.0 | 1 << register.0)
    }

    pub const fn without(self, register: Register) -> RegisterSet {
        RegisterSet(self.0 & !(1 << register.0))
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 & 1 << register.0 != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The one to take first. Those that C keeps are left for values that live through a call.
    pub fn first(self) -> Option<Register> {
        (self - RegisterSet::KEPT_BY_C).iter().next().or_else(|| self.iter().next())
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = (!self.is_empty()).then(|| Register(self.0.trailing_zeros() as u8))?;
            self = self.without(lowest);
            Some(lowest)
        })
    }
}

impl std::ops::BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl std::ops::BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl std::ops::Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }
}
