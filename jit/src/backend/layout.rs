//! Fragments of code, and their order in memory.
//!
//! A fragment is straight code with a label, and an ending that says where control goes. Jumps are chosen only once the
//! order is known, so none is made to the next fragment, or to one that would only jump on.

use std::ops::Range;

use super::assembler::Assembler;
use super::target::{self, LOOP_ALIGNMENT, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// Fragments lie in the order of their sections, and then in that in which they were given a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Hot,
    Cold,
    Exits,
}

#[derive(Clone, Copy, Default)]
enum Ending {
    /// Its last instruction does not go on.
    #[default]
    Stop,
    Jump(Label),
    Branch(Test, Label, Label),
}

#[derive(Clone, Default)]
struct Fragment {
    bytes: Range<u32>,
    references: Range<u32>,
    ending: Ending,
    is_aligned: bool,
}

pub struct Fragments {
    all: Vec<Fragment>,
    sections: [Vec<Label>; 3],
    /// The one that is being written.
    open: Label,
}

impl Fragments {
    pub fn new(count: usize) -> Fragments {
        Fragments { all: vec![Fragment::default(); count], sections: Default::default(), open: Label(0) }
    }

    /// The first fragment from `label` on that does something.
    fn destination(&self, mut label: Label) -> Label {
        while let Some(next) = self.all[label.0 as usize].forwarding() {
            label = next;
        }
        label
    }
}

impl Fragment {
    /// Where it jumps, if that is all it does. A loop's header counts as doing something, so no chain is endless.
    fn forwarding(&self) -> Option<Label> {
        match self.ending {
            Ending::Jump(next) if self.bytes.is_empty() && !self.is_aligned => Some(next),
            _ => None,
        }
    }
}

/// A jump, if the test holds.
#[derive(Clone, Copy)]
pub struct Jump {
    pub condition: Option<Test>,
    target: Label,
    pub is_short: bool,
}

/// A fragment that is in the final code, with the jumps that end it.
struct Piece {
    label: Label,
    jumps: [Option<Jump>; 2],
}

/// Any jump reaches this far, with room for what `link_constant` adds.
const MAX_CODE_BYTES: usize = 16 << 20;

impl Assembler {
    pub fn new_label(&mut self) -> Label {
        self.fragments.all.push(Fragment::default());
        Label(self.fragments.all.len() as u32 - 1)
    }

    /// Gives a fragment the next place in `section`.
    pub fn reserve(&mut self, label: Label, section: Section) {
        self.fragments.sections[section as usize].push(label);
    }

    /// Starts to write a fragment, once the last has been ended.
    pub fn fill(&mut self, label: Label) {
        self.fragments.open = label;
        let fragment = &mut self.fragments.all[label.0 as usize];
        fragment.bytes.start = self.code.bytes.len() as u32;
        fragment.references.start = self.code.references.len() as u32;
    }

    pub fn start(&mut self, label: Label, section: Section) {
        self.reserve(label, section);
        self.fill(label);
    }

    /// Marks the open fragment as the start of a loop.
    pub fn align(&mut self) {
        self.fragments.all[self.fragments.open.0 as usize].is_aligned = true;
    }

    fn end_with(&mut self, ending: Ending) {
        let fragment = &mut self.fragments.all[self.fragments.open.0 as usize];
        fragment.bytes.end = self.code.bytes.len() as u32;
        fragment.references.end = self.code.references.len() as u32;
        fragment.ending = ending;
    }

    pub fn jump(&mut self, target: Label) {
        self.end_with(Ending::Jump(target));
    }

    pub fn branch(&mut self, test: Test, yes: Label, no: Label) {
        self.end_with(Ending::Branch(test, yes, no));
    }

    pub fn stop(&mut self) {
        self.end_with(Ending::Stop);
    }

