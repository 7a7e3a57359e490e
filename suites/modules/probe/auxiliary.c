/* The auxiliary library, apart from chunks and files. */

#include "probe.h"

MODULE(auxiliary)

FUNCTION(check) {
  static const char *const checks[] = {"any", "table", "number", "integer", "string", "option", "thing", NULL};
  static const char *const options[] = {"one", "text", "12", NULL};
  size_t length;
  const char *text;
  int index = lua_gettop(L) > 2 ? check_int(L, 3) : 2;
  switch (luaL_checkoption(L, 1, NULL, checks)) {
    case 0: luaL_checkany(L, index); return 0;
    case 1: luaL_checktype(L, index, LUA_TTABLE); return 0;
    case 2: lua_pushnumber(L, luaL_checknumber(L, index)); return 1;
    case 3: lua_pushinteger(L, luaL_checkinteger(L, index)); return 1;
    case 4: text = luaL_checklstring(L, index, &length); lua_pushlstring(L, text, length); return 1;
    case 5: lua_pushinteger(L, luaL_checkoption(L, index, "one", options)); return 1;
    default: lua_pushboolean(L, luaL_checkudata(L, index, "Thing") == lua_touserdata(L, index)); return 1;
  }
}

FUNCTION(optional) {
  size_t length, none = 9;
  lua_settop(L, 1);
  lua_pushnumber(L, luaL_optnumber(L, 1, 0.5));
  lua_pushinteger(L, luaL_optinteger(L, 1, 5));
#if ONLY(2)
  lua_pushunsigned(L, luaL_optunsigned(L, 1, 6));
  lua_pushunsigned(L, luaL_checkunsigned(L, 2));
#endif
  lua_pushstring(L, luaL_optlstring(L, 1, "default", &length));
  lua_pushstring(L, luaL_optlstring(L, 15, NULL, &none));
  return all_and(L, length + none);
}

FUNCTION(blame) { return luaL_argerror(L, check_int(L, -1), "no good"); }

#if ONLY(1)
FUNCTION(expect) { return luaL_typerror(L, 1, "gizmo"); }
#elif SINCE(4)
FUNCTION(expect) { return luaL_typeerror(L, 1, "gizmo"); }
#endif

FUNCTION(overflow) {
  luaL_checkstack(L, 5000000, lua_tostring(L, 1));
  return 0;
}

FUNCTION(where) {
  luaL_where(L, check_int(L, 1));
  return 1;
}

FUNCTION(thing) {
  lua_newuserdata(L, 4);
  int is_new = luaL_newmetatable(L, "Thing");
  lua_pushvalue(L, -1);
  lua_setmetatable(L, 1);
#if SINCE(2)
  luaL_setmetatable(L, "Absent");
  lua_pushboolean(L, luaL_testudata(L, 1, "Thing") && !luaL_testudata(L, 1, "Absent") && !luaL_testudata(L, 2, "Thing"));
#endif
  return all_and(L, is_new);
}

FUNCTION(meta) {
  lua_pushinteger(L, luaL_getmetafield(L, 1, "__field"));
  return all_and(L, luaL_callmeta(L, 1, "__method"));
}

FUNCTION(references) {
  int table = lua_istable(L, 1) ? 1 : LUA_REGISTRYINDEX, made[6];
  for (int i = 0; i < 6; i++) {
    if (i == 3) {
      luaL_unref(L, table, made[0]);
      luaL_unref(L, table, made[1]);
      luaL_unref(L, table, LUA_NOREF);
    }
    lua_pushfstring(L, "value %d", i);
    lua_pushinteger(L, made[i] = luaL_ref(L, table));
  }
  lua_rawgeti(L, table, made[4]);
  lua_pushnil(L);
  return all_and(L, luaL_ref(L, table));
}

