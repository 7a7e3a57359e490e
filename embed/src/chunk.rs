//! Loading and running chunks.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use frontends::{ScriptStart, script_start};
use vm::Status;

use crate::convert::Deferred;
use crate::stack::Entrance;
use crate::{
    AsyncCall, Error, ErrorKind, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Table, Value,
};

/// Source text or a binary chunk, or the path of a file that has one.
pub trait AsChunk<'a> {
    /// The bytes.
    fn source(self) -> std::io::Result<Cow<'a, [u8]>>;

    /// What messages call it, unless the chunk is given a name.
    fn name(&self) -> String {
        "chunk".into()
    }

    /// The table that it uses in place of the globals, unless the chunk is given one.
    fn environment(&mut self, _lua: &Lua) -> Result<Option<Table>> {
        Ok(None)
    }
}

macro_rules! in_memory {
    ($($type:ty => |$this:ident| $bytes:expr;)*) => {$(
        impl<'a> AsChunk<'a> for $type {
            fn source(self) -> std::io::Result<Cow<'a, [u8]>> {
                let $this = self;
                Ok($bytes.into())
            }
        }
    )*};
}

in_memory! {
    &'a str => |text| text.as_bytes();
    &'a String => |text| text.as_bytes();
    String => |text| text.into_bytes();
    &'a [u8] => |bytes| bytes;
    &'a Vec<u8> => |bytes| bytes;
    Vec<u8> => |bytes| bytes;
}

impl<'a, const N: usize> AsChunk<'a> for &'a [u8; N] {
    fn source(self) -> std::io::Result<Cow<'a, [u8]>> {
        Ok(self.into())
    }
}

macro_rules! in_file {
    ($($type:ty),*) => {$(
        impl<'a> AsChunk<'a> for $type {
            fn source(self) -> std::io::Result<Cow<'a, [u8]>> {
                let explain = |error: std::io::Error| {
                    std::io::Error::new(error.kind(), format!("cannot read {}: {error}", self.display()))
                };
                std::fs::read(&self).map(Cow::Owned).map_err(explain)
            }

            fn name(&self) -> String {
                format!("@{}", self.display())
            }
        }
    )*};
}

in_file!(&Path, &PathBuf, PathBuf);

/// The kinds of chunk to accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkMode {
    /// Source text.
    Text,
    /// What `luac` and [`Function::dump`] write. It is verified as it loads.
    Binary,
}

/// Code that is about to be compiled, from [`Lua::load`].
#[must_use = "a chunk does nothing until it is run"]
pub struct Chunk<'a> {
    lua: &'a Lua,
    source: Result<Cow<'a, [u8]>>,
    name: String,
    mode: Option<ChunkMode>,
    environment: Option<Table>,
}

impl Lua {
    /// Starts to describe a chunk. As in a script's file, a byte-order mark and a first line with `#` are skipped.
    pub fn load<'a>(&'a self, mut chunk: impl AsChunk<'a>) -> Chunk<'a> {
        let name = chunk.name();
        let (source, environment) = match chunk.environment(self) {
            Ok(environment) => (chunk.source().map_err(Error::from), environment),
            Err(error) => (Err(error), None),
        };
        Chunk { lua: self, source, name, mode: None, environment }
    }
}

