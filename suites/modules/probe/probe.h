/* The modules `probe.NAME`, which between them call every function of the C API. Each has a script in ../api. */

#define LUA_COMPAT_ALL

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

#define SINCE(minor) (LUA_VERSION_NUM >= 500 + (minor))
#define ONLY(minor) (LUA_VERSION_NUM == 500 + (minor))

/* Defines a function of the module. */
#define FUNCTION(name)                                                                  \
  static int name(lua_State *L);                                                        \
  __attribute__((constructor)) static void list_##name(void) {                          \
    functions[function_count++] = (luaL_Reg){#name, name};                              \
  }                                                                                     \
  static int name(lua_State *L)

/* Defines its opener. */
#define MODULE(module)                                                                  \
  static luaL_Reg functions[64];                                                        \
  static int function_count;                                                            \
  int luaopen_probe_##module(lua_State *L) {                                            \
    lua_newtable(L);                                                                    \
    for (int i = 0; i < function_count; i++) {                                          \
      lua_pushcfunction(L, functions[i].func);                                          \
      lua_setfield(L, -2, functions[i].name);                                           \
    }                                                                                   \
    return 1;                                                                           \
  }

static inline int check_int(lua_State *L, int index) { return (int)luaL_checkinteger(L, index); }

/* Takes the first argument off the stack. */
static inline int shift(lua_State *L) {
  int first = check_int(L, 1);
  lua_remove(L, 1);
  return first;
}

/* Returns the whole stack, and then a number. */
static inline int all_and(lua_State *L, lua_Integer number) {
  lua_pushinteger(L, number);
  return lua_gettop(L);
}

static inline size_t raw_length(lua_State *L, int index) {
#if SINCE(2)
  return lua_rawlen(L, index);
#else
  return lua_objlen(L, index);
#endif
}

/* `lua_resume`, with the count of the values that have come of it. */
static inline int resume(lua_State *thread, lua_State *from, int args, int *count) {
#if SINCE(4)
  return lua_resume(thread, from, args, count);
#else
#if SINCE(2)
  int status = lua_resume(thread, from, args);
#else
  lua_setlevel(from ? from : thread, thread);
  int status = lua_resume(thread, args);
#endif
  *count = lua_gettop(thread);
  return status;
#endif
}

/* What a function that pushes a value says of its type, on the versions where it does. */
#if SINCE(3)
#define TYPE_OF(call) (call)
#else
#define TYPE_OF(call) ((call), lua_type(L, -1))
#endif
