//! How much conversions copy out of a state.
//!
//! A few values that share their parts can stand for far more data than the state may hold. So what is being copied,
//! together with the arguments of the callbacks that are running, may come to no more than the memory limit.

use std::cell::Cell;
use std::rc::Rc;

use crate::stack::{Entrance, Stack};
use crate::{Error, ErrorKind, Lua, Result};

#[derive(Default)]
pub(crate) struct Copies {
    tally: Cell<Tally>,
    /// How deeply conversions of tables are nested.
    pub depth: Cell<usize>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// A conversion is under way. A string that is copied alone is within the limit anyway.
    is_counting: bool,
    bytes: usize,
}

/// While this lives, what has been copied since its start counts against the limit. The state stays locked meanwhile.
pub(crate) struct Account {
    copies: Rc<Copies>,
    before: Tally,
}

impl Account {
    /// What has been copied since its start.
    pub fn bytes(&self) -> usize {
        self.copies.tally.get().bytes - self.before.bytes
    }

    /// Ends the conversion. Its copies still count, since they are still there.
    pub fn stop_counting(&self) {
        self.copies.tally.update(|tally| Tally { is_counting: false, ..tally });
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.copies.tally.set(self.before);
    }
}

impl Stack<'_> {
    /// Starts to count copies, from those of `bytes` that were made earlier. None without a memory limit.
    #[inline(always)]
    pub(crate) fn open_account(&self, bytes: usize) -> Option<Account> {
        self.vm.limits().memory.map(|_| {
            let copies = self.context().copies.clone();
            let before = copies.tally.get();
            copies.tally.set(Tally { is_counting: true, bytes: before.bytes.saturating_add(bytes) });
            Account { copies, before }
        })
    }

    /// As `open_account`, unless this is part of a conversion that is under way.
    #[inline]
    pub(crate) fn start_conversion(&self, bytes: usize) -> Option<Account> {
        self.vm.limits().memory?;
        if self.context().copies.tally.get().is_counting { None } else { self.open_account(bytes) }
    }

    /// Does one step of an iterator, which is one conversion from its first item to its last.
    #[inline]
    pub(crate) fn continue_conversion<T>(
        &mut self,
        bytes: &mut usize,
        step: impl FnOnce(&mut Stack) -> Result<T>,
    ) -> Result<T> {
        let account = self.start_conversion(*bytes);
        let item = step(self);
        *bytes = account.map_or(0, |account| account.bytes());
        item
    }

    #[inline]
    pub(crate) fn count_copy(&self, bytes: usize) -> Result<()> {
        let Some(limit) = self.vm.limits().memory else { return Ok(()) };
        let cell = &self.context().copies.tally;
        let mut tally = cell.get();
        if tally.is_counting {
            tally.bytes =
                tally.bytes.checked_add(bytes).filter(|&total| total <= limit).ok_or_else(too_large)?;
            cell.set(tally);
        }
        Ok(())
    }
}

impl Lua {
    /// Has all that `convert` copies count as one conversion.
    pub(crate) fn as_one_conversion<T>(&self, convert: impl FnOnce() -> Result<T>) -> Result<T> {
        let _locked = self.link.lock();
        // What needs no state converts also when that is closed.
        let _account = self.enter(|stack| Ok(stack.start_conversion(0)));
        convert()
    }
}

#[cold]
fn too_large() -> Error {
    Error::new(ErrorKind::Memory, "the value is too large to convert within the memory limit")
}
