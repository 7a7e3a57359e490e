-- Keeps a million suspended coroutines alive.
local function wait(id) return coroutine.yield(id) end

local tasks = {}
for i = 1, 1000000 do
  tasks[i] = coroutine.create(wait)
  coroutine.resume(tasks[i], i)
end
print(#tasks, coroutine.status(tasks[1]))

--[[ output
1000000	suspended
]]
