//! The one thread that runs Cranelift for all states of the process. It starts when first needed.
//!
//! A child of `fork` has no such thread, and its copies of the channels may be half written. So each channel is
//! marked with its process, and a child makes its own without touching those that it has inherited.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::{AtomicU8, Ordering::Release};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Instant;
use std::{mem, process};

use vm::tier::{Finished, POLL_INSTALL, Unit};

use crate::codegen::Backend;
use crate::ir::Graph;
use crate::log;

pub struct Job {
    pub graph: Graph,
    /// What to call it in the log, if there is one.
    pub name: Option<String>,
}

impl Job {
    fn run(self, backend: &mut Backend) -> Finished {
        let start = Instant::now();
        let compiled = backend.compile(&self.graph);
        if let Some(name) = &self.name {
            let outcome = compiled.as_ref().map(|(code, size)| (code.entry, *size)).map_err(String::as_str);
            log::compiled(name, outcome, start.elapsed());
        }
        compiled.map_or(Finished::Failed, |(code, _)| Finished::Code(code))
    }
}

/// A job, where its result goes, and the flag that tells its state.
type Request = (Job, Sender<Finished>, Arc<AtomicU8>);

/// The process that has started the thread, and the way to it.
static WORKER: Mutex<Option<(u32, Sender<Request>)>> = Mutex::new(None);

fn start_worker() -> std::io::Result<Sender<Request>> {
    let (orders, inbox) = channel::<Request>();
    vm::service::spawn("lua-jit", move || {
        let mut backend = Backend::default();
        for (job, result, poll_flag) in inbox {
            if result.send(job.run(&mut backend)).is_ok() {
                poll_flag.fetch_or(POLL_INSTALL, Release);
            }
        }
    })?;
    Ok(orders)
}

/// Hands `order` to the thread, or else says what has become of it.
fn place(order: Request) -> Result<(), Finished> {
    // Waiting could be for ever: the thread that holds the lock may be one of the parent's.
    let mut worker = match WORKER.try_lock() {
        Ok(worker) => worker,
        Err(TryLockError::WouldBlock) => return Err(Finished::Lost),
        Err(TryLockError::Poisoned(_)) => return Err(Finished::Failed),
    };
    mem::forget(worker.take_if(|(owner, _)| *owner != process::id()));
    let (_, orders) = match &mut *worker {
        Some(started) => started,
        none => none.insert((process::id(), start_worker().map_err(|_| Finished::Failed)?)),
    };
    orders.send(order).map_err(|_| Finished::Failed)
}

enum Progress {
    Ended(Finished),
    /// With the process whose thread has the job.
    UnderWay(u32, Receiver<Finished>),
}

/// The units of a state that are being compiled, in the order in which they will be done.
#[derive(Default)]
pub struct Outbox {
    waiting: VecDeque<(Rc<Unit>, Progress)>,
    /// For compiling on the state's own thread.
    backend: Option<Box<Backend>>,
}

impl Outbox {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn compile_now(&mut self, unit: Rc<Unit>, job: Job) {
        let finished = job.run(self.backend.get_or_insert_default());
        self.waiting.push_back((unit, Progress::Ended(finished)));
    }

    pub fn submit(&mut self, unit: Rc<Unit>, job: Job, poll_flag: Arc<AtomicU8>) {
        let (sender, result) = channel();
        let progress = match place((job, sender, poll_flag)) {
            Ok(()) => Progress::UnderWay(process::id(), result),
            Err(finished) => Progress::Ended(finished),
        };
        self.waiting.push_back((unit, progress));
    }

    pub fn take(&mut self) -> Option<(Rc<Unit>, Finished)> {
        let (unit, progress) = self.waiting.pop_front()?;
        let finished = match progress {
            Progress::Ended(finished) => finished,
            Progress::UnderWay(owner, result) if owner != process::id() => {
                mem::forget(result);
                Finished::Lost
            }
            Progress::UnderWay(_, ref result) => match result.try_recv() {
                Ok(finished) => finished,
                Err(TryRecvError::Disconnected) => Finished::Failed,
                Err(TryRecvError::Empty) => {
                    self.waiting.push_front((unit, progress));
                    return None;
                }
            },
        };
        Some((unit, finished))
    }
}
