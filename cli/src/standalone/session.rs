//! Doing what the command line asks, in the release's order.

use std::cell::Cell;
use std::io::{self, IsTerminal};

use semantics::rules::command::RequireOption;
use setup::Setup;
use stdlib::sys;
use vm::{GcMode, Lua, Results, Status, Unwind, Value};

use super::options::{Action, CommandLine, Script, Word};
use super::{Watching, console, hint, jit_command, limits, profile, prompt, protect, usage};

const INIT_VARIABLE: &str = "LUA_INIT";

/// Why a session ends early.
enum Stop {
    /// The user has been told.
    Reported,
    /// An error outside any chunk.
    Raised(Unwind),
}

impl From<Unwind> for Stop {
    fn from(unwind: Unwind) -> Self {
        Self::Raised(unwind)
    }
}

type Step = Result<(), Stop>;

/// What `run` leaves with the state for `protected_run`.
type Orders = Cell<Option<(CommandLine, Setup)>>;

/// Runs the command line, and says whether all went well.
pub fn run(lua: &mut Lua, line: CommandLine, setup: Setup) -> bool {
    let program = line.program();
    lua.extension::<Orders>().set(Some((line, setup)));
    // Scripts see a native frame below their own, as they do under the references.
    let Ok(body) = lua.function(protected_run, &[]) else {
        let message = b"cannot create state: not enough memory";
        console::complain(Some(program), message);
        limits::explain(lua, message).inspect(|reason| console::complain(Some(program), reason));
        return false;
    };
    lua.push(body);
    if lua.pcall(0, Results::Exactly(1), None) != Status::Ok {
        protect::report(lua, Some(program));
        return false;
    }
    lua.pop().is_truthy()
}

fn protected_run(lua: &mut Lua) -> vm::Result<usize> {
    // A script can find this function through the debug library.
    let orders = lua.extension::<Orders>().take();
    let (line, setup) = orders.ok_or_else(|| lua.error("the command line is already running"))?;
    match (Session { lua, line: &line, setup: &setup }).run() {
        Ok(()) => lua.push(true),
        Err(Stop::Reported) => lua.push(false),
        Err(Stop::Raised(unwind)) => return Err(unwind),
    }
    Ok(1)
}

/// Where a chunk comes from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Text { code: &'a [u8], name: &'a str },
    File(&'a [u8]),
    Stdin,
}

impl Source<'_> {
    fn load(self, lua: &mut Lua) -> Status {
        match self {
            Self::Text { code, name } => lua.load_bytes(code, format!("={name}").as_bytes(), None),
            Self::File(path) => stdlib::load_file(lua, Some(path), None),
            Self::Stdin => stdlib::load_file(lua, None, None),
        }
    }

    fn can_be_read_again(self) -> bool {
        match self {
            Self::Text { .. } => true,
            Self::File(path) => sys::is_regular_file(path),
            Self::Stdin => false,
        }
    }
}

struct Session<'a> {
    lua: &'a mut Lua,
    line: &'a CommandLine,
    setup: &'a Setup,
}

