//! The metatable that all strings share.

use semantics::number::ArithOp;

use crate::prelude::*;

macro_rules! metamethods {
    ($($name:literal $op:ident,)*) => {
        const ARITHMETIC: &[(&str, vm::NativeFn)] = &[$(($name, |lua| arithmetic(lua, $name, ArithOp::$op)),)*];
    };
}

metamethods! {
    "__add" Add,
    "__sub" Sub,
    "__mul" Mul,
    "__mod" Mod,
    "__pow" Pow,
    "__div" Div,
    "__idiv" IDiv,
    "__unm" Unm,
}

pub(super) fn install<'a>(lua: &'a Lua, string: Table<'a>) -> Result<()> {
    let arithmetic = if lua.rules().data.string_arithmetic_metamethods { ARITHMETIC } else { &[] };
    let metatable = lua.module(arithmetic.len() + 1)?;
    metatable.set_field(lua, "__index", string)?;
    for &(name, body) in arithmetic {
        metatable.set_field(lua, name, lua.function(body, &[])?)?;
    }
    lua.set_metatable(lua.string("")?.into(), Some(metatable));
    Ok(())
}

/// Applies `op` to the operands as numbers. If one is not a number, the second operand's metamethod has its turn.
fn arithmetic(lua: &mut Lua, name: &str, op: ArithOp) -> Result<usize> {
    let (left, right) = (lua.get(1), lua.get(2));
    // Called by hand with one operand, the releases use it twice.
    if let Some(a) = lua.to_number(left)
        && let Some(b) = if lua.top() == 1 { Some(a) } else { lua.to_number(right) }
    {
        if op != ArithOp::Unm {
            lua.push(a);
        }
        lua.push(b);
        lua.arith(op)?;
        return Ok(1);
    }
    let metamethod = lua.metafield(right, name);
    if metamethod.is_nil() || matches!(right, Value::Str(_)) {
        let (verb, left, right) = (&name[2..], left.type_name(), right.type_name());
        return Err(lua.error(format!("attempt to {verb} a '{left}' with a '{right}'")));
    }
    [metamethod, left, right].into_iter().for_each(|value| lua.push(value));
    lua.call(2, Results::Exactly(1))?;
    Ok(1)
}
