//! Names for error messages and `debug.getinfo`, found by inspecting the code as each release does.

use semantics::Rules;
use semantics::rules::syntax::{MetamethodName, SyntaxRules};

use crate::strings::until_nul;
use crate::{Chunk, Comparison, Constant, Instruction, Operand, Proto, Register, StringId};

/// What a message calls a value, as in "field 'x'".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// `local`, `global`, `field`, `upvalue`, `constant`, `method`, `metamethod` or `for iterator`.
    pub kind: &'static str,
    /// The name, or `?`.
    pub name: Vec<u8>,
}

/// Where the value of a register came from, after following moves.
enum Origin {
    Local(StringId),
    /// The instruction at this position.
    Written(usize, Instruction),
}

struct Inspector<'a> {
    chunk: &'a Chunk,
    proto: &'a Proto,
    rules: &'a SyntaxRules,
}

impl Chunk {
    /// The name of the value in `register` when instruction `pc` runs.
    pub fn register_name(&self, proto: &Proto, pc: usize, register: Register, rules: &Rules) -> Option<Name> {
        Inspector { chunk: self, proto, rules: &rules.syntax }.name(pc, register)
    }

    /// The name of the function that instruction `pc` calls, which may be a metamethod.
    pub fn callee_name(&self, proto: &Proto, pc: usize, rules: &Rules) -> Option<Name> {
        use Instruction as I;
        let event = match self.decode(proto, pc) {
            I::IterCall { .. } if rules.syntax.names_iterator => {
                return Some(Name { kind: "for iterator", name: b"for iterator".into() });
            }
            I::Call { func, .. } | I::TailCall { func, .. } | I::IterCall { base: func, .. } => {
                return self.register_name(proto, pc, func, rules);
            }
            I::GetIndex { .. } | I::GetUpvalueIndex { .. } | I::Method { .. } => "index",
            I::SetIndex { .. } | I::SetUpvalueIndex { .. } => "newindex",
            I::Arith { op, .. } | I::Unary { op, .. } => ARITHMETIC_EVENTS[op as usize],
            I::Len { .. } => "len",
            I::Concat { .. } => "concat",
            I::Compare { op: Comparison::Eq, .. } => "eq",
            I::Compare { op: Comparison::Lt, .. } => "lt",
            I::Compare { op: Comparison::Le, .. } => "le",
            I::Close { .. } | I::Return { .. } if rules.syntax.attributes => "close",
            _ => return None,
        };
        let name = match rules.syntax.metamethod_name {
            MetamethodName::Unnamed => return None,
            MetamethodName::Key => format!("__{event}").into(),
            MetamethodName::Event => event.into(),
        };
        Some(Name { kind: "metamethod", name })
    }

    /// The lines that have code, with repeats, as `debug.getinfo` reports them.
    pub fn active_lines(&self, proto: &Proto) -> Vec<u32> {
        proto.lines().skip(usize::from(self.decode(proto, 0) == Instruction::VarargPrepare)).collect()
    }
}

/// The metamethod of each `ArithOp`, without its underscores.
pub(crate) const ARITHMETIC_EVENTS: [&str; 14] =
    ["add", "sub", "mul", "mod", "pow", "div", "idiv", "band", "bor", "bxor", "shl", "shr", "unm", "bnot"];

