/* Calls, errors, yields, continuations and slots that are to be closed. */

#include "probe.h"

MODULE(calls)

FUNCTION(call) {
  int results = shift(L);
  luaL_checkstack(L, results + 2, "results");
  lua_call(L, lua_gettop(L) - 1, results);
  return lua_gettop(L);
}

/* Its first argument is the message handler, unless that is false. */
FUNCTION(protected_call) { return all_and(L, lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, lua_toboolean(L, 1))); }

FUNCTION(raise) { return lua_error(L); }

FUNCTION(complain) { return luaL_error(L, "%s has %d", "it", 3); }

FUNCTION(yield) { return lua_yield(L, shift(L)); }

#if ONLY(1)
static int fail_with(lua_State *L) { return lua_touserdata(L, 1) ? luaL_error(L, "%s", lua_touserdata(L, 1)) : 1; }

FUNCTION(c_pcall) { return all_and(L, lua_cpcall(L, fail_with, (void *)lua_tostring(L, 1))); }

/* On this version a yield starts only as the function returns. */
FUNCTION(yield_and_go_on) {
  int yielding = lua_yield(L, 1);
  puts("still running");
  return yielding;
}
#endif

#if SINCE(2)

#if SINCE(3)
#define CONTINUATION(name) static int name(lua_State *L, int status, lua_KContext context)
#define CONTEXT ((lua_KContext)1 << 40)
#else
#define CONTINUATION(name)                                        \
  static int name##_with(lua_State *L, int status, int context);  \
  static int name(lua_State *L) {                                 \
    int context = 0, status = lua_getctx(L, &context);            \
    return name##_with(L, status, context);                       \
  }                                                               \
  static int name##_with(lua_State *L, int status, int context)
#define CONTEXT (-5)
#endif

CONTINUATION(report) {
  luaL_checkstack(L, 2, "report");
  lua_pushfstring(L, "continued with %d", status);
  return all_and(L, context);
}

FUNCTION(call_continued) {
  int results = shift(L);
  luaL_checkstack(L, results + 3, "results");
  lua_callk(L, lua_gettop(L) - 2, results, CONTEXT, report);
  return lua_gettop(L);
}

FUNCTION(protected_call_continued) {
  return all_and(L, lua_pcallk(L, lua_gettop(L) - 2, 2, lua_toboolean(L, 1), CONTEXT, report));
}

FUNCTION(yield_continued) { return lua_yieldk(L, shift(L), CONTEXT, report); }

CONTINUATION(count_down) {
  if (context == 0) return all_and(L, status);
  lua_pushinteger(L, context);
  return lua_yieldk(L, 1, context - 1, count_down);
}

FUNCTION(countdown) { return lua_yieldk(L, 0, shift(L), count_down); }

/* Calls a function again for as long as it fails. */
CONTINUATION(try_again) {
  if (status == LUA_YIELD) return all_and(L, context);
  lua_settop(L, 1);
  lua_pushvalue(L, 1);
  lua_pcallk(L, 0, 1, 0, context + 1, try_again);
  return all_and(L, context);
}

FUNCTION(insist) {
  lua_pushvalue(L, 1);
  return all_and(L, lua_pcallk(L, 0, 1, 0, 1, try_again));
}
#endif

#if SINCE(3)
FUNCTION(is_yieldable) {
  lua_pushboolean(L, lua_isyieldable(lua_isthread(L, 1) ? lua_tothread(L, 1) : L));
  return 1;
}
#endif

#if SINCE(4)
/* Marks its second and third arguments, and leaves them in the way that the first names. */
FUNCTION(close_by) {
  const char *way = lua_tostring(L, 1);
  lua_toclose(L, 2);
  lua_toclose(L, 3);
  lua_pushliteral(L, "result");
  if (strcmp(way, "error") == 0) return lua_error(L);
  if (strcmp(way, "yield") == 0) return lua_yield(L, 1);
  if (strcmp(way, "continuation") == 0) return lua_yieldk(L, 1, 0, report);
  if (strcmp(way, "pop") == 0) lua_pop(L, 2);
  if (strcmp(way, "closeslot") == 0) lua_closeslot(L, 3);
  puts("returning");
  return lua_gettop(L);
}
#endif
