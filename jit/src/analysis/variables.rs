//! Local variables that closures capture or that are to be closed, and which of them are ever assigned.

use frontends::{Instruction, Register};
use semantics::rules::runtime::{GenericLoop, RuntimeRules};
use vm::tier::{Gc, Proto, Registers, flow};

use super::{Function, successors};

/// What an upvalue refers to.
#[derive(Clone, Copy)]
pub struct Variable {
    /// No Lua code assigns it once it is captured.
    pub is_constant: bool,
    /// The chunk's main function declares it, so all closures are likely to share one.
    pub is_of_main: bool,
    /// Different for different variables of a chunk, as a rule.
    pub identity: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Scope {
    captured: Registers,
    to_close: Registers,
}

pub struct Scopes {
    /// What may be so before each instruction; empty if nothing ever is.
    before: Vec<Scope>,
    /// The registers that are assigned, here or by a closure, while captured.
    assigned: Registers,
}

/// The upvalues of `proto` that it or a function within it assigns.
fn assigned_upvalues(proto: Gc<Proto>) -> Registers {
    let own = (0..proto.compiled().code.len()).filter_map(|number| match proto.decode(number) {
        Instruction::SetUpvalue { upvalue, .. } => Some(Registers::one(upvalue)),
        _ => None,
    });
    own.fold(assigned_by_children(proto, false), |set, upvalue| set | upvalue)
}

/// An outline has no code, but still has children that may run.
fn assigned_by_children(proto: Gc<Proto>, in_stack: bool) -> Registers {
    let children = (0..proto.compiled().children.len() as u32).map(|number| proto.child(number));
    children.fold(Registers::default(), |set, child| set | assigned_through(child, in_stack))
}

/// The registers of its parent, or else the upvalues, that `child` assigns.
fn assigned_through(child: Gc<Proto>, in_stack: bool) -> Registers {
    let captures = assigned_upvalues(child).iter().map(|index| &child.compiled().upvalues[index as usize]);
    captures
        .filter(|capture| capture.in_stack == in_stack)
        .fold(Registers::default(), |set, capture| set | Registers::one(capture.index))
}

impl Scope {
    fn after(self, proto: Gc<Proto>, instruction: Instruction, rules: &RuntimeRules) -> Scope {
        let marking = |register| Scope { to_close: self.to_close | Registers::one(register), ..self };
        match instruction {
            Instruction::Closure { child, .. } => {
                Scope { captured: self.captured | flow::captures(proto.child(child)), ..self }
            }
            Instruction::ToBeClosed { register } => marking(register),
            Instruction::IterPrepare { base, .. } => {
                marking(base + if rules.generic_loop == GenericLoop::Closing { 3 } else { 2 })
            }
            Instruction::Close { from } | Instruction::Jump { close: Some(from), .. } => {
                let closed = Registers::run(from, 256);
                Scope { captured: self.captured.without(closed), to_close: self.to_close.without(closed) }
            }
            _ => self,
        }
    }
}

impl Scopes {
    pub fn new(proto: Gc<Proto>, code: &[Instruction], rules: &RuntimeRules) -> Scopes {
        let opens = |&number: &usize| Scope::default().after(proto, code[number], rules) != Scope::default();
        let mut pending: Vec<_> = (0..code.len()).rev().filter(opens).collect();
        let mut before = vec![Scope::default(); if pending.is_empty() { 0 } else { code.len() }];
        // Sweeping forwards until nothing changes takes as many rounds as loops are nested.
        while !std::mem::take(&mut pending).is_empty() {
            for (number, &instruction) in code.iter().enumerate() {
                let after = before[number].after(proto, instruction, rules);
                for next in successors(number, instruction, rules).filter(|&next| next < code.len()) {
                    let joined = Scope {
                        captured: before[next].captured | after.captured,
                        to_close: before[next].to_close | after.to_close,
                    };
                    if std::mem::replace(&mut before[next], joined) != joined && next <= number {
                        pending.push(next);
                    }
                }
            }
        }
        let mut assigned = assigned_by_children(proto, true);
        for (&instruction, scope) in code.iter().zip(&before) {
            let writes = flow::effects(proto, instruction, rules).writes;
            assigned = assigned | writes.without(writes.without(scope.captured));
        }
        Scopes { before, assigned }
    }
}

impl Function {
    fn scope(&self, number: usize) -> Scope {
        self.scopes.before.get(number).copied().unwrap_or_default()
    }

    /// The registers that a closure may refer to before instruction `number`.
    pub fn captured(&self, number: usize) -> Registers {
        self.scope(number).captured
    }

    /// The registers that may be marked as to be closed before instruction `number`.
    pub fn to_close(&self, number: usize) -> Registers {
        self.scope(number).to_close
    }

    /// The registers that are anywhere assigned while captured.
    pub fn assigned(&self) -> Registers {
        self.scopes.assigned
    }

    /// Whether `register` is anywhere assigned while captured.
    pub fn is_ever_assigned(&self, register: Register) -> bool {
        self.scopes.assigned.contains(register)
    }

    /// The variable that closures share when they capture `register`.
    pub fn local(&self, register: Register) -> Variable {
        let is_of_main = self.proto.index == self.proto.chunk.compiled.main;
        Variable {
            is_constant: !self.is_ever_assigned(register),
            is_of_main,
            identity: self.proto.index as usize * 7 + register as usize,
        }
    }

    pub fn upvalue(&self, index: u8) -> Variable {
        self.upvalues.get_or_init(|| self.resolve_upvalues())[index as usize]
    }

    fn resolve_upvalues(&self) -> Vec<Variable> {
        let captures = self.proto.compiled().upvalues.iter();
        let parent =
            self.proto.chunk.protos().find(|proto| proto.compiled().children.contains(&self.proto.index));
        let Some(parent) = parent else {
            let assigned = assigned_upvalues(self.proto);
            let variable = |index: usize| Variable {
                is_constant: !assigned.contains(index as u8),
                is_of_main: true,
                identity: index,
            };
            return (0..captures.len()).map(variable).collect();
        };
        let parent = Function::of(parent, &self.rules);
        captures
            .map(
                |capture| {
                    if capture.in_stack { parent.local(capture.index) } else { parent.upvalue(capture.index) }
                },
            )
            .collect()
    }
}
