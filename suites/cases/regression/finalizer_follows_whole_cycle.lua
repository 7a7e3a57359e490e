-- In incremental mode, garbage that is older than a finalized object is gone too.
pcall(collectgarbage, "incremental")
local function drop_object_with(finalizer)
  if newproxy then getmetatable(newproxy(true)).__gc = finalizer else setmetatable({}, { __gc = finalizer }) end
end
local function wait_for_finalizer()
  local ran = false
  drop_object_with(function() ran = true end)
  repeat local _ = {} until ran
end

local held = {}
local weak = setmetatable({ held }, { __mode = "v" })
collectgarbage()
held = nil
wait_for_finalizer()
wait_for_finalizer()
print(weak[1])

--[[ output
nil
]]
