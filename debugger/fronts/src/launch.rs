//! What to run, as both protocols say it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail, ensure};
use debugger::{Event, Motion, Session};
use rmcp::schemars::JsonSchema;
use serde::Deserialize;

/// Where Moonphase's commands are.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    /// `lua`, by an absolute path.
    pub lua: PathBuf,
    /// `moonphase`, likewise.
    pub moonphase: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(crate = "rmcp::schemars")]
pub struct Launch {
    /// The script.
    program: PathBuf,
    /// Its arguments.
    #[serde(default)]
    args: Vec<String>,
    /// The folder to run in, from which the other paths start.
    cwd: Option<PathBuf>,
    /// Environment variables to set, or with null to remove.
    #[serde(default)]
    env: BTreeMap<String, Option<String>>,
    /// "5.1", "5.2", "5.3", "5.4" or "5.5".
    lua_version: Option<String>,
    /// "luajit", "luajit-5.2", "wow" or "openresty".
    profile: Option<String>,
    /// Other options for `lua`, such as "--strict".
    #[serde(default)]
    options: Vec<String>,
    /// A file for the program to read as standard input.
    stdin: Option<PathBuf>,
    /// Stop at the first line.
    #[serde(default)]
    stop_on_entry: bool,
}

/// Holds events back until it is known whether the program has started.
struct Gate<L> {
    held: Option<Vec<Event>>,
    listener: L,
}

impl<L: FnMut(Event)> Gate<L> {
    fn pass(&mut self, event: Event) {
        match &mut self.held {
            Some(held) => held.push(event),
            None => (self.listener)(event),
        }
    }
}

impl Launch {
    pub fn folder(&self) -> &Path {
        self.cwd.as_deref().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
    }

    pub fn first_motion(&self) -> Motion {
        if self.stop_on_entry { Motion::StepIn } else { Motion::Continue }
    }

    /// Starts the program. If that fails, `listener` hears nothing, and the error has what the program said.
    pub fn start(
        &self,
        commands: &Commands,
        listener: impl FnMut(Event) + Send + 'static,
    ) -> Result<Session> {
        ensure!(self.folder().is_dir(), "there is no folder {}", self.folder().display());
        ensure!(self.folder().join(&self.program).is_file(), "there is no file {}", self.program.display());
        let input = self.stdin.as_ref().map(|file| self.folder().join(file));
        let gate = Arc::new(Mutex::new(Gate { held: Some(Vec::new()), listener }));
        let shared = gate.clone();
        let started = Session::start(self.command(commands)?, input.as_deref(), move |event| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).pass(event);
        });
        let mut gate = gate.lock().unwrap_or_else(PoisonError::into_inner);
        let held = gate.held.take().into_iter().flatten();
        let Err(error) = started else {
            held.for_each(&mut gate.listener);
            return Ok(started?);
        };
        let said = held.filter_map(|event| match event {
            Event::Output(text) | Event::ErrorOutput(text) => Some(text),
            _ => None,
        });
        bail!("{}cannot debug {}: {error}", said.collect::<String>(), self.program.display())
    }

    fn command(&self, commands: &Commands) -> Result<Command> {
        let mut command;
        if self.profile.as_deref() == Some("openresty") {
            ensure!(self.lua_version.as_ref().is_none_or(|version| version == "5.1"), "OpenResty is Lua 5.1");
            command = Command::new(&commands.moonphase);
            command.arg("resty");
        } else {
            command = Command::new(&commands.lua);
            command.args(self.lua_version.iter().map(|version| format!("--version-target={version}")));
            command.args(self.profile.iter().map(|profile| format!("--profile={profile}")));
        }
        command.args(&self.options);
        command.args(self.program.as_os_str().as_encoded_bytes().starts_with(b"-").then_some("--"));
        command.arg(&self.program).args(&self.args).current_dir(self.folder());
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(command)
    }
}