impl Chunk<'_> {
    /// A value that becomes the function of `chunk` in whatever state it is given to. It is named after the caller's
    /// file and line.
    #[track_caller]
    pub fn wrap(chunk: impl AsRef<[u8]>) -> impl IntoLua {
        let place = std::panic::Location::caller();
        Deferred(move |lua: &Lua| {
            let name = format!("@{}:{}", place.file(), place.line());
            lua.load(chunk.as_ref()).set_name(name).into_function().map(Value::Function)
        })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The table that it uses in place of the globals.
    pub fn environment(&self) -> Option<&Table> {
        self.environment.as_ref()
    }

    /// The kind of chunk that it has been told to accept, or else the kind that it is.
    pub fn mode(&self) -> ChunkMode {
        let is_binary = self.source.as_ref().is_ok_and(|source| source.starts_with(b"\x1b"));
        self.mode.unwrap_or(if is_binary { ChunkMode::Binary } else { ChunkMode::Text })
    }

    /// Sets what messages and tracebacks call it. Lua's prefixes `@` and `=` may be given, and are not needed.
    pub fn set_name(self, name: impl Into<String>) -> Self {
        Chunk { name: name.into(), ..self }
    }

    /// Accepts only one kind of chunk. Otherwise both load, or in a sandbox only text.
    pub fn set_mode(self, mode: ChunkMode) -> Self {
        Chunk { mode: Some(mode), ..self }
    }

    /// Gives it a table to use in place of the globals.
    pub fn set_environment(self, environment: Table) -> Self {
        Chunk { environment: Some(environment), ..self }
    }

    /// Runs it.
    pub fn exec(self) -> Result<()> {
        self.call(())
    }

    /// Evaluates it as an expression or, if it is none, runs it for what it returns.
    pub fn eval<R: FromLuaMulti>(self) -> Result<R> {
        self.as_one_run(|| self.expression_or_function()?.call(()))
    }

    /// Runs it with `arguments` as its `...`.
    pub fn call<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.as_one_run(|| self.function("")?.call(arguments))
    }

    /// As [`exec`](Chunk::exec), letting it call async functions.
    pub fn exec_async(self) -> AsyncCall<()> {
        self.call_async(())
    }

    /// As [`eval`](Chunk::eval), letting it call async functions.
    pub fn eval_async<R: FromLuaMulti>(self) -> AsyncCall<R> {
        AsyncCall::of_function(self.expression_or_function(), ())
    }

    /// As [`call`](Chunk::call), letting it call async functions.
    pub fn call_async<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of_function(self.into_function(), arguments)
    }

    /// Compiles it.
    pub fn into_function(self) -> Result<Function> {
        self.function("")
    }

    /// Compiles it, to be run under many environments.
    pub fn compile(self) -> Result<Script> {
        self.into_function().map(Script)
    }

    /// Compiling and running share one allowance.
    fn as_one_run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.lua.enter(|stack| stack.within_limits(|stack| stack.lend(|_| work())))
    }

    fn expression_or_function(&self) -> Result<Function> {
        self.function("return ")
            .or_else(|error| if error.kind() == ErrorKind::Syntax { self.function("") } else { Err(error) })
    }

    fn function(&self, prefix: &str) -> Result<Function> {
        let source = self.source.as_ref().map_err(Error::clone)?;
        let name =
            if self.name.starts_with(['@', '=']) { self.name.clone() } else { format!("={}", self.name) };
        let mode = self.mode.map(|mode| if mode == ChunkMode::Text { &b"t"[..] } else { b"b" });
        let main = self.lua.enter(|stack| {
            let ScriptStart::At(start) = script_start(source, true, stack.vm.rules()) else {
                return Err(Error::new(
                    ErrorKind::Syntax,
                    format_args!("{}: {}", &name[1..], ScriptStart::UTF16_MESSAGE),
                ));
            };
            let code = match prefix {
                "" => Cow::from(&source[start..]),
                // At the start of an expression, a lone `#` is the operator.
                _ if source.starts_with(b"#") && !source.starts_with(b"#!") => {
                    [prefix.as_bytes(), source].concat().into()
                }
                _ => [prefix.as_bytes(), &source[start..]].concat().into(),
            };
            stack.within_limits(|stack| {
                match stack.run(0, |vm| vm.poll().map(|()| vm.load_bytes(&code, name.as_bytes(), mode)))? {
                    Status::Ok => Ok(Function(stack.pop_anchor())),
                    failure => Err(stack.failure(failure, None)),
                }
            })
        })?;
        match &self.environment {
            Some(environment) => Script(main).bind(environment),
            None => Ok(main),
        }
    }
}

/// A compiled chunk, from [`Chunk::compile`]. Its functions share their code, native code included.
///
/// ```
/// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V51);
/// let rule = lua.load("return age >= 18").compile()?;
/// for (age, expected) in [(12, false), (40, true)] {
///     let environment = lua.create_table_from([("age", age)])?;
///     assert_eq!(rule.bind(&environment)?.call::<bool>(())?, expected);
/// }
/// # Ok::<(), moonphase::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Script(Function);

impl Script {
    /// A function that runs it with `environment` in place of the globals.
    pub fn bind(&self, environment: &Table) -> Result<Function> {
        self.0.0.enter(|stack| {
            stack.push_anchor(&self.0.0)?;
            stack.push_anchor(&environment.0)?;
            stack.allocate(|vm| {
                let (vm::Value::Function(main), vm::Value::Table(globals)) = (vm.peek(1), vm.peek(0)) else {
                    unreachable!("a handle keeps its type")
                };
                vm.rebind(main, globals)
                    .map(|bound| vm.push(bound.expect("it is the main function of a chunk")))
            })?;
            Ok(Function(stack.pop_anchor()))
        })
    }
}
