//! Answering queries at a stop, and the references that the answers hold.

use vm::{FunctionKind, Lua, Value};

use super::threads::{self, FrameId};
use super::{Agent, evaluate, registry, show, variables};
use crate::wire::{Query, encode};
use crate::{Error, Frame, Reference, Result, Scopes, Stack, ThreadId, Variable};

/// The most variables in one answer.
const PAGE: usize = 500;

pub struct Inspection<'a> {
    agent: &'a Agent,
    /// The targets of the references after the agent's last.
    targets: Vec<Target>,
}

#[derive(Clone, Copy)]
struct Target {
    contents: Contents,
    /// The frame that it was reached from, in which new values are evaluated.
    frame: Option<FrameId>,
    /// How many of its variables earlier pages have shown.
    skip: usize,
}

#[derive(Clone, Copy)]
enum Contents {
    Locals,
    Upvalues,
    /// The parts of the value that is kept under this reference.
    Parts(Reference),
}

impl<'a> Inspection<'a> {
    pub fn new(agent: &'a Agent) -> Self {
        Inspection { agent, targets: Vec::new() }
    }

    /// Lets go of the values that have references.
    pub fn finish(self, lua: &Lua) {
        self.agent.last_reference.set(self.next_reference() - 1);
        let _ = registry::release_values(lua);
    }

    pub fn answer(&mut self, lua: &mut Lua, query: Query) -> Result<serde_json::Value> {
        match query {
            Query::Threads => encode(threads::list(lua)),
            Query::Stack { thread, skip, count } => encode(self.stack(lua, thread, skip, count)?),
            Query::Source(frame) => {
                let function = frame_of(lua, self.target(frame)?)?.function();
                encode(function.map(|function| String::from_utf8_lossy(function.info().source)))
            }
            Query::Scopes(frame) => encode(self.scopes(lua, frame)?),
            Query::Variables(container) => encode(self.variables(lua, self.target(container)?)?),
            Query::SetVariable { container, name, expression } => {
                encode(self.set_variable(lua, self.target(container)?, name, &expression)?)
            }
            Query::Evaluate { code, frame } => encode(self.evaluate(lua, &code, frame)?),
        }
    }

    fn next_reference(&self) -> Reference {
        self.agent.last_reference.get() + 1 + self.targets.len() as Reference
    }

    fn add(&mut self, target: Target) -> Reference {
        self.targets.push(target);
        self.next_reference() - 1
    }

