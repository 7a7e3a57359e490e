//! The tools, and their arguments. The comments on those are what a client reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use debugger::{Breakpoint, Errors, MAIN_THREAD, Motion, Reference, Session, ThreadId};
use rmcp::model::{JsonObject, Tool};
use rmcp::schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::journal::{Journal, State};
use crate::Commands;
use crate::launch::Launch;

const DEFAULT_WAIT: Duration = Duration::from_secs(10);
/// How many frames the report of a stop has, and how many `stack` gives unasked.
const REPORTED_FRAMES: usize = 8;
const DEFAULT_FRAMES: usize = 50;

type Run = dyn Fn(&Workbench, Value) -> Result<Value> + Send + Sync;

pub struct Declaration {
    pub tool: Tool,
    pub run: Arc<Run>,
}

fn declare<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    description: &'static str,
    run: fn(&Workbench, A) -> Result<Value>,
) -> Declaration {
    let tool = Tool::new(name, description, JsonObject::new()).with_input_schema::<A>();
    let run = move |workbench: &Workbench, arguments| {
        run(workbench, serde_json::from_value(arguments).context("bad arguments")?)
    };
    Declaration { tool, run: Arc::new(run) }
}

pub fn all() -> Vec<Declaration> {
    vec![
        declare("launch", "Start a Lua script in place of any other, and run it to its first stop.", launch),
        declare(
            "set_breakpoints",
            "Replace the breakpoints in one file, even while the program runs.",
            set_breakpoints,
        ),
        declare(
            "continue",
            "Run to the next stop. If the program is running already, wait for that.",
            resume,
        ),
        declare("step_over", "Run to the next line of this function.", |bench, how| {
            step(bench, Motion::StepOver, how)
        }),
        declare("step_in", "Run to the next line of any function.", |bench, how| {
            step(bench, Motion::StepIn, how)
        }),
        declare("step_out", "Run until this function has returned.", |bench, how| {
            step(bench, Motion::StepOut, how)
        }),
        declare("pause", "Stop the running program at its next line.", pause),
        declare("threads", "List the main thread and the coroutines.", threads),
        declare("stack", "List the frames of a thread, innermost first.", stack),
        declare("scopes", "Give a frame's locals and upvalues, and a reference to its globals.", scopes),
        declare("expand", "List the fields and metatable of a table, or the upvalues of a function.", expand),
        declare(
            "evaluate",
            "Run Lua expressions or statements in a frame. `x = 1` changes its local x.",
            evaluate,
        ),
        declare("terminate", "End the program.", terminate),
    ]
}

macro_rules! arguments {
    ($(struct $name:ident { $($fields:tt)* })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        #[schemars(crate = "rmcp::schemars")]
        struct $name { $($fields)* }
    )*};
}

arguments! {
    struct Nothing {}
    struct Waiting {
        /// How many seconds to wait for a stop before answering that the program runs; 10 unless given.
        timeout: Option<f64>,
    }
    struct Start {
        #[serde(flatten)]
        launch: Launch,
        /// By the path of their file.
        #[serde(default)]
        breakpoints: BTreeMap<PathBuf, Vec<Line>>,
        /// "uncaught" (the default), "all" or "none".
        #[schemars(with = "Option<String>")]
        stop_on_errors: Option<Errors>,
        #[serde(flatten)]
        waiting: Waiting,
    }
    struct Line {
        /// Counted from 1. One without code means the next that has some.
        line: u32,
        /// A Lua expression that has to be true.
        condition: Option<String>,
    }
    struct Lines {
        path: PathBuf,
        breakpoints: Vec<Line>,
    }
    struct Step {
        /// The thread that stopped, unless given.
        thread: Option<ThreadId>,
        #[serde(flatten)]
        waiting: Waiting,
    }
    struct Frames {
        /// The thread that stopped, unless given.
        thread: Option<ThreadId>,
        /// How many of the innermost to leave out.
        #[serde(default)]
        skip: usize,
        /// At most so many; 50 unless given.
        count: Option<usize>,
    }
    struct InFrame {
        /// The id of a frame.
        frame: Reference,
    }
    struct Container {
        /// The reference of a variable or a result.
        reference: Reference,
    }
    struct Code {
        code: String,
        /// The id of a frame; the innermost Lua function unless given.
        frame: Option<Reference>,
    }
}

/// What the tools work on.
pub struct Workbench {
    commands: Commands,
    program: Mutex<Option<Arc<Program>>>,
}

struct Program {
    session: Session,
    journal: Arc<Journal>,
    folder: PathBuf,
}

impl Workbench {
    pub fn new(commands: Commands) -> Workbench {
        Workbench { commands, program: Mutex::default() }
    }

    pub fn end_program(&self) {
        self.slot().take().inspect(|program| program.session.terminate());
    }

    fn slot(&self) -> MutexGuard<'_, Option<Arc<Program>>> {
        self.program.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn program(&self) -> Result<Arc<Program>> {
        self.slot().clone().context("no program has been launched")
    }
}

impl Waiting {
    fn duration(&self) -> Result<Duration> {
        self.timeout.map_or(Ok(DEFAULT_WAIT), Duration::try_from_secs_f64).context("bad timeout")
    }
}

