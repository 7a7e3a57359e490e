//! A script cannot make the host copy much more than the memory limit.

use moonphase::{ErrorKind, FromLua, Function, Lua, Result, Table, Value, Variadic};

use crate::on_each;
use crate::tasks::block_on;

/// `many(n)` is a list of one large string, so many times.
const PRELUDE: &str = "unpack, large = table.unpack or unpack, ('x'):rep(2^20)
    function many(n) local t = {} for i = 1, n do t[i] = large end return t end";

/// A tree, by a conversion of the host's own.
struct Tree(usize);

impl FromLua for Tree {
    fn from_lua(value: Value, lua: &Lua) -> Result<Tree> {
        let table = Table::from_lua(value, lua)?;
        let parts: [Option<Tree>; 2] = [table.get(1)?, table.get(2)?];
        let label: Option<String> = table.get("label")?;
        Ok(Tree(
            parts.iter().flatten().map(|part| part.0).sum::<usize>() + label.map_or(0, |label| label.len()),
        ))
    }
}

fn install(lua: &Lua) -> Result<()> {
    let globals = lua.globals();
    globals.set("strings", lua.create_function(|_, _: Variadic<String>| Ok(()))?)?;
    globals.set("lists", lua.create_function(|_, _: Variadic<Vec<String>>| Ok(()))?)?;
    globals.set("tree", lua.create_function(|_, tree: Tree| Ok(tree.0))?)?;
    globals.set(
        "values",
        lua.create_function(|_, t: Table| t.sequence_values().collect::<Result<Vec<String>>>().map(drop))?,
    )?;
    globals.set(
        "entries",
        lua.create_function(|_, t: Table| t.pairs().collect::<Result<Vec<(i64, String)>>>().map(drop))?,
    )?;
    globals.set("holding", lua.create_function(|_, (_text, f): (String, Function)| f.call::<()>(()))?)?;
    let waiting =
        |_, (text, f): (String, Function)| async move { f.call_async::<()>(()).await.map(|()| text.len()) };
    globals.set("waiting", lua.create_async_function(waiting)?)?;
    lua.load(PRELUDE).exec()
}

#[test]
fn shared_parts_count_each_time() {
    on_each(
        |builder| builder.memory_limit(8 << 20),
        |lua| {
            install(lua)?;
            for code in [
                "strings(unpack(many(n)))",
                "local t = {} for i = 1, n do t[i] = { large } end lists(unpack(t))",
                "local t = { label = large } for _ = 1, n / 2 do t = { t, t } end tree(t)",
                "values(many(n))",
                "entries(many(n))",
                "local function f() n = n - 1 if n > 0 then holding(large, f) end end f()",
                "local function f() n = n - 1 if n > 0 then waiting(large, f) end end f()",
                "return unpack(many(n))",
            ] {
                let function = lua.load(format!("local n = ... {code}")).into_function()?;
                let outcome = |n: usize| block_on(function.call_async::<Variadic<String>>(n)).map(drop);
                assert_eq!(outcome(40).map_err(|error| error.kind()), Err(ErrorKind::Memory), "{code}");
                (0..10).try_for_each(|_| outcome(3))?;
            }
            let results = lua.load("return unpack(many(40))").call::<Variadic<String>>(());
            assert_eq!(results.map(drop).unwrap_err().kind(), ErrorKind::Memory);
            lua.load("for _ = 1, 40 do strings(large) end").exec()
        },
    );
}
