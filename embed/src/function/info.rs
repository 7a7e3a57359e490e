//! Where a function is from, and where it looks up globals.

use vm::FunctionKind;
use vm::host::Anchor;

use crate::stack::Entrance;
use crate::{Function, Result, Table};

/// What `debug.getinfo` tells of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// `Lua`, `main` for a chunk, or `C` for any function that is not written in Lua.
    pub what: &'static str,
    /// The name of its chunk, with any `@` or `=`.
    pub source: Option<String>,
    /// That name as messages show it.
    pub short_src: Option<String>,
    /// The line where a Lua function starts; 0 for a main chunk.
    pub line_defined: Option<usize>,
    /// The line where it ends.
    pub last_line_defined: Option<usize>,
    /// How many upvalues it has.
    pub num_upvalues: usize,
    /// How many named parameters it has.
    pub num_params: usize,
    /// Whether it takes `...`.
    pub is_vararg: bool,
}

impl FunctionInfo {
    pub(crate) fn of(vm: &vm::Lua, function: vm::Function<'_>) -> FunctionInfo {
        let text = |bytes: &[u8]| Some(String::from_utf8_lossy(bytes).into_owned());
        let info = function.info();
        FunctionInfo {
            what: match info.kind {
                FunctionKind::Lua => "Lua",
                FunctionKind::Main => "main",
                FunctionKind::Native => "C",
            },
            source: text(info.source),
            short_src: text(&frontends::short_source(info.source, vm.rules())),
            line_defined: info.line_defined.try_into().ok(),
            last_line_defined: info.last_line_defined.try_into().ok(),
            num_upvalues: info.upvalues,
            num_params: info.params,
            is_vararg: info.is_vararg,
        }
    }
}

/// Where a Lua function has its globals.
enum Globals {
    Environment,
    Upvalue(usize),
}

/// None for a function that is not written in Lua, or that names no global.
fn globals_of(vm: &vm::Lua, function: vm::Function<'_>) -> Option<Globals> {
    let info = function.info();
    let is_named_env = |&n: &usize| matches!(function.upvalue(n), Some((Some(b"_ENV"), _)));
    match info.kind {
        FunctionKind::Native => None,
        _ if vm.rules().runtime.environments => Some(Globals::Environment),
        // Its upvalue has no name if the chunk is stripped.
        FunctionKind::Main if info.upvalues > 0 => Some(Globals::Upvalue(1)),
        _ => (1..=info.upvalues).find(is_named_env).map(Globals::Upvalue),
    }
}

impl Function {
    /// Where it is from, and its shape.
    #[track_caller]
    pub fn info(&self) -> FunctionInfo {
        let info = self.0.enter(|stack| Ok(FunctionInfo::of(stack.vm, self.in_state(stack)?)));
        info.expect("the Lua state is open")
    }

    /// The table in which a Lua function looks up globals. From 5.2 on, one that names no global has none.
    #[track_caller]
    pub fn environment(&self) -> Option<Table> {
        self.0.look(|stack| {
            let function = self.in_state(stack).ok()?;
            let environment = match globals_of(stack.vm, function)? {
                Globals::Environment => stack.vm.environment(function.into())?.into(),
                Globals::Upvalue(n) => function.upvalue(n)?.1,
            };
            matches!(environment, vm::Value::Table(_)).then(|| Table(Anchor::new(stack.vm, environment)))
        })
    }

    /// Gives it another [environment](Function::environment), if it has one. No other function is affected.
    pub fn set_environment(&self, environment: Table) -> Result<bool> {
        self.0.enter(|stack| match globals_of(stack.vm, self.in_state(stack)?) {
            None => Ok(false),
            Some(Globals::Environment) => {
                Ok(stack.vm.set_environment(self.in_state(stack)?.into(), environment.in_state(stack)?))
            }
            Some(Globals::Upvalue(n)) => {
                // The functions of a chunk share the variable, so this one gets that of a new chunk.
                let donor = stack.lend(|lua| lua.load("").set_environment(environment).into_function())?;
                Ok(self.in_state(stack)?.join_upvalue(stack.vm, n, donor.in_state(stack)?, 1))
            }
        })
    }
}
