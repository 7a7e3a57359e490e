-- A collection in the middle of a hot loop frees the stack that holds a closure's variable, and so moves it.
local holder = {}
holder.coroutine = coroutine.wrap(function()
  local count = 0
  coroutine.yield(function()
    count = count + 1
    return count
  end)
end)
local increment, ring = holder.coroutine(), {}
for i = 1, 100 do ring[i] = {} end

local function work(turns)
  for i = 1, turns do
    increment()
    ring[i % 100 + 1] = { i }
  end
end
for _ = 1, 300 do work(1000) end
holder.coroutine = nil
work(700000)
print(increment())

--[[ output
1000001
]]
