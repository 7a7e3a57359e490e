//! Calls, errors and coroutines. A call finds the function, then its arguments, on top of the stack.
//!
//! Invariant: each goes through `Lua::operate`, so an error that its caller keeps to itself does no harm.

use super::{Lua, Value};
use crate::exec::{Continuation, Header, Purpose, Result, Results, Resumed, Status, Unwind};
use crate::heap::Gc;
use crate::object::Thread;
use crate::state::Vm;
use crate::value::Val;

impl Results {
    /// No stack holds this many, and more would overflow the arithmetic on slots.
    #[inline(always)]
    fn bounded(self) -> Results {
        match self {
            Results::Exactly(count) => Results::Exactly(count.min(1 << 24)),
            Results::All => Results::All,
        }
    }
}

impl Lua {
    /// A call that no yield may cross.
    #[inline]
    pub fn call(&mut self, args: usize, results: Results) -> Result<()> {
        self.operate(args.saturating_add(1), |vm| {
            vm.call(args, results.bounded(), vm.plain_header(Purpose::Plain))
        })
    }

    /// As `call` for all results, with a spare slot below the function. That slot stays, so nothing has to move.
    #[inline(always)]
    pub fn call_above_spare(&mut self, args: usize) -> Result<()> {
        let used = args.saturating_add(2);
        self.operate(
            used,
            #[inline(always)]
            |vm| vm.call_barring(vm.top - used, vm.plain_header(Purpose::Plain), false).map(drop),
        )
    }

    /// Calls the value in slot `function` with those in `args`, and tells whether its first result is true.
    #[inline(always)]
    pub fn call_predicate<const N: usize>(&mut self, function: usize, args: [usize; N]) -> Result<bool> {
        let function = self.raw(function);
        let args = args.map(|slot| self.raw(slot));
        self.operate(
            0,
            #[inline(always)]
            |vm| vm.call_for_value(function, args),
        )
        .map(Val::is_truthy)
    }

    /// A call that a yield may cross, where the version allows it. Then this gives an error to pass on, and
    /// `then` runs later in the caller's place.
    pub fn call_yieldable(
        &mut self,
        args: usize,
        results: Results,
        then: Continuation,
        context: u16,
    ) -> Result<()> {
        let header = self.continuation_header(Purpose::Continued, then, context, results);
        self.operate(args.saturating_add(1), |vm| vm.call(args, results.bounded(), header))
    }

    /// Hands the running call to the function on top, with all other values as its arguments. Return what this gives.
    pub fn forward_call(&mut self) -> Result<usize> {
        self.insert(1);
        let all_results: Continuation = |lua, _, _| Ok(lua.top());
        let header = self.continuation_header(Purpose::Forwarded, all_results, 0, Results::All);
        let used = self.top();
        self.operate(used, |vm| vm.call(used - 1, Results::All, header))?;
        Ok(self.top())
    }

    /// A protected call that no yield may cross. `handler` is the slot of a message handler, below the function.
    pub fn pcall(&mut self, args: usize, results: Results, handler: Option<usize>) -> Status {
        self.assert_is_below_call(handler, args);
        self.operate_catching(args.saturating_add(1), |vm| {
            vm.protected_call(args, results.bounded(), handler, Purpose::Plain)
        })
    }

    /// Runs `work`, which starts with the `used` values on top, and catches its errors. They take the place of those
    /// values. `inspect` sees the frames of an error before they go, unless it is a failure to allocate.
    #[inline(always)]
    pub fn attempt<T, Seen>(
        &mut self,
        used: usize,
        work: impl FnOnce(&mut Lua) -> Result<T>,
        inspect: impl FnOnce(&Lua) -> Seen,
    ) -> std::result::Result<T, (Status, Option<Seen>)> {
        let floor = self.top().wrapping_sub(used);
        let inspect = |vm: &mut Vm| {
            let top = vm.position_of(vm.top);
            let seen = inspect(Lua::of(vm));
            vm.top = vm.slot_at(top);
            seen
        };
        self.operate_catching(
            used,
            #[inline(always)]
            |vm| vm.attempt(used, |vm| vm.call_out_above(floor, work), inspect),
        )
    }

    /// As `pcall` and `call_yieldable` together.
    #[inline]
    pub fn pcall_yieldable(
        &mut self,
        args: usize,
        results: Results,
        handler: Option<usize>,
        then: Continuation,
        context: u16,
    ) -> Result<Status> {
        self.assert_is_below_call(handler, args);
        let header = self.continuation_header(Purpose::Protected, then, context, results);
        self.operate(
            args.saturating_add(1),
            #[inline(always)]
            |vm| vm.protect(args, results.bounded(), handler, header),
        )
    }

    #[inline(always)]
    fn assert_is_below_call(&self, handler: Option<usize>, args: usize) {
        if let Some(slot) = handler {
            self.assert_has(args.saturating_add(1).saturating_add(slot));
        }
    }