    fn add_value<'l>(&mut self, lua: &'l Lua, value: Value<'l>, frame: Option<FrameId>) -> Result<Reference> {
        registry::referenced_values(lua)?.set_int(lua, self.next_reference().into(), value)?;
        Ok(self.add(Target { contents: Contents::Parts(self.next_reference()), frame, skip: 0 }))
    }

    fn target(&self, reference: Reference) -> Result<Target> {
        let index = reference.checked_sub(self.agent.last_reference.get() + 1);
        let target = index.and_then(|index| self.targets.get(index as usize).copied());
        target.ok_or_else(|| Error(format!("{reference} names nothing at this stop")))
    }

    fn stack(&mut self, lua: &Lua, id: ThreadId, skip: usize, count: usize) -> Result<Stack> {
        let thread = threads::find(lua, id).ok_or_else(|| Error(format!("there is no thread {id}")))?;
        let active =
            thread.frames(lua).filter_map(|frame| Some((frame, frame.function()?, frame.position()?)));
        let frames = active.clone().skip(skip).take(count).map(|(frame, function, position)| {
            let (info, own) = (function.info(), Some(FrameId { thread: id, position }));
            let name = match (frame.name(), info.kind) {
                (_, FunctionKind::Main) => "main chunk".into(),
                (Some(name), _) => String::from_utf8_lossy(&name.name).into(),
                (None, FunctionKind::Lua) => show::value(lua, function.into(), show::LINE),
                (None, FunctionKind::Native) => "native function".into(),
            };
            let mut breakpoints = self.agent.breakpoints.borrow_mut();
            Frame {
                id: self.add(Target { contents: Contents::Locals, frame: own, skip: 0 }),
                name,
                chunk: show::chunk(lua, function),
                path: breakpoints.path_of(info.source).map(|path| path.to_string_lossy().as_ref().into()),
                line: frame.current_line(),
                has_text: !matches!(info.source.first(), Some(b'@' | b'=')),
            }
        });
        Ok(Stack { frames: frames.collect(), total: active.count() })
    }

    fn scopes(&mut self, lua: &Lua, reference: Reference) -> Result<Scopes> {
        let target = Target { skip: 0, ..self.target(reference)? };
        let globals = variables::environment(lua, Some(frame_of(lua, target)?));
        Ok(Scopes {
            locals: self.add(Target { contents: Contents::Locals, ..target }),
            upvalues: self.add(Target { contents: Contents::Upvalues, ..target }),
            globals: self.add_value(lua, globals, target.frame)?,
        })
    }

    fn variables(&mut self, lua: &Lua, target: Target) -> Result<Vec<Variable>> {
        let mut entries = entries(lua, target)?;
        let page = entries.by_ref().take(PAGE);
        let page = page.map(|entry| self.describe(lua, entry.name(lua), entry.value, target.frame));
        let mut page = page.collect::<Result<Vec<_>>>()?;
        if entries.next().is_some() {
            let reference = Some(self.add(Target { skip: target.skip + PAGE, ..target }));
            page.push(Variable {
                name: "(more)".into(),
                value: "...".into(),
                type_name: String::new(),
                reference,
            });
        }
        Ok(page)
    }

    fn set_variable(
        &mut self,
        lua: &mut Lua,
        target: Target,
        name: String,
        expression: &str,
    ) -> Result<Variable> {
        evaluate::run(lua, &format!("return ({expression}\n)"), target.frame, |lua, _| {
            let entry = entries(lua, target)?.find(|entry| entry.name(lua) == name);
            let entry = entry.ok_or_else(|| Error(format!("there is no variable {name} here")))?;
            entry.place.assign(lua, lua.peek(0))?;
            self.describe(lua, name, lua.peek(0), target.frame)
        })
    }

    fn evaluate(&mut self, lua: &mut Lua, code: &str, frame: Option<Reference>) -> Result<Variable> {
        let frame = match frame {
            Some(reference) => self.target(reference)?.frame,
            None => threads::innermost_lua_frame(lua, lua.running()),
        };
        evaluate::run(lua, code, frame, |lua, count| {
            let results = (0..count).rev().map(|depth| lua.peek(depth));
            let most_bytes = (show::WHOLE / count.max(1)).max(show::LINE);
            let shown = results.clone().take(PAGE).map(|result| show::value(lua, result, most_bytes));
            let value = shown.chain((count > PAGE).then(|| "...".into())).collect::<Vec<_>>().join(", ");
            if count == 1 {
                return Ok(Variable { value, ..self.describe(lua, code.into(), lua.peek(0), frame)? });
            }
            let list = lua.table(count, 0)?;
            results.zip(1..).try_for_each(|(result, index)| list.set_int(lua, index, result))?;
            Ok(Variable {
                value,
                type_name: String::new(),
                ..self.describe(lua, code.into(), list.into(), frame)?
            })
        })
    }

    fn describe<'l>(
        &mut self,
        lua: &'l Lua,
        name: String,
        value: Value<'l>,
        frame: Option<FrameId>,
    ) -> Result<Variable> {
        let has_parts = variables::parts(lua, value).next().is_some();
        let reference = has_parts.then(|| self.add_value(lua, value, frame)).transpose()?;
        Ok(Variable {
            name,
            value: show::value(lua, value, show::LINE),
            type_name: value.type_name().into(),
            reference,
        })
    }
}

fn frame_of(lua: &Lua, target: Target) -> Result<vm::Frame<'_>> {
    target.frame.and_then(|frame| frame.find(lua)).ok_or_else(|| "that frame has ended".into())
}

fn entries(lua: &Lua, target: Target) -> Result<impl Iterator<Item = variables::Entry<'_>>> {
    let all = match target.contents {
        Contents::Locals => variables::locals(frame_of(lua, target)?),
        Contents::Upvalues => variables::parts(lua, frame_of(lua, target)?.function().into()),
        Contents::Parts(key) => variables::parts(lua, registry::referenced_values(lua)?.get_int(key.into())),
    };
    Ok(all.skip(target.skip))
}
