//! How `#[lua_fn]` fills in the parameters of a function. A macro sees only text, so it leaves types to these traits.

use vm::{Lua, Result};

use crate::argument::Argument;
use crate::returns::Returns;

/// The state, or an argument.
pub trait Parameter<'a>: Sized {
    /// Its value. An argument is read from `next_slot`, and advances it.
    fn take(lua: &'a Lua, next_slot: &mut usize) -> Result<Self>;
}

impl<'a> Parameter<'a> for &'a Lua {
    #[inline(always)]
    fn take(lua: &'a Lua, _: &mut usize) -> Result<Self> {
        Ok(lua)
    }
}

impl<'a, T: Argument<'a>> Parameter<'a> for T {
    #[inline(always)]
    fn take(lua: &'a Lua, next_slot: &mut usize) -> Result<Self> {
        let slot = *next_slot;
        *next_slot += 1;
        T::read(lua, slot)
    }
}

/// The only parameter of a function that returns `R`. It alone may be `&mut Lua`, since arguments borrow the state.
pub trait SoleParameter<'a, R>: Sized {
    /// Calls `function`, and counts the results that are then on top of the stack.
    fn call(lua: &'a mut Lua, function: impl FnOnce(Self) -> R) -> Result<usize>;
}

impl<'a> SoleParameter<'a, Result<usize>> for &'a mut Lua {
    #[inline(always)]
    fn call(lua: &'a mut Lua, function: impl FnOnce(Self) -> Result<usize>) -> Result<usize> {
        function(lua)
    }
}

impl<'a, P: Parameter<'a>, R: Returns<'a>> SoleParameter<'a, R> for P {
    #[inline(always)]
    fn call(lua: &'a mut Lua, function: impl FnOnce(Self) -> R) -> Result<usize> {
        function(P::take(lua, &mut 1)?).push_all(lua)
    }
}

#[cfg(test)]
mod tests {
    use semantics::{LuaVersion, Rules};
    use strum::IntoEnumIterator;

    use crate::kit::*;

    type State<'a> = &'a mut Lua;
    type View<'a> = &'a Lua;
    type Count = std::result::Result<usize, vm::Unwind>;

    #[lua_fn("plain")]
    fn plain(lua: &mut Lua) -> Result<usize> {
        Ok(lua.top())
    }

    #[lua_fn("with_paths")]
    fn with_paths(lua: &mut vm::Lua) -> vm::Result<usize> {
        Ok(lua.top())
    }

    #[lua_fn("with_aliases", retried)]
    fn with_aliases(lua: State) -> Count {
        Ok(lua.top())
    }

    #[lua_fn("top")]
    fn top(lua: &vm::Lua) -> Count {
        Ok(lua.top())
    }

    #[lua_fn("difference")]
    fn difference(_: View, minuend: i64, subtrahend: i64) -> i64 {
        minuend - subtrahend
    }

    /// The results of a call with the arguments 7 and 3.
    fn results_of(declaration: Declaration, version: LuaVersion) -> Vec<f64> {
        let mut lua = Lua::new(Rules::new(version, false));
        register(&lua, lua.globals(), &[declaration]).unwrap();
        lua.push(lua.globals().get_field(&lua, declaration.names[0].key));
        lua.push(7.0);
        lua.push(3.0);
        assert_eq!(lua.pcall(2, Results::All, None), vm::Status::Ok);
        (1..=lua.top()).map(|slot| lua.get(slot).as_number().unwrap().to_float()).collect()
    }

    #[test]
    fn a_function_that_works_the_stack_counts_its_results_however_it_is_spelt() {
        for declaration in [PLAIN, WITH_PATHS, WITH_ALIASES] {
            assert_eq!(results_of(declaration, LuaVersion::V54), [7.0, 3.0]);
        }
    }

    #[test]
    fn a_shared_state_takes_no_argument_however_it_is_spelt() {
        assert_eq!(results_of(TOP, LuaVersion::V54), [2.0]);
        assert_eq!(results_of(DIFFERENCE, LuaVersion::V54), [4.0]);
    }

    #[test]
    fn a_function_that_names_no_versions_is_in_all() {
        for version in LuaVersion::iter() {
            assert_eq!(results_of(DIFFERENCE, version), [4.0]);
        }
    }
}
