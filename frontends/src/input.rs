//! Buffered input, one byte ahead of its user like the references', so that readers see the same calls.
//!
//! A failure ends the input and is kept for the end of the load, so reading a byte never fails.

use crate::tree::Span;
use crate::{LoadError, Reader};

pub(crate) struct Input<'a> {
    reader: &'a mut dyn Reader,
    piece: Vec<u8>,
    position: usize,
    /// The length of the pieces before this one.
    passed: usize,
    /// Whether the reader has more to give.
    open: bool,
    /// The bytes kept so far. It always has room for the rest of the piece.
    pub kept: Vec<u8>,
    pub failure: Option<LoadError>,
    /// About how much memory its user holds.
    pub bytes_held: usize,
    /// Where each token lies, if its user keeps that.
    pub spans: Vec<Span>,
}

impl<'a> Input<'a> {
    pub fn new(reader: &'a mut dyn Reader) -> Self {
        let mut input = Self {
            reader,
            piece: Vec::new(),
            position: 0,
            passed: 0,
            open: true,
            kept: Vec::new(),
            failure: None,
            bytes_held: 0,
            spans: Vec::new(),
        };
        input.refill();
        input
    }

    /// Asks the reader again although it has ended.
    pub fn reopen(&mut self) {
        self.open = self.failure.is_none();
        self.refill();
    }

    #[cold]
    fn refill(&mut self) {
        self.passed += self.piece.len();
        self.piece.clear();
        self.position = 0;
        if !self.open {
            return;
        }
        match self.reader.read(&mut self.piece) {
            Err(_) => self.fail(LoadError::Read),
            Ok(_) if self.kept.try_reserve(self.piece.len()).is_err() => self.fail(LoadError::Memory),
            Ok(more) => {
                self.open = more && !self.piece.is_empty();
                self.account(0);
            }
        }
    }

    /// Tells the reader that so many more `tokens` have been compiled.
    pub fn account(&mut self, tokens: usize) {
        // What is kept is about to be copied: into a name or a constant, and perhaps into a message.
        let bytes = self.bytes_held + self.piece.len() + 3 * self.kept.len();
        if self.failure.is_none() && self.reader.account(tokens, bytes).is_err() {
            self.fail(LoadError::Read);
        }
    }

    fn fail(&mut self, failure: LoadError) {
        self.piece.clear();
        (self.position, self.open) = (0, false);
        self.failure = Some(failure);
    }

    /// How many bytes have been passed.
    pub fn offset(&self) -> usize {
        self.passed + self.position
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.piece.get(self.position).copied()
    }

    /// The next `count` bytes, if there are so many. This never reads ahead, so `peek` no longer works.
    #[inline]
    pub fn take(&mut self, count: usize) -> Option<&[u8]> {
        let start = self.position;
        if count > self.piece.len() - start {
            return self.take_across_pieces(count);
        }
        self.position += count;
        self.piece.get(start..self.position)
    }

    #[cold]
    fn take_across_pieces(&mut self, count: usize) -> Option<&[u8]> {
        self.kept.clear();
        loop {
            let rest = &self.piece[self.position..];
            let run = &rest[..rest.len().min(count - self.kept.len())];
            self.kept.extend_from_slice(run);
            self.position += run.len();
            if self.kept.len() == count {
                return Some(&self.kept);
            }
            self.refill();
            self.peek()?;
        }
    }

    #[inline]
    pub fn skip(&mut self) {
        self.position += 1;
        if self.position >= self.piece.len() {
            self.refill();
        }
    }

    #[inline]
    pub fn skip_if(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.skip();
        }
        found
    }

    #[inline]
    pub fn keep(&mut self) {
        self.keep_if(|_| true);
    }

    #[inline]
    pub fn keep_if(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let Some(byte) = self.peek().filter(|&byte| wanted(byte)) else { return false };
        self.kept.push(byte);
        self.skip();
        true
    }

    /// Passes bytes up to the one that `find` picks in a piece, and keeps them if `keep`.
    #[inline]
    pub fn pass_until(&mut self, keep: bool, mut find: impl FnMut(&[u8]) -> Option<usize>) {
        while let Some(rest @ [_, ..]) = self.piece.get(self.position..) {
            let found = find(rest);
            let run = &rest[..found.unwrap_or(rest.len())];
            if keep {
                self.kept.extend_from_slice(run);
            }
            self.position += run.len();
            if found.is_some() {
                return;
            }
            self.refill();
        }
    }

    #[inline]
    pub fn keep_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.pass_until(true, |rest| rest.iter().position(|&byte| !wanted(byte)));
    }
}
