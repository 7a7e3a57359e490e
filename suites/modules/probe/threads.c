/* Work on threads other than the running one. */

#include "probe.h"

MODULE(threads)

/* Takes a thread off the stack, from before the other arguments. The caller keeps it alive. */
static lua_State *shift_thread(lua_State *L) {
  lua_State *thread = lua_tothread(L, 1);
  lua_remove(L, 1);
  return thread;
}

static void move(lua_State *from, lua_State *to, int count) {
  lua_checkstack(to, count + LUA_MINSTACK);
  lua_xmove(from, to, count);
}

FUNCTION(new_thread) {
  lua_newthread(L);
  return 1;
}

FUNCTION(push) {
  lua_State *thread = shift_thread(L);
  move(L, thread, lua_gettop(L));
  return 0;
}

FUNCTION(status) {
  lua_pushinteger(L, lua_status(shift_thread(L)));
  return 1;
}

FUNCTION(values) {
  lua_State *thread = shift_thread(L);
  for (int index = 1; index <= lua_gettop(thread); index++) {
    lua_pushvalue(thread, index);
    move(thread, L, 1);
  }
  return lua_gettop(L);
}

FUNCTION(step) {
  lua_State *thread = shift_thread(L);
  int count = lua_gettop(L);
  move(L, thread, count);
  int status = resume(thread, L, count, &count);
  lua_pushinteger(L, status);
  move(thread, L, status > LUA_YIELD ? 1 : count);
  return lua_gettop(L);
}

FUNCTION(call_on) {
  lua_State *thread = shift_thread(L);
  int count = lua_gettop(L), top = lua_gettop(thread);
  move(L, thread, count);
  lua_pushinteger(L, lua_pcall(thread, count - 1, LUA_MULTRET, 0));
  move(thread, L, lua_gettop(thread) - top);
  return lua_gettop(L);
}

/* Builds a table on a thread, with garbage enough for collections meanwhile. */
FUNCTION(build_on) {
  lua_State *thread = shift_thread(L);
  lua_checkstack(thread, 5);
  lua_newtable(thread);
  for (int i = 0; i < 20000; i++) {
    lua_pushfstring(thread, "value %d", i);
    lua_rawseti(thread, -2, i % 3 + 1);
  }
  move(thread, L, 1);
  return 1;
}

FUNCTION(yield) { return lua_yield(L, shift(L)); }

#if SINCE(2)
/* An error that nothing catches on its own thread. */
FUNCTION(fail_on) { return luaL_error(shift_thread(L), "on another thread"); }
#endif

#if SINCE(3)
FUNCTION(extra_space) {
  lua_Integer *space = lua_getextraspace(lua_tothread(L, 1));
  lua_pushinteger(L, *space);
  *space = lua_tointeger(L, 2);
  return 1;
}
#endif

#if SINCE(4)
FUNCTION(close_thread) { return all_and(L, lua_closethread(lua_tothread(L, 1), L)) - 1; }

FUNCTION(reset_thread) { return all_and(L, lua_resetthread(lua_tothread(L, 1))) - 1; }
#endif

#if ONLY(4)
FUNCTION(stack_limit) { return all_and(L, lua_setcstacklimit(L, 1000)); }
#endif
