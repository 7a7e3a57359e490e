-- lua-resty-kafka writes the messages of its protocol, and reads them back.
local support = require("support")
support.search(support.unpacked("debian/lua-nginx-kafka") .. "/usr/share/lua/5.1")
rawset(_G, "ngx", {})
local request = require("nginx.kafka.request")
local response = require("nginx.kafka.response")
local int64 = require("ffi").typeof("int64_t")

local PARTITIONS = 12

local function write(id)
  local message = request:new(request.OffsetCommitRequest, id, "client")
  message:string("topic" .. id % 7)
  message:int32(PARTITIONS)
  for partition = 1, PARTITIONS do
    message:int32(partition)
    message:int16(partition % 3 - 1)
    message:int64(int64(id) * 100003 + partition)
    message:bytes("note")
  end
  return table.concat(message:package())
end

local function read(bytes)
  -- A response has no size, key or version before its correlation number.
  local message = response:new(bytes:sub(9))
  local names, total = message:string() .. message:string(), int64(0)
  for _ = 1, message:int32() do
    total = total + message:int32() + message:int16() + message:int64() + #message:bytes()
  end
  return names .. tostring(total)
end

support.report_rounds(150, function()
  local lines = {}
  for id = 1, 300 do lines[id] = read(write(id)) end
  return table.concat(lines, "\n")
end)
