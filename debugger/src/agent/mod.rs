//! The debugger's part in the program's process: deciding where to stop, and waiting there.

mod breakpoints;
mod evaluate;
mod inspect;
mod link;
mod registry;
mod show;
mod threads;
mod variables;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use stdlib::sys::{Buffering, File};
use vm::{Debugger, Lua, Reach, Stop, ThreadStatus};

use crate::wire::{Order, Report};
use crate::{Error, Errors, Motion, Reason, Reference, Stopped, ThreadId};
use breakpoints::Breakpoints;
use inspect::Inspection;
use link::{Job, Link};

struct Agent {
    link: Link,
    breakpoints: RefCell<Breakpoints>,
    errors: Cell<Errors>,
    goal: Cell<Goal>,
    /// No stop uses the references of another.
    last_reference: Cell<Reference>,
}

/// Where the program stops, besides at breakpoints and errors.
#[derive(Clone, Copy)]
enum Goal {
    Nowhere,
    AnyLine(Reason),
    /// At the end of a step from the frame that has `position` in `thread`.
    Step {
        motion: Motion,
        thread: ThreadId,
        position: usize,
    },
}

/// If a [`Session`](crate::Session) has started this process, lets it debug `lua`, and waits until it says to go on.
/// Standard input must not have been read. It becomes the file that the session names.
pub fn attach(lua: &mut Lua) {
    let Some(socket) = link::socket() else { return };
    let bell = lua.set_debugger(Debugger { lines, stop, poll });
    let link = Link::start(socket, *lua.rules(), bell, lua.interrupter());
    // Output shows as soon as it would in a terminal.
    File::stdout().lock().map(|stream| stream.set_buffering(Buffering::Line, 8192));
    let agent = Rc::new(Agent {
        link,
        breakpoints: RefCell::default(),
        errors: Cell::default(),
        goal: Cell::new(Goal::Nowhere),
        last_reference: Cell::new(0),
    });
    lua.extension::<OnceCell<Rc<Agent>>>().get_or_init(|| agent.clone());
    if agent.wait(lua).0 != Motion::Continue {
        agent.aim_at_any_line(lua, Reason::Entry);
    }
}

fn agent(lua: &Lua) -> &Rc<Agent> {
    lua.extension::<OnceCell<Rc<Agent>>>().get().expect("only an agent sets the debugger")
}

fn lines(lua: &Lua, chunk_name: &[u8]) -> Vec<u32> {
    agent(lua)
        .breakpoints
        .borrow_mut()
        .in_chunk(chunk_name)
        .iter()
        .map(|breakpoint| breakpoint.line)
        .collect()
}

fn poll(lua: &Lua) {
    let agent = agent(lua);
    for job in agent.link.jobs.try_iter() {
        match job {
            Job::Order(Order::Pause) => agent.aim_at_any_line(lua, Reason::Pause),
            other => agent.configure(lua, other),
        }
    }
}

fn stop(lua: &mut Lua, place: Stop) {
    let agent = agent(lua).clone();
    if let Some((reason, message)) = agent.reason_to_stop(lua, place).filter(|_| agent.link.is_ours()) {
        let _ = File::stdout().flush();
        agent.link.report(&Report::Stopped(Stopped {
            reason,
            thread: threads::id(lua, lua.running()),
            message,
        }));
        let (motion, thread) = agent.wait(lua);
        agent.aim(lua, motion, thread);
    }
    // A condition may have taken the poll that the bell asked for.
    poll(lua);
}

impl Agent {
    fn reason_to_stop(&self, lua: &mut Lua, place: Stop) -> Option<(Reason, Option<String>)> {
        let at_breakpoint = match place {
            Stop::Error { is_caught } => {
                let stops =
                    self.errors.get() == Errors::All || self.errors.get() == Errors::Uncaught && !is_caught;
                return stops.then(|| (Reason::Error, Some(show::error(lua))));
            }
            Stop::Line(line) if self.breakpoints.borrow().any_file_has(line) => {
                self.is_at_breakpoint(lua, line)
            }
            Stop::Line(_) | Stop::Instruction => Ok(false),
        };
        match at_breakpoint {
            Ok(true) => Some((Reason::Breakpoint, None)),
            Ok(false) => Some((self.reached_goal(lua, place != Stop::Instruction)?, None)),
            Err(error) => Some((Reason::Breakpoint, Some(format!("the condition failed: {error}")))),
        }
    }

