//! What the program has done since the client last heard. The protocol has no events, so tools wait for them.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use debugger::{Event, Stopped, ThreadId};

/// The most output that an answer holds. The oldest gives way.
const MAX_OUTPUT: usize = 32 << 10;

#[derive(Clone, Default)]
pub enum State {
    #[default]
    Running,
    Stopped(Stopped),
    Exited(i32),
}

#[derive(Default)]
pub struct Journal {
    entries: Mutex<Entries>,
    has_changed: Condvar,
}

#[derive(Default)]
struct Entries {
    state: State,
    /// The client has been told of the state.
    is_known: bool,
    output: String,
    dropped_bytes: usize,
}

impl Journal {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, event: Event) {
        let mut entries = self.entries();
        match event {
            Event::Output(text) | Event::ErrorOutput(text) => {
                entries.output += &text;
                let excess =
                    entries.output.ceil_char_boundary(entries.output.len().saturating_sub(MAX_OUTPUT));
                entries.output.drain(..excess);
                return entries.dropped_bytes += excess;
            }
            Event::Stopped(stopped) => entries.state = State::Stopped(stopped),
            Event::Exited(status) => entries.state = State::Exited(status),
        }
        entries.is_known = false;
        self.has_changed.notify_all();
    }

    /// Forgets the stop that the program is about to leave.
    pub fn leave_stop(&self) {
        let mut entries = self.entries();
        if let State::Stopped(_) = entries.state {
            entries.state = State::Running;
        }
    }

    /// The state once the program no longer runs, or else after `timeout`.
    pub fn wait(&self, timeout: Duration) -> State {
        let is_running = |entries: &mut Entries| matches!(entries.state, State::Running);
        let waited = self.has_changed.wait_timeout_while(self.entries(), timeout, is_running);
        let mut entries = waited.unwrap_or_else(PoisonError::into_inner).0;
        entries.is_known = true;
        entries.state.clone()
    }

    /// A stop that came after a tool gave up waiting is not known, and must not be passed unseen.
    pub fn is_at_known_stop(&self) -> bool {
        let entries = self.entries();
        entries.is_known && matches!(entries.state, State::Stopped(_))
    }

    pub fn stopped_thread(&self) -> Option<ThreadId> {
        if let State::Stopped(stopped) = &self.entries().state { Some(stopped.thread) } else { None }
    }

    pub fn take_output(&self) -> String {
        let mut entries = self.entries();
        let output = std::mem::take(&mut entries.output);
        match std::mem::take(&mut entries.dropped_bytes) {
            0 => output,
            dropped => format!("[{dropped} earlier bytes are left out]\n{output}"),
        }
    }
}
