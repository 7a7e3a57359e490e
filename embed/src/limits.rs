//! Changing limits, reading what has been used, and cancelling.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use crate::stack::Entrance;
use crate::{Error, Limits, Lua, Result};

/// Stops a state's script from any thread.
///
/// ```
/// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
/// let canceller = lua.canceller();
/// std::thread::spawn(move || canceller.cancel());
/// let error = lua.load("while true do end").exec().unwrap_err();
/// assert_eq!(error.kind(), moonphase::ErrorKind::Cancelled);
/// ```
#[derive(Clone, Debug)]
pub struct Canceller {
    inner: vm::Canceller,
    sleepers: Arc<Sleepers>,
}

impl Canceller {
    /// Halts the call that is running. If none is, the request waits and halts the next, so it is never lost.
    pub fn cancel(&self) {
        self.inner.cancel();
        let sleepers = std::mem::take(&mut *self.sleepers.lock());
        sleepers.into_values().for_each(Waker::wake);
    }
}

/// The async calls that are waiting, by their numbers.
#[derive(Debug, Default)]
pub(crate) struct Sleepers(Mutex<BTreeMap<usize, Waker>>);

impl Sleepers {
    pub fn lock(&self) -> MutexGuard<'_, BTreeMap<usize, Waker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lua {
    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.look(|stack| *stack.vm.limits())
    }

    /// Changes the limits. Those on instructions and time hold from the next call from the host.
    ///
    /// Counting instructions cannot start once code has run. To leave that open, build the state with an
    /// [instruction limit](crate::Builder::instruction_limit) of `u64::MAX`.
    pub fn set_limits(&self, limits: Limits) -> Result<()> {
        let is_set = self.enter(|stack| Ok(stack.vm.set_limits(limits)))?;
        is_set.then_some(()).ok_or_else(|| {
            Error::misuse("instructions cannot be counted in a state that has run code without that")
        })
    }

    /// Changes the memory limit, and gives the one before. Here 0 stands for none.
    pub fn set_memory_limit(&self, bytes: usize) -> Result<usize> {
        let _locked = self.link.lock();
        let before = self.enter(|stack| Ok(*stack.vm.limits()))?;
        self.set_limits(Limits { memory: Some(bytes).filter(|&bytes| bytes > 0), ..before })?;
        Ok(before.memory.unwrap_or(0))
    }

    /// The instructions that the state has executed so far, if it has had a limit on them.
    pub fn instruction_count(&self) -> Option<u64> {
        self.look(|stack| stack.vm.instruction_count())
    }

    /// The bytes that count towards the memory limit, garbage included.
    pub fn used_memory(&self) -> usize {
        self.look(|stack| stack.vm.total_memory())
    }

    /// A way to stop the state's scripts from another thread.
    pub fn canceller(&self) -> Canceller {
        self.look(|stack| Canceller {
            inner: stack.vm.canceller(),
            sleepers: stack.context().sleepers.get_or_init(Arc::default).clone(),
        })
    }
}
