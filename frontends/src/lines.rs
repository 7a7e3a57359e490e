//! The source line of each instruction, in about one byte apiece.
//!
//! This is the form that binary chunks have from 5.4 on, so it is dumped as it stands.

/// The delta that sends a reader to the anchors.
const ANCHORED: i8 = i8::MIN;

/// An instruction whose line is given in full.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub pc: u32,
    pub line: u32,
}

/// Each instruction's line as a difference from the one before, with regular anchors.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lines {
    pub deltas: Vec<i8>,
    pub anchors: Vec<Anchor>,
}

impl Lines {
    pub fn get(&self, first_line: u32, pc: usize) -> Option<u32> {
        let passed = self.anchors.partition_point(|anchor| anchor.pc as usize <= pc);
        let (from, line) = match self.anchors[..passed].last() {
            Some(anchor) => (anchor.pc as usize + 1, anchor.line),
            None => (0, first_line),
        };
        let deltas = self.deltas.get(from..pc + 1)?;
        Some(deltas.iter().fold(line, |line, &delta| line.wrapping_add_signed(delta.into())))
    }

    pub fn iter(&self, first_line: u32) -> impl Iterator<Item = u32> {
        let mut anchors = self.anchors.iter();
        self.deltas.iter().scan(first_line, move |line, &delta| {
            *line = match delta {
                ANCHORED => anchors.next()?.line,
                _ => line.wrapping_add_signed(delta.into()),
            };
            Some(*line)
        })
    }

    pub fn heap_size(&self) -> usize {
        self.deltas.len() + size_of_val(&self.anchors[..])
    }
}
