//! The stand-alone interpreter of each release: all of the `lua` command but its `main`.

mod console;
mod editor;
mod hint;
mod jit_command;
mod limits;
mod options;
mod profile;
mod prompt;
mod protect;
mod session;
#[cfg_attr(target_family = "wasm", path = "plain_terminal.rs")]
mod terminal;
mod usage;
mod version;

use bcsave::Failure;
use options::{CommandLine, Word};
use setup::Setup;
use stdlib::sys::File;
use vm::Lua;

use crate::bundle::Bundle;
use crate::platform;

/// A tool that has the interpreter run in a state of its choice, and looks on.
pub trait Watcher: Sync {
    /// The state, whatever the command line asks for.
    fn setup(&self) -> Setup;
    /// The libraries are open, and no code has run.
    fn opened(&'static self, lua: &mut Lua) -> vm::Result<()>;
    /// The value in slot 1 has been raised, and nothing catches it.
    fn uncaught(&self, lua: &Lua);
    /// The state has been closed.
    fn closed(&self, lua: &Lua);
}

/// What the message handler finds the watcher by.
type Watching = std::cell::Cell<Option<&'static dyn Watcher>>;

/// Does what `words` ask, of which the first is the program's name. Says whether all went well.
///
/// # Safety
///
/// No other thread may use C's streams, before or after.
pub unsafe fn run(words: Vec<Word>, watcher: Option<&'static dyn Watcher>) -> bool {
    let command_line = match Bundle::own() {
        Ok(None) => CommandLine::parse(words),
        Ok(Some(bundle)) => CommandLine::of_bundle(bundle, words),
        Err(error) => {
            console::complain(words.first().copied(), format!("cannot read its program: {error}").as_bytes());
            return false;
        }
    };
    let program = command_line.program();
    platform::with_enough_stack(|| run_in_new_state(command_line, watcher)).unwrap_or_else(|error| {
        console::complain(Some(program), format!("cannot get a larger stack: {error}").as_bytes());
        false
    })
}

/// The chunks that `words` give with `-e`.
pub fn inline_code(words: Vec<Word>) -> Vec<Word> {
    CommandLine::parse(words).inline_code().collect()
}

/// Serves `-b`, which the first of `words` starts with. Says whether all went well.
fn save(program: &[u8], words: &[&[u8]], rules: &semantics::Rules) -> bool {
    let interrupts = output::interrupt::catch().map_err(|error| Failure::Message(error.to_string().into()));
    match interrupts.and_then(|()| bcsave::save(&words[0][b"-b".len()..], &words[1..], rules)) {
        Ok(()) => return true,
        Err(Failure::Usage) => {
            console::show(&File::stderr(), &[b"usage: ", program, bcsave::USAGE.as_bytes()])
        }
        Err(Failure::Message(message)) => console::complain(Some(program), &message),
    }
    false
}

fn run_in_new_state(command_line: CommandLine, watcher: Option<&'static dyn Watcher>) -> bool {
    let program = command_line.program();
    let setup = watcher.map_or_else(|| profile::setup(&command_line), |watcher| Ok(watcher.setup()));
    let (setup, limits) = match setup.and_then(|setup| Ok((setup, command_line.limits.parse()?))) {
        Ok(settings) => settings,
        Err(problem) => {
            console::complain(Some(program), problem.as_bytes());
            return false;
        }
    };
    if let Some(words) = command_line.save_arguments(&setup.rules.command) {
        return save(program, words, &setup.rules);
    }
    if limits.timeout.is_none() {
        // SAFETY: nothing has used a stream yet, and without a deadline no other thread will.
        unsafe { stdlib::sys::stop_locking() };
    }
    // The system takes the heap back faster than a drop would.
    let Some(lua) = setup.create().map(vm::OwnedLua::leak) else {
        console::complain(Some(program), b"cannot create state: not enough memory");
        return false;
    };
    let interrupter = lua.interrupter();
    // SAFETY: an interrupter may be used in a signal handler.
    unsafe { platform::on_interrupt(move || interrupter.interrupt()) };

    #[cfg(has_debugger)]
    debugger::attach(lua);
    lua.extension::<Watching>().set(watcher);

    let alarm = limits::impose(lua, limits, &command_line.limits, program);
    let succeeded = session::run(lua, command_line, setup);
    lua.close();
    watcher.inspect(|watcher| watcher.closed(lua));
    drop(alarm);
    let halt = limits::describe_halt(lua).inspect(|message| console::complain(Some(program), message));
    succeeded && halt.is_none()
}
