/* Files that pass between C code and the `io` library. */

#include <errno.h>

#include "probe.h"

MODULE(files)

static FILE **stream_at(lua_State *L, int index) { return luaL_checkudata(L, index, LUA_FILEHANDLE); }

FUNCTION(write_to) {
#if SINCE(2)
  if (!((luaL_Stream *)stream_at(L, 1))->closef) return 0;
#endif
  if (!*stream_at(L, 1)) return 0;
  fputs(lua_tostring(L, 2), *stream_at(L, 1));
  return all_and(L, raw_length(L, 1));
}

static int close_own(lua_State *L) {
  puts("  closed by C");
  fclose(*stream_at(L, 1));
  *stream_at(L, 1) = NULL;
  lua_pushliteral(L, "first");
  lua_pushliteral(L, "second");
  return 2;
}

FUNCTION(open_own) {
#if SINCE(2)
  *(luaL_Stream *)lua_newuserdata(L, sizeof(luaL_Stream)) = (luaL_Stream){tmpfile(), close_own};
#else
  *(FILE **)lua_newuserdata(L, sizeof(FILE *)) = tmpfile();
  lua_newtable(L);
  lua_pushcfunction(L, close_own);
  lua_setfield(L, -2, "__close");
  lua_setfenv(L, -2);
#endif
  luaL_getmetatable(L, LUA_FILEHANDLE);
  lua_setmetatable(L, -2);
  return 1;
}

/* Closes one of the library's files, as the library would. */
FUNCTION(close_theirs) {
#if SINCE(2)
  luaL_Stream *stream = (luaL_Stream *)stream_at(L, 1);
  lua_CFunction close = stream->closef;
  stream->closef = NULL;
  return close(L);
#else
  fclose(*stream_at(L, 1));
  *stream_at(L, 1) = NULL;
  return 0;
#endif
}

#if SINCE(2)
FUNCTION(take_over) {
  ((luaL_Stream *)stream_at(L, 1))->closef = close_own;
  return 1;
}

FUNCTION(file_result) {
  int succeeded = lua_toboolean(L, 1);
  const char *name = lua_tostring(L, 3);
  errno = check_int(L, 2);
  return luaL_fileresult(L, succeeded, name);
}

FUNCTION(exec_result) {
  int status = check_int(L, 1);
  errno = check_int(L, 2);
  return luaL_execresult(L, status);
}
#endif
