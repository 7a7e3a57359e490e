/* Frames, variables and hooks. */

#include <signal.h>
#include <sys/time.h>

#include "probe.h"

MODULE(debug)

static lua_State *thread_or_own(lua_State *L, int index) { return lua_isthread(L, index) ? lua_tothread(L, index) : L; }

#define OPTIONS (SINCE(4) ? ">Slnutr" : SINCE(2) ? ">Slnut" : ">Slnu")

static void describe(lua_State *L, const lua_Debug *record) {
  lua_pushfstring(L, "%s %s %s:%d %s %s %d-%d up%d", record->what, record->source, record->short_src,
                  record->currentline, record->namewhat, record->name, record->linedefined, record->lastlinedefined,
                  record->nups);
#if SINCE(2)
  lua_pushfstring(L, "%d %d %d", record->nparams, record->isvararg, record->istailcall != 0);
#endif
#if SINCE(4)
  lua_pushfstring(L, "%d %d %d", (int)record->srclen, record->ftransfer, record->ntransfer);
#endif
#if SINCE(5)
  lua_pushinteger(L, record->extraargs);
#endif
}

FUNCTION(level) {
  lua_Debug record;
  lua_State *thread = thread_or_own(L, 2);
  int top = lua_gettop(L);
  if (!lua_getstack(thread, check_int(L, 1), &record)) return 0;
  lua_getinfo(thread, OPTIONS + 1, &record);
  lua_gc(L, LUA_GCCOLLECT, 0);
  describe(L, &record);
  lua_getinfo(thread, "f", &record);
  lua_xmove(thread, L, 1);
  return lua_gettop(L) - top;
}

FUNCTION(function) {
  lua_Debug record;
  lua_pushvalue(L, 1);
  lua_getinfo(L, OPTIONS, &record);
  describe(L, &record);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, lua_getinfo(L, ">Lf", &record));
  lua_pushvalue(L, 1);
  return all_and(L, lua_getinfo(L, ">?", &record)) - 1;
}

/* Reads a variable of the caller, or of a thread's innermost Lua function, and then sets it. */
FUNCTION(variable) {
  lua_Debug record;
  lua_State *thread = thread_or_own(L, 3);
  int n = check_int(L, 1), top = lua_gettop(thread);
  lua_getstack(thread, 1, &record);
  const char *name = lua_getlocal(thread, &record, n);
  lua_pushvalue(L, 2);
  lua_xmove(L, thread, 1);
  const char *again = lua_setlocal(thread, &record, n);
  int count = lua_gettop(thread) - top;
  lua_xmove(thread, L, count);
  lua_pushstring(L, name);
  lua_pushstring(L, again);
  return count + 2;
}

#if SINCE(2)
FUNCTION(parameter) {
  int n = shift(L);
  lua_pushstring(L, lua_getlocal(L, NULL, n));
  return lua_gettop(L);
}
#endif

static void log_event(lua_State *L, lua_Debug *record) {
  int line = record->event == LUA_HOOKLINE ? record->currentline : 0;
  lua_getinfo(L, "S", record);
  printf("  event %d at %d in %s %d\n", record->event, line, record->what, record->linedefined);
}

static void interrupt(lua_State *L, lua_Debug *record) {
  (void)record;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "interrupted by a hook");
}

static void preempt(lua_State *L, lua_Debug *record) {
  (void)record;
  lua_yield(L, 0);
}

static lua_Hook saved;
static int saved_mask, saved_count;

static void chain(lua_State *L, lua_Debug *record) { saved(L, record); }

FUNCTION(set_hook) {
  static const char *const names[] = {"none", "log", "interrupt", "preempt", "chain", NULL};
  static const lua_Hook hooks[] = {NULL, log_event, interrupt, preempt, chain};
  lua_sethook(thread_or_own(L, 4), hooks[luaL_checkoption(L, 1, NULL, names)], check_int(L, 2), check_int(L, 3));
  return 0;
}

/* Sets a hook on each thread of a list, with nothing else in between. */
FUNCTION(hook_all) {
  for (int i = 1; i <= (int)raw_length(L, 1); i++) {
    lua_rawgeti(L, 1, i);
    lua_sethook(lua_tothread(L, -1), log_event, LUA_MASKCOUNT, i);
    if (lua_gethookcount(lua_tothread(L, -1)) != i) return luaL_error(L, "hook %d is not set", i);
    lua_pop(L, 1);
  }
  return 0;
}

FUNCTION(save_hook) {
  lua_State *thread = thread_or_own(L, 1);
  saved = lua_gethook(thread);
  lua_pushstring(L, saved == log_event ? "log" : saved ? "other" : "none");
  lua_pushinteger(L, saved_mask = lua_gethookmask(thread));
  lua_pushinteger(L, saved_count = lua_gethookcount(thread));
  return 3;
}

FUNCTION(restore_hook) {
  lua_sethook(L, saved, saved_mask, saved_count);
  return 0;
}

/* Calls a function under a hook that is set only for that. */
FUNCTION(call_hooked) {
  lua_sethook(L, log_event, LUA_MASKCALL | LUA_MASKLINE, 0);
  lua_call(L, 0, 0);
  lua_sethook(L, NULL, 0, 0);
  return 0;
}

FUNCTION(step) {
  int count, status = resume(lua_tothread(L, 1), L, 0, &count);
  lua_xmove(lua_tothread(L, 1), L, status > LUA_YIELD ? 1 : status == LUA_YIELD && ONLY(1) ? 0 : count);
  return all_and(L, status) - 1;
}

static lua_State *to_interrupt;

static void on_alarm(int signal) {
  (void)signal;
  lua_sethook(to_interrupt, interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

FUNCTION(interrupt_soon) {
  to_interrupt = L;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 40000}, NULL);
  return 0;
}
