//! Working out, from the code after a table constructor, which fields the table is about to get.
//!
//! Invariant: a field is in the blueprint's shape only if it is stored, in that order, before anything else can see the
//! table. Any other key only gets room.

use frontends::{Count, Instruction, Operand, Register};

use super::flow::{branch, effects};
use crate::heap::Gc;
use crate::object::{Proto, Str};
use crate::state::Vm;
use crate::table::{Blueprint, MAX_COMPUTED_FIELDS, MAX_FIELDS};

/// How many instructions ahead are examined.
const HORIZON: usize = 300;
/// How many other tables may be made between two keys. More than that are the next items of a list.
const MAX_BETWEEN: usize = 2;
/// How many fields that are stored only on some paths get room.
const MAX_OPTIONAL: usize = 4;
/// A `NewTable` holds any size up to this one exactly.
const EXACT_SIZES: u32 = 16;

/// How many items the constructor in `register` lists, given the code after its `NewTable`. A last item with any number
/// of results counts as one.
fn list_length(code: &[Instruction], register: Register) -> u32 {
    let (mut length, mut open_results) = (0, register);
    for &instruction in code {
        match instruction {
            Instruction::NewTable { dst, .. } if dst <= register => break,
            Instruction::Call { func: first, .. } | Instruction::Vararg { dst: first, .. } => {
                open_results = first
            }
            Instruction::SetList { table, count, offset } if table == register => {
                length = offset.saturating_add(match count {
                    Count::Fixed(count) => count.into(),
                    Count::Open => open_results.saturating_sub(register).into(),
                });
            }
            _ => {}
        }
    }
    length
}

struct ComingKeys {
    keys: Vec<Gc<Str>>,
    /// How many of the first are stored on every path before anything else can see the table.
    certain: usize,
    /// The constructor has more keys, which its instructions do not name.
    has_unnamed: bool,
}

impl Vm {
    /// The blueprint for the `NewTable` that is instruction `number`. Fields that are sure to be stored next
    /// are there from the start, holding nil; those that may follow get room. Code that `runs_once`, such as a
    /// file of data, is not worth a look beyond the constructor.
    pub fn blueprint(
        &mut self,
        proto: Gc<Proto>,
        code: &[Instruction],
        number: usize,
        runs_once: bool,
    ) -> Blueprint {
        let Instruction::NewTable { dst, array, hash } = code[number] else {
            unreachable!("it is a constructor")
        };
        let may_be_rounded = self.rules.syntax.constructor_templates && array >= EXACT_SIZES;
        let array = if may_be_rounded { array.max(list_length(&code[number + 1..], dst)) } else { array };
        // Only a damaged chunk asks for more than its instructions could fill a quarter of, with a run of nils.
        let most = code.len() as u32 * 4 + u32::from(Register::MAX);
        let mut blueprint = Blueprint::new(array.min(most), hash.min(most));
        let ComingKeys { keys, certain, has_unnamed } =
            self.coming_keys(proto, code, number, dst, runs_once.then_some(hash as usize));
        // With an array part, a field beyond the constructor's own would have resized it.
        let certain = if array > 0 { certain.min(hash as usize) } else { certain };
        for &key in &keys[..certain] {
            blueprint.shape = self.shape_with(blueprint.shape, key);
        }
        blueprint.field_count = certain as u8;
        let unnamed = if has_unnamed { MAX_COMPUTED_FIELDS.min(hash as usize) } else { 0 };
        blueprint.field_capacity = keys.len().max(unnamed) as u8;
        blueprint
    }

    /// The constant keys stored in the table in `register` after instruction `number`. In data it looks for only
    /// `data_fields` of them.
    fn coming_keys(
        &self,
        proto: Gc<Proto>,
        code: &[Instruction],
        number: usize,
        mut register: Register,
        data_fields: Option<usize>,
    ) -> ComingKeys {
        let is_data = data_fields.is_some();
        let most = data_fields.map_or(MAX_FIELDS, |count| count.min(MAX_FIELDS));
        let (mut keys, mut certain, mut is_private, mut joins_at) = (Vec::with_capacity(most), 0, true, 0);
        let mut tables_between = 0;
        let mut optional = 0;
        for (number, &instruction) in code.iter().enumerate().skip(number + 1).take(HORIZON) {
            if keys.len() == most {
                break;
            }
            match instruction {
                // With very many constants, the keys are in registers. There is then nothing to find.
                Instruction::SetIndex { table, key: Operand::Register(_), .. }
                    if table == register && is_data =>
                {
                    return ComingKeys { keys, certain, has_unnamed: true };
                }
                Instruction::SetIndex { table, key, value } if table == register => {
                    let key =
                        proto.constant(key).and_then(|key| key.to::<Str>()).filter(|key| key.is_short());
                    // A table tells a field that is still to be initialised by there having been no removal.
                    is_private &= key.is_some_and(|key| !keys.contains(&key)) && number >= joins_at;
                    let new_key = key.filter(|key| !keys.contains(key));
                    optional += usize::from(new_key.is_some() && number < joins_at);
                    keys.extend(new_key.filter(|_| number >= joins_at || optional <= MAX_OPTIONAL));
                    if is_private {
                        certain = keys.len();
                    }
                    is_private &= value != Operand::Register(register);
                    tables_between = 0;
                }
                Instruction::NewTable { dst, .. } if dst == register || tables_between == MAX_BETWEEN => {
                    break;
                }
                Instruction::NewTable { .. } => tables_between += 1,
                // As in `setmetatable({}, class)`, a call is likely to return its first argument.
                Instruction::Call { func, results: Count::Fixed(1), .. }
                    if func.wrapping_add(1) == register =>
                {
                    (register, is_private) = (func, false);
                }
                Instruction::Call { func, .. } if func <= register => break,
                Instruction::Return { .. } | Instruction::TailCall { .. } if number >= joins_at => break,
                Instruction::Extra => {}
                Instruction::Load { dst, value }
                    if dst != register && value != Operand::Register(register) => {}
                _ => {
                    let effects = effects(proto, instruction, &self.rules.runtime);
                    if effects.writes.contains(register) {
                        break;
                    }
                    is_private &= !effects.reads.contains(register);
                }
            }
            let target = branch(number, instruction, &self.rules.runtime).0;
            is_private &= target.is_none_or(|target| target > number || keys.is_empty());
            joins_at = joins_at.max(target.unwrap_or(0));
        }
        ComingKeys { keys, certain, has_unnamed: false }
    }
}
