-- Helpers that keep the behaviour of Lua 5.1 on any version. `moonphase migrate` wrote them.
local M = {}

-- The index and the value of a function's upvalue `_ENV`. One that uses no global has none.
local function environment_of(f)
  for index = 1, math.huge do
    local name, value = debug.getupvalue(f, index)
    if not name then return nil end
    if name == "_ENV" then return index, value end
  end
end

local environments = setmetatable({}, { __mode = "k" })

M.setfenv = rawget(_G, "setfenv") or function(f, environment)
  if type(f) == "number" then f = debug.getinfo(f + 1, "f").func end
  local index = environment_of(f)
  -- A fresh upvalue leaves alone the functions that shared the old one.
  if index then debug.upvaluejoin(f, index, function() return environment end, 1) end
  environments[f] = environment
  return f
end

return M
