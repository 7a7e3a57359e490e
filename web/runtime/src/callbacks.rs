//! JavaScript's functions and objects, as Lua has them.

use moonphase::{
    AnyUserData, Error, FromLuaMulti, Lua, MetaMethod, MultiValue, Result, UserData, UserDataMethods, Value,
};

use crate::host::{self, Object, Thrown};
use crate::operands::{push_new, take_values};
use crate::state::State;

/// The function has thrown. The operands are the message, and the id of what it threw.
const THREW: i32 = -1;
/// It has let a Lua error through, whose value is the operand.
const RAISED: i32 = -2;

/// Scripts can only pass it on and compare it, so it leads them to nothing else of JavaScript's.
impl UserData for Object {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Eq, |_, (left, right): (AnyUserData, AnyUserData)| {
            let [left, right] = [left, right].map(|data| data.borrow::<Object>().ok().map(|object| object.0));
            Ok(left == right)
        });
    }
}

/// What a function has left among the operands. `status` is the number of its results, if it has not failed.
pub fn reply(lua: &Lua, status: i32) -> Result<MultiValue> {
    match status {
        THREW => {
            let (message, id) = FromLuaMulti::from_lua_multi(take_values(2), lua)?;
            Err(Error::external(Thrown { message, object: Object(id) }))
        }
        RAISED => Err(Error::with_value(lua, Value::from_lua_multi(take_values(1), lua)?)),
        count => Ok(take_values(count as usize)),
    }
}

fn give_arguments(state: &State, arguments: &MultiValue) -> Result<usize> {
    host::flush_output();
    for (given, argument) in arguments.iter().enumerate() {
        state.give(argument).inspect_err(|_| host::take_back(given))?;
    }
    Ok(arguments.len())
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_function(id: u32, function: u32) {
    let function = Object(function);
    push_new(id, |state| {
        state.lua.create_function(move |lua, arguments: MultiValue| {
            // The closure must own all of it.
            let function = &function;
            let count = give_arguments(&*State::find(id)?, &arguments)?;
            reply(lua, host::invoke(function.0, count))
        })
    });
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_push_async_function(id: u32, function: u32) {
    let function = Object(function);
    push_new(id, |state| {
        state.lua.create_async_function(move |_, arguments: MultiValue| {
            // The closure must own all of it.
            let function = &function;
            let begun = State::find(id).and_then(|state| {
                let count = give_arguments(&state, &arguments)?;
                let (wait, reply) = state.tasks.expect_reply();
                host::begin(function.0, count, wait);
                Ok(reply)
            });
            async move { begun?.await.map_err(Error::external)? }
        })
    });
}
