//! Closures, their upvalues and their environments.

use frontends::Register;
use vm::tier::{Closure, ExitKind, Gc, Tag, Upvalue, flow, layout};

use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{V, Width};

impl Builder<'_> {
    fn running_closure(&mut self) -> (V, Option<Gc<Closure>>) {
        let closure = self.get(self.frame.base - 1);
        (self.bits(closure), closure.constant().and_then(|closure| closure.to()))
    }

    pub(super) fn environment(&mut self) -> Value {
        match self.running_closure() {
            (_, Some(closure)) if closure.rely_on_environment() => self.constant(closure.environment),
            (closure, _) => {
                let environment = self.load(Width::Word, closure, layout::CLOSURE_ENVIRONMENT, Memory::NONE);
                self.typed(Tag::Table, environment)
            }
        }
    }

    /// The address of upvalue `index`, and the upvalue itself if it is always the same one.
    fn cell(&mut self, index: u8) -> Built<(V, Option<Gc<Upvalue>>)> {
        let (closure, constant) = self.running_closure();
        if let Some(cell) =
            constant.map(|closure| closure.upvalue(index.into())).filter(|cell| cell.rely_on())
        {
            self.constant(cell);
            return Ok((self.address(cell.address()), Some(cell)));
        }
        let address =
            self.load(Width::Word, closure, layout::CLOSURE_UPVALUES + i32::from(index) * 8, Memory::NONE);
        let (function, sample) = (&self.frame.function, self.frame.sample.upvalue(index.into()));
        let variable = function.upvalue(index);
        if !(variable.is_of_main
            && variable.is_constant
            && !function.proto.lowered().heat.closures_vary
            && sample.rely_on())
        {
            return Ok((address, None));
        }
        let is_sample = self.is_object(Value::Typed(Tag::Upvalue, address), sample.into());
        self.guard(is_sample, true, Some(ExitKind::Closure))?;
        Ok((address, Some(sample)))
    }

    fn variable_place(&mut self, index: u8, (address, cell): (V, Option<Gc<Upvalue>>)) -> Place {
        let slot = match cell.filter(|cell| !cell.is_open()) {
            Some(closed) => self.address(closed.slot.address() as u64),
            None => self.load(Width::Word, address, layout::UPVALUE_SLOT, Memory::CELL),
        };
        Place::slot(slot, 0, self.variable_memory(self.frame.function.upvalue(index)))
    }

    pub(super) fn get_upvalue(&mut self, index: u8) -> Built<Value> {
        let cell = self.cell(index)?;
        let is_constant = self.frame.function.upvalue(index).is_constant;
        if let Some(value) = cell.1.filter(|_| is_constant).map(|cell| cell.slot.get()) {
            return Ok(self.constant(value));
        }
        let place = self.variable_place(index, cell);
        Ok(self.load_value(place, None))
    }

    pub(super) fn set_upvalue(&mut self, index: u8, src: Register) -> Built {
        let (cell, value) = (self.cell(index)?, self.read(src));
        let (place, value) = (self.variable_place(index, cell), self.real(value));
        self.store_value(place, value);
        self.barrier(cell.0, Tag::Upvalue, value);
        Ok(())
    }

    pub(super) fn closure(&mut self, dst: Register, child: u32) -> Built {
        let proto = self.frame.function.proto.child(child);
        let captures = flow::captures(proto);
        let closure = if self.site().is_unpredictable() {
            self.compute_generally(dst)?
        } else {
            self.flush(self.frame.base - 1);
            captures.iter().for_each(|register| self.flush(self.frame.slot(register)));
            let args = [self.address(proto.address()), self.slot_address(self.frame.base)];
            let closure = self.call_runtime(runtime!(closure), &args);
            self.require_made(closure)?;
            self.remember(Width::Word, (closure, layout::CLOSURE_PROTO), args[0], Memory::NONE);
            Value::Typed(Tag::Closure, closure)
        };
        self.write(dst, closure);
        if captures.contains(dst) {
            self.flush(self.frame.slot(dst));
        }
        Ok(())
    }
}
