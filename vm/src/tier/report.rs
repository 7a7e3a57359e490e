//! Telling a library what is compiled.
//!
//! Invariant: the listener runs in the middle of a tier-up check or a poll, so it gets only data of its own, and never
//! the state.

use frontends::Instruction;

use super::Unit;
use crate::Lua;
use crate::state::Vm;

/// A function or a loop that the compiler is done with.
pub struct Compilation {
    /// Where it starts, as `file:line`.
    pub place: Vec<u8>,
    pub is_loop: bool,
    /// Whether it has got native code.
    pub is_accepted: bool,
}

pub(super) type Listener = Box<dyn FnMut(Compilation)>;

impl Vm {
    pub(super) fn report_compilation(&mut self, unit: &Unit, is_accepted: bool) {
        let Some(listener) = &mut self.tier.listener else { return };
        let proto = unit.proto;
        let line = unit.start.map_or(proto.compiled().line_defined, |start| {
            // The code of a `for` starts in its body.
            let is_for = |&number: &usize| {
                matches!(proto.decode(number), Instruction::ForPrepare { .. } | Instruction::Jump { .. })
            };
            proto.compiled().line(start.checked_sub(1).filter(is_for).unwrap_or(start)).unwrap_or(0)
        });
        let source = frontends::short_source(proto.source(), &self.rules);
        let place = [&source[..], format!(":{line}").as_bytes()].concat();
        listener(Compilation { place, is_loop: unit.start.is_some(), is_accepted });
    }
}

impl Lua {
    /// Has `hear` told of what is compiled from now on.
    pub fn listen_to_compiler(&self, hear: impl FnMut(Compilation) + 'static) {
        self.vm().tier.listener = Some(Box::new(hear));
    }

    /// Ends that.
    pub fn stop_listening_to_compiler(&self) {
        self.vm().tier.listener = None;
    }
}
