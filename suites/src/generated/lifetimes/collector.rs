//! What a program does to the collector and the stack.

use super::Script;

/// An event that takes an object from `variable`, lets it die, and has `finalizer` get it back.
///
/// The first collection ends any cycle that has seen the variable, so the object and its heir die together.
pub fn resurrection(variable: &str, finalizer: &str) -> String {
    let bequest = format!("local heir = on_collection({finalizer}, {variable}) {variable} = nil");
    format!("{bequest} collectgarbage() heir = nil settle()")
}

impl Script {
    /// A statement that has the collector work.
    pub(super) fn collection(&mut self) -> String {
        match self.random.below(5) {
            0 => "collectgarbage()".into(),
            1 => format!("collectgarbage('step', {})", self.random.pick(&[1, 8, 200])),
            _ => "collectgarbage('step')".into(),
        }
    }

    /// A number of nested calls.
    pub(super) fn depth(&mut self) -> usize {
        *self.random.pick(&[20, 150, 900])
    }

    /// A statement for the body of a hot loop.
    pub(super) fn disturbance(&mut self) -> String {
        match self.random.below(7) {
            0 | 1 => "trash[i % 8 + 1] = { i, i, i, i }".into(),
            2 => "trash[1] = function() return i end".into(),
            3 => "trash[2] = PADDING .. i".into(),
            4 => format!("if i % 89 == 1 then descend({}) end", self.depth()),
            _ => format!("if i % {} == 1 then {} end", self.random.pick(&[53, 211]), self.collection()),
        }
    }

    /// An event that belongs to no actor.
    pub(super) fn upheaval(&mut self) -> String {
        match self.random.below(12) {
            0..3 => self.collection(),
            3 => format!("take_steps({})", 2 + self.random.below(6)),
            4 | 5 => self.tuning(),
            6 => format!("collectgarbage('{}')", self.random.pick(&["stop", "restart", "restart"])),
            7 => format!("descend({})", self.depth()),
            8 if self.random.one_in(2) => "bury_the_revived()".into(),
            _ => self.litter(),
        }
    }

    pub(super) fn tuning(&mut self) -> String {
        if self.random.one_in(3) {
            return format!(
                "switch_to('{}')",
                self.random.pick(&["generational", "generational", "incremental"])
            );
        }
        format!("tune({}, {})", self.random.pick(&[100, 110, 200]), self.random.pick(&[100, 200, 400]))
    }

    /// Fills freed memory with objects like those that it held, so that a stale pointer reads a wrong number.
    fn litter(&mut self) -> String {
        let payload = self.random.pick(&self.payloads).clone();
        let maker = if self.random.one_in(3) { "suspended" } else { &payload.maker };
        format!("litter = make_many({maker}, {}, 100)", if payload.carrier.is_costly() { 6 } else { 24 })
    }
}
