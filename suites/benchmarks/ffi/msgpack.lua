-- Tarantool's MessagePack for `ffi` encodes and decodes rows of integers, strings and lists.
local support = require("support")
local ffi = require("ffi")

-- What the module takes from the rest of Tarantool. The rows hold nothing that it would hand to C.
ffi.cdef [[
  typedef struct { int unused; } decimal_t;
  struct tt_uuid { int unused; };
  struct output { char *rpos, *wpos; char bytes[4096]; };
]]
local Output = {}
function Output:reset() self.rpos, self.wpos = self.bytes, self.bytes end
function Output:size() return tonumber(self.wpos - self.rpos) end
function Output.recycle() end
function Output:reserve(size) assert(self:size() + size <= ffi.sizeof(self.bytes)) end
function Output:alloc(size)
  local start = self.wpos
  self:reserve(size)
  self.wpos = start + size
  return start
end
package.loaded.buffer = {
  IBUF_SHARED = ffi.metatype("struct output", { __index = Output })(),
  reg1 = { acucp = ffi.new("const unsigned char *[1]") },
}
package.loaded.msgpack = { cfg = { encode_max_depth = 8 } }
local msgpack = dofile(support.unpacked("debian-source/tarantool") .. "/src/lua/msgpackffi.lua")

local random = support.random(9)
local rows = {}
for id = 1, 500 do
  local readings = {}
  for i = 1, random(20) do readings[i] = random(2 ^ random(20)) - 300 end
  rows[id] = { id, 1700000000000 + id * 977, ("sensor"):rep(random(8)), id % 3 == 0, { readings = readings } }
end

support.report_rounds(200, function()
  local packed = {}
  for i, row in ipairs(rows) do
    packed[i] = msgpack.encode(row)
    local copy = msgpack.decode(packed[i])
    assert(copy[2] == row[2] and copy[3] == row[3] and copy[5].readings[1] == row[5].readings[1])
  end
  return table.concat(packed)
end)
