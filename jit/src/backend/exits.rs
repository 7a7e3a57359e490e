//! Guards, polls and exits.

use vm::tier::ExitWord;

use super::Emitter;
use super::layout::{Label, Section};
use super::moves::Location;
use super::stubs::Stubs;
use super::target::SCRATCH;
use crate::machine::{ExitId, Relation, V};

impl Emitter<'_> {
    /// Records where the words of `exit` are now, and returns the number of that record.
    fn new_site(&mut self, exit: ExitId, may_resume: bool) -> u32 {
        for &word in self.graph.words_of(exit) {
            let word = match self.location_of(word) {
                Location::Register(register) => ExitWord::Saved(register.index() as u16),
                Location::Slot(index) => ExitWord::Saved(Stubs::FIRST_SLOT + index as u16),
                Location::Constant(bits) => self.sites.constant(bits),
            };
            self.sites.add_word(word);
        }
        self.sites.finish(exit.0, may_resume)
    }

    fn leave_by(&mut self, site: u32) {
        self.asm.set_word(SCRATCH, site.into());
        self.asm.jump(self.linkage.leave);
    }

    pub(super) fn take_exit(&mut self, exit: ExitId) {
        let site = self.new_site(exit, false);
        self.leave_by(site);
    }

    pub(super) fn guard(&mut self, condition: V, exit: ExitId) {
        self.prepare_condition(condition);
        let site = self.new_site(exit, false);
        let shared = self.linkage.last_exit.filter(|&(last, _)| last == site);
        let label = shared.map_or_else(|| self.asm.new_label(), |(_, label)| label);
        let next = self.asm.new_label();
        self.branch(condition, next, label);
        if shared.is_none() {
            self.asm.start(label, Section::Exits);
            self.leave_by(site);
            self.linkage.last_exit = Some((site, label));
        }
        self.asm.start(next, self.section());
    }

    /// The site is in `SCRATCH`, and so is the outcome.
    pub(super) fn call_exit_stub(&mut self) {
        let pushed = self.asm.push_words(&[Location::Constant(self.linkage.anchors.unit as u64)]);
        self.asm.call_stub(self.linkage.stubs.exit);
        self.asm.drop_words(pushed);
    }

    pub(super) fn poll(&mut self, exit: ExitId, back: Label) {
        let site = self.new_site(exit, true);
        self.asm.set_word(SCRATCH, site.into());
        self.call_exit_stub();
        let may_go_on = self.asm.test_small(Relation::Equal, SCRATCH, 0);
        self.asm.branch(may_go_on, back, self.linkage.give_up);
    }
}
