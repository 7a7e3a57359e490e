//! Running the project's script or command, with a `lua` that does what the migration needs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use compat_matrix::Interpreter;
use compat_matrix::process::{self, Confined, Limits};
use migrate::{Pair, Run, Task, Tracing};
use moonphase_cli::standalone::{self, Watcher};
use output::interrupt::{self, Deferral};
use semantics::LuaVersion;
use setup::Setup;
use strum::IntoEnumIterator;
use tempfile::TempDir;
use vm::Lua;

use super::options::Settings;
use super::stand_in;
use super::versions::Versions;

/// Writes what `--from` calls the interpreter that runs it.
const PROBE: &str = r#"io.write(not jit and _VERSION:sub(5) or rawlen and "luajit-5.2" or "luajit")"#;

/// What is run.
pub enum Work {
    /// With its arguments.
    Script(Vec<OsString>),
    Command(String),
}

pub struct Launcher {
    work: Work,
    versions: Versions,
    /// Those that the user has named for the old and the new version.
    interpreters: [Option<PathBuf>; 2],
    limits: Limits,
    /// Each name in `bin` leads to the interpreter of the run at hand, and adds a byte to `started`.
    folder: TempDir,
    /// It is dropped after the folder, so Ctrl-C leaves nothing behind.
    _deferral: Deferral,
}

impl Launcher {
    pub fn new(work: Work, settings: &Settings, pair: &Pair) -> Result<Self> {
        let mut interpreters = [None, None];
        for (side, (name, rules)) in
            [(&settings.old_lua, pair.old), (&settings.new_lua, pair.new)].into_iter().enumerate()
        {
            let Some(name) = name else { continue };
            let interpreter = Interpreter::locate(name)?;
            let answer =
                interpreter.run_source("probe.lua".as_ref(), PROBE.as_bytes(), Limits::default())?.output;
            let (found, wanted) =
                (String::from_utf8_lossy(&answer), rules.dialect.map_or(rules.version.into(), <&str>::from));
            ensure!(found == wanted, "{} is Lua {found}, not {wanted}", name.display());
            interpreters[side] = Some(std::path::absolute(interpreter.program)?);
        }
        let limits = Limits {
            time: Duration::from_secs(settings.timeout.map_or(600, |seconds| seconds.get().into())),
            memory_mib: settings.memory.unwrap_or(4096).into(),
        };
        let (versions, _deferral) = (settings.versions()?, interrupt::defer());
        let launcher = Self { work, versions, interpreters, limits, folder: TempDir::new()?, _deferral };
        let versioned = LuaVersion::iter()
            .flat_map(|version| [format!("lua{version}"), format!("lua{version}").replace('.', "")]);
        stand_in::install(launcher.folder.path(), versioned.chain(["luajit".into()]))?;
        Ok(launcher)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn is_command(&self) -> bool {
        matches!(self.work, Work::Command(_))
    }

    /// Every interpreter has the same path, since a program may show it.
    fn choose_interpreter(&self, task: &Task) -> Result<()> {
        if self.path("started").exists() {
            fs::remove_file(self.path("started"))?;
        }
        if let Some(program) = task.plain_side().and_then(|side| self.interpreters[side].as_ref()) {
            return stand_in::lead_to_program(self.folder.path(), program);
        }
        let task = serde_json::to_string(task)?;
        let mut words: Vec<&OsStr> = vec!["migrate-child".as_ref(), task.as_ref()];
        self.versions.arguments().for_each(|argument| words.push(argument.as_ref()));
        stand_in::lead_to_moonphase(self.folder.path(), &words)
    }

    pub fn run(&self, task: &Task) -> Result<Run> {
        self.choose_interpreter(task)?;
        let lua = self.path("bin").join(format!("lua{}", env::consts::EXE_SUFFIX));
        let mut child =
            Confined::new(if self.is_command() { Path::new(stand_in::SHELL) } else { &lua }, self.limits);
        match &self.work {
            // A script's name may start with a dash.
            Work::Script(words) => {
                child.command.args(words[0].as_encoded_bytes().starts_with(b"-").then_some("--")).args(words)
            }
            Work::Command(command) => {
                let path = env::var_os("PATH").unwrap_or_default();
                let folders = [self.path("bin")].into_iter().chain(env::split_paths(&path));
                stand_in::give_to_shell(&mut child.command, command)
                    .env("PATH", env::join_paths(folders)?)
                    .env("LUA", &lua)
            }
        };
        let process::Output { ending, stdout, stderr } = child.run()?;
        let complaint = String::from_utf8_lossy(&stderr)
            .lines()
            .last()
            .map_or(String::new(), |line| format!(", and said: {line}"));
        ensure!(
            self.path("started").exists() || task.plain_side().is_some() && !ending.is_success(),
            "the command must start Lua as `lua` or `$LUA`, not by a full path. It did not, ended with {ending}{complaint}"
        );
        Ok(Run {
            output: stdout,
            errors: stderr,
            ending: ending.to_string(),
            succeeded: ending.is_success(),
            processes: fs::metadata(self.path("started")).map_or(0, |file| file.len()),
            has_finished: matches!(ending, process::Ending::Exit(_)),
        })
    }
}

/// One Lua process of the program.
#[derive(Args)]
pub struct Child {
    #[command(flatten)]
    versions: Versions,
    task: String,
    /// The command line of `lua`, from its name.
    #[arg(last = true, required = true)]
    words: Vec<OsString>,
}

struct Watching(Tracing);

impl Watcher for Watching {
    fn setup(&self) -> Setup {
        Setup { c_access: Some(moonphase_cli::C_ACCESS), ..self.0.setup() }
    }

    fn opened(&'static self, lua: &mut Lua) -> vm::Result<()> {
        self.0.start(lua)
    }

    fn uncaught(&self, lua: &Lua) {
        self.0.note_uncaught(lua);
    }

    fn closed(&self, lua: &Lua) {
        self.0.finish(lua);
    }
}

pub fn run_child(child: Child) -> Result<ExitCode> {
    let task = serde_json::from_str(&child.task).context("the task is malformed")?;
    let words: Vec<_> =
        child.words.iter().map(|word| &*stdlib::sys::c_text(word).into_owned().leak()).collect();
    let inline_code = standalone::inline_code(words.clone());
    let watcher = Box::leak(Box::new(Watching(Tracing { pair: child.versions.pair()?, task, inline_code })));
    // SAFETY: this process does nothing else, and has one thread.
    Ok(u8::from(!unsafe { standalone::run(words, Some(watcher)) }).into())
}
