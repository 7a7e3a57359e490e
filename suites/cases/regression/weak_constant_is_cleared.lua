-- A weak value is cleared although a finalizer keeps it alive. Native code that has it as a constant must notice,
-- whether it is a field or a metamethod.
local function with_finalizer(finalizer)
  if not newproxy then return setmetatable({}, { __gc = finalizer }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalizer
  return proxy
end

local cache, class = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "v" })
local object, saved, owners = setmetatable({}, class), {}, {}
local function fill()
  local handler, methods = function() return saved end, { method = print }
  cache.handler, class.__index = handler, methods
  owners[1] = with_finalizer(function() saved.handler, saved.methods = handler, methods end)
  owners[2], owners[3] = handler, methods
end
local function count_fields()
  local hits = 0
  for _ = 1, 100000 do hits = hits + (cache.handler and 1 or 0) end
  return hits
end
local function count_methods()
  local hits = 0
  for _ = 1, 100000 do hits = hits + (object.method and 1 or 0) end
  return hits
end
local function count() return count_fields(), count_methods() end

fill()
for _ = 1, 20 do count() end
print(count())
owners[1], owners[2], owners[3] = nil, nil, nil
collectgarbage()
print(rawget(cache, "handler"), rawget(class, "__index"), count())

--[[ output 5.2-5.5
100000	100000
nil	nil	0	0
]]
