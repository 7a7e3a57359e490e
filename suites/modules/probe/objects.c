/* Tables, userdata, closures and environments. */

#include <stdint.h>

#include "probe.h"

MODULE(objects)

static const char key;

FUNCTION(create) {
  lua_createtable(L, check_int(L, 1), check_int(L, 2));
  return 1;
}

FUNCTION(get) {
  lua_pushvalue(L, 2);
  lua_pushinteger(L, TYPE_OF(lua_gettable(L, 1)));
  lua_pushinteger(L, TYPE_OF(lua_getfield(L, 1, lua_tostring(L, 2))));
#if SINCE(3)
  lua_pushinteger(L, lua_geti(L, 1, 1));
#endif
  return lua_gettop(L) - 2;
}

FUNCTION(set) {
  lua_settable(L, 1);
  lua_pushliteral(L, "by name");
  lua_setfield(L, -2, "field");
#if SINCE(3)
  lua_pushliteral(L, "by number");
  lua_seti(L, -2, (lua_Integer)1 << 40);
#endif
  return lua_gettop(L);
}

FUNCTION(raw) {
  lua_pushvalue(L, 2);
  lua_pushliteral(L, "by value");
  lua_rawset(L, 1);
  lua_pushliteral(L, "by number");
  lua_rawseti(L, 1, -7);
  lua_pushinteger(L, TYPE_OF(lua_rawget(L, 1)));
  lua_pushinteger(L, TYPE_OF(lua_rawgeti(L, 1, -7)));
  lua_pushinteger(L, TYPE_OF(lua_rawgeti(L, 1, 99)));
#if SINCE(2)
  lua_pushliteral(L, "by address");
  lua_rawsetp(L, 1, &key);
  lua_pushinteger(L, TYPE_OF(lua_rawgetp(L, 1, &key)));
#else
  (void)key;
#endif
  return lua_gettop(L);
}

FUNCTION(global) {
  lua_setglobal(L, "probed");
  lua_getglobal(L, "probed");
  lua_getglobal(L, "absent");
  return 2;
}

/* A deep copy, which empties the original as it goes. */
FUNCTION(drain) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, 1);) {
    if (lua_istable(L, -1)) {
      lua_pushcfunction(L, drain);
      lua_insert(L, -2);
      lua_call(L, 1, 1);
    }
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, 2);
    lua_pushvalue(L, -1);
    lua_pushnil(L);
    lua_rawset(L, 1);
  }
  return 1;
}

FUNCTION(after) { return all_and(L, lua_next(L, 1)); }

/* Makes garbage without ever returning to Lua, and says whether the collector has kept up. */
FUNCTION(churn) {
  for (int i = 0; i < 3000; i++) {
    lua_createtable(L, 1000, 0);
    lua_pushfstring(L, "%d", i);
    memset(lua_newuserdata(L, 10000), 0, 10000);
    lua_pop(L, 3);
  }
  lua_pushboolean(L, lua_gc(L, LUA_GCCOUNT, 0) < 20000);
  return 1;
}

FUNCTION(userdata) {
  size_t size = (size_t)luaL_checkinteger(L, 1);
  char *bytes = lua_newuserdata(L, size);
  memset(bytes, 'u', size);
  lua_pushboolean(L, bytes == lua_touserdata(L, -1) && (uintptr_t)bytes % 8 == 0);
  return all_and(L, raw_length(L, 2)) - 1;
}

FUNCTION(contents) {
  lua_pushlstring(L, lua_touserdata(L, 1), raw_length(L, 1));
  return 1;
}

FUNCTION(metatable) {
  int had = lua_getmetatable(L, 1);
  lua_pushvalue(L, 2);
  lua_pushinteger(L, lua_setmetatable(L, 1));
  return all_and(L, had) - 2;
}

#if SINCE(2)
FUNCTION(user_value) {
  lua_pushinteger(L, TYPE_OF(lua_getuservalue(L, 1)));
  lua_pushvalue(L, 2);
  lua_setuservalue(L, 1);
  return 2;
}
#endif

#if SINCE(4)
FUNCTION(user_values) {
  lua_newuserdatauv(L, 1, check_int(L, 1));
  for (int n = 0; n <= 3; n++) {
    lua_pushinteger(L, n * 10);
    lua_pushinteger(L, lua_setiuservalue(L, 2, n));
    lua_pushinteger(L, lua_getiuservalue(L, 2, n));
  }
  return lua_gettop(L);
}
#endif

static int count(lua_State *L) {
  int last = check_int(L, 1);
  lua_pushfstring(L, "%s+", lua_tostring(L, lua_upvalueindex(last)));
  lua_replace(L, lua_upvalueindex(last));
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, lua_upvalueindex(last));
  return all_and(L, lua_type(L, lua_upvalueindex(last + 1)));
}

FUNCTION(closure) {
  int upvalues = shift(L);
  luaL_checkstack(L, upvalues, "upvalues");
  for (int n = 1; n <= upvalues; n++) lua_pushinteger(L, n);
  lua_pushcclosure(L, count, upvalues);
  return lua_gettop(L);
}

FUNCTION(upvalue) {
  int n = shift(L);
  lua_pushstring(L, lua_getupvalue(L, 1, n));
  lua_pushvalue(L, 2);
  lua_pushstring(L, lua_setupvalue(L, 1, n));
  return lua_gettop(L) - 2;
}

#if SINCE(2)
FUNCTION(join) {
  lua_pushboolean(L, lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  lua_upvaluejoin(L, 1, 1, 2, 1);
  lua_pushboolean(L, lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  return 2;
}
#endif

/* A function made anew from its address. */
FUNCTION(copy) {
  lua_CFunction function = lua_tocfunction(L, 1);
  if (!function) return 0;
  lua_pushcfunction(L, function);
  return 1;
}

/* Runs a C function in this one's frame. */
FUNCTION(become) {
  lua_CFunction function = lua_tocfunction(L, 1);
  lua_remove(L, 1);
  return function(L);
}

#if ONLY(1)
FUNCTION(environment) {
  lua_getfenv(L, 1);
  lua_pushvalue(L, 2);
  return all_and(L, lua_setfenv(L, 1)) - 2;
}

/* Takes an environment, which what it makes then inherits. */
FUNCTION(inherit) {
  lua_replace(L, LUA_ENVIRONINDEX);
  lua_getfield(L, LUA_ENVIRONINDEX, "name");
  lua_newuserdata(L, 1);
  lua_pushcfunction(L, count);
  return 3;
}

FUNCTION(set_globals) {
  lua_replace(L, LUA_GLOBALSINDEX);
  lua_getglobal(L, "name");
  return 1;
}
#endif
