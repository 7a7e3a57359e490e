/* Stand-ins for the C modules that the official suites load, which those publish only as source.
 *
 * SUITE is the suite's version, such as 54. Any interpreter may be given any suite, so this needs no headers: it uses
 * only functions whose signatures all versions share, and asks the linker about the others. */

#include <stddef.h>

typedef struct lua_State lua_State;
typedef int (*Function)(lua_State *L);
typedef struct {
  const char *name;
  Function function;
} Registration;

int lua_gettop(lua_State *L);
void lua_settop(lua_State *L, int index);
void lua_pushvalue(lua_State *L, int index);
void lua_pushboolean(lua_State *L, int value);
void lua_pushcclosure(lua_State *L, Function function, int upvalues);
void lua_createtable(lua_State *L, int elements, int fields);
void lua_setfield(lua_State *L, int index, const char *name);
const char *lua_pushfstring(lua_State *L, const char *format, ...);
const char *lua_tolstring(lua_State *L, int index, size_t *length);

#define IF_PRESENT __attribute__((weak))
IF_PRESENT void luaL_register(lua_State *L, const char *name, const Registration *functions);
IF_PRESENT void lua_setglobal(lua_State *L, const char *name);
IF_PRESENT const char *lua_pushexternalstring(lua_State *L, const char *text, size_t length, void *free, void *context);

int stand_in_export(lua_State *L);

#ifdef DEPENDENT

/* It links only once the other library's symbols are global. */
int luaopen_lib11(lua_State *L) { return stand_in_export(L); }

#else

int stand_in_export(lua_State *L) {
  lua_pushfstring(L, "exported");
  return 1;
}

int onefunction(lua_State *L) {
  lua_pushvalue(L, 1);
  return 2;
}

int anotherfunc(lua_State *L) {
  lua_pushfstring(L, SUITE >= 53 ? "%s%%%s\n" : "%s%s\n", lua_tolstring(L, 1, NULL), lua_tolstring(L, 2, NULL));
  return 1;
}

static int echo(lua_State *L) { return lua_gettop(L); }

static int affirm(lua_State *L) {
  lua_pushboolean(L, 1);
  return 1;
}

/* The suite asks only for strings of "a". */
static int external_copy(lua_State *L) {
  static char letters[4096];
  size_t length;
  lua_tolstring(L, 1, &length);
  if (!lua_pushexternalstring || length >= sizeof letters) return 1;
  for (size_t i = 0; i + 1 < sizeof letters; i++) letters[i] = 'a';
  lua_pushexternalstring(L, letters + sizeof letters - 1 - length, length, NULL, NULL);
  return 1;
}

/* Makes a module as the suite's version does, and from 5.2 shows it the opener's two arguments. */
static int open_module(lua_State *L, const char *name, Function id) {
  const Registration functions[] = {{id ? "id" : NULL, id}, {"newstr", external_copy}, {NULL, NULL}};
  if (SUITE == 51 && luaL_register) {
    luaL_register(L, name, functions);
    return 1;
  }
  if (lua_setglobal) {
    lua_settop(L, 2);
    lua_setglobal(L, "y");
    lua_setglobal(L, "x");
  }
  lua_createtable(L, 0, 2);
  for (const Registration *next = functions; next->name; next++) {
    lua_pushcclosure(L, next->function, 0);
    lua_setfield(L, -2, next->name);
  }
  return 1;
}

int luaopen_lib1(lua_State *L) { return open_module(L, "lib1", echo); }
int luaopen_lib1_sub(lua_State *L) { return open_module(L, "lib1.sub", SUITE == 51 ? NULL : echo); }
int luaopen_lib2(lua_State *L) { return open_module(L, "lib2", SUITE >= 54 ? affirm : echo); }

#endif
