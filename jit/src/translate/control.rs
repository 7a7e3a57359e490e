//! Walking a function's blocks, and the edges between them.

use std::rc::Rc;

use frontends::Instruction;
use vm::tier::ExitKind;

use super::loops::OpenLoop;
use super::merge::Arrival;
use super::{Built, Ended, Translator, WARY_OF_COLD_CODE};
use crate::analysis::Cfg;
use crate::graph::Node;

/// The progress through one function.
pub struct Walk {
    cfg: Rc<Cfg>,
    /// The paths on which each block has been reached so far.
    arrivals: Vec<Vec<Arrival>>,
    /// What each of the function's loops has become.
    loops: Vec<Option<OpenLoop>>,
    block: usize,
}

impl Translator<'_> {
    /// Translates the current frame's function from the current state. All paths end.
    pub(super) fn walk(&mut self, start: Option<usize>) {
        let cfg = self.frame.function.cfg(start);
        self.reach(self.frame.end());
        self.arrive_at(start.unwrap_or(0));
        if self.pay().is_err() {
            return;
        }
        let arrivals = vec![Vec::new(); cfg.blocks.len()];
        self.walks.push(Walk { cfg: cfg.clone(), arrivals, loops: vec![None; cfg.loops.len()], block: 0 });
        self.wait_at(0);
        for block in 0..cfg.blocks.len() {
            if !self.is_too_large() && !self.vm.is_halting() {
                _ = self.translate_block(&cfg, block);
            }
        }
        self.walks.pop();
    }

    fn current_walk(&self) -> &Walk {
        self.walks.last().expect("a function is being walked")
    }

    fn walk_mut(&mut self) -> &mut Walk {
        self.walks.last_mut().expect("a function is being walked")
    }

    /// Sets the current path aside until `block` is translated.
    fn wait_at(&mut self, block: usize) {
        let arrival = self.suspend();
        self.bytes_left -= arrival.bytes() as isize;
        self.walk_mut().arrivals[block].push(arrival);
    }

    /// The loop that has been opened at instruction `number`.
    pub(super) fn loop_at(&self, number: usize) -> Option<&OpenLoop> {
        let walk = self.current_walk();
        walk.loops[walk.cfg.loop_headed_by(walk.cfg.block_at(number)?)?].as_ref()
    }

    fn translate_block(&mut self, cfg: &Cfg, block: usize) -> Built {
        let numbers = cfg.blocks[block].numbers.clone();
        self.walk_mut().block = block;
        let arrivals = std::mem::take(&mut self.walk_mut().arrivals[block]);
        self.bytes_left += arrivals.iter().map(Arrival::bytes).sum::<usize>() as isize;
        self.frame.number = numbers.start;
        self.merge(arrivals)?;
        if let Some(index) = cfg.loop_headed_by(block) {
            self.walk_mut().loops[index] = Some(self.open_loop(&cfg.loops[index])?);
        }
        for number in numbers.clone() {
            let instruction = self.frame.function.code[number];
            if matches!(instruction, Instruction::Extra | Instruction::VarargPrepare) {
                continue;
            } else if self.is_too_large() {
                return Err(Ended);
            }
            self.arrive_at(number);
            if number != numbers.start {
                self.pay()?;
            }
            if self.can_leave_to(number) {
                self.recheck()?;
                if self.is_cold(number) {
                    return self.leave(None);
                }
            }
            self.instruction(instruction)?;
        }
        self.go_to(numbers.end)
    }

    /// The interpreter may have made a jump part of the test before it, so nothing can leave to one.
    fn can_leave_to(&self, number: usize) -> bool {
        !matches!(
            self.frame.function.code[number],
            Instruction::Jump { close: None, .. } | Instruction::Extra
        )
    }

    /// The instructions from `number` to the first that does more than jump forwards.
    fn way_to_landing(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(number), |&number| match self.frame.function.code[number] {
            Instruction::Jump { target, close: None } if target as usize > number => Some(target as usize),
            Instruction::Extra | Instruction::VarargPrepare => Some(number + 1),
            _ => None,
        })
    }

    fn landing(&self, number: usize) -> usize {
        self.way_to_landing(number).last().unwrap_or(number)
    }

    /// Whether control has never gone to instruction `number`, so that nothing is known of what it meets.
    fn is_cold(&self, number: usize) -> bool {
        let number = self.landing(number);
        // The fast iterators do the second half of a turn too.
        let is_profiled = !matches!(self.frame.function.code[number], Instruction::IterLoop { .. });
        is_profiled && !self.site_at(number).has_run && self.unit.generation < WARY_OF_COLD_CODE
    }

    /// Ends the path with a jump to instruction `target`.
    pub(super) fn go_to<T>(&mut self, target: usize) -> Built<T> {
        let walk = self.current_walk();
        match walk.cfg.block_at(target) {
            Some(to) if to > walk.block => {
                self.arrive_at(target);
                self.pay()?;
                if self.can_leave_to(target) {
                    self.recheck()?;
                }
                self.wait_at(to);
                Err(Ended)
            }
            Some(to) if walk.cfg.is_back_edge(walk.block, to) => {
                let open = self.loop_at(target).expect("a header comes before its loop").clone();
                self.arrive_at(target);
                self.pay()?;
                self.close_loop(&open)
            }
            // It leaves the unit's loop, or enters a loop from the side.
            _ => {
                self.arrive_at(self.landing(target));
                self.pay_amount(self.way_to_landing(target).map(|number| self.cost_at(number)).sum())?;
                self.leave(Some(ExitKind::Expected))
            }
        }
    }

    /// Goes to `yes`, after `on_yes`, if `condition` holds, and to `no` otherwise. If one way has never been
    /// taken and the instruction has done nothing so far, a guard stands for it.
    pub(super) fn branch<T>(
        &mut self,
        condition: Node,
        [yes, no]: [usize; 2],
        on_yes: impl FnOnce(&mut Self) -> Built,
    ) -> Built<T> {
        let is_inside = |target| self.current_walk().cfg.block_at(target).is_some();
        let cold = [yes, no].into_iter().find(|&target| self.is_cold(target) && is_inside(target));
        if let Some(cold) = cold.filter(|_| self.outcome(condition).is_none() && !self.state.must_recheck) {
            self.blame(self.landing(cold));
            self.guard(condition, cold == no, None)?;
        }
        self.fork(condition, [yes, no], on_yes)
    }

    /// As `branch`, for an instruction that cannot be done again.
    pub(super) fn fork<T>(
        &mut self,
        condition: Node,
        [yes, no]: [usize; 2],
        on_yes: impl FnOnce(&mut Self) -> Built,
    ) -> Built<T> {
        self.divert(condition, |this| on_yes(this).and_then(|()| this.go_to(yes)))?;
        self.go_to(no)
    }

    /// Where a test goes when its outcome is true, and when it is false.
    pub(super) fn test_targets(&self, expect: bool) -> [usize; 2] {
        let [jump, skip] = [self.frame.number + 1, self.frame.number + 2];
        if expect { [jump, skip] } else { [skip, jump] }
    }
}
