//! Hooks. A coroutine runs its own if it has been given one, and else that of its state.

use std::cell::{OnceCell, RefCell};
use std::ops::{BitOr, BitOrAssign};
use std::rc::Rc;

use vm::HookEvent;

use crate::callback::release;
use crate::context::Context;
use crate::stack::{Entrance, Stack};
use crate::{Debug, Lua, MaybeSend, Result, Table, Thread};

/// When a hook runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HookTriggers {
    /// On entering a function.
    pub on_calls: bool,
    /// On leaving a function.
    pub on_returns: bool,
    /// On each new line, and each jump back.
    pub every_line: bool,
    /// After so many instructions.
    pub every_nth_instruction: Option<u32>,
}

impl HookTriggers {
    /// Just on entering a function.
    pub const ON_CALLS: HookTriggers = HookTriggers::new().on_calls();
    /// Just on leaving a function.
    pub const ON_RETURNS: HookTriggers = HookTriggers::new().on_returns();
    /// Just on each line.
    pub const EVERY_LINE: HookTriggers = HookTriggers::new().every_line();

    /// Never.
    pub const fn new() -> HookTriggers {
        HookTriggers { on_calls: false, on_returns: false, every_line: false, every_nth_instruction: None }
    }

    /// Also on entering a function.
    pub const fn on_calls(self) -> HookTriggers {
        HookTriggers { on_calls: true, ..self }
    }

    /// Also on leaving a function.
    pub const fn on_returns(self) -> HookTriggers {
        HookTriggers { on_returns: true, ..self }
    }

    /// Also on each line.
    pub const fn every_line(self) -> HookTriggers {
        HookTriggers { every_line: true, ..self }
    }

    /// Also after each `count` instructions.
    pub const fn every_nth_instruction(self, count: u32) -> HookTriggers {
        HookTriggers { every_nth_instruction: Some(count), ..self }
    }
}

/// Those of both. Of two counts, the left holds.
impl BitOr for HookTriggers {
    type Output = HookTriggers;
    fn bitor(self, other: HookTriggers) -> HookTriggers {
        HookTriggers {
            on_calls: self.on_calls || other.on_calls,
            on_returns: self.on_returns || other.on_returns,
            every_line: self.every_line || other.every_line,
            every_nth_instruction: self.every_nth_instruction.or(other.every_nth_instruction),
        }
    }
}

impl BitOrAssign for HookTriggers {
    fn bitor_assign(&mut self, other: HookTriggers) {
        *self = *self | other;
    }
}

/// What the script does after a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VmState {
    /// It goes on.
    Continue,
    /// Its coroutine yields no values, if the hook is for a line or a count and a yield is possible there. An async call
    /// thereby gives other tasks a turn.
    Yield,
}

type Body = dyn Fn(&mut vm::Lua, HookEvent) -> vm::Result<()>;

#[derive(Clone)]
struct Hook {
    settings: vm::Hook,
    body: Rc<Body>,
}

#[derive(Default)]
pub(crate) struct Hooks {
    of_state: RefCell<Option<Hook>>,
    /// Userdata with a `Hook`, by weak keys that are coroutines.
    of_threads: OnceCell<Table>,
}

impl Hook {
    fn new(
        stack: &Stack,
        triggers: HookTriggers,
        function: fn(&mut vm::Lua, HookEvent) -> vm::Result<()>,
        body: impl Fn(&Lua, &Debug) -> Result<VmState> + MaybeSend + 'static,
    ) -> Hook {
        let lua = Lua::of(stack.link);
        let settings = vm::Hook {
            function,
            calls: triggers.on_calls,
            returns: triggers.on_returns,
            lines: triggers.every_line,
            count: triggers.every_nth_instruction.map_or(0, |count| count.try_into().unwrap_or(i32::MAX)),
        };
        let body = move |vm: &mut vm::Lua, event| {
            let run = |stack: &mut Stack| stack.lend(|lua| body(lua, &Debug::of_hook(lua, event)));
            let next = Stack::new(vm, &lua).guard(run)?;
            if next == VmState::Yield && matches!(event, HookEvent::Line(_) | HookEvent::Count) {
                vm.yield_after_hook();
            }
            Ok(())
        };
        Hook { settings, body: Rc::new(body) }
    }
}

