//! The one thread that runs Cranelift for all states of the process. It starts when first needed.

use std::sync::atomic::{AtomicU8, Ordering::Release};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use vm::tier::{MachineCode, POLL_INSTALL};

use crate::codegen::Backend;
use crate::ir::Graph;
use crate::{Timing, log};

pub struct Job {
    pub graph: Graph,
    /// What to call it in the log, if there is one.
    pub name: Option<String>,
}

type Finished = Option<MachineCode>;

impl Job {
    fn run(self, backend: &mut Backend) -> Finished {
        let start = Instant::now();
        let compiled = backend.compile(&self.graph);
        if let Some(name) = &self.name {
            let outcome = compiled.as_ref().map(|(code, size)| (code.entry, *size)).map_err(String::as_str);
            log::compiled(name, outcome, start.elapsed());
        }
        compiled.ok().map(|(code, _)| code)
    }
}

/// A job, where its result goes, and the flag that tells its state.
type Order = (Job, Sender<Finished>, Arc<AtomicU8>);

/// If the thread cannot start, or is lost to `fork`, orders are never filled and the interpreter goes on.
static WORKER: LazyLock<Sender<Order>> = LazyLock::new(|| {
    let (orders, inbox) = channel::<Order>();
    _ = vm::service::spawn("lua-jit", move || {
        let mut backend = Backend::default();
        for (job, results, poll_flag) in inbox {
            if results.send(job.run(&mut backend)).is_ok() {
                poll_flag.fetch_or(POLL_INSTALL, Release);
            }
        }
    });
    orders
});

/// A state's jobs. They finish in the order in which they were submitted.
#[derive(Default)]
pub struct Outbox {
    results: Option<(Sender<Finished>, Receiver<Finished>)>,
    /// For compiling on the state's own thread.
    backend: Option<Box<Backend>>,
}

impl Outbox {
    pub fn submit(&mut self, job: Job, timing: Timing, poll_flag: Arc<AtomicU8>) {
        let (results, _) = self.results.get_or_insert_with(channel);
        match timing {
            Timing::Background => _ = WORKER.send((job, results.clone(), poll_flag)),
            Timing::Eager => _ = results.send(job.run(self.backend.get_or_insert_default())),
        }
    }

    pub fn take(&mut self) -> Option<Finished> {
        self.results.as_ref()?.1.try_recv().ok()
    }
}
