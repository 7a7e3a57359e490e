//! Addresses, loads and stores. An instruction takes an offset or an index, but not both.

use super::assembler::load_of;
use super::encoder::{Access, Double, Shift, Single};
use super::{FLOAT_SCRATCH, Register, SCRATCH, SECOND_SCRATCH, VM};
use crate::backend::Emitter;
use crate::backend::moves::Location;
use crate::machine::{Address, Class, Op, V, Width};

/// An `Address` in registers. If its base is `SECOND_SCRATCH`, its offset is 0.
#[derive(Clone, Copy)]
struct Place {
    base: Register,
    index: Option<(Register, u8)>,
    offset: i64,
}

/// How far from the state a constant address is found by way of that.
const NEAR_VM: std::ops::Range<i64> = -0x100..0x1000;

fn load_of_width(width: Width) -> Access {
    match width {
        Width::Byte => Access::LDRB,
        Width::Quarter => Access::LDRH,
        Width::Half => Access::LDR_HALF,
        Width::SignedByte => Access::LDRSB,
        Width::SignedQuarter => Access::LDRSH,
        Width::SignedHalf => Access::LDRSW,
        Width::Word => Access::LDR,
        Width::Single => Access::LDR_SINGLE,
        Width::Float => Access::LDR_FLOAT,
        Width::Vector => Access::LDR_VECTOR,
    }
}

impl Emitter<'_> {
    fn place(&mut self, address: Address) -> Place {
        self.prepare_address(address);
        let mut offset = i64::from(address.offset);
        let index = address.index.and_then(|(index, shift)| match self.graph[index] {
            Op::Int(n) => {
                offset = offset.wrapping_add(n << shift);
                None
            }
            _ => Some((self.in_register(index), shift)),
        });
        let Op::Int(base) = self.graph[address.base] else {
            return Place { base: self.in_register(address.base), index, offset };
        };
        let start = base.wrapping_add(offset);
        let from_vm = start.wrapping_sub(self.linkage.anchors.vm as i64);
        if NEAR_VM.contains(&from_vm) {
            return Place { base: VM, index, offset: from_vm };
        }
        self.asm.set_word(SECOND_SCRATCH, start as u64);
        Place { base: SECOND_SCRATCH, index, offset: 0 }
    }

    fn add_index(&mut self, to: Register, base: Register, (index, shift): (Register, u8)) {
        self.asm.put(Double::ADD.shifting(Shift::Left, shift.into()).of(to, base, index));
    }

    /// Puts `address` in the register that `choose` gives once the parts of that are locked.
    pub(in crate::backend) fn compute_address(
        &mut self,
        address: Address,
        choose: impl FnOnce(&mut Self) -> Register,
    ) {
        let Place { mut base, index, offset } = self.place(address);
        let result = choose(self);
        if let Some(index) = index {
            self.add_index(result, base, index);
            base = result;
        }
        self.asm.add(result, base, offset);
    }

    fn access(&mut self, access: Access, register: Register, place: Place) {
        let Some((index, shift)) = place.index else {
            return self.asm.access(access, register, place.base, place.offset);
        };
        let (base, offset) = self.asm.within_reach(access, place.base, place.offset);
        if let Some(instruction) = access.indexed(register, base, index, shift).filter(|_| offset == 0) {
            return self.asm.put(instruction);
        }
        self.add_index(SECOND_SCRATCH, base, (index, shift));
        self.asm.access(access, register, SECOND_SCRATCH, offset);
    }

    pub(in crate::backend) fn load(&mut self, value: V, width: Width, address: Address) {
        let place = self.place(address);
        let result = self.define(value, self.locked);
        self.access(load_of_width(width), result, place);
        if width == Width::Single {
            self.asm.put(Single::FCVT_FROM_SINGLE.of(result, result));
        }
    }

    pub(in crate::backend) fn store(&mut self, width: Width, address: Address, stored: V) {
        let (load, source) = match (width, self.anywhere(stored)) {
            (Width::Single, source) => {
                let float = self.asm.fetch(source, FLOAT_SCRATCH);
                self.asm.put(Single::FCVT_TO_SINGLE.of(FLOAT_SCRATCH, float));
                (Access::LDR_SINGLE, FLOAT_SCRATCH)
            }
            (Width::Vector, _) => (load_of(Class::Vector), self.in_register(stored)),
            // Eight bytes are stored from whichever class of register has them.
            (Width::Word | Width::Float, Location::Register(source)) => (load_of(source.class()), source),
            (Width::Float, source) => (Access::LDR, self.asm.fetch_or_zero(source, SCRATCH)),
            (_, source) => (load_of_width(width), self.asm.fetch_or_zero(source, SCRATCH)),
        };
        let place = self.place(address);
        self.access(load.store(), source, place);
    }
}
