use std::collections::{BTreeMap, BTreeSet, HashMap};

use moonphase::{ErrorKind, Lua, LuaString, LuaVersion, MultiValue, Nil, Result, Value, Variadic};

use crate::{assert_mentions, on_each, on_each_version};

#[test]
fn values_come_back_as_they_went() {
    on_each_version(|lua| {
        let echo = lua.load("return ...").into_function()?;
        let scalars = (true, -7i8, 1u64 << 53, 0.5f32, "é".to_owned(), 'x', None::<i32>, u64::MAX - 2047);
        assert_eq!(scalars, echo.call(scalars.clone())?);
        let nested = BTreeMap::from([("a".to_owned(), vec![[1, 2], [3, 4]]), ("b".to_owned(), vec![])]);
        assert_eq!(nested, echo.call(nested.clone())?);
        let set = BTreeSet::from([2, 5]);
        assert_eq!((set.clone(), set.clone()), echo.call((set, [5, 2, 5]))?);
        let rest: (i32, Variadic<String>) = echo.call((1, Variadic(vec!["a", "b"])))?;
        assert_eq!(rest, (1, Variadic(vec!["a".to_owned(), "b".to_owned()])));
        assert_eq!(echo.call::<MultiValue>((Nil, 2, Nil))?.0, [Nil, Value::Integer(2), Nil]);
        assert_eq!(echo.call::<(Option<i32>, String)>(Err::<i32, _>("why"))?, (None, "why".into()));
        assert_eq!(echo.call::<Variadic<i32>>(Variadic::from_iter(0..5000))?.len(), 5000);
        Ok(())
    });
}

#[test]
fn numerals_and_numbers_convert_as_in_lua() {
    on_each_version(|lua| {
        assert_eq!(lua.load("'0x10', 2^4, 12").eval::<(u8, i64, String)>()?, (16, 16, "12".into()));
        assert_eq!(lua.load("-0.0 * 1").eval::<Value>()?.as_integer(), Some(0));
        Ok(())
    });
}

#[test]
fn nothing_is_lost_silently() {
    on_each_version(|lua| {
        let errors = [
            (lua.load("1.5").eval::<i32>().unwrap_err(), "no integer representation"),
            (lua.load("300").eval::<u8>().unwrap_err(), "300 is out of range for u8"),
            (lua.load("-1").eval::<usize>().unwrap_err(), "out of range"),
            (lua.load("{}").eval::<f64>().unwrap_err(), "number expected, got table"),
            (lua.load(r"'\255'").eval::<String>().unwrap_err(), "not UTF-8"),
            (lua.load("{ 1, nil, 3 }").eval::<Vec<i32>>().unwrap_err(), "holes"),
            (lua.load("{ 1, x = 2 }").eval::<Vec<i32>>().unwrap_err(), "other keys"),
            (lua.load("{ 1 }").eval::<[i32; 2]>().unwrap_err(), "2 elements expected"),
            (lua.load("{ x = {} }").eval::<HashMap<String, i32>>().unwrap_err(), "number expected"),
            (lua.pack(u64::MAX).unwrap_err(), "exactly"),
        ];
        for (error, text) in errors {
            assert_eq!(error.kind(), ErrorKind::Conversion);
            assert_mentions(&error, text);
        }
        assert_eq!(lua.load(r"'\255'").eval::<LuaString>()?, [255u8]);
        assert_eq!(lua.pack(i64::MAX).is_ok(), lua.version() >= LuaVersion::V53);
        Ok(())
    });
}

#[test]
fn integers_and_floats_stay_apart_where_lua_has_both() -> Result<()> {
    let kinds: (String, String) = Lua::new(LuaVersion::V54)
        .load("local a, b = ... return math.type(a), math.type(b)")
        .call((1, 1.0))?;
    assert_eq!(kinds, ("integer".into(), "float".into()));
    Ok(())
}

#[test]
fn shared_tables_cannot_multiply_beyond_the_memory_limit() {
    on_each(
        |builder| builder.memory_limit(4 << 20),
        |lua| {
            let code = "local function many(x) local t = {} for i = 1, 1000 do t[i] = x end return t end
                return many(many(('x'):rep(1e5)))";
            assert_eq!(lua.load(code).eval::<Vec<Vec<String>>>().unwrap_err().kind(), ErrorKind::Memory);
            assert_eq!(lua.load("{ { 'a' } }").eval::<Vec<Vec<String>>>()?, [["a"]]);
            Ok(())
        },
    );
}

#[test]
fn the_traits_hide_no_method_of_the_types_that_have_them() {
    use moonphase::IntoLua;
    let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    let (mut list, table) = (vec![1], lua.create_table().unwrap());
    list.push(2);
    table.push(list.into_lua(&lua).unwrap()).unwrap();
    assert_eq!(table.get::<Vec<i32>>(1).unwrap(), [1, 2]);
}

#[test]
fn byte_strings_and_paths_come_back_as_they_went() {
    use std::ffi::CString;
    use std::path::PathBuf;

    use moonphase::{BString, BorrowedStr, Either};
    on_each_version(|lua| {
        let values = (BString::from(b"\xff\0"), PathBuf::from("a/é"), CString::from(c"text"));
        assert_eq!(values, lua.unpack_multi(lua.pack_multi(values.clone())?)?);
        assert_mentions(&lua.convert::<CString>(&values.0).unwrap_err(), "nul byte");
        assert_mentions(&lua.convert::<BorrowedStr>(&values.0).unwrap_err(), "not UTF-8");
        assert_eq!(lua.convert::<Either<i32, String>>("x")?, Either::Right("x".into()));
        let neither = lua.convert::<Either<i32, String>>(true).unwrap_err();
        assert_eq!(neither.message(), "number expected, got boolean; or string expected, got boolean");
        assert_eq!((lua.coerce_integer(lua.pack("0x10")?)?, lua.coerce_number(Nil)?), (Some(16), None));
        Ok(())
    });
}

#[test]
fn borrowed_text_outlasts_its_handle_and_its_state() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let text: moonphase::BorrowedStr = lua.load("('moon'):rep(20)").eval()?;
    lua.gc_collect()?;
    drop(lua);
    assert_eq!(text, "moon".repeat(20));
    Ok(())
}
