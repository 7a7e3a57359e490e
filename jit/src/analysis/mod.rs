//! What can be known of a function from its bytecode alone. It is worked out once, and kept with the function.

mod cfg;
mod variables;

use std::cell::OnceCell;
use std::rc::Rc;

pub use cfg::{Cfg, NaturalLoop};
use frontends::Instruction;
use semantics::rules::runtime::RuntimeRules;
pub use variables::Variable;
use vm::tier::{Gc, Proto, Registers, flow};

pub struct Function {
    pub proto: Gc<Proto>,
    pub code: Vec<Instruction>,
    rules: RuntimeRules,
    scopes: variables::Scopes,
    live: OnceCell<Vec<Registers>>,
    upvalues: OnceCell<Vec<Variable>>,
    whole: OnceCell<Rc<Cfg>>,
    costs: OnceCell<Vec<u32>>,
}

impl Function {
    pub fn of(mut proto: Gc<Proto>, rules: &RuntimeRules) -> Rc<Function> {
        let memo = proto.analysis.clone().unwrap_or_else(|| {
            let code: Vec<_> = (0..proto.compiled().code.len()).map(|number| proto.decode(number)).collect();
            let (scopes, (live, upvalues, whole, costs)) =
                (variables::Scopes::new(proto, &code, rules), Default::default());
            Rc::new(Function { proto, code, rules: *rules, scopes, live, upvalues, whole, costs })
        });
        proto.analysis.insert(memo).clone().downcast().expect("one compiler serves a state")
    }

    /// The registers whose values matter before instruction `number`.
    pub fn live(&self, number: usize) -> Registers {
        self.live.get_or_init(|| flow::liveness(self.proto, &self.code, &self.rules))[number]
            | self.captured(number)
    }

    /// What arriving at instruction `number` pays towards a budget.
    pub fn cost(&self, number: usize) -> u32 {
        self.costs.get_or_init(|| vm::tier::costs(&self.code, &self.rules))[number]
    }

    /// The control flow of the function, or from instruction `start`: of the loop that starts there, if one does.
    pub fn cfg(&self, start: Option<usize>) -> Rc<Cfg> {
        let Some(start) = start else {
            return self.whole.get_or_init(|| Rc::new(Cfg::new(self, 0..self.code.len(), 0))).clone();
        };
        let region = self.end_of_loop(start).map_or(0..self.code.len(), |end| start..end);
        Rc::new(Cfg::new(self, region, start))
    }

    /// The end of the loop that starts at instruction `start`, if one does.
    pub fn end_of_loop(&self, start: usize) -> Option<usize> {
        let jumps_back =
            |&number: &usize| flow::branch(number, self.code[number], &self.rules).0 == Some(start);
        (start..self.code.len()).rfind(jumps_back).map(|latch| latch + 1)
    }

    /// The instructions that may follow instruction `number`.
    fn successors(&self, number: usize) -> impl Iterator<Item = usize> + use<> {
        successors(number, self.code[number], &self.rules)
    }
}

fn successors(
    number: usize,
    instruction: Instruction,
    rules: &RuntimeRules,
) -> impl Iterator<Item = usize> + use<> {
    let (target, falls_through) = match instruction {
        // Where the interpreter jumps to the loop's step, the translator takes that first step in place.
        Instruction::ForPrepare { end, .. } => (Some(end as usize + 1), true),
        _ => flow::branch(number, instruction, rules),
    };
    target.into_iter().chain(falls_through.then_some(number + 1))
}