impl Lua {
    /// Sets the state's hook. The main thread and the running coroutine get it, and so does each coroutine that they
    /// make or that the host resumes. Its error is raised in the script. While a hook is set, no native code runs.
    ///
    /// A script can replace a hook with `debug.sethook`, and catch its error: to stop one, use [`Limits`](crate::Limits).
    ///
    /// ```
    /// # use moonphase::{HookTriggers, VmState};
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// lua.set_hook(HookTriggers::EVERY_LINE, |lua, debug| {
    ///     if debug.current_line() == Some(2) {
    ///         let (name, value) = debug.locals().remove(0);
    ///         lua.globals().set(format!("seen_{name}"), value)?;
    ///     }
    ///     Ok(VmState::Continue)
    /// })?;
    /// assert_eq!(lua.load("local x = 7\nreturn seen_x").call::<i32>(())?, 7);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn set_hook(
        &self,
        triggers: HookTriggers,
        hook: impl Fn(&Lua, &Debug) -> Result<VmState> + MaybeSend + 'static,
    ) -> Result<()> {
        self.enter(|stack| {
            stack.replace_hook(Some(Hook::new(stack, triggers, run_hook_of_state, hook)));
            Ok(())
        })
    }

    /// Another name for [`set_hook`](Lua::set_hook).
    pub fn set_global_hook(
        &self,
        triggers: HookTriggers,
        hook: impl Fn(&Lua, &Debug) -> Result<VmState> + MaybeSend + 'static,
    ) -> Result<()> {
        self.set_hook(triggers, hook)
    }

    /// Removes the state's hook.
    pub fn remove_hook(&self) {
        self.look(|stack| stack.replace_hook(None));
    }

    /// Another name for [`remove_hook`](Lua::remove_hook).
    pub fn remove_global_hook(&self) {
        self.remove_hook();
    }
}

impl Thread {
    /// Gives this coroutine a hook of its own, in place of [the state's](Lua::set_hook).
    pub fn set_hook(
        &self,
        triggers: HookTriggers,
        hook: impl Fn(&Lua, &Debug) -> Result<VmState> + MaybeSend + 'static,
    ) -> Result<()> {
        self.0.enter(|stack| {
            stack.replace_hook_of(self, Some(Hook::new(stack, triggers, run_hook_of_thread, hook)))
        })
    }

    /// Removes its own hook.
    #[track_caller]
    pub fn remove_hook(&self) {
        self.0.look(|stack| {
            if own_hook(stack.vm, self.in_state(stack.vm)).is_some() {
                // Only adding a key can fail.
                _ = stack.replace_hook_of(self, None);
            }
        });
    }
}

impl Stack<'_> {
    fn replace_hook(&mut self, hook: Option<Hook>) {
        for thread in [self.vm.main_thread(), self.vm.running()] {
            if own_hook(self.vm, thread).is_none() {
                thread.set_hook(self.vm, hook.as_ref().map(|hook| hook.settings));
            }
        }
        let replaced = self.context().hooks.of_state.replace(hook);
        self.lend(|_| drop(replaced));
    }

    fn replace_hook_of(&mut self, thread: &Thread, hook: Option<Hook>) -> Result<()> {
        let table = match self.context().hooks.of_threads.get().cloned() {
            Some(table) => table,
            None => {
                let table = self.lend(Lua::create_weak_keyed_table)?;
                self.context().hooks.of_threads.get_or_init(|| table).clone()
            }
        };
        self.allocate(|vm| {
            let vm::Value::Table(table) = table.0.value(vm) else { unreachable!("a handle keeps its type") };
            let userdata = hook.clone().map(|hook| vm.userdata(hook, 0)).transpose()?;
            table.set(vm, thread.in_state(vm), userdata)
        })?;
        let settings = hook.map(|hook| hook.settings).or_else(|| settings_of_state(self.vm));
        thread.in_state(self.vm).set_hook(self.vm, settings);
        Ok(())
    }

    /// Gives the state's hook to a coroutine that was made before it.
    #[inline]
    pub(crate) fn pass_on_hook(&self, thread: vm::Thread<'_>) {
        if let Some(settings) = settings_of_state(self.vm).filter(|_| thread.hook().is_none()) {
            thread.set_hook(self.vm, Some(settings));
        }
    }
}

fn settings_of_state(vm: &vm::Lua) -> Option<vm::Hook> {
    vm.extension::<Context>().hooks.of_state.borrow().as_ref().map(|hook| hook.settings)
}

fn own_hook<'a>(vm: &'a vm::Lua, thread: vm::Thread<'a>) -> Option<&'a Hook> {
    let vm::Value::Table(table) = vm.extension::<Context>().hooks.of_threads.get()?.0.get(vm)? else {
        return None;
    };
    let vm::Value::Userdata(userdata) = table.get(thread) else { return None };
    userdata.downcast()
}

fn run_hook_of_state(vm: &mut vm::Lua, event: HookEvent) -> vm::Result<()> {
    let hook = vm.extension::<Context>().hooks.of_state.borrow().clone();
    run(vm, hook, event)
}

fn run_hook_of_thread(vm: &mut vm::Lua, event: HookEvent) -> vm::Result<()> {
    let hook = own_hook(vm, vm.running()).cloned();
    run(vm, hook, event)
}

fn run(vm: &mut vm::Lua, hook: Option<Hook>, event: HookEvent) -> vm::Result<()> {
    let Some(hook) = hook else {
        // The coroutine has inherited a hook that is its maker's own, or that has been removed since.
        vm.running().set_hook(vm, settings_of_state(vm));
        return Ok(());
    };
    let outcome = (hook.body)(vm, event);
    release(hook);
    outcome
}
