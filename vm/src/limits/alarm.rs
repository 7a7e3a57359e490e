//! The one thread that keeps the deadlines of all states. It starts with the first, and again in a child of `fork`.
//! Where there are no threads, a run that has a deadline calls `ring_due` now and then instead.
//!
//! Invariant: an action runs with the schedule locked, so once its `Alarm` is dropped it has ended or will never start.
//! The same lock is held across a `fork`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::Instant;

use crate::platform;

type Action = Box<dyn FnOnce() + Send>;

struct Schedule {
    /// By time, and then by serial number.
    due: BTreeMap<(Instant, u64), Action>,
    serial: u64,
    has_thread: bool,
    /// When the thread will look again by itself.
    next_look: Option<Instant>,
}

static SCHEDULE: Mutex<Schedule> =
    Mutex::new(Schedule { due: BTreeMap::new(), serial: 0, has_thread: false, next_look: None });
static CHANGED: Condvar = Condvar::new();

impl Schedule {
    fn start_thread(&mut self) -> std::io::Result<()> {
        static FOLLOWS_FORKS: Once = Once::new();
        FOLLOWS_FORKS.call_once(|| platform::around_fork(hold_for_fork, release_in_parent, restart_in_child));
        crate::service::spawn("lua-deadlines", keep_time)?;
        self.has_thread = true;
        Ok(())
    }

    fn ring_until(&mut self, now: Instant) {
        while let Some(first) = self.due.first_entry().filter(|first| first.key().0 <= now) {
            first.remove()();
        }
    }
}

thread_local! {
    /// Held across a `fork`, so that the child gets a whole schedule and a lock that it can release.
    static HELD: Cell<Option<MutexGuard<'static, Schedule>>> = const { Cell::new(None) };
}

extern "C" fn hold_for_fork() {
    HELD.set(Some(schedule()));
}

extern "C" fn release_in_parent() {
    HELD.take();
}

/// The child may never call again before its deadline, so its thread starts at once.
extern "C" fn restart_in_child() {
    let Some(mut schedule) = HELD.take() else { return };
    schedule.has_thread = false;
    schedule.next_look = None;
    if !schedule.due.is_empty() && schedule.start_thread().is_err() {
        // A run whose time cannot be kept gets none.
        std::mem::take(&mut schedule.due).into_values().for_each(|action| action());
    }
}

fn schedule() -> MutexGuard<'static, Schedule> {
    SCHEDULE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An action that is due at some time. Once this is dropped, the action has either ended or will never start.
pub struct Alarm((Instant, u64));

impl Alarm {
    /// Has `action`, which must be quick and use no alarm, run at `time`. Fails if no thread can be started.
    pub fn set(time: Instant, action: impl FnOnce() + Send + 'static) -> std::io::Result<Alarm> {
        let mut schedule = schedule();
        if platform::HAS_THREADS && !schedule.has_thread {
            schedule.start_thread()?;
        }
        schedule.serial += 1;
        let key = (time, schedule.serial);
        schedule.due.insert(key, Box::new(action));
        // A series of short runs has ever later deadlines, and so seldom disturbs the thread.
        if schedule.next_look.is_none_or(|look| time < look) {
            schedule.next_look = Some(time);
            CHANGED.notify_one();
        }
        Ok(Alarm(key))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let action = schedule().due.remove(&self.0);
        drop(action);
    }
}

/// Runs the actions that are due, on this thread.
pub fn ring_due() {
    schedule().ring_until(Instant::now());
}

fn keep_time() {
    let mut schedule = schedule();
    loop {
        let now = Instant::now();
        schedule.ring_until(now);
        let first = schedule.due.keys().next().map(|key| key.0);
        schedule.next_look = first.into_iter().chain(schedule.next_look.filter(|&look| look > now)).min();
        schedule = match schedule.next_look {
            Some(look) => {
                CHANGED.wait_timeout(schedule, look - now).unwrap_or_else(PoisonError::into_inner).0
            }
            None => CHANGED.wait(schedule).unwrap_or_else(PoisonError::into_inner),
        };
    }
}
