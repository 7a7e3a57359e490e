/* Finding and linking modules. */

#include "probe.h"

MODULE(loading)

/* Modules fill the gaps of their version with functions of their own, which must be the ones that they get. */
#if SINCE(2)
#define OF_ANOTHER_VERSION lua_getfenv
#else
#define OF_ANOTHER_VERSION lua_getuservalue
#endif

void OF_ANOTHER_VERSION(lua_State *L, int index) { lua_pushfstring(L, "the module's own, for %d", index); }

FUNCTION(fill_gap) {
  void (*volatile function)(lua_State *, int) = OF_ANOTHER_VERSION;
  function(L, 1);
  return 1;
}

static int tell(lua_State *L, const char *opener) {
  lua_createtable(L, 0, 0);
  lua_pushstring(L, opener);
  lua_rawseti(L, -2, 0);
  for (int i = 1; i < lua_gettop(L); i++) {
    lua_pushvalue(L, i);
    lua_rawseti(L, -2, i);
  }
  return 1;
}

int luaopen_probe(lua_State *L) { return tell(L, "probe"); }
int luaopen_probe_a_b(lua_State *L) { return tell(L, "probe_a_b"); }
int luaopen_other(lua_State *L) { return tell(L, "other"); }
int luaopen_probe_failing(lua_State *L) { return luaL_error(L, "cannot open"); }
