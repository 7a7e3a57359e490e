/* Moonphase's C API: its types of numbers, and its sizes. They describe the runtime, and changing them does not
 * change that. This file is under the MIT licence. */

#ifndef luaconf_h
#define luaconf_h

#include <limits.h>
#include <stddef.h>

/* LUA_VERSION_NUM, for those who include this file first. */
#ifndef LUA_VERSION_NUM
/* NUMBER */
#endif

#ifdef __cplusplus
#define LUA_API extern "C"
#else
#define LUA_API extern
#endif
#define LUALIB_API LUA_API
#define LUAMOD_API LUA_API

#ifdef __GNUC__
#define LUAI_FUNC __attribute__((visibility("hidden"))) extern
#define luai_likely(condition) (__builtin_expect((condition) != 0, 1))
#define luai_unlikely(condition) (__builtin_expect((condition) != 0, 0))
#else
#define LUAI_FUNC extern
#define luai_likely(condition) (condition)
#define luai_unlikely(condition) (condition)
#endif

/* Floats */

#define LUA_NUMBER double
#define LUAI_UACNUMBER double
#define LUA_NUMBER_FRMLEN ""
#if LUA_VERSION_NUM >= 505
#define LUA_NUMBER_FMT "%.15g"
#define LUA_NUMBER_FMT_N "%.17g"
#else
#define LUA_NUMBER_FMT "%.14g"
#endif
#define l_mathop(function) function
#define l_floor(number) (floor(number))
#define lua_str2number(text, end) strtod((text), (end))

/* Integers */

#if LUA_VERSION_NUM <= 502

#define LUA_NUMBER_DOUBLE
#define LUA_NUMBER_SCAN "%lf"
#define LUAI_MAXNUMBER2STR 32
#define lua_number2str(text, number) sprintf((text), LUA_NUMBER_FMT, (number))
#define LUA_INTEGER ptrdiff_t
#define LUAI_UMEM size_t
#define LUAI_MEM ptrdiff_t
#if LUA_VERSION_NUM == 501
#define LUAI_INT32 int
#define LUAI_UINT32 unsigned int
#define LUAI_MAXINT32 INT_MAX
#define LUA_INTFRMLEN "l"
#define LUA_INTFRM_T long
#define lua_number2int(result, number) ((result) = (int)(number))
#define lua_number2integer(result, number) ((result) = (lua_Integer)(number))
#else
#define LUA_INT32 int
#define LUA_UNSIGNED unsigned int
#endif

#else

#include <stdint.h>

#define LUA_INT_INT 1
#define LUA_INT_LONG 2
#define LUA_INT_LONGLONG 3
#define LUA_INT_TYPE LUA_INT_LONGLONG
#define LUA_FLOAT_FLOAT 1
#define LUA_FLOAT_DOUBLE 2
#define LUA_FLOAT_LONGDOUBLE 3
#define LUA_FLOAT_TYPE LUA_FLOAT_DOUBLE

#define LUA_INTEGER long long
#define LUAI_UACINT long long
#define LUA_UNSIGNED unsigned long long
#define LUA_KCONTEXT intptr_t
#define LUA_INTEGER_FRMLEN "ll"
#define LUA_INTEGER_FMT "%lld"
#define LUA_MAXINTEGER 9223372036854775807LL
#define LUA_MININTEGER (-LUA_MAXINTEGER - 1)
#if LUA_VERSION_NUM >= 504
#define LUA_MAXUNSIGNED 18446744073709551615ULL
#define l_floatatt(name) (DBL_##name)
#else
#define l_mathlim(name) (DBL_##name)
#endif

#define l_sprintf(text, size, format, value) snprintf((text), (size), (format), (value))
#define lua_number2str(text, size, number) l_sprintf(text, size, LUA_NUMBER_FMT, (double)(number))
#define lua_integer2str(text, size, integer) l_sprintf(text, size, LUA_INTEGER_FMT, (long long)(integer))
#define lua_pointer2str(text, size, pointer) l_sprintf(text, size, "%p", pointer)
#define lua_getlocaledecpoint() (localeconv()->decimal_point[0])
/* Stores a whole float in an integer, if it fits, and says whether it does. */
#define lua_numbertointeger(number, result) \
  (-9223372036854775808.0 <= (number) && (number) < 9223372036854775808.0 && (*(result) = (long long)(number), 1))

#endif

/* Sizes and limits */

#define LUA_IDSIZE 60
#if LUA_VERSION_NUM <= 503
#define LUAL_BUFFERSIZE 8192
#define LUAI_BITSINT 32
#else
#define LUAL_BUFFERSIZE 1024
#define LUAI_MAXALIGN double number; void *pointer; long long integer
#endif
#if LUA_VERSION_NUM == 501
#define LUAI_MAXCSTACK 8000
#define LUAI_MAXCALLS 20000
#define LUAI_MAXCCALLS 200
#define LUAI_MAXUPVALUES 60
#define LUAI_MAXVARS 200
#define LUA_MAXCAPTURES 32
#define LUAI_USER_ALIGNMENT_T union { double number; void *pointer; long integer; }
#elif LUA_VERSION_NUM <= 504
#define LUAI_MAXSTACK 1000000
#endif
#if LUA_VERSION_NUM >= 503
#define LUA_EXTRASPACE (sizeof(void *))
#endif

/* Paths and messages */

#define LUA_DIRSEP "/"
#define LUA_PATH_MARK "?"
#define LUA_IGMARK "-"
#if LUA_VERSION_NUM == 501
#define LUA_PATHSEP ";"
#define LUA_EXECDIR "!"
#define LUA_PATH "LUA_PATH"
#define LUA_CPATH "LUA_CPATH"
#define LUA_INIT "LUA_INIT"
#elif LUA_VERSION_NUM >= 503
#define LUA_PATH_SEP ";"
#define LUA_EXEC_DIR "!"
#endif
#if LUA_VERSION_NUM <= 503
#define LUA_QL(text) "'" text "'"
#define LUA_QS LUA_QL("%s")
#endif

/* What a module gets by defining one of a release's LUA_COMPAT_ options */

#if LUA_VERSION_NUM == 501
#define LUA_COMPAT_OPENLIB
#endif
#if (LUA_VERSION_NUM == 502 && defined(LUA_COMPAT_ALL)) || (LUA_VERSION_NUM == 503 && defined(LUA_COMPAT_5_1))
#define LUA_COMPAT_MODULE
#define LUA_COMPAT_OLDNAMES
#define lua_cpcall(L, function, argument) \
  (lua_pushcfunction(L, function), lua_pushlightuserdata(L, (argument)), lua_pcall(L, 1, 0, 0))
#endif
#if (LUA_VERSION_NUM == 503 && (defined(LUA_COMPAT_5_1) || defined(LUA_COMPAT_5_2))) || \
    (LUA_VERSION_NUM == 504 && defined(LUA_COMPAT_5_3))
#ifndef LUA_COMPAT_APIINTCASTS
#define LUA_COMPAT_APIINTCASTS
#endif
#endif
#if defined(LUA_COMPAT_OLDNAMES) || (LUA_VERSION_NUM == 504 && defined(LUA_COMPAT_5_3)) || LUA_VERSION_NUM >= 505
#define lua_objlen(L, index) lua_rawlen(L, (index))
#define lua_strlen(L, index) lua_rawlen(L, (index))
#define lua_equal(L, left, right) lua_compare(L, (left), (right), LUA_OPEQ)
#define lua_lessthan(L, left, right) lua_compare(L, (left), (right), LUA_OPLT)
#endif

#endif
