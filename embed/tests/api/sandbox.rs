use moonphase::{Lua, LuaVersion};

use crate::{assert_mentions, failure, on_each};

#[test]
fn nothing_reaches_outside() {
    on_each(
        |builder| builder.sandbox(),
        |lua| {
            let code = "
                local function names(t) local all = {} for name in pairs(t) do all[#all + 1] = name end
                  table.sort(all) return table.concat(all, ' ') end
                assert(not (io or dofile or loadfile or string.dump or package.loaded.io))
                assert(not (package.loadlib or package.searchpath or package.path or package.cpath))
                return names(os), names(debug), #(package.searchers or package.loaders)";
            assert_eq!(
                lua.load(code).eval::<(String, String, i32)>()?,
                ("clock date difftime time".into(), "traceback".into(), 1)
            );
            assert_mentions(&failure(lua, "package.path = '/etc/?' require('passwd')"), "not found");
            Ok(())
        },
    );
}

#[test]
fn only_text_loads() {
    on_each(
        |builder| builder.sandbox(),
        |lua| {
            let binary = Lua::new(lua.version()).load("return 1").into_function()?.dump(false).unwrap();
            assert_mentions(&lua.load(&binary).exec().unwrap_err(), "attempt to load a binary chunk");
            lua.globals().set("binary", lua.create_string(binary)?)?;
            let mut ways = vec![
                "(loadstring or load)(binary)",
                "load(function() local all = binary binary = nil return all end)",
            ];
            if lua.version() != LuaVersion::V51 {
                ways.insert(0, "load(binary, 'name', 'b')");
            }
            for way in ways {
                assert_mentions(&failure(lua, &format!("assert({way})")), "attempt to load a binary chunk");
            }
            lua.load("assert((loadstring or load)('return true'))()").exec()
        },
    );
}
