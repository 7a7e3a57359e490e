/* What Rust cannot express: jumps out of C frames, and functions with a variable number of arguments. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

/* Jumps. The compiler's own save three words, where the C library's save and scramble eight. */

#if defined(__x86_64__)
typedef void *jump_target[5];
#define MARK(target) __builtin_setjmp(target)
#define JUMP(target) __builtin_longjmp(target, 1)
#else
typedef jmp_buf jump_target;
#define MARK(target) _setjmp(target)
#define JUMP(target) _longjmp(target, 1)
#endif

/* Returns what `body` does, or 0 if it jumps to `*target`. */
int moonphase_guard(void **target, int (*body)(void *), void *argument) {
  jump_target here;
  *target = &here;
  if (MARK(here)) return 0;
  return body(argument);
}

_Noreturn void moonphase_jump(jump_target *target) { JUMP(*target); }

/* Variable arguments, which Rust takes one at a time. */

int moonphase_next_int(va_list *arguments) { return va_arg(*arguments, int); }
long long moonphase_next_long(va_list *arguments) { return va_arg(*arguments, long long); }
double moonphase_next_double(va_list *arguments) { return va_arg(*arguments, double); }
void *moonphase_next_pointer(va_list *arguments) { return va_arg(*arguments, void *); }

const char *moonphase_push_formatted(void *state, const char *format, va_list *arguments);
int moonphase_raise_formatted(void *state, const char *format, va_list *arguments);
int moonphase_gc(void *state, int request, va_list *arguments);

const char *lua_pushvfstring(void *state, const char *format, va_list given) {
  va_list arguments;
  va_copy(arguments, given);
  const char *text = moonphase_push_formatted(state, format, &arguments);
  va_end(arguments);
  return text;
}

const char *lua_pushfstring(void *state, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = moonphase_push_formatted(state, format, &arguments);
  va_end(arguments);
  return text;
}

int luaL_error(void *state, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int never = moonphase_raise_formatted(state, format, &arguments);
  va_end(arguments);
  return never;
}

int lua_gc(void *state, int request, ...) {
  va_list arguments;
  va_start(arguments, request);
  int answer = moonphase_gc(state, request, &arguments);
  va_end(arguments);
  return answer;
}
