-- Hot loops over pointers, whose types change under them.
local ffi = require "ffi"
ffi.cdef "typedef struct node { struct node *next; int value; } node;"
local address_type, text_type = ffi.typeof "uintptr_t", ffi.typeof "const uint8_t *"
local nodes = ffi.new "node[100]"

local function link(from, to) from.next = to end
local function address(pointer) return tonumber(ffi.cast(address_type, pointer)) end
local function same(a, b) return a == b end
local function is_null(pointer) return pointer == nil end
local function after(pointer, count) return pointer + count end
local function before(pointer, count) return pointer - count end

local distance, equal, nulls, bytes = 0, 0, 0, 0
for turn = 1, 3000 do
  local index = turn % 99
  link(nodes[index], index == 98 and nodes or after(nodes, index + 1))
  link(nodes[99], nodes[index])
  distance = distance + address(before(nodes[index].next, 1)) - address(nodes)
  if same(nodes[99].next, nodes + turn % 7) then equal = equal + 1 end
  if is_null(nodes[(index + 1) % 99].next) then nulls = nulls + 1 end
  bytes = bytes + ffi.cast(text_type, "abc")[turn % 4]
end
print(distance, equal, nulls, bytes)

local shorts = ffi.new("short[4]", 1, 2, 3, 4)
print(after(shorts, 2)[0], before(shorts + 3, 2)[0], after(5LL, 2), before(5ULL, 6))
print(address(-1LL), address(7), tonumber(ffi.cast("int64_t", -3)))
print(same(1LL, 1ULL), same(ffi.cast("void *", 1), 1LL), same(nodes[0], nodes[0]), is_null(nodes[0]), is_null(0LL))
print((pcall(link, nodes[0], shorts)), (pcall(link, nodes[0], ffi.cast("const node *", nodes))))
