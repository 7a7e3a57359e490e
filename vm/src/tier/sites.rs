//! Where native code has the words of its exits.
//!
//! Several guards may lead to one exit with its words in different places, so each such *site* has a list of its own.

/// Where one word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitWord {
    /// This far into what native code hands over: its registers, and then its frame.
    Saved(u16),
    Constant(u32),
}

#[derive(Clone, Copy)]
pub(super) struct ExitSite {
    /// The number of its `ExitRecord`.
    pub exit: u32,
    /// It is a poll, after which native code can go on.
    pub may_resume: bool,
    /// Where its words end. They start where those of the site before end.
    end: u32,
}

#[derive(Default)]
pub struct ExitSites {
    sites: Vec<ExitSite>,
    words: Vec<ExitWord>,
    constants: Vec<u64>,
}

impl ExitSites {
    pub fn constant(&mut self, bits: u64) -> ExitWord {
        if self.constants.last() != Some(&bits) {
            self.constants.push(bits);
        }
        ExitWord::Constant(self.constants.len() as u32 - 1)
    }

    pub fn add_word(&mut self, word: ExitWord) {
        self.words.push(word);
    }

    /// Ends the site whose words have just been added, and returns its number: that of the last, if it is the same.
    pub fn finish(&mut self, exit: u32, may_resume: bool) -> u32 {
        let count = self.sites.len();
        if let Some(last) =
            self.sites.last().filter(|last| last.exit == exit && last.may_resume == may_resume)
            && self.words_of(count - 1) == &self.words[last.end as usize..]
        {
            self.words.truncate(last.end as usize);
            return count as u32 - 1;
        }
        self.sites.push(ExitSite { exit, may_resume, end: self.words.len() as u32 });
        count as u32
    }

    fn words_of(&self, site: usize) -> &[ExitWord] {
        let start = site.checked_sub(1).map_or(0, |before| self.sites[before].end);
        &self.words[start as usize..self.sites[site].end as usize]
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.sites[..]) + size_of_val(&self.words[..]) + size_of_val(&self.constants[..])
    }

    /// The site with this number, and a way to read its words.
    ///
    /// # Safety
    /// `saved` is what native code has handed over at that site, and outlives the reader.
    pub(super) unsafe fn open(
        &self,
        site: usize,
        saved: *const u64,
    ) -> (ExitSite, impl Fn(u16) -> u64 + Copy) {
        let words = self.words_of(site);
        let read = move |index: u16| match words[index as usize] {
            // SAFETY: the caller's promise.
            ExitWord::Saved(offset) => unsafe { saved.add(offset.into()).read() },
            ExitWord::Constant(index) => self.constants[index as usize],
        };
        (self.sites[site], read)
    }
}
