//! Each state has a locale of its own.

use moonphase::{Lua, LuaVersion};

use crate::on_each_version;

#[test]
fn a_change_shows_in_no_other_state() {
    on_each_version(|lua| {
        assert_eq!(lua.load("os.setlocale('C.UTF-8', 'ctype')").eval::<String>()?, "C.UTF-8");
        assert_eq!(Lua::new(LuaVersion::V54).load("os.setlocale()").eval::<String>()?, "C");
        let code = "local mixed = os.setlocale()
            assert(mixed:find('^LC_CTYPE=C.UTF%-8;LC_NUMERIC=C;') and os.setlocale(nil, 'time') == 'C')
            assert(os.setlocale('no such locale') == nil and os.setlocale() == mixed)
            assert(os.setlocale('C') == 'C' and os.setlocale(mixed) == mixed)";
        lua.load(code).exec()
    });
}

#[test]
fn threads_change_theirs_at_once() {
    let code = "local name = ... for _ = 1, 2000 do
          assert(os.setlocale(name) == name and os.setlocale() == name and 'a' < 'b')
        end";
    std::thread::scope(|scope| {
        for name in ["C", "C.UTF-8", "C", "C.UTF-8"] {
            scope.spawn(move || Lua::new(LuaVersion::V54).load(code).call::<()>(name).unwrap());
        }
    });
}