/* Adds each argument in every way, so many times. It also returns how many values are left on the stack. */
FUNCTION(build) {
  luaL_Buffer buffer;
  int times = shift(L), count = lua_gettop(L);
  luaL_buffinit(L, &buffer);
  for (int turn = 0; turn < times * count; turn++) {
    size_t length;
    lua_pushvalue(L, turn % count + 1);
    luaL_addvalue(&buffer);
    const char *text = lua_tolstring(L, turn % count + 1, &length);
    luaL_addlstring(&buffer, text, length);
    luaL_addstring(&buffer, text);
    for (size_t i = 0; i < length; i++) luaL_addchar(&buffer, text[i]);
    if (turn % 7 == 6) {
      memset(luaL_prepbuffer(&buffer), '-', LUAL_BUFFERSIZE);
      luaL_addsize(&buffer, 3);
    }
  }
  luaL_pushresult(&buffer);
  return all_and(L, lua_gettop(L) - count) - count;
}

FUNCTION(replace) {
  lua_pushstring(L, luaL_gsub(L, lua_tostring(L, 1), lua_tostring(L, 2), lua_tostring(L, 3)));
#if SINCE(4)
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  luaL_addgsub(&buffer, lua_tostring(L, 1), lua_tostring(L, 2), lua_tostring(L, 3));
  luaL_addchar(&buffer, '!');
  luaL_buffsub(&buffer, 1);
  luaL_pushresult(&buffer);
#endif
  return lua_gettop(L) - 3;
}

static int shared(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, lua_upvalueindex(2));
  return 2;
}

static const luaL_Reg sharing[] = {
    {"one", shared},
    {"two", shared},
#if SINCE(4)
    {"placeholder", NULL},
#endif
    {NULL, NULL},
};

#if !SINCE(3)
FUNCTION(open_library) {
  luaL_openlib(L, lua_tostring(L, 1), sharing, 2);
  return lua_gettop(L);
}
#endif

#if ONLY(1)
FUNCTION(module) {
  luaL_register(L, lua_tostring(L, 1), sharing);
  return lua_gettop(L);
}

FUNCTION(find_table) {
  lua_pushstring(L, luaL_findtable(L, 1, lua_tostring(L, 2), 0));
  return lua_gettop(L);
}
#else

#if ONLY(2)
FUNCTION(module) {
  luaL_pushmodule(L, lua_tostring(L, 1), 0);
  return lua_gettop(L);
}
#endif

FUNCTION(set_functions) {
  luaL_checkversion(L);
  luaL_setfuncs(L, sharing, 2);
  return lua_gettop(L);
}

FUNCTION(other_version) {
#if SINCE(3)
  luaL_checkversion_(L, lua_tonumber(L, 1), lua_tointeger(L, 2));
#else
  luaL_checkversion_(L, lua_tonumber(L, 1));
#endif
  return 0;
}

FUNCTION(subtable) { return all_and(L, luaL_getsubtable(L, 1, "sub")); }

static int opener(lua_State *L) {
  printf("opening %s\n", lua_tostring(L, 1));
  lua_newtable(L);
  return 1;
}

FUNCTION(require) {
  luaL_requiref(L, lua_tostring(L, 1), opener, lua_toboolean(L, 2));
  return lua_gettop(L);
}

FUNCTION(to_text) {
  size_t length;
  luaL_tolstring(L, 1, &length);
  return all_and(L, lua_topointer(L, 1) && !lua_isstring(L, 1) ? 0 : length);
}

FUNCTION(length) { return all_and(L, luaL_len(L, 1)); }

FUNCTION(traceback) {
  luaL_traceback(L, lua_tothread(L, 1), lua_tostring(L, 2), check_int(L, 3));
  return 1;
}

FUNCTION(sized) {
  luaL_Buffer buffer;
  size_t size = (size_t)shift(L);
  memset(luaL_buffinitsize(L, &buffer, size), 'a', size);
  int slots = lua_gettop(L);
  luaL_addsize(&buffer, size);
  memset(luaL_prepbuffsize(&buffer, size), 'b', size);
  luaL_pushresultsize(&buffer, size);
  return all_and(L, slots);
}
#endif