impl Session<'_> {
    fn run(&mut self) -> Step {
        let (line, rules) = (self.line, self.lua.rules().command);
        if rules.init_before_options {
            self.prepare(false)?;
        }
        if let Some(bad) = line.bad_option(&rules) {
            usage::show(line.program(), bad, &rules);
            return Err(Stop::Reported);
        }
        if line.asks_for(Action::ShowVersion) || line.asks_for(Action::Interactive) {
            console::show_version(self.lua.rules());
        }
        if !rules.init_before_options {
            self.prepare(line.asks_for(Action::IgnoreEnvironment))?;
        }

        for action in line.actions() {
            match action {
                Action::Execute(code) => self.run_chunk(Source::Text { code, name: "(command line)" })?,
                Action::Require(module) => self.require(module)?,
                Action::EnableWarnings => _ = self.lua.warn(b"@on", false),
                Action::ControlCompiler(command) => {
                    let mut parts = command.splitn(2, |&byte| byte == b'=');
                    self.run_jit_command(parts.next().unwrap_or_default(), parts.next().unwrap_or_default())?;
                }
                Action::Optimise(arguments) => self.run_jit_command(b"opt", arguments)?,
                Action::Interactive | Action::ShowVersion | Action::IgnoreEnvironment | Action::Save(_) => {}
            }
        }
        if let Some((script, index)) = line.script {
            self.run_script(script, index)?;
        }
        if line.asks_for(Action::Interactive) {
            prompt::run(self.lua)?;
        } else if line.defaults_to_stdin() {
            self.run_stdin()?;
        }
        #[cfg(has_server)]
        profile::finish(self.lua, &line.profile);
        Ok(())
    }

    /// Opens the libraries and runs `LUA_INIT`.
    fn prepare(&mut self, ignore_environment: bool) -> Step {
        let mut setup = self.setup.clone();
        setup.libraries.ignore_environment = ignore_environment;
        profile::open(self.lua, &self.line.profile, setup)?;
        if let Some(watcher) = self.lua.extension::<Watching>().get() {
            watcher.opened(self.lua)?;
        }
        if self.lua.rules().command.early_arg {
            self.set_arg(self.line.script.map_or(0, |(_, index)| index))?;
        }
        if self.lua.rules().command.starts_generational {
            self.lua.gc_set_mode(GcMode::Generational);
        }
        for &(name, file, chunk) in &self.line.modules {
            stdlib::hold_module(self.lua, name, file, chunk);
        }
        // Whoever runs a shipped program has not set `LUA_INIT` with it in mind.
        let is_shipped = matches!(self.line.script, Some((Script::Bundled(_), _)));
        if ignore_environment || self.line.sandbox || is_shipped { Ok(()) } else { self.run_init() }
    }

    fn run_init(&mut self) -> Step {
        let rules = self.lua.rules();
        let versioned = format!("{INIT_VARIABLE}_{}", rules.version).replace('.', "_");
        let mut names =
            rules.command.versioned_init.then_some(&*versioned).into_iter().chain([INIT_VARIABLE]);
        let Some((name, value)) =
            names.find_map(|name| Some((name, sys::environment_variable(name.as_bytes())?)))
        else {
            return Ok(());
        };
        self.run_chunk(value.strip_prefix(b"@").map_or(Source::Text { code: &value, name }, Source::File))
    }

    /// Makes the global `arg`, with the word at `zero` as its element 0.
    fn set_arg(&mut self, zero: usize) -> vm::Result<()> {
        let (lua, words) = (&*self.lua, &self.line.words);
        let arg = lua.table(words.len().saturating_sub(zero + 1), zero + 1)?;
        for (index, word) in words.iter().enumerate() {
            arg.set_int(lua, index as i64 - zero as i64, lua.string(word)?)?;
        }
        lua.push(arg);
        self.pop_into_global(b"arg")
    }

    fn pop_into_global(&mut self, name: &[u8]) -> vm::Result<()> {
        let value = self.lua.pop();
        self.lua.push(self.lua.globals());
        self.lua.push(self.lua.string(name)?);
        self.lua.push(value);
        self.lua.assign()
    }

    fn require(&mut self, option: Word) -> Step {
        let up_to = |separator| option.iter().position(|&byte| byte == separator);
        let (global, module) = match (self.lua.rules().command.require_option, up_to(b'=')) {
            (RequireOption::Discards, _) => (None, option),
            (RequireOption::Stores, _) => (Some(option), option),
            (RequireOption::Renames, Some(equals)) => (Some(&option[..equals]), &option[equals + 1..]),
            (RequireOption::Renames, None) => (Some(&option[..up_to(b'-').unwrap_or(option.len())]), option),
        };
        protect::push_global(self.lua, "require")?;
        self.lua.push(self.lua.string(module)?);
        self.call(1, global.iter().len())?;
        Ok(global.map_or(Ok(()), |global| self.pop_into_global(global))?)
    }

    fn run_jit_command(&mut self, name: &[u8], arguments: &[u8]) -> Step {
        let status = jit_command::push_function(self.lua, name)?;
        self.check(status)?;
        let count = jit_command::push_arguments(self.lua, arguments)?;
        self.call(count, 0)
    }

    fn run_script(&mut self, script: Script, index: usize) -> Step {
        let early_arg = self.lua.rules().command.early_arg;
        if !early_arg {
            self.set_arg(index)?;
        }
        self.load(match script {
            Script::File(path) => Source::File(path),
            Script::Stdin => Source::Stdin,
            Script::Bundled(code) => Source::Text { code, name: "?" },
        })?;
        let count = if early_arg { self.push_elements_of_arg()? } else { self.push_words_after(index)? };
        self.call(count, 0)
    }

    fn push_words_after(&self, index: usize) -> vm::Result<usize> {
        let words = &self.line.words[index + 1..];
        self.reserve_arguments(words.len())?;
        for word in words {
            self.lua.push(self.lua.string(word)?);
        }
        Ok(words.len())
    }

    fn push_elements_of_arg(&mut self) -> vm::Result<usize> {
        protect::push_global(self.lua, "arg")?;
        self.lua.push(self.lua.peek(0));
        if !matches!(self.lua.peek(0), Value::Table(_)) {
            return Err(self.lua.error("'arg' is not a table"));
        }
        self.lua.length()?;
        let lua = &*self.lua;
        let length = lua.to_number(lua.pop()).and_then(|length| length.to_int());
        let count = length.ok_or_else(|| lua.error("object length is not an integer"))?.max(0);
        self.reserve_arguments(count.try_into().unwrap_or(usize::MAX))?;
        if let Value::Table(arg) = lua.pop() {
            (1..=count).for_each(|index| lua.push(arg.get_int(index)));
        }
        Ok(count as usize)
    }

    fn reserve_arguments(&self, count: usize) -> vm::Result<()> {
        if self.lua.reserve(count.saturating_add(3)) {
            return Ok(());
        }
        Err(self.lua.error("stack overflow (too many arguments to script)"))
    }

    fn run_stdin(&mut self) -> Step {
        if io::stdin().is_terminal() {
            console::show_version(self.lua.rules());
            return Ok(prompt::run(self.lua)?);
        }
        match self.run_chunk(Source::Stdin) {
            // Unlike `lua -`, this exits with success in every release. None has limits, whose breach must show.
            Err(Stop::Reported) if self.line.limits.0.is_empty() => Ok(()),
            step => step,
        }
    }

    fn run_chunk(&mut self, source: Source<'_>) -> Step {
        self.load(source)?;
        self.call(0, 0)
    }

    fn load(&mut self, source: Source<'_>) -> Step {
        let status = source.load(self.lua);
        let step = self.check(status);
        if status == Status::Syntax && source.can_be_read_again() {
            hint::suggest_version(self.line.program(), self.lua.rules(), |lua| source.load(lua));
        }
        step
    }

    fn call(&mut self, arguments: usize, results: usize) -> Step {
        let status = protect::call(self.lua, arguments, Results::Exactly(results))?;
        self.check(status)
    }

    fn check(&self, status: Status) -> Step {
        if status == Status::Ok {
            return Ok(());
        }
        protect::report(self.lua, Some(self.line.program()));
        Err(Stop::Reported)
    }
}
