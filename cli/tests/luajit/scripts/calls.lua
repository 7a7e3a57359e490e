local ffi = require("ffi")
ffi.cdef [[
  int abs(int); size_t strlen(const char *); char *strchr(const char *, int); long strtol(const char *, char **, int);
  int snprintf(char *, size_t, const char *, ...); double frexp(double, int *); float fabsf(float); int close(int);
  void *malloc(size_t); void free(void *); extern int opterr; int fileno(void *);
  typedef struct { int quot, rem; } div_t; div_t div(int, int);
  struct in_addr { uint32_t s_addr; }; char *inet_ntoa(struct in_addr);
  typedef int (*order)(const int *, const int *); void qsort(void *, size_t, size_t, order);
]]
local C, text, exponent = ffi.C, ffi.new("char[64]"), ffi.new("int[1]")
local function sorted(order)
  local numbers = ffi.new("int[4]", 3, 1, 4, 2)
  C.qsort(numbers, 4, 4, order)
  return numbers[0] .. numbers[1] .. numbers[2] .. numbers[3]
end
local callback = ffi.cast("order", function(a, b) collectgarbage() return a[0] - b[0] end)
local grown = ("x"):rep(100)
for _ = 1, 5 do grown = grown .. "y" end
local longer = grown .. "z"

show([=[
  C.abs(-2), C.strlen("four"), ffi.string(C.strchr("a=b", 61)), C.strchr("a", 61) == nil, C.strtol("-12", nil, 10), C.strlen(grown), #longer
  C.snprintf(text, 64, "%d %g %s %lld %p", ffi.new("char", 7), 1.5, "s", -1LL, nil), ffi.string(text)
  ffi.load("m").frexp(8, exponent), exponent[0], ffi.load("libm.so.6").fabsf(-0.5), C.fileno(io.stderr)
  C.div(7, 2).rem, ffi.string(C.inet_ntoa({ 0x0100007f })), ffi.cast("int (*)(int)", C.abs)(-1), C.abs
  C.close(-1), ffi.errno(), ffi.errno(0), ffi.errno()
  C.opterr, (function() C.opterr = 0 end)(), C.opterr, ffi.gc(C.malloc(8), C.free) ~= nil, collectgarbage()
  sorted(callback), callback:set(function(a, b) return b[0] - a[0] end), sorted(callback), callback:free()
  sorted(function(a, b) return #sorted(function() return 0 end) * (a[0] - b[0]) end)
  sorted(function() error("from within", 0) end)
  C.abs("x")
  C.abs()
  ffi.load("absent")
]=], { ffi = ffi, C = C, text = text, exponent = exponent, sorted = sorted, callback = callback, grown = grown, longer = longer })
