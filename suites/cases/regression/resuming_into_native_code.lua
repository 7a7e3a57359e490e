-- A coroutine goes on in native code after its yield: in nested loops, below other frames, and with new types.
local function receive(reply) return (coroutine.yield(reply)) end
local function relay(...) local value = receive(...) return value end

local function consumer(first)
  local total, last = first, nil
  for round = 1, 400 do
    for step = 10, 1, -1 do
      local message, extra = coroutine.yield(total)
      if step % 3 == 0 then message = relay(step, round) end
      last = function() return message end
      total = (total + (tonumber(message) or #message) * step + (extra or 0)) % 100003
    end
    for _, weight in ipairs { 2, 3 } do total = total + weight * (tonumber(receive(0)) or 0) end
    repeat local again = coroutine.yield(round) until type(again) == "table" or again % 2 == 0
  end
  return -total, last() ~= nil
end

for _, odd_one in ipairs { 7, "12", { 1, 2 } } do
  local thread, count = coroutine.create(consumer), 0
  local ok, result, flag = coroutine.resume(thread, 1)
  while coroutine.status(thread) == "suspended" do
    count = count + 1
    if count % 1000 == 0 then collectgarbage() end
    ok, result, flag = coroutine.resume(thread, count > 5000 and count % 7 == 0 and odd_one or count, count % 5 == 0 and 1 or nil)
  end
  print(ok, ("%d"):format(result), flag, count)
end

-- What is changed while it is suspended is seen.
local counter = coroutine.create(function()
  local n, step = 0, 1
  while true do coroutine.yield(n) n = n + step end
end)
for _ = 1, 20000 do coroutine.resume(counter) end
debug.setlocal(counter, 1, 2, 0.5)
print(coroutine.resume(counter))
debug.setlocal(counter, 1, 2, {})
print((coroutine.resume(counter)))

--[[ output
true	-33692	true	6430
true	-21934	true	6400
true	-114373	true	6400
true	19999.5
false
]]
