//! Looking at the calls that are active.

use std::borrow::Cow;

use vm::HookEvent;
use vm::host::Anchor;

use crate::stack::{Entrance, Stack};
use crate::{Function, FunctionInfo, Lua, Value};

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

/// A call that is active, for a hook or for [`Lua::inspect_frame`]. It works out only what it is asked.
pub struct Debug<'a> {
    lua: &'a Lua,
    level: usize,
    event: DebugEvent,
}

/// Why a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugEvent {
    /// A function is entered. This is also what [`Lua::inspect_frame`] gives.
    Call,
    /// A function is entered by a tail call. On 5.1, one that has made such a call returns.
    TailCall,
    /// A function returns.
    Ret,
    /// A new line starts, or code jumps back.
    Line,
    /// So many instructions have run.
    Count,
}

/// What a function's caller called it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DebugNames<'a> {
    /// The name, if that can be told.
    pub name: Option<Cow<'a, str>>,
    /// What kind of name that is, such as `local`, `global`, `field` or `method`.
    pub name_what: Option<&'static str>,
}

/// Where a function is from.
pub type DebugSource = FunctionInfo;

/// The shape of a function.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DebugStack {
    /// How many upvalues it has.
    pub num_ups: usize,
    /// How many named parameters it has.
    pub num_params: usize,
    /// Whether it takes `...`.
    pub is_vararg: bool,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl<'a> Debug<'a> {
    pub(crate) fn of_hook(lua: &'a Lua, event: HookEvent) -> Debug<'a> {
        let event = match event {
            HookEvent::Call => DebugEvent::Call,
            HookEvent::TailCall | HookEvent::TailReturn => DebugEvent::TailCall,
            HookEvent::Return => DebugEvent::Ret,
            HookEvent::Line(_) => DebugEvent::Line,
            HookEvent::Count => DebugEvent::Count,
        };
        Debug { lua, level: 0, event }
    }

    fn look<T>(&self, work: impl for<'s> FnOnce(&'s Stack, vm::Frame<'s>) -> Option<T>) -> Option<T> {
        self.lua.look(|stack| work(stack, stack.vm.running().frame(stack.vm, self.level)?))
    }

    /// Why the hook runs.
    pub fn event(&self) -> DebugEvent {
        self.event
    }

    /// The function. On 5.1 a level may stand for a tail call, whose function is lost.
    pub fn function(&self) -> Option<Function> {
        self.look(|stack, frame| Some(Function(Anchor::new(stack.vm, frame.function()?))))
    }

    /// The line that a Lua function is at.
    pub fn current_line(&self) -> Option<usize> {
        self.look(|_, frame| frame.current_line().map(|line| line as usize))
    }

    /// Whether a tail call has entered the function.
    pub fn is_tail_call(&self) -> bool {
        self.look(|_, frame| Some(frame.is_tail_call())).unwrap_or(false)
    }

    /// What its caller called the function.
    pub fn names(&self) -> DebugNames<'a> {
        let name = self.look(|_, frame| frame.name());
        name.map(|name| DebugNames { name: Some(text(&name.name).into()), name_what: Some(name.kind) })
            .unwrap_or_default()
    }

    /// Where the function is from. For a lost tail call, `what` is `tail`.
    pub fn source(&self) -> DebugSource {
        let info = self.look(|stack, frame| Some(FunctionInfo::of(stack.vm, frame.function()?)));
        info.unwrap_or_else(|| FunctionInfo {
            what: "tail",
            source: Some("=(tail call)".into()),
            short_src: Some("(tail call)".into()),
            line_defined: None,
            last_line_defined: None,
            num_upvalues: 0,
            num_params: 0,
            is_vararg: false,
        })
    }

    /// The shape of the function.
    pub fn stack(&self) -> DebugStack {
        let FunctionInfo { num_upvalues, num_params, is_vararg, .. } = self.source();
        DebugStack { num_ups: num_upvalues, num_params, is_vararg }
    }

    /// The local variables that are in scope.
    pub fn locals(&self) -> Vec<(String, Value)> {
        let locals = self.look(|stack, frame| {
            let variables = (1..).map_while(|n| frame.local(n)).filter(|(name, _)| !name.starts_with(b"("));
            Some(variables.map(|(name, value)| (text(name), stack.hold(value))).collect())
        });
        locals.unwrap_or_default()
    }
}

impl Lua {
    /// Shows `inspect` the call at `level` of the running coroutine. Level 0 is the running callback, or the function
    /// that a hook runs for.
    pub fn inspect_frame<R>(&self, level: usize, inspect: impl FnOnce(&Debug) -> R) -> Option<R> {
        let _locked = self.link.lock();
        let debug = Debug { lua: self, level, event: DebugEvent::Call };
        debug.look(|_, _| Some(())).map(|()| inspect(&debug))
    }

    /// What [`inspect_frame`](Lua::inspect_frame) is mostly asked, all at once.
    pub fn inspect_stack(&self, level: usize) -> Option<Frame> {
        self.inspect_frame(level, |debug| {
            let source = debug.source();
            Frame {
                name: debug.names().name.map(Cow::into_owned),
                source: source.short_src.unwrap_or_default(),
                current_line: debug.current_line().map(|line| line as u32),
                line_defined: source.line_defined.map(|line| line as u32),
                locals: debug.locals(),
            }
        })
    }

    /// The calls that are active, as `debug.traceback` lists them.
    pub fn traceback(&self) -> String {
        self.traceback_from(None, 0)
    }

    /// As [`traceback`](Lua::traceback), after a message and from a level on.
    pub fn traceback_from(&self, message: Option<&str>, level: usize) -> String {
        self.look(|stack| {
            text(&stdlib::traceback(stack.vm, stack.vm.running(), message.map(str::as_bytes), level))
        })
    }
}