impl Program {
    fn set_breakpoints(&self, file: &Path, lines: Vec<Line>) -> Result<Value> {
        let wanted = lines.into_iter().map(|Line { line, condition }| Breakpoint { line, condition });
        let placed = self.session.set_breakpoints(&self.folder.join(file), wanted.collect())?.into_iter();
        Ok(placed
            .map(|line| line.map_or_else(|why| json!({ "error": why }), |line| json!({ "line": line })))
            .collect())
    }

    fn go(&self, motion: Motion, thread: Option<ThreadId>, timeout: Duration) -> Result<Value> {
        self.session.check_is_stopped()?;
        self.journal.leave_stop();
        self.session.resume(motion, thread)?;
        self.report(timeout)
    }

    /// Waits for a stop, and tells what one would look at first.
    fn report(&self, timeout: Duration) -> Result<Value> {
        let mut report = match self.journal.wait(timeout) {
            State::Running => json!({ "state": "running" }),
            State::Exited(status) => json!({ "state": "exited", "status": status }),
            State::Stopped(stopped) => {
                let frames = self.session.stack(stopped.thread, 0, REPORTED_FRAMES)?.frames;
                let innermost = frames.iter().find(|frame| frame.line.is_some());
                let locals =
                    innermost.map(|frame| self.session.variables(self.session.scopes(frame.id)?.locals));
                let mut report = json!(stopped);
                report["state"] = "stopped".into();
                report["locals"] = json!(locals.transpose()?.unwrap_or_default());
                report["frames"] = json!(frames);
                report
            }
        };
        report["output"] = self.journal.take_output().into();
        Ok(report)
    }
}

fn launch(workbench: &Workbench, start: Start) -> Result<Value> {
    let (timeout, journal) = (start.waiting.duration()?, Arc::<Journal>::default());
    let recorder = journal.clone();
    let session = start.launch.start(&workbench.commands, move |event| recorder.record(event))?;
    let program = Arc::new(Program { session, journal, folder: start.launch.folder().into() });
    workbench.end_program();
    *workbench.slot() = Some(program.clone());
    program.session.stop_on(start.stop_on_errors.unwrap_or_default())?;
    let placed = start
        .breakpoints
        .into_iter()
        .map(|(file, lines)| Ok((file.clone(), program.set_breakpoints(&file, lines)?)));
    let placed: BTreeMap<_, _> = placed.collect::<Result<_>>()?;
    let mut report = program.go(start.launch.first_motion(), None, timeout)?;
    report["breakpoints"] = json!(placed);
    Ok(report)
}

fn set_breakpoints(workbench: &Workbench, lines: Lines) -> Result<Value> {
    Ok(json!({ "breakpoints": workbench.program()?.set_breakpoints(&lines.path, lines.breakpoints)? }))
}

fn resume(workbench: &Workbench, waiting: Waiting) -> Result<Value> {
    let (program, timeout) = (workbench.program()?, waiting.duration()?);
    if program.journal.is_at_known_stop() {
        program.go(Motion::Continue, None, timeout)
    } else {
        program.report(timeout)
    }
}

fn step(workbench: &Workbench, motion: Motion, step: Step) -> Result<Value> {
    workbench.program()?.go(motion, step.thread, step.waiting.duration()?)
}

fn pause(workbench: &Workbench, waiting: Waiting) -> Result<Value> {
    let program = workbench.program()?;
    // If it has ended, the report says so.
    let _ = program.session.pause();
    program.report(waiting.duration()?)
}

fn threads(workbench: &Workbench, _: Nothing) -> Result<Value> {
    Ok(json!({ "threads": workbench.program()?.session.threads()? }))
}

fn stack(workbench: &Workbench, frames: Frames) -> Result<Value> {
    let program = workbench.program()?;
    let thread = frames.thread.unwrap_or_else(|| program.journal.stopped_thread().unwrap_or(MAIN_THREAD));
    Ok(json!(program.session.stack(thread, frames.skip, frames.count.unwrap_or(DEFAULT_FRAMES))?))
}

fn scopes(workbench: &Workbench, InFrame { frame }: InFrame) -> Result<Value> {
    let session = &workbench.program()?.session;
    let scopes = session.scopes(frame)?;
    let (locals, upvalues) = (session.variables(scopes.locals)?, session.variables(scopes.upvalues)?);
    Ok(json!({ "locals": locals, "upvalues": upvalues, "globals": scopes.globals }))
}

fn expand(workbench: &Workbench, Container { reference }: Container) -> Result<Value> {
    Ok(json!({ "variables": workbench.program()?.session.variables(reference)? }))
}

fn evaluate(workbench: &Workbench, Code { code, frame }: Code) -> Result<Value> {
    let program = workbench.program()?;
    let mut result = json!(program.session.evaluate(&code, frame)?);
    result["output"] = program.journal.take_output().into();
    Ok(result)
}

fn terminate(workbench: &Workbench, _: Nothing) -> Result<Value> {
    let program = workbench.program()?;
    program.journal.leave_stop();
    program.session.terminate();
    program.report(DEFAULT_WAIT)
}
