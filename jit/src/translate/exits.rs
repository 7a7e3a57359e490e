//! Checks, and the snapshots that they leave by.

use smallvec::smallvec;
use vm::tier::{ExitKind, Top};

use super::slots::Content;
use super::{Built, Role, Translator};
use crate::graph::{Node, Op, Pending, Routine, Snapshot, SnapshotId, Test};

impl Translator<'_> {
    /// A snapshot at the start of the current instruction.
    pub(super) fn new_exit(&mut self, kind: ExitKind) -> SnapshotId {
        // What a check gives is not there when it fails.
        let horizon = self.reducer.first_unattached().unwrap_or(Node(u32::MAX));
        let dirty = self.state.slots.iter().zip(0..).filter_map(|(held, slot)| {
            let Content::Dirty(value) = held.content else { return None };
            let narrowed = Some(self.reducer.refined(value));
            let narrowed = narrowed.filter(|&node| node < horizon && !self.graph()[node].op.is_floating());
            Some(Pending { slot, value: narrowed.unwrap_or(value), link: held.link })
        });
        let protected = self.frames().filter(|frame| frame.role == Role::Protected);
        let mut pcalls: Vec<_> = protected.map(|frame| frame.home as u16 - 1).collect();
        // A frame that has made a tail call is listed with the one that has replaced it.
        pcalls.dedup();
        let frame = &self.frame;
        let end = if kind == ExitKind::Poll {
            frame.base + frame.function.live(frame.number).end()
        } else {
            frame.end()
        };
        let snapshot = Snapshot {
            slots: dirty.collect(),
            open_closures: self.state.open_closures.clone(),
            pcalls,
            base: frame.base as u16,
            resumes_at: self.here(),
            is_unpaid: false,
            top: self.state.top.unwrap_or(Top::At(end as u16)),
            kind,
            blamed: smallvec![self.here()],
        };
        self.bytes_left -= (size_of::<Snapshot>() + size_of_val(&snapshot.slots[..])) as isize;
        self.reducer.graph.add_snapshot(snapshot)
    }

    /// The exit that checks share until something is written. Take it before an instruction changes a register
    /// that it reads.
    pub(super) fn checkpoint(&mut self) -> SnapshotId {
        let exit = self.state.checkpoint.unwrap_or_else(|| self.new_exit(ExitKind::Guard));
        *self.state.checkpoint.insert(exit)
    }

    /// Has a failure of the next checks count against instruction `number` too.
    pub(super) fn blame(&mut self, number: usize) {
        let exit = self.checkpoint();
        self.reducer.graph[exit].blame((self.frame.function.proto, number));
    }

    /// Ends the checkpoint if the interpreter could no longer go back to it.
    pub(super) fn note_writes(&mut self) {
        if self.reducer.take_has_written() {
            self.state.checkpoint = None;
        }
    }

    /// Gives an exit to what has just been added: the checkpoint, or one of its own.
    fn attach_exit(&mut self, own_exit: Option<ExitKind>) {
        if self.reducer.first_unattached().is_some() {
            let exit = own_exit.map(|kind| self.new_exit(kind)).unwrap_or_else(|| {
                self.blame(self.frame.number);
                self.checkpoint()
            });
            self.reducer.attach(exit);
        }
        self.note_writes();
    }

    /// An operation that may leave. It gets an exit of its own where it may fail for a reason that no profile shows,
    /// so that the exit tells which it was. The current instruction has changed nothing yet.
    pub(super) fn attempt(&mut self, op: Op, args: &[Node], own_exit: Option<ExitKind>) -> Built<Node> {
        let result = self.reducer.try_add(op, args);
        self.attach_exit(own_exit);
        result
    }

    /// What `test` proves. It leaves if that does not hold.
    pub(super) fn check(&mut self, test: Test, args: &[Node]) -> Built<Node> {
        self.attempt(Op::Check(test), args, None)
    }

    pub(super) fn guard(&mut self, condition: Node, expected: bool, own_exit: Option<ExitKind>) -> Built {
        let flow = self.reducer.guard(condition, expected);
        self.attach_exit(own_exit);
        flow
    }

    /// Leaves unless `condition` holds.
    pub(super) fn require(&mut self, condition: Node) -> Built {
        self.guard(condition, true, None)
    }

    pub(super) fn forbid(&mut self, condition: Node) -> Built {
        self.guard(condition, false, None)
    }

    /// What `routine` answers. It leaves if that declines.
    pub(super) fn ask(&mut self, routine: Routine, args: &[Node]) -> Built<Node> {
        let own_exit = match routine {
            Routine::GetField | Routine::Get | Routine::IndexCData | Routine::Equals | Routine::Next => None,
            // If the fields have only moved, it is enough to expect that next time.
            Routine::SetElement => Some(ExitKind::Pinned),
            _ => Some(ExitKind::Guard),
        };
        self.attempt(Op::Runtime(routine), args, own_exit)
    }

    /// Ends the path with an exit.
    pub(super) fn leave<T>(&mut self, own_exit: Option<ExitKind>) -> Built<T> {
        let ended = self.reducer.end(Op::Exit, &[]);
        self.attach_exit(own_exit);
        ended
    }

    /// After other code has run, leaves if the unit has been discarded meanwhile.
    pub(super) fn recheck(&mut self) -> Built {
        if std::mem::take(&mut self.state.must_recheck) {
            self.attempt(Op::Recheck, &[], Some(ExitKind::Expected))?;
        }
        Ok(())
    }

    /// Pays towards the budget for the instructions that start with the current one, as the interpreter would. An
    /// exit leads past the interpreter's own payment.
    pub(super) fn pay(&mut self) -> Built {
        self.pay_amount(self.cost_at(self.frame.number))
    }

    pub(super) fn cost_at(&self, number: usize) -> u32 {
        if self.vm.is_metered() { self.frame.function.cost(number) } else { 0 }
    }

    pub(super) fn pay_amount(&mut self, cost: u32) -> Built {
        if cost > 0 {
            self.attempt(Op::Pay(cost), &[], Some(ExitKind::Poll))?;
        }
        Ok(())
    }
}