    /// Such a header has no room for the instruction of a Lua function.
    #[inline(always)]
    fn continuation_header(
        &self,
        purpose: Purpose,
        then: Continuation,
        context: u16,
        results: Results,
    ) -> Header {
        assert!(!self.is_in_lua_frame(), "a hook has no continuation");
        Vm::continuation_header(purpose, then, context, results)
    }

    /// Ends `pcall` or `xpcall`, whose results are a flag that starts as `true`, and what the call has left above it.
    #[inline]
    pub fn conclude_pcall(&mut self, status: Status, flag_slot: u16) -> Result<usize> {
        if status != Status::Ok {
            self.set(flag_slot.into(), false);
        }
        Ok((self.top() + 1).saturating_sub(flag_slot.into()))
    }

    /// An error with the position of the running function's caller before its message.
    #[cold]
    pub fn error(&self, message: impl AsRef<[u8]>) -> Unwind {
        self.vm().error_at_level(1, message.as_ref())
    }

    /// An error with any value.
    pub fn raise(&self, value: Value<'_>) -> Unwind {
        let value = self.accept(value);
        let is_memory = self.rules().runtime.memory_message_is_memory_error
            && value.to() == Some(self.vm().names.out_of_memory);
        self.vm().throw(if is_memory { Status::Memory } else { Status::Runtime }, value)
    }

    /// The value of the error that has just been made, and is yet to be passed on.
    pub fn raised_value(&self) -> Option<Value<'_>> {
        self.vm().error_under_way().map(Value::new)
    }

    /// The error of a failed allocation.
    pub fn out_of_memory(&self) -> Unwind {
        self.vm().throw(Status::Memory, self.vm().names.out_of_memory.into())
    }

    /// "file:line: " for the function `level` calls out, or nothing if that has no line.
    pub fn position(&self, level: usize) -> Vec<u8> {
        self.vm().position_at_level(level)
    }

    #[inline(always)]
    pub(super) fn thread_below(&self, depth: usize) -> Gc<Thread> {
        let Value::Thread(thread) = self.peek(depth) else { panic!("a thread is expected on the stack") };
        thread.0
    }

    /// Resumes the thread below the `args` on top. They give way to what it yields or returns.
    pub fn resume(&mut self, args: usize) -> Resumed {
        let thread = self.thread_below(args);
        self.operate_catching(
            args,
            #[inline(always)]
            |vm| vm.resume(thread, args),
        )
    }

    /// As `resume`, for the thread that is the running function's first upvalue.
    pub fn resume_upvalue(&mut self, args: usize) -> Resumed {
        let Value::Thread(thread) = self.upvalue(1) else { panic!("a thread is expected in the upvalue") };
        let thread = thread.0;
        self.operate_catching(
            args,
            #[inline(always)]
            |vm| vm.resume(thread, args),
        )
    }

    /// As `resume`, for the host. A task may park, and is woken by driving it again; nothing else may.
    pub fn drive(&mut self, args: usize, is_task: bool) -> Resumed {
        let thread = self.thread_below(args);
        self.operate_catching(args, |vm| vm.drive(thread, args, is_task))
    }

    /// Counts `work` as a nested call, since it may lead to further ones. None if those are too deep already.
    pub fn nest<T>(&mut self, work: impl FnOnce(&mut Lua) -> T) -> Option<T> {
        struct Level<'a>(&'a mut Lua, u32);
        impl Drop for Level<'_> {
            fn drop(&mut self) {
                self.0.vm().depth = self.1;
            }
        }
        if self.vm().is_too_deep() {
            return None;
        }
        let depth = self.vm().depth;
        self.vm().depth = depth + 1;
        let level = Level(self, depth);
        Some(work(level.0))
    }

    /// Whether `park` would succeed.
    pub fn can_park(&self) -> bool {
        self.vm().can_park()
    }

    /// Has the task wait for the host: return this as an error. When it is woken, the running function is run
    /// again, on the stack as it left it.
    pub fn park(&self) -> Unwind {
        self.suspend(Vm::park)
    }

    /// Whether the running function has parked, and is being run again. Only its first call says so.
    pub fn take_waking(&self) -> bool {
        self.vm().tasks.take_waking()
    }

    /// Yields the `count` values on top: return this as an error. The values of the next resume become the
    /// running function's results.
    #[inline]
    pub fn yield_values(&self, count: usize) -> Unwind {
        self.suspend(
            #[inline(always)]
            |vm| vm.yield_values(count),
        )
    }

    /// Closes the suspended or dead thread on top, and pushes its error unless the status is `Ok`. If that is
    /// the running coroutine, the error to pass on ends it.
    pub fn close_thread(&mut self) -> Result<Status> {
        let thread = self.thread_below(0);
        self.operate(0, |vm| vm.close_thread(thread))
    }
}
