//! The calls that make a kernel hot, and then give it what it was not compiled for.

use super::Writer;
use super::kinds::Kinds;
use super::pool::FIELDS;
use super::scope::{Function, Role};

/// Odd limits for a kernel's loops. None makes a loop long.
const ODD_LIMITS: [&str; 7] = ["0", "0", "1", "-1", "2.5", "'2'", "nil"];

impl Writer {
    /// Warms the kernel on a few rows of arguments, surprises it with others, and may do so once more.
    pub(super) fn exercise(&mut self, kernel: &Function) {
        // A compiler that works in the background needs the longer runs.
        let times = *self.random.pick(&[300, 1000, 6000, 12_000]);
        let mut usual = Vec::new();
        for _ in 0..*self.random.pick(&[1, 1, 2]) {
            for _ in 0..1 + self.random.below(3) {
                let mut row = vec![(2 + self.random.below(5)).to_string()];
                row.extend(kernel.parameters.iter().map(|&kinds| self.constant(kinds).text));
                usual.push(row);
            }
            self.call_on_rows(kernel, times, &usual);
            for _ in 0..3 + self.random.below(6) {
                if self.random.one_in(4) {
                    self.change_state();
                }
                let row = self.random.pick(&usual).clone();
                let row = self.surprise(kernel, row);
                self.call_on_rows(kernel, 1, &[row]);
            }
        }
    }

    /// Changes some of a usual row of arguments.
    fn surprise(&mut self, kernel: &Function, mut row: Vec<String>) -> Vec<String> {
        if self.random.one_in(4) {
            row[0] = self.random.pick(&ODD_LIMITS).to_string();
        }
        for _ in 0..1 + self.random.below(2) {
            let place = self.random.below(kernel.parameters.len());
            row[1 + place] = match self.random.below(5) {
                0 => self.random.pick(&row[1..]).clone(),
                1 | 2 => self.constant(kernel.parameters[place]).text,
                _ => self.constant(Kinds::ANY).text,
            };
        }
        row
    }

    /// Changes a shared variable, a field or a metatable between two calls.
    fn change_state(&mut self) {
        let table = self.constant(Kinds::TABLE);
        let value = self.constant(Kinds::ANY);
        let change = match (self.random.below(5), self.find(|variable| variable.role == Role::Assignable)) {
            (0..3, Some(place)) => format!("{} = {value}", self.variables[place].value),
            (3, _) => format!("setmetatable({table}, {})", self.random.pick(&["nil", "{}", "operators(1)"])),
            _ => format!("{table}.{} = {value}", self.random.pick(&FIELDS)),
        };
        self.source.line(change);
    }

    fn call_on_rows(&mut self, kernel: &Function, times: usize, rows: &[Vec<String>]) {
        let rows: Vec<_> = rows.iter().map(|row| format!("{{ {} }}", row.join(", "))).collect();
        self.source.line(format!("call({}, {times}, {})", kernel.name, rows.join(", ")));
    }
}
