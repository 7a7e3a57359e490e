//! The framing of messages: a `Content-Length` header, an empty line, and so many bytes of JSON.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_HEADER: u64 = 1024;
const MAX_MESSAGE: usize = 64 << 20;

#[derive(Deserialize)]
pub struct Request {
    seq: u64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

/// The next request, unless the input has ended.
pub fn receive(input: &mut impl BufRead) -> Result<Option<Request>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(MAX_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        let line = line.trim_end();
        if line.is_empty() {
            break;
        }
        let (name, value) = line.split_once(':').with_context(|| format!("{line:?} is not a header"))?;
        if name.eq_ignore_ascii_case("Content-Length") {
            length = Some(value.trim().parse().with_context(|| format!("{line:?} has no length"))?);
        }
    }
    let length = length.context("a message has no Content-Length")?;
    ensure!(length <= MAX_MESSAGE, "a message is longer than {} MiB", MAX_MESSAGE >> 20);
    let mut message = vec![0; length];
    input.read_exact(&mut message).context("the input ends within a message")?;
    serde_json::from_slice(&message).context("a message is not a request")
}

/// Writes to standard output from any thread. It holds the number of the last message.
#[derive(Clone, Default)]
pub struct Sender(Arc<Mutex<u64>>);

impl Sender {
    pub fn event(&self, event: &str, body: Value) {
        self.send(json!({ "type": "event", "event": event, "body": body }));
    }

    pub fn respond(&self, request: &Request, outcome: Result<Value>) {
        let mut response = match outcome {
            Ok(body) => json!({ "success": true, "body": body }),
            Err(error) => json!({ "success": false, "message": format!("{error:#}"), "body": {} }),
        };
        response["type"] = "response".into();
        response["request_seq"] = request.seq.into();
        response["command"] = request.command.as_str().into();
        self.send(response);
    }

    fn send(&self, mut message: Value) {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *last += 1;
        message["seq"] = (*last).into();
        let (text, mut output) = (message.to_string(), io::stdout().lock());
        // A client that has gone shows as the end of the input.
        let _ = write!(output, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| output.flush());
    }
}
