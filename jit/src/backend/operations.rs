//! What writes each operation, and the search of a dictionary.

use vm::tier::{layout, runtime};

use super::Emitter;
use super::frame::COUNT;
use super::layout::Section;
use super::moves::Location;
use super::register_set::RegisterSet;
use super::target::{FRAME, SCRATCH};
use crate::machine::{Address, Class, Op, Relation, V};

impl Emitter<'_> {
    pub(super) fn operation(&mut self, value: V) {
        match self.graph[value] {
            Op::ArgumentCount => self.hold(COUNT, value, false),
            Op::Binary(op, a, b) => self.binary(value, op, a, b),
            Op::Lanes(op, a, b) => self.lanes(value, op, a, b),
            Op::Unary(op, a) => self.unary(value, op, a),
            Op::Select(class, condition, yes, no) => self.select(value, class, [condition, yes, no]),
            Op::AddressOf(address) => self.compute_address(address, |this| this.define(value, this.locked)),
            Op::Load(width, address) => self.load(value, width, address),
            Op::Store(width, address, stored) => self.store(width, address, stored),
            Op::SetFrame(address) => self.compute_address(address, |_| FRAME),
            Op::Find { entries, hash, key, tag } => self.find(value, [entries, hash, key], tag),
            Op::Second(call) => self.second_result(value, call),
            Op::Call(class, function, args) => self.call(value, class, function, args),
            Op::PreservingCall(function, args) => {
                self.call_preserving(function, args);
                let result = self.define(value, RegisterSet::NONE);
                self.asm.copy_word(result, SCRATCH);
            }
            Op::RareCall(condition, function, args) => {
                self.out_of_line(condition, |this, back| {
                    this.call_preserving(function, args);
                    this.asm.jump(back);
                });
            }
            Op::LuaCall { entry, function, count } => self.call_lua(value, entry, function, count),
            Op::Propagate(result) => self.propagate(result),
            Op::Guard(condition, exit) => self.guard(condition, exit),
            Op::Poll(condition, exit) => self.out_of_line(condition, |this, back| this.poll(exit, back)),
            other => unreachable!("{other:?} is in no block"),
        }
    }

    /// Locks in registers the parts of `address` that are not constants.
    pub(super) fn prepare_address(&mut self, address: Address) {
        for part in [address.base].into_iter().chain(address.index.map(|(index, _)| index)) {
            if self.liveness.is_placed(part) {
                self.in_register(part);
            }
        }
    }

    /// Walks the chain of a dictionary's bucket. A link counts words, to the end of its entry.
    fn find(&mut self, value: V, [entries, hash, key]: [V; 3], tag: u8) {
        let entries = self.in_register(entries);
        let hash = self.anywhere(hash);
        let key = self.anywhere(key);
        let entry = self.define(value, RegisterSet::NONE);
        self.asm.load_bucket(entry, entries, hash);
        self.asm.copy(Class::Word, Location::Register(SCRATCH), key);

        let [follow, differs, absent, done] = [(); 4].map(|()| self.asm.new_label());
        self.asm.jump(follow);
        self.asm.start(follow, self.section());
        let has_entry = self.asm.test_small(Relation::NotEqual, entry, 0);
        self.go_on_if_test(has_entry, absent);
        self.asm.point_by_words(entry, entries, -layout::ENTRY_SIZE);
        let has_bits = self.asm.test_word_at(entry, layout::ENTRY_KEY_BITS, SCRATCH);
        self.go_on_if_test(has_bits, differs);
        let has_tag = self.asm.test_byte_at(entry, layout::ENTRY_KEY_TAG, tag);
        self.asm.branch(has_tag, done, differs);

        self.asm.start(differs, Section::Exits);
        self.asm.load_half(entry, entry, layout::ENTRY_NEXT);
        self.asm.jump(follow);
        self.asm.start(absent, Section::Exits);
        self.asm.set_word(entry, &raw const runtime::NIL_SLOT as u64);
        self.asm.jump(done);
        self.asm.start(done, self.section());
    }
}
