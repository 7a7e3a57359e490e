//! The instructions of a function at which a debugger stops.
//!
//! A stop replaces even the plain handler of its instruction, so the traps of hooks and profiles lead to it.
//!
//! Invariant: `placed` is sorted by index, and holds the handler that each stop has replaced. All of those are put back
//! before new stops are placed, so a stop never stands in for another.

use std::collections::HashMap;

use frontends::Instruction;
use semantics::rules::runtime::RuntimeRules;

use super::flow::branch;
use super::{Code, Handler, Pc};

/// What an instruction is to its line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The line starts here, or a turn of a loop on it does.
    Start,
    Inside,
    /// It jumps ahead to a `Start` on its own line, which this time starts nothing.
    EntersLoop,
}

#[derive(Default)]
pub struct Stops {
    /// A step may end in the function.
    pub is_stepped: bool,
    /// The index of each instruction, in order, and its own handler.
    placed: Vec<(usize, Role, Handler)>,
}

/// The role of each instruction that can stop, which `lines` gives a line.
///
/// A stop cannot tell which instruction came before it, so a line starts at its first instruction, and wherever a
/// jump enters it without passing that. Unlike a line hook, a call over several lines does not come back to its first.
pub fn roles(code: &[Instruction], lines: &[Option<u32>], rules: &RuntimeRules) -> Vec<Role> {
    let (mut roles, mut firsts) = (vec![Role::Inside; code.len()], HashMap::new());
    for (number, line) in lines.iter().enumerate() {
        if let Some(line) = line {
            roles[*firsts.entry(line).or_insert(number)] = Role::Start;
        }
    }
    let jumps = code.iter().enumerate().filter_map(|(number, &instruction)| {
        let (target, goes_on) = branch(number, instruction, rules);
        let target = target?;
        Some((number, target, *firsts.get(lines.get(target)?.as_ref()?)?, goes_on))
    });
    for (number, target, first, _) in jumps.clone() {
        if target <= number || number < first {
            roles[target] = Role::Start;
        }
        let step = match code[number] {
            Instruction::ForLoop { .. } => number,
            Instruction::IterLoop { .. } => number.saturating_sub(1),
            _ => continue,
        };
        if lines[step] != lines[target] {
            roles[step] = Role::Start;
        }
    }
    for (number, target, _, goes_on) in jumps {
        let is_within_line = !goes_on && target > number && lines[number] == lines[target];
        if is_within_line && (roles[number], roles[target]) == (Role::Inside, Role::Start) {
            roles[number] = Role::EntersLoop;
        }
    }
    roles
}

impl Code {
    pub fn has_stops(&self) -> bool {
        !self.stops.placed.is_empty()
    }

    /// The role of the stop at `pc`, and the handler that it stands in for.
    pub fn stop_at(&self, pc: Pc) -> Option<(Role, Handler)> {
        let placed = &self.stops.placed;
        let found = placed.binary_search_by_key(&self.index(pc), |stop| stop.0).ok()?;
        Some((placed[found].1, placed[found].2))
    }

    /// Has just these of the release's instructions, which come in order, run `handler` first.
    pub fn set_stops(&mut self, stops: impl IntoIterator<Item = (usize, Role)>, handler: Handler) {
        for (index, _, own) in std::mem::take(&mut self.stops.placed) {
            self.replace_plain_handler(index, own);
        }
        for (number, role) in stops {
            let index = self.index(self.pc_of(number));
            if self.notes.get(index).is_some_and(|note| note.origin() == number) {
                let own = self.replace_plain_handler(index, handler);
                self.stops.placed.push((index, role, own));
            }
        }
    }

    fn replace_plain_handler(&mut self, index: usize, handler: Handler) -> Handler {
        self.divert(self.pc(index), handler);
        std::mem::replace(&mut self.plain[index], handler)
    }
}
