//! The requests that look into a stopped program.

use std::sync::PoisonError;

use anyhow::{Context, Result, bail};
use debugger::{Frame, MAIN_THREAD, Variable};
use serde_json::{Value, json};

use super::{Adapter, field};

/// For a client that asks for all the frames of a stack that has overflowed.
const MAX_FRAMES: usize = 1000;

impl Adapter {
    pub(super) fn inspect(&self, command: &str, arguments: &Value) -> Result<Value> {
        let container = || field(arguments, "variablesReference");
        let text = |name| field::<String>(arguments, name);
        Ok(match command {
            "threads" => match self.session.as_ref().filter(|session| session.check_is_stopped().is_ok()) {
                Some(session) => json!({ "threads": session.threads()? }),
                // A client needs one to pause.
                None => json!({ "threads": [{ "id": MAIN_THREAD, "name": "main" }] }),
            },
            "stackTrace" => {
                let skip = field::<Option<_>>(arguments, "startFrame")?.unwrap_or(0);
                let count = field::<Option<_>>(arguments, "levels")?.filter(|&count| count > 0);
                let stack = self.session()?.stack(
                    field(arguments, "threadId")?,
                    skip,
                    count.unwrap_or(MAX_FRAMES),
                )?;
                let frames: Value = stack.frames.into_iter().map(|frame| self.frame(frame)).collect();
                json!({ "stackFrames": frames, "totalFrames": stack.total })
            }
            "source" => json!({ "content": self.session()?.source(field(arguments, "sourceReference")?)? }),
            "scopes" => {
                let scopes = self.session()?.scopes(field(arguments, "frameId")?)?;
                json!({ "scopes": [
                    { "name": "Locals", "variablesReference": scopes.locals, "expensive": false, "presentationHint": "locals" },
                    { "name": "Upvalues", "variablesReference": scopes.upvalues, "expensive": false },
                    { "name": "Globals", "variablesReference": scopes.globals, "expensive": true },
                ] })
            }
            "variables" => {
                let variables = self.session()?.variables(container()?)?;
                json!({ "variables": variables.into_iter().map(|each| variable(each, "value")).collect::<Value>() })
            }
            "setVariable" => variable(
                self.session()?.set_variable(container()?, &text("name")?, &text("value")?)?,
                "value",
            ),
            "evaluate" => variable(
                self.session()?.evaluate(&text("expression")?, field(arguments, "frameId")?)?,
                "result",
            ),
            "exceptionInfo" => {
                let error = self.error.lock().unwrap_or_else(PoisonError::into_inner).clone();
                let error = error.context("the program has not stopped at an error")?;
                json!({ "exceptionId": "error", "description": error, "breakMode": "always" })
            }
            _ => bail!("the request '{command}' is not supported"),
        })
    }

    fn frame(&self, frame: Frame) -> Value {
        let mut described = json!({ "id": frame.id, "name": frame.name, "line": 0, "column": 0 });
        let source = match frame.path {
            Some(path) => {
                Some(json!({ "name": path.file_name().map(|name| name.to_string_lossy()), "path": path }))
            }
            None => frame.has_text.then(|| json!({ "name": frame.chunk, "sourceReference": frame.id })),
        };
        if let Some((source, line)) = source.zip(frame.line) {
            described["source"] = source;
            described["line"] = line.saturating_sub(self.line_offset).into();
            described["column"] = (1 - self.column_offset).into();
        } else {
            described["presentationHint"] = "subtle".into();
        }
        described
    }
}

fn variable(variable: Variable, value_key: &str) -> Value {
    let Variable { name, value, type_name, reference } = variable;
    json!({ "name": name, value_key: value, "type": type_name, "variablesReference": reference.unwrap_or(0) })
}
