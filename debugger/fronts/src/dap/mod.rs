//! The Debug Adapter Protocol.

mod inspect;
mod transport;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use debugger::{Breakpoint, Errors, Event, Motion, Reason, Session, ThreadId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Commands;
use crate::launch::Launch;
use transport::{Request, Sender};

/// Serves one client, until it disconnects or its input ends.
pub fn serve(commands: Commands) -> Result<()> {
    let mut adapter = Adapter { commands, ..Adapter::default() };
    while let Some(request) = transport::receive(&mut io::stdin().lock())? {
        let mut sequel = None;
        let outcome = adapter.answer(&request, &mut sequel);
        adapter.client.respond(&request, outcome);
        match (sequel, &adapter.session) {
            (Some(Sequel::Disconnect), _) => break,
            (Some(Sequel::Configure), _) => adapter.client.event("initialized", json!({})),
            // These fail only if the program has just ended, of which an event tells.
            (Some(Sequel::Resume(motion, thread)), Some(session)) => drop(session.resume(motion, thread)),
            (Some(Sequel::Pause), Some(session)) => drop(session.pause()),
            (Some(Sequel::Terminate), Some(session)) => session.terminate(),
            _ => {}
        }
    }
    Ok(())
}

/// What is done after the response, since it leads to events that must not come before that.
enum Sequel {
    Configure,
    Resume(Motion, Option<ThreadId>),
    Pause,
    Terminate,
    Disconnect,
}

#[derive(Default)]
struct Adapter {
    commands: Commands,
    client: Sender,
    session: Option<Session>,
    /// How the program starts, until it has.
    first_motion: Option<Motion>,
    /// The client has asked for a run without stops.
    only_runs: bool,
    /// What the client's numbers of lines and columns lack of those that start at 1.
    line_offset: u32,
    column_offset: u32,
    /// The error at which the program last stopped.
    error: Arc<Mutex<Option<String>>>,
}

fn field<T: DeserializeOwned>(object: &Value, name: &str) -> Result<T> {
    T::deserialize(&object[name]).with_context(|| format!("bad argument '{name}'"))
}

impl Adapter {
    fn session(&self) -> Result<&Session> {
        self.session.as_ref().context("no program has been launched")
    }

    fn answer(&mut self, request: &Request, sequel: &mut Option<Sequel>) -> Result<Value> {
        let arguments = &request.arguments;
        let resume = |motion| -> Result<Sequel> {
            self.session()?.check_is_stopped()?;
            Ok(Sequel::Resume(motion, field(arguments, "threadId")?))
        };
        *sequel = Some(match request.command.as_str() {
            "initialize" => return Ok(self.initialize(arguments)),
            "launch" => self.launch(arguments).map(|()| Sequel::Configure)?,
            "setBreakpoints" => return self.set_breakpoints(arguments),
            "setExceptionBreakpoints" => return self.set_exception_breakpoints(arguments),
            "configurationDone" => {
                Sequel::Resume(self.first_motion.take().context("no program is waiting")?, None)
            }
            "continue" => resume(Motion::Continue)?,
            "next" => resume(Motion::StepOver)?,
            "stepIn" => resume(Motion::StepIn)?,
            "stepOut" => resume(Motion::StepOut)?,
            "pause" => self.session().map(|_| Sequel::Pause)?,
            "terminate" => Sequel::Terminate,
            "disconnect" => Sequel::Disconnect,
            other => return self.inspect(other, arguments),
        });
        Ok(if request.command == "continue" { json!({ "allThreadsContinued": true }) } else { json!({}) })
    }

    fn initialize(&mut self, arguments: &Value) -> Value {
        self.line_offset = (arguments["linesStartAt1"] == false).into();
        self.column_offset = (arguments["columnsStartAt1"] == false).into();
        json!({
            "supportsConfigurationDoneRequest": true,
            "supportsConditionalBreakpoints": true,
            "supportsDelayedStackTraceLoading": true,
            "supportsEvaluateForHovers": true,
            "supportsExceptionInfoRequest": true,
            "supportsSetVariable": true,
            "supportsTerminateRequest": true,
            "exceptionBreakpointFilters": [
                { "filter": "uncaught", "label": "Uncaught errors", "default": true },
                { "filter": "all", "label": "All errors", "default": false },
            ],
        })
    }

    fn launch(&mut self, arguments: &Value) -> Result<()> {
        ensure!(self.session.is_none(), "a program has been launched already");
        let launch: Launch = serde_json::from_value(arguments.clone()).context("bad launch configuration")?;
        let (client, error) = (self.client.clone(), self.error.clone());
        let session = launch.start(&self.commands, move |event| announce(&client, &error, event))?;
        self.only_runs = arguments["noDebug"] == true;
        if self.only_runs {
            session.stop_on(Errors::None)?;
        }
        self.first_motion = Some(if self.only_runs { Motion::Continue } else { launch.first_motion() });
        self.session = Some(session);
        Ok(())
    }

    fn set_breakpoints(&self, arguments: &Value) -> Result<Value> {
        let mut wanted: Vec<Breakpoint> = field::<Option<_>>(arguments, "breakpoints")?.unwrap_or_default();
        for breakpoint in &mut wanted {
            breakpoint.line = breakpoint.line.saturating_add(self.line_offset);
            breakpoint.condition.take_if(|condition| condition.trim().is_empty());
        }
        let placed = match field::<Option<PathBuf>>(&arguments["source"], "path")? {
            _ if self.only_runs => vec![Err("the program runs without debugging".into()); wanted.len()],
            None => vec![Err("only files have breakpoints".into()); wanted.len()],
            Some(file) => self.session()?.set_breakpoints(&file, wanted)?,
        };
        let placed = placed.into_iter().map(|line| match line {
            Ok(line) => json!({ "verified": true, "line": line.saturating_sub(self.line_offset) }),
            Err(reason) => json!({ "verified": false, "message": reason }),
        });
        Ok(json!({ "breakpoints": placed.collect::<Value>() }))
    }

    fn set_exception_breakpoints(&self, arguments: &Value) -> Result<Value> {
        let filters: Vec<Errors> = field(arguments, "filters")?;
        let widest = [Errors::All, Errors::Uncaught].into_iter().find(|errors| filters.contains(errors));
        self.session()?.stop_on(widest.filter(|_| !self.only_runs).unwrap_or(Errors::None))?;
        Ok(json!({}))
    }
}

fn announce(client: &Sender, error: &Mutex<Option<String>>, event: Event) {
    let output = |category, text| client.event("output", json!({ "category": category, "output": text }));
    match event {
        Event::Output(text) => output("stdout", text),
        Event::ErrorOutput(text) => output("stderr", text),
        Event::Stopped(stopped) => {
            let is_error = stopped.reason == Reason::Error;
            let reason = if is_error { json!("exception") } else { json!(stopped.reason) };
            let mut body = json!({ "reason": reason, "threadId": stopped.thread, "allThreadsStopped": true });
            *error.lock().unwrap_or_else(PoisonError::into_inner) =
                stopped.message.clone().filter(|_| is_error);
            if let Some(message) = stopped.message {
                if !is_error {
                    output("console", format!("{message}\n"));
                }
                body["text"] = message.into();
            }
            client.event("stopped", body);
        }
        Event::Exited(status) => {
            client.event("exited", json!({ "exitCode": status }));
            client.event("terminated", json!({}));
        }
    }
}
