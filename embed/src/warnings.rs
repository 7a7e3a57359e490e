//! Warnings: those of `warn`, and the errors of finalizers from 5.4 on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::callback::release;
use crate::stack::Entrance;
use crate::{Lua, MaybeSend, Result};

impl Lua {
    /// Has `handler` get each piece of a warning, and whether more pieces follow, in place of standard error.
    ///
    /// A warning may come in the middle of a collection, so the handler cannot use the state, and a panic in it is
    /// reported by the panic hook and goes no further.
    pub fn set_warning_function(&self, mut handler: impl FnMut(&str, bool) + MaybeSend + 'static) {
        let handler = move |piece: &[u8], is_incomplete| {
            release(catch_unwind(AssertUnwindSafe(|| {
                handler(&String::from_utf8_lossy(piece), is_incomplete)
            })));
            Ok(())
        };
        self.look(|stack| stack.vm.set_warning_handler(Box::new(handler)));
    }

    /// Has all warnings ignored.
    pub fn remove_warning_function(&self) {
        self.set_warning_function(|_, _| ());
    }

    /// Emits a piece of a warning, which more pieces follow if it `is_incomplete`.
    pub fn warning(&self, piece: impl AsRef<[u8]>, is_incomplete: bool) -> Result<()> {
        self.enter(|stack| stack.run(0, |vm| vm.warn(piece.as_ref(), is_incomplete)))
    }
}
