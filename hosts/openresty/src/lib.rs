//! OpenResty without nginx: the `ngx` interface, a runner of scripts, and a server.
//!
//! A thread hosts one worker, whose configurations last as long as the process.
#![cfg(target_os = "linux")]
#![deny(unsafe_code)]

mod config;
pub mod console;
mod foreign;
mod http;
mod log;
mod net;
mod ngx;
pub mod serve;
mod shared;
mod time;
mod uri;
mod worker;

use memchr::memmem;
use profiles::Profile;
use setup::{CAccess, Setup};
use stdlib::kit::*;

use config::Code;
use worker::{Context, Phase, worker};

/// Those that would end a process, and do not end nginx.
const SURVIVED_SIGNALS: [i32; 5] = [libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM, libc::SIGIO, libc::SIGSYS];

/// How its states are made, before a command's options are applied.
pub fn setup(c_access: CAccess) -> Setup {
    let mut setup = Setup::of_profile(Profile::LuaJit52);
    setup.rules.library.wrap_adds_position = false;
    Setup { c_access: Some(c_access), ..setup }
}

/// Opens LuaJIT's libraries and OpenResty's, once the worker is configured.
fn open(lua: &mut Lua) -> Result<()> {
    open_language(lua, worker().setup())?;
    ngx::open(lua)?;
    let Value::Table(package) = lua.globals().get_field(lua, "package") else { return Ok(()) };
    for (field, path) in &worker().config().package_paths {
        let default = bytes![";", worker::describe(lua, package.get_field(lua, field)), ";"];
        let prefix = ngx::prefix();
        let substitutions = [("${prefix}", &prefix), ("$prefix", &prefix), (";;", &default)];
        let path = substitutions.iter().fold(path.to_vec(), |path, (mark, text)| replace(&path, mark, text));
        package.set_field(lua, field, lua.string(path)?)?;
    }
    Ok(())
}

/// The libraries that need no worker.
fn open_language(lua: &mut Lua, setup: &Setup) -> Result<()> {
    setup.open(lua)?;
    // nginx is linked with OpenSSL, and libraries count on finding it.
    let libraries = vec!["libcrypto.so.3", "libssl.so.3"];
    ffi::set_host(lua, ffi::Host { symbols: foreign::exports::symbols().into(), libraries });
    cjson::preload(lua)
}

fn replace(text: &[u8], mark: &str, replacement: &[u8]) -> Vec<u8> {
    match memmem::find(text, mark.as_bytes()) {
        Some(at) => bytes![text[..at], replacement, replace(&text[at + mark.len()..], mark, replacement)],
        None => text.to_vec(),
    }
}

/// Gives signals the effects that they have on nginx.
fn prepare_signals() {
    SURVIVED_SIGNALS.into_iter().for_each(foreign::process::survive);
    [libc::SIGINT, libc::SIGCHLD].into_iter().for_each(foreign::process::heed);
}

/// Opens a state whose code runs in handlers.
fn open_for_handlers(lua: &mut Lua) -> Result<()> {
    open(lua)?;
    ngx::replace_execute(lua)?;
    ngx::guard_globals(lua)
}

/// Opens the worker's own state and runs `init_by_lua`. False after an error, which is in the log.
fn initialize(lua: &mut Lua) -> bool {
    let is_open = worker::call(lua, &worker::context(), open_for_handlers).is_some();
    is_open && run_hook(lua, Phase::Init, worker().config().init)
}

/// Runs the code for a moment in the server's life, and tells whether it succeeded.
fn run_hook(lua: &mut Lua, phase: Phase, code: Option<&Code>) -> bool {
    code.is_none_or(|code| {
        worker().forget_time();
        worker::call(lua, &Context::new(phase, None), |lua| code.run(lua)).is_some()
    })
}
