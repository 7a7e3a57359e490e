//! The command `moonphase`: tools for seeing how Lua versions differ.

mod build;
mod compare;
#[cfg(has_debugger)]
mod debug;
mod files;
mod matrix;
mod migrate;
#[cfg(has_server)]
mod nginx;
#[cfg(has_playground)]
mod playground;
#[cfg(has_c_libraries)]
mod prefix;
#[cfg(has_server)]
mod resty;
#[cfg(has_server)]
mod serve;
mod wow;

use std::io::{ErrorKind, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, CommandFactory, Parser, Subcommand};
use compat_matrix::Moonphase;
use compat_matrix::process::Limits;
use moonphase_cli::parts;
use semantics::LuaVersion;

/// The status for a command that could not do its job, as clap uses for bad arguments.
const TROUBLE: u8 = 2;

/// Where the playground is served, and where the matrix looks for it, unless they are told otherwise.
const PLAYGROUND_PORT: u16 = 5155;

/// Tools for seeing how Lua 5.1 to 5.5 differ. To run a script, use `lua`.
#[derive(Parser)]
#[command(name = "moonphase", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Options),
    Compare(compare::Options),
    #[cfg(has_debugger)]
    Debug(debug::Options),
    /// Print the script that completes this command's arguments in a shell.
    Completions {
        shell: clap_complete::Shell,
    },
    #[cfg(has_c_libraries)]
    Env(prefix::Options),
    Explain(migrate::Explain),
    Matrix(matrix::Options),
    Migrate(Box<migrate::Options>),
    #[command(hide = true)]
    MigrateChild(migrate::Child),
    #[cfg(has_server)]
    Nginx(nginx::Command),
    #[cfg(has_playground)]
    Playground(playground::Options),
    #[cfg(has_server)]
    Resty(Box<resty::Options>),
    #[cfg(has_server)]
    Serve(serve::Options),
    Wow(Box<wow::Options>),
}

/// How scripts are run.
#[derive(Args)]
#[command(next_help_heading = "Running")]
struct Runner {
    /// Stop each run after this long.
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// The memory that each run may use.
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(16..))]
    memory: u32,
    /// Moonphase's `lua`, if it is not beside this command.
    #[arg(long, value_name = "PATH")]
    lua: Option<PathBuf>,
}

impl Runner {
    fn limits(&self) -> Limits {
        Limits { time: Duration::from_secs(self.timeout.into()), memory_mib: self.memory.into() }
    }

    fn moonphase(&self) -> Result<Moonphase> {
        if let Some(lua) = &self.lua {
            return Moonphase::new(lua);
        }
        Moonphase::new(&files::beside("lua")?)
    }
}

/// Writes a report to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(report: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    match stdout().write_all(report.as_ref()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn parse_version(text: &str) -> Result<LuaVersion> {
    Ok(moonphase_cli::target::from_option(text.as_bytes())?)
}

fn completions(shell: clap_complete::Shell) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "moonphase", &mut script);
    Ok(String::from_utf8(script)?)
}

fn run(command: Command) -> Result<ExitCode> {
    // Signals are for the servers to handle, and for a traced script.
    match command {
        #[cfg(has_server)]
        Command::Nginx(_) | Command::Resty(_) | Command::Serve(_) => {}
        Command::MigrateChild(_) => {}
        _ => output::interrupt::catch()?,
    }
    match command {
        Command::Explain(options) => migrate::explain(&options),
        Command::Migrate(options) => migrate::run(*options),
        Command::MigrateChild(child) => migrate::run_child(child),
        Command::Build(options) => build::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Completions { shell } => print(&completions(shell)?).map(|()| ExitCode::SUCCESS),
        Command::Compare(options) => compare::run(&options),
        #[cfg(has_debugger)]
        Command::Debug(options) => debug::run(options).map(|()| ExitCode::SUCCESS),
        #[cfg(has_c_libraries)]
        Command::Env(options) => prefix::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Matrix(options) => matrix::run(&options).map(|()| ExitCode::SUCCESS),
        #[cfg(has_server)]
        Command::Nginx(command) => Ok(command.run()),
        #[cfg(has_playground)]
        Command::Playground(options) => match playground::run(&options)? {},
        #[cfg(has_server)]
        Command::Resty(options) => resty::run(*options),
        #[cfg(has_server)]
        Command::Serve(options) => serve::run(options),
        Command::Wow(options) => wow::run(*options),
    }
}

/// Fails if the first argument names a command that this build lacks.
fn check_is_built() -> Result<()> {
    let name = std::env::args_os().nth(1).unwrap_or_default();
    let part = match name.to_str() {
        Some("debug") => parts::DEBUGGER,
        Some("env") => parts::C_LIBRARIES,
        Some("playground") => parts::PLAYGROUND,
        Some("nginx" | "resty" | "serve") => parts::SERVER,
        _ => return Ok(()),
    };
    ensure!(part.is_built(), part.absence(&format!("the command '{}'", name.display())));
    Ok(())
}

fn main() -> ExitCode {
    #[cfg(has_server)]
    if nginx::is_called() {
        return nginx::main();
    }
    let outcome =
        migrate::serve_as_lua().unwrap_or_else(|| check_is_built().and_then(|()| run(Cli::parse().command)));
    outcome.unwrap_or_else(|error| {
        eprintln!("moonphase: {error:#}");
        TROUBLE.into()
    })
}
