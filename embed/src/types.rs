//! The metatables that all values of a type share.

use vm::host::Anchor;

use crate::stack::{Entrance, Stack};
use crate::{Function, LightUserData, Lua, LuaString, Number, Result, Table, Thread};

/// A Rust type that stands for a Lua type whose values share a metatable.
pub trait LuaType {
    /// Pushes some value of the type.
    #[doc(hidden)]
    fn push_sample(stack: &mut Stack) -> Result<()>;
}

macro_rules! samples {
    ($($type:ty => |$vm:ident| $sample:expr;)*) => {$(
        impl LuaType for $type {
            fn push_sample(stack: &mut Stack) -> Result<()> {
                stack.allocate(|$vm| {
                    $vm.push($sample);
                    Ok(())
                })
            }
        }
    )*};
}

samples! {
    bool => |vm| false;
    Number => |vm| 0.0;
    LightUserData => |vm| vm::Value::LightUserdata(0);
    LuaString => |vm| vm.string("nil")?;
    Function => |vm| vm.function(|_| Ok(0), &[])?;
    Thread => |vm| vm.running();
}

impl Lua {
    /// The metatable of all booleans, numbers, strings, functions, coroutines or light userdata.
    #[track_caller]
    pub fn type_metatable<T: LuaType>(&self) -> Option<Table> {
        let metatable = self.enter(|stack| {
            T::push_sample(stack)?;
            Ok(stack.vm.metatable(stack.vm.peek(0)).map(|metatable| Table(Anchor::new(stack.vm, metatable))))
        });
        metatable.expect("the Lua state is open, and has memory for a value")
    }

    /// Sets or removes that metatable.
    pub fn set_type_metatable<T: LuaType>(&self, metatable: Option<Table>) -> Result<()> {
        self.enter(|stack| {
            T::push_sample(stack)?;
            let metatable = metatable.as_ref().map(|metatable| metatable.in_state(stack)).transpose()?;
            stack.vm.set_metatable(stack.vm.peek(0), metatable);
            Ok(())
        })
    }
}
