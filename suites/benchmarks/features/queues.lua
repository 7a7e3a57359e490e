-- A sliding window, a stack, and a short list shifted with table.insert and table.remove.
local window, first, last, sum, peak = {}, 1, 0, 0, 0
for i = 1, 3000000 do
  last = last + 1
  window[last] = i * 7 % 1013
  sum = sum + window[last]
  if last - first >= 500 then
    sum = sum - window[first]
    window[first] = nil
    first = first + 1
  end
  if sum > peak then peak = sum end
end

local stack, popped = {}, 0
for _ = 1, 2000 do
  for i = 1, 1000 do table.insert(stack, i) end
  while #stack > 0 do popped = popped + table.remove(stack) end
end

local recent, oldest = {}, 0
for i = 1, 300000 do
  table.insert(recent, i % 1000)
  if #recent > 30 then oldest = oldest + table.remove(recent, 1) end
end
print(peak, popped, oldest)

--[[ output
271479	1001000000	149821435
]]
