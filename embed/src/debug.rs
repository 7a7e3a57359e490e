//! Hooks, and looking at the calls that are active.

use std::rc::Rc;

use crate::stack::Stack;
use crate::{HookEvent, Lua, Result, Value};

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
    /// Just on each line.
    pub const EVERY_LINE: HookTriggers =
        HookTriggers { on_calls: false, on_returns: false, every_line: true, every_nth_instruction: None };
}

pub(crate) type HookFn = Rc<dyn Fn(&mut vm::Lua, HookEvent) -> vm::Result<()>>;

/// A call that is active, from [`Lua::inspect_stack`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Frame {
    /// What its caller called the function, if that can be told.
    pub name: Option<String>,
    /// The name of its chunk, as messages show it; `[C]` for a Rust function.
    pub source: String,
    /// The line that a Lua function is at.
    pub current_line: Option<u32>,
    /// The line where a Lua function starts; 0 for a main chunk.
    pub line_defined: Option<u32>,
    /// The local variables that are in scope.
    pub locals: Vec<(String, Value)>,
}

impl Lua {
    /// Sets the hook of the main thread, of the running coroutine, and so of those that they make from now on.
    /// Its error is raised in the script. While a hook is set, no native code runs.
    ///
    /// A script can replace a hook with `debug.sethook`, and catch its error: to stop one, use [`Limits`](crate::Limits).
    ///
    /// ```
    /// # use moonphase::{HookEvent, HookTriggers};
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// lua.set_hook(HookTriggers::EVERY_LINE, |lua, event| {
    ///     if event == HookEvent::Line(Some(2)) {
    ///         let (name, value) = lua.inspect_stack(0).unwrap().locals.remove(0);
    ///         lua.globals().set(format!("seen_{name}"), value)?;
    ///     }
    ///     Ok(())
    /// });
    /// assert_eq!(lua.load("local x = 7\nreturn seen_x").call::<i32>(())?, 7);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn set_hook(&self, triggers: HookTriggers, hook: impl Fn(&Lua, HookEvent) -> Result<()> + 'static) {
        let lua = Lua::of(&self.link);
        let function: HookFn = Rc::new(move |vm, event| {
            Stack { vm, lua: &lua }.guard(|stack| stack.lend(|lua| hook(lua, event)))
        });
        let hook = vm::Hook {
            function: run_hook,
            calls: triggers.on_calls,
            returns: triggers.on_returns,
            lines: triggers.every_line,
            count: triggers.every_nth_instruction.map_or(0, |count| count.try_into().unwrap_or(i32::MAX)),
        };
        self.replace_hook(Some((hook, function)));
    }

    /// Removes the hook.
    pub fn remove_hook(&self) {
        self.replace_hook(None);
    }

    fn replace_hook(&self, hook: Option<(vm::Hook, HookFn)>) {
        let (hook, function) = hook.unzip();
        let replaced = self.look(|stack| {
            for thread in [stack.vm.main_thread(), stack.vm.running()] {
                thread.set_hook(stack.vm, hook);
            }
            stack.context().hook.replace(function)
        });
        drop(replaced);
    }

    /// The call at `level` of the running coroutine. Level 0 is the running callback, or the function that a hook
    /// runs for.
    pub fn inspect_stack(&self, level: usize) -> Option<Frame> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        self.look(|stack| {
            let frame = stack.vm.running().frame(stack.vm, level)?;
            let Some(function) = frame.function() else {
                return Some(Frame { source: "(tail call)".into(), ..Frame::default() });
            };
            let variables = (1..).map_while(|n| frame.local(n)).filter(|(name, _)| !name.starts_with(b"("));
            Some(Frame {
                name: frame.name().map(|name| text(&name.name)),
                source: text(&frontends::short_source(function.info().source, stack.vm.rules())),
                current_line: frame.current_line(),
                line_defined: function.info().line_defined.try_into().ok(),
                locals: variables.map(|(name, value)| (text(name), stack.hold(value))).collect(),
            })
        })
    }

    /// The calls that are active, as `debug.traceback` lists them.
    pub fn traceback(&self) -> String {
        self.look(|stack| {
            String::from_utf8_lossy(&stdlib::traceback(stack.vm, stack.vm.running(), None, 0)).into_owned()
        })
    }
}

fn run_hook(vm: &mut vm::Lua, event: HookEvent) -> vm::Result<()> {
    let hook = vm.extension::<crate::context::Context>().hook.borrow().clone();
    let Some(hook) = hook else {
        // The coroutine has inherited a hook that has been removed since.
        vm.running().set_hook(vm, None);
        return Ok(());
    };
    let outcome = hook(vm, event);
    crate::callback::release(hook);
    outcome
}
