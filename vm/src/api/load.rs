//! Loading chunks. Each way pushes the main function, or the error.

use frontends::{LoadError, LoadOptions, ReadFailed, Reader};

use super::{Lua, Value};
use crate::exec::{Result, Status};

/// Appends the next piece of a chunk, and says whether there was one. It may call Lua.
pub type ReadPiece<'a> = &'a mut dyn FnMut(&mut Lua, &mut Vec<u8>) -> Result<bool>;

struct CallbackReader<'a>(&'a mut Lua, ReadPiece<'a>);

impl Reader for CallbackReader<'_> {
    fn read(&mut self, into: &mut Vec<u8>) -> std::result::Result<bool, ReadFailed> {
        (self.1)(self.0, into).map_err(|_| ReadFailed)
    }
}

impl Lua {
    /// Loads a chunk that `reader` gives in pieces. `mode` has `b` or `t` for each kind of chunk allowed.
    pub fn load(&mut self, chunk_name: &[u8], mode: Option<&[u8]>, reader: ReadPiece<'_>) -> Status {
        let (rules, catch) = (*self.rules(), self.vm().catch_here());
        let options = LoadOptions { mode, depth: self.vm().depth, ..LoadOptions::new(&rules, chunk_name) };
        match frontends::load(&mut CallbackReader(self, reader), &options) {
            Err(LoadError::Read) => self.vm().catch_in_load(catch),
            outcome => self.finish_load(outcome),
        }
    }

    /// Loads a chunk from memory.
    pub fn load_bytes(&mut self, mut bytes: &[u8], chunk_name: &[u8], mode: Option<&[u8]>) -> Status {
        let options =
            LoadOptions { mode, depth: self.vm().depth, ..LoadOptions::new(self.rules(), chunk_name) };
        let outcome = frontends::load(&mut bytes, &options);
        self.finish_load(outcome)
    }

    /// Loads the chunk in the string in `slot`, named by the string in `name_slot`, without copying either.
    pub fn load_string(&mut self, slot: usize, name_slot: usize, mode: Option<&[u8]>) -> Status {
        let [text, name] = [slot, name_slot].map(|slot| match self.get(slot) {
            Value::Str(text) => text.0.bytes(),
            _ => panic!("a string is expected in the slot"),
        });
        self.load_bytes(text, name, mode)
    }

    fn finish_load(&mut self, outcome: std::result::Result<frontends::Chunk, LoadError>) -> Status {
        let vm = self.vm();
        let (status, value) = match outcome {
            Ok(chunk) => (Status::Ok, vm.instantiate(chunk).ok().map(Into::into)),
            Err(LoadError::Syntax(message)) => (Status::Syntax, vm.new_string(&message).ok().map(Into::into)),
            Err(LoadError::Runtime(message)) => {
                let catch = vm.catch_here();
                _ = vm.runtime_error(message);
                return vm.catch_in_load(catch);
            }
            Err(LoadError::Memory | LoadError::Read) => (Status::Memory, None),
        };
        vm.push(value.unwrap_or(crate::value::Val::from(vm.names.out_of_memory)));
        if value.is_some() { status } else { Status::Memory }
    }
}