    fn is_at_breakpoint(&self, lua: &mut Lua, line: u32) -> Result<bool, Error> {
        let Some(function) = lua.running().frame(lua, 0).and_then(|frame| frame.function()) else {
            return Ok(false);
        };
        let mut breakpoints = self.breakpoints.borrow_mut();
        let here =
            breakpoints.in_chunk(function.info().source).iter().filter(|breakpoint| breakpoint.line == line);
        let conditions: Vec<_> = here.map(|breakpoint| breakpoint.condition.clone()).collect();
        drop(breakpoints);
        for condition in conditions {
            if condition.map_or(Ok(true), |condition| evaluate::holds(lua, &condition))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn reached_goal(&self, lua: &Lua, starts_line: bool) -> Option<Reason> {
        let (motion, thread, start) = match self.goal.get() {
            Goal::Nowhere => return None,
            Goal::AnyLine(reason) => return starts_line.then_some(reason),
            Goal::Step { motion, thread, position } => (motion, threads::find(lua, thread), position),
        };
        let has_ended = match thread {
            _ if starts_line && motion == Motion::StepIn => true,
            Some(thread) if thread == lua.running() => {
                let position = thread.frame(lua, 0)?.position()?;
                position < start || position == start && starts_line && motion == Motion::StepOver
            }
            other => other.is_none_or(|thread| thread.status(lua) == ThreadStatus::Dead),
        };
        has_ended.then_some(Reason::Step)
    }

    fn aim_at_any_line(&self, lua: &Lua, reason: Reason) {
        self.goal.set(Goal::AnyLine(reason));
        lua.set_reach(Reach { all_lines: true, callers: None });
    }

    fn aim(&self, lua: &Lua, motion: Motion, thread: Option<ThreadId>) {
        let thread = thread.and_then(|id| threads::find(lua, id)).unwrap_or(lua.running());
        match (motion, threads::innermost_lua_frame(lua, thread)) {
            (Motion::Continue, _) => {
                self.goal.set(Goal::Nowhere);
                lua.set_reach(Reach::default());
            }
            (_, Some(frame)) => {
                self.goal.set(Goal::Step { motion, thread: frame.thread, position: frame.position });
                lua.set_reach(Reach { all_lines: motion == Motion::StepIn, callers: Some(thread) });
            }
            (_, None) => self.aim_at_any_line(lua, Reason::Step),
        }
    }

    /// Answers queries until the program is to go on.
    fn wait(&self, lua: &mut Lua) -> (Motion, Option<ThreadId>) {
        let mut inspection = Inspection::new(self);
        let motion = loop {
            match self.link.jobs.recv() {
                Ok(Job::Query(number, query)) => {
                    let answer = self.link.interruptibly(lua, |lua| inspection.answer(lua, query));
                    let _ = File::stdout().flush();
                    self.link.report(&Report::Reply((number, answer)));
                }
                Ok(Job::Order(Order::Resume(motion, thread))) => break (motion, thread),
                Ok(other) => self.configure(lua, other),
                Err(_) => break (Motion::Continue, None),
            }
        };
        inspection.finish(lua);
        motion
    }

    /// Does a job that is the same whether the program runs or not.
    fn configure(&self, lua: &Lua, job: Job) {
        match job {
            Job::SetBreakpoints(file, breakpoints) => {
                self.breakpoints.borrow_mut().set(file, breakpoints);
                lua.place_stops();
            }
            Job::Order(Order::StopOn(errors)) => self.errors.set(errors),
            Job::Order(Order::Pause | Order::Resume(..)) | Job::Query(..) => {}
        }
    }
}

impl From<vm::Unwind> for Error {
    /// Outside protected calls the agent only allocates.
    fn from(_: vm::Unwind) -> Self {
        "not enough memory".into()
    }
}
