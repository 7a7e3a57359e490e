//! Snapshots: what the interpreter's frames would hold where the code may leave.

use smallvec::SmallVec;
use vm::tier::{ExitKind, SiteRef, Top};

use super::{Graph, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SnapshotId(pub u32);

/// A slot whose value memory does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pending {
    pub slot: u16,
    pub value: Node,
    /// The word that takes the place of its tag: the link or the header of an inlined frame.
    pub link: Option<u64>,
}

#[derive(Clone)]
pub struct Snapshot {
    pub slots: Vec<Pending>,
    /// The closures of this unit that could still be made afresh, since the variables that they capture are open.
    pub open_closures: SmallVec<[Node; 2]>,
    /// The headers of the inlined calls of `pcall`, outermost first.
    pub pcalls: Vec<u16>,
    /// The base of the innermost frame, and the instruction that it goes on at.
    pub base: u16,
    pub resumes_at: SiteRef,
    /// It goes on just before that, where the interpreter pays towards the budget.
    pub is_unpaid: bool,
    pub top: Top,
    pub kind: ExitKind,
    /// The instructions whose guards lead here. The first is the one that it goes on at.
    pub blamed: SmallVec<[SiteRef; 2]>,
}

impl Snapshot {
    /// Has the instruction profiled again when the exit is taken.
    pub fn blame(&mut self, site: SiteRef) {
        if !self.blamed.contains(&site) {
            self.blamed.push(site);
        }
    }
}

impl Graph {
    pub fn add_snapshot(&mut self, snapshot: Snapshot) -> SnapshotId {
        self.snapshots.push(snapshot);
        SnapshotId(self.snapshots.len() as u32 - 1)
    }

    /// Another exit to the same place, which teaches another lesson.
    pub fn derive_snapshot(&mut self, original: SnapshotId, kind: ExitKind) -> SnapshotId {
        let mut derived = Snapshot { kind, ..self[original].clone() };
        derived.blamed.truncate(1);
        self.add_snapshot(derived)
    }
}

impl std::ops::Index<SnapshotId> for Graph {
    type Output = Snapshot;

    fn index(&self, id: SnapshotId) -> &Snapshot {
        &self.snapshots[id.0 as usize]
    }
}

impl std::ops::IndexMut<SnapshotId> for Graph {
    fn index_mut(&mut self, id: SnapshotId) -> &mut Snapshot {
        &mut self.snapshots[id.0 as usize]
    }
}
