//! The processor's registers, and sets of them. `target` says which have what job.

use super::target;
use crate::machine::{Class, V};

/// The general registers by their encodings, and then those for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = target::Bits::BITS as usize;

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The class as which it is saved.
    pub fn class(self) -> Class {
        if self.index() < Register::COUNT / 2 { Class::Word } else { Class::Float }
    }

    /// One that holds no value from one operation to the next.
    pub fn scratch(class: Class) -> Register {
        if class == Class::Word { target::SCRATCH } else { target::FLOAT_SCRATCH }
    }

    pub fn pinned(value: V) -> Register {
        match value {
            V::VM => target::VM,
            V::FRAME => target::FRAME,
            _ => target::STACK_POINTER,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub target::Bits);

impl RegisterSet {
    pub const NONE: RegisterSet = RegisterSet(0);
    /// Those that can be given to values.
    pub const ALL: RegisterSet = RegisterSet(target::WORDS.0 | target::FLOATS.0);
    pub const KEPT_BY_C: RegisterSet = target::KEPT_BY_C;

    pub fn of(class: Class) -> RegisterSet {
        match class {
            Class::Word => target::WORDS,
            Class::Float => target::FLOATS,
            // C keeps at most half of a vector.
            Class::Vector => target::FLOATS - RegisterSet::KEPT_BY_C,
        }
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
