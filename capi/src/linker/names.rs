//! The functions that only some versions have.

use std::ops::RangeInclusive;

use semantics::LuaVersion::{self, *};
use semantics::Rules;
use strum::IntoEnumIterator;

#[rustfmt::skip]
const NAMES: &[(RangeInclusive<LuaVersion>, &str)] = &[
    (V51..=V51, "luaL_findtable luaL_loadbuffer luaL_loadfile luaL_prepbuffer luaL_register luaL_typerror \
        lua_call lua_cpcall lua_equal lua_getfenv lua_lessthan lua_objlen lua_pcall lua_setfenv \
        lua_setlevel lua_tointeger lua_tonumber lua_yield"),
    (V51..=V52, "luaL_openlib lua_insert lua_remove lua_replace"),
    (V51..=V53, "lua_newuserdata"),
    (V51..=V54, "luaL_openlibs"),
    (V52..=V52, "luaL_checkunsigned luaL_optunsigned luaL_pushmodule lua_getctx lua_pushunsigned lua_tounsignedx"),
    (V52..=V53, "lua_getuservalue lua_setuservalue luaopen_bit32"),
    (V52..=V55, "luaL_buffinitsize luaL_checkversion_ luaL_execresult luaL_fileresult luaL_getsubtable luaL_len \
        luaL_loadbufferx luaL_loadfilex luaL_prepbuffsize luaL_pushresultsize luaL_requiref \
        luaL_setfuncs luaL_setmetatable luaL_testudata luaL_tolstring luaL_traceback lua_absindex \
        lua_arith lua_callk lua_compare lua_copy lua_getglobal lua_len lua_pcallk lua_rawgetp lua_rawlen \
        lua_rawsetp lua_setglobal lua_tointegerx lua_tonumberx lua_upvalueid lua_upvaluejoin lua_version \
        lua_yieldk luaopen_coroutine"),
    (V53..=V55, "lua_geti lua_isinteger lua_isyieldable lua_rotate lua_seti lua_stringtonumber luaopen_utf8"),
    (V54..=V54, "lua_resetthread lua_setcstacklimit"),
    (V54..=V55, "luaL_addgsub luaL_typeerror lua_closeslot lua_closethread lua_getiuservalue lua_newuserdatauv \
        lua_setiuservalue lua_setwarnf lua_toclose lua_warning"),
    (V55..=V55, "luaL_alloc luaL_makeseed luaL_openselectedlibs lua_numbertocstring lua_pushexternalstring"),
];

/// The functions that only a dialect has.
const OF_DIALECTS: [&str; 1] = ["lua_loadx"];

/// Those that a state with these rules does not have.
pub fn missing_from(rules: &Rules) -> Vec<&'static str> {
    let of_others = NAMES.iter().filter(|(versions, _)| !versions.contains(&rules.version));
    let names = of_others.flat_map(|(_, names)| names.split(' ')).chain(OF_DIALECTS);
    names.filter(|name| !rules.abi.added_functions.contains(name)).collect()
}

/// The versions that have the function `name`, if it is one of them.
pub fn versions_with(name: &[u8]) -> Option<Vec<LuaVersion>> {
    let (versions, _) =
        NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known.as_bytes() == name))?;
    Some(LuaVersion::iter().filter(|version| versions.contains(version)).collect())
}
