local ffi = require("ffi")
ffi.cdef [[
  /* A comment */ // and another
  typedef unsigned char byte, *bytes; typedef int (*handler)(void *, const char *name, ...);
  enum color { RED, GREEN = 1 << 4, BLUE, ALL = (RED | GREEN | BLUE) * 2 - sizeof(short), LETTER = 'a' };
  static const int LIMIT = ALL > 10 ? -1 : 1; static const uint8_t WRAPPED = 257;
  struct node { struct node *next; char tag; union { double d; int i[3]; }; enum { INNER = 9 } kind; static const int K = 4; };
  typedef struct __attribute__((packed)) { char a; int b; } tight;
  #pragma pack(push, 2)
  struct two { char a; double b; };
  #pragma pack(pop)
  struct wide { char a; int b __attribute__((aligned(32))); };
  struct flags { unsigned a:3, :0, b:30; int c:4; bool d:1; };
  struct list { short count; int items[?]; };
  int renamed(int) __asm__("abs"); static inline int unused(int x) { return x; }
]]
local C = ffi.C
show([=[
  ffi.typeof("const char *const *"), ffi.typeof("handler"), ffi.typeof("int (*[3])[2]"), ffi.typeof("volatile bytes &")
  ffi.typeof("unsigned long long[?]"), ffi.typeof("long double"), ffi.typeof("enum color"), ffi.typeof("$ *[$]", ffi.typeof("int"), 2)
  C.RED, C.BLUE, C.ALL, C.LETTER, C.LIMIT, C.WRAPPED, C.INNER, ffi.typeof("struct node").K, C.renamed(-3)
  ffi.sizeof("struct node"), ffi.offsetof("struct node", "i"), ffi.offsetof("struct node", "kind"), ffi.alignof("struct node")
  ffi.sizeof("tight"), ffi.sizeof("struct two"), ffi.sizeof("struct wide"), ffi.alignof("struct wide"), ffi.sizeof("void")
  ffi.sizeof("struct flags"), ffi.offsetof("struct flags", "c")
  ffi.sizeof("struct list", 3), ffi.sizeof(ffi.new("struct list", 5)), ffi.sizeof("int[?]", 3), ffi.sizeof("char[2][3]")
  tonumber(ffi.cast("uintptr_t", ffi.cast("void *", ffi.new("struct wide")))) % 32
  ffi.typeof("int") == ffi.typeof("int32_t"), ffi.typeof("struct { int a; }") == ffi.typeof("struct { int a; }")
  ffi.istype("struct node", ffi.new("struct node *")), ffi.istype("const int", ffi.new("int")), ffi.istype("int", 1), ffi.istype("char *", ffi.new("void *"))
  ffi.new("nothing")
  ffi.new("struct nothing")
  ffi.cdef("\n\nint x y;")
  ffi.cdef("struct node { int a; };")
  ffi.cdef("#define A 1")
  ffi.cdef("struct self { struct self inside; };")
  ffi.typeof("int[-1]")
  ffi.typeof("$")
  C.undeclared
]=], { ffi = ffi, C = C })
