//! Fragments of code, and their order in memory.
//!
//! A fragment is straight code with a label, and an ending that says where control goes. Jumps are chosen only once the
//! order is known, so none is made to the next fragment, or to one that would only jump on.

use std::ops::Range;

use cranelift_assembler_x64::inst;

use super::Assembler;
use crate::machine::Relation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// Fragments lie in the order of their sections, and then in that in which they were given a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Hot,
    Cold,
    Exits,
}

/// A test of the flags.
#[derive(Clone, Copy)]
pub enum Flags {
    Show(Relation),
    /// Whether a comparison of floats has met a NaN.
    Unordered(bool),
}

impl Flags {
    fn negated(self) -> Flags {
        match self {
            Flags::Show(relation) => Flags::Show(relation.negated()),
            Flags::Unordered(is_so) => Flags::Unordered(!is_so),
        }
    }
}

#[derive(Clone, Copy, Default)]
enum Ending {
    /// Its last instruction does not go on.
    #[default]
    Stop,
    Jump(Label),
    Branch(Flags, Label, Label),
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

/// A jump, if the flags are so.
#[derive(Clone, Copy)]
struct Jump {
    condition: Option<Flags>,
    target: Label,
    is_short: bool,
}

impl Jump {
    fn size(self) -> usize {
        if self.is_short { 2 } else { 5 + usize::from(self.condition.is_some()) }
    }

    fn encode(self, distance: i32, bytes: &mut Vec<u8>) {
        macro_rules! either {
            ($short:ident, $long:ident) => {
                match self.is_short {
                    true => inst::$short::new(distance as i8).encode(bytes),
                    false => inst::$long::new(distance).encode(bytes),
                }
            };
        }
        match self.condition {
            None => either!(jmp_d8, jmp_d32),
            Some(Flags::Unordered(true)) => either!(jp_d8, jp_d32),
            Some(Flags::Unordered(false)) => either!(jnp_d8, jnp_d32),
            Some(Flags::Show(relation)) => match relation {
                Relation::Equal => either!(je_d8, je_d32),
                Relation::NotEqual => either!(jne_d8, jne_d32),
                Relation::Less => either!(jl_d8, jl_d32),
                Relation::LessOrEqual => either!(jle_d8, jle_d32),
                Relation::Greater => either!(jg_d8, jg_d32),
                Relation::GreaterOrEqual => either!(jge_d8, jge_d32),
                Relation::Below => either!(jb_d8, jb_d32),
                Relation::BelowOrEqual => either!(jbe_d8, jbe_d32),
                Relation::Above => either!(ja_d8, ja_d32),
                Relation::AboveOrEqual => either!(jae_d8, jae_d32),
            },
        }
    }
}

/// A fragment that is in the final code, with the jumps that end it.
struct Piece {
    label: Label,
    jumps: [Option<Jump>; 2],
}

/// A loop starts at a multiple of this, so that the processor fetches it in fewer steps.
const LOOP_ALIGNMENT: usize = 32;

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

    pub(super) fn branch(&mut self, flags: Flags, yes: Label, no: Label) {
        self.end_with(Ending::Branch(flags, yes, no));
    }

    pub(super) fn stop(&mut self) {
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
                Ending::Branch(flags, yes, no) if is_next(yes) => [jump(Some(flags.negated()), no), None],
                Ending::Branch(flags, yes, no) => [jump(Some(flags), yes), jump(None, no)],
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
            let mut end = offsets[label] + self.fragments.all[label].bytes.len();
            for jump in piece.jumps.iter_mut().flatten() {
                end += jump.size();
                jump.is_short = i8::try_from(offsets[jump.target.0 as usize] as isize - end as isize).is_ok();
            }
        }
    }

    /// The code, followed by its constants. It can run at any address.
    pub fn lay_out(&self) -> Vec<u8> {
        let mut pieces = self.pieces();
        self.shorten_jumps(&mut pieces);
        let (offsets, size) =
            self.offsets(&pieces, |offset| offset.next_multiple_of(LOOP_ALIGNMENT) - offset);
        let pool_start = size.next_multiple_of(size_of::<u64>());
        let mut bytes = Vec::with_capacity(pool_start + size_of_val(&self.pool[..]));
        for piece in &pieces {
            let fragment = &self.fragments.all[piece.label.0 as usize];
            let start = offsets[piece.label.0 as usize];
            pad(&mut bytes, start);
            bytes.extend(&self.code.bytes[fragment.bytes.start as usize..fragment.bytes.end as usize]);
            for index in fragment.references.clone() {
                let (written_at, constant) = self.code.references[index as usize];
                let place = start + (written_at - fragment.bytes.start) as usize;
                let distance = pool_start + constant as usize * size_of::<u64>() - (place + size_of::<i32>());
                // The encoder has left there minus the size of any immediate that follows.
                let field = bytes[place..].first_chunk_mut().expect("the instruction has the field");
                *field = (i32::from_le_bytes(*field) + distance as i32).to_le_bytes();
            }
            for jump in piece.jumps.iter().flatten() {
                let end = bytes.len() + jump.size();
                jump.encode(offsets[jump.target.0 as usize] as i32 - end as i32, &mut bytes);
            }
        }
        bytes.resize(pool_start, 0);
        bytes.extend(self.pool.iter().flat_map(|word| word.to_le_bytes()));
        bytes
    }
}

/// Adds instructions that do nothing, up to `end`.
fn pad(bytes: &mut Vec<u8>, end: usize) {
    while bytes.len() < end {
        match end - bytes.len() {
            1 => inst::nop_1b::new().encode(bytes),
            2 | 3 => inst::nop_2b::new().encode(bytes),
            4 | 5 => inst::nop_4b::new().encode(bytes),
            6 | 7 => inst::nop_6b::new().encode(bytes),
            _ => inst::nop_8b::new().encode(bytes),
        }
    }
}
