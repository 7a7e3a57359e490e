//! What code pays towards an instruction budget.
//!
//! A straight run of instructions is paid for as it is entered. The interpreter and native code read the same
//! list, so they count alike and halt at the same place.

use frontends::Instruction::{self, Compare, Extra, IterLoop, Test, TestSet, VarargPrepare};
use semantics::rules::runtime::RuntimeRules;

use super::flow::branch;

/// For each instruction that starts a run, how many the run has; 0 for the others.
pub fn costs(code: &[Instruction], rules: &RuntimeRules) -> Vec<u32> {
    let mut starts_run = vec![false; code.len() + 2];
    starts_run[0] = true;
    for (number, &instruction) in code.iter().enumerate() {
        if let (Some(target), _) = branch(number, instruction, rules) {
            starts_run[target] = true;
            // A test and the jump after it may become one instruction.
            starts_run[number + 1] |= !matches!(instruction, Compare { .. } | Test { .. } | TestSet { .. });
        }
    }
    let (mut costs, mut start, mut is_due) = (vec![0; code.len()], 0, false);
    for (number, instruction) in code.iter().enumerate() {
        is_due |= starts_run[number];
        // Nothing may come between these and what is before them.
        if !matches!(instruction, Extra | IterLoop { .. } | VarargPrepare) {
            if std::mem::take(&mut is_due) {
                start = number;
            }
            costs[start] += 1;
        }
    }
    costs
}
