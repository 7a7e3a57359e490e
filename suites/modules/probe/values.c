/* The stack, conversions and operators. */

#include "probe.h"

MODULE(values)

FUNCTION(settop) {
  lua_settop(L, shift(L));
  return lua_gettop(L);
}

FUNCTION(shuffle) {
  int index = shift(L);
  lua_pushvalue(L, index);
  lua_insert(L, 2);
  lua_remove(L, index);
  lua_pushliteral(L, "new");
  lua_replace(L, index > 0 ? index : index - 1);
#if SINCE(2)
  lua_copy(L, index, 1);
  lua_pushinteger(L, lua_absindex(L, index));
  lua_pushboolean(L, lua_absindex(L, lua_upvalueindex(1)) == lua_upvalueindex(1));
#endif
  return lua_gettop(L);
}

FUNCTION(fill) {
  int count = check_int(L, 1);
  if (!lua_checkstack(L, count)) return 0;
  for (int i = 1; i <= count; i++) lua_pushinteger(L, i);
  return count;
}

FUNCTION(kinds) {
  int type = lua_type(L, 1);
  lua_pushfstring(L, "%d %s %d%d%d%d%d%d%d%d", type, lua_typename(L, type), lua_isnumber(L, 1), lua_isstring(L, 1),
                  lua_iscfunction(L, 1), lua_isuserdata(L, 1), lua_toboolean(L, 1), lua_tothread(L, 1) != NULL,
                  lua_touserdata(L, 1) != NULL, lua_topointer(L, 1) != NULL);
  return 1;
}

FUNCTION(numbers) {
  int index = lua_gettop(L) > 0 ? 1 : 15, is_number = -1, is_integer = -1;
  lua_pushnumber(L, lua_tonumber(L, index));
  lua_pushinteger(L, lua_tointeger(L, index));
#if SINCE(2)
  lua_tonumberx(L, index, &is_number);
  lua_tointegerx(L, index, &is_integer);
#endif
#if ONLY(2)
  lua_pushunsigned(L, lua_tounsignedx(L, index, NULL));
#elif SINCE(3)
  lua_pushboolean(L, lua_isinteger(L, index));
#endif
#if SINCE(5)
  char text[LUA_N2SBUFFSZ] = "";
  lua_pushinteger(L, lua_numbertocstring(L, index, text));
  lua_pushstring(L, text);
#endif
  lua_pushinteger(L, is_number);
  return all_and(L, is_integer);
}

FUNCTION(text) {
  size_t length = 99;
  const char *text = lua_tolstring(L, 1, &length);
  size_t raw = lua_type(L, 1) == LUA_TNONE ? 0 : raw_length(L, 1);
  lua_pushstring(L, text);
  lua_pushlstring(L, text, length);
  return all_and(L, raw);
}

/* Whether the text of a string stays as it is, NUL included, while a function runs. */
FUNCTION(is_stable) {
  size_t length;
  lua_rawgeti(L, 1, 1);
  const char *text = lua_tolstring(L, -1, &length);
  lua_pop(L, 1);
  char *copy = strdup(text);
  lua_call(L, 0, 0);
  lua_rawgeti(L, 1, 1);
  lua_pushboolean(L, strlen(text) == length && strcmp(text, copy) == 0 && lua_tostring(L, -1) == text);
  free(copy);
  return 1;
}

FUNCTION(address) {
  lua_pushfstring(L, "%p", lua_topointer(L, 1));
  lua_pushboolean(L, lua_topointer(L, 1) == lua_touserdata(L, 1) || lua_topointer(L, 1) == lua_tothread(L, 1));
  return 2;
}

FUNCTION(constants) {
  lua_pushnil(L);
  lua_pushboolean(L, 2);
  lua_pushnumber(L, 3);
  lua_pushinteger(L, -((lua_Integer)1 << 40));
  lua_pushlightuserdata(L, NULL);
  lua_pushlstring(L, NULL, 0);
  lua_pushstring(L, NULL);
  return all_and(L, lua_pushthread(L));
}

static const char *push_formatted(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  return text;
}

FUNCTION(format) {
  lua_pushstring(L, push_formatted(L, "%s|%s|%d|%f|%f|%%|%p|%p", "a", NULL, -5, 2.0, 0.1, NULL, (void *)0x1234));
  lua_pushfstring(L, "%c|%c|%c|%c", 'x', '\n', 0, 200);
  lua_pushfstring(L, "%d %f %d %f %d %f %d %f %d %f %d %f %f %f %f %s", 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5,
                  7.5, 8.5, 9.5, "end");
#if SINCE(3)
  lua_pushfstring(L, "%I|%U|%U|%U", (lua_Integer)1 << 62, 65L, 0x20acL, 0x10ffffL);
#endif
  return lua_gettop(L);
}

FUNCTION(format_with) {
  lua_pushfstring(L, lua_tostring(L, 1), lua_tostring(L, 2));
  return 1;
}

FUNCTION(compare) {
  lua_pushboolean(L, lua_rawequal(L, 1, 2));
  lua_pushboolean(L, lua_rawequal(L, 1, 15));
#if SINCE(2)
  for (int operator = LUA_OPEQ; operator <= LUA_OPLE; operator++) lua_pushboolean(L, lua_compare(L, 1, 2, operator));
  lua_pushboolean(L, lua_compare(L, 15, 15, LUA_OPEQ));
#else
  lua_pushboolean(L, lua_equal(L, 1, 2));
  lua_pushboolean(L, lua_lessthan(L, 1, 2));
#endif
  return lua_gettop(L) - 2;
}

FUNCTION(concat) {
  lua_concat(L, lua_gettop(L));
  return lua_gettop(L);
}

#if SINCE(2)
FUNCTION(arith) {
  lua_arith(L, shift(L));
  return lua_gettop(L);
}

FUNCTION(length) {
  lua_len(L, 1);
  return 1;
}
#endif

#if SINCE(3)
FUNCTION(rotate) {
  int index = shift(L);
  lua_rotate(L, index, shift(L));
  return lua_gettop(L);
}

FUNCTION(parse) { return all_and(L, lua_stringtonumber(L, lua_tostring(L, 1))); }
#endif

#if SINCE(5)
static size_t lent_bytes;

static void *take_back(void *context, void *block, size_t size, size_t new_size) {
  *(size_t *)context -= size + new_size;
  free(block);
  return NULL;
}

FUNCTION(external) {
  size_t length;
  char *text = strdup(lua_tolstring(L, 1, &length));
  lent_bytes += length + 1;
  lua_pushexternalstring(L, text, length, take_back, &lent_bytes);
  lua_pushboolean(L, length <= 40 || lua_tostring(L, -1) == text);
  lua_pushexternalstring(L, "fixed", 5, NULL, NULL);
  return 3;
}

FUNCTION(lent) { return all_and(L, lent_bytes); }
#endif
