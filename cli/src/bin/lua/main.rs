//! The `lua` command: a drop-in for the stand-alone interpreter of each release.
//!
//! It has a C `main`, because Rust's own start-up costs time, ignores SIGPIPE, and reopens closed standard
//! streams, all of which scripts and their callers would see.
#![cfg_attr(not(test), no_main)]

mod console;
mod editor;
mod hint;
mod limits;
mod options;
mod profile;
mod prompt;
mod protect;
mod session;
mod usage;
mod version;

use std::ffi::{CStr, c_char, c_int};

use moonphase_cli::bundle::Bundle;
use moonphase_cli::platform;

use options::CommandLine;

#[cfg_attr(test, allow(dead_code, reason = "the test harness has its own"))]
#[cfg_attr(not(test), unsafe(export_name = "main"))]
extern "C" fn start(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: C passes `count` strings, which last as long as the process.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes();
    let words: Vec<_> = (0..count as usize).map(argument).collect();
    let command_line = match Bundle::own() {
        Ok(None) => CommandLine::parse(words),
        Ok(Some(bundle)) => CommandLine::of_bundle(bundle, words),
        Err(error) => {
            console::complain(words.first().copied(), format!("cannot read its program: {error}").as_bytes());
            return 1;
        }
    };
    let program = command_line.program();
    match platform::with_enough_stack(|| run(command_line)) {
        Ok(succeeded) => c_int::from(!succeeded),
        Err(error) => {
            console::complain(Some(program), format!("cannot get a larger stack: {error}").as_bytes());
            1
        }
    }
}

fn run(command_line: CommandLine) -> bool {
    let program = command_line.program();
    let setup = profile::setup(&command_line);
    let (setup, limits) = match setup.and_then(|setup| Ok((setup, command_line.limits.parse()?))) {
        Ok(settings) => settings,
        Err(problem) => {
            console::complain(Some(program), problem.as_bytes());
            return false;
        }
    };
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

    debugger::attach(lua);

    let alarm = limits::impose(lua, limits, &command_line.limits, program);
    let succeeded = session::run(lua, command_line, setup);
    lua.close();
    drop(alarm);
    let halt = limits::describe_halt(lua).inspect(|message| console::complain(Some(program), message));
    succeeded && halt.is_none()
}