    /// The fragments that do something, with long jumps. The first is the way in, so it stays in any case.
    fn pieces(&self) -> Vec<Piece> {
        let fragments = &self.fragments;
        let placed = fragments.sections.iter().flatten().copied().enumerate();
        let is_kept = |&(index, label): &(usize, Label)| index == 0 || fragments.destination(label) == label;
        let labels: Vec<_> = placed.filter(is_kept).map(|(_, label)| label).collect();
        let piece = |(index, &label): (usize, &Label)| {
            let is_next = |target: Label| labels.get(index + 1) == Some(&fragments.destination(target));
            let jump = |condition, target: Label| {
                (!is_next(target)).then(|| Jump {
                    condition,
                    target: fragments.destination(target),
                    is_short: false,
                })
            };
            let jumps = match fragments.all[label.0 as usize].ending {
                Ending::Stop => [None, None],
                Ending::Jump(target) => [jump(None, target), None],
                Ending::Branch(test, yes, no) if is_next(yes) => [jump(Some(test.negated()), no), None],
                Ending::Branch(test, yes, no) => [jump(Some(test), yes), jump(None, no)],
            };
            Piece { label, jumps }
        };
        labels.iter().enumerate().map(piece).collect()
    }

    /// By label: where each piece starts. `padding` says what goes before a loop at an offset.
    fn offsets(&self, pieces: &[Piece], padding: impl Fn(usize) -> usize) -> (Vec<usize>, usize) {
        let mut offsets = vec![0; self.fragments.all.len()];
        let mut offset = 0;
        for piece in pieces {
            let fragment = &self.fragments.all[piece.label.0 as usize];
            offset += if fragment.is_aligned { padding(offset) } else { 0 };
            offsets[piece.label.0 as usize] = offset;
            offset +=
                fragment.bytes.len() + piece.jumps.iter().flatten().map(|jump| jump.size()).sum::<usize>();
        }
        (offsets, offset)
    }

    /// Shortens the jumps that reach even if all others stay long and each loop needs the most padding.
    fn shorten_jumps(&self, pieces: &mut [Piece]) {
        let (offsets, _) = self.offsets(pieces, |_| LOOP_ALIGNMENT - 1);
        for piece in pieces {
            let label = piece.label.0 as usize;
            let mut start = offsets[label] + self.fragments.all[label].bytes.len();
            for jump in piece.jumps.iter_mut().flatten() {
                let distance = offsets[jump.target.0 as usize] as isize - start as isize;
                start += jump.size();
                jump.is_short = jump.is_near(distance);
            }
        }
    }

    /// The code, followed by its constants, unless it is too large. It can run at any address.
    pub fn lay_out(&self) -> Option<Vec<u8>> {
        let mut pieces = self.pieces();
        self.shorten_jumps(&mut pieces);
        let (offsets, size) =
            self.offsets(&pieces, |offset| offset.next_multiple_of(LOOP_ALIGNMENT) - offset);
        if size > MAX_CODE_BYTES {
            return None;
        }
        let pool_start = size.next_multiple_of(size_of::<u64>());
        let mut bytes = Vec::with_capacity(pool_start + size_of_val(&self.pool.words[..]));
        for piece in &pieces {
            let fragment = &self.fragments.all[piece.label.0 as usize];
            target::pad(&mut bytes, offsets[piece.label.0 as usize]);
            bytes.extend(&self.code.bytes[fragment.bytes.start as usize..fragment.bytes.end as usize]);
            for jump in piece.jumps.iter().flatten() {
                jump.encode(offsets[jump.target.0 as usize] as i32 - bytes.len() as i32, &mut bytes);
            }
        }
        bytes.resize(pool_start, 0);
        bytes.extend(self.pool.words.iter().flat_map(|word| word.to_le_bytes()));
        for piece in &pieces {
            let fragment = &self.fragments.all[piece.label.0 as usize];
            for index in fragment.references.clone() {
                let (written_at, constant) = self.code.references[index as usize];
                let place = offsets[piece.label.0 as usize] + (written_at - fragment.bytes.start) as usize;
                target::link_constant(&mut bytes, place, pool_start + constant as usize * size_of::<u64>());
            }
        }
        Some(bytes)
    }
}
