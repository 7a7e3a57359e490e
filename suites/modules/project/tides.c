#include "lauxlib.h"
#include "lua.h"

#ifdef LUA_MOONPHASE
#define HEADERS "Moonphase"
#else
#define HEADERS "other headers"
#endif

static int kind(lua_State *L) {
  int quarter = (int)(luaL_checknumber(L, 1) * 4 + 0.5);
  lua_pushfstring(L, "%s tide, by " HEADERS, quarter % 2 ? "neap" : "spring");
  return 1;
}

int luaopen_tides(lua_State *L) {
  lua_newtable(L);
  lua_pushcfunction(L, kind);
  lua_setfield(L, -2, "kind");
  return 1;
}
