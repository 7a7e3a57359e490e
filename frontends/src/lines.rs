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

    /// Whether this is empty, or has a line for each of `count` instructions and anchors where it says.
    pub fn describes(&self, count: usize) -> bool {
        let anchored = (0..).zip(&self.deltas).filter(|&(_, &delta)| delta == ANCHORED).map(|(pc, _)| pc);
        self.deltas.is_empty()
            || (self.deltas.len() == count && anchored.eq(self.anchors.iter().map(|anchor| anchor.pc)))
    }

    pub fn heap_size(&self) -> usize {
        self.deltas.len() + size_of_val(&self.anchors[..])
    }
}

/// The most instructions from one anchor to the next.
const ANCHOR_INTERVAL: u32 = 128;

/// Appends to [`Lines`], placing anchors where the references do.
#[derive(Default)]
pub(crate) struct LineWriter {
    pub lines: Lines,
    line: u32,
    since_anchor: u32,
}

impl LineWriter {
    pub fn new(first_line: u32) -> Self {
        Self { line: first_line, ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, line: u32) {
        match i8::try_from(i64::from(line) - i64::from(self.line)) {
            Ok(delta) if delta != ANCHORED && self.since_anchor < ANCHOR_INTERVAL => {
                self.lines.deltas.push(delta);
                self.since_anchor += 1;
            }
            _ => {
                self.lines.anchors.push(Anchor { pc: self.lines.deltas.len() as u32, line });
                self.lines.deltas.push(ANCHORED);
                self.since_anchor = 1;
            }
        }
        self.line = line;
    }

    pub fn pop(&mut self) {
        match self.lines.deltas.pop() {
            Some(ANCHORED) => {
                self.lines.anchors.pop();
                // The line before is unknown now, so the next one needs an anchor too.
                self.since_anchor = ANCHOR_INTERVAL;
            }
            Some(delta) => {
                self.line = self.line.wrapping_add_signed(-i32::from(delta));
                self.since_anchor = self.since_anchor.saturating_sub(1);
            }
            None => {}
        }
    }
}