impl Inspector<'_> {
    fn name(&self, pc: usize, register: Register) -> Option<Name> {
        let (kind, name) = match self.origin(pc, register)? {
            Origin::Local(name) => ("local", Some(name)),
            Origin::Written(pc, instruction) => match instruction {
                Instruction::GetUpvalue { upvalue, .. } => ("upvalue", self.upvalue(upvalue)),
                Instruction::GetGlobal { name, .. } => ("global", self.string(name)),
                Instruction::Load { value: Operand::Constant(index), .. } if self.rules.names_constants => {
                    ("constant", Some(self.string(index)?))
                }
                Instruction::GetIndex { key: Operand::Int(_), .. } => {
                    return Some(Name { kind: "field", name: b"integer index".into() });
                }
                Instruction::GetIndex { key, .. }
                    if !self.rules.names_unknown_fields && self.key(pc, key).is_none() =>
                {
                    return None;
                }
                Instruction::GetIndex { table, key, .. } => {
                    (self.sort(self.table(pc, table)), self.key(pc, key))
                }
                Instruction::GetUpvalueIndex { upvalue, key, .. } => {
                    (self.sort(self.upvalue(upvalue)), self.key(pc, key))
                }
                Instruction::Method { key, .. } => ("method", self.key(pc, key)),
                _ => return None,
            },
        };
        Some(Name { kind, name: name.map_or(&b"?"[..], |name| until_nul(self.chunk.string(name))).into() })
    }

    fn upvalue(&self, index: u8) -> Option<StringId> {
        self.proto.upvalues.get(usize::from(index))?.name
    }

    fn string(&self, index: u32) -> Option<StringId> {
        if let Constant::Str(text) = *self.proto.constants.get(index as usize)? { Some(text) } else { None }
    }

    /// What a field of the variable called `table` is.
    fn sort(&self, table: Option<StringId>) -> &'static str {
        let is_env = self.rules.env_variable && table.is_some_and(|name| self.chunk.string(name) == b"_ENV");
        if is_env { "global" } else { "field" }
    }

    /// The variable that holds an indexed table.
    fn table(&self, pc: usize, register: Register) -> Option<StringId> {
        if !self.rules.traces_env_copies {
            return self.proto.local_name(usize::from(register) + 1, pc);
        }
        match self.origin(pc, register)? {
            Origin::Local(name) => Some(name),
            Origin::Written(_, Instruction::GetUpvalue { upvalue, .. }) => self.upvalue(upvalue),
            Origin::Written(..) => None,
        }
    }

    fn key(&self, pc: usize, key: Operand) -> Option<StringId> {
        match key {
            Operand::Constant(index) => self.string(index),
            Operand::Register(register) if self.rules.names_constants => match self.origin(pc, register)? {
                Origin::Written(_, Instruction::Load { value: Operand::Constant(index), .. }) => {
                    self.string(index)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn origin(&self, mut pc: usize, mut register: Register) -> Option<Origin> {
        loop {
            if let Some(name) = self.proto.local_name(usize::from(register) + 1, pc) {
                return Some(Origin::Local(name));
            }
            pc = self.last_write(pc, register)?;
            match self.chunk.decode(self.proto, pc) {
                Instruction::Load { dst, value: Operand::Register(src) } if src < dst => register = src,
                instruction => return Some(Origin::Written(pc, instruction)),
            }
        }
    }

    /// The instruction before `end` that gave `register` its value, as far as a single pass can tell.
    fn last_write(&self, end: usize, register: Register) -> Option<usize> {
        // Instructions below `certain_from` may have been jumped over.
        let (mut found, mut certain_from) = (None, 0);
        let follows_jumps = self.rules.origin_follows_jumps;
        for pc in 0..end {
            if follows_jumps && pc < certain_from {
                continue;
            }
            let instruction = self.chunk.decode(self.proto, pc);
            if self.writes(instruction, register) {
                found = (pc >= certain_from).then_some(pc);
            }
            let target = match instruction {
                Instruction::Jump { target, .. } => target as usize,
                Instruction::ForPrepare { end, .. } if follows_jumps => end as usize,
                _ => continue,
            };
            if target <= end {
                certain_from = certain_from.max(target);
            }
        }
        found
    }

    fn writes(&self, instruction: Instruction, register: Register) -> bool {
        use Instruction as I;
        match instruction {
            I::LoadNil { first, last } => (first..=last).contains(&register),
            I::Call { func, .. } | I::TailCall { func, .. } => register >= func,
            I::IterCall { base, .. } => register.saturating_sub(base) >= 2,
            I::Method { dst, .. } if self.rules.origin_follows_jumps => register.wrapping_sub(dst) <= 1,
            I::Test { src, .. } => self.rules.test_hides_origin && register == src,
            I::ForPrepare { base, .. } | I::ForLoop { base, .. } => register == base,
            I::Load { dst, .. }
            | I::LoadBool { dst, .. }
            | I::GetUpvalue { dst, .. }
            | I::GetGlobal { dst, .. }
            | I::GetUpvalueIndex { dst, .. }
            | I::GetIndex { dst, .. }
            | I::NewTable { dst, .. }
            | I::Method { dst, .. }
            | I::Arith { dst, .. }
            | I::Unary { dst, .. }
            | I::Not { dst, .. }
            | I::Len { dst, .. }
            | I::Concat { dst, .. }
            | I::TestSet { dst, .. }
            | I::Closure { dst, .. }
            | I::Vararg { dst, .. }
            | I::VarargIndex { dst, .. } => register == dst,
            _ => false,
        }
    }
}
